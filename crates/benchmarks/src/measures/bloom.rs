//! Our Bloom filter beside fastbloom's, with the same bits and the same number of hashes.

use std::hash::BuildHasher;
use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use fastbloom::AtomicBloomFilter;
use harness::report::{Limit, Outcome, Value};
use kit::KeyHash;
use penetration::solution::{Bloom, Sizing};
use rand::prelude::*;

use super::{OURS, Rows, in_turns, median, paired_ratio};

/// `fastbloom` has its own default hasher, and `fastbloom-tuned` has ours. Both allow concurrent inserts, as ours does.
const CONTENDERS: [&str; 3] = [OURS, "fastbloom", "fastbloom-tuned"];
const OPERATIONS: [&str; 3] = ["insert", "present", "absent"];
const LOOKUPS: usize = 500_000;

pub async fn measure() -> Result<Rows> {
    let title = "Times are ns per key, and ratios are to the faster fastbloom";
    let mut rows: Rows = CONTENDERS.map(|name| (name, Outcome::new(title))).into();
    let mut rng = StdRng::seed_from_u64(harness::seed()?);
    for (count, rate, rounds, group) in [
        (50_000, 0.01, 31, "50,000 keys at 1 %"),
        (5_000_000, 0.01, 7, "5 million keys at 1 %"),
        (50_000, Sizing::default().rate, 31, "50,000 keys at the solution's rate"),
    ] {
        let mut draw = |count| (0..count).map(|_| rng.random()).collect::<Vec<u64>>();
        let keys = Keys { present: draw(count), absent: draw(LOOKUPS) };
        let samples = in_turns(rounds, &CONTENDERS, async |&name| {
            let ours = Bloom::new(count as u64, rate)?;
            let theirs = || AtomicBloomFilter::with_num_bits(ours.bits() as usize);
            Ok(match name {
                OURS => keys.time(|key| ours.insert(key), |key| ours.may_contain(key)),
                "fastbloom" => keys.time_fastbloom(&theirs().hashes(ours.hashes())),
                _ => {
                    keys.time_fastbloom(&theirs().hasher(KeyHash::default()).hashes(ours.hashes()))
                }
            })
        })
        .await?;

        let column = |contender: usize, n: usize| {
            samples[contender].iter().map(|round| round[n]).collect::<Vec<_>>()
        };
        for (contender, (_, outcome)) in rows.iter_mut().enumerate() {
            let mut row = outcome.clone();
            for (n, operation) in OPERATIONS.into_iter().enumerate() {
                let (own, name) = (column(contender, n), format!("{operation} ratio"));
                let ratio =
                    paired_ratio(&own, &column(1, n)).max(paired_ratio(&own, &column(2, n)));
                row = row
                    .figure_in(group, operation, median(own))
                    .figure_in(group, &name, ratio)
                    .target_in(group, &name, Limit::at_most(1.0));
            }
            *outcome = row.figure_in(
                group,
                "false positives",
                Value::Percent(median(column(contender, 3))),
            );
        }
    }
    Ok(rows)
}

struct Keys {
    present: Vec<u64>,
    absent: Vec<u64>,
}

impl Keys {
    /// The time of each of [`OPERATIONS`], and the false positives in per cent.
    fn time(&self, insert: impl Fn(&u64) -> bool, contains: impl Fn(&u64) -> bool) -> [f64; 4] {
        let (inserting, _) = per_key(&self.present, insert);
        let (finding, _) = per_key(&self.present[..self.present.len().min(LOOKUPS)], &contains);
        let (missing, false_positives) = per_key(&self.absent, &contains);
        [inserting, finding, missing, 100.0 * false_positives as f64 / LOOKUPS as f64]
    }

    fn time_fastbloom(&self, filter: &AtomicBloomFilter<impl BuildHasher>) -> [f64; 4] {
        self.time(|key| filter.insert(key), |key| filter.contains(key))
    }
}

/// The nanoseconds that `test` takes per key, and how many keys pass it.
fn per_key(keys: &[u64], test: impl Fn(&u64) -> bool) -> (f64, usize) {
    let start = Instant::now();
    let passed = black_box(keys.iter().filter(|&key| test(key)).count());
    (start.elapsed().as_nanos() as f64 / keys.len() as f64, passed)
}
