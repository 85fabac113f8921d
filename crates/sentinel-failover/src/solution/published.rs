//! One value that everybody reads: warm before they come, and replaced when it is republished.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use kit::{Entry, Follower, Key, LoadError, Loader, Meter, Value};
use redis_outage::solution::{Guarded, Served, or_stale};
use stampede::solution::{Memory, MemorySettings, Refresh};
use tokio::sync::watch;
use tokio::time::sleep;

/// How long after its expiry the value may stand in, marked as stale, for a load that failed.
const GRACE: Duration = Duration::from_secs(3600);

/// The value of one key, from memory, else Redis, else its source.
pub struct Published<K, V> {
    key: K,
    ttl: Duration,
    memory: Memory<K, V>,
    redis: Guarded,
    follower: Follower<K>,
}

impl<K: Key + FromStr, V: Value> Published<K, V> {
    // ANCHOR: layers
    /// Puts both cache levels in front of `source`, whose entries last for `ttl`.
    pub fn new(
        key: K,
        ttl: Duration,
        redis: Guarded,
        follower: Follower<K>,
        meter: Meter,
        source: Loader<K, V>,
    ) -> Self {
        let settings =
            MemorySettings { refresh: Refresh::Ahead, ..MemorySettings::keeping_for(ttl + GRACE) };
        let memory = Memory::new(settings, meter, redis.clone().around(source));
        Self { key, ttl, memory, redis, follower }
    }

    /// The value. The floor refuses an older one, such as a promoted replica may bring back.
    pub async fn get(&self) -> Result<Served<V>, LoadError> {
        or_stale(&self.memory, &self.key, &self.follower, GRACE).await
    }

    /// Takes the value that this instance has just committed.
    pub fn republish(&self, entry: Entry<V>) {
        self.follower.wrote(&self.key, entry.stamp().version);
        self.memory.put(self.key.clone(), entry.clone());
        self.redis.store(self.key.clone(), entry);
    }
    // ANCHOR_END: layers

    /// Keeps the value loaded with no traffic, and copies it to Redis whenever `new_server` changes.
    pub async fn keep_warm(self: Arc<Self>, mut new_server: watch::Receiver<()>) {
        // Often enough to fall into the last fifth of the TTL, where a read starts a refresh.
        let pause = (self.ttl / 10).max(Duration::from_secs(1));
        loop {
            tokio::select! {
                () = sleep(pause) => drop(self.get().await),
                Ok(()) = new_server.changed() => {
                    if let Ok(Served { entry, is_stale: false }) = self.get().await {
                        self.redis.store(self.key.clone(), entry);
                    }
                }
            }
        }
    }
}
