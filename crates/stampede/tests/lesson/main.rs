//! The lesson's tests. `problem` is red until `src/service.rs` is fixed; the rest prove the solution.

#![cfg(test)]

mod command_line;
mod corners;
mod defences;
mod problem;
mod promises;
mod variants;

use std::time::Duration;

use anyhow::Result;
use harness::load::{Reply, Request};
use harness::{Fleet, Lab};
use harness::{ms, secs};
use stampede::scenario::report;
use stampede::{LEASE, LESSON, MAX_LOAD};
use tokio::task::JoinSet;

const PROGRAM: &str = env!("CARGO_BIN_EXE_stampede");

/// A lab in which no lease runs out and no load is cut off, however slow the machine.
fn lab(variant: &str) -> Result<Lab> {
    Ok(Lab::for_test(&LESSON, PROGRAM, variant)?.with(LEASE, secs(60)).with(MAX_LOAD, secs(60)))
}

/// Sends `requests` in the background, and returns once they have all arrived.
async fn arrive(fleet: &Fleet, requests: impl Iterator<Item = Request>) -> Result<JoinSet<Reply>> {
    let before = fleet.stats().await?.requests;
    let pending = fleet.spawn(requests);
    fleet
        .until("the requests to arrive", |stats| stats.requests >= before + pending.len() as u64)
        .await?;
    Ok(pending)
}

/// Has instance 0 start a load, and holds its query.
async fn held_load(fleet: &Fleet) -> Result<JoinSet<Reply>> {
    fleet.instance(0).inject(bookstore::Fault::HoldNext).await?;
    let pending = arrive(fleet, std::iter::once(report().on(0))).await?;
    fleet.until("the query to be held", |stats| stats.db.queries_held == 1).await?;
    Ok(pending)
}

/// Ten requests for each of `instances`.
fn ten_each(instances: std::ops::Range<usize>) -> impl Iterator<Item = Request> {
    instances.flat_map(|instance| std::iter::repeat_n(report().on(instance), 10))
}

async fn queries(fleet: &Fleet) -> Result<u64> {
    Ok(fleet.stats().await?.db.reports_computed)
}

/// The Redis keys of the report and of its lease.
fn keys(fleet: &Fleet) -> (String, String) {
    use stampede::solution::{Keyspace, variants::REPORT};
    let space = Keyspace { prefix: fleet.db().prefix("report"), max_age: Duration::MAX };
    (space.value(&REPORT), space.lease(&REPORT))
}
