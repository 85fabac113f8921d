//! A local hit with no HTTP around it: from a key to the bytes of the reply.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bookstore::{Book, Database, Isbn};
use bytes::Bytes;
use harness::Lab;
use harness::report::{Limit, Outcome};
use kit::{Entry, Follower, FollowerSettings, KeyHash, Loader, Meter, now_ms};
use moka::sync::SegmentedCache;
use stampede::solution::{Memory, MemorySettings, Refresh};
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use super::{OURS, Rows, in_turns, median, paired_ratio};
use crate::peers::Peer;
use crate::services::book;

const CONTENDERS: [&str; 7] =
    [OURS, "amalgam", "amalgam-tuned", "multi-tier", "moka", "moka-sync", "moka-aged"];
const KEYS: u32 = 1000;
const PASSES: u32 = 200;
const ROUNDS: usize = 21;
const HOUR: Duration = Duration::from_secs(3600);

type Lookup = SegmentedCache<Isbn, Bytes, KeyHash>;

enum Cache {
    /// With the freshness check and refresh-ahead, as the solution ships.
    Ours(Memory<Isbn, Option<Book>>, Follower<Isbn>),
    Peer(Peer, &'static Database),
    /// The lookup inside ours, with no check of age or freshness.
    Lookup(Lookup),
    /// The same after one reading of the clock: the least that any check of an age can add to it.
    Aged(Lookup),
}

pub async fn measure() -> Result<Rows> {
    let fleet = Lab::for_benchmark(&redis_outage::LESSON, "none")?.prepare().await?;
    // Leaked, so that a peer's hit doesn't pay for cloning the handle that its loader would need.
    let db: &Database = Box::leak(Box::new(fleet.db().clone()));
    let mut caches = vec![Arc::new(ours(db).await)];
    for name in &CONTENDERS[1..5] {
        caches.push(Arc::new(Cache::Peer(
            Peer::connect(name, &fleet.redis().url(), Duration::from_secs(1)).await?,
            db,
        )));
    }
    caches.push(Arc::new(Cache::Lookup(lookup(db).await?)));
    caches.push(Arc::new(Cache::Aged(lookup(db).await?)));
    for cache in &caches {
        // Each peer has its own format in Redis.
        fleet.redis().flush().await?;
        cache.read_all(0, 2).await?;
    }

    let title = format!(
        "{KEYS} books in memory; paired medians of {ROUNDS} rounds. Ratios are to the faster two-level peer"
    );
    let mut rows: Rows = CONTENDERS.map(|name| (name, Outcome::new(&title))).into();
    for (threads, group) in [(1, "1 thread"), (2, "2 threads")] {
        let samples =
            in_turns(ROUNDS, &caches, async |cache| nanoseconds_per_hit(cache, threads).await)
                .await?;
        let fastest = |a: &&Vec<f64>, b: &&Vec<f64>| {
            median(a.iter().copied()).total_cmp(&median(b.iter().copied()))
        };
        let best_peer = samples[1..4].iter().min_by(fastest).unwrap_or(&samples[1]);
        for ((_, outcome), own) in rows.iter_mut().zip(&samples) {
            *outcome = outcome
                .clone()
                .figure_in(group, "ns per hit", median(own.iter().copied()))
                .figure_in(group, "ratio", paired_ratio(own, best_peer))
                .target_in(group, "ratio", Limit::at_most(0.6));
        }
    }
    Ok(rows)
}

async fn ours(db: &'static Database) -> Cache {
    let loader =
        Loader::new(move |isbn: Isbn, _| async move { Ok(Entry::new(db.book(isbn).await?, HOUR)) });
    let settings = MemorySettings { refresh: Refresh::Ahead, ..MemorySettings::keeping_for(HOUR) };
    let follower =
        FollowerSettings { max_lag: Duration::from_millis(250), patience: Duration::from_secs(1) };
    Cache::Ours(
        Memory::new(settings, Meter::default(), loader),
        Follower::start(db.clone(), follower).await,
    )
}

async fn lookup(db: &Database) -> Result<Lookup> {
    let cache =
        SegmentedCache::builder(8).max_capacity(10_000).build_with_hasher(KeyHash::default());
    for isbn in (0..KEYS).map(Isbn::nth) {
        cache.insert(isbn, book(db.clone(), isbn).await?);
    }
    Ok(cache)
}

async fn nanoseconds_per_hit(cache: &Arc<Cache>, threads: u32) -> Result<f64> {
    let mut running = JoinSet::new();
    for thread in 0..threads {
        let (cache, runtime) = (Arc::clone(cache), Handle::current());
        running.spawn_blocking(move || {
            runtime.block_on(cache.read_all(thread * KEYS / threads, PASSES))
        });
    }
    let total: Duration = running.join_all().await.into_iter().sum::<Result<_>>()?;
    Ok(total.as_nanos() as f64 / f64::from(threads * KEYS * PASSES))
}

impl Cache {
    /// Reads every key `passes` times, starting at `first`, and returns how long that took.
    async fn read_all(&self, first: u32, passes: u32) -> Result<Duration> {
        let keys: Vec<_> = (0..KEYS)
            .map(|n| Isbn::nth((first + n) % KEYS))
            .map(|isbn| (isbn, isbn.to_string()))
            .collect();
        let start = Instant::now();
        for &(isbn, ref text) in (0..passes).flat_map(|_| &keys) {
            black_box(match *self {
                Self::Ours(ref memory, ref follower) => {
                    memory.get(&isbn, follower).await?.json()?
                }
                Self::Peer(ref peer, db) => peer.get(text, move || book(db.clone(), isbn)).await?,
                Self::Lookup(ref cache) => cache.get(&isbn).context("a book was evicted")?,
                Self::Aged(ref cache) => {
                    black_box(now_ms());
                    cache.get(&isbn).context("a book was evicted")?
                }
            });
        }
        Ok(start.elapsed())
    }
}
