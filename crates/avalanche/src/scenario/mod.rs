//! The experiments, and the mark that a student's `service.rs` must reach.

mod mark;
mod traffic;
mod writes;

use std::time::Duration;

use anyhow::Result;
use harness::knobs::{INSTANCES, POOL, QUERY_DELAY};
use harness::report::Outcome;
use harness::{Lab, Scenario, Size};

pub use harness::figures::{CORRECT, ERRORS, OLDEST, SENT, WAITED};
pub use mark::{judge, mark};
pub use traffic::{Traffic, busiest};
pub use writes::writes;

/// The figure for the most books that were read in a tenth of a TTL, as a share of the warm set.
pub const SHARE: &str = "busiest tenth of a TTL";
/// The figure for when that tenth began, counted from the end of warm-up.
pub const BUSIEST_AT: &str = "the busiest tenth began at";
/// The figure for the slowest reply that was outstanding in that tenth.
pub const BUSIEST_LATENCY: &str = "its slowest reply";
/// The figure that counts the books read after warm-up.
pub const BOOKS: &str = "books read";
/// The figure that counts the queries after warm-up.
pub const QUERIES: &str = "queries";
/// The figure that counts the books read before the first request.
pub const WARM_UP_BOOKS: &str = "books read in warm-up";

/// The group of [`CORRECT`], [`SENT`] and latency.
pub const CLIENTS: &str = "What clients saw";
/// The group of [`WARM_UP_BOOKS`], [`BUSIEST_AT`] and [`BUSIEST_LATENCY`].
pub const TIMING: &str = "When books were read";

/// Every scenario of the lesson.
pub const ALL: &[Scenario] = &[
    Scenario {
        name: "warm-up",
        about: "The best sellers are loaded at start-up, and steady load runs past their expiry",
        variants: &[],
        run: |lab| Box::pin(warm_up(lab, 1)),
    },
    Scenario {
        name: "three-instances",
        about: "The same, with three instances that start together",
        variants: &["naive", "solution"],
        run: |lab| Box::pin(warm_up(lab, 3)),
    },
    Scenario {
        name: "fast-database",
        about: "The same spike, on a database so quick that latency hides it",
        variants: &["naive"],
        run: |lab| Box::pin(fast_database(lab)),
    },
    Scenario {
        name: "writes",
        about: "The warm-up's batched writes, against 16 parallel single SETs",
        variants: &["solution"],
        run: |lab| Box::pin(writes(lab)),
    },
];

// ANCHOR: warm_up
/// Start-up, then even load on the warm set until well past its expiry. The database can take 30 % of that load.
pub async fn warm_up(lab: &Lab, instances: usize) -> Result<Outcome> {
    let instances = lab.knob(INSTANCES, instances);
    // A test counts demand, and a queue would only make it last longer.
    if lab.size() != Size::Test {
        lab.knob(POOL, 6_usize.div_ceil(instances));
        lab.knob(QUERY_DELAY, Duration::from_millis(lab.sized(0, 20, 10)));
    }
    let traffic = Traffic::scaled_for(lab).await?;
    let fleet = lab.start(instances).await?;
    let sixths = lab.sized(9, 10, 10);
    traffic.run(&fleet, traffic.ttl * sixths / 6, None).await
}
// ANCHOR_END: warm_up

/// [`warm_up`] with the usual pool and no query delay.
pub async fn fast_database(lab: &Lab) -> Result<Outcome> {
    lab.knob(QUERY_DELAY, Duration::ZERO);
    let traffic = Traffic::scaled_for(lab).await?;
    let fleet = lab.start(lab.knob(INSTANCES, 1)).await?;
    traffic.run(&fleet, traffic.ttl * 5 / 3, None).await
}
