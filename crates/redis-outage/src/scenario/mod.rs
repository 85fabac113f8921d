//! The experiments, and the mark that a student's `service.rs` must reach.

mod chaos;
mod deadlines;
mod figures;
mod mark;
mod outage;
mod overload;
mod probe;
mod traffic;
mod within_capacity;

use harness::Scenario;
use harness::ms;

pub use chaos::chaos;
pub use deadlines::deadlines;
pub use harness::figures::{ERRORS, SENT, WRONG};
pub use mark::{USED_AFTER, USED_BEFORE, judge, mark};
pub use overload::{overload, refill};
pub use probe::time_until_shared;
pub use traffic::{check_history, revised};
pub use within_capacity::{absent_at_start, comeback, frozen, killed, slow};

/// The group of figures for the time before the fault.
pub const HEALTHY: &str = "healthy";
/// The group of figures for the time of the fault.
pub const DURING: &str = "fault";
/// The group of figures for the time after the fault.
pub const AFTER: &str = "recovered";

/// The figure that counts 503s with `Retry-After`. A phase's [`ERRORS`] leave them out.
pub const SHED: &str = "shed";
/// The figure that counts replies which were older than promised, and not marked so.
pub const STALE: &str = "stale replies";
/// The figure for the most queries that were running or waiting for a connection at once.
pub const PEAK: &str = "peak queries";
/// The figure for the longest log of any instance, from the fault on.
pub const LOG: &str = "log lines per instance";
/// The figure for the time from Redis's return until the service has recovered. It may be "never".
pub const RECOVERY: &str = "time to recover";
/// The figure, in [`DURING`], that counts the reads sent.
pub const READS: &str = "reads";
/// The figure, in [`DURING`], that counts the reads which waited on Redis.
pub const WAITED: &str = "waited on Redis";
/// The figure, in [`HEALTHY`], that says "yes" if the instances shared books through Redis.
pub const SHARED: &str = "Redis in use";

/// Every scenario of the lesson.
pub const ALL: &[Scenario] = &[
    Scenario {
        name: "frozen",
        about: "Redis keeps its connections open and answers nothing",
        variants: &[],
        run: |lab| Box::pin(frozen(lab)),
    },
    Scenario {
        name: "killed",
        about: "Redis dies, and comes back empty",
        variants: &["naive", "miss-on-error", "deadline", "solution"],
        run: |lab| Box::pin(killed(lab)),
    },
    Scenario {
        name: "slow",
        about: "Every reply from Redis is 200 ms late",
        variants: &["naive", "solution"],
        run: |lab| Box::pin(slow(lab)),
    },
    Scenario {
        name: "absent-at-start",
        about: "The instances start while Redis is down",
        variants: &["naive", "solution"],
        run: |lab| Box::pin(absent_at_start(lab)),
    },
    Scenario {
        name: "overload",
        about: "Redis freezes, and demand is three times what the database can serve",
        variants: &["breaker", "bulkhead", "solution"],
        run: |lab| Box::pin(overload(lab)),
    },
    Scenario {
        name: "refill",
        about: "The same demand, and Redis comes back empty",
        variants: &["solution"],
        run: |lab| Box::pin(refill(lab)),
    },
    Scenario {
        name: "comeback",
        about: "Redis returns holding books that were changed while it was away",
        variants: &["bulkhead", "solution"],
        run: |lab| Box::pin(comeback(lab)),
    },
    Scenario {
        name: "deadlines",
        about: "How often a deadline cuts off a healthy Redis, and what that costs",
        variants: &["solution"],
        run: |lab| Box::pin(deadlines(lab)),
    },
    Scenario {
        name: "chaos",
        about: "Random faults under reads and writes, with the history checked against the promises",
        variants: &["bulkhead", "solution"],
        run: |lab| Box::pin(chaos(lab)),
    },
];
