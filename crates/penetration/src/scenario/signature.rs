//! The failure as a dashboard shows it.

use std::time::{Duration, Instant};

use anyhow::Result;
use harness::knobs::{INSTANCES, RATE};
use harness::load::{Catalogue, Request};
use harness::report::{Curve, Outcome, Value};
use harness::{Fleet, Lab};
use tokio::time::sleep;

use super::footprint::Footprint;
use super::*;

const SAMPLE_EVERY: Duration = Duration::from_millis(250);

/// Readers on a warm cache. After a third of the time, a bot joins them at the same rate.
pub async fn signature(lab: &Lab) -> Result<Outcome> {
    let rate = lab.knob(RATE, lab.sized(100, 300, 1000));
    let third = Duration::from_secs(lab.sized(1, 2, 4));
    let (fleet, stock) = Stock::open(lab, lab.knob(INSTANCES, 1)).await?;
    fleet.burst(20, stock.shelf.iter().map(Request::book)).run().await?;

    let reader = |n| Request::book(stock.shelf[n as usize % stock.shelf.len()]);
    let bot = async {
        let isbns: Vec<_> = stock.unknown().take(rate * 2 * third.as_secs() as usize).collect();
        sleep(third).await;
        fleet.client().steady(rate, third * 2, |n| Request::book(isbns[n as usize])).await
    };
    let (readers, bot, samples) = tokio::try_join!(
        fleet.client().steady(rate, third * 3, reader),
        bot,
        watch(&fleet, third * 3)
    )?;

    let replies = [readers.all, bot.all].concat();
    let catalogue = Catalogue::behind(&replies, fleet.db()).await?;
    let curve = |y: fn(&Sample) -> f64| samples.iter().map(|at| (at.seconds, y(at))).collect();
    let worst = samples.iter().map(|sample| sample.miss_percent).fold(0.0, f64::max);
    Ok(Outcome::new(format!("{}, {rate} readers a second, then as many from a bot", fleet.size()))
        .figure("highest miss ratio", Value::Percent(worst))
        .figure(REDIS_KEYS, Footprint::of(&fleet).await?.redis_keys)
        .figure(WRONG, replies.iter().filter(|reply| !catalogue.matches(reply)).count())
        .curve(Curve::over_time("Miss ratio", "%", curve(|sample| sample.miss_percent)))
        .curve(Curve::over_time("Keys in Redis", "keys", curve(|sample| sample.keys as f64)))
        .mark(third.as_secs_f64(), "the bot arrives"))
}

struct Sample {
    seconds: f64,
    miss_percent: f64,
    keys: u64,
}

async fn watch(fleet: &Fleet, duration: Duration) -> Result<Vec<Sample>> {
    let (started, mut last, mut samples) = (Instant::now(), fleet.stats().await?, Vec::new());
    while started.elapsed() + SAMPLE_EVERY < duration {
        sleep(SAMPLE_EVERY).await;
        let now = fleet.stats().await?;
        let (hits, misses) =
            (now.cache_hits - last.cache_hits, now.cache_misses - last.cache_misses);
        samples.push(Sample {
            seconds: started.elapsed().as_secs_f64(),
            miss_percent: 100.0 * misses as f64 / (hits + misses) as f64,
            keys: Footprint::of(fleet).await?.redis_keys,
        });
        last = now;
    }
    Ok(samples)
}
