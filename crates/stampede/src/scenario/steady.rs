//! Scenarios in which clients keep arriving.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use harness::knobs::{INSTANCES, QUERY_DELAY, RATE, TTL};
use harness::load::Replies;
use harness::report::{Curve, Limit, Outcome};
use harness::{Fleet, Lab, Queries};

use super::*;
use crate::{BETA, LEASE};

const PER_EXPIRY: &str = "loads per expiry";

/// Steady load on a warm cache whose one key expires every two seconds.
pub async fn expiry(lab: &Lab) -> Result<Outcome> {
    let ttl = lab.knob(TTL, ms(2000));
    let run = Steady::warm(lab, ttl * lab.sized(3, 5, 11) / 2).await?;

    let outcome = Outcome::new(format!(
        "{}, {} requests a second, a TTL of {ttl:?}",
        run.fleet.size(),
        lab.get(RATE)
    ))
    .figure(QUERIES, run.queries.len())
    .figure(PER_EXPIRY, run.loads_per_expiry())
    .figure(WAITED, run.waited(lab))
    .figure(OLDEST, run.replies.oldest())
    .target(PER_EXPIRY, Limit::at_most(1.0))
    .target(WAITED, Limit::at_most(0_u64))
    .target(OLDEST, Limit::at_most(ttl));
    with_replies(outcome, &run.fleet, &run.queries, &run.replies).await
}

// ANCHOR: slow_load
/// A cold cache, a 2 s query and a 1 s lock, with clients arriving all the while.
pub async fn slow_load(lab: &Lab) -> Result<Outcome> {
    let (query, lease) = (lab.knob(QUERY_DELAY, ms(2000)), lab.knob(LEASE, ms(1000)));
    let rate = lab.knob(RATE, 100);
    let fleet = lab.start(lab.knob(INSTANCES, 3)).await?;
    let Steady { fleet, replies, queries } = Steady::run(fleet, rate, query + ms(500)).await?;

    let outcome = Outcome::new(format!(
        "{}, cold cache, a query of {query:?} under a lock of {lease:?}",
        fleet.size()
    ))
    .figure(QUERIES, queries.len())
    .figure("log lines", fleet.log_lines(replies.started_at..))
    .target(QUERIES, Limit::at_most(1_u64));
    with_replies(outcome, &fleet, &queries, &replies).await
}
// ANCHOR_END: slow_load

/// `expiry` with a quicker query and a shorter TTL, once for each of several values of β.
pub async fn beta(lab: &Lab) -> Result<Outcome> {
    let (query, ttl) = (lab.knob(QUERY_DELAY, ms(40)), lab.knob(TTL, ms(1000)));
    let ttls = lab.sized(2, 6, 20);
    let mut outcome = Outcome::new(format!(
        "a query of {query:?} and a TTL of {ttl:?}, for {ttls} TTLs at each β"
    ));
    let (mut per_expiry, mut per_ttl, mut waited) = (Vec::new(), Vec::new(), Vec::new());
    for beta in [0.0, 0.25, 0.5, 1.0, 2.0, 4.0] {
        let beta = lab.knob(BETA, beta);
        if per_ttl.iter().any(|&(done, _)| done == beta) {
            break;
        }
        let run = Steady::warm(lab, ttl * ttls).await?;
        per_expiry.push((beta, run.loads_per_expiry()));
        per_ttl.push((beta, run.queries.len() as f64 / f64::from(ttls)));
        waited.push((beta, run.waited(lab) as f64));
        outcome = outcome
            .figure_in(PER_EXPIRY, &format!("β = {beta}"), run.loads_per_expiry())
            .figure_in(WAITED, &format!("β = {beta}"), run.waited(lab));
    }
    Ok(outcome
        .curve(Curve::against("Loads", "β", "loads", per_expiry).named("per expiry"))
        .curve(Curve::against("Loads", "β", "loads", per_ttl).named("per TTL"))
        .curve(Curve::against("Requests that waited", "β", "requests", waited)))
}

/// What a stretch of steady load did.
struct Steady {
    fleet: Fleet,
    replies: Replies,
    queries: Queries,
}

impl Steady {
    async fn warm(lab: &Lab, duration: Duration) -> Result<Self> {
        let rate = lab.knob(RATE, lab.sized(100, 300, 500));
        let fleet = lab.start(lab.knob(INSTANCES, 3)).await?;
        for instance in 0..fleet.instances().len() {
            fleet.send(report().on(instance)).await;
        }
        Self::run(fleet, rate, duration).await
    }

    async fn run(fleet: Fleet, rate: usize, duration: Duration) -> Result<Self> {
        fleet.client().connect(rate / 4).await?;
        let replies = fleet.client().steady(rate, duration, |_| report()).await?;
        let queries = queries_since(&fleet, replies.started_at).await?;
        Ok(Self { fleet, replies, queries })
    }

    /// Queries that overlap, directly or in a chain, belong to one expiry.
    fn loads_per_expiry(&self) -> f64 {
        let (mut expiries, mut busy_until) = (0, SystemTime::UNIX_EPOCH);
        for query in self.queries.iter() {
            expiries += u32::from(query.asked_at > busy_until);
            busy_until = busy_until.max(query.ended_at.unwrap_or_else(SystemTime::now));
        }
        self.queries.len() as f64 / f64::from(expiries.max(1))
    }

    /// Requests that got a value which was still being loaded when they were sent, and that took
    /// over a quarter of the query's time.
    fn waited(&self, lab: &Lab) -> u64 {
        let query = lab.get(QUERY_DELAY);
        self.replies.count(|reply| {
            reply.latency() > query / 4 && reply.age().is_some_and(|age| age < query)
        })
    }
}
