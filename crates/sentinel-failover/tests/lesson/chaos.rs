//! A short run of random faults. `--scenario chaos --chaos-ms N --seed N` runs long ones.

use harness::chaos::{BROKEN, judge};
use harness::verdict::check;
use sentinel_failover::scenario::chaos;

#[tokio::test]
async fn the_solution_keeps_its_promises() {
    check(async { judge(&chaos(&crate::lab("solution")?).await?, harness::seed()?) }).await;
}

#[tokio::test]
async fn a_variant_that_keeps_answers_in_redis_is_caught() {
    check(async {
        let outcome = chaos(&crate::lab("follow")?).await?;
        Ok(judge(&outcome, harness::seed()?)?.must_fail_on(BROKEN))
    })
    .await;
}
