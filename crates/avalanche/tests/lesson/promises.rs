//! What every solution promises, whatever Redis does.

use avalanche::max_age;
use avalanche::scenario::{BOOKS, CORRECT};
use bookstore::Fault;
use harness::knobs::DEADLINE;
use harness::patience::eventually;
use harness::verdict::{Verdict, check};
use redis::Cmd;

use crate::*;

#[tokio::test]
async fn the_route_answers_200_404_and_400() -> Result<()> {
    for variant in ["naive", "solution"] {
        let fleet = still(variant)?.start(1).await?;
        let requests = [
            Request::nth_book(0),
            Request::nth_book(49_999),
            Request::book("978-1-00-000042-9"),
            Request::nth_book(50_000),
            Request::nth_book(50_000),
            Request::book("9781000000420"),
            Request::book("junk"),
        ];
        let replies = futures_util::future::join_all(requests.map(|get| fleet.send(get))).await;
        let statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
        assert_eq!(statuses, [200, 200, 200, 404, 404, 400, 400], "{variant}");
        assert_eq!(fleet.correct_books(&replies).await?, 7, "{variant}");
    }
    Ok(())
}

#[tokio::test]
async fn junk_in_redis_is_replaced_by_the_warm_up() {
    check(async {
        let mut fleet = still("solution")?.prepare().await?;
        let keys = keyspace(&fleet);
        let key = |n| keys.value(&Isbn::nth(n));
        for junk in [
            Cmd::set(key(0), b"\xff{"),
            Cmd::lpush(key(1), "x"),
            Cmd::set(key(2), "[999999,999999,"),
        ] {
            fleet.redis().query::<()>(&junk).await?;
        }
        plant(&fleet, 3, HOUR * 2, HOUR * 9).await?;
        fleet.launch(1).await?;
        fleet.launch(1).await?;

        let replies = ask_all(&fleet, 1).await;
        let oldest = replies.iter().filter_map(Reply::age).max().unwrap();
        Ok(Verdict::new("one instance finds junk, and a second starts after it")
            .all(CORRECT, fleet.correct_books(&replies).await?, u64::from(WARM))
            .at_most("oldest served", oldest, max_age(HOUR))
            .exactly(BOOKS, books_read(&fleet).await?, WARM.into()))
    })
    .await;
}

#[tokio::test]
async fn a_flush_sends_no_warm_key_to_the_database() {
    check(async {
        let fleet = still("solution")?.start(2).await?;
        fleet.redis().flush().await?;
        let replies = [ask_all(&fleet, 0).await, ask_all(&fleet, 1).await].concat();
        Ok(Verdict::new("Redis is flushed after warm-up")
            .all(CORRECT, fleet.correct_books(&replies).await?, u64::from(2 * WARM))
            .exactly(BOOKS, books_read(&fleet).await?, WARM.into()))
    })
    .await;
}

#[tokio::test]
async fn it_starts_warm_with_redis_frozen_or_dead() {
    check(async {
        let mut fleet = still("solution")?.with(DEADLINE, ms(200)).prepare().await?;
        fleet.redis().freeze().await?;
        fleet.launch(1).await?;
        fleet.redis().kill().await?;
        fleet.launch(1).await?;
        let in_memory = fleet.stats().await?.cache_entries;
        let mut replies = [ask_all(&fleet, 0).await, ask_all(&fleet, 1).await].concat();
        replies.push(fleet.send(Request::nth_book(1000)).await);
        Ok(Verdict::new("one instance starts on a frozen Redis, and one on none")
            .exactly("entries in memory", in_memory, 2 * u64::from(WARM))
            .all(CORRECT, fleet.correct_books(&replies).await?, u64::from(2 * WARM + 1)))
    })
    .await;
}

#[tokio::test]
async fn a_redis_that_comes_back_empty_is_refilled_without_a_request() -> Result<()> {
    let fleet = patient("solution")?.with(TTL, secs(3)).start(1).await?;
    fleet.redis().restart().await?;
    let keys: Vec<_> = (0..WARM).map(|n| keyspace(&fleet).value(&Isbn::nth(n))).collect();
    eventually("most of the warm set to be in Redis again", || async {
        Ok((fleet.redis().query::<u32>(&Cmd::exists(&keys)).await? > WARM / 2).then_some(()))
    })
    .await
}

#[tokio::test]
async fn a_book_that_changes_by_sql_is_read_again_and_lasts_until_its_turn() {
    check(async {
        let fleet = still("solution")?.start(2).await?;
        let book = fleet.db().book(Isbn::nth(0)).await?.value.unwrap();
        let new = Book { isbn: Isbn::nth(60_000), ..book.clone() };
        fleet.send(Request::nth_book(60_000).on(0)).await;
        fleet.db().update_book(Book { price_cents: 1, ..book }).await?;
        fleet.db().insert_book(new).await?;
        tokio::time::sleep(secs(1)).await;

        let requests = [
            Request::nth_book(0).on(0),
            Request::nth_book(0).on(1),
            Request::nth_book(60_000).on(0),
        ];
        let replies = futures_util::future::join_all(requests.map(|get| fleet.send(get))).await;
        let keys = keyspace(&fleet);
        let stored: Vec<u8> = fleet.redis().query(&Cmd::get(keys.value(&Isbn::nth(0)))).await?;
        let ttl = keys.accept::<Option<Book>>(&stored, Stamp::ANY).unwrap().ttl();
        Ok(Verdict::new("a second after an UPDATE and an INSERT")
            .all(CORRECT, fleet.correct_books(&replies).await?, 3)
            .exactly("the warm book's TTL", ttl, max_age(HOUR)))
    })
    .await;
}

#[tokio::test]
async fn a_failing_database_gets_503_and_a_bounded_log_and_nothing_too_old_is_served() {
    check(async {
        let ttl = secs(1);
        let fleet = patient("solution")?.with(TTL, ttl).start(1).await?;
        fleet.inject(Fault::Fail).await?;
        let before = fleet.stats().await?.db.queries;
        // More turns than a cycle has, so every entry has expired.
        fleet.until("the refresher to fail", |stats| stats.db.queries > before + 80).await?;
        let refused = fleet.send(Request::nth_book(0)).await;
        fleet.inject(Fault::Heal).await?;
        let healed = eventually("an answer", || async {
            Ok(Some(fleet.send(Request::nth_book(0)).await).filter(|reply| reply.status == 200))
        });
        Ok(Verdict::new("the database fails for longer than the maximum age")
            .holds("503 with Retry-After", refused.status == 503 && refused.retry_after)
            .all(CORRECT, fleet.correct_books(&[healed.await?]).await?, 1)
            .at_most("log lines", fleet.log_lines(..), 5))
    })
    .await;
}
