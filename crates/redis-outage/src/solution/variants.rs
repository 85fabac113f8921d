//! The book service to ship, and the parts that it shares with the variants before it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::get;
use bookstore::{Book, Database, Isbn};
use harness::Context;
use harness::knobs::{POOL, QUERY_DELAY};
use harness::service::{ApiError, JsonBody, book_or_404, json, stale};
use kit::{Entry, Follower, Loader};
use penetration::solution::{Lifetimes, book_loader};
use stampede::solution::{Keyspace, Memory, MemorySettings, Shared};

use super::*;
use crate::{LOCAL_ENTRIES, QUEUE_WAIT, STALE_GRACE};

/// Short, since anyone can make up ISBNs and each takes room in Redis.
const ABSENT_TTL: Duration = Duration::from_secs(5);

struct Service {
    cache: Memory<Isbn, Option<Book>>,
    follower: Follower<Isbn>,
    writes: Bulkhead,
    grace: Duration,
    ttl: Duration,
    db: Database,
}

/// The one to ship.
pub async fn solution(context: Context) -> Result<Router> {
    // ANCHOR: layers
    let (reads, writes) = bulkheads(&context);
    let redis = guarded_redis(&context).await?;
    let cache = memory(&context, redis.around(reads.around(database(&context))));
    let follower = context.follower().await;
    // ANCHOR_END: layers

    let (grace, ttl) = (context.knobs.get(STALE_GRACE), context.ttl());
    let service = Service { cache, follower, writes, grace, ttl, db: context.db };
    Ok(Router::new().route("/books/{isbn}", get(read).put(write)).with_state(Arc::new(service)))
}

// ANCHOR: routes
async fn read(
    State(service): State<Arc<Service>>,
    Path(isbn): Path<String>,
) -> Result<Response, ApiError> {
    respond(or_stale(&service.cache, &isbn.parse()?, &service.follower, service.grace).await?)
}

async fn write(
    State(service): State<Arc<Service>>,
    Path(isbn): Path<String>,
    JsonBody(book): JsonBody<Book>,
) -> Result<Response, ApiError> {
    let isbn = book.isbn_matching(&isbn)?;
    let slot = service.writes.enter().await?;
    // Spawned: a client that hangs up can't stop the commit, so it mustn't free the slot or skip the rest.
    let write = tokio::spawn(async move {
        let _slot = slot;
        let written = service.db.update_book(book).await?.ok_or_else(ApiError::no_book)?;
        service.follower.wrote(&isbn, written.stamp.version);
        let entry = Entry::new(written.map(Some), service.ttl);
        service.cache.put(isbn, entry.clone());
        Ok(json(entry.json()?))
    });
    write.await.map_err(ApiError::internal)?
}
// ANCHOR_END: routes

pub(super) fn respond(
    Served { entry, is_stale }: Served<Option<Book>>,
) -> Result<Response, ApiError> {
    match (entry.value(), is_stale) {
        (_, false) => book_or_404(&entry),
        (Some(_), true) => Ok(stale(json(entry.json()?))),
        // Clients act on a 404, and this book may exist by now.
        (None, true) => Err(ApiError::unavailable("the database can't answer now")),
    }
}

pub(super) fn database(context: &Context) -> Loader<Isbn, Option<Book>> {
    book_loader(context.db.clone(), Lifetimes { found: context.ttl(), absent: ABSENT_TTL })
}

/// One for reads and a smaller one for writes, which then can't take every connection while they wait for a lock.
pub(super) fn bulkheads(context: &Context) -> (Bulkhead, Bulkhead) {
    let (pool, burst_wait) = (context.knobs.get(POOL), context.knobs.get(QUEUE_WAIT));
    let bulkhead = |slots| {
        Bulkhead::new(BulkheadSettings { burst_wait, ..BulkheadSettings::with_slots(slots) })
    };
    (bulkhead(pool), bulkhead(pool.div_ceil(2)))
}

/// Where the books are in Redis.
pub fn keys(db: &Database, max_age: Duration) -> Keyspace {
    Keyspace { prefix: db.prefix("book"), max_age }
}

pub(super) async fn guarded_redis(context: &Context) -> Result<Guarded> {
    let shared = Shared { link: context.link().await?, keys: keys(&context.db, context.ttl()) };
    Ok(Guarded::new(shared, Breaker::new("Redis", BreakerSettings::default())))
}

pub(super) fn memory(
    context: &Context,
    loader: Loader<Isbn, Option<Book>>,
) -> Memory<Isbn, Option<Book>> {
    let knobs = &context.knobs;
    let usual = MemorySettings::keeping_for(context.ttl() + knobs.get(STALE_GRACE));
    let settings = MemorySettings {
        capacity: knobs.get(LOCAL_ENTRIES) as u64,
        max_wait: usual.max_wait + knobs.get(QUEUE_WAIT) + knobs.get(QUERY_DELAY),
        ..usual
    };
    Memory::new(settings, context.meter.clone(), loader)
}
