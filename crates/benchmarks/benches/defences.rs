//! Each defence's hot path: `cargo bench -p cachelab-benchmarks --features criterion`.

#![expect(clippy::unwrap_used, reason = "a benchmark that can't be set up should stop")]

use std::convert::Infallible;
use std::hint::black_box;
use std::time::Duration;

use avalanche::solution::{Jitter, Schedule};
use bookstore::{Book, Isbn};
use criterion::Criterion;
use harness::servers::RedisServer;
use kit::*;
use penetration::solution::{Bloom, Gate, GateSettings, KeySource, Lifetimes, Sizing};
use redis_outage::solution::{
    Breaker, BreakerSettings, Bulkhead, BulkheadSettings, Guarded, or_stale,
};
use sentinel_failover::solution::{BatchSettings, Batcher};
use stampede::solution::*;
use tokio::runtime::Runtime;

const HOUR: Duration = Duration::from_secs(3600);
const FOLLOWING: FollowerSettings =
    FollowerSettings { max_lag: Duration::from_millis(950), patience: HOUR };

fn main() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let _inside = runtime.enter();
    without_waiting(&mut criterion);
    in_this_process(&mut criterion, &runtime);
    through_redis(&mut criterion, &runtime);
    criterion.final_summary();
}

fn read(isbn: Isbn) -> Stamped<Book> {
    let value = Book { isbn, title: "Book".into(), price_cents: 499, category_id: 1 };
    Stamped { value, stamp: Stamp { version: 1, read_at_ms: now_ms() } }
}

fn source() -> Loader<Isbn, Book> {
    Loader::new(async |isbn, _| Ok(Entry::new(read(isbn), HOUR)))
}

fn without_waiting(criterion: &mut Criterion) {
    let (isbn, mut rng) = (Isbn::nth(42), rand::rng());
    let entry = Entry::new(read(isbn), HOUR);
    let bytes = entry.encode().unwrap();
    let bloom = Bloom::new(50_000, 0.01).unwrap();
    (0..50_000).for_each(|n| _ = bloom.insert(&Isbn::nth(n)));
    let (jitter, schedule) =
        (Jitter::around(HOUR, 0.2).unwrap(), Schedule::new(5000, HOUR).unwrap());
    let (breaker, lifetimes) = (
        Breaker::new("Redis", BreakerSettings::default()),
        Lifetimes { found: HOUR, absent: HOUR },
    );

    criterion
        .bench_function("clock", |b| b.iter(now_ms))
        .bench_function("entry/encode", |b| b.iter(|| entry.encode()))
        .bench_function("entry/decode", |b| {
            b.iter(|| Entry::<Book>::decode(black_box(&bytes), HOUR))
        })
        .bench_function("refresh/ahead", |b| {
            b.iter(|| Refresh::Ahead.is_due(black_box(&entry), HOUR))
        })
        .bench_function("refresh/xfetch", |b| {
            b.iter(|| Refresh::XFetch { beta: 1.0 }.is_due(black_box(&entry), HOUR))
        })
        .bench_function("validate", |b| b.iter(|| black_box("978-1-00-000042-9").parse::<Isbn>()))
        .bench_function("bloom/present", |b| b.iter(|| bloom.may_contain(black_box(&isbn))))
        .bench_function("negative", |b| {
            b.iter(|| lifetimes.entry::<Book>(Stamped { value: None, stamp: entry.stamp() }))
        })
        .bench_function("jitter", |b| b.iter(|| jitter.draw(&mut rng)))
        .bench_function("schedule", |b| b.iter(|| schedule.slice(schedule.turn_at(now_ms()))))
        .bench_function("breaker", |b| b.iter(|| breaker.admit().map(|pass| pass.record(true))));
}

fn in_this_process(criterion: &mut Criterion, runtime: &Runtime) {
    let (isbn, unknown) = (Isbn::nth(42), Isbn::nth(99_999_999));
    let memory = Memory::new(MemorySettings::keeping_for(HOUR), Meter::default(), source());
    let follower = runtime.block_on(Follower::start(Unchanging, FOLLOWING));
    let settings = GateSettings {
        sizing: Sizing::default(),
        max_age: HOUR,
        first_wait: HOUR,
        follower: FOLLOWING,
    };
    let gate = runtime.block_on(Gate::start(Unchanging, settings)).unwrap();
    let (flights, bulkhead) =
        (SingleFlight::new(1), Bulkhead::new(BulkheadSettings::with_slots(1)));
    let settings = BatchSettings { size: 1, at_once: 1, spacing: Duration::ZERO, max_run: HOUR };
    let batcher = Batcher::new(settings, async |inputs: Vec<u32>| Ok(inputs));

    criterion
        .bench_function("memory/hit", |b| b.to_async(runtime).iter(|| memory.get(&isbn, &follower)))
        .bench_function("stale-if-error/hit", |b| {
            b.to_async(runtime).iter(|| or_stale(&memory, &isbn, &follower, HOUR))
        })
        .bench_function("follower/floor", |b| b.to_async(runtime).iter(|| follower.floor(&isbn)))
        .bench_function("gate/absent", |b| b.to_async(runtime).iter(|| gate.admit(&unknown)))
        .bench_function("single-flight", |b| {
            b.to_async(runtime).iter(|| flights.join(isbn, async { Ok(1) }))
        })
        .bench_function("bulkhead", |b| b.to_async(runtime).iter(|| bulkhead.enter()))
        .bench_function("batcher", |b| b.to_async(runtime).iter(|| batcher.call(1)));
}

fn through_redis(criterion: &mut Criterion, runtime: &Runtime) {
    let redis = runtime.block_on(RedisServer::start()).unwrap();
    let link = runtime.block_on(redis.link(HOUR)).unwrap();
    let keys = Keyspace { prefix: "cachelab:book:".into(), max_age: HOUR };
    let shared = Shared { link: link.clone(), keys: keys.clone() };
    let lock = LockSettings { length: HOUR, patience: HOUR, give_up: GiveUp::Refuse };
    let lease = Lease::around(
        Quorum::new([link]),
        keys,
        LeaseSettings { length: HOUR, max_load: HOUR },
        source(),
    );

    let mut new_keys = (1..).map(Isbn::nth);
    for (name, loader) in [
        ("shared", shared.clone().around(source())),
        (
            "guarded",
            Guarded::new(shared.clone(), Breaker::new("Redis", BreakerSettings::default()))
                .around(source()),
        ),
        ("lock", Lock::around(shared, lock, source())),
        ("lease", runtime.block_on(lease)),
    ] {
        criterion
            .bench_function(&format!("{name}/hit"), |b| {
                b.to_async(runtime).iter(|| loader.load(Isbn::nth(0), Stamp::ANY))
            })
            .bench_function(&format!("{name}/miss"), |b| {
                b.to_async(runtime).iter(|| loader.load(new_keys.next().unwrap(), Stamp::ANY))
            });
    }
}

/// 50,000 books to which nothing happens.
#[derive(Clone)]
struct Unchanging;

impl ChangeLog for Unchanging {
    type Error = Infallible;

    async fn after(&self, _: u64) -> Result<Vec<Change>, Infallible> {
        Ok(Vec::new())
    }
}

impl KeySource<Isbn> for Unchanging {
    async fn count(&self) -> Result<u64, Infallible> {
        Ok(50_000)
    }

    async fn scan(&self, visit: impl Fn(Isbn) + Send) -> Result<(), Infallible> {
        (0..50_000).map(Isbn::nth).for_each(visit);
        Ok(())
    }
}
