//! How long each kind of answer is cached.

use kit::{Stamp, Stamped, now_ms};
use penetration::solution::Lifetimes;

use crate::*;

#[test]
fn absent_lasts_from_the_end_of_a_slow_query_and_never_longer_than_found() {
    let ttl = |found, value: Option<u8>| {
        let stamp = Stamp { version: 1, read_at_ms: now_ms() - 600_000 };
        Lifetimes { found, absent: secs(5) }.entry(Stamped { value, stamp }).ttl()
    };
    assert!((secs(605)..secs(1200)).contains(&ttl(secs(3600), None)));
    assert_eq!(ttl(secs(60), None), secs(60));
    assert_eq!(ttl(secs(3600), Some(1)), secs(3600));
}
