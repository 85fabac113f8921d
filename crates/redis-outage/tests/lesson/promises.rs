//! The promises when the trouble is the writer or the database, and not Redis.

use bookstore::Fault;
use harness::knobs::{POOL, TTL};
use harness::load::MAX_STALENESS;
use redis_outage::STALE_GRACE;
use redis_outage::scenario::revised;
use tokio::time::sleep;

use crate::*;

/// Has instance 0 commit edition 2, and holds it before it can do anything more.
async fn committed_write(fleet: &Fleet) -> Result<JoinSet<Reply>> {
    fleet.instance(0).inject(Fault::HoldNext).await?;
    let write = fleet.spawn([revised(0, 2).on(0)]);
    fleet.until("the commit", |stats| stats.db.queries_held == 1).await?;
    Ok(write)
}

#[tokio::test]
async fn a_write_reaches_everyone_though_its_writer_dies_right_after_the_commit() {
    check(async {
        let fleet = patient()?.start(2).await?;
        cache_first_edition(&fleet).await?;
        let _write = committed_write(&fleet).await?;
        fleet.instance(0).restart().await?;
        let reborn = fleet.send(Request::nth_book(0).on(0)).await;
        sleep(MAX_STALENESS).await;
        Ok(Verdict::new("the writer is killed between the commit and the reply")
            .holds("v2 on its successor", shows(&reborn, 2))
            .holds("v2 on the other", shows(&fleet.send(Request::nth_book(0).on(1)).await, 2)))
    })
    .await;
}

#[tokio::test]
async fn a_write_is_finished_though_its_client_hangs_up() {
    check(async {
        let fleet = patient()?.start(1).await?;
        cache_first_edition(&fleet).await?;
        committed_write(&fleet).await?.shutdown().await;
        // Time to notice the closed connection. A slower instance would only make this test kinder.
        sleep(ms(200)).await;
        let still_running = fleet.stats().await?.db.queries_held;
        fleet.inject(Fault::Release).await?;
        sleep(MAX_STALENESS).await;
        Ok(Verdict::new("the client hangs up between the commit and the reply")
            .exactly("writes that carried on", still_running, 1)
            .holds("v2 is served", shows(&fleet.send(Request::nth_book(0)).await, 2)))
    })
    .await;
}

#[tokio::test]
async fn the_writer_shows_its_write_at_once_even_if_memory_has_no_room_for_it() {
    check(async {
        let fleet = patient()?.with(redis_outage::LOCAL_ENTRIES, 1).start(1).await?;
        // Book 1 is popular, so memory admits no other.
        fleet.burst(1, vec![Request::nth_book(1); 20]).run().await?;
        let mut shown = 0;
        for edition in 1..=20 {
            fleet.send(revised(0, edition)).await;
            // This makes memory apply its limit.
            fleet.stats().await?;
            shown += u64::from(shows(&fleet.send(Request::nth_book(0)).await, edition));
        }
        Ok(Verdict::new("PUT, then GET at once").all("reads that show the write", shown, 20))
    })
    .await;
}

#[tokio::test]
async fn a_full_pool_stops_neither_hits_nor_the_change_log() {
    check(async {
        let fleet = patient()?.with(POOL, 2).with(QUEUE_WAIT, ms(50)).start(1).await?;
        cache_first_edition(&fleet).await?;
        fleet.send(Request::nth_book(1)).await;
        fleet.inject(Fault::Hold).await?;
        let _stuck = fleet.spawn([Request::nth_book(2), Request::nth_book(3)]);
        fleet.until("the pool to fill", |stats| stats.db.queries_held == 2).await?;

        fleet.db().update_book(serde_json::from_str(&revised(0, 2).body)?).await?;
        sleep(MAX_STALENESS).await;
        let (changed, unchanged, unknown) = tokio::join!(
            fleet.send(Request::nth_book(0)),
            fleet.send(Request::nth_book(1)),
            fleet.send(Request::nth_book(4))
        );
        Ok(Verdict::new("every connection is stuck, and someone else changes a book")
            .holds("that book is marked stale", changed.status == 200 && changed.stale)
            .holds("another is a plain hit", unchanged.status == 200 && !unchanged.stale)
            .holds("a miss gets 503 and Retry-After", unknown.status == 503 && unknown.retry_after)
            .exactly("queries in flight", fleet.stats().await?.db.queries_in_flight, 2))
    })
    .await;
}

#[tokio::test]
async fn stuck_writes_leave_connections_for_reads() {
    check(async {
        let fleet = patient()?.with(POOL, 2).start(1).await?;
        fleet.inject(Fault::Hold).await?;
        let _writes = fleet.spawn((0..5).map(|n| revised(n, 1)));
        fleet.until("the writes", |stats| stats.requests == 5 && stats.db.queries_held > 0).await?;
        fleet.inject(Fault::HoldNext).await?;
        let _read = fleet.spawn([Request::nth_book(9)]);
        let both_run =
            |stats: harness::service::Stats| stats.db.books_read == 1 && stats.db.queries_held == 2;
        fleet.until("the read to get a connection", both_run).await?;
        Ok(Verdict::new("five writes are stuck, on a pool of two").exactly(
            "queries, with one read",
            fleet.stats().await?.db.queries,
            2,
        ))
    })
    .await;
}

#[tokio::test]
async fn an_expired_book_is_served_marked_only_while_the_database_fails_and_the_grace_lasts() {
    check(async {
        let mut verdict = Verdict::new("a book has expired, and the database fails");
        for (grace, status) in [(secs(3600), 200), (ms(100), 503)] {
            let fleet = patient()?.with(TTL, ms(300)).with(STALE_GRACE, grace).start(1).await?;
            let is_fresh = || async {
                Ok(Some(fleet.send(Request::nth_book(0)).await)
                    .filter(|reply| reply.status == 200 && !reply.stale))
            };
            eventually("the book", is_fresh).await?;
            fleet.send(Request::nth_book(60_000)).await;
            fleet.inject(Fault::Fail).await?;
            sleep(ms(450)).await;
            let (old, absent) = (
                fleet.send(Request::nth_book(0)).await,
                fleet.send(Request::nth_book(60_000)).await,
            );
            fleet.inject(Fault::Heal).await?;
            verdict = verdict
                .exactly(
                    &format!("status with a grace of {grace:?}"),
                    u64::from(old.status),
                    status,
                )
                .holds("marked if it is served", old.stale == (status == 200))
                .holds("an old 404 isn't repeated", absent.status == 503)
                .holds("fresh once it heals", eventually("the book", is_fresh).await.is_ok());
        }
        Ok(verdict)
    })
    .await;
}

#[tokio::test]
async fn an_instance_that_cannot_read_the_change_log_trusts_no_cache() {
    check(async {
        let fleet = patient()?.with(harness::knobs::DEADLINE, ms(100)).start(2).await?;
        first_edition(&fleet).await?;
        fleet.send(Request::nth_book(0).on(0)).await;
        fleet.instance(0).inject(Fault::FailPolls).await?;
        fleet.send(revised(0, 2).on(1)).await;
        sleep(MAX_STALENESS).await;
        Ok(Verdict::new("polls fail, and another instance takes a PUT")
            .holds("v2 is served", shows(&fleet.send(Request::nth_book(0).on(0)).await, 2)))
    })
    .await;
}
