//! Steady load on the warm set, and what it asks of the database.

use std::sync::LazyLock;
use std::thread::available_parallelism;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use bookstore::{Isbn, QueryRecord};
use harness::knobs::{DEADLINE, POOL, QUERY_DELAY, RATE, TTL};
use harness::load::{Catalogue, Latency, Replies, Reply, Request, per_step};
use harness::report::{Curve, Limit, Outcome, Value};
use harness::{Fleet, Lab, Queries, Size};
use rand::RngExt;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::*;
use crate::{WARM_BOOKS, max_age};

/// 2,000 requests a second over 5,000 books with a TTL of 60 s. Every size keeps this.
const REQUESTS_PER_BOOK_PER_TTL: f64 = 24.0;

const PEAK: &str = "peak books/s";
/// 90 books a second, for 5,000 books and a TTL of 60 s.
const TARGET_WARM_SETS_PER_TTL: f64 = 1.08;

/// Tests run side by side, and more than two loads for each core would make each other's replies late.
static LOAD_SLOTS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(2 * available_parallelism().map_or(1, usize::from)));

/// Requests for the best sellers, each as likely as the next.
pub struct Traffic<'a> {
    lab: &'a Lab,
    /// The nominal TTL.
    pub ttl: Duration,
    books: usize,
    rate: usize,
    _slot: SemaphorePermit<'static>,
}

impl<'a> Traffic<'a> {
    /// Sets the lab's knobs for its size, and waits for a free slot. Call it before starting the fleet.
    pub async fn scaled_for(lab: &'a Lab) -> Result<Self> {
        // No scenario here slows Redis down, so a missed deadline could only be a busy machine.
        lab.knob(DEADLINE, Duration::from_secs(20));
        let ttl = lab.knob(TTL, Duration::from_secs(lab.sized(4, 6, 60)));
        // In a test, few enough for a busy laptop to keep up, and too many for jitter to fail by chance.
        let books = lab.knob(WARM_BOOKS, lab.sized(60, 250, 5000));
        let rate = REQUESTS_PER_BOOK_PER_TTL * books as f64 / ttl.as_secs_f64();
        let rate = lab.knob(RATE, (rate.ceil() as usize).min(100_000));
        Ok(Self { lab, ttl, books, rate, _slot: LOAD_SLOTS.acquire().await? })
    }

    /// Sends requests for `duration`, to one `instance` or else to all in turn.
    pub async fn run(
        &self,
        fleet: &Fleet,
        duration: Duration,
        instance: Option<usize>,
    ) -> Result<Outcome> {
        let mut rng = self.lab.rng();
        let request = |_| {
            let isbn = Isbn::nth(rng.random_range(0..self.books as u32));
            Request { instance, ..Request::book(isbn) }
        };
        let misses_before = fleet.stats().await?.cache_misses;
        let window = self.ttl / 10;
        let (replies, stall) = tokio::try_join!(
            fleet.client().steady(self.rate, duration, request),
            longest_stall(fleet, duration, window / 4)
        )?;
        // Either would squeeze the reads of several windows into one, through no fault of the service.
        for (who, lag) in [("the load generator", replies.generator_lag()), ("a server", stall)] {
            ensure!(
                lag < window,
                "{who} fell {lag:.1?} behind, and reads are counted in windows of {window:?}; this \
                 machine is too busy for {} requests a second with a TTL of {:?}",
                self.rate,
                self.ttl
            );
        }

        let waited = fleet.stats().await?.cache_misses - misses_before;
        let queries = fleet.queries().await?;
        let catalogue = Catalogue::behind(&replies, fleet.db()).await?;
        let correct = replies.count(|reply| catalogue.matches(reply) && was_read(reply, &queries));
        let outcome = Outcome::new(format!(
            "{}, {} warm books, a TTL of {:?}, {} requests a second",
            fleet.size(),
            Value::from(self.books),
            self.ttl,
            Value::from(self.rate)
        ));
        Ok(self
            .with_demand(outcome, &queries, &replies, duration)
            .figure(OLDEST, replies.oldest())
            .figure(WAITED, waited)
            .latency_in(CLIENTS, replies.latency())
            .figure_in(CLIENTS, "slowest", replies.latency().max)
            .figure_in(CLIENTS, ERRORS, replies.errors())
            .figure_in(CLIENTS, CORRECT, correct)
            .figure_in(CLIENTS, SENT, replies.len())
            .curve(self.latency(&replies, duration))
            .target(OLDEST, Limit::at_most(max_age(self.ttl)))
            .target(WAITED, Limit::at_most(0_u64))
            .note(format!(
                "Each instance has {} database connections, and a query keeps one for {} ms.",
                self.lab.get(POOL),
                self.lab.get(QUERY_DELAY).as_millis()
            )))
    }

    fn with_demand(
        &self,
        outcome: Outcome,
        all: &Queries,
        replies: &Replies,
        duration: Duration,
    ) -> Outcome {
        let start = replies.started_at;
        let queries = all.during(start..);
        let per_second = |weight: fn(&QueryRecord) -> u64| {
            queries.per_second(start, start + duration, self.step(), weight)
        };
        let books = per_second(|query| query.demand.books());
        let peak = books.iter().map(|&(_, books)| books).fold(0.0, f64::max);
        let (most, began_at) = busiest(&queries, self.ttl / 10).unwrap_or((0, start));
        let outstanding = replies.filter(|reply| {
            reply.received_at > began_at && reply.due_at < began_at + self.ttl / 10
        });

        let outcome = outcome
            .figure(PEAK, peak)
            .figure(SHARE, Value::Percent(100.0 * most as f64 / self.books as f64))
            .figure(BOOKS, queries.books())
            .figure(QUERIES, queries.len())
            .figure_in(TIMING, WARM_UP_BOOKS, all.during(..start).books())
            .figure_in(TIMING, BUSIEST_AT, began_at.duration_since(start).unwrap_or_default())
            .figure_in(TIMING, BUSIEST_LATENCY, outstanding.latency().max)
            .curve(Curve::over_time("Books read", "books a second", books))
            .curve(Curve::over_time("Queries", "queries a second", per_second(|_| 1)))
            .target(SHARE, Limit::at_most(Value::Percent(20.0)));
        if self.lab.size() != Size::Full {
            return outcome;
        }
        let target = TARGET_WARM_SETS_PER_TTL * self.books as f64 / self.ttl.as_secs_f64();
        outcome.target(PEAK, Limit::at_most(target.round()))
    }

    fn latency(&self, replies: &Replies, duration: Duration) -> Curve {
        let times = replies.iter().map(|reply| (reply.due_at, reply.latency()));
        let steps = per_step(replies.started_at, replies.started_at + duration, self.step(), times);
        let p99 = |(at, times)| (at, Latency::of(times).p99.as_secs_f64() * 1000.0);
        Curve::over_time("Latency", "p99, ms", steps.into_iter().map(p99).collect()).log_y()
    }

    /// The width of a point on a curve: a second, unless the TTL is too short to show its shape.
    fn step(&self) -> Duration {
        (self.ttl / 18).min(Duration::from_secs(1))
    }
}

/// The longest that Redis and the instances take to answer what needs no work, asked after each `pause`.
async fn longest_stall(fleet: &Fleet, duration: Duration, pause: Duration) -> Result<Duration> {
    let (began, mut longest) = (Instant::now(), Duration::ZERO);
    while began.elapsed() + pause < duration {
        tokio::time::sleep(pause).await;
        let asked_at = Instant::now();
        fleet.stats().await?;
        if fleet.redis().is_running() {
            fleet.redis().query::<()>(&redis::cmd("PING")).await?;
        }
        longest = longest.max(asked_at.elapsed());
    }
    Ok(longest)
}

/// The most books asked for in any `window`, and when that one began.
pub fn busiest(queries: &[QueryRecord], window: Duration) -> Option<(u64, SystemTime)> {
    let (mut first, mut books) = (0, 0);
    let windows = queries.iter().map(|query| {
        books += query.demand.books();
        while queries[first].asked_at + window <= query.asked_at {
            books -= queries[first].demand.books();
            first += 1;
        }
        (books, queries[first].asked_at)
    });
    windows.max_by_key(|&(books, began_at)| (books, std::cmp::Reverse(began_at)))
}

/// Whether a query was under way at the time in the reply's stamp. A new stamp on an old value isn't.
fn was_read(reply: &Reply, queries: &[QueryRecord]) -> bool {
    let Some(stamp) = reply.stamp() else { return false };
    let from = SystemTime::UNIX_EPOCH + Duration::from_millis(stamp.read_at_ms);
    let asked = queries.partition_point(|query| query.asked_at <= from + Duration::from_millis(1));
    queries[..asked].iter().rev().any(|query| query.ended_at.is_none_or(|end| end >= from))
}
