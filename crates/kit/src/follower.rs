//! Follows the database's change log, so that no cache level has to be told about a write.

use std::fmt::Display;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::str::FromStr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::{Floor, KeyHash, Stamp, Throttle, now_ms};

const POLL_EVERY: Duration = Duration::from_millis(50);

/// Keys share this many slots (2 MiB), so memory is fixed and a lookup takes no lock.
/// When two keys share one, a change to either costs the other one reload.
const SLOTS: usize = 1 << 18;

/// One row of the change log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The row's number. Rows are numbered one by one, in the order of their commits.
    pub version: u64,
    /// What changed. A follower skips text that isn't one of its keys.
    pub key: String,
}

/// A log that the database writes in the same transaction as each change.
pub trait ChangeLog: Send + Sync + 'static {
    /// Why a poll failed.
    type Error: Display + Send;

    /// The changes after `version`, oldest first. If there are many, the oldest may be left out.
    fn after(&self, version: u64) -> impl Future<Output = Result<Vec<Change>, Self::Error>> + Send;
}

/// What a poll brought.
#[derive(Debug)]
pub enum Seen<'a, K> {
    /// This key changed, in this version.
    Changed(&'a K, u64),
    /// The log no longer holds some changes up to this version, so any key may have changed.
    Missed(u64),
}

/// How closely a [`Follower`] follows.
#[derive(Clone, Copy, Debug)]
pub struct FollowerSettings {
    /// The longest that another instance's write may go unnoticed.
    pub max_lag: Duration,
    /// How long a read waits for a late poll, before it stops trusting the cache.
    pub patience: Duration,
}

/// Knows, for each key, the oldest read that may still be served. Clones share it.
///
/// It polls 20 times a second. An entry that is out of date is refused when it is read, so it
/// doesn't matter which old values Redis holds, or gets back after an outage.
pub struct Follower<K>(Arc<State>, PhantomData<fn(K)>);

struct State {
    settings: FollowerSettings,
    last_change: Box<[AtomicU64]>,
    missed_up_to: AtomicU64,
    /// When the last successful poll began. Every earlier commit is known.
    polled_at_ms: AtomicU64,
    polled: Notify,
}

impl<K: Hash + FromStr + 'static> Follower<K> {
    /// Starts following `log`. Waits for the first poll, and returns even if it fails.
    pub async fn start(log: impl ChangeLog, settings: FollowerSettings) -> Self {
        Self::observed(log, settings, |_| {}).await
    }

    /// Like [`start`](Self::start), and shows each change to `observer` before the poll counts as done.
    pub async fn observed(
        log: impl ChangeLog,
        settings: FollowerSettings,
        observer: impl Fn(Seen<K>) + Send + 'static,
    ) -> Self {
        let state = Arc::new(State {
            settings,
            last_change: (0..SLOTS).map(|_| AtomicU64::new(0)).collect(),
            missed_up_to: AtomicU64::new(0),
            polled_at_ms: AtomicU64::new(0),
            polled: Notify::new(),
        });
        let polled = state.polled.notified();
        tokio::spawn(follow(Arc::downgrade(&state), log, observer));
        polled.await;
        Self(state, PhantomData)
    }

    // ANCHOR: floor
    /// The oldest read of `key` that may be served now.
    pub async fn floor(&self, key: &K) -> Stamp {
        let read_at_ms = if self.is_caught_up().await {
            0
        } else {
            // Any key may have changed unseen, so only a very recent read will do.
            // Rounded, so that requests can still share a load.
            let now = now_ms();
            now - now % self.0.max_lag_ms()
        };
        Stamp { version: self.0.last_change_of(key), read_at_ms }
    }
    // ANCHOR_END: floor

    /// Whether every write older than `max_lag` is known. If not yet, waits a little for the next poll.
    pub async fn is_caught_up(&self) -> bool {
        let asked_at = now_ms();
        if self.0.has_poll_for(asked_at, asked_at) {
            return true;
        }
        let next_poll = async {
            loop {
                let polled = self.0.polled.notified();
                if self.0.has_poll_for(asked_at, now_ms()) {
                    return;
                }
                polled.await;
            }
        };
        Box::pin(timeout(self.0.settings.patience, next_poll)).await.is_ok()
    }

    /// Records this instance's own write, so that its next read shows it without waiting for a poll.
    pub fn wrote(&self, key: &K, version: u64) {
        self.0.slot(key).fetch_max(version, SeqCst);
    }

    /// Waits until no instance can be unaware of a write that has already committed.
    pub async fn settle(&self) {
        sleep(Duration::from_millis(self.0.max_lag_ms() + 1)).await;
    }
}

impl<K: Hash + FromStr + Sync + 'static> Floor<K> for &Follower<K> {
    async fn and_time(self, key: &K) -> (Stamp, u64) {
        let now = now_ms();
        if self.0.has_poll_for(now, now) {
            (Stamp { version: self.0.last_change_of(key), ..Stamp::ANY }, now)
        } else {
            (self.floor(key).await, now_ms())
        }
    }
}

impl State {
    /// Whether the last poll began at most `max_lag` before `asked_at`.
    #[inline]
    fn has_poll_for(&self, asked_at: u64, now: u64) -> bool {
        // A poll from the future means that the clock was set back, and proves nothing.
        (asked_at.saturating_sub(self.max_lag_ms())..=now).contains(&self.polled_at_ms.load(SeqCst))
    }

    #[inline]
    fn last_change_of(&self, key: &impl Hash) -> u64 {
        self.slot(key).load(SeqCst).max(self.missed_up_to.load(SeqCst))
    }

    #[inline]
    fn slot(&self, key: &impl Hash) -> &AtomicU64 {
        &self.last_change[KeyHash::with_seed(0).hash_one(key) as usize % SLOTS]
    }

    #[inline]
    fn max_lag_ms(&self) -> u64 {
        (self.settings.max_lag.as_millis() as u64).max(1)
    }
}

// ANCHOR: follow
async fn follow<K: Hash + FromStr>(
    state: Weak<State>,
    log: impl ChangeLog,
    observer: impl Fn(Seen<K>),
) {
    let warnings = Throttle::per_minute(1);
    let mut known = 0;
    while let Some(state) = state.upgrade() {
        let (pause, began_at) = (sleep(POLL_EVERY), now_ms());
        match log.after(known).await {
            Ok(changes) => {
                for Change { version, key } in changes {
                    if version > known + 1 {
                        state.missed_up_to.store(version - 1, SeqCst);
                        observer(Seen::Missed(version - 1));
                    }
                    if let Ok(key) = key.parse::<K>() {
                        state.slot(&key).fetch_max(version, SeqCst);
                        observer(Seen::Changed(&key, version));
                    }
                    known = version;
                }
                state.polled_at_ms.store(began_at, SeqCst);
            }
            Err(error) if warnings.allow() => tracing::warn!("can't read the change log: {error}"),
            Err(_) => {}
        }
        state.polled.notify_waiters();
        pause.await;
    }
}
// ANCHOR_END: follow

impl<K> Clone for Follower<K> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0), PhantomData)
    }
}
