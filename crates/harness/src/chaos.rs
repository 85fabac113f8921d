//! Random faults, for a fleet under load. The seed fixes the faults and their order, not their timing.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use rand::prelude::*;
use redis::cmd;
use tokio::time::{Instant, sleep};

use crate::Fleet;
use crate::figures::ERRORS;
use crate::knobs::Knob;
use crate::load::{Reply, Violation};
use crate::report::{Limit, Outcome};
use crate::servers::Topology;
use crate::verdict::Verdict;

/// How long new faults keep coming.
pub const LENGTH: Knob<Duration> =
    Knob::millis("chaos-ms", "How long random faults keep coming", 1..=3_600_000, 10_000);

/// The figure that counts the violations in the history.
pub const BROKEN: &str = "broken promises";

/// Something that goes wrong, and is put right a moment later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// Redis dies and comes back empty. Under Sentinel, a replica is promoted.
    Kill,
    /// Redis freezes. Under Sentinel, it thaws once a replica has been promoted.
    Freeze,
    /// Redis loses every key.
    Flush,
    /// Redis comes back from an old snapshot. Under Sentinel, a replica that is behind is promoted.
    Rewind,
    /// `SENTINEL FAILOVER`.
    Failover,
    /// Redis closes every client's connection.
    Disconnect,
    /// One instance's link is cut.
    CutLink,
    /// One instance's link swallows everything.
    SwallowLink,
    /// One instance's link is slow.
    SlowLink,
    /// One instance is killed, and restarted.
    KillInstance,
    /// One instance is paused.
    PauseInstance,
}

/// One trouble that was inflicted.
#[derive(Clone, Debug)]
pub struct Episode {
    /// What happened.
    pub trouble: Trouble,
    /// The instance that it happened to, if it is about one.
    pub instance: usize,
    /// From just before it began until it had been put right.
    pub span: Range<SystemTime>,
}

/// Troubles Redis and, at the same time, the instances and their links, for `length`.
/// Everything is healthy again when it returns.
///
/// Launch the fleet behind proxies if it has no sentinels, or its links are spared.
pub async fn inflict(fleet: &Fleet, rng: &mut StdRng, length: Duration) -> Result<Vec<Episode>> {
    use Trouble::*;
    let (mut on_redis, mut on_instances) =
        (vec![Kill, Freeze, Flush, Rewind], vec![KillInstance, PauseInstance]);
    on_redis.push(if fleet.topology().is_ok() { Failover } else { Disconnect });
    if fleet.has_proxies() {
        on_instances.extend([CutLink, SwallowLink, SlowLink]);
    } else if fleet.topology().is_ok() {
        on_redis.push(Disconnect);
    }
    let end = Instant::now() + length;
    let (mut episodes, others) = tokio::try_join!(
        one_after_another(fleet, on_redis, StdRng::from_rng(rng), end),
        one_after_another(fleet, on_instances, StdRng::from_rng(rng), end),
    )?;
    episodes.extend(others);
    episodes.sort_by_key(|episode| episode.span.start);
    Ok(episodes)
}

async fn one_after_another(
    fleet: &Fleet,
    mut troubles: Vec<Trouble>,
    mut rng: StdRng,
    end: Instant,
) -> Result<Vec<Episode>> {
    let mut episodes = Vec::new();
    loop {
        // Dealt like cards, so that even a short run meets most of them.
        troubles.shuffle(&mut rng);
        for &trouble in &troubles {
            sleep(Duration::from_millis(rng.random_range(100..600))).await;
            let instance = rng.random_range(0..fleet.instances().len());
            // Both sides of the second for which an old value may be served.
            let hold = Duration::from_millis(rng.random_range(100..1800));
            let start = SystemTime::now();
            Box::pin(trouble.inflict(fleet, instance, hold)).await?;
            episodes.push(Episode { trouble, instance, span: start..SystemTime::now() });
            if Instant::now() >= end {
                return Ok(episodes);
            }
        }
    }
}

impl Trouble {
    async fn inflict(self, fleet: &Fleet, index: usize, hold: Duration) -> Result<()> {
        let (redis, instance) = (fleet.redis(), fleet.instance(index));
        match (self, fleet.topology()) {
            (Self::Kill | Self::Freeze | Self::Rewind | Self::Failover, Ok(topology)) => {
                self.fail_over(topology, hold).await
            }
            (Self::Failover, Err(no_sentinels)) => Err(no_sentinels),
            (Self::Kill, _) => between(redis.kill(), hold, redis.restart()).await,
            (Self::Freeze, _) => between(redis.freeze(), hold, redis.thaw()).await,
            (Self::Rewind, _) => between(redis.save(), hold, redis.restart()).await,
            (Self::Flush | Self::Disconnect, topology) => {
                let primary = match topology {
                    Ok(topology) => topology.primary().await?,
                    Err(_) => redis.clone(),
                };
                if self == Self::Flush {
                    return primary.flush().await;
                }
                primary.query(cmd("CLIENT").arg(&["KILL", "TYPE", "normal"])).await
            }
            (Self::CutLink, _) => {
                between(fleet.proxy(index).cut(), hold, fleet.proxy(index).heal()).await
            }
            (Self::SwallowLink, _) => {
                between(fleet.proxy(index).swallow(), hold, fleet.proxy(index).heal()).await
            }
            (Self::SlowLink, _) => {
                between(fleet.proxy(index).delay(hold / 10), hold, fleet.proxy(index).heal()).await
            }
            (Self::KillInstance, _) => between(instance.kill(), hold / 4, instance.restart()).await,
            (Self::PauseInstance, _) => between(instance.freeze(), hold, instance.thaw()).await,
        }
    }

    async fn fail_over(self, topology: &Topology, hold: Duration) -> Result<()> {
        let old = topology.primary().await?;
        match self {
            Self::Freeze => old.freeze().await?,
            Self::Failover => _ = topology.fail_over().await?,
            Self::Rewind => between(topology.stall_replication(), hold, old.kill()).await?,
            _ => old.kill().await?,
        }
        topology.wait_for_new_primary(&old).await?;
        topology.recover().await
    }
}

async fn between(
    begin: impl Future<Output = Result<()>>,
    hold: Duration,
    end: impl Future<Output = Result<()>>,
) -> Result<()> {
    begin.await?;
    sleep(hold).await;
    end.await
}

/// The figures of a run. A request that got no reply from a killed instance is no error.
pub fn outcome(
    fleet: &Fleet,
    episodes: &[Episode],
    replies: &[Reply],
    violations: &[Violation],
) -> Outcome {
    let met_a_death = |reply: &Reply| {
        let overlaps = |Episode { trouble, instance, span }: &Episode| {
            (*trouble, *instance) == (Trouble::KillInstance, reply.instance)
                && span.start <= reply.received_at
                && reply.sent_at <= span.end
        };
        reply.status == 0 && episodes.iter().any(overlaps)
    };
    let errors: Vec<_> =
        replies.iter().filter(|reply| reply.is_error() && !met_a_death(reply)).collect();
    let answered = replies.iter().filter(|reply| !reply.is_error());
    let (reads, writes): (Vec<_>, Vec<_>) = answered.partition(|reply| reply.request.is_read());

    let outcome = Outcome::new(format!("{}, random faults under reads and writes", fleet.size()))
        .figure(BROKEN, violations.len())
        .figure(ERRORS, errors.len())
        .figure("faults", episodes.len())
        .figure("reads", reads.len())
        .figure("writes", writes.len())
        .target(BROKEN, Limit::at_most(0))
        .target(ERRORS, Limit::at_most(0));
    let first_violation = violations.first().map(|first| (first.at, first.evidence.clone()));
    let first_error = errors.first().map(|first| (first.due_at, first.to_string()));
    first_violation.into_iter().chain(first_error).fold(outcome, |outcome, (at, evidence)| {
        let earlier = episodes.iter().rev().filter(|episode| episode.span.start <= at);
        let troubles: Vec<_> = earlier.take(3).map(|episode| episode.trouble).collect();
        outcome.note(format!("{evidence} (the latest faults were {troubles:?})"))
    })
}

/// Judges an [`outcome`]: no promise broken and no error, in a run that did read and write.
pub fn judge(outcome: &Outcome, seed: u64) -> Result<Verdict> {
    let evidence = outcome.notes().join("\n");
    Ok(Verdict::new(format!("{}, seed {seed}", outcome.title()))
        .at_most(BROKEN, outcome.count(BROKEN)?, 0)
        .because(&evidence)
        .at_most(ERRORS, outcome.count(ERRORS)?, 0)
        .because(&evidence)
        .at_least("reads", outcome.count("reads")?, 1)
        .at_least("writes", outcome.count("writes")?, 1))
}
