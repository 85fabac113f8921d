//! Five ways to lose a primary, each under load.

use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use harness::knobs::{INSTANCES, RATE};
use harness::load::{Request, seconds_between};
use harness::patience::{PATIENCE, eventually};
use harness::report::{Limit, Outcome};
use harness::servers::{Monitor, RedisServer, SentinelEvents, Topology};
use harness::{Fleet, Lab};
use redis::cmd;
use tokio::time::sleep;

use super::timeline::Timeline;
use super::*;

const FIRST_WRITE: &str = "first write, ms after +switch-master";

/// A service has recovered once this many requests in a row succeed.
const STREAK: u64 = 50;

/// Answers that are sent before the fault, and again while replication is cut.
const SOME_ANSWERS: u64 = 20;

/// What goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The primary is killed.
    Crash,
    /// The primary freezes, and thaws once the service has had time to leave it.
    Freeze,
    /// `SENTINEL FAILOVER`, with every server alive.
    Planned,
    /// Replication is cut, and then the primary is killed.
    LostWrites,
    /// The primary is killed while two sentinels are down. They come back later.
    NoMajority,
}

/// Runs students on two instances, causes `trouble`, and sees the failover through.
pub async fn failover(lab: &Lab, trouble: Trouble) -> Result<Outcome> {
    let rate = lab.knob(RATE, lab.sized(100, 300, 1000));
    let fleet = start_fleet(lab, 2).await?;
    let topology = fleet.topology()?;
    let cohort = Cohort::start(&fleet, Plan::hurried(rate), lab.rng())?;
    let mut run =
        Run { lab, topology, cohort, timeline: Timeline::default(), recordings: Vec::new() };

    run.cohort
        .until(lab.sized(ms(10_000), ms(2000), ms(2000)), |tally| tally.submitted >= SOME_ANSWERS)
        .await;
    run.cohort.run_until(lab.sized(ms(0), ms(1500), ms(2000))).await;
    let old = run.cause(trouble).await?;
    let monitor = promoted(topology, &old).await?.monitor().await?;
    let new = topology.wait_for_new_primary(&old).await?;
    let (recovered, moved) = run.watch_recovery(&fleet, &new).await?;
    run.play_out(trouble, &old).await?;

    let Run { cohort, mut timeline, recordings, .. } = run;
    let sitting = cohort.finish().await?;
    let title = format!("{}, about {rate} requests a second; {}", fleet.size(), trouble.story());
    let outcome = sitting.outcome(title, &fleet).await?;

    timeline.events =
        try_join_all(recordings.into_iter().map(SentinelEvents::finish)).await?.concat();
    let first_write = first_write(&new, monitor, &timeline, sitting.ended_at).await?;
    let yes_or_no = |yes| if yes { "yes" } else { "no" };
    let outcome = outcome
        .figure_in(AFTERWARDS, RECOVERED, yes_or_no(recovered || sitting.tally.streak >= STREAK))
        .figure_in(AFTERWARDS, MOVED, yes_or_no(moved || first_write.is_some()))
        .figure_in(AFTERWARDS, FIRST_WRITE, first_write.unwrap_or(f64::NAN))
        .target_in(AFTERWARDS, FIRST_WRITE, Limit::at_most(50.0));
    timeline.draw(outcome, &sitting, &fleet).await
}

/// Starts the variant. `wait` is more than code: its servers refuse writes when they have no replica.
pub(super) async fn start_fleet(lab: &Lab, instances: usize) -> Result<Fleet> {
    let fleet = lab.start(lab.knob(INSTANCES, instances)).await?;
    if lab.variant() == "wait" {
        let mut configure = cmd("CONFIG");
        configure.arg(&["SET", "min-replicas-to-write", "1", "min-replicas-max-lag", "2"]);
        try_join_all(fleet.servers().iter().map(|server| server.query::<()>(&configure))).await?;
    }
    Ok(fleet)
}

struct Run<'a> {
    lab: &'a Lab,
    topology: &'a Topology,
    cohort: Cohort,
    timeline: Timeline,
    recordings: Vec<SentinelEvents>,
}

impl Run<'_> {
    // ANCHOR: cause
    /// Sets a failover off, and returns the old primary.
    async fn cause(&mut self, trouble: Trouble) -> Result<RedisServer> {
        let Self { lab, topology, cohort, timeline, recordings } = self;
        let (old, absent) = (topology.primary().await?, &topology.sentinels()[1..]);
        if trouble == Trouble::NoMajority {
            try_join_all(absent.iter().map(RedisServer::kill)).await?;
        }
        let events = topology.record_events().await?;
        if trouble == Trouble::LostWrites {
            topology.cut_replication().await?;
            timeline.did("replication cut");
            let enough = cohort.look(|tally| tally.submitted) + SOME_ANSWERS;
            cohort.run_for(ms(500)).await;
            cohort.until(ms(3000), |tally| tally.submitted >= enough).await;
        }
        match trouble {
            Trouble::Freeze => old.freeze().await.map(|()| timeline.did("primary frozen"))?,
            Trouble::Planned => {
                topology.fail_over().await.map(|_| timeline.did("SENTINEL FAILOVER"))?
            }
            _ => topology.crash_primary().await.map(|_| timeline.did("primary killed"))?,
        }
        if trouble == Trouble::NoMajority {
            events.wait_for("+sdown").await?;
            cohort.run_for(lab.sized(ms(2000), ms(4000), ms(4000))).await;
            anyhow::ensure!(topology.primary().await? == old, "one sentinel failed over alone");
            try_join_all(absent.iter().map(RedisServer::restart)).await?;
            timeline.did("two sentinels back");
            recordings.push(topology.record_events().await?);
        }
        recordings.push(events);
        Ok(old)
    }
    // ANCHOR_END: cause

    /// Whether requests succeed again, and whether the service writes to `new`.
    async fn watch_recovery(&self, fleet: &Fleet, new: &RedisServer) -> Result<(bool, bool)> {
        let cap = self.lab.sized(ms(10_000), ms(1500), ms(2000));
        let enough = self.cohort.look(|tally| tally.requests) + STREAK;
        let recovers = async {
            // At a low `--rate` a streak takes a while, and that is no fault of the service.
            self.cohort.until(PATIENCE, |tally| tally.requests >= enough).await
                && self.cohort.until(cap, |tally| tally.streak >= STREAK).await
        };
        let (recovered, moved) = tokio::join!(recovers, writes_to(fleet, new, cap));
        Ok((recovered, moved?))
    }

    /// Keeps the load on for what is still to come, which a test needn't wait for.
    async fn play_out(&mut self, trouble: Trouble, old: &RedisServer) -> Result<()> {
        let until =
            |seconds: u64| self.lab.sized(ms(0), ms(seconds * 1000), ms(seconds * 1000 + 1000));
        match trouble {
            Trouble::Crash | Trouble::LostWrites => self.cohort.run_until(until(6)).await,
            Trouble::NoMajority => self.cohort.run_until(until(12)).await,
            // Sentinel demotes the old primary about 10 s after the switch.
            Trouble::Planned => self.cohort.run_until(until(15)).await,
            Trouble::Freeze => {
                self.cohort.run_until(until(6)).await;
                old.thaw().await?;
                self.timeline.did("old primary thawed");
                self.cohort.run_for(self.lab.sized(ms(500), ms(2000), ms(2000))).await;
            }
        }
        Ok(())
    }
}

impl Trouble {
    fn story(self) -> &'static str {
        match self {
            Self::Crash => "the primary is killed",
            Self::Freeze => "the primary freezes",
            Self::Planned => "a planned failover",
            Self::LostWrites => "replication is cut, and the primary is killed",
            Self::NoMajority => "the primary is killed with two sentinels down",
        }
    }
}

/// Whether `primary` is written to within `cap`. The exam is republished and read meanwhile, so
/// that a service which caches nothing else has something to write.
pub async fn writes_to(fleet: &Fleet, primary: &RedisServer, cap: Duration) -> Result<bool> {
    let changes = async || primary.info().await?.number("rdb_changes_since_last_save");
    let (start, before) = (Instant::now(), changes().await?);
    loop {
        sleep(ms(100)).await;
        if changes().await? != before {
            return Ok(true);
        }
        if start.elapsed() > cap {
            return Ok(false);
        }
        let nudge = async {
            fleet.send(republish("How caches fail, revised")).await;
            fleet.send(Request::get(EXAM)).await;
        };
        _ = tokio::time::timeout(cap, nudge).await;
    }
}

/// The replica that calls itself a primary. This comes before any sentinel announces it, and after
/// Sentinel has closed all its connections, which would end a [`Monitor`].
async fn promoted(topology: &Topology, old: &RedisServer) -> Result<RedisServer> {
    eventually("a replica to be promoted", || async {
        for node in topology.nodes().iter().filter(|&node| node != old) {
            if node.info().await.is_ok_and(|info| info.get("role") == Some("master")) {
                return Ok(Some(node.clone()));
            }
        }
        Ok(None)
    })
    .await
}

/// The milliseconds from the first `+switch-master` to the service's first write on `new`.
async fn first_write(
    new: &RedisServer,
    monitor: Monitor,
    timeline: &Timeline,
    until: SystemTime,
) -> Result<Option<f64>> {
    let switched = timeline.first("+switch-master").context("no sentinel announced the switch")?;
    let writes: Vec<String> = new.query(cmd("ACL").arg("CAT").arg("write")).await?;
    let first = monitor.finish().await?.into_iter().find(|command| {
        command.at < until && writes.iter().any(|name| name.eq_ignore_ascii_case(&command.name))
    });
    Ok(first.map(|command| seconds_between(switched, command.at) * 1000.0))
}
