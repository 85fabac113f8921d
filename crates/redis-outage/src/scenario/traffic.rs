//! The requests of every scenario, and the check of their replies.

use std::collections::HashSet;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use bookstore::{Book, Database, Isbn};
use harness::load::{History, Reply, Request, Violation};
use rand::prelude::*;

/// Only books below this number are ever written.
const WRITTEN: u32 = 100;

/// The books that get the steady load's writes, and a tenth of its reads.
pub const BEST_SELLERS: u32 = 50;

/// A PUT that gives book `n` a title which no other `edition` has.
pub fn revised(n: u32, edition: u64) -> Request {
    let (isbn, title) = (Isbn::nth(n), format!("Book {n}, edition {edition}"));
    Request::put(format!("/books/{isbn}"), Book { isbn, title, price_cents: 999, category_id: 1 })
}

/// 2 % writes and 10 % reads of the best sellers. The other reads are spread evenly over `books`.
pub fn shoppers(mut rng: StdRng, books: usize) -> impl FnMut(u64) -> Request {
    move |n| match rng.random_range(0..100) {
        0..2 => revised(rng.random_range(0..BEST_SELLERS), n),
        2..12 => Request::nth_book(rng.random_range(0..BEST_SELLERS)),
        _ => Request::nth_book(rng.random_range(0..books as u32)),
    }
}

/// The books that may be written, as they stand now.
pub async fn originals(db: &Database) -> Result<Vec<Book>> {
    Ok(db.books(&Vec::from_iter((0..WRITTEN).map(Isbn::nth))).await?.value)
}

/// The promises that `replies` break. Replies marked as stale are allowed while `overloaded`.
pub async fn check_history(
    db: &Database,
    originals: &[Book],
    replies: impl IntoIterator<Item = &Reply>,
    max_age: Duration,
    overloaded: Option<Range<SystemTime>>,
) -> Result<Vec<Violation>> {
    let (mut history, mut isbns) = (History::new(max_age), HashSet::new());
    for reply in replies {
        let Some(isbn) = reply.request.isbn() else { continue };
        history.record(isbn, reply);
        isbns.insert(isbn);
    }
    for book in originals {
        history.initially(book.isbn, book);
    }
    for book in db.books(&Vec::from_iter(isbns)).await?.value {
        history.finally(book.isbn, book);
    }
    if let Some(span) = overloaded {
        history.database_down(span);
    }
    Ok(history.violations())
}
