//! Reads of books that no level holds, from the moment at which Redis is killed or frozen.

use std::time::Duration;

use anyhow::Result;
use harness::Lab;
use harness::load::{Catalogue, Request};
use harness::report::{Limit, Outcome};

use super::{OURS, Rows, in_turns, median, variant};
use crate::services::OUTAGE;

const CONTENDERS: [&str; 6] =
    ["uncached", OURS, "amalgam", "amalgam-tuned", "amalgam-no-lock", "multi-tier"];
const ROUNDS: usize = 3;
const RATE: usize = 500;
const OUTAGE_LASTS: Duration = Duration::from_secs(4);

pub async fn measure() -> Result<Rows> {
    let title = format!(
        "{RATE} new keys a second through the first {OUTAGE_LASTS:?} of an outage; medians of {ROUNDS} rounds"
    );
    let mut rows: Rows = CONTENDERS.map(|name| (name, Outcome::new(&title))).into();
    for fault in ["killed", "frozen"] {
        let samples = in_turns(ROUNDS, &CONTENDERS, async |name| round(name, fault).await).await?;
        let medians: Vec<_> = samples
            .iter()
            .map(|rounds| [0, 1, 2].map(|n| median(rounds.iter().map(|round| round[n]))))
            .collect();
        let added: Vec<_> =
            medians.iter().map(|[p99, ..]| (p99 - medians[0][0]).max(0.0)).collect();
        let best_peer = added[2..].iter().copied().fold(f64::NAN, f64::min);
        for (((_, outcome), [p99, slowest, failed]), added) in
            rows.iter_mut().zip(medians).zip(&added)
        {
            *outcome = outcome
                .clone()
                .figure_in(fault, "p99 above uncached", Duration::from_secs_f64(*added))
                .figure_in(fault, "p99", Duration::from_secs_f64(p99))
                .figure_in(fault, "slowest", Duration::from_secs_f64(slowest))
                .figure_in(fault, "failed", failed as u64)
                .target_in(
                    fault,
                    "p99 above uncached",
                    Limit::at_most(Duration::from_secs_f64((best_peer / 5.0).max(0.010))),
                );
        }
    }
    Ok(rows)
}

/// The p99 and the slowest reply in seconds, and how many replies weren't the book.
async fn round(name: &str, fault: &str) -> Result<[f64; 3]> {
    let fleet = Lab::for_benchmark(&redis_outage::LESSON, variant(name, OUTAGE))?.start(1).await?;
    let mut books = (0..).map(Request::nth_book);
    fleet.burst(64, books.by_ref().take(500)).run().await?;

    if fault == "killed" {
        fleet.redis().kill().await?
    } else {
        fleet.redis().freeze().await?
    }
    let replies =
        fleet.client().steady(RATE, OUTAGE_LASTS, |n| Request::nth_book(500 + n as u32)).await?;
    let (catalogue, latency) = (Catalogue::behind(&replies, fleet.db()).await?, replies.latency());
    Ok([
        latency.p99.as_secs_f64(),
        latency.max.as_secs_f64(),
        replies.count(|reply| !catalogue.matches(reply)) as f64,
    ])
}
