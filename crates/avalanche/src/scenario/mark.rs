//! The student's mark: no spike, nothing too old, and every reply right, in `warm-up`.

use std::time::Duration;

use anyhow::{Result, ensure};
use harness::Lab;
use harness::knobs::TTL;
use harness::report::{Outcome, Value};
use harness::verdict::Verdict;

use super::*;
use crate::max_age;

/// About twice what jitter reads, and little over half of what one TTL for all does.
const ALLOWED_PERCENT: f64 = 55.0;

/// Runs `warm-up` on the lab's variant and judges it.
pub async fn mark(lab: &Lab) -> Result<Verdict> {
    let outcome = warm_up(lab, 1).await?;
    judge(&outcome, lab.get(TTL), ALLOWED_PERCENT)
}

/// Judges an outcome of `warm-up`, allowing this much of the warm set to be read in a tenth of a TTL.
pub fn judge(outcome: &Outcome, ttl: Duration, allowed_percent: f64) -> Result<Verdict> {
    let (share, oldest) = (outcome.number(SHARE)?, outcome.time(OLDEST)?);
    let (correct, sent) = (outcome.count_in(CLIENTS, CORRECT)?, outcome.count_in(CLIENTS, SENT)?);
    let time = |name| outcome.number_in(TIMING, name).map(|ms| Duration::from_millis(ms as u64));
    let (began_at, backlog) = (time(BUSIEST_AT)?, time(BUSIEST_LATENCY)?);
    // A starved service works off a backlog of requests in one go, and so bunches even a flat load.
    let squeeze = 1.0 + backlog.div_duration_f64(ttl / 10);
    ensure!(
        share <= allowed_percent || share > allowed_percent * squeeze,
        "{share:.0} % of the warm set was read in a tenth of a TTL, where {allowed_percent} % is \
         allowed; but replies were up to {backlog:?} late, which on a busy machine could account for it"
    );
    let (why_busy, section) = if share <= allowed_percent {
        ("", if oldest > max_age(ttl) { "choosing-a-ttl" } else { "your-turn" })
    } else if outcome.count(BOOKS)? * 2 > sent {
        (
            "Most requests went to the database, so the cache is keeping next to nothing.",
            "your-turn",
        )
    } else if began_at < ttl / 5 {
        (
            "The spike came with the first requests, so the cache was cold. The best sellers must be\n\
             cached before `start` returns.",
            "warming-up",
        )
    } else if outcome.count(QUERIES)? * 10 < outcome.count(BOOKS)? {
        (
            "The books were refreshed in a few large queries. That is still a spike of rows: refresh\n\
             a small slice at a time.",
            "paced-refresh",
        )
    } else {
        (
            "The books were cached at the same moment with much the same TTL, so they expired\n\
             together, and the requests that followed all went to the database.",
            "jitter",
        )
    };
    let why_wrong = if outcome.count_in(CLIENTS, ERRORS)? > 0 {
        "Some clients got an error. A book that isn't cached must be loaded, not refused."
    } else {
        "Some replies weren't the book as the database gave it. `version` and `read_at_ms` must\n\
         stay as they were read."
    };
    Ok(Verdict::new(format!("avalanche: {}", outcome.title()))
        .at_most(SHARE, Value::Percent(share), Value::Percent(allowed_percent))
        .because(why_busy)
        .at_most(OLDEST, oldest, max_age(ttl))
        .because(
            "A book was served more than 1.2 TTLs after it was read. A longer TTL only postpones the\n\
             spike, and a hit must not extend an entry's life.",
        )
        .all(CORRECT, correct, sent)
        .because(why_wrong)
        .edit("crates/avalanche/src/service.rs")
        .read(&format!("docs/avalanche.md#{section}")))
}
