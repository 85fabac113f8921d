//! Random faults, to find what the other scenarios didn't think of.

use anyhow::Result;
use harness::knobs::{DEADLINE, INSTANCES, RATE, TTL};
use harness::load::Request;
use harness::report::Outcome;
use harness::{Lab, chaos};
use rand::prelude::*;

use super::traffic::originals;
use super::*;
use crate::{LOCAL_ENTRIES, QUEUE_WAIT};

/// Few, so that each is read soon after it is written.
const BOOKS: u32 = 30;

/// Reads and writes a few books while Redis, the links and the instances fail at random.
pub async fn chaos(lab: &Lab) -> Result<Outcome> {
    let length = lab.knob(chaos::LENGTH, ms(lab.sized(4000, 10_000, 15_000)));
    let (rate, ttl) = (lab.knob(RATE, lab.sized(50, 100, 100)), lab.knob(TTL, ms(4000)));
    lab.knob(DEADLINE, ms(50));
    lab.knob(LOCAL_ENTRIES, BOOKS as usize / 2);
    // A paused instance may hold the database's write lock. Others then wait, and no 503 has an excuse.
    lab.knob(QUEUE_WAIT, ms(30_000));
    let mut fleet = lab.prepare().await?;
    fleet.launch_behind_proxies(lab.knob(INSTANCES, 3)).await?;
    let originals = originals(fleet.db()).await?;

    let mut faults = lab.rng();
    let mut rng = StdRng::from_rng(&mut faults);
    let load = move |n| match (rng.random_range(0..BOOKS), rng.random_bool(0.15)) {
        (book, true) => revised(book, n),
        (book, false) => Request::nth_book(book),
    };
    let troubles = chaos::inflict(&fleet, &mut faults, length);
    let client = fleet.client().backing_off_at(64);
    let (replies, episodes) = client.steady_during(rate, load, troubles).await?;

    let violations = check_history(fleet.db(), &originals, replies.iter(), ttl, None).await?;
    Ok(chaos::outcome(&fleet, &episodes, &replies, &violations))
}
