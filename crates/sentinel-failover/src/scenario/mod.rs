//! The experiments, and the mark that a student's `service.rs` must reach.

mod audit;
mod chaos;
mod cohort;
mod exam_day;
mod failover;
mod mark;
mod student;
mod tally;
mod timeline;

use std::time::Duration;

use harness::Scenario;
use harness::load::Request;
use harness::ms;

pub use chaos::chaos;
pub use cohort::{Cohort, Plan, Sitting};
pub use exam_day::exam_day;
pub use failover::{Trouble, failover, writes_to};
pub use harness::figures::{SENT, WRONG};
pub use mark::{judge, mark};

/// The exam's route.
pub const EXAM: &str = "/exams/demo";

/// The figure that counts answers which got a 200 and were gone afterwards.
pub const LOST: &str = "answers lost";
/// The figure that counts answers which got a 200.
pub const ACKNOWLEDGED: &str = "acknowledged";
/// The figure that counts answers which got a 200 and aren't in the database.
pub const NOT_IN_DATABASE: &str = "not in the database";
/// The figure that counts requests which got anything but a 2xx.
pub const FAILED: &str = "failed requests";
/// The figure that says whether requests succeeded again after the failover.
pub const RECOVERED: &str = "recovered";
/// The figure that says whether the service wrote to the new primary.
pub const MOVED: &str = "uses the new primary";
/// The group of the figures [`RECOVERED`] and [`MOVED`].
pub const AFTERWARDS: &str = "after the failover";
/// The group of the figures [`ACKNOWLEDGED`] and [`NOT_IN_DATABASE`].
pub const ANSWERS: &str = "answers";

const IDEAS: &[&str] = &["naive", "rediscover", "follow", "wait", "solution"];

/// Every scenario of the lesson.
pub const ALL: &[Scenario] = &[
    Scenario {
        name: "crash",
        about: "The primary is killed",
        variants: &["yours", "naive", "rediscover", "follow", "wait", "solution"],
        run: |lab| Box::pin(failover(lab, Trouble::Crash)),
    },
    Scenario {
        name: "freeze",
        about: "The primary freezes, and thaws after it has been replaced",
        variants: &["naive", "rediscover", "follow", "solution"],
        run: |lab| Box::pin(failover(lab, Trouble::Freeze)),
    },
    Scenario {
        name: "planned",
        about: "An operator runs SENTINEL FAILOVER",
        variants: &["rediscover", "follow", "wait", "solution"],
        run: |lab| Box::pin(failover(lab, Trouble::Planned)),
    },
    Scenario {
        name: "lost-writes",
        about: "Replication is cut, and then the primary is killed",
        variants: IDEAS,
        run: |lab| Box::pin(failover(lab, Trouble::LostWrites)),
    },
    Scenario {
        name: "no-majority",
        about: "The primary is killed while two sentinels are down",
        variants: &["follow", "solution"],
        run: |lab| Box::pin(failover(lab, Trouble::NoMajority)),
    },
    Scenario {
        name: "exam-day",
        about: "Everyone arrives at once, and the primary is killed during the ramp",
        variants: &["unbatched", "group-commit", "solution"],
        run: |lab| Box::pin(exam_day(lab)),
    },
    Scenario {
        name: "chaos",
        about: "Random faults and failovers, with the history checked against the promises",
        variants: &["follow", "solution"],
        run: |lab| Box::pin(chaos(lab)),
    },
];

/// The request that republishes the exam under `title`.
pub fn republish(title: &str) -> Request {
    Request::put(EXAM, serde_json::json!({ "title": title }))
}
