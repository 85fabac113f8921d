//! Turns the record of an outage into tables and charts.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use harness::load::{Broken, Latency, Reply, Violation, per_step, seconds_between};
use harness::report::{Curve, Limit, Outcome, Value};
use harness::{Fleet, Queries};

use super::outage::Record;
use super::*;

/// A reply that takes longer is of no use to whoever asked.
pub const USEFUL_WITHIN: Duration = Duration::from_secs(1);

/// The most log lines that an outage should cost an instance.
const LOG_LIMIT: u64 = 10;

const STEP: Duration = ms(250);

/// Whether `reply` was an answer, and came in time.
pub fn is_good(reply: &Reply) -> bool {
    !reply.is_error() && reply.latency() <= USEFUL_WITHIN
}

/// The latency of the reads among `replies`. A write waits for the disk, Redis or no Redis.
pub fn read_latency(replies: &[Reply]) -> Latency {
    Latency::of(replies.iter().filter(|reply| reply.request.is_read()).map(Reply::latency))
}

/// Adds how many `violations` are stale replies, and how many are worse.
pub fn with_violations(outcome: Outcome, violations: &[Violation]) -> Outcome {
    let stale = violations.iter().filter(|violation| is_stale(violation)).count();
    outcome
        .figure(STALE, stale)
        .figure(WRONG, violations.len() - stale)
        .target(STALE, Limit::at_most(0))
        .target(WRONG, Limit::at_most(0))
}

fn is_stale(violation: &Violation) -> bool {
    !matches!(violation.broken, Broken::Wrong | Broken::Lost)
}

/// Adds what every outage reports after its own figures.
pub async fn with_phases(
    outcome: Outcome,
    fleet: &Fleet,
    record: &Record,
    violations: &[Violation],
) -> Result<Outcome> {
    let Record { replies, fault_at, back_at, ended_at, recovery } = record;
    let logs = fleet.instances().iter().map(|instance| instance.log_lines(*fault_at..));
    let mut outcome = with_violations(outcome.figure(ERRORS, replies.errors()), violations)
        .figure(LOG, logs.max().unwrap_or(0))
        .figure(RECOVERY, recovery.map_or("never".into(), Value::from))
        .target(LOG, Limit::at_most(LOG_LIMIT));

    let queries = fleet.queries().await?;
    let phases = [
        (HEALTHY, replies.started_at..*fault_at),
        (DURING, *fault_at..*back_at),
        (AFTER, *back_at..*ended_at),
    ];
    for (name, span) in phases {
        let length = seconds_between(span.start, span.end);
        if length < 0.1 {
            continue;
        }
        let due = replies.filter(|reply| span.contains(&reply.due_at));
        let served = replies.count(|reply| !reply.is_error() && span.contains(&reply.received_at));
        let shed = due.count(|reply| reply.status == 503 && reply.retry_after);
        let stale = violations.iter().filter(|found| is_stale(found) && span.contains(&found.at));
        outcome = outcome
            .figure_in(name, "replies/s", (served as f64 / length).round())
            .latency_in(name, read_latency(&due))
            .figure_in(name, ERRORS, due.errors() - shed)
            .figure_in(name, SHED, shed)
            .figure_in(name, PEAK, queries.peak_in_flight(span.start, span.end))
            .figure_in(name, STALE, stale.count())
            .figure_in(name, "log lines", fleet.log_lines(span));
    }
    let span = replies.started_at..*ended_at;
    Ok(with_timeline(with_charts(outcome, replies, &queries, span), fleet, record))
}

fn with_charts(
    outcome: Outcome,
    replies: &[Reply],
    queries: &Queries,
    Range { start, end }: Range<SystemTime>,
) -> Outcome {
    let mut steps = per_step(start, end, STEP, replies.iter().map(|reply| (reply.due_at, reply)));
    // The last step is cut short, and would look like a drop.
    steps.pop();
    let curve = |value: fn(&[&Reply]) -> f64| {
        steps.iter().map(|(at, replies)| (*at, value(replies))).collect()
    };
    let slowest = curve(|replies| {
        let reads = replies.iter().filter(|reply| reply.request.is_read());
        reads.map(|reply| reply.latency().as_secs_f64() * 1000.0).fold(f64::NAN, f64::max)
    });
    let goodput = curve(|replies| {
        replies.iter().filter(|reply| is_good(reply)).count() as f64 / STEP.as_secs_f64()
    });
    let peaks = steps.iter().map(|&(at, _)| {
        let from = start + Duration::from_secs_f64(at);
        let open = queries.filter(|query| {
            query.asked_at < from + STEP && query.ended_at.is_none_or(|ended| ended >= from)
        });
        (at, open.peak_in_flight(from, from + STEP) as f64)
    });
    outcome
        .curve(Curve::over_time("Slowest read", "ms", slowest).log_y())
        .curve(Curve::over_time("Goodput", "replies within 1 s, per second", goodput))
        .curve(Curve::over_time("Database demand", "queries in flight", peaks.collect()))
}

/// Marks the fault, the recovery, and what the first instance logged, unless that was a flood.
fn with_timeline(outcome: Outcome, fleet: &Fleet, record: &Record) -> Outcome {
    let since_start = |at| seconds_between(record.replies.started_at, at);
    let mut outcome = outcome
        .mark(since_start(record.fault_at), "fault")
        .mark(since_start(record.back_at), "fault ends");
    if let Some(recovery) = record.recovery {
        outcome = outcome.mark(since_start(record.back_at + recovery), "recovered");
    }
    let instance = fleet.instance(0);
    if instance.log_lines(..) > LOG_LIMIT {
        return outcome;
    }
    for (at, line) in instance.log().into_iter().filter(|(at, _)| *at >= record.fault_at) {
        let known = ["breaker opened", "breaker closed", "lost Redis", "Redis is back"];
        if let Some(event) = known.into_iter().find(|event| line.contains(event)) {
            outcome = outcome.mark(since_start(at), event);
        }
    }
    outcome
}
