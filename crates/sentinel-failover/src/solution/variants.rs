//! The solution, put together, and the two steps of tuning that lead to it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use harness::Context;
use harness::knobs::{DEADLINE, POOL, QUERY_DELAY};
use kit::{Entry, Link, Loader};
use redis_outage::solution::{Breaker, BreakerSettings, Guarded};
use stampede::solution::{Keyspace, Shared};
use tokio::sync::watch;

use super::routes::{Service, routes};
use super::{BatchSettings, Batcher, Copies, Published};
use crate::exams::{DEMO, Exams};
use crate::sentinels;

/// How long Redis keeps the copy of an answer sheet: longer than an exam lasts.
const KEEP_COPIES: Duration = Duration::from_secs(4 * 3600);

/// Every request runs its own query.
pub async fn unbatched(context: Context) -> Result<Router> {
    let single = one_by_one(&context);
    serve(context, single, single).await
}

/// Writes share a commit, and every read runs its own query.
pub async fn group_commit(context: Context) -> Result<Router> {
    let (reads, writes) = (one_by_one(&context), batched(&context));
    serve(context, reads, writes).await
}

/// The one to ship.
pub async fn solution(context: Context) -> Result<Router> {
    let batched = batched(&context);
    serve(context, batched, batched).await
}

fn batched(context: &Context) -> BatchSettings {
    let max_run = context.knobs.get(QUERY_DELAY) + Duration::from_secs(20);
    BatchSettings { size: 2048, at_once: 1, spacing: Duration::from_millis(20), max_run }
}

fn one_by_one(context: &Context) -> BatchSettings {
    BatchSettings {
        size: 1,
        at_once: context.knobs.get(POOL),
        spacing: Duration::ZERO,
        ..batched(context)
    }
}

/// A link that follows the primary, and the news of each move. A plain `--redis` never moves.
pub(super) async fn link_to_primary(context: &Context) -> Result<(Link, watch::Receiver<()>)> {
    let Some(sentinels) = sentinels(context) else {
        return Ok((context.link().await?, watch::channel(()).1));
    };
    let link = Link::unconnected(context.knobs.get(DEADLINE));
    let moves = sentinels.follow(&link).await;
    Ok((link, moves))
}

// ANCHOR: assemble
async fn serve(context: Context, reads: BatchSettings, writes: BatchSettings) -> Result<Router> {
    let (exams, ttl) = (Exams(context.db.clone()), context.ttl());
    let (link, moves) = link_to_primary(&context).await?;
    let breaker = Breaker::new("Redis", BreakerSettings::default());
    let redis = |kind, max_age| Shared {
        link: link.clone(),
        keys: Keyspace { prefix: context.db.prefix(kind), max_age },
    };

    let database = Loader::with(exams.clone(), move |exams, _key, _floor| async move {
        Ok(Entry::new(exams.exam().await?, ttl))
    });
    let guarded = Guarded::new(redis("exam", ttl), breaker.clone());
    let (follower, meter) = (context.follower().await, context.meter.clone());
    let exam = Arc::new(Published::new(DEMO.to_owned(), ttl, guarded, follower, meter, database));
    // If this fails, the first student's request loads it.
    _ = exam.get().await;
    tokio::spawn(Arc::clone(&exam).keep_warm(close_on_each_move(breaker.clone(), moves)));

    let copies = Copies::new(redis("sheet", KEEP_COPIES), breaker);
    let reader = exams.clone();
    let reads = Batcher::new(reads, move |sessions| {
        let exams = reader.clone();
        async move { Ok(exams.sheets(sessions).await?) }
    });
    let writer = (exams.clone(), copies.clone());
    let writes = Batcher::new(writes, move |writes| {
        let (exams, copies) = writer.clone();
        async move {
            let sheets = exams.write(writes).await?;
            let committed =
                sheets.iter().flatten().filter(|it| !it.value.answers.0.is_empty()).cloned();
            copies.store(committed.map(|sheet| (sheet.value.session, sheet.map(|it| it.answers))));
            Ok(sheets)
        }
    });
    Ok(routes(Service { exams, ttl, exam, reads, writes, copies }))
}
// ANCHOR_END: assemble

/// Passes each move on once the breaker is closed: its failures were those of another server.
fn close_on_each_move(breaker: Breaker, mut moves: watch::Receiver<()>) -> watch::Receiver<()> {
    let (usable, receiver) = watch::channel(());
    tokio::spawn(async move {
        while moves.changed().await.is_ok() {
            breaker.close();
            usable.send_replace(());
        }
    });
    receiver
}
