//! Outages during which the database could serve every request.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::{join_all, try_join_all};
use harness::knobs::{DEADLINE, INSTANCES, QUERY_DELAY, RATE};
use harness::load::{MAX_STALENESS, Reply, Request};
use harness::report::{Limit, Outcome};
use harness::servers::RedisServer;
use harness::verdict::CodeFailed;
use harness::{Lab, Size};
use tokio::time::sleep;

use super::figures::{read_latency, with_phases};
use super::outage::{Outage, Record};
use super::traffic::BEST_SELLERS;
use super::*;

const P99: &str = "p99 in the fault";
const SLOWEST: &str = "slowest in the fault";

/// Redis stops answering, and its connections stay open.
pub async fn frozen(lab: &Lab) -> Result<Outcome> {
    let (outage, baseline) = warm_with_baseline(lab).await?;
    let (redis, lookups) = (outage.fleet.redis(), Cell::new(0));
    let begin = async {
        lookups.set(lookups_so_far(redis).await?);
        redis.freeze().await
    };
    let end = async {
        redis.thaw().await?;
        lookups.set(lookups_so_far(redis).await? - lookups.get());
        Ok(())
    };
    let record =
        outage.run(ms(lab.sized(2500, 2500, 8000)), begin, end, baseline.recovery(&outage)).await?;
    // A thawed Redis runs what it was sent meanwhile, so a test can count waiting and needn't time it.
    // The count falls short of a long backlog, so an experiment goes by latency.
    let long = lab.get(QUERY_DELAY) + lab.get(DEADLINE) / 2;
    let slow =
        record.during_fault().count(|reply| reply.request.is_read() && reply.latency() > long);
    let waited = if lab.size() == Size::Test { lookups.get() } else { slow };
    baseline.report(&outage, "Redis frozen", &record, waited).await
}

/// Redis dies, and comes back empty.
pub async fn killed(lab: &Lab) -> Result<Outcome> {
    let (outage, baseline) = warm_with_baseline(lab).await?;
    let (redis, length) = (outage.fleet.redis(), ms(lab.sized(2000, 2500, 10_000)));
    let record =
        outage.run(length, redis.kill(), redis.restart(), baseline.recovery(&outage)).await?;

    // A refused connection costs nothing. Whoever outlasts the outage, or takes seconds, was queued.
    let long = lab.get(QUERY_DELAY) + Duration::from_secs(4);
    let waited = record.during_fault().count(|reply| {
        reply.request.is_read() && reply.received_at > record.back_at.min(reply.sent_at + long)
    });
    baseline.report(&outage, "Redis killed", &record, waited).await
}

/// Every reply is late, but within redis-rs's default timeout.
pub async fn slow(lab: &Lab) -> Result<Outcome> {
    let mut outage = Outage::within_capacity(lab).await?;
    outage.fleet.launch_behind_proxies(lab.get(INSTANCES)).await?;
    outage.warm().await?;
    let links = || (0..lab.get(INSTANCES)).map(|instance| outage.fleet.proxy(instance));
    let begin = async { try_join_all(links().map(|link| link.delay(ms(200)))).await.map(drop) };
    let end = async { try_join_all(links().map(|link| link.heal())).await.map(drop) };
    let record = outage.run(ms(lab.sized(1000, 2500, 6000)), begin, end, recovery(&outage)).await?;
    report(&outage, "Redis 200 ms late", &record, &[]).await
}

/// The instances start while Redis is down.
pub async fn absent_at_start(lab: &Lab) -> Result<Outcome> {
    let mut outage = Outage::within_capacity(lab).await?;
    outage.fleet.redis().kill().await?;
    let start = Instant::now();
    match outage.launch().await {
        Err(error) if error.is::<CodeFailed>() => {
            let title = title(&outage, "no Redis at first");
            return Ok(Outcome::new(title).figure("start-up", "failed").note(error.to_string()));
        }
        launched => launched?,
    }
    let (start_up, redis) = (start.elapsed(), outage.fleet.redis());
    let length = ms(lab.sized(500, 2000, 3000));
    let record = outage.run(length, async { Ok(()) }, redis.restart(), recovery(&outage)).await?;
    Ok(report(&outage, "no Redis at first", &record, &[]).await?.figure("start-up", start_up))
}

/// Redis dies, twenty books change, and Redis comes back from a snapshot.
pub async fn comeback(lab: &Lab) -> Result<Outcome> {
    let mut outage = Outage::within_capacity(lab).await?;
    outage.launch().await?;
    outage.warm().await?;
    let (fleet, changed) = (&outage.fleet, BEST_SELLERS..BEST_SELLERS + 20);
    let (mut writes, mut reads) = (Vec::new(), Vec::new());
    let read = |n| fleet.send(Request::nth_book(n));
    for n in changed.clone() {
        read(n).await;
    }
    fleet.redis().save().await?;
    let begin = async {
        fleet.redis().kill().await?;
        for n in changed.clone() {
            writes.push(fleet.send(revised(n, 0)).await);
        }
        Ok(())
    };
    let read_them_again = async {
        let recovery = recovery(&outage).await?;
        sleep(MAX_STALENESS.saturating_sub(lab.get(crate::FAULT))).await;
        reads = join_all(changed.clone().map(read)).await;
        Ok(recovery)
    };
    let length = ms(lab.sized(1000, 2000, 3000));
    let record = outage.run(length, begin, fleet.redis().restart(), read_them_again).await?;
    report(&outage, "Redis back from a snapshot", &record, &[writes, reads].concat()).await
}

async fn recovery(outage: &Outage<'_>) -> Result<Option<Duration>> {
    time_until_shared(&outage.fleet, Duration::from_secs(12)).await
}

async fn lookups_so_far(redis: &RedisServer) -> Result<u64> {
    let info = redis.info().await?;
    Ok(info.number("keyspace_hits")? + info.number("keyspace_misses")?)
}

fn title(outage: &Outage, fault: &str) -> String {
    format!("{fault}; {}", outage.conditions())
}

async fn report(
    outage: &Outage<'_>,
    fault: &str,
    record: &Record,
    extra: &[Reply],
) -> Result<Outcome> {
    let during = record.during_fault();
    let outcome = Outcome::new(title(outage, fault))
        .figure(P99, read_latency(&during).p99)
        .figure(SLOWEST, during.latency().max)
        .target(SLOWEST, Limit::at_most(outage.lab.get(QUERY_DELAY) + ms(100)))
        .target(ERRORS, Limit::at_most(0))
        .target(RECOVERY, Limit::at_most(ms(1000)));
    let violations = outage.violations(record.replies.iter().chain(extra), false).await?;
    with_phases(outcome, &outage.fleet, record, &violations).await
}

/// How the service did before anything went wrong.
struct Baseline {
    uncached_p99: Option<Duration>,
    is_shared: bool,
}

async fn warm_with_baseline(lab: &Lab) -> Result<(Outage<'_>, Baseline)> {
    let mut outage = Outage::within_capacity(lab).await?;
    outage.launch().await?;
    let is_shared = time_until_shared(&outage.fleet, Duration::from_secs(3)).await?.is_some();
    let mut uncached_p99 = None;
    // A short run has too few reads for a p99 that is worth a target.
    if lab.size() == Size::Full {
        let unread = |n| Request::nth_book(n as u32 % bookstore::BOOKS);
        let replies = outage.fleet.client().steady(lab.get(RATE), ms(1500), unread).await?;
        uncached_p99 = Some(replies.latency().p99);
    }
    outage.warm().await?;
    Ok((outage, Baseline { uncached_p99, is_shared }))
}

impl Baseline {
    /// A service that never used Redis isn't given long to use it again.
    async fn recovery(&self, outage: &Outage<'_>) -> Result<Option<Duration>> {
        if self.is_shared {
            return recovery(outage).await;
        }
        time_until_shared(&outage.fleet, Duration::ZERO).await
    }

    async fn report(
        self,
        outage: &Outage<'_>,
        fault: &str,
        record: &Record,
        waited: u64,
    ) -> Result<Outcome> {
        let reads = record.during_fault().count(|reply| reply.request.is_read());
        let outcome = report(outage, fault, record, &[])
            .await?
            .figure_in(HEALTHY, SHARED, if self.is_shared { "yes" } else { "no" })
            .figure_in(DURING, READS, reads)
            .figure_in(DURING, WAITED, waited.min(reads));
        let Some(p99) = self.uncached_p99 else { return Ok(outcome) };
        Ok(outcome
            .figure_in(HEALTHY, "uncached p99", p99)
            .target(P99, Limit::at_most(p99 + ms(10))))
    }
}
