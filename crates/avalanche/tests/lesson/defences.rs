//! Each defence by itself.

use std::sync::Arc;

use avalanche::solution::*;
use harness::patience::eventually;
use harness::servers::RedisServer;
use kit::{Loader, Meter};
use rand::prelude::*;
use stampede::solution::{LeaseSettings, Memory, MemorySettings, Shared};
use tokio::sync::{Semaphore, mpsc};

use crate::*;

fn rng() -> StdRng {
    StdRng::seed_from_u64(harness::seed().unwrap())
}

#[test]
fn any_jitter_gives_a_valid_ttl_or_a_clear_error() {
    let mut rng = rng();
    for ttl in [Duration::ZERO, ms(1), secs(60), HOUR * 24 * 366, Duration::MAX] {
        for share in [-0.1, 1.1, f64::NAN, f64::INFINITY] {
            let error = Jitter::around(ttl, share).unwrap_err().to_string();
            assert_eq!(
                error,
                format!("jitter must be a share of the TTL from 0 to 1, not {share}")
            );
        }
        assert_eq!(Jitter::around(ttl, 0.0).unwrap().draw(&mut rng), ttl.max(ms(1)));
        for share in [0.2, 1.0].into_iter().cycle().take(1000) {
            let drawn = Jitter::around(ttl, share).unwrap().draw(&mut rng);
            let strayed = drawn.abs_diff(ttl.max(ms(1))).as_secs_f64();
            assert!(drawn >= ms(1) && strayed <= ttl.as_secs_f64() * share * 1.000_001);
        }
    }
}

#[test]
fn a_cycle_refreshes_each_key_once_and_before_it_expires() {
    let mut rng = rng();
    for _ in 0..200 {
        let (keys, max_age_ms) = (rng.random_range(1..2000), rng.random_range(530..100_000));
        let schedule = Schedule::new(keys, ms(max_age_ms)).unwrap();
        let warmed_at = rng.random_range(1 << 40..1 << 41);
        let first = schedule.turn_at(warmed_at);

        let mut read_at = vec![warmed_at; keys];
        let mut needed: Vec<_> =
            (0..keys).map(|key| schedule.needed_until_ms(key, first)).collect();
        let (mut reads, mut sizes) = (0, Vec::new());
        for turn in first + 1..=schedule.turn_at(warmed_at + 2 * max_age_ms) {
            let now = schedule.start_ms(turn);
            sizes.push(schedule.slice(turn).len());
            for key in schedule.slice(turn) {
                assert!(now < needed[key] && needed[key] <= read_at[key] + max_age_ms);
                (read_at[key], needed[key]) = (now, schedule.needed_until_ms(key, turn));
                reads += 1;
            }
        }
        assert!(read_at.iter().all(|&at| at > warmed_at + max_age_ms));
        assert!(sizes.iter().max().unwrap() - sizes.iter().min().unwrap() <= 1);
        assert!(reads as f64 <= 2.2 * keys as f64 + 1.0, "{reads} reads of {keys} keys");
    }
}

#[test]
fn the_schedule_skips_hopeless_turns_and_follows_the_clock() {
    let schedule = Schedule::new(5000, secs(72)).unwrap();
    let (turn, now) = (1_000_000, schedule.start_ms(1_000_000));
    assert_eq!(schedule.after(turn, now), turn + 1);
    assert_eq!(schedule.after(turn, now + 2000), turn + 1);
    assert_eq!(schedule.after(turn, now + 30_000), schedule.turn_at(now + 30_000 - 2700));
    assert_eq!(schedule.after(turn, now - 30_000), schedule.turn_at(now - 30_000) + 1);
    assert!(Schedule::new(5000, ms(1)).is_none());
}

async fn shared(redis: &RedisServer) -> Result<Shared> {
    let link = redis.link(secs(60)).await?;
    Ok(Shared { link, keys: Keyspace { prefix: "cachelab:test:".into(), max_age: HOUR } })
}

fn entry(value: u32, version: u64, read_at_ms: u64) -> Entry<u32> {
    Entry::new(Stamped { value, stamp: Stamp { version, read_at_ms } }, HOUR)
}

#[tokio::test]
async fn a_write_replaces_no_later_read() -> Result<()> {
    let (redis, mut rng, now) = (RedisServer::start().await?, rng(), now_ms());
    let shared = shared(&redis).await?;
    let keys: Vec<_> = (0..BATCH as u32 + 1).collect();
    let mut newest = vec![Stamp::ANY; keys.len()];
    for _ in 0..4 {
        let mut draw = |key| entry(key, rng.random_range(8..12), now - rng.random_range(0..3));
        let entries: Vec<_> = keys.iter().map(|&key| (key, draw(key))).collect();
        write_many(&shared, &entries).await?;

        let stored = read_many::<_, u32>(&shared, &keys).await?;
        for ((newest, (_, written)), stored) in newest.iter_mut().zip(&entries).zip(stored) {
            *newest = written.stamp().max(*newest);
            assert_eq!(stored.unwrap().stamp(), *newest);
        }
    }
    Ok(())
}

#[tokio::test]
async fn warm_up_bounds_its_batches_and_overwrites_nothing_that_arrived_meanwhile() -> Result<()> {
    let redis = RedisServer::start().await?;
    let shared = shared(&redis).await?;
    let (gate, (started, mut batches)) = (Arc::new(Semaphore::new(0)), mpsc::unbounded_channel());
    let held = Arc::clone(&gate);
    let source: BulkLoader<u32, u32> = Box::new(move |keys| {
        started.send(keys.len()).unwrap();
        let held = Arc::clone(&held);
        Box::pin(async move {
            drop(held.acquire().await);
            Ok(keys.into_iter().map(|key| (key, entry(key, 1, now_ms()))).collect())
        })
    });
    let unused = Loader::new(async |_, _| Err(kit::LoadError::Overloaded));
    let memory = Memory::new(MemorySettings::keeping_for(HOUR), Meter::default(), unused);
    let lease = LeaseSettings { length: secs(60), max_load: secs(60) };
    let warmer = Warmer::new(memory.clone(), shared.clone(), lease, source).await;
    let needs: Vec<_> = (0..(BATCH * (BATCHES_AT_ONCE + 2)) as u32).map(Need::now).collect();
    let warm_up = tokio::spawn(async move { warmer.warm_up(&needs).await });

    eventually("the first batches", || async {
        Ok((batches.len() >= BATCHES_AT_ONCE).then_some(()))
    })
    .await?;
    let newer = entry(77, 2, now_ms());
    shared.write(&0, &newer).await?;
    memory.put(0, newer);
    assert_eq!(batches.len(), BATCHES_AT_ONCE);
    gate.add_permits(1);
    warm_up.await?;

    assert_eq!(batches.recv().await, Some(BATCH));
    let stored = read_many::<_, u32>(&shared, &[0, 1]).await?;
    assert_eq!(Vec::from_iter(stored.iter().flatten().map(|entry| *entry.value())), [77, 1]);
    assert_eq!([0, 1].map(|key| *memory.peek(&key).unwrap().value()), [77, 1]);
    Ok(())
}
