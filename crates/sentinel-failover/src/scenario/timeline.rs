//! Sentinel's events and the lab's faults, over the errors, the latency and the database's load.

use std::time::SystemTime;

use anyhow::Result;
use harness::Fleet;
use harness::load::seconds_between;
use harness::report::{Curve, Outcome};
use harness::servers::SentinelEvent;

use super::Sitting;

const EVENTS: [&str; 6] = [
    "+sdown",
    "+odown",
    "+elected-leader",
    "+promoted-slave",
    "+switch-master",
    "+convert-to-slave",
];

/// What happened, and when.
#[derive(Default)]
pub struct Timeline {
    pub faults: Vec<(SystemTime, &'static str)>,
    pub events: Vec<SentinelEvent>,
}

impl Timeline {
    /// Notes something that the lab has just done.
    pub fn did(&mut self, what: &'static str) {
        self.faults.push((SystemTime::now(), what));
    }

    /// When a sentinel first announced `name`. `+sdown` counts only for the primary.
    pub fn first(&self, name: &str) -> Option<SystemTime> {
        let is_it = |event: &&SentinelEvent| {
            event.name == name && (name != "+sdown" || event.detail.starts_with("master"))
        };
        self.events.iter().filter(is_it).map(|event| event.at).min()
    }

    /// Adds the charts and their marks to `outcome`.
    pub async fn draw(
        &self,
        outcome: Outcome,
        sitting: &Sitting,
        fleet: &Fleet,
    ) -> Result<Outcome> {
        let Sitting { started_at, tally, .. } = sitting;
        let drawn_until = *started_at + tally.step * tally.steps.len().saturating_sub(1) as u32;
        let failed = tally.curve(|step| step.failed as f64 / tally.step.as_secs_f64());
        let p99 = tally.curve(|step| {
            if step.requests() == 0 { f64::NAN } else { step.p99().as_secs_f64() * 1000.0 }
        });
        let queries =
            fleet.queries().await?.per_second(*started_at, drawn_until, tally.step, |_| 1);
        let outcome = outcome
            .curve(Curve::over_time("Failed requests", "a second", failed))
            .curve(Curve::over_time("Latency", "p99, ms", p99).log_y())
            .curve(Curve::over_time("Queries", "queries a second", queries));

        let events = EVENTS.into_iter().filter_map(|name| Some((self.first(name)?, name)));
        let marks =
            self.faults.iter().copied().chain(events).filter(|&(at, _)| at <= sitting.ended_at);
        Ok(marks.fold(outcome, |outcome, (at, label)| {
            outcome.mark(seconds_between(*started_at, at), label)
        }))
    }
}
