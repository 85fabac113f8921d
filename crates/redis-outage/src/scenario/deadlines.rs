//! What a short deadline costs when Redis is healthy and the machine is busy.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::join_all;
use harness::Lab;
use harness::knobs::{DEADLINE, RATE};
use harness::report::{Limit, Outcome, Value};
use kit::Link;
use tokio::time::sleep;

use super::figures::with_violations;
use super::outage::Outage;
use super::traffic::shoppers;
use super::*;
use crate::BOOKS;

const DEADLINES_MS: [u64; 6] = [1, 2, 5, 10, 25, 50];

/// Runs the service with a deadline of 1 ms. Beside it, links with other deadlines count their timeouts.
pub async fn deadlines(lab: &Lab) -> Result<Outcome> {
    let deadline = lab.knob(DEADLINE, ms(1));
    let mut outage = Outage::within_capacity(lab).await?;
    outage.launch().await?;
    let (fleet, length) = (&outage.fleet, ms(lab.sized(500, 3000, 6000)));
    let server = redis::Client::open(fleet.redis().url())?;
    let links = join_all(DEADLINES_MS.map(|limit| Link::connect(server.clone(), ms(limit)))).await;

    let mut outcome = Outcome::new(format!("a deadline of {deadline:?}; {}", outage.conditions()));
    let count_timeouts = async {
        let mut shares = Vec::new();
        let loops = std::thread::available_parallelism()?.get() * lab.sized(0, 4, 4);
        for (machine, loops) in [("under this load", 0), ("with 4 busy loops a core", loops)] {
            let end = Instant::now() + length;
            for _ in 0..loops {
                std::thread::spawn(move || while Instant::now() < end {});
            }
            shares.push((machine, join_all(links.iter().map(|link| cut_off(link, end))).await));
        }
        Ok(shares)
    };
    let load = shoppers(lab.rng(), lab.get(BOOKS));
    let (replies, shares) =
        outage.client().steady_during(lab.get(RATE), load, count_timeouts).await?;

    outcome = outcome.figure(ERRORS, replies.errors()).target(ERRORS, Limit::at_most(0));
    for (machine, shares) in shares {
        for (limit, share) in DEADLINES_MS.into_iter().zip(shares) {
            let group = format!("calls cut off {machine}");
            outcome = outcome.figure_in(&group, &format!("{limit} ms"), share);
        }
    }
    Ok(with_violations(outcome, &outage.violations(replies.iter(), false).await?)
        .figure(SENT, replies.len())
        .figure("log lines", fleet.log_lines(..)))
}

/// The share of calls that time out, of those made every few milliseconds until `end`.
async fn cut_off(link: &Link, end: Instant) -> Value {
    let (mut calls, mut timeouts) = (0_u32, 0_u32);
    while Instant::now() < end {
        let reply = link.query::<()>(&redis::cmd("PING")).await;
        calls += 1;
        timeouts += u32::from(reply.is_err_and(|error| error.is_timeout()));
        sleep(Duration::from_millis(2)).await;
    }
    Value::Percent(100.0 * f64::from(timeouts) / f64::from(calls))
}
