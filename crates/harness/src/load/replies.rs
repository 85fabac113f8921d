//! Figures from many replies.

use std::ops::Deref;
use std::time::{Duration, SystemTime};

use super::Reply;
use crate::report::Outcome;

/// The replies to one load.
#[derive(Clone, Debug)]
pub struct Replies {
    /// When the first request was due.
    pub started_at: SystemTime,
    /// The replies. `Replies` also derefs to them.
    pub all: Vec<Reply>,
}

impl Deref for Replies {
    type Target = [Reply];

    fn deref(&self) -> &[Reply] {
        &self.all
    }
}

impl Replies {
    /// How many replies pass `test`.
    pub fn count(&self, mut test: impl FnMut(&Reply) -> bool) -> u64 {
        self.iter().filter(|reply| test(reply)).count() as u64
    }

    /// The replies that pass `test`.
    pub fn filter(&self, mut test: impl FnMut(&Reply) -> bool) -> Self {
        Self {
            started_at: self.started_at,
            all: self.iter().filter(|reply| test(reply)).cloned().collect(),
        }
    }

    /// How many were a 5xx, or no reply at all.
    pub fn errors(&self) -> u64 {
        self.count(Reply::is_error)
    }

    /// Their latency.
    pub fn latency(&self) -> Latency {
        Latency::of(self.iter().map(Reply::latency))
    }

    /// The age of the oldest value that was served.
    pub fn oldest(&self) -> Duration {
        self.iter().filter_map(Reply::age).max().unwrap_or_default()
    }

    /// When the last reply came.
    pub fn ended_at(&self) -> SystemTime {
        self.iter().map(|reply| reply.received_at).max().unwrap_or(self.started_at)
    }

    /// The furthest that the load generator itself fell behind its schedule.
    pub fn generator_lag(&self) -> Duration {
        self.iter()
            .filter_map(|reply| reply.sent_at.duration_since(reply.due_at).ok())
            .max()
            .unwrap_or_default()
    }
}

/// Exact percentiles of some times. All zero if there were none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Latency {
    /// The median.
    pub p50: Duration,
    /// The 95th percentile.
    pub p95: Duration,
    /// The 99th percentile.
    pub p99: Duration,
    /// The longest.
    pub max: Duration,
}

impl Latency {
    /// The percentiles of `times`, by nearest rank.
    pub fn of(times: impl IntoIterator<Item = Duration>) -> Self {
        let mut times: Vec<_> = times.into_iter().collect();
        times.sort_unstable();
        let at = |percent: usize| {
            times
                .get((times.len() * percent).div_ceil(100).saturating_sub(1))
                .copied()
                .unwrap_or_default()
        };
        Self { p50: at(50), p95: at(95), p99: at(99), max: at(100) }
    }
}

impl Outcome {
    /// Adds the figures `p50`, `p95` and `p99` to `group`, which may be `""`.
    pub fn latency_in(self, group: &str, latency: Latency) -> Self {
        self.figure_in(group, "p50", latency.p50).figure_in(group, "p95", latency.p95).figure_in(
            group,
            "p99",
            latency.p99,
        )
    }
}

/// The seconds from `start` to `end`, negative if `end` came first.
pub fn seconds_between(start: SystemTime, end: SystemTime) -> f64 {
    end.duration_since(start)
        .map_or_else(|early| -early.duration().as_secs_f64(), |time| time.as_secs_f64())
}

/// Sorts timed `events` into steps from `start` to `end`, and gives each step's start in seconds
/// with its events. Events outside are left out.
pub fn per_step<T>(
    start: SystemTime,
    end: SystemTime,
    step: Duration,
    events: impl IntoIterator<Item = (SystemTime, T)>,
) -> Vec<(f64, Vec<T>)> {
    let step = step.as_secs_f64();
    let steps = (seconds_between(start, end) / step).ceil() as usize;
    let mut buckets: Vec<_> = (0..steps).map(|n| (n as f64 * step, Vec::new())).collect();
    for (at, event) in events.into_iter().filter(|(at, _)| (start..end).contains(at)) {
        if let Some((_, bucket)) = buckets.get_mut((seconds_between(start, at) / step) as usize) {
            bucket.push(event);
        }
    }
    buckets
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_percentile_is_the_least_time_that_covers_its_share() {
        let mut rng = StdRng::seed_from_u64(1);
        for count in 1..300 {
            let times: Vec<_> =
                (0..count).map(|_| Duration::from_micros(rng.random_range(0..500))).collect();
            let latency = Latency::of(times.clone());
            for (percent, time) in
                [(50, latency.p50), (95, latency.p95), (99, latency.p99), (100, latency.max)]
            {
                assert!(times.iter().filter(|&&t| t <= time).count() * 100 >= percent * count);
                assert!(times.iter().filter(|&&t| t < time).count() * 100 < percent * count);
            }
        }
    }
}
