//! Measures over HTTP, with the server on one core and the load on another.

use std::iter::repeat_n;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use harness::knobs::TTL;
use harness::load::Request;
use harness::report::{Limit, Outcome, Value};
use harness::{Fleet, Lab};
use stampede::scenario::{PATH, report};
use tokio::process::Command;

use super::{OURS, Rows, in_turns, median, paired_ratio, variant};
use crate::services::{OUTAGE, STAMPEDE};

const CONTENDERS: [&str; 5] = ["bare", OURS, "amalgam", "multi-tier", "moka"];
const CONNECTIONS: usize = 64;
const REQUESTS: usize = 10_000;
const ROUNDS: usize = 41;

pub async fn cpu_per_hit() -> Result<Rows> {
    let title =
        format!("{ROUNDS} rounds of {REQUESTS} hits on {CONNECTIONS} connections; paired medians");
    let mut rows: Rows = CONTENDERS.map(|name| (name, Outcome::new(&title))).into();
    let cores = Cores::find()?;
    for (route, ours, request) in
        [("the report", STAMPEDE, report()), ("a book", OUTAGE, Request::nth_book(0))]
    {
        let mut fleets = Vec::new();
        for name in CONTENDERS {
            let fleet = cores.start_apart(variant(name, ours)).await?;
            hammer(&fleet, &request, REQUESTS).await?;
            fleets.push(fleet);
        }
        let samples = in_turns(ROUNDS, &fleets, async |fleet| {
            let before = cpu_nanoseconds(fleet).await?;
            hammer(fleet, &request, REQUESTS).await?;
            Ok((cpu_nanoseconds(fleet).await? - before) / 1000.0 / REQUESTS as f64)
        })
        .await?;
        for ((_, outcome), own) in rows.iter_mut().zip(&samples) {
            *outcome = outcome
                .clone()
                .figure_in(route, "µs of CPU per request", median(own.iter().copied()))
                .figure_in(route, "ratio to bare", paired_ratio(own, &samples[0]))
                .target_in(route, "ratio to bare", Limit::at_most(1.06));
        }
    }
    cores.release().await?;
    Ok(rows)
}

pub async fn generator() -> Result<Rows> {
    let cores = Cores::find()?;
    let fleet = cores.start_apart("bare").await?;
    let url =
        format!("http://{}{PATH}", fleet.instance(0).address().context("the instance is down")?);
    let samples = in_turns(7, &["wrk", OURS], async |&name| {
        if name == OURS { hammer(&fleet, &report(), 100_000).await } else { wrk(&url).await }
    })
    .await?;
    cores.release().await?;

    let row = |own: &Vec<f64>| {
        Outcome::new(format!("the bare handler, {CONNECTIONS} connections, one core each for the server and the load; `solution` is our generator"))
            .figure("requests a second", Value::Count(median(own.iter().copied()) as u64))
            .figure("ratio to wrk", paired_ratio(own, &samples[0]))
            .target("ratio to wrk", Limit::at_least(0.5))
    };
    Ok(["wrk", OURS].into_iter().zip(samples.iter().map(row)).collect())
}

/// Sends `request` as fast as it is answered, and returns the rate.
async fn hammer(fleet: &Fleet, request: &Request, count: usize) -> Result<f64> {
    let start = Instant::now();
    let replies = fleet.burst(CONNECTIONS, repeat_n(request.clone(), count)).run().await?;
    ensure!(replies.count(|reply| reply.status == 200) == count as u64, "some requests failed");
    Ok(count as f64 / start.elapsed().as_secs_f64())
}

async fn wrk(url: &str) -> Result<f64> {
    let output = Command::new("wrk")
        .args(["-t1", "-d1s", &format!("-c{CONNECTIONS}"), url])
        .output()
        .await
        .context("can't run wrk")?;
    let text = String::from_utf8(output.stdout)?;
    Ok(text
        .lines()
        .find_map(|line| line.strip_prefix("Requests/sec:"))
        .context("wrk gave no rate")?
        .trim()
        .parse()?)
}

/// The CPU time of all the threads of the fleet's one instance.
async fn cpu_nanoseconds(fleet: &Fleet) -> Result<f64> {
    let pid = fleet.instance(0).pid().await.context("the instance is down")?;
    let of_thread = |thread: std::io::Result<std::fs::DirEntry>| {
        let line = std::fs::read_to_string(thread?.path().join("schedstat"))?;
        Ok(line.split(' ').next().unwrap_or_default().parse::<f64>()?)
    };
    std::fs::read_dir(format!("/proc/{pid}/task"))?.map(of_thread).sum()
}

/// The cores that this process may use, as `taskset` lists them.
struct Cores(String);

impl Cores {
    fn find() -> Result<Self> {
        let status =
            std::fs::read_to_string("/proc/self/status").context("this measure needs Linux")?;
        let list = status
            .lines()
            .find_map(|line| line.strip_prefix("Cpus_allowed_list:"))
            .unwrap_or_default()
            .trim();
        ensure!(list.contains(['-', ',']), "this measure needs two cores");
        Ok(Self(list.to_owned()))
    }

    /// Starts one instance on the first core, and moves this process to the last.
    async fn start_apart(&self, variant: &str) -> Result<Fleet> {
        let mut cores = self.0.split(['-', ',']);
        pin(cores.next().unwrap_or_default()).await?;
        let lesson = if variant == STAMPEDE { &stampede::LESSON } else { &redis_outage::LESSON };
        let fleet = Lab::for_benchmark(lesson, variant)?
            .with(TTL, std::time::Duration::from_secs(3600))
            .start(1)
            .await?;
        pin(cores.next_back().unwrap_or_default()).await?;
        Ok(fleet)
    }

    async fn release(self) -> Result<()> {
        pin(&self.0).await
    }
}

async fn pin(cores: &str) -> Result<()> {
    let output = Command::new("taskset")
        .args(["-apc", cores, &std::process::id().to_string()])
        .output()
        .await
        .context("can't run taskset")?;
    ensure!(output.status.success(), "taskset failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
