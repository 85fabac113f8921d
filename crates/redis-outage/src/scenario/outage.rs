//! The shape that most scenarios share: steady load through a healthy, a faulty and a recovered phase.

use std::cell::Cell;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use bookstore::{Book, Fault};
use harness::knobs::{DEADLINE, INSTANCES, QUERY_DELAY, RATE, TTL};
use harness::load::{Client, Replies, Reply, Request, Violation};
use harness::{Fleet, Lab, Size};
use tokio::time::sleep;

use super::ms;
use super::traffic::{check_history, originals, shoppers};
use crate::{BOOKS, FAULT, LOCAL_ENTRIES, QUEUE_WAIT};

/// A fleet and its load, ready for a fault.
pub struct Outage<'a> {
    pub lab: &'a Lab,
    pub fleet: Fleet,
    originals: Vec<Book>,
}

/// What happened.
pub struct Record {
    pub replies: Replies,
    pub fault_at: SystemTime,
    pub back_at: SystemTime,
    pub ended_at: SystemTime,
    /// The time from `back_at` until the service had recovered, if it did.
    pub recovery: Option<Duration>,
}

impl<'a> Outage<'a> {
    /// Starts Redis and a database. The load will read `books` books, `rate` times a second.
    pub async fn prepare(lab: &'a Lab, books: usize, rate: usize) -> Result<Self> {
        lab.knob(RATE, rate);
        lab.knob(INSTANCES, 3);
        // Memory holds a fifth of the books at every size, or it would hide the outage.
        lab.knob(LOCAL_ENTRIES, lab.knob(BOOKS, books) / 5);
        lab.knob(TTL, Duration::from_secs(600));
        if lab.size() == Size::Test {
            // Short, or a frozen Redis would be waited for. A scenario may have chosen a shorter one.
            lab.knob(DEADLINE, lab.get(DEADLINE).min(ms(100)));
        }
        let fleet = lab.prepare().await?;
        Ok(Self { lab, originals: originals(fleet.db()).await?, fleet })
    }

    /// Like [`prepare`](Self::prepare), with a load that the database could serve alone.
    pub async fn within_capacity(lab: &'a Lab) -> Result<Self> {
        if lab.size() == Size::Test {
            lab.knob(QUEUE_WAIT, ms(30_000));
        }
        Self::prepare(lab, lab.sized(50_000, 1500, 50_000), lab.sized(60, 300, 1000)).await
    }

    /// Starts the instances.
    pub async fn launch(&mut self) -> Result<()> {
        self.fleet.launch(self.lab.get(INSTANCES)).await
    }

    /// Reads every book once. A test of many books has no time for that, and lets its load miss.
    pub async fn warm(&self) -> Result<()> {
        let books = self.lab.get(BOOKS) as u32;
        if self.lab.size() == Size::Test && books > 1000 {
            return Ok(());
        }
        self.fleet.inject(Fault::Delay(Duration::ZERO)).await?;
        self.fleet.burst(12, (0..books).map(Request::nth_book)).run().await?;
        self.fleet.inject(Fault::Delay(self.lab.get(QUERY_DELAY))).await
    }

    /// Keeps up the load while `begin` and `end` enclose the fault, and until `recovery` has ended.
    /// The fault lasts `length` from when `begin` is done.
    pub async fn run(
        &self,
        length: Duration,
        begin: impl Future<Output = Result<()>>,
        end: impl Future<Output = Result<()>>,
        recovery: impl Future<Output = Result<Option<Duration>>>,
    ) -> Result<Record> {
        let Self { lab, fleet, .. } = self;
        let (calm, length) = (ms(lab.sized(200, 1000, 2000)), lab.knob(FAULT, length));
        let (mut shoppers, sent) = (shoppers(lab.rng(), lab.get(BOOKS)), Cell::new(0_u32));
        let phases = async {
            // Without Redis at the start, there is no healthy phase.
            if fleet.redis().is_running() {
                sleep(calm).await;
            }
            let fault_at = SystemTime::now();
            begin.await?;
            let sent_before = sent.get();
            sleep(length).await;
            // A test's load backs off on a slow machine, and its verdict needs enough requests.
            let enough = lab.get(RATE) as f64 * length.as_secs_f64() * 0.75;
            for _ in 0..20 {
                if f64::from(sent.get() - sent_before) < enough {
                    sleep(length / 10).await;
                }
            }
            end.await?;
            let back_at = SystemTime::now();
            let recovery = recovery.await?;
            sleep(calm).await;
            Ok((fault_at, back_at, SystemTime::now(), recovery))
        };
        fleet.client().connect(lab.get(RATE).min(4000) / 8).await?;
        let load = |n| {
            sent.update(|sent| sent + 1);
            shoppers(n)
        };
        let (replies, (fault_at, back_at, ended_at, recovery)) =
            self.client().steady_during(lab.get(RATE), load, Box::pin(phases)).await?;
        Ok(Record { replies, fault_at, back_at, ended_at, recovery })
    }

    /// The client for steady load.
    pub fn client(&self) -> Client {
        let client = self.fleet.client();
        if self.lab.size() == Size::Test { client.backing_off_at(24) } else { client.clone() }
    }

    /// The promises that `replies` break. Replies marked as stale are allowed if `overloaded`.
    pub async fn violations(
        &self,
        replies: impl IntoIterator<Item = &Reply>,
        overloaded: bool,
    ) -> Result<Vec<Violation>> {
        let always = overloaded.then(|| SystemTime::UNIX_EPOCH..SystemTime::now());
        check_history(self.fleet.db(), &self.originals, replies, self.lab.get(TTL), always).await
    }

    /// The conditions, for a title.
    pub fn conditions(&self) -> String {
        let (rate, books) = (self.lab.get(RATE), self.lab.get(BOOKS));
        let books = harness::report::Value::from(books);
        let instances = self.lab.get(INSTANCES);
        let plural = if instances == 1 { "" } else { "s" };
        format!("{instances} instance{plural}, {rate} requests a second over {books} books")
    }
}

impl Record {
    /// The replies to the requests that were due during the fault.
    pub fn during_fault(&self) -> Replies {
        self.replies.filter(|reply| (self.fault_at..self.back_at).contains(&reply.due_at))
    }
}
