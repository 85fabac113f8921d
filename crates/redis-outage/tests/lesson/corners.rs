//! Ways in which Redis has hurt real caches.

use bookstore::Fault;
use harness::knobs::{DEADLINE, POOL};
use harness::load::MAX_STALENESS;
use redis::Cmd;
use redis_outage::scenario::revised;
use tokio::time::sleep;

use crate::*;

#[tokio::test]
async fn a_redis_that_never_answers_stops_neither_the_start_nor_the_cap_on_queries() {
    check(async {
        let lab = patient()?.with(DEADLINE, ms(50)).with(POOL, 4);
        let mut fleet = lab.prepare().await?;
        fleet.redis().freeze().await?;
        fleet.launch(1).await?;

        let replies =
            fleet.burst(60, (0..60).map(Request::nth_book)).holding_queries(true).run().await?;
        let peak = fleet.queries().await?.peak_in_flight(replies.started_at, replies.ended_at());
        Ok(Verdict::new("Redis accepts connections and never answers")
            .all("correct replies", fleet.correct_books(&replies).await?, 60)
            .at_most("queries at once", peak, 4))
    })
    .await;
}

#[tokio::test]
async fn a_value_that_changed_while_the_link_was_cut_never_comes_back() {
    check(async {
        let mut fleet = patient()?.prepare().await?;
        fleet.launch_behind_proxies(1).await?;
        cache_first_edition(&fleet).await?;

        fleet.proxy(0).cut().await?;
        let written = fleet.send(revised(0, 2)).await;
        let while_cut = fleet.send(Request::nth_book(0)).await;
        fleet.proxy(0).heal().await?;
        in_redis(&fleet, 1).await?;
        // With its memory gone, only the change log can tell it that Redis is wrong.
        fleet.instance(0).restart().await?;
        let afterwards = fleet.send(Request::nth_book(0)).await;
        Ok(Verdict::new("v1 is cached, the link is cut, PUT v2, the link heals")
            .holds("the PUT succeeds", shows(&written, 2))
            .holds("v2 while cut", shows(&while_cut, 2))
            .holds("v2 afterwards", shows(&afterwards, 2))
            .holds("v2 replaces v1 in Redis", in_redis(&fleet, 2).await.is_ok()))
    })
    .await;
}

#[tokio::test]
async fn a_write_to_redis_that_timed_out_and_ran_later_is_never_served() {
    check(async {
        let deadline = secs(2);
        let mut fleet = patient()?.with(DEADLINE, deadline).prepare().await?;
        first_edition(&fleet).await?;
        fleet.launch(2).await?;

        fleet.instance(0).inject(Fault::HoldNext).await?;
        let slow_read = fleet.spawn([Request::nth_book(0).on(0)]);
        fleet.until("the query to be held", |stats| stats.db.queries_held == 1).await?;
        fleet.send(revised(0, 2).on(0)).await;
        fleet.redis().freeze().await?;
        fleet.inject(Fault::Release).await?;
        slow_read.join_all().await;
        sleep(deadline + ms(100)).await;
        fleet.redis().thaw().await?;
        in_redis(&fleet, 1).await?;

        Ok(Verdict::new("a SET of v1 times out on a frozen Redis, and runs after the thaw")
            .holds(
                "v2 where it was loaded",
                shows(&fleet.send(Request::nth_book(0).on(0)).await, 2),
            )
            .holds("v2 on the other", shows(&fleet.send(Request::nth_book(0).on(1)).await, 2)))
    })
    .await;
}

#[tokio::test]
async fn an_instance_that_is_cut_off_learns_of_a_write_within_a_second() {
    check(async {
        let mut fleet = patient()?.prepare().await?;
        fleet.launch_behind_proxies(2).await?;
        cache_first_edition(&fleet).await?;

        fleet.proxy(0).cut().await?;
        fleet.send(revised(0, 2).on(1)).await;
        sleep(MAX_STALENESS).await;
        let while_cut = fleet.send(Request::nth_book(0).on(0)).await;
        fleet.proxy(0).heal().await?;
        Ok(Verdict::new("one instance's link is cut, and another takes a PUT")
            .holds("v2 while cut", shows(&while_cut, 2))
            .holds("v2 afterwards", shows(&fleet.send(Request::nth_book(0).on(0)).await, 2)))
    })
    .await;
}

#[tokio::test]
async fn a_redis_that_refuses_writes_still_serves_reads_and_is_logged_once() {
    check(async {
        let mut verdict = Verdict::new("Redis refuses every write");
        for fault in ["full", "read-only"] {
            let fleet = patient()?.start(2).await?;
            first_edition(&fleet).await?;
            fleet.send(Request::nth_book(0).on(0)).await;
            in_redis(&fleet, 1).await?;
            match fault {
                "full" => fleet.redis().fill().await?,
                _ => fleet.redis().make_read_only().await?,
            }

            let mut replies =
                fleet.burst(1, (1..40).map(|n| Request::nth_book(n).on(1))).run().await?.all;
            let queries = fleet.stats().await?.db.queries;
            replies.push(fleet.send(Request::nth_book(0).on(1)).await);
            let was_hit = fleet.stats().await?.db.queries == queries;
            let logged = || async { Ok(Some(fleet.log_lines(..)).filter(|&lines| lines > 0)) };
            verdict = verdict
                .all(&format!("{fault}: correct replies"), fleet.correct_books(&replies).await?, 40)
                .holds(&format!("{fault}: hits go on"), was_hit)
                .holds(&format!("{fault}: PUT works"), shows(&fleet.send(revised(0, 2)).await, 2))
                .exactly(&format!("{fault}: log lines"), eventually("a warning", logged).await?, 1);
        }
        Ok(verdict)
    })
    .await;
}

#[tokio::test]
async fn a_flapping_redis_costs_no_errors_and_few_log_lines() {
    check(async {
        let mut fleet = patient()?.with(DEADLINE, ms(100)).prepare().await?;
        fleet.launch_behind_proxies(1).await?;
        let flap = async {
            for _ in 0..6 {
                fleet.proxy(0).cut().await?;
                sleep(ms(250)).await;
                fleet.proxy(0).heal().await?;
                sleep(ms(500)).await;
            }
            Ok(())
        };
        let (replies, ()) = fleet
            .client()
            .backing_off_at(24)
            .steady_during(30, |n| Request::nth_book(n as u32), flap)
            .await?;
        Ok(Verdict::new("Redis goes and comes back six times")
            .all("correct replies", fleet.correct_books(&replies).await?, replies.len() as u64)
            .at_most("log lines", fleet.log_lines(..), 10))
    })
    .await;
}

#[tokio::test]
async fn junk_in_redis_is_a_miss_and_is_replaced() {
    check(async {
        let fleet = patient()?.start(1).await?;
        first_edition(&fleet).await?;
        let mut verdict = Verdict::new("Redis holds something that isn't an entry");
        for (junk, plant) in [
            ("bytes", Cmd::set(key(&fleet, 0), b"\xff{")),
            ("null", Cmd::set(key(&fleet, 0), "null")),
            ("a list", Cmd::lpush(key(&fleet, 0), "x")),
        ] {
            fleet.instance(0).restart().await?;
            fleet.redis().flush().await?;
            fleet.redis().query::<()>(&plant).await?;
            let is_right = shows(&fleet.send(Request::nth_book(0)).await, 1);
            verdict = verdict.holds(junk, is_right && in_redis(&fleet, 1).await.is_ok());
        }
        Ok(verdict)
    })
    .await;
}
