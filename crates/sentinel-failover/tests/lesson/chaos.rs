//! A short run of random faults. `--scenario chaos --chaos-ms N --seed N` runs long ones.

use harness::chaos::{BROKEN, judge};
use harness::verdict::{Verdict, check};
use sentinel_failover::scenario::chaos;

#[tokio::test]
async fn the_solution_keeps_its_promises() {
    check(async { judge(&chaos(&crate::lab("solution")?).await?, harness::seed()?) }).await;
}

#[tokio::test]
async fn a_variant_that_keeps_answers_in_redis_is_caught() {
    check(async {
        // A search: a run is clean if none of its faults loses a write.
        for seed in 1..=10 {
            let outcome = chaos(&crate::lab("follow")?.with_seed(seed)).await?;
            if outcome.count(BROKEN)? > 0 {
                return Ok(judge(&outcome, seed)?.must_fail_on(BROKEN));
            }
        }
        Ok(Verdict::new("ten runs of `follow`").holds("a broken promise was found", false))
    })
    .await;
}
