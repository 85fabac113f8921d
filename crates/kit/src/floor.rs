//! Where a read gets its floor from.

use crate::{Stamp, now_ms};

/// Says how new a cached value must be: a fixed [`Stamp`], or a [`&Follower`](crate::Follower).
pub trait Floor<K>: Send {
    /// The oldest read of `key` that may be served, and the time now, as [`now_ms`] gives it.
    ///
    /// They come together since a follower reads the clock anyway, which is a sixth of a hit's cost.
    fn and_time(self, key: &K) -> impl Future<Output = (Stamp, u64)> + Send;
}

impl<K: Sync> Floor<K> for Stamp {
    async fn and_time(self, _key: &K) -> (Stamp, u64) {
        (self, now_ms())
    }
}
