//! The experiments, and the mark that a student's `service.rs` must reach.

mod burst;
mod mark;
mod steady;

use std::collections::HashMap;
use std::time::SystemTime;

use anyhow::Result;
use bookstore::{CategorySales, Demand};
use harness::load::{Replies, Reply, Request};
use harness::ms;
use harness::report::{Curve, Outcome};
use harness::{Fleet, Queries, Scenario};
use kit::Stamped;

pub use burst::{Burst, cold_start, lag, restart, server_down};
pub use harness::figures::{CORRECT, ERRORS, OLDEST, SENT, WAITED};
pub use mark::{judge, mark};
pub use steady::{beta, expiry, slow_load};

/// The route under test.
pub const PATH: &str = "/reports/category-sales";

/// The figure that counts how often the report was computed.
pub const QUERIES: &str = "report queries";

/// Every scenario of the lesson.
pub const ALL: &[Scenario] = &[
    Scenario {
        name: "cold-start",
        about: "A burst of clients meets an empty cache",
        variants: &[],
        run: |lab| Box::pin(cold_start(lab)),
    },
    Scenario {
        name: "expiry",
        about: "Steady load on the hot key, across several expiries",
        variants: &[],
        run: |lab| Box::pin(expiry(lab)),
    },
    Scenario {
        name: "slow-load",
        about: "The query takes longer than the lock lasts",
        variants: &["coalesce", "lock", "lock-503", "lease", "redlock", "solution"],
        run: |lab| Box::pin(slow_load(lab)),
    },
    Scenario {
        name: "restart",
        about: "The instances restart while Redis stays warm",
        variants: &["naive", "coalesce", "solution"],
        run: |lab| Box::pin(restart(lab)),
    },
    Scenario {
        name: "server-down",
        about: "A cold start with one Redis server dead",
        variants: &["lease", "redlock", "solution"],
        run: |lab| Box::pin(server_down(lab)),
    },
    Scenario {
        name: "lag",
        about: "Twenty cold bursts: what waiting costs in time and in Redis commands",
        variants: &["lock", "lease", "solution"],
        run: |lab| Box::pin(lag(lab)),
    },
    Scenario {
        name: "beta",
        about: "XFetch's loads per expiry, against β",
        variants: &["xfetch"],
        run: |lab| Box::pin(beta(lab)),
    },
];

/// `GET` of the report.
pub fn report() -> Request {
    Request::get(PATH)
}

/// The report queries asked for since `start`.
async fn queries_since(fleet: &Fleet, start: SystemTime) -> Result<Queries> {
    Ok(fleet.queries().await?.during(start..).filter(|query| query.demand == Demand::Report))
}

/// How many replies hold the report that the database gives now.
pub async fn correct(fleet: &Fleet, replies: &[Reply]) -> Result<u64> {
    let truth = fleet.db().category_sales().await?.value;
    // Thousands of replies have a handful of bodies between them.
    let mut verdicts = HashMap::new();
    let is_right = |reply: &Reply| {
        reply.json::<Stamped<CategorySales>>().is_ok_and(|served| served.value == truth)
    };
    let right = replies.iter().filter(|reply| {
        reply.status == 200 && *verdicts.entry(&reply.body).or_insert_with(|| is_right(reply))
    });
    Ok(right.count() as u64)
}

/// Adds what every scenario reports after its own figures.
async fn with_replies(
    outcome: Outcome,
    fleet: &Fleet,
    queries: &Queries,
    replies: &Replies,
) -> Result<Outcome> {
    let demand = queries.in_flight(replies.started_at, replies.ended_at());
    Ok(outcome
        .latency_in("", replies.latency())
        .figure(ERRORS, replies.errors())
        .figure(CORRECT, correct(fleet, replies).await?)
        .figure(SENT, replies.len())
        .curve(Curve::over_time("Database demand", "queries in flight", demand)))
}
