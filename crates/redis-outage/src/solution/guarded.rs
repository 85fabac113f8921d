//! Redis behind a breaker. A request waits for one read at most, and never for a write or a probe.

use std::sync::Arc;

use kit::{Alarm, Entry, Key, Loaded, Loader, Stamp, Value};
use redis::{Cmd, FromRedisValue, RedisResult};
use stampede::solution::Shared;

use super::{Breaker, Pass};

/// The second cache level, as something that the service can do without. Clones share it.
#[derive(Clone)]
pub struct Guarded(Arc<Inner>);

struct Inner {
    shared: Shared,
    breaker: Breaker,
    refusing: Alarm,
}

impl Guarded {
    /// Puts `breaker` in front of `shared`.
    pub fn new(shared: Shared, breaker: Breaker) -> Self {
        Self(Arc::new(Inner { shared, breaker, refusing: Alarm::per_minute(1) }))
    }

    /// Cache-aside: Redis if it is worth asking, else `source`.
    pub fn around<K: Key, V: Value>(self, source: Loader<K, V>) -> Loader<K, V> {
        Loader::with((self, source), |both, key, floor| async move {
            both.0.read_through(key, floor, &both.1).await
        })
    }

    // ANCHOR: read_through
    async fn read_through<K: Key, V: Value>(
        &self,
        key: K,
        floor: Stamp,
        source: &Loader<K, V>,
    ) -> Loaded<V> {
        // The first failure is a whole deadline away, and each read until then would wait as long.
        let is_silent = self.0.breaker.silence() > self.0.shared.link.deadline() / 5;
        if !is_silent && let Some(pass) = self.0.breaker.admit() {
            let is_probe = pass.is_probe();
            let read = self.clone().read(pass, key.clone(), floor);
            if is_probe {
                tokio::spawn(read);
            } else if let Some(entry) = read.await {
                return Ok(entry);
            }
        }
        let entry = source.load(key.clone(), floor).await?;
        self.store(key, entry.clone());
        Ok(entry)
    }

    async fn read<V: Value>(self, pass: Pass, key: impl Key, floor: Stamp) -> Option<Entry<V>> {
        let reply = self.0.shared.read(&key, floor).await;
        pass.record(is_answer(&reply));
        reply.ok().flatten()
    }
    // ANCHOR_END: read_through

    /// Writes `entry` to Redis in the background, unless the breaker is open.
    pub fn store<V: Value>(&self, key: impl Key, entry: Entry<V>) {
        // An entry that has expired is not sent, and so would tell the breaker nothing true.
        if entry.time_left().is_zero() {
            return;
        }
        let Some(pass) = self.0.breaker.admit() else { return };
        let this = Arc::clone(&self.0);
        tokio::spawn(async move {
            let reply = this.shared.write(&key, &entry).await;
            pass.record(is_answer(&reply));
            match &reply {
                Ok(()) if this.refusing.clear() => tracing::info!("Redis takes writes again"),
                Err(error) if is_answer(&reply) && this.refusing.raise() => {
                    tracing::warn!("Redis refuses writes: {error}");
                }
                _ => {}
            }
        });
    }

    /// Runs one command, unless the breaker is open. The caller may be the probe.
    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        self.call(self.0.shared.link.query(command)).await
    }

    /// Runs any other call on Redis, unless the breaker is open. The caller may be the probe.
    pub async fn call<T>(&self, call: impl Future<Output = RedisResult<T>>) -> Option<T> {
        let pass = self.0.breaker.admit()?;
        let reply = call.await;
        pass.record(is_answer(&reply));
        reply.ok()
    }
}

/// A refusal is an answer. A Redis that is full or read-only costs no time, and still serves reads.
fn is_answer<T>(reply: &RedisResult<T>) -> bool {
    !reply.as_ref().is_err_and(|error| error.is_io_error())
}
