//! Stale-if-error: when no fresh value can be had, an old one that says so beats an error.

use std::time::Duration;

use kit::{Entry, Floor, Key, LoadError, Value};
use stampede::solution::Memory;

/// An entry, and whether the reply must admit that it may be out of date.
#[derive(Debug)]
pub struct Served<V> {
    /// The value.
    pub entry: Entry<V>,
    /// Whether it is a stand-in for a load that failed.
    pub is_stale: bool,
}

// ANCHOR: or_stale
/// The entry for `key`. If its load fails, the one in memory, up to `grace` after its expiry.
///
/// `cache` must keep entries for their TTL and `grace`.
pub async fn or_stale<K: Key, V: Value>(
    cache: &Memory<K, V>,
    key: &K,
    floor: impl Floor<K>,
    grace: Duration,
) -> Result<Served<V>, LoadError> {
    match cache.get(key, floor).await {
        Ok(entry) => Ok(Served { entry, is_stale: false }),
        Err(error) => {
            let old = cache.peek(key).filter(|old| old.stamp().age() < old.ttl() + grace);
            Ok(Served { entry: old.ok_or(error)?, is_stale: true })
        }
    }
}
// ANCHOR_END: or_stale
