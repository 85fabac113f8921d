//! The breaker and the bulkhead, on their own.

use futures_util::FutureExt;
use harness::patience::patiently;
use harness::servers::RedisServer;
use kit::{Entry, Loader, Origin, Stamp, Stamped};
use rand::prelude::*;
use redis_outage::solution::{Breaker, BreakerSettings, Bulkhead, BulkheadSettings, Guarded, Pass};
use stampede::solution::{Keyspace, Shared};
use tokio::time::{sleep, timeout};

use crate::*;

fn open_breaker(rest: Duration) -> Breaker {
    let breaker = Breaker::new("a server", BreakerSettings { failures: 1, rest });
    breaker.admit().unwrap().record(false);
    breaker
}

fn entry(value: u32) -> Entry<u32> {
    let stamp = Stamp { version: 1, read_at_ms: kit::now_ms() };
    Entry::new(Stamped { value, stamp }, secs(3600))
}

#[test]
fn a_breaker_opens_exactly_on_failures_in_a_row() {
    let mut rng = StdRng::seed_from_u64(1);
    for failures in (1..6).cycle().take(200) {
        let breaker = Breaker::new("a server", BreakerSettings { failures, rest: secs(3600) });
        let mut in_a_row = 0;
        while in_a_row < failures {
            let pass = breaker.admit().expect("it is still closed");
            match rng.random_range(0..4) {
                0 => drop(pass),
                1 => (in_a_row, ()) = (0, pass.record(true)),
                _ => (in_a_row, ()) = (in_a_row + 1, pass.record(false)),
            }
        }
        assert!(breaker.admit().is_none());
    }
}

#[test]
fn there_is_never_a_second_probe_and_a_breaker_can_always_close() {
    for seed in 0..200 {
        let (mut rng, breaker) = (StdRng::seed_from_u64(seed), open_breaker(Duration::ZERO));
        let mut passes: Vec<Pass> = Vec::new();
        for _ in 0..100 {
            if passes.is_empty() || rng.random() {
                passes.extend(breaker.admit());
                assert!(passes.iter().filter(|pass| pass.is_probe()).count() <= 1, "seed {seed}");
            } else {
                let pass = passes.swap_remove(rng.random_range(0..passes.len()));
                if rng.random_bool(0.8) {
                    pass.record(rng.random());
                }
            }
        }
        drop(passes);
        breaker.admit().expect("no probe is under way").record(true);
        assert!(!breaker.admit().unwrap().is_probe(), "seed {seed}");
    }
}

#[test]
fn a_late_result_neither_closes_a_breaker_nor_opens_it_again() {
    let breaker = Breaker::new("a server", BreakerSettings { failures: 1, rest: Duration::ZERO });
    let (late_success, late_failure) = (breaker.admit().unwrap(), breaker.admit().unwrap());
    std::thread::sleep(ms(1));
    breaker.admit().unwrap().record(false);
    let probe = breaker.admit().unwrap();
    late_success.record(true);
    assert!(probe.is_probe() && breaker.admit().is_none());
    probe.record(true);
    late_failure.record(false);
    assert!(!breaker.admit().unwrap().is_probe());
}

#[test]
fn a_breaker_can_be_closed_before_its_rest_is_over() {
    let breaker = open_breaker(secs(3600));
    breaker.close();
    assert!(breaker.admit().is_some());
}

#[test]
fn a_silence_lasts_from_the_first_call_until_any_call_ends() {
    let breaker = Breaker::new("a server", BreakerSettings::default());
    assert_eq!(breaker.silence(), Duration::ZERO);
    let _hanging = breaker.admit().unwrap();
    std::thread::sleep(ms(2));
    let later = breaker.admit().unwrap();
    assert!(breaker.silence() >= ms(2));
    drop(later);
    assert_eq!(breaker.silence(), Duration::ZERO);
}

#[tokio::test]
async fn a_read_skips_a_silent_redis_and_returns_at_its_first_answer() -> Result<()> {
    let (redis, deadline) = (RedisServer::start().await?, secs(10));
    let link = redis.link(deadline).await?;
    let shared =
        Shared { link, keys: Keyspace { prefix: "cachelab:".into(), max_age: secs(3600) } };
    shared.write(&1, &entry(1)).await?;
    let breaker = Breaker::new("Redis", BreakerSettings::default());
    let source = Loader::new(async |key, _floor| Ok(entry(key)));
    let loader = Guarded::new(shared, breaker.clone()).around(source);
    let origin = async || anyhow::Ok(loader.load(1, Stamp::ANY).await?.origin());

    let hanging = breaker.admit().unwrap();
    sleep(deadline / 5 + ms(1)).await;
    assert_eq!(origin().await?, Origin::Database);
    hanging.record(true);
    assert_eq!(origin().await?, Origin::Redis);
    Ok(())
}

#[tokio::test]
async fn a_bulkhead_keeps_its_bounds_through_cancellations() {
    for seed in 0..100 {
        let mut rng = StdRng::seed_from_u64(seed);
        let (slots, queue, forever) = (rng.random_range(1..4), rng.random_range(0..4), secs(3600));
        let bulkhead = Bulkhead::new(BulkheadSettings {
            slots,
            queue,
            burst_wait: forever,
            overload_wait: forever,
        });
        let (mut inside, mut waiting) = (Vec::new(), Vec::new());
        for _ in 0..60 {
            match rng.random_range(0..4) {
                0 => drop(inside.pop()),
                1 => drop(waiting.pop()),
                _ => {
                    let mut caller = Box::pin(tokio::task::unconstrained(bulkhead.enter()));
                    match (&mut caller).now_or_never() {
                        Some(Ok(slot)) => inside.push(slot),
                        Some(Err(_)) => assert_eq!((inside.len(), waiting.len()), (slots, queue)),
                        None => waiting.push(caller),
                    }
                }
            }
            waiting.retain_mut(|caller| {
                caller.now_or_never().map(|slot| inside.push(slot.unwrap())).is_none()
            });
            assert!(inside.len() <= slots && waiting.len() <= queue, "seed {seed}");
            assert!(waiting.is_empty() || inside.len() == slots, "seed {seed}");
        }
    }
}

#[tokio::test]
async fn a_bulkhead_is_patient_with_a_burst_and_not_with_a_standing_queue() {
    let burst_wait = ms(100);
    let bulkhead = Bulkhead::new(BulkheadSettings {
        burst_wait,
        overload_wait: Duration::ZERO,
        ..BulkheadSettings::with_slots(1)
    });
    let _busy = bulkhead.enter().await.unwrap();
    // Never polled again, so it stays in the queue.
    let mut first = Box::pin(bulkhead.enter());
    assert!((&mut first).now_or_never().is_none());
    sleep(burst_wait).await;
    // Timers fire in order, so these races don't depend on the machine's speed.
    assert!(matches!(timeout(burst_wait / 2, bulkhead.enter()).await, Ok(Err(_))));

    drop(first);
    let start = std::time::Instant::now();
    assert!(bulkhead.enter().await.is_err() && start.elapsed() >= burst_wait);
}

#[tokio::test]
async fn no_load_waits_for_the_probe_or_for_its_write() -> Result<()> {
    let redis = RedisServer::start().await?;
    let link = redis.link(secs(3600)).await?;
    let shared =
        Shared { link, keys: Keyspace { prefix: "cachelab:".into(), max_age: secs(3600) } };
    let freezes_redis = Loader::with(redis, |redis, key: u32, _floor| async move {
        if redis.is_running() {
            redis.freeze().await.unwrap();
        }
        Ok(entry(key))
    });
    let closed = Breaker::new("Redis", BreakerSettings::default());
    // The first load meets a frozen Redis with its write, and the second with its probe.
    for breaker in [closed, open_breaker(Duration::ZERO)] {
        let loader = Guarded::new(shared.clone(), breaker).around(freezes_redis.clone());
        let entry = patiently("a load", async { Ok(loader.load(7, Stamp::ANY).await?) }).await?;
        assert_eq!(*entry.value(), 7);
    }
    Ok(())
}
