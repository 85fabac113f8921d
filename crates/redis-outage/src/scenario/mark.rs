//! The student's mark: in `frozen` and `killed`, no errors or wrong replies, little waiting, and Redis in use around the fault.

use anyhow::Result;
use harness::Lab;
use harness::report::{Outcome, Value};
use harness::verdict::Verdict;

use super::*;

/// The row that requires Redis to be in use before the fault.
pub const USED_BEFORE: &str = "Redis in use before";
/// The row that requires Redis to be in use after the fault.
pub const USED_AFTER: &str = "Redis in use after";

/// Runs `frozen` on the lab's variant and, if that passes, `killed`.
pub async fn mark(lab: &Lab) -> Result<Verdict> {
    let verdict = judge(&Box::pin(frozen(lab)).await?)?;
    if !verdict.passed() {
        return Ok(verdict);
    }
    println!("{verdict}");
    judge(&Box::pin(killed(lab)).await?)
}

/// Judges an outcome of `frozen` or `killed`.
pub fn judge(outcome: &Outcome) -> Result<Verdict> {
    let (errors, reads) = (outcome.count(ERRORS)?, outcome.count_in(DURING, READS)?);
    let waited = outcome.count_in(DURING, WAITED)?;
    let used_before = outcome.get_in(HEALTHY, SHARED) == Some(&"yes".into());
    let used_after = matches!(outcome.get(RECOVERY), Some(Value::Time(_)));

    let why_errors = if outcome.count_in(DURING, SHED)? > 0 {
        "Requests got a 503 while the database had room for them. Without Redis, ask the database."
    } else if errors * 5 < reads {
        "A few requests failed. Every Redis call can: the write after a miss and the delete after a\n\
         PUT too, and so can the calls that are made before a breaker opens."
    } else {
        "Redis failed, so the requests failed, though the database could have answered them all."
    };
    let (why_waited, waiting_section) = if outcome.title().contains("frozen") {
        (
            "Most requests still asked the frozen Redis, and waited out the timeout to learn what the\n\
             one before had learnt. After a few failures, stop asking for a while.",
            "a-circuit-breaker",
        )
    } else {
        (
            "Requests queued while the client reconnected, and redis-rs's timeout doesn't cover that.\n\
             Put your own deadline around each call, or use `context.link()`.",
            "a-deadline-on-every-call",
        )
    };
    let verdict = Verdict::new(format!("redis-outage: {}", outcome.title()))
        .at_most(ERRORS, errors, 0)
        .because(why_errors)
        .at_most(WRONG, outcome.count(WRONG)?, 0)
        .because(
            "Some replies weren't a book that the database held, with its `version` and `read_at_ms`.\n\
             Trouble with Redis is a miss: not a 404, and not a reason to skip a write.",
        )
        .at_most(WAITED, waited, reads / 2)
        .because(why_waited)
        .holds(USED_BEFORE, used_before)
        .because(
            "A book that one instance had read didn't reach the others through Redis. Without the\n\
             cache there is no outage, but the database then takes every read, every day.",
        )
        .holds(USED_AFTER, used_after)
        .because(
            "Redis came back, and for 12 s the service didn't use it. A breaker must let a call\n\
             through now and then, and a connection must be made again.",
        );
    let section = match verdict.failures().next() {
        Some(ERRORS | WRONG) => "an-error-is-a-miss",
        Some(WAITED) => waiting_section,
        Some(USED_AFTER) => "a-circuit-breaker",
        _ => "your-turn",
    };
    Ok(verdict
        .edit("crates/redis-outage/src/service.rs")
        .read(&format!("docs/redis-outage.md#{section}")))
}
