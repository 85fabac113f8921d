//! The report service with each choice of defences.

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::get;
use bookstore::{CategorySales, Database};
use futures_util::future::join_all;
use harness::Context;
use harness::knobs::DEADLINE;
use harness::service::{ApiError, json};
use kit::{Entry, Follower, Link, Loader};

use super::*;
use crate::{BETA, LEASE, MAX_LOAD};

/// Two levels, and one load per process.
pub async fn coalesce(context: Context) -> Result<Router> {
    serve(context, Guard::None, Refresh::Never).await
}

/// A lock whose waiters load anyway when they give up.
pub async fn lock(context: Context) -> Result<Router> {
    serve(context, Guard::Lock(GiveUp::LoadAnyway), Refresh::Never).await
}

/// A lock whose waiters answer 503 when they give up.
pub async fn lock_503(context: Context) -> Result<Router> {
    serve(context, Guard::Lock(GiveUp::Refuse), Refresh::Never).await
}

/// A lease. Given three servers, this is Redlock.
pub async fn lease(context: Context) -> Result<Router> {
    serve(context, Guard::Lease, Refresh::Never).await
}

/// Soft expiry, with nothing to stop each instance from refreshing.
pub async fn refresh_ahead(context: Context) -> Result<Router> {
    serve(context, Guard::None, Refresh::Ahead).await
}

/// Early refresh by chance, which needs no lock to be mostly alone.
pub async fn xfetch(context: Context) -> Result<Router> {
    let beta = context.knobs.get(BETA);
    serve(context, Guard::None, Refresh::XFetch { beta }).await
}

/// The one to ship.
pub async fn solution(context: Context) -> Result<Router> {
    serve(context, Guard::Lease, Refresh::Ahead).await
}

/// What keeps instances from loading at the same time.
enum Guard {
    None,
    Lock(GiveUp),
    Lease,
}

/// The name of the report, in the cache and in the change log.
pub const REPORT: &str = "category-sales";

struct Service {
    report: String,
    cache: Memory<String, CategorySales>,
    follower: Follower<String>,
    quorum: Quorum,
    keys: Keyspace,
    db: Database,
}

async fn serve(context: Context, guard: Guard, refresh: Refresh) -> Result<Router> {
    let (ttl, length, max_load) =
        (context.ttl(), context.knobs.get(LEASE), context.knobs.get(MAX_LOAD));
    let connect =
        |server: &redis::Client| Link::connect(server.clone(), context.knobs.get(DEADLINE));
    let quorum = Quorum::new(join_all(context.servers.iter().map(connect)).await);
    let keys = Keyspace { prefix: context.db.prefix("report"), max_age: ttl };
    let shared = Shared { link: quorum.links()[0].clone(), keys: keys.clone() };

    // ANCHOR: layers
    let database = Loader::with(context.db.clone(), move |db, _key, _floor| async move {
        Ok(Entry::new(db.category_sales().await?, ttl))
    });
    let redis = match guard {
        Guard::None => shared.around(database),
        Guard::Lock(give_up) => Lock::around(
            shared,
            LockSettings { length, patience: length * 3 / 2, give_up },
            database,
        ),
        Guard::Lease => {
            Lease::around(
                quorum.clone(),
                keys.clone(),
                LeaseSettings { length, max_load },
                database,
            )
            .await
        }
    };
    // A waiter may wait out one load and then run its own.
    let settings =
        MemorySettings { refresh, max_wait: max_load * 2, ..MemorySettings::keeping_for(ttl) };
    let cache = Memory::new(settings, context.meter.clone(), redis);
    // ANCHOR_END: layers

    let follower = context.follower().await;
    let service = Service { report: REPORT.into(), cache, follower, quorum, keys, db: context.db };
    Ok(Router::new()
        .route("/reports/category-sales", get(report).delete(evict))
        .with_state(Arc::new(service)))
}

// ANCHOR: routes
async fn report(State(service): State<Arc<Service>>) -> Result<Response, ApiError> {
    Ok(json(service.cache.get(&service.report, &service.follower).await?.json()?))
}

async fn evict(State(service): State<Arc<Service>>) -> Result<StatusCode, ApiError> {
    let evicted = service.quorum.vote::<()>(service.keys.evict(&service.report)).await;
    evicted.ok_or_else(|| ApiError::unavailable("Redis is unavailable; try again"))?;
    // Other instances hold copies in memory. A message could be lost, so they learn from the change log.
    let version = service.db.log_change(&service.report).await?;
    service.follower.wrote(&service.report, version);
    service.follower.settle().await;
    Ok(StatusCode::NO_CONTENT)
}
// ANCHOR_END: routes
