//! What every solution promises, whatever Redis and the clients do.

use bookstore::Book;
use harness::knobs::{DEADLINE, TTL};
use harness::verdict::{Verdict, check};
use kit::now_ms;
use penetration::scenario::{SERVED, book};
use redis::Cmd;
use serde_json::{Value, json};

use crate::*;

#[tokio::test]
async fn junk_in_redis_is_a_miss_and_never_absent() {
    check(async {
        let fleet = lab("solution")?.start(1).await?;
        let key = |n| key(&fleet, Isbn::nth(n));
        let expired = json!([1, now_ms() - 7_200_000, 86_400_000, 0, null]).to_string();
        let mut replies = Vec::new();
        for (n, plant) in (0..).zip([
            Cmd::set(key(0), ""),
            Cmd::set(key(1), "null"),
            Cmd::set(key(2), b"\xff{"),
            Cmd::lpush(key(3), "x"),
            Cmd::set(key(4), expired),
        ]) {
            fleet.redis().query::<()>(&plant).await?;
            replies.push(get(&fleet, Isbn::nth(n), 0).await);
        }
        Ok(Verdict::new("Redis holds junk").all(SERVED, served(&fleet, &replies).await?, 5))
    })
    .await;
}

#[tokio::test]
async fn new_books_are_served_with_redis_frozen_and_dead() {
    check(async {
        let mut fleet = lab("solution")?.with(DEADLINE, secs(1) / 5).prepare().await?;
        fleet.redis().freeze().await?;
        fleet.launch(2).await?;
        post(&fleet, unknown(0), 0).await;
        let frozen = get(&fleet, unknown(0), 1).await;
        fleet.redis().kill().await?;
        post(&fleet, unknown(1), 1).await;
        let dead = get(&fleet, unknown(1), 0).await;
        Ok(Verdict::new("Redis is frozen from the start, then killed")
            .all(SERVED, served(&fleet, &[frozen, dead]).await?, 2)
            .holds("an unknown ISBN gets 404", get(&fleet, unknown(2), 0).await.status == 404))
    })
    .await;
}

#[tokio::test]
async fn changes_by_sql_reach_cached_books() {
    check(async {
        let fleet = lab("solution")?.start(1).await?;
        let (changed, deleted) = (Isbn::nth(1), Isbn::nth(2));
        get(&fleet, changed, 0).await;
        get(&fleet, deleted, 0).await;
        fleet.db().update_book(book(changed)).await?;
        fleet.sql("DELETE FROM books WHERE title = 'Book 2'").await?;
        tokio::time::sleep(secs(1)).await;
        Ok(Verdict::new("a second after an UPDATE and a DELETE")
            .all("changed book", served(&fleet, &[get(&fleet, changed, 0).await]).await?, 1)
            .holds("deleted book gets 404", get(&fleet, deleted, 0).await.status == 404))
    })
    .await;
}

#[tokio::test]
async fn absent_has_its_own_ttl_from_its_first_write() {
    check(async {
        let lab = lab("solution")?.with(TTL, secs(7200)).with(ABSENT_TTL, secs(600));
        let (fleet, gone) = with_false_positive(&lab, 1).await?;
        for isbn in [gone, gone, gone, Isbn::nth(1)] {
            get(&fleet, isbn, 0).await;
        }
        let left =
            async |isbn| anyhow::Ok(secs(fleet.redis().query(&Cmd::ttl(key(&fleet, isbn))).await?));
        Ok(Verdict::new("a missing book that the filter admits, three times, and a real one")
            .exactly("lookups", fleet.stats().await?.db.books_read, 2)
            .at_most("TTL of \"absent\"", left(gone).await?, secs(600))
            .at_least("TTL of the book", left(Isbn::nth(1)).await?, secs(3600)))
    })
    .await;
}

#[tokio::test]
async fn bad_input_gets_a_4xx_that_names_the_cause_and_costs_nothing() {
    check(async {
        let fleet = lab("solution")?.start(1).await?;
        let before = fleet.stats().await?.db.queries;
        let new = book(unknown(0));
        let mut verdict = Verdict::new("malformed ISBNs and bodies");
        for (cause, status, request) in [
            ("check digit", 400, Request::book("9781000000420")),
            ("978 or 979", 400, Request::book("4006381333931")),
            ("13 digits", 400, Request::book("9".repeat(5000))),
            ("UTF-8", 400, Request::book("%ff")),
            ("missing field", 400, Request::post("/books", json!({ "isbn": new.isbn }))),
            ("ISBN is", 400, Request::post("/books", json!({ "isbn": "1" }))),
            ("price_cents", 400, Request::post("/books", Book { price_cents: -1, ..new.clone() })),
            ("64 KiB", 413, Request::post("/books", Book { title: "x".repeat(70_000), ..new })),
        ] {
            let reply = fleet.send(request).await;
            let names_it =
                reply.json::<Value>()?["error"].as_str().is_some_and(|e| e.contains(cause));
            verdict = verdict.holds(cause, reply.status == status && names_it);
        }
        Ok(verdict.exactly("queries", fleet.stats().await?.db.queries - before, 0))
    })
    .await;
}
