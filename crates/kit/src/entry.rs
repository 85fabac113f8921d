//! A cached value that carries its own deadline from one cache level to the next.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Stamp, Stamped, now_ms};

/// How far another instance's clock may run ahead before its entries are refused.
const CLOCK_SKEW_MS: u64 = 1000;

/// How an entry reached this instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This instance read it from the database.
    Database,
    /// It came from Redis.
    Redis,
    /// This instance read it but lost its lease meanwhile: good for those who waited, not to keep.
    Overtaken,
}

/// A value with its stamp and its expiry. Cloning is cheap.
///
/// The expiry counts from the database read, so copying an entry never extends its life.
#[derive(Debug)]
pub struct Entry<V> {
    inner: Arc<Inner<V>>,
    origin: Origin,
}

#[derive(Debug)]
struct Inner<V> {
    read: Stamped<V>,
    ttl_ms: u64,
    load_ms: u64,
    json: OnceLock<Bytes>,
}

impl<V> Entry<V> {
    /// An entry for a read that has just finished, to be served until it is `ttl` old.
    pub fn new(read: Stamped<V>, ttl: Duration) -> Self {
        let load_ms = millis(read.stamp.age());
        Self::from_parts(read, millis(ttl), load_ms, Origin::Database)
    }

    fn from_parts(read: Stamped<V>, ttl_ms: u64, load_ms: u64, origin: Origin) -> Self {
        let inner = Arc::new(Inner { read, ttl_ms, load_ms, json: OnceLock::new() });
        Self { inner, origin }
    }

    /// What was read.
    pub fn value(&self) -> &V {
        &self.inner.read.value
    }

    /// When it was read.
    pub fn stamp(&self) -> Stamp {
        self.inner.read.stamp
    }

    /// The age at which it expires.
    pub fn ttl(&self) -> Duration {
        Duration::from_millis(self.inner.ttl_ms)
    }

    /// The time until it expires, or zero.
    pub fn time_left(&self) -> Duration {
        self.time_left_at(now_ms())
    }

    /// Like [`time_left`](Self::time_left), for a caller that has just read [`now_ms`].
    pub fn time_left_at(&self, now_ms: u64) -> Duration {
        let age_ms = now_ms.saturating_sub(self.stamp().read_at_ms);
        Duration::from_millis(self.inner.ttl_ms.saturating_sub(age_ms))
    }

    /// How long the database took to give it.
    pub fn load_time(&self) -> Duration {
        Duration::from_millis(self.inner.load_ms)
    }

    /// Whether it has time left and is at least as new as `floor`.
    pub fn is_usable(&self, floor: Stamp) -> bool {
        self.stamp().reaches(floor) && !self.time_left().is_zero()
    }

    /// How it reached this instance.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// The same entry, marked [`Origin::Overtaken`].
    pub fn overtaken(self) -> Self {
        Self { origin: Origin::Overtaken, ..self }
    }
}

impl<V: Clone> Entry<V> {
    /// A copy that expires no later than `limit` from now.
    pub fn expiring_within(&self, limit: Duration) -> Self {
        let Inner { read, ttl_ms, load_ms, .. } = &*self.inner;
        let ttl_ms = millis(read.stamp.age().saturating_add(limit)).min(*ttl_ms);
        Self::from_parts(read.clone(), ttl_ms, *load_ms, self.origin)
    }
}

impl<V: Serialize> Entry<V> {
    /// The bytes to keep in Redis: `[version, read_at_ms, ttl_ms, load_ms, value]` in JSON.
    pub fn encode(&self) -> serde_json::Result<Vec<u8>> {
        let Inner { read: Stamped { value, stamp }, ttl_ms, load_ms, .. } = &*self.inner;
        serde_json::to_vec(&(stamp.version, stamp.read_at_ms, ttl_ms, load_ms, value))
    }

    /// The JSON of the [`Stamped`] value, for a reply. It is serialised once, not once per hit.
    pub fn json(&self) -> serde_json::Result<Bytes> {
        if let Some(json) = self.inner.json.get() {
            return Ok(json.clone());
        }
        let json = serde_json::to_vec(&self.inner.read)?;
        Ok(self.inner.json.get_or_init(|| json.into()).clone())
    }
}

impl<V: DeserializeOwned> Entry<V> {
    /// Reads what [`encode`](Self::encode) wrote, and shortens its life to `max_age` if need be.
    ///
    /// Anything else is `None`, a miss. So is an entry from the future, which would never expire.
    pub fn decode(bytes: &[u8], max_age: Duration) -> Option<Self> {
        let (version, read_at_ms, ttl_ms, load_ms, value) = serde_json::from_slice(bytes).ok()?;
        let read = Stamped { value, stamp: Stamp { version, read_at_ms } };
        (read_at_ms <= now_ms() + CLOCK_SKEW_MS)
            .then(|| Self::from_parts(read, millis(max_age).min(ttl_ms), load_ms, Origin::Redis))
    }
}

impl<V> Clone for Entry<V> {
    fn clone(&self) -> Self {
        Self { inner: Arc::clone(&self.inner), origin: self.origin }
    }
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    fn encoded(read_at_ms: u64, value: Option<u32>) -> Vec<u8> {
        let stamp = Stamp { version: 7, read_at_ms };
        Entry::new(Stamped { value, stamp }, HOUR).encode().unwrap()
    }

    #[test]
    fn a_copy_keeps_its_stamp_and_never_gains_time() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..500 {
            let age = Duration::from_secs(rng.random_range(0..7200));
            let max_age = Duration::from_secs(rng.random_range(1..7200));
            let value = rng.random_bool(0.5).then(|| rng.random());
            let read_at_ms = now_ms() - millis(age);

            let copy = Entry::<Option<u32>>::decode(&encoded(read_at_ms, value), max_age).unwrap();

            assert_eq!((*copy.value(), copy.stamp()), (value, Stamp { version: 7, read_at_ms }));
            assert!(copy.time_left() <= HOUR.min(max_age).saturating_sub(age));
        }
    }

    #[test]
    fn damaged_bytes_are_a_miss_and_not_an_absent_value() {
        let whole = encoded(now_ms(), None);
        for cut in 0..whole.len() {
            assert!(Entry::<Option<u32>>::decode(&whole[..cut], HOUR).is_none());
        }
        for junk in ["null", "{}", "[1,2,3,4]", "[1,2,3,4,\"text\"]"] {
            assert!(Entry::<Option<u32>>::decode(junk.as_bytes(), HOUR).is_none());
        }
    }

    #[test]
    fn an_entry_from_the_future_is_a_miss() {
        let tomorrow = now_ms() + 24 * millis(HOUR);
        assert!(Entry::<Option<u32>>::decode(&encoded(tomorrow, Some(1)), HOUR).is_none());
    }
}
