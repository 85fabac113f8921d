//! A cache's own counts.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;

/// Hits are counted in this many parts, which threads take in turn.
const STRIPES: usize = 16;
static THREADS: AtomicUsize = AtomicUsize::new(0);
thread_local!(static STRIPE: usize = THREADS.fetch_add(1, Relaxed) % STRIPES);

/// Counts hits, misses and entries. Clones share the counts.
#[derive(Clone, Default)]
pub struct Meter(Arc<Counts>);

#[derive(Default)]
struct Counts {
    hits: [Stripe; STRIPES],
    misses: AtomicU64,
    sizes: Mutex<Vec<Box<dyn Fn() -> u64 + Send>>>,
}

/// Two cache lines to itself, since cores that write to the same one wait for each other.
#[derive(Default)]
#[repr(align(128))]
struct Stripe(AtomicU64);

impl Meter {
    /// Counts a request that a cache level answered.
    #[inline]
    pub fn hit(&self) {
        self.0.hits[STRIPE.with(|stripe| *stripe)].0.fetch_add(1, Relaxed);
    }

    /// Counts a request that no cache level could answer.
    pub fn miss(&self) {
        self.0.misses.fetch_add(1, Relaxed);
    }

    /// Includes the entries of `cache` in [`entries`](Self::entries).
    pub fn watch<K, V, S>(&self, cache: &moka::sync::SegmentedCache<K, V, S>)
    where
        K: Hash + Eq + Send + Sync + 'static,
        V: Clone + Send + Sync + 'static,
        S: BuildHasher + Clone + Send + Sync + 'static,
    {
        let cache = cache.clone();
        self.0.sizes.lock().push(Box::new(move || {
            cache.run_pending_tasks();
            cache.entry_count()
        }));
    }

    /// The hits so far.
    pub fn hits(&self) -> u64 {
        self.0.hits.iter().map(|stripe| stripe.0.load(Relaxed)).sum()
    }

    /// The misses so far.
    pub fn misses(&self) -> u64 {
        self.0.misses.load(Relaxed)
    }

    /// The entries now in local memory.
    pub fn entries(&self) -> u64 {
        self.0.sizes.lock().iter().map(|size| size()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hits_add_up_over_more_threads_than_stripes() {
        let meter = Meter::default();
        std::thread::scope(|scope| {
            for _ in 0..2 * STRIPES {
                scope.spawn(|| (0..1000).for_each(|_| meter.hit()));
            }
        });
        assert_eq!(meter.hits(), 2 * STRIPES as u64 * 1000);
    }
}
