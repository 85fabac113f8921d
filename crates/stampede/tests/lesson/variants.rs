//! Each variant does what its section of the chapter says, in the lesson's own scenarios.

use anyhow::Result;
use harness::knobs::{CLIENTS, QUERY_DELAY, RATE, TTL};
use harness::report::Outcome;
use harness::verdict::{Verdict, check};
use stampede::LEASE;
use stampede::scenario::*;

use crate::{lab, secs};

/// Requires every reply to be right.
fn right(outcome: &Outcome) -> Result<Verdict> {
    Ok(Verdict::new(outcome.title()).all(CORRECT, outcome.count(CORRECT)?, outcome.count(SENT)?))
}

/// Requires this many queries, and every reply to be right.
fn right_with(queries: u64, outcome: Outcome) -> Result<Verdict> {
    Ok(right(&outcome)?.exactly(QUERIES, outcome.count(QUERIES)?, queries))
}

async fn small_cold_start(variant: &str) -> Result<Outcome> {
    cold_start(&lab(variant)?.with(CLIENTS, 30)).await
}

#[tokio::test]
async fn naive_runs_more_queries_than_there_are_instances() {
    check(async {
        let outcome = small_cold_start("naive").await?;
        Ok(right(&outcome)?.at_least(QUERIES, outcome.count(QUERIES)?, 4))
    })
    .await;
}

#[tokio::test]
async fn coalesce_runs_one_query_per_instance() {
    check(async {
        right_with(
            3,
            cold_start(&lab("coalesce")?.with(CLIENTS, 30).with(QUERY_DELAY, secs(1))).await?,
        )
    })
    .await;
}

#[tokio::test]
async fn lock_runs_one_query() {
    check(async { right_with(1, small_cold_start("lock").await?) }).await;
}

#[tokio::test]
async fn solution_reaches_the_mark() {
    check(async { mark(&lab("solution")?).await }).await;
}

#[tokio::test]
async fn redlock_runs_one_query_with_a_server_dead() {
    check(async { right_with(1, server_down(&lab("redlock")?.with(CLIENTS, 30)).await?) }).await;
}

#[tokio::test]
async fn a_restart_finds_the_report_in_redis() {
    check(async { right_with(0, restart(&lab("solution")?.with(CLIENTS, 30)).await?) }).await;
}

async fn ten_times_too_slow(variant: &str) -> Result<Outcome> {
    slow_load(&lab(variant)?.with(LEASE, secs(2) / 10).with(RATE, 30)).await
}

#[tokio::test]
async fn a_slow_load_outlasts_the_lock_and_a_waiter_loads_anyway() {
    check(async {
        let outcome = ten_times_too_slow("lock").await?;
        Ok(right(&outcome)?.at_least(QUERIES, outcome.count(QUERIES)?, 2))
    })
    .await;
}

#[tokio::test]
async fn a_load_of_three_times_the_lease_runs_once() {
    let lab = || {
        anyhow::Ok(
            lab("solution")?.with(LEASE, secs(3) / 2).with(QUERY_DELAY, secs(9) / 2).with(RATE, 30),
        )
    };
    check(async { right_with(1, slow_load(&lab()?).await?) }).await;
}

#[tokio::test]
async fn solution_loads_once_per_expiry_and_serves_nothing_too_old() {
    check(async {
        let lab = lab("solution")?;
        let outcome = expiry(&lab).await?;
        Ok(right(&outcome)?
            .exactly("loads per expiry", outcome.number("loads per expiry")?, 1.0)
            // A refresh starts no sooner than halfway through the TTL, and the run lasts one and a half.
            .at_most(QUERIES, outcome.count(QUERIES)?, 4)
            .at_most(OLDEST, outcome.time(OLDEST)?, lab.get(TTL)))
    })
    .await;
}

#[test]
fn the_diagnosis_fits_what_was_measured() {
    let verdict = |queries: u64, errors: u64, correct: u64| {
        let outcome = Outcome::new("3 instances, cold cache, 500 clients at once")
            .figure(QUERIES, queries)
            .figure(ERRORS, errors)
            .figure(CORRECT, correct)
            .figure(SENT, 2000);
        judge(&outcome, 3, 500).unwrap().to_string()
    };
    let cases =
        [(500, 0, 2000), (40, 0, 2000), (3, 0, 2000), (2, 0, 2000), (1, 499, 1501), (0, 0, 0)];
    insta::assert_snapshot!(
        cases.map(|(queries, errors, correct)| verdict(queries, errors, correct)).join("\n\n")
    );
}
