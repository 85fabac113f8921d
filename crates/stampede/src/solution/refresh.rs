//! Reloading a hot key before it expires, so that nobody has to wait when it does.

use std::time::Duration;

use kit::Entry;

/// When a hit also starts a reload. The hit is answered from the cache either way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refresh {
    /// Never: the first request after expiry waits for the load.
    Never,
    /// From a fixed point on: the last fifth of the TTL, or up to half of it for a slow load.
    Ahead,
    /// By a chance that grows as expiry nears. A higher `beta` refreshes earlier.
    XFetch {
        /// 1 is the usual choice.
        beta: f64,
    },
}

impl Refresh {
    /// Whether a hit on `entry`, with this much time left, should start a reload.
    #[inline]
    pub fn is_due<V>(self, entry: &Entry<V>, time_left: Duration) -> bool {
        match self {
            Self::Never => false,
            Self::Ahead => is_past_soft_expiry(entry, time_left),
            Self::XFetch { beta } => wins_the_draw(entry, time_left, beta),
        }
    }
}

// ANCHOR: ahead
fn is_past_soft_expiry<V>(entry: &Entry<V>, time_left: Duration) -> bool {
    // In the last fifth of its life, or in the last half if only two loads still fit.
    time_left * 2 <= entry.ttl()
        && (time_left * 5 <= entry.ttl() || time_left <= entry.load_time() * 2)
}
// ANCHOR_END: ahead

// ANCHOR: xfetch
/// now − δ·β·ln(rand) ≥ expiry, where δ is the time that the last load took.
fn wins_the_draw<V>(entry: &Entry<V>, time_left: Duration, beta: f64) -> bool {
    // In (0, 1], since ln(0) is infinite.
    let draw = 1.0 - rand::random::<f64>();
    time_left.as_secs_f64() <= -entry.load_time().as_secs_f64() * beta * draw.ln()
}
// ANCHOR_END: xfetch
