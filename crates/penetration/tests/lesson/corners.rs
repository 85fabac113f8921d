//! The corners in which real caches have had bugs.

use bookstore::Fault;
use futures_util::future::join_all;
use harness::knobs::{DEADLINE, MAX_LAG};
use harness::patience::eventually;
use harness::verdict::{Verdict, check};
use penetration::scenario::{FALSE_404S, READERS_SENT, SERVED, insert_by_sql, new_book};
use redis::{Cmd, cmd};

use crate::*;

/// Leaves the first 1,000 books, so that a rebuild is quick.
const SHRINK: &str = "DELETE FROM books WHERE copies_sold <= 49000";
/// More changes at once than the log holds, after which every instance must rebuild.
const GAP: &str = "INSERT INTO changes SELECT max(version) + 20000, 'import' FROM changes";

async fn small_shop(lab: &Lab, instances: usize) -> Result<Fleet> {
    let mut fleet = lab.prepare().await?;
    fleet.sql(SHRINK).await?;
    fleet.launch(instances).await?;
    Ok(fleet)
}

/// The lookups caused by 200 ISBNs that nobody has asked for yet.
async fn let_through(fleet: &Fleet) -> Result<u64> {
    let before = fleet.stats().await?;
    let first = 1_000_000 + before.requests as u32;
    fleet.burst(10, (first..first + 200).map(unknown).map(Request::book)).run().await?;
    Ok(fleet.stats().await?.db.books_read - before.db.books_read)
}

async fn until_filtering(fleet: &Fleet) -> Result<()> {
    eventually("the filter", || async { Ok((let_through(fleet).await? == 0).then_some(())) }).await
}

#[tokio::test]
async fn post_on_one_instance_and_get_at_once_on_another() {
    check(async {
        let outcome = new_book(&lab("solution")?).await?;
        Ok(Verdict::new(outcome.title()).exactly(FALSE_404S, outcome.count(FALSE_404S)?, 0).all(
            SERVED,
            outcome.count(SERVED)?,
            outcome.count(READERS_SENT)?,
        ))
    })
    .await;
}

#[tokio::test]
async fn an_instance_that_cant_read_the_log_believes_no_absent() {
    check(async {
        let lab = lab("solution")?.with(DEADLINE, secs(1) / 2);
        let (fleet, cached) = with_false_positive(&lab, 2).await?;
        let before = get(&fleet, cached, 1).await;
        fleet.instance(1).inject(Fault::FailPolls).await?;

        let replies = join_all([cached, unknown(0)].map(async |isbn| {
            post(&fleet, isbn, 0).await;
            get(&fleet, isbn, 1).await
        }))
        .await;
        Ok(Verdict::new("one book is cached as absent, and the filter rules out another")
            .holds("404 beforehand", before.status == 404)
            .all("served after their POSTs", served(&fleet, &replies).await?, 2))
    })
    .await;
}

#[tokio::test]
async fn an_instance_that_slept_through_the_post_catches_up_before_it_answers() {
    check(async {
        let fleet = small_shop(&lab("solution")?, 2).await?;
        fleet.instance(1).freeze().await?;
        post(&fleet, unknown(0), 0).await;
        let (reply, thawed) = tokio::join!(get(&fleet, unknown(0), 1), fleet.instance(1).thaw());
        thawed?;
        Ok(Verdict::new("the GET is waiting when it thaws").all(
            SERVED,
            served(&fleet, &[reply]).await?,
            1,
        ))
    })
    .await;
}

#[tokio::test]
async fn a_lookup_reads_absent_and_finishes_after_the_post() {
    check(async {
        let (fleet, isbn) = with_false_positive(&lab("solution")?, 2).await?;
        fleet.instance(0).inject(Fault::HoldNext).await?;
        let overtake = async {
            fleet.until("the lookup to be held", |stats| stats.db.queries_held == 1).await?;
            post(&fleet, isbn, 1).await;
            let meanwhile = get(&fleet, isbn, 0).await;
            fleet.inject(Fault::Release).await?;
            anyhow::Ok(meanwhile)
        };
        let (late, meanwhile) = tokio::join!(get(&fleet, isbn, 0), overtake);

        let stored: String = fleet.redis().query(&Cmd::get(key(&fleet, isbn))).await?;
        let mut replies = vec![meanwhile?, get(&fleet, isbn, 0).await, get(&fleet, isbn, 1).await];
        fleet.redis().query::<()>(&Cmd::set(key(&fleet, isbn), &stored)).await?;
        fleet.instance(1).restart().await?;
        replies.push(get(&fleet, isbn, 1).await);
        Ok(Verdict::new("GETs during the late lookup, after it, and after a restart")
            .holds("it left \"absent\" in Redis", late.status == 404 && stored.ends_with("null]"))
            .all(SERVED, served(&fleet, &replies).await?, 4))
    })
    .await;
}

#[tokio::test]
async fn the_scan_fails_halfway() {
    check(async {
        let fleet = lab("solution")?.start(1).await?;
        let before = fleet.stats().await?.db.queries;
        // The count and the first page succeed.
        fleet.inject(Fault::FailAfter(2)).await?;
        fleet.sql(GAP).await?;
        fleet.until("the second page", |stats| stats.db.queries >= before + 3).await?;
        until_polled(&fleet).await?;
        let last = Isbn::nth(BOOKS - 1);
        let unscanned = get(&fleet, last, 0).await;

        fleet.inject(Fault::Heal).await?;
        let healed = get(&fleet, last, 0).await;
        until_filtering(&fleet).await?;
        let rebuilt = get(&fleet, last, 0).await;
        Ok(Verdict::new("a book that the scan didn't reach")
            .holds("503 while the database is down", unscanned.status == 503)
            .all("served afterwards", served(&fleet, &[healed, rebuilt]).await?, 2))
    })
    .await;
}

#[tokio::test]
async fn post_and_get_all_through_rebuilds() {
    check(async {
        let fleet = small_shop(&lab("solution")?.with(MAX_LAG, secs(1) / 10), 2).await?;
        // Slow queries keep each rebuild open while POSTs commit and return.
        fleet.instance(1).inject(Fault::Delay(secs(1) / 5)).await?;
        let done = std::cell::Cell::new(false);
        let rebuild = async {
            for _ in 0..3 {
                fleet.sql(GAP).await?;
                until_polled(&fleet).await?;
                let is_filtered = || async {
                    let isbn = unknown(1_000_000 + rand::random_range(0..1_000_000));
                    let hits = fleet.instance(1).stats().await?.cache_hits;
                    get(&fleet, isbn, 1).await;
                    Ok((fleet.instance(1).stats().await?.cache_hits > hits).then_some(()))
                };
                eventually("the rebuild", is_filtered).await?;
            }
            anyhow::Ok(())
        };
        let publish = async |writer: u32| {
            let mut replies = Vec::new();
            while !done.get() {
                let isbn = unknown(writer * 100_000 + replies.len() as u32);
                post(&fleet, isbn, 0).await;
                replies.push(get(&fleet, isbn, 1).await);
            }
            replies
        };
        let rebuild = async { (rebuild.await, done.set(true)).0 };
        let (rebuilt, replies) = tokio::join!(rebuild, join_all((0..4).map(publish)));
        rebuilt?;

        let mut replies = replies.concat();
        let again = replies.iter().map(|reply| fleet.send(reply.request.clone()));
        replies.extend(join_all(again).await);
        Ok(Verdict::new("each new book is read at once, and again after three rebuilds").all(
            SERVED,
            served(&fleet, &replies).await?,
            replies.len(),
        ))
    })
    .await;
}

#[tokio::test]
async fn a_failed_lookup_is_not_cached_as_absent() {
    check(async {
        let fleet = lab("solution")?.start(1).await?;
        fleet.inject(Fault::FailNext).await?;
        let failed = get(&fleet, Isbn::nth(7), 0).await;
        let next = get(&fleet, Isbn::nth(7), 0).await;
        Ok(Verdict::new("the database fails once")
            .holds("503 with Retry-After", failed.status == 503 && failed.retry_after)
            .all("served next time", served(&fleet, &[next]).await?, 1))
    })
    .await;
}

#[tokio::test]
async fn a_book_inserted_by_sql_appears_within_a_second() {
    check(async {
        let (fleet, cached) = with_false_positive(&lab("solution")?, 1).await?;
        let isbns = [cached, unknown(0)];
        let read = || join_all(isbns.map(|isbn| get(&fleet, isbn, 0)));
        let before = read().await;
        insert_by_sql(fleet.db(), &isbns).await?;
        tokio::time::sleep(secs(1)).await;
        Ok(Verdict::new("one was cached as absent for an hour, and the filter ruled out the other")
            .holds("404 beforehand", before.iter().all(|reply| reply.status == 404))
            .all(SERVED, served(&fleet, &read().await).await?, 2))
    })
    .await;
}

#[tokio::test]
async fn the_catalogue_grows_to_ten_times_the_filters_size() {
    check(async {
        let fleet = small_shop(&lab("solution")?, 1).await?;
        let added: Vec<_> = (0..20_000).map(unknown).collect();
        insert_by_sql(fleet.db(), &added).await?;
        until_polled(&fleet).await?;

        let sample = || join_all(added.iter().step_by(1000).map(|&isbn| get(&fleet, isbn, 0)));
        let mut replies = sample().await;
        until_filtering(&fleet).await?;
        replies.extend(sample().await);
        Ok(Verdict::new("20,000 books are imported at once, into a filter for 2,000")
            .all(SERVED, served(&fleet, &replies).await?, 40)
            .at_most("lookups for 200 unknown ISBNs", let_through(&fleet).await?, 3))
    })
    .await;
}

#[tokio::test]
async fn an_isbn_is_one_book_and_one_key_however_it_is_typed() {
    check(async {
        let fleet = lab("solution")?.start(1).await?;
        let mut right = 0;
        for typed in [
            "9781000000429",
            "978-1-00-000042-9",
            "978%201%2000%20000042%209",
            "%20978%E2%80%931000000429%0A",
        ] {
            let book = fleet.send(Request::book(typed)).await.json::<bookstore::Book>();
            right += u64::from(book.is_ok_and(|book| book.isbn == Isbn::nth(42)));
        }
        let body = serde_json::json!({
            "isbn": "978-1-00-000042-9", "title": "Again", "price_cents": 1, "category_id": 1
        });
        Ok(Verdict::new("book 42, typed in four ways")
            .all(SERVED, right, 4)
            .exactly("lookups", fleet.stats().await?.db.books_read, 1)
            .exactly("Redis keys", fleet.redis().query::<u64>(&cmd("DBSIZE")).await?, 1)
            .holds(
                "a POST of it gives 409",
                fleet.send(Request::post("/books", body)).await.status == 409,
            ))
    })
    .await;
}
