//! The lesson's tests. `problem` is red until `src/service.rs` is fixed; the rest prove the solution.

#![cfg(test)]

mod corners;
mod defences;
mod problem;
mod promises;
mod variants;

use std::time::Duration;

use anyhow::Result;
use avalanche::{LESSON, WARM_BOOKS};
use bookstore::{Book, Isbn};
use harness::knobs::TTL;
use harness::load::{Reply, Request};
use harness::{Fleet, Lab};
use harness::{ms, secs};
use kit::{Entry, Stamp, Stamped, now_ms};
use stampede::solution::Keyspace;
use stampede::{LEASE, MAX_LOAD};

const HOUR: Duration = secs(3600);

/// The size of the warm set, unless a test says otherwise.
const WARM: u32 = 50;

/// A lab with the scenario's own sizes.
fn lab(variant: &str) -> Result<Lab> {
    Lab::for_test(&LESSON, env!("CARGO_BIN_EXE_avalanche"), variant)
}

/// A lab in which no lease runs out and no load is cut off, however slow the machine.
fn patient(variant: &str) -> Result<Lab> {
    let lab = lab(variant)?.with(WARM_BOOKS, WARM as usize);
    Ok(lab.with(LEASE, secs(60)).with(MAX_LOAD, secs(60)))
}

/// A lab in which nothing expires or is refreshed while the test runs.
fn still(variant: &str) -> Result<Lab> {
    Ok(patient(variant)?.with(TTL, HOUR))
}

/// Asks one instance for each warm book.
async fn ask_all(fleet: &Fleet, instance: usize) -> Vec<Reply> {
    futures_util::future::join_all((0..WARM).map(|n| fleet.send(Request::nth_book(n).on(instance))))
        .await
}

async fn books_read(fleet: &Fleet) -> Result<u64> {
    Ok(fleet.stats().await?.db.books_read)
}

fn keyspace(fleet: &Fleet) -> Keyspace {
    Keyspace { prefix: fleet.db().prefix("book"), max_age: HOUR * 2 }
}

/// Puts book `n` into Redis as if it had been read `age` ago with this `ttl`. Redis keeps it for an hour.
async fn plant(fleet: &Fleet, n: u32, age: Duration, ttl: Duration) -> Result<Stamp> {
    let mut read: Stamped<Option<Book>> = fleet.db().book(Isbn::nth(n)).await?;
    read.stamp.read_at_ms = now_ms() - age.as_millis() as u64;
    let (key, entry) = (keyspace(fleet).value(&Isbn::nth(n)), Entry::new(read, ttl));
    fleet.redis().query::<()>(&redis::Cmd::set_ex(key, entry.encode()?, 3600)).await?;
    Ok(entry.stamp())
}
