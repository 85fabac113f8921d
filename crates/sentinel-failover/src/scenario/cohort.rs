//! The load: students who arrive, and then each take a turn every so often.
//!
//! One task and one agenda drive them all, since a task and a timer for each would cost more than
//! the service does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use harness::Fleet;
use harness::load::Client;
use parking_lot::Mutex;
use rand::prelude::*;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::ms;
use super::student::Student;
use super::tally::Tally;

/// A service with this many requests unanswered won't catch up, so the load ends there.
const MAX_WAITING: usize = 30_000;

/// The shape of the load.
#[derive(Clone, Debug)]
pub struct Plan {
    /// How many students there are.
    pub students: usize,
    /// They arrive at random within this time.
    pub ramp: Duration,
    /// The time from one turn of a student to the next.
    pub think: Range<Duration>,
    /// The resolution of the charts.
    pub step: Duration,
}

impl Plan {
    /// About `rate` requests a second, from students who hardly think.
    pub fn hurried(rate: usize) -> Self {
        let students = rate.div_ceil(2);
        // At most 500 new sessions a second, or a variant that commits each alone starts with a backlog.
        let ramp = ms(2 * students as u64).max(ms(500));
        Self { students, ramp, think: ms(200)..ms(800), step: ms(250) }
    }
}

/// Students who are sitting the exam. Dropping it stops them.
pub struct Cohort {
    started_at: SystemTime,
    shared: Arc<Shared>,
    task: JoinSet<Vec<Student>>,
}

struct Shared {
    tally: Mutex<Tally>,
    over: AtomicBool,
}

/// What a cohort did.
pub struct Sitting {
    /// When it began.
    pub started_at: SystemTime,
    /// When the last reply came.
    pub ended_at: SystemTime,
    /// Its replies.
    pub tally: Tally,
    pub(super) students: Vec<Student>,
}

impl Cohort {
    /// Starts the load. Each student keeps to one instance, and all share its connections.
    pub fn start(fleet: &Fleet, plan: Plan, rng: StdRng) -> Result<Self> {
        let shared = Arc::new(Shared {
            tally: Mutex::new(Tally::new(plan.step)?),
            over: AtomicBool::new(false),
        });
        let (started_at, mut task) = (SystemTime::now(), JoinSet::new());
        let (client, instances) = (fleet.client().clone(), fleet.instances().len());
        let clock = (Instant::now(), started_at);
        // Or tokio would cut this task short after every 128 reads and writes.
        task.spawn(tokio::task::unconstrained(drive(
            client,
            instances,
            plan,
            rng,
            clock,
            Arc::clone(&shared),
        )));
        Ok(Self { started_at, shared, task })
    }

    /// Looks at the replies so far.
    pub fn look<T>(&self, at: impl FnOnce(&Tally) -> T) -> T {
        at(&self.shared.tally.lock())
    }

    /// Whether the load has ended because the service fell too far behind.
    pub fn gave_up(&self) -> bool {
        self.shared.over.load(Relaxed)
    }

    /// Waits until the replies pass `test`, for at most `cap`, and says whether they did.
    pub async fn until(&self, cap: Duration, test: impl Fn(&Tally) -> bool) -> bool {
        let start = Instant::now();
        while !self.look(&test) {
            if start.elapsed() >= cap || self.gave_up() {
                return false;
            }
            sleep(ms(10).min(cap)).await;
        }
        true
    }

    /// Lets the load run for `time`.
    pub async fn run_for(&self, time: Duration) {
        self.until(time, |_| false).await;
    }

    /// Lets the load run until it is `age` old.
    pub async fn run_until(&self, age: Duration) {
        self.run_for(age.saturating_sub(self.started_at.elapsed().unwrap_or_default())).await;
    }

    /// Sends no more requests, and waits for the replies to those under way.
    pub async fn finish(mut self) -> Result<Sitting> {
        self.shared.over.store(true, Relaxed);
        let students = self.task.join_next().await.context("the load is missing")??;
        let shared =
            Arc::into_inner(self.shared).ok_or_else(|| anyhow!("the load is still running"))?;
        let (started_at, ended_at) = (self.started_at, SystemTime::now());
        Ok(Sitting { started_at, ended_at, tally: shared.tally.into_inner(), students })
    }
}

async fn drive(
    client: Client,
    instances: usize,
    plan: Plan,
    mut rng: StdRng,
    (start, started_at): (Instant, SystemTime),
    shared: Arc<Shared>,
) -> Vec<Student> {
    let mut students: Vec<_> = (0..plan.students).map(|_| Student::new(&mut rng)).collect();
    let mut agenda: BinaryHeap<_> =
        (0..plan.students).map(|index| Reverse((plan.ramp.mul_f64(rng.random()), index))).collect();
    let (client, mut waiting) = (&client, FuturesUnordered::new());
    loop {
        let now = start.elapsed();
        if waiting.len() >= MAX_WAITING {
            shared.over.store(true, Relaxed);
        }
        if shared.over.load(Relaxed) {
            agenda.clear();
            if waiting.is_empty() {
                return students;
            }
        }
        while let Some(&Reverse((due, index))) = agenda.peek()
            && due <= now
        {
            agenda.pop();
            let (action, request) = students[index].turn(&mut rng);
            let reply = client.send_due(request.on(index % instances), started_at + due);
            waiting.push(async move { (index, due, action, reply.await) });
        }

        let next_turn = agenda.peek().map_or(Duration::MAX, |Reverse((due, _))| *due);
        tokio::select! {
            biased;
            Some((index, due, action, reply)) = waiting.next() => {
                let grade = students[index].learn(action, &reply);
                shared.tally.lock().record(due, reply.latency(), action, grade);
                // From when the turn was due, so that a slow service doesn't slow the load down.
                agenda.push(Reverse((due + rng.random_range(plan.think.clone()), index)));
            }
            () = sleep_until(start + next_turn.min(now + ms(20))) => {}
        }
    }
}
