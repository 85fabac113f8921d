//! The lesson's tests. `problem` is red until `src/service.rs` is fixed; the rest prove the solution.

#![cfg(test)]

mod chaos;
mod corners;
mod defences;
mod link;
mod problem;
mod promises;
mod routes;
mod variants;

use std::time::Duration;

use anyhow::Result;
use bookstore::{Book, Isbn};
use harness::load::{Reply, Request};
use harness::patience::eventually;
use harness::verdict::{Verdict, check};
use harness::{Fleet, Lab};
use harness::{ms, secs};
use redis_outage::{LESSON, QUEUE_WAIT};
use tokio::task::JoinSet;

fn lab(variant: &str) -> Result<Lab> {
    Lab::for_test(&LESSON, env!("CARGO_BIN_EXE_redis-outage"), variant)
}

/// The solution, with nothing shed or expired however slow the machine.
fn patient() -> Result<Lab> {
    Ok(lab("solution")?.with(QUEUE_WAIT, secs(60)).with(harness::knobs::TTL, secs(3600)))
}

/// Whether `reply` is book 0 as `revised(0, edition)` wrote it, and isn't marked stale.
fn shows(reply: &Reply, edition: u64) -> bool {
    let title = format!("Book 0, edition {edition}");
    !reply.stale && reply.json::<Book>().is_ok_and(|book| book.title == title)
}

/// The Redis key of book `n`.
fn key(fleet: &Fleet, n: u32) -> String {
    redis_outage::solution::variants::keys(fleet.db(), Duration::MAX).value(&Isbn::nth(n))
}

/// Waits until Redis holds this edition of book 0.
async fn in_redis(fleet: &Fleet, edition: u64) -> Result<()> {
    eventually("the book to reach Redis", || async {
        let (held,): (Option<Vec<u8>>,) =
            fleet.redis().query(redis::cmd("MGET").arg(key(fleet, 0))).await?;
        let held = String::from_utf8_lossy(held.as_deref().unwrap_or_default());
        Ok(held.contains(&format!("edition {edition}\"")).then_some(()))
    })
    .await
}

/// Makes the database hold edition 1 of book 0, and no cache.
async fn first_edition(fleet: &Fleet) -> Result<()> {
    let book = serde_json::from_str(&redis_outage::scenario::revised(0, 1).body)?;
    fleet.db().update_book(book).await?;
    Ok(())
}

/// Makes Redis and every instance hold edition 1 of book 0.
async fn cache_first_edition(fleet: &Fleet) -> Result<()> {
    first_edition(fleet).await?;
    for instance in 0..fleet.instances().len() {
        fleet.send(Request::nth_book(0).on(instance)).await;
    }
    in_redis(fleet, 1).await
}
