//! The variant to ship.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use bookstore::{Book, Database, DbError, Isbn};
use harness::Context;
use harness::service::{ApiError, JsonBody};
use kit::Meter;

use super::books::{Books, created};
use super::{Gate, GateSettings, KeySource, Sizing};
use crate::FILTER_WAIT;

struct Service {
    gate: Gate<Isbn>,
    books: Books<Isbn>,
    meter: Meter,
}

/// Validation, a filter that is kept current, then negative caching.
pub async fn solution(context: Context) -> anyhow::Result<Router> {
    let settings = GateSettings {
        sizing: Sizing::default(),
        max_age: Duration::from_mins(10),
        first_wait: context.knobs.get(FILTER_WAIT),
        follower: context.follower_settings(),
    };
    let service = Service {
        gate: Gate::start(context.db.clone(), settings).await?,
        books: Books::new(&context).await?,
        meter: context.meter,
    };
    Ok(Router::new()
        .route("/books/{isbn}", get(book))
        .route("/books", post(add))
        .with_state(Arc::new(service)))
}

// ANCHOR: routes
async fn book(
    State(service): State<Arc<Service>>,
    Path(text): Path<String>,
) -> Result<Response, ApiError> {
    let isbn: Isbn = text.parse()?;
    let Some(floor) = service.gate.admit(&isbn).await else {
        service.meter.hit();
        return Err(ApiError::no_book());
    };
    service.books.get(&isbn, floor).await
}

async fn add(
    State(service): State<Arc<Service>>,
    JsonBody(book): JsonBody<Book>,
) -> Result<(StatusCode, Response), ApiError> {
    let added = service.books.db.insert_book(book).await?;
    // Before a 409 too: it says that the book exists, and the other POST may be a moment old.
    service.gate.settle().await;
    created(added)
}
// ANCHOR_END: routes

impl KeySource<Isbn> for Database {
    async fn count(&self) -> Result<u64, DbError> {
        self.count_books().await
    }

    async fn scan(&self, visit: impl Fn(Isbn) + Send) -> Result<(), DbError> {
        self.scan_isbns(visit).await
    }
}
