//! The corners in which real caches have had bugs. Odd jitters are in `defences`.

use std::time::{Instant, SystemTime};

use anyhow::ensure;
use avalanche::max_age;
use avalanche::scenario::*;
use bookstore::Fault;
use harness::patience::eventually;
use harness::report::Outcome;
use harness::verdict::{Verdict, check};

use crate::*;

/// Requires a flat load, which the refresher carried and not the requests.
fn paced(outcome: &Outcome, ttl: Duration) -> Result<Verdict> {
    // A stall of the machine costs a few keys. With no refresher, every key is waited for.
    let allowed = u64::from(WARM) / 2;
    let verdict = judge(outcome, ttl, 20.0)?.at_most(WAITED, outcome.count(WAITED)?, allowed);
    let slowest = ms(outcome.number_in(CLIENTS, "slowest")? as u64);
    ensure!(verdict.passed() || slowest < ttl / 10, "{verdict}\nA reply took {slowest:?}.");
    Ok(verdict)
}

#[tokio::test]
async fn three_instances_read_as_much_as_one_through_three_cycles() {
    check(async {
        let lab = patient("solution")?;
        let traffic = Traffic::scaled_for(&lab).await?;
        let outcome = traffic.run(&lab.start(3).await?, traffic.ttl * 7 / 2, None).await?;
        // One instance reads the warm set 3.1 times in this long, and three would read it 9.2 times.
        let allowed = u64::from(WARM) * 4;
        Ok(paced(&outcome, traffic.ttl)?.at_most(BOOKS, outcome.count(BOOKS)?, allowed))
    })
    .await;
}

#[tokio::test]
async fn three_instances_that_start_together_read_each_book_once() {
    check(async {
        let lab =
            still("solution")?.with(WARM_BOOKS, 1200).with(harness::knobs::QUERY_DELAY, ms(500));
        let fleet = lab.start(3).await?;
        let stats = fleet.stats().await?;
        fleet.instance(0).restart().await?;
        Ok(Verdict::new("three instances warm up at once, and then one restarts")
            .exactly(BOOKS, stats.db.books_read, 1200)
            .exactly("entries in memory", stats.cache_entries, 3 * 1200)
            .exactly("books read after the restart", books_read(&fleet).await?, 1200))
    })
    .await;
}

#[tokio::test]
async fn the_refreshing_instance_dies() {
    check(async {
        let lab = patient("solution")?.with(LEASE, ms(500));
        let traffic = Traffic::scaled_for(&lab).await?;
        let fleet = lab.start(2).await?;
        fleet.until("the first refresh", |stats| stats.db.books_read > WARM.into()).await?;
        let held_since = Instant::now();
        fleet.inject(Fault::Hold).await?;
        fleet.until("a refresh to be held", |stats| stats.db.queries_held > 0).await?;
        let victim = usize::from(fleet.instance(0).stats().await?.db.queries_held == 0);
        fleet.instance(1 - victim).inject(Fault::Release).await?;
        fleet.instance(victim).kill().await?;
        let held_for = held_since.elapsed();
        ensure!(held_for < traffic.ttl / 5, "the test itself held up refreshes for {held_for:?}");

        let outcome = traffic.run(&fleet, traffic.ttl * 5 / 3, Some(1 - victim)).await?;
        paced(&outcome, traffic.ttl)
    })
    .await;
}

#[tokio::test]
async fn without_redis_an_instance_keeps_its_own_memory_warm() {
    check(async {
        let lab = patient("solution")?;
        let traffic = Traffic::scaled_for(&lab).await?;
        let fleet = lab.start(1).await?;
        fleet.redis().kill().await?;
        paced(&traffic.run(&fleet, traffic.ttl * 5 / 3, None).await?, traffic.ttl)
    })
    .await;
}

#[tokio::test]
async fn a_paused_instance_does_not_catch_up_in_a_burst() {
    check(async {
        // Two seconds are twenty turns, of which the schedule would still take all.
        let fleet = patient("solution")?.with(TTL, secs(60)).with(WARM_BOOKS, 684).start(1).await?;
        fleet.until("the first refresh", |stats| stats.db.books_read > 684).await?;
        fleet.instance(0).freeze().await?;
        let before = books_read(&fleet).await?;
        tokio::time::sleep(secs(2)).await;
        let thawed_at = SystemTime::now();
        fleet.instance(0).thaw().await?;
        fleet.until("twenty more turns", |stats| stats.db.books_read >= before + 20).await?;

        let (most, _) = busiest(&fleet.queries().await?.during(thawed_at..), ms(300)).unwrap();
        // Six may start, and a stall can add the eight that may be in flight.
        Ok(Verdict::new("one book a turn, after a pause").at_most("books in three turns", most, 14))
    })
    .await;
}

#[tokio::test]
async fn no_request_waits_while_a_refresh_is_held() {
    check(async {
        let fleet = patient("solution")?.with(TTL, secs(60)).start(1).await?;
        fleet.inject(Fault::Hold).await?;
        fleet.until("a refresh to be held", |stats| stats.db.queries_held > 0).await?;
        let replies = ask_all(&fleet, 0).await;
        Ok(Verdict::new("every query is held")
            .all(CORRECT, fleet.correct_books(&replies).await?, u64::from(WARM))
            .exactly(WAITED, fleet.stats().await?.cache_misses, 0))
    })
    .await;
}

#[tokio::test]
async fn a_refresh_reaches_the_memory_of_every_instance() -> Result<()> {
    let fleet = patient("solution")?.with(TTL, secs(60)).start(2).await?;
    let warmed_at = now_ms();
    let is_new = |reply: &Reply| reply.stamp().is_some_and(|stamp| stamp.read_at_ms > warmed_at);
    fleet.until("the first refresh", |stats| stats.db.books_read > WARM.into()).await?;
    // The wait ends before the warm-up's entries expire, so no miss can have fetched the new one.
    eventually("both instances to serve a refreshed book", || async {
        let (first, second) = (ask_all(&fleet, 0).await, ask_all(&fleet, 1).await);
        Ok(first.iter().zip(&second).any(|(a, b)| is_new(a) && is_new(b)).then_some(()))
    })
    .await
}

#[tokio::test]
async fn the_refresher_outlives_errors_and_panics() -> Result<()> {
    let fleet = patient("solution")?.with(TTL, secs(4)).start(1).await?;
    for fault in [Fault::FailNext, Fault::PanicNext] {
        fleet.inject(fault).await?;
        let before = fleet.stats().await?.db.queries;
        fleet.until("ten more refreshes", |stats| stats.db.queries > before + 10).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_copy_from_redis_keeps_its_deadline() {
    check(async {
        let fleet = still("solution")?.start(1).await?;
        let planted = plant(&fleet, 1000, max_age(HOUR) - secs(1), max_age(HOUR)).await?;
        fleet.send(Request::nth_book(1000)).await;
        tokio::time::sleep(secs(1)).await;
        let served = fleet.send(Request::nth_book(1000)).await.stamp();
        Ok(Verdict::new("an entry is copied to memory a second before it expires")
            .holds("read again afterwards", served > Some(planted)))
    })
    .await;
}

#[tokio::test]
async fn warm_up_replaces_an_entry_that_would_not_last_until_its_turn() {
    check(async {
        let mut fleet = still("solution")?.prepare().await?;
        let fresh = plant(&fleet, 0, secs(1), max_age(HOUR)).await?;
        let nearly_expired = plant(&fleet, 1, max_age(HOUR) - secs(80), max_age(HOUR)).await?;
        fleet.launch(1).await?;
        Ok(Verdict::new("Redis holds two warm books at start-up")
            .holds(
                "the fresh one is kept",
                fleet.send(Request::nth_book(0)).await.stamp() == Some(fresh),
            )
            .holds(
                "the other is read",
                fleet.send(Request::nth_book(1)).await.stamp() > Some(nearly_expired),
            )
            .exactly(BOOKS, books_read(&fleet).await?, u64::from(WARM) - 1))
    })
    .await;
}

#[tokio::test]
async fn a_ttl_of_a_millisecond_or_a_year_is_served() {
    check(async {
        let mut verdict = Verdict::new("extreme TTLs");
        for ttl in [ms(1), HOUR * 24 * 366] {
            let fleet = patient("solution")?.with(TTL, ttl).start(1).await?;
            for n in [0, 1000] {
                let reply = fleet.send(Request::nth_book(n)).await;
                let says_why = String::from_utf8_lossy(&reply.body).contains("TTL is shorter");
                let clear = reply.status == 200 || (ttl == ms(1) && says_why);
                verdict = verdict.holds(&format!("book {n} with a TTL of {ttl:?}"), clear);
            }
        }
        Ok(verdict)
    })
    .await;
}
