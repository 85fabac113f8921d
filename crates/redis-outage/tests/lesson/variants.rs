//! What each variant repairs, and what it leaves.

use harness::knobs::DEADLINE;
use harness::report::{Outcome, Value};
use redis_outage::FAULT;
use redis_outage::scenario::*;

use crate::*;

/// What the solution must show in every outage.
fn is_right_and_recovers(outcome: &Outcome) -> Result<Verdict> {
    Ok(Verdict::new(outcome.title())
        .at_most(STALE, outcome.count(STALE)?, 0)
        .at_most(WRONG, outcome.count(WRONG)?, 0)
        .at_most(LOG, outcome.count(LOG)?, 10)
        .holds("it recovers", matches!(outcome.get(RECOVERY), Some(Value::Time(_)))))
}

fn is_unharmed(outcome: &Outcome) -> Result<Verdict> {
    Ok(is_right_and_recovers(outcome)?.at_most(ERRORS, outcome.count(ERRORS)?, 0))
}

async fn reaches_the_mark(outcome: Outcome) -> Result<Verdict> {
    let verdict = judge(&outcome)?;
    if verdict.passed() { is_unharmed(&outcome) } else { Ok(verdict) }
}

#[tokio::test]
async fn a_deadline_alone_is_paid_by_every_request_and_floods_the_log() {
    check(async {
        let outcome = frozen(&lab("deadline")?.with(FAULT, ms(1000))).await?;
        let verdict = judge(&outcome)?.must_fail_on(WAITED);
        Ok(verdict.at_most(ERRORS, outcome.count(ERRORS)?, 0).at_least(
            LOG,
            outcome.count(LOG)?,
            11,
        ))
    })
    .await;
}

#[tokio::test]
async fn a_breaker_reaches_the_mark() {
    check(async { judge(&frozen(&lab("breaker")?).await?) }).await;
}

#[tokio::test]
async fn a_breaker_alone_hands_the_database_the_whole_load() {
    check(async {
        let outcome = overload(&lab("breaker")?.with(FAULT, ms(700))).await?;
        Ok(Verdict::new(outcome.title()).at_least(PEAK, outcome.count_in(DURING, PEAK)?, 7))
    })
    .await;
}

#[tokio::test]
async fn without_the_change_log_old_values_come_back() {
    check(async {
        let outcome = comeback(&lab("bulkhead")?.with(DEADLINE, secs(20))).await?;
        Ok(Verdict::new(outcome.title()).at_least(STALE, outcome.count(STALE)?, 1))
    })
    .await;
}

#[tokio::test]
async fn solution_outlives_a_frozen_redis() {
    check(async { reaches_the_mark(frozen(&lab("solution")?).await?).await }).await;
}

#[tokio::test]
async fn solution_outlives_a_killed_redis() {
    check(async { reaches_the_mark(killed(&lab("solution")?).await?).await }).await;
}

#[tokio::test]
async fn solution_outlives_a_slow_redis() {
    check(async { is_unharmed(&slow(&lab("solution")?).await?) }).await;
}

#[tokio::test]
async fn solution_starts_without_redis() {
    check(async { is_unharmed(&absent_at_start(&lab("solution")?).await?) }).await;
}

#[tokio::test]
async fn solution_refuses_the_old_values_that_come_back() {
    check(async { is_unharmed(&comeback(&lab("solution")?.with(DEADLINE, secs(20))).await?) })
        .await;
}

/// Three instances, each with one slot for reads and one for writes.
fn is_bounded(outcome: &Outcome) -> Result<Verdict> {
    Ok(is_right_and_recovers(outcome)?.at_most(PEAK, outcome.count_in(DURING, PEAK)?, 6).at_most(
        "errors other than 503",
        outcome.count_in(DURING, ERRORS)?,
        0,
    ))
}

#[tokio::test]
async fn solution_sheds_what_the_database_cannot_take() {
    check(async {
        let outcome = overload(&lab("solution")?).await?;
        Ok(is_bounded(&outcome)?.at_least(SHED, outcome.count_in(DURING, SHED)?, 1))
    })
    .await;
}

#[tokio::test]
async fn solution_refills_an_empty_redis_under_overload() {
    check(async { is_bounded(&refill(&lab("solution")?).await?) }).await;
}

#[tokio::test]
async fn a_deadline_that_is_far_too_short_does_no_harm() {
    check(async {
        let outcome = deadlines(&lab("solution")?).await?;
        let harm = outcome.count(ERRORS)? + outcome.count(STALE)? + outcome.count(WRONG)?;
        Ok(Verdict::new(outcome.title()).at_most("errors, stale and wrong replies", harm, 0))
    })
    .await;
}

#[test]
fn the_diagnosis_fits_what_was_measured() {
    let verdict = |fault: &str, figures: &[(&str, &str, Value)]| {
        let good = Outcome::new(format!("Redis {fault}; 3 instances"))
            .figure(ERRORS, 0)
            .figure(WRONG, 0)
            .figure(RECOVERY, ms(300))
            .figure_in(HEALTHY, SHARED, "yes")
            .figure_in(DURING, SHED, 0)
            .figure_in(DURING, READS, 200)
            .figure_in(DURING, WAITED, 20);
        let spoil = |outcome: Outcome, (group, name, value): &(&str, &str, Value)| {
            outcome.figure_in(group, name, value.clone())
        };
        judge(&figures.iter().fold(good, spoil)).unwrap().to_string()
    };
    let cases = [
        verdict("frozen", &[("", ERRORS, 190.into()), (DURING, WAITED, 200.into())]),
        verdict("frozen", &[("", ERRORS, 4.into())]),
        verdict("frozen", &[("", ERRORS, 180.into()), (DURING, SHED, 170.into())]),
        verdict("frozen", &[("", WRONG, 200.into())]),
        verdict("frozen", &[(DURING, WAITED, 200.into())]),
        verdict("killed", &[(DURING, WAITED, 200.into())]),
        verdict("frozen", &[(HEALTHY, SHARED, "no".into()), ("", RECOVERY, "never".into())]),
        verdict("killed", &[("", RECOVERY, "never".into())]),
    ];
    insta::assert_snapshot!(cases.join("\n\n"));
}
