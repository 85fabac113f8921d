//! The student's mark: one query, and every reply right, in `cold-start`.

use anyhow::Result;
use harness::Lab;
use harness::knobs::{CLIENTS, INSTANCES};
use harness::report::Outcome;
use harness::verdict::Verdict;

use super::{CORRECT, ERRORS, QUERIES, SENT, cold_start};

/// Runs `cold-start` on the lab's variant and judges it.
pub async fn mark(lab: &Lab) -> Result<Verdict> {
    let outcome = cold_start(lab).await?;
    judge(&outcome, lab.get(INSTANCES) as u64, lab.get(CLIENTS) as u64)
}

/// Judges an outcome of `cold-start`.
pub fn judge(outcome: &Outcome, instances: u64, clients: u64) -> Result<Verdict> {
    let queries = outcome.count(QUERIES)?;
    let (diagnosis, section) = if queries <= 1 {
        ("", "your-turn")
    } else if queries < instances {
        (
            "Two instances loaded. Either the lock expired during the load, or its next holder\n\
             didn't look at the cache again before loading.",
            "one-load-per-fleet",
        )
    } else if queries == instances {
        (
            "Each instance ran one query. Instances are separate processes, so only a lock in Redis\n\
             can hold them back. If you have one, its next holder must look at the cache again.",
            "one-load-per-fleet",
        )
    } else if queries * 10 < clients * 9 {
        (
            "Clients that missed the cache together still ran their own queries. If they wait for a\n\
             lock, check that they look at the cache again afterwards, and don't give up too soon.",
            "one-load-per-process",
        )
    } else {
        (
            "Every client missed the cache before the first query returned, so each ran its own.",
            "one-load-per-process",
        )
    };
    let why_wrong = if outcome.count(ERRORS)? > 0 {
        "Some clients got an error. One that finds a load under way must wait for its result."
    } else {
        "Some replies weren't the report that the database holds. The test changes the data and\n\
         sends DELETE before the burst, so a report loaded at start-up is out of date."
    };
    Ok(Verdict::new(format!("stampede: {}", outcome.title()))
        .at_most(QUERIES, queries, 1)
        .because(diagnosis)
        .all(CORRECT, outcome.count(CORRECT)?, outcome.count(SENT)?)
        .because(why_wrong)
        .edit("crates/stampede/src/service.rs")
        .read(&format!("docs/stampede.md#{section}")))
}
