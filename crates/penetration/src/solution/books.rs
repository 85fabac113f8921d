//! What every variant with negative caching has in common.

use anyhow::Result;
use axum::http::StatusCode;
use axum::response::Response;
use bookstore::{Book, Database};
use harness::Context;
use harness::knobs::QUERY_DELAY;
use harness::service::{ApiError, book_or_404, json};
use kit::{Key, Loader, Stamp, Stamped};
use stampede::solution::{Keyspace, Memory, MemorySettings, Shared};

use super::Lifetimes;
use crate::ABSENT_TTL;

/// Local memory, then Redis, then the database. Both cache levels hold "absent" too.
pub struct Books<K> {
    pub memory: Memory<K, Option<Book>>,
    pub shared: Shared,
    pub lifetimes: Lifetimes,
    pub db: Database,
}

impl<K: Key> Books<K> {
    pub async fn new(context: &Context) -> Result<Self> {
        let (db, ttl) = (context.db.clone(), context.ttl());
        let keys = Keyspace { prefix: db.prefix("book"), max_age: ttl };
        let shared = Shared { link: context.link().await?, keys };
        let mut settings = MemorySettings::keeping_for(ttl);
        settings.max_wait += context.knobs.get(QUERY_DELAY);

        // ANCHOR: layers
        let lifetimes = Lifetimes { found: ttl, absent: context.knobs.get(ABSENT_TTL) };
        let database = book_loader(db.clone(), lifetimes);
        let memory = Memory::new(settings, context.meter.clone(), shared.clone().around(database));
        // ANCHOR_END: layers
        Ok(Self { memory, shared, lifetimes, db })
    }

    /// The reply to a GET: the book, or 404.
    pub async fn get(&self, isbn: &K, floor: Stamp) -> Result<Response, ApiError> {
        book_or_404(&self.memory.get(isbn, floor).await?)
    }
}

// ANCHOR: loader
/// The innermost loader: one query for one book, which may be absent.
pub fn book_loader<K: Key>(db: Database, lifetimes: Lifetimes) -> Loader<K, Option<Book>> {
    Loader::with(
        db,
        move |db, isbn, _floor| async move { Ok(lifetimes.entry(db.book(isbn).await?)) },
    )
}
// ANCHOR_END: loader

/// The reply to a POST: 201 with the book, or 409 if none was added.
pub fn created(added: Option<Stamped<Book>>) -> Result<(StatusCode, Response), ApiError> {
    let taken = || ApiError::new(StatusCode::CONFLICT, "a book with this ISBN exists");
    Ok((StatusCode::CREATED, json(serde_json::to_vec(&added.ok_or_else(taken)?)?)))
}
