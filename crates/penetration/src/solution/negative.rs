//! Negative caching: "there is no such thing" is an answer too.

use std::time::Duration;

use kit::{Entry, Stamped};

// ANCHOR: lifetimes
/// How long each kind of answer is cached.
///
/// A cache of `Option<V>` has three states: no entry, an entry of `None`, and an entry of `Some`.
/// A failed read is none of them, and must never become an entry.
#[derive(Clone, Copy, Debug)]
pub struct Lifetimes {
    /// For a value that exists.
    pub found: Duration,
    /// For one that doesn't, from the end of its query, so that a slow one is still of use.
    /// It is cut to `found` if that is shorter.
    pub absent: Duration,
}

impl Lifetimes {
    /// The entry for `read`. It has its deadline from the start, and no hit extends it.
    pub fn entry<V>(self, read: Stamped<Option<V>>) -> Entry<Option<V>> {
        let ttl = match read.value {
            Some(_) => self.found,
            None => self.absent.saturating_add(read.stamp.age()).min(self.found),
        };
        Entry::new(read, ttl)
    }
}
// ANCHOR_END: lifetimes
