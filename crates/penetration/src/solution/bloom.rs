//! A Bloom filter: a set that may wrongly say "yes", and never wrongly says "no".

use std::f64::consts::LN_2;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ops::BitAnd;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use kit::KeyHash;

/// 1 GiB. A filter beyond it is more likely a mistake in its parameters.
const MAX_BITS: f64 = (1_u64 << 33) as f64;

/// 2⁶⁴ divided by the golden ratio, whose multiples spread evenly.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// Why a filter can't be made.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum BloomError {
    /// The capacity is zero.
    #[error("a Bloom filter needs a capacity of at least one key")]
    Capacity,
    /// The rate is not strictly between 0 and 1.
    #[error("a false-positive rate must be above 0 and below 1, not {0}")]
    Rate(f64),
    /// The two together need too much memory.
    #[error("this capacity and false-positive rate need a filter of over 1 GiB")]
    TooLarge,
}

/// A Bloom filter of fixed size. Any number of threads may insert and look up at once, with no lock.
pub struct Bloom<K: ?Sized> {
    words: Box<[AtomicU64]>,
    hashes: u32,
    hasher: KeyHash,
    keys: PhantomData<fn(&K)>,
}

impl<K: Hash + ?Sized> Bloom<K> {
    /// A filter that wrongly admits a share `rate` of other keys once it holds `capacity` keys.
    ///
    /// Its seed is random, so nobody can work out beforehand which keys those are.
    pub fn new(capacity: u64, rate: f64) -> Result<Self, BloomError> {
        Self::with_hasher(capacity, rate, KeyHash::default())
    }

    // ANCHOR: sizing
    /// Like [`new`](Self::new), with a seed of your choice.
    pub fn with_hasher(capacity: u64, rate: f64, hasher: KeyHash) -> Result<Self, BloomError> {
        let bits_per_key = -rate.ln() / (LN_2 * LN_2);
        let bits = capacity as f64 * bits_per_key;
        if capacity == 0 {
            Err(BloomError::Capacity)
        } else if !(rate > 0.0 && rate < 1.0) {
            Err(BloomError::Rate(rate))
        } else if bits > MAX_BITS {
            Err(BloomError::TooLarge)
        } else {
            Ok(Self {
                words: (0..(bits / 64.0).ceil() as u64).map(|_| AtomicU64::new(0)).collect(),
                hashes: (bits_per_key * LN_2).round().max(1.0) as u32,
                hasher,
                keys: PhantomData,
            })
        }
    }
    // ANCHOR_END: sizing

    // ANCHOR: probes
    /// Adds `key`, and returns whether it was surely not there before.
    pub fn insert(&self, key: &K) -> bool {
        let mut is_new = false;
        for (word, bit) in self.probes(key) {
            // One atomic step. With a load and a store, two threads could lose each other's bits.
            is_new |= word.fetch_or(1 << bit, Relaxed) & (1 << bit) == 0;
        }
        is_new
    }

    /// `false` if `key` was never inserted, and `true` if it probably was.
    #[inline]
    pub fn may_contain(&self, key: &K) -> bool {
        let mut bits = self.probes(key).map(|(word, bit)| word.load(Relaxed) >> bit);
        // Each bit is a coin toss, which costs more to branch on than to read. So there is one
        // early exit, and only if it skips enough: four bits turn away 15 of 16 absent keys.
        if self.hashes >= 8 && bits.by_ref().take(4).fold(1, u64::bitand) == 0 {
            return false;
        }
        bits.fold(1, u64::bitand) == 1
    }

    /// The bits of `key`, by double hashing: one hash gives both a start and a step.
    #[inline]
    fn probes(&self, key: &K) -> impl Iterator<Item = (&AtomicU64, u64)> {
        let mut at = self.hasher.hash_one(key);
        let mut step = at.rotate_left(32);
        (0..self.hashes).map(move |_| {
            // The high bits of `at` pick a word, with no division, and the low ones a bit in it.
            let word = (u128::from(at) * self.words.len() as u128) >> 64;
            let bit = at % 64;
            at = at.wrapping_add(step);
            // If the step stayed the same, a tiny one would probe the same bit every time.
            step = step.wrapping_add(GOLDEN);
            (&self.words[word as usize], bit)
        })
    }
    // ANCHOR_END: probes

    /// Its size in bits.
    #[inline]
    pub fn bits(&self) -> u64 {
        self.words.len() as u64 * 64
    }

    /// How many bits each key sets.
    pub fn hashes(&self) -> u32 {
        self.hashes
    }

    /// The false-positive rate that theory expects once it holds this many keys.
    pub fn expected_rate(&self, keys: u64) -> f64 {
        let hashes = f64::from(self.hashes);
        (1.0 - (-hashes * keys as f64 / self.bits() as f64).exp()).powf(hashes)
    }
}
