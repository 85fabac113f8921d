//! The lesson's tests. `problem` is red until `src/service.rs` is fixed; the rest prove the solution.

#![cfg(test)]

mod bloom;
mod corners;
mod gate;
mod negative;
mod problem;
mod promises;
mod variants;

use std::time::Duration;

use anyhow::Result;
use bookstore::{BOOKS, Isbn};
use harness::load::{Catalogue, Reply, Request};
use harness::secs;
use harness::{Fleet, Lab};
use penetration::scenario::book;
use penetration::{ABSENT_TTL, FILTER_WAIT, LESSON};

/// A lab in which the filter is ready and no "absent" expires, however slow the machine.
fn lab(variant: &str) -> Result<Lab> {
    let lab = Lab::for_test(&LESSON, env!("CARGO_BIN_EXE_penetration"), variant)?;
    Ok(lab.with(FILTER_WAIT, secs(50)).with(ABSENT_TTL, secs(3600)))
}

/// The `n`th ISBN after the end of the seeded catalogue.
fn unknown(n: u32) -> Isbn {
    Isbn::nth(BOOKS + n)
}

async fn get(fleet: &Fleet, isbn: Isbn, instance: usize) -> Reply {
    fleet.send(Request::book(isbn).on(instance)).await
}

async fn post(fleet: &Fleet, isbn: Isbn, instance: usize) -> Reply {
    fleet.send(Request::post("/books", book(isbn)).on(instance)).await
}

/// How many of `replies` are the book that the database holds.
async fn served(fleet: &Fleet, replies: &[Reply]) -> Result<usize> {
    let catalogue = Catalogue::behind(replies, fleet.db()).await?;
    Ok(replies.iter().filter(|reply| reply.status == 200 && catalogue.matches(reply)).count())
}

/// Starts instances whose filters admit book 0, which no longer exists: a false positive to order.
async fn with_false_positive(lab: &Lab, instances: usize) -> Result<(Fleet, Isbn)> {
    let fleet = lab.start(instances).await?;
    fleet.sql("DELETE FROM books WHERE title = 'Book 0'").await?;
    until_polled(&fleet).await?;
    Ok((fleet, Isbn::nth(0)))
}

/// Waits until each instance has finished a poll that began after this call.
async fn until_polled(fleet: &Fleet) -> Result<()> {
    for instance in fleet.instances() {
        let before = instance.stats().await?.db.polls;
        harness::patience::eventually("two more polls", || async {
            Ok((instance.stats().await?.db.polls >= before + 2).then_some(()))
        })
        .await?;
    }
    Ok(())
}

/// The Redis key under which a book, or its absence, is cached.
fn key(fleet: &Fleet, isbn: Isbn) -> String {
    format!("{}{isbn}", fleet.db().prefix("book"))
}
