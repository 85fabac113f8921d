//! Each variant does what its section of the chapter says, in the lesson's own scenarios.

use harness::report::Outcome;
use harness::verdict::{Verdict, check};
use sentinel_failover::scenario::*;

use crate::*;

/// Adds the solution's targets that are counts.
fn flawless(verdict: Verdict, outcome: &Outcome) -> Result<Verdict> {
    Ok(verdict
        .at_most(FAILED, outcome.count(FAILED)?, 0)
        .at_least(ACKNOWLEDGED, outcome.count_in(ANSWERS, ACKNOWLEDGED)?, 20)
        .at_most(NOT_IN_DATABASE, outcome.count_in(ANSWERS, NOT_IN_DATABASE)?, 0))
}

async fn solution_in(trouble: Trouble) -> Result<Verdict> {
    let outcome = failover(&impatient()?, trouble).await?;
    flawless(judge(&outcome)?, &outcome)
}

#[tokio::test]
async fn solution_reaches_the_mark_with_no_failed_request() {
    check(solution_in(Trouble::LostWrites)).await;
}

#[tokio::test]
async fn solution_rides_out_a_freeze() {
    check(solution_in(Trouble::Freeze)).await;
}

#[tokio::test]
async fn solution_rides_out_a_planned_failover() {
    check(solution_in(Trouble::Planned)).await;
}

#[tokio::test]
async fn solution_needs_no_majority() {
    check(solution_in(Trouble::NoMajority)).await;
}

#[tokio::test]
async fn solution_rides_out_a_small_exam_day() {
    check(async {
        let outcome = exam_day(&impatient()?).await?;
        let verdict = Verdict::new(outcome.title()).at_most(LOST, outcome.count(LOST)?, 0).at_most(
            WRONG,
            outcome.count(WRONG)?,
            0,
        );
        flawless(verdict, &outcome)
    })
    .await;
}

#[tokio::test]
async fn rediscover_loses_answers_to_a_deposed_primary_that_is_alive() {
    check(async {
        Ok(judge(&failover(&lab("rediscover")?, Trouble::Planned).await?)?.must_fail_on(LOST))
    })
    .await;
}

#[tokio::test]
async fn follow_recovers_and_loses_what_was_not_replicated() {
    check(async {
        let verdict = mark(&lab("follow")?).await?;
        let first_failure = verdict.failures().next().map(str::to_owned);
        Ok(verdict
            .must_fail_on(LOST)
            .holds("nothing failed sooner", first_failure.as_deref() == Some(LOST)))
    })
    .await;
}

#[tokio::test]
async fn wait_refuses_answers_instead_of_losing_them() {
    check(async {
        let outcome = failover(&lab("wait")?, Trouble::LostWrites).await?;
        Ok(judge(&outcome)?.at_least(FAILED, outcome.count(FAILED)?, 1))
    })
    .await;
}

#[test]
fn the_diagnosis_fits_what_was_measured() {
    let verdict = |(recovered, moved, acknowledged, lost, wrong): (&str, &str, u64, u64, u64)| {
        let outcome = Outcome::new("2 instances, and the primary is killed")
            .figure(LOST, lost)
            .figure(WRONG, wrong)
            .figure_in(ANSWERS, ACKNOWLEDGED, acknowledged)
            .figure_in(AFTERWARDS, RECOVERED, recovered)
            .figure_in(AFTERWARDS, MOVED, moved);
        judge(&outcome).unwrap().to_string()
    };
    let cases = [
        ("no", "no", 50, 20, 0),
        ("no", "yes", 50, 20, 0),
        ("no", "yes", 0, 0, 0),
        ("yes", "no", 200, 0, 0),
        ("yes", "yes", 200, 20, 15),
        ("yes", "yes", 200, 200, 0),
        ("yes", "yes", 200, 0, 15),
    ];
    insta::assert_snapshot!(cases.map(verdict).join("\n\n"));
}
