//! The catalogue with each choice of defences. All have the stampede lesson's two levels and lease.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::get;
use bookstore::{Book, Database, Isbn};
use harness::Context;
use harness::service::{ApiError, book_or_404};
use kit::{Entry, Follower, Loader, Stamped};
use stampede::solution::{Keyspace, Lease, LeaseSettings, Memory, MemorySettings, Quorum, Shared};
use stampede::{LEASE, MAX_LOAD};

use super::{BulkLoader, Jitter, Need, Warmer, keep_warm};
use crate::{JITTER, WARM_BOOKS, max_age};

/// Every TTL is drawn from around the nominal one.
pub async fn jitter(context: Context) -> Result<Router> {
    serve(context, Plan::Jitter).await
}

/// The warm-up's TTLs are drawn from the whole allowed age, and later ones keep that spread.
pub async fn spread(context: Context) -> Result<Router> {
    serve(context, Plan::Spread).await
}

/// The one to ship.
pub async fn solution(context: Context) -> Result<Router> {
    serve(context, Plan::Refresh).await
}

/// What becomes of the warm set after warm-up.
#[derive(Clone, Copy, PartialEq)]
enum Plan {
    Jitter,
    Spread,
    Refresh,
}

struct Service {
    cache: Memory<Isbn, Option<Book>>,
    follower: Follower<Isbn>,
}

async fn serve(context: Context, plan: Plan) -> Result<Router> {
    let Context { db, knobs, meter, .. } = context.clone();
    let (max_age, lease) = (
        max_age(context.ttl()),
        LeaseSettings { length: knobs.get(LEASE), max_load: knobs.get(MAX_LOAD) },
    );
    let keys = Keyspace { prefix: db.prefix("book"), max_age };
    let shared = Shared { link: context.link().await?, keys: keys.clone() };
    let warm_set = db.best_sellers(knobs.get(WARM_BOOKS) as u32).await?;

    // ANCHOR: layers
    let jitter = Jitter::around(context.ttl(), knobs.get(JITTER))?;
    let (first_ttl, later_ttl) = match plan {
        Plan::Jitter => (jitter, jitter),
        Plan::Spread => (Jitter::up_to(max_age), Jitter::none(max_age)),
        // A key that is loaded on demand, because it changed, must last until its turn.
        Plan::Refresh => (Jitter::none(max_age), Jitter::none(max_age)),
    };
    let warm: HashSet<_> = warm_set.iter().copied().collect();
    let one_book = Loader::with(db.clone(), move |db, isbn, _floor| {
        let ttl = if warm.contains(&isbn) { later_ttl } else { jitter }.draw(&mut rand::rng());
        async move { Ok(Entry::new(db.book(isbn).await?, ttl)) }
    });
    let redis = Lease::around(Quorum::new([shared.link.clone()]), keys, lease, one_book).await;
    let settings = MemorySettings {
        capacity: warm_set.len() as u64 + 10_000,
        max_wait: lease.max_load * 2,
        ..MemorySettings::keeping_for(max_age)
    };
    let cache = Memory::new(settings, meter, redis);

    let warmer = Warmer::new(cache.clone(), shared, lease, many_books(db, first_ttl)).await;
    if plan == Plan::Refresh {
        keep_warm(warmer, warm_set, max_age).await;
    } else {
        warmer.warm_up(&Vec::from_iter(warm_set.into_iter().map(Need::now))).await;
    }
    // ANCHOR_END: layers

    let service = Service { cache, follower: context.follower().await };
    Ok(Router::new().route("/books/{isbn}", get(book)).with_state(Arc::new(service)))
}

/// Reads books in one query, and draws a TTL for each.
pub fn many_books(db: Database, ttl: Jitter) -> BulkLoader<Isbn, Option<Book>> {
    Box::new(move |isbns| {
        let db = db.clone();
        Box::pin(async move {
            let Stamped { value: books, stamp } = db.books(&isbns).await?;
            let mut books: HashMap<_, _> =
                books.into_iter().map(|book| (book.isbn, book)).collect();
            let entry = |isbn| {
                let read = Stamped { value: books.remove(&isbn), stamp };
                (isbn, Entry::new(read, ttl.draw(&mut rand::rng())))
            };
            Ok(isbns.into_iter().map(entry).collect())
        })
    })
}

async fn book(
    State(service): State<Arc<Service>>,
    Path(isbn): Path<String>,
) -> Result<Response, ApiError> {
    let isbn = isbn.parse()?;
    book_or_404(&service.cache.get(&isbn, &service.follower).await?)
}
