//! Each variant does what its section of the chapter says.

use std::ops::Range;

use avalanche::scenario::*;
use avalanche::solution::read_many;
use harness::report::{Outcome, Value};
use harness::verdict::{Verdict, check};
use stampede::solution::Shared;

use crate::*;

#[tokio::test]
async fn naive_misses_the_mark() {
    check(async { Ok(mark(&lab("naive")?).await?.must_fail_on(SHARE)) }).await;
}

#[tokio::test]
async fn jitter_reaches_the_mark() {
    check(async { mark(&lab("jitter")?).await }).await;
}

/// Requires the TTLs of `books` to fill `minutes` evenly, quarter by quarter.
async fn ttls_fill(fleet: &Fleet, books: Range<u32>, minutes: Range<u64>) -> Result<Verdict> {
    let link = fleet.redis().link(secs(60)).await?;
    let (shared, isbns) = (Shared { link, keys: keyspace(fleet) }, books.map(Isbn::nth));
    let entries = read_many::<_, Option<Book>>(&shared, &Vec::from_iter(isbns)).await?;
    let ttls: Vec<_> = entries.iter().flatten().map(Entry::ttl).collect();
    let (from, to) = (secs(minutes.start * 60), secs(minutes.end * 60));
    let within = |from: Duration, to| ttls.iter().filter(|&ttl| (from..=to).contains(ttl)).count();

    let quarter = (to - from) / 4;
    let counts = (0..4).map(|n| within(from + quarter * n, from + quarter * (n + 1)));
    Ok(Verdict::new(format!("TTLs of {minutes:?} minutes, for a nominal hour"))
        .all("in range", within(from, to), ttls.len())
        .at_least("in the emptiest quarter", counts.min().unwrap(), entries.len() / 10))
}

#[tokio::test]
async fn jitter_draws_from_around_the_ttl() {
    check(async {
        let fleet = still("jitter")?.with(WARM_BOOKS, 400).start(1).await?;
        ttls_fill(&fleet, 0..400, 48..72).await
    })
    .await;
}

#[tokio::test]
async fn spread_draws_from_the_whole_allowed_age() {
    check(async {
        let fleet = still("spread")?.with(WARM_BOOKS, 400).start(1).await?;
        ttls_fill(&fleet, 0..400, 0..72).await
    })
    .await;
}

#[tokio::test]
async fn other_books_get_jitter_and_one_load_each() {
    check(async {
        let fleet = still("solution")?.start(2).await?;
        let requests = (1000..1300).flat_map(|n| {
            [Request::nth_book(n).on(0), Request::nth_book(n).on(0), Request::nth_book(n).on(1)]
        });
        let replies = fleet.burst(30, requests).run().await?;
        Ok(ttls_fill(&fleet, 1000..1300, 48..72)
            .await?
            .all(CORRECT, fleet.correct_books(&replies).await?, 900)
            .exactly(BOOKS, books_read(&fleet).await?, u64::from(WARM) + 300))
    })
    .await;
}

#[tokio::test]
async fn both_ways_of_writing_store_every_entry() -> Result<()> {
    // The scenario itself counts what Redis holds after each.
    let outcome = writes(&patient("solution")?.with(WARM_BOOKS, 600)).await?;
    assert!(outcome.number_in("Redis on loopback", "batches")? > 0.0);
    Ok(())
}

/// An outcome of `warm-up` in which all is well, but for the share.
fn measured(share: f64) -> Outcome {
    Outcome::new("1 instance, 100 warm books, a TTL of 4s, 600 requests a second")
        .figure(SHARE, Value::Percent(share))
        .figure(BOOKS, 100)
        .figure(QUERIES, 100)
        .figure(OLDEST, secs(4))
        .figure_in(TIMING, BUSIEST_AT, secs(4))
        .figure_in(TIMING, BUSIEST_LATENCY, ms(20))
        .figure_in(CLIENTS, ERRORS, 0)
        .figure_in(CLIENTS, CORRECT, 4000)
        .figure_in(CLIENTS, SENT, 4000)
}

#[test]
fn the_diagnosis_fits_what_was_measured() {
    let cases = [
        measured(91.0),
        measured(91.0).figure_in(TIMING, BUSIEST_AT, ms(0)),
        measured(100.0).figure(QUERIES, 1),
        measured(240.0).figure(BOOKS, 4000),
        measured(0.0).figure(OLDEST, ms(6600)),
        measured(20.0).figure_in(CLIENTS, ERRORS, 70).figure_in(CLIENTS, CORRECT, 3930),
        measured(0.0).figure_in(CLIENTS, CORRECT, 0),
    ];
    let verdicts = cases.map(|outcome| judge(&outcome, secs(4), 55.0).unwrap().to_string());
    insta::assert_snapshot!(verdicts.join("\n\n"));
}

#[test]
fn a_spike_that_a_backlog_could_explain_is_no_verdict() {
    let late = |share| measured(share).figure_in(TIMING, BUSIEST_LATENCY, ms(400));
    assert!(judge(&late(50.0), secs(4), 55.0).unwrap().passed());
    assert!(judge(&late(100.0), secs(4), 55.0).is_err());
    assert!(!judge(&late(120.0), secs(4), 55.0).unwrap().passed());
}
