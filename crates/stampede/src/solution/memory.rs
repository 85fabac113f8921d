//! The first cache level: local memory, with one load per key in this process.

use std::sync::Arc;
use std::time::Duration;

use kit::{
    Entry, Floor, Key, KeyHash, LoadError, Loaded, Loader, Meter, Origin, Stamp, Value, now_ms,
};
use moka::ops::compute::Op;
use moka::sync::{Cache, SegmentedCache};
use tokio::time::timeout;

use super::{Refresh, SingleFlight};

/// How long a key whose load failed is spared further refreshes. A miss still loads at once.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(1);

/// The bounds of a [`Memory`].
#[derive(Clone, Copy, Debug)]
pub struct MemorySettings {
    /// The most entries kept. From 10,000 up, each of eight segments keeps an eighth, rounded up.
    pub capacity: u64,
    /// How long an entry stays in memory. It is served only until its own expiry.
    pub keep_for: Duration,
    /// The most keys being loaded at once.
    pub max_loads: usize,
    /// The longest that a load may take.
    pub max_wait: Duration,
    /// When to reload an entry that hasn't expired yet.
    pub refresh: Refresh,
}

impl MemorySettings {
    /// Room for 10,000 entries and as many loads, each of at most 20 s, and no early refresh.
    pub fn keeping_for(keep_for: Duration) -> Self {
        Self {
            capacity: 10_000,
            keep_for,
            max_loads: 10_000,
            max_wait: Duration::from_secs(20),
            refresh: Refresh::Never,
        }
    }
}

/// Local memory in front of a loader. Clones share it.
///
/// It never returns an entry that has expired or is below the caller's floor, and keeps no error.
pub struct Memory<K, V>(Arc<Inner<K, V>>);

struct Inner<K, V> {
    entries: SegmentedCache<K, Entry<V>, KeyHash>,
    resting: Cache<K, ()>,
    // The floor is part of the key: a read that follows a write mustn't join a load that preceded it.
    flights: SingleFlight<(K, Stamp), Entry<V>>,
    loader: Loader<K, V>,
    settings: MemorySettings,
    meter: Meter,
}

impl<K: Key, V: Value> Memory<K, V> {
    /// Puts local memory in front of `loader`.
    pub fn new(settings: MemorySettings, meter: Meter, loader: Loader<K, V>) -> Self {
        // Threads contend for the queue in which moka records reads, and each segment has its own.
        // A small cache stays whole: its segments would fill unevenly, and evict while it has room.
        let entries = SegmentedCache::builder(if settings.capacity < 10_000 { 1 } else { 8 })
            .max_capacity(settings.capacity)
            .time_to_live(settings.keep_for)
            .build_with_hasher(KeyHash::default());
        let resting = Cache::builder()
            .max_capacity(settings.capacity)
            .time_to_live(REST_AFTER_FAILURE)
            .build();
        meter.watch(&entries);
        Self(Arc::new(Inner {
            entries,
            resting,
            flights: SingleFlight::new(settings.max_loads),
            loader,
            settings,
            meter,
        }))
    }

    // ANCHOR: get
    /// The entry for `key`, from memory or else from the loader.
    pub async fn get(&self, key: &K, floor: impl Floor<K>) -> Loaded<V> {
        let (floor, now) = floor.and_time(key).await;
        let Some(entry) = self.usable(key, floor, now) else {
            // Boxed, so that a hit doesn't carry the state of a miss around.
            return Box::pin(self.miss(key, floor)).await;
        };
        self.0.meter.hit();
        let is_due = self.0.settings.refresh.is_due(&entry, entry.time_left_at(now));
        if is_due && !self.0.resting.contains_key(key) {
            // A refresh is a load that wants something newer than we have, and that nobody waits for.
            drop(self.load(key, floor, entry.stamp().next()));
        }
        Ok(entry)
    }
    // ANCHOR_END: get

    /// Whatever is in memory for `key`, even if it has expired or is out of date.
    pub fn peek(&self, key: &K) -> Option<Entry<V>> {
        self.0.entries.get(key)
    }

    /// Keeps `entry`, unless a newer one is there.
    pub fn put(&self, key: K, entry: Entry<V>) {
        self.0.entries.entry(key).and_compute_with(|old| match old {
            Some(old)
                if old.value().stamp() > entry.stamp() && !old.value().time_left().is_zero() =>
            {
                Op::Nop
            }
            _ => Op::Put(entry),
        });
    }

    fn usable(&self, key: &K, floor: Stamp, now: u64) -> Option<Entry<V>> {
        self.peek(key)
            .filter(|entry| entry.stamp().reaches(floor) && !entry.time_left_at(now).is_zero())
    }

    async fn miss(&self, key: &K, floor: Stamp) -> Loaded<V> {
        let has_expired =
            |loaded: &Loaded<V>| loaded.as_ref().is_ok_and(|entry| entry.time_left().is_zero());
        let mut loaded = self.load(key, floor, floor).await;
        if has_expired(&loaded) {
            // It had a moment left when Redis gave it, or this process was paused.
            loaded = self.load(key, floor, floor).await;
        }
        match &loaded {
            Ok(entry) if entry.origin() == Origin::Redis => self.0.meter.hit(),
            _ => self.0.meter.miss(),
        }
        if has_expired(&loaded) { Err(LoadError::TooOld) } else { loaded }
    }

    fn load(
        &self,
        key: &K,
        floor: Stamp,
        wanted: Stamp,
    ) -> impl Future<Output = Loaded<V>> + use<K, V> {
        let (this, key) = (self.clone(), key.clone());
        self.0.flights.join((key.clone(), floor), async move {
            // The last flight may have landed since the caller looked.
            if let Some(entry) = this.usable(&key, wanted, now_ms()) {
                return Ok(entry);
            }
            let load = timeout(this.0.settings.max_wait, this.0.loader.load(key.clone(), wanted));
            let loaded = load.await.unwrap_or(Err(LoadError::TimedOut));
            match &loaded {
                Ok(entry) if entry.origin() == Origin::Overtaken => {}
                Ok(entry) => this.put(key, entry.clone()),
                Err(_) => this.0.resting.insert(key, ()),
            }
            loaded
        })
    }
}

impl<K, V> Clone for Memory<K, V> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
