//! A circuit breaker: stop calling a server that doesn't answer, and let one call find out when it does.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kit::Alarm;
use parking_lot::Mutex;

/// When a [`Breaker`] opens, and for how long.
#[derive(Clone, Copy, Debug)]
pub struct BreakerSettings {
    /// The failures in a row that open it.
    pub failures: u32,
    /// How long it stays open before each probe.
    pub rest: Duration,
}

impl Default for BreakerSettings {
    /// Quick both ways: a false alarm costs a quarter of a second without the cache.
    fn default() -> Self {
        Self { failures: 3, rest: Duration::from_millis(250) }
    }
}

/// Decides whether a call to a server is worth making. Clones share it.
///
/// It learns only from calls that end, so every call needs a deadline.
#[derive(Clone)]
pub struct Breaker(Arc<Inner>);

struct Inner {
    server: &'static str,
    settings: BreakerSettings,
    state: Mutex<State>,
    /// When the first pass was issued since a call last ended.
    waiting_since: Mutex<Option<Instant>>,
    alarm: Alarm,
}

// ANCHOR: states
#[derive(Clone, Copy)]
enum State {
    Closed { since: Instant, failures: u32 },
    Open { since: Instant },
    Probing { since: Instant },
}
// ANCHOR_END: states

/// Leave to make one call. [`record`](Self::record) how it went.
#[must_use]
pub struct Pass {
    breaker: Breaker,
    issued: Instant,
    is_probe: bool,
    answered: Option<bool>,
}

impl Breaker {
    /// A closed breaker. `server` names it in the log.
    pub fn new(server: &'static str, settings: BreakerSettings) -> Self {
        let state = Mutex::new(State::Closed { since: Instant::now(), failures: 0 });
        let (waiting_since, alarm) = (Mutex::default(), Alarm::per_minute(2));
        Self(Arc::new(Inner { server, settings, state, waiting_since, alarm }))
    }

    // ANCHOR: admit
    /// A pass, unless the breaker is open. After each rest, one caller gets a pass as the probe.
    pub fn admit(&self) -> Option<Pass> {
        let mut state = self.0.state.lock();
        let issued = Instant::now();
        let is_probe = match *state {
            State::Closed { .. } => false,
            State::Open { since } if issued - since >= self.0.settings.rest => {
                *state = State::Probing { since: issued };
                true
            }
            State::Open { .. } | State::Probing { .. } => return None,
        };
        self.0.waiting_since.lock().get_or_insert(issued);
        Some(Pass { breaker: self.clone(), issued, is_probe, answered: None })
    }

    fn learn(&self, pass: &Pass) {
        self.0.waiting_since.lock().take();
        let mut state = self.0.state.lock();
        let now = Instant::now();
        *state = match (*state, pass.answered) {
            (State::Open { .. }, _) => return,
            // A call from before the last change of state is old news.
            (State::Closed { since, .. } | State::Probing { since }, _) if pass.issued < since => {
                return;
            }
            (State::Closed { .. }, None) => return,
            (State::Closed { since, .. }, Some(true)) => State::Closed { since, failures: 0 },
            (State::Closed { since, failures }, _) if failures + 1 < self.0.settings.failures => {
                State::Closed { since, failures: failures + 1 }
            }
            (State::Probing { .. }, Some(true)) => State::Closed { since: now, failures: 0 },
            (State::Closed { .. } | State::Probing { .. }, _) => State::Open { since: now },
        };
        self.announce(*state);
    }
    // ANCHOR_END: admit

    /// How long a call has been waiting with none ending. It grows before any call has failed.
    pub fn silence(&self) -> Duration {
        self.0.waiting_since.lock().map(|since| since.elapsed()).unwrap_or_default()
    }

    /// Closes it now, for a caller that knows better: after a move to another server, say.
    pub fn close(&self) {
        let mut state = self.0.state.lock();
        *state = State::Closed { since: Instant::now(), failures: 0 };
        self.announce(*state);
    }

    fn announce(&self, state: State) {
        let Inner { server, alarm, .. } = &*self.0;
        match state {
            State::Open { .. } if alarm.raise() => {
                tracing::warn!("breaker opened: going without {server}");
            }
            State::Closed { .. } if alarm.clear() => {
                tracing::info!("breaker closed: using {server} again");
            }
            _ => {}
        }
    }
}

impl Pass {
    /// Whether this is the one call that tests an open breaker. It will probably fail.
    pub fn is_probe(&self) -> bool {
        self.is_probe
    }

    /// Tells the breaker whether the server answered.
    pub fn record(mut self, answered: bool) {
        self.answered = Some(answered);
    }
}

// In `Drop`, or a probe that is cancelled would leave the breaker probing for ever.
impl Drop for Pass {
    fn drop(&mut self) {
        self.breaker.learn(self);
    }
}
