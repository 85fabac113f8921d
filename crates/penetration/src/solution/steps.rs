//! The variants on the way to the solution. Each can answer 404 for a book that exists.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use bookstore::{Book, Database, Isbn};
use harness::Context;
use harness::service::{ApiError, JsonBody};
use kit::{Key, Meter, Stamp};
use xorf::{BinaryFuse16, Filter as _};

use super::Bloom;
use super::books::{Books, created};

/// Negative caching, with any text as a key.
pub async fn negative(context: Context) -> Result<Router> {
    serve::<String>(context, Filter::None).await
}

/// The same, with only an [`Isbn`] as a key.
pub async fn validate(context: Context) -> Result<Router> {
    serve::<Isbn>(context, Filter::None).await
}

/// A Bloom filter in front, which hears only of this instance's POSTs.
pub async fn bloom(context: Context) -> Result<Router> {
    let filter = Filter::Bloom(textbook_bloom(&context.db).await?);
    serve::<Isbn>(context, filter).await
}

/// A binary fuse filter in front, which hears of none.
pub async fn fuse(context: Context) -> Result<Router> {
    let filter = Filter::Fuse(binary_fuse(&context.db).await?);
    serve::<Isbn>(context, filter).await
}

// ANCHOR: bloom
/// The catalogue in a filter for 100,000 keys at 1 %.
pub async fn textbook_bloom(db: &Database) -> Result<Bloom<Isbn>> {
    let bloom = Bloom::new(100_000, 0.01)?;
    db.scan_isbns(|isbn| _ = bloom.insert(&isbn)).await?;
    Ok(bloom)
}
// ANCHOR_END: bloom

// ANCHOR: fuse
/// The catalogue in a binary fuse filter, which needs all its keys at once.
pub async fn binary_fuse(db: &Database) -> Result<BinaryFuse16> {
    let mut keys = Vec::new();
    db.scan_isbns(|isbn| keys.push(u64::from(isbn))).await?;
    BinaryFuse16::try_from(keys).map_err(|error| anyhow!(error))
}
// ANCHOR_END: fuse

enum Filter {
    None,
    Bloom(Bloom<Isbn>),
    Fuse(BinaryFuse16),
}

impl Filter {
    fn rules_out(&self, text: &str) -> bool {
        text.parse().is_ok_and(|isbn: Isbn| match self {
            Self::None => false,
            Self::Bloom(bloom) => !bloom.may_contain(&isbn),
            Self::Fuse(fuse) => !fuse.contains(&isbn.into()),
        })
    }
}

/// What a path is parsed into. As a `String`, anything is a key.
trait BookKey: Key + FromStr<Err: Display> + From<Isbn> {}
impl BookKey for String {}
impl BookKey for Isbn {}

struct Service<K> {
    filter: Filter,
    books: Books<K>,
    meter: Meter,
}

async fn serve<K: BookKey>(context: Context, filter: Filter) -> Result<Router> {
    let service = Service::<K> { filter, books: Books::new(&context).await?, meter: context.meter };
    let routes = Router::new().route("/books/{isbn}", get(book)).route("/books", post(add));
    Ok(routes.with_state(Arc::new(service)))
}

async fn book<K: BookKey>(
    State(service): State<Arc<Service<K>>>,
    Path(text): Path<String>,
) -> Result<Response, ApiError> {
    let key: K = text.parse().map_err(ApiError::bad_request)?;
    if service.filter.rules_out(&text) {
        service.meter.hit();
        return Err(ApiError::no_book());
    }
    service.books.get(&key, Stamp::ANY).await
}

// ANCHOR: add
async fn add<K: BookKey>(
    State(service): State<Arc<Service<K>>>,
    JsonBody(book): JsonBody<Book>,
) -> Result<(StatusCode, Response), ApiError> {
    let Service { filter, books, .. } = &*service;
    let added = books.db.insert_book(book).await?;
    if let Some(book) = added.clone() {
        // This puts Redis and this instance right. The other instances' memory is out of reach.
        if let Filter::Bloom(bloom) = filter {
            bloom.insert(&book.value.isbn);
        }
        let (key, entry) = (K::from(book.value.isbn), books.lifetimes.entry(book.map(Some)));
        _ = books.shared.write(&key, &entry).await;
        books.memory.put(key, entry);
    }
    created(added)
}
// ANCHOR_END: add
