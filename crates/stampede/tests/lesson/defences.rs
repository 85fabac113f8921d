//! The defences on their own, with keys and loaders that aren't the bookstore's.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::future::join_all;
use harness::servers::RedisServer;
use kit::{Entry, LoadError, Loader, Meter, Stamp, Stamped, now_ms};
use rand::prelude::*;
use stampede::solution::*;
use tokio::sync::Notify;

use crate::*;

const HOUR: Duration = secs(3600);

fn entry<V>(value: V, age: Duration, ttl: Duration) -> Entry<V> {
    let stamp = Stamp { version: 1, read_at_ms: now_ms() - age.as_millis() as u64 };
    Entry::new(Stamped { value, stamp }, ttl)
}

#[tokio::test]
async fn other_keys_are_served_while_one_load_is_held() -> Result<()> {
    let redis = RedisServer::start().await?;
    let quorum = Quorum::new([redis.link(secs(20)).await?]);
    let started = Arc::new(Notify::new());
    let source = Loader::with(Arc::clone(&started), |started, key: u32, _| async move {
        if key == 0 {
            started.notify_one();
            std::future::pending::<()>().await;
        }
        Ok(entry(key, Duration::ZERO, HOUR))
    });
    let keys = Keyspace { prefix: "cachelab:number:".into(), max_age: HOUR };
    let lease =
        Lease::around(quorum, keys, LeaseSettings { length: HOUR, max_load: HOUR }, source).await;
    let cache = Memory::new(
        MemorySettings { max_wait: HOUR, ..MemorySettings::keeping_for(HOUR) },
        Meter::default(),
        lease,
    );

    let others = async {
        started.notified().await;
        join_all((1..100).map(async |key| {
            cache.get(&key, Stamp::ANY).await.is_ok_and(|entry| *entry.value() == key)
        }))
        .await
    };
    tokio::select! {
        held = cache.get(&0, Stamp::ANY) => panic!("the held load ended: {held:?}"),
        right = tokio::time::timeout(secs(60), others) => assert_eq!(right?, [true; 99]),
    }
    Ok(())
}

#[tokio::test]
async fn a_panic_reaches_every_waiter_and_is_then_forgotten() {
    let flights = SingleFlight::<u32, u32>::new(10);
    let waiters: Vec<_> = (0..5).map(|_| flights.join(1, async { panic!("on purpose") })).collect();
    assert!(
        join_all(waiters).await.iter().all(|result| matches!(result, Err(LoadError::Panicked)))
    );
    assert!(matches!(flights.join(1, async { Ok(7) }).await, Ok(7)));
}

#[tokio::test]
async fn flights_are_bounded() {
    let flights = SingleFlight::<u32, u32>::new(1);
    let (first, joined, refused) = (
        flights.join(1, async { Ok(1) }),
        flights.join(1, async { Ok(2) }),
        flights.join(2, async { Ok(3) }),
    );
    assert!(matches!(
        tokio::join!(first, joined, refused),
        (Ok(1), Ok(1), Err(LoadError::Overloaded))
    ));
}

#[tokio::test]
async fn a_load_slower_than_its_ttl_is_an_error_and_not_an_old_value() {
    let source = Loader::new(|key: u32, _| async move { Ok(entry(key, secs(2), secs(1))) });
    let cache = Memory::new(MemorySettings::keeping_for(HOUR), Meter::default(), source);
    assert!(matches!(cache.get(&1, Stamp::ANY).await, Err(LoadError::TooOld)));
}

#[test]
fn a_small_memory_holds_exactly_its_capacity() {
    let (meter, source) =
        (Meter::default(), Loader::new(async |_: u32, _| Err(LoadError::TimedOut)));
    let settings = MemorySettings { capacity: 100, ..MemorySettings::keeping_for(HOUR) };
    let cache = Memory::new(settings, meter.clone(), source);
    for keys in [0..100, 100..1000] {
        keys.for_each(|key| cache.put(key, entry(key, Duration::ZERO, HOUR)));
        assert_eq!(meter.entries(), 100);
    }
}

#[tokio::test]
async fn failing_refreshes_leave_the_value_and_do_not_follow_every_hit() {
    let loads = Arc::new(AtomicU64::new(0));
    let source = Loader::with(Arc::clone(&loads), |loads, _: u32, _| async move {
        loads.fetch_add(1, SeqCst);
        Err(LoadError::TimedOut)
    });
    let cache = Memory::new(
        MemorySettings { refresh: Refresh::Ahead, ..MemorySettings::keeping_for(HOUR) },
        Meter::default(),
        source,
    );
    cache.put(1, entry(7, HOUR * 9 / 10, HOUR));

    let start = std::time::Instant::now();
    for _ in 0..200 {
        assert_eq!(*cache.get(&1, Stamp::ANY).await.unwrap().value(), 7);
        tokio::task::yield_now().await;
    }
    assert!((1..=1 + start.elapsed().as_secs()).contains(&loads.load(SeqCst)));
}

#[test]
fn xfetch_refreshes_with_the_chance_that_its_formula_gives() {
    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..10 {
        // The load took an hour, so that the time that this test takes doesn't matter.
        let (beta, hours_left) = (rng.random_range(0.5..4.0), rng.random_range(0.1..3.0));
        let entry = entry((), HOUR, HOUR.mul_f64(1.0 + hours_left));
        let due = (0..5000)
            .filter(|_| Refresh::XFetch { beta }.is_due(&entry, entry.time_left()))
            .count();
        // Seven standard deviations.
        assert!((due as f64 / 5000.0 - f64::exp(-hours_left / beta)).abs() < 0.05);
    }
}

#[test]
fn a_lease_is_never_trusted_for_its_whole_length() {
    let mut rng = StdRng::seed_from_u64(2);
    for _ in 0..1000 {
        let (length, elapsed) = (ms(rng.random_range(1..60_000)), ms(rng.random_range(0..60_000)));
        let validity = Quorum::validity(length, elapsed);
        assert!(validity.is_zero() || elapsed + validity < length.mul_f64(0.99));
    }
}
