//! Each variant does what its section of the chapter says, in the lesson's own scenarios.

use harness::knobs::REQUESTS;
use harness::report::Outcome;
use harness::verdict::{Verdict, check};
use penetration::scenario::*;

use crate::*;

/// A bot of 300 requests, among 60 readers.
fn small(variant: &str) -> Result<Lab> {
    Ok(lab(variant)?.with(REQUESTS, 300))
}

/// Requires every reply to be right.
fn right(outcome: &Outcome) -> Result<Verdict> {
    let (bot, readers) =
        (|name| outcome.count_in("bot", name), |name| outcome.count_in("readers", name));
    Ok(Verdict::new(outcome.title()).all(SERVED, readers(SERVED)?, readers(READERS_SENT)?).all(
        TURNED_AWAY,
        bot(TURNED_AWAY)?,
        bot(BOT_SENT)?,
    ))
}

/// Requires this many lookups, and this many keys in Redis besides the readers' books.
fn costs(lookups: u64, junk_keys: u64, outcome: Outcome) -> Result<Verdict> {
    Ok(right(&outcome)?.exactly(LOOKUPS, outcome.count(LOOKUPS)?, lookups).exactly(
        REDIS_KEYS,
        outcome.count_in(LEFT, REDIS_KEYS)?,
        60 + junk_keys,
    ))
}

#[tokio::test]
async fn naive_looks_up_every_repeat() {
    check(async { costs(300, 0, repeat(&small("naive")?).await?) }).await;
}

#[tokio::test]
async fn negative_looks_up_each_isbn_once() {
    check(async { costs(30, 30, repeat(&small("negative")?).await?) }).await;
}

#[tokio::test]
async fn negative_stores_junk_keys() {
    check(async { costs(300, 300, malformed(&small("negative")?).await?) }).await;
}

#[tokio::test]
async fn validate_stops_junk() {
    check(async { costs(0, 0, malformed(&small("validate")?).await?) }).await;
}

#[tokio::test]
async fn validate_lets_well_formed_isbns_through() {
    check(async { costs(300, 300, unique(&small("validate")?).await?) }).await;
}

#[tokio::test]
async fn bloom_reaches_the_mark() {
    check(async { mark(&small("bloom")?).await }).await;
}

#[tokio::test]
async fn fuse_stops_the_bot_but_takes_no_new_book() {
    check(async {
        let verdict = mark(&small("fuse")?).await?;
        let only_that = verdict.failures().eq(["a new book is served"]);
        Ok(Verdict::new(verdict.to_string()).holds("fails on the new book alone", only_that))
    })
    .await;
}

#[tokio::test]
async fn solution_reaches_the_mark() {
    check(async { mark(&lab("solution")?.with(REQUESTS, 1000)).await }).await;
}

#[tokio::test]
async fn solution_keeps_nothing_for_the_bot() {
    check(async {
        let outcome = unique(&lab("solution")?.with(REQUESTS, 1000)).await?;
        Ok(right(&outcome)?.at_most(REDIS_KEYS, outcome.count_in(LEFT, REDIS_KEYS)?, 205).at_most(
            LOCAL_KEYS,
            outcome.count_in(LEFT, LOCAL_KEYS)?,
            205,
        ))
    })
    .await;
}

#[tokio::test]
async fn negative_hides_the_new_books_that_someone_had_asked_for() {
    check(async {
        let outcome = new_book(&lab("negative")?.with(harness::knobs::TTL, secs(3600))).await?;
        Ok(Verdict::new(outcome.title())
            .exactly("if asked for before", outcome.count("if asked for before")?, 12)
            .exactly("if not", outcome.count("if not")?, 0))
    })
    .await;
}

#[tokio::test]
async fn bloom_hides_new_books_from_the_other_instances() {
    check(async {
        let outcome = new_book(&lab("bloom")?).await?;
        Ok(Verdict::new(outcome.title()).at_least(FALSE_404S, outcome.count(FALSE_404S)?, 21))
    })
    .await;
}

#[tokio::test]
async fn a_hidden_book_appears_when_absent_expires_though_readers_keep_hitting_it() {
    check(async {
        let outcome = hidden(&lab("negative")?.with(ABSENT_TTL, secs(1))).await?;
        Ok(Verdict::new(outcome.title()).holds("it appears", outcome.time("hidden for").is_ok()))
    })
    .await;
}

#[test]
fn the_diagnosis_fits_what_was_measured() {
    let verdict = |[lookups, polls, keys, false_404s, served, turned_away]: [u64; 6], new_book| {
        let outcome = Outcome::new("5,000 bot requests")
            .figure(LOOKUPS, lookups)
            .figure("polls", polls)
            .figure(FALSE_404S, false_404s)
            .figure_in("readers", READERS_SENT, 1000)
            .figure_in("readers", SERVED, served)
            .figure_in("bot", BOT_SENT, 5000)
            .figure_in("bot", TURNED_AWAY, turned_away)
            .figure_in(LEFT, REDIS_KEYS, keys)
            .figure_in(LEFT, LOCAL_KEYS, 0);
        judge(&outcome, new_book).unwrap().to_string()
    };
    let cases = [
        verdict([5000, 0, 1000, 0, 1000, 5000], true),
        verdict([5000, 0, 6000, 0, 1000, 5000], true),
        verdict([700, 0, 1000, 0, 1000, 5000], true),
        verdict([4900, 5000, 1000, 0, 1000, 5000], true),
        verdict([0, 0, 500, 500, 500, 5000], true),
        verdict([50, 0, 20, 0, 20, 50], true),
        verdict([0, 0, 1000, 0, 1000, 0], true),
        verdict([1, 0, 1000, 0, 1000, 5000], false),
    ];
    insta::assert_snapshot!(cases.join("\n\n"));
}
