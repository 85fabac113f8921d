//! Scenarios in which a bot asks for books that don't exist, among real readers.

use std::time::{Duration, Instant};

use anyhow::Result;
use bookstore::Isbn;
use harness::knobs::{CLIENTS, DEADLINE, INSTANCES, REQUESTS, TTL};
use harness::load::{Catalogue, Latency, Reply, Request};
use harness::report::{Curve, Limit, Outcome, Value};
use harness::{Fleet, Lab, Size};

use super::footprint::{Footprint, LEFT};
use super::*;

/// The bot's requests for each real reader's.
const BOT_PER_READER: usize = 5;
/// The most of the bot's requests whose replies are in memory at once.
const ROUND: usize = 50_000;
/// An instance may poll the change log this often. Any further poll counts as a lookup.
const POLL_EVERY: Duration = Duration::from_millis(50);

/// The bot goes ten times through its list.
pub async fn repeat(lab: &Lab) -> Result<Outcome> {
    let (fleet, stock, requests) = open(lab).await?;
    let list = requests.div_ceil(10);
    let bot = stock.unknown().take(list).cycle().map(Request::book);
    let doing = format!("cycling through {} unknown ISBNs", Value::from(list));
    visit(lab, &fleet, &stock, bot, &doing).await
}

/// The bot never asks twice.
pub async fn unique(lab: &Lab) -> Result<Outcome> {
    let (fleet, stock, _) = open(lab).await?;
    unique_on(lab, &fleet, &stock).await
}

pub(super) async fn unique_on(lab: &Lab, fleet: &Fleet, stock: &Stock) -> Result<Outcome> {
    visit(lab, fleet, stock, stock.unknown().map(Request::book), "each for a new ISBN").await
}

/// The bot sends keys that are no ISBNs, each once.
pub async fn malformed(lab: &Lab) -> Result<Outcome> {
    let (fleet, stock, _) = open(lab).await?;
    let junk = |(n, isbn): (usize, Isbn)| {
        let number = u64::from(isbn);
        Request::book(match n % 5 {
            0 => format!("{}{}", number / 10, (number + 1) % 10),
            1 => format!("400{}", &isbn.to_string()[3..]),
            2 => format!("undefined-{n}"),
            3 => format!("{isbn}%27%20OR%201=1"),
            _ => isbn.to_string().repeat(20),
        })
    };
    visit(lab, &fleet, &stock, stock.unknown().enumerate().map(junk), "each with a junk key").await
}

/// `unique`, with five million ISBNs at full size.
pub async fn flood(lab: &Lab) -> Result<Outcome> {
    let (fleet, stock, _) = open(lab).await?;
    let requests = lab.knob(REQUESTS, lab.sized(10_000, 100_000, 5_000_000));
    let mut bot = stock.unknown().map(Request::book);
    let (mut tally, mut memory) = (Tally::default(), Vec::new());

    // The first round opens the connections and loads the readers' books. Growth counts from then.
    let round = requests.div_ceil(10).min(ROUND);
    tally.round(lab, &fleet, &stock, bot.by_ref().take(round)).await?;
    let before = Footprint::of(&fleet).await?;
    for sent in (round..requests).step_by(round) {
        tally.round(lab, &fleet, &stock, bot.by_ref().take(round.min(requests - sent))).await?;
        let bytes = Footprint::of(&fleet).await?.local_bytes;
        memory.extend(bytes.map(|bytes| (tally.bot as f64 / 1e6, bytes as f64 / 1024.0 / 1024.0)));
    }

    let outcome = Outcome::new(title(lab, &fleet, "each for a new ISBN"))
        .figure(PER_50_000, per_50_000(tally.lookups, tally.bot));
    let outcome = Footprint::of(&fleet)
        .await?
        .report(before, tally.report(outcome))
        .curve(Curve::against("Resident memory", "millions of ISBNs", "MiB", memory))
        .target_in(LEFT, "process growth", Limit::at_most(Value::Bytes(8 << 20)));
    Ok(if lab.size() == Size::Full && requests >= 1_000_000 {
        outcome.target(PER_50_000, Limit::at_most(TARGET_PER_50_000))
    } else {
        outcome.note("Too few ISBNs to judge so low a rate: --full sends five million.")
    })
}

/// The fleet, its books, and how many requests the bot sends.
pub(super) async fn open(lab: &Lab) -> Result<(Fleet, Stock, usize)> {
    lab.knob(TTL, Duration::from_mins(10));
    if lab.size() == Size::Quick {
        // A debug build on a busy laptop would otherwise take its own slowness for an outage.
        lab.knob(DEADLINE, Duration::from_secs(5));
    }
    lab.knob(CLIENTS, lab.sized(50, 500, 500));
    let requests = lab.knob(REQUESTS, lab.sized(5000, 5000, 50_000));
    let (fleet, stock) = Stock::open(lab, lab.knob(INSTANCES, 1)).await?;
    Ok((fleet, stock, requests))
}

fn title(lab: &Lab, fleet: &Fleet, doing: &str) -> String {
    let (clients, requests) = (lab.get(CLIENTS), Value::from(lab.get(REQUESTS)));
    format!("{}, {clients} clients, {requests} bot requests, {doing}", fleet.size())
}

async fn visit(
    lab: &Lab,
    fleet: &Fleet,
    stock: &Stock,
    mut bot: impl Iterator<Item = Request>,
    doing: &str,
) -> Result<Outcome> {
    // Connected first, so that the connections' buffers don't count as growth.
    fleet.client().connect(lab.get(CLIENTS)).await?;
    let (before, mut tally) = (Footprint::of(fleet).await?, Tally::default());
    let requests = lab.get(REQUESTS);
    for sent in (0..requests).step_by(ROUND) {
        tally.round(lab, fleet, stock, bot.by_ref().take(ROUND.min(requests - sent))).await?;
    }
    let outcome = tally.report(Outcome::new(title(lab, fleet, doing)));
    Ok(Footprint::of(fleet).await?.report(before, outcome))
}

/// What the bot and the readers got, and what they cost.
#[derive(Default)]
struct Tally {
    lookups: u64,
    reader_lookups: u64,
    polls: u64,
    bot: u64,
    turned_away: u64,
    refused: u64,
    readers: u64,
    served: u64,
    false_404s: u64,
    errors: u64,
    reader_times: Vec<Duration>,
    bot_times: Vec<Duration>,
}

impl Tally {
    async fn round(
        &mut self,
        lab: &Lab,
        fleet: &Fleet,
        stock: &Stock,
        bot: impl Iterator<Item = Request>,
    ) -> Result<()> {
        let mut requests = Vec::new();
        for request in bot {
            if self.bot.is_multiple_of(BOT_PER_READER as u64) {
                requests
                    .push(Request::book(stock.shelf[self.readers as usize % stock.shelf.len()]));
                self.readers += 1;
            }
            requests.push(request);
            self.bot += 1;
        }

        let (started, before) = (Instant::now(), fleet.stats().await?.db);
        let replies = fleet.burst(lab.get(CLIENTS), requests).run().await?;
        let after = fleet.stats().await?.db;

        // Whatever the database was asked, other than for a book that it found, is down to the bot.
        let found = after.books_found - before.books_found;
        let asked = (after.books_read - before.books_read).max(after.queries - before.queries);
        let polls = after.polls - before.polls;
        let usual = started.elapsed().div_duration_f64(POLL_EVERY) as u64 + 2;
        self.lookups += asked.saturating_sub(found)
            + polls.saturating_sub(usual * fleet.instances().len() as u64);
        self.reader_lookups += found;
        self.polls += polls;

        let catalogue = Catalogue::behind(&replies, fleet.db()).await?;
        replies.iter().for_each(|reply| self.count(reply, &catalogue));
        Ok(())
    }

    fn count(&mut self, reply: &Reply, catalogue: &Catalogue) {
        let is_right = u64::from(catalogue.matches(reply));
        self.errors += u64::from(reply.is_error());
        if catalogue.book(reply).is_some() {
            self.served += is_right;
            self.false_404s += u64::from(reply.status == 404);
            self.reader_times.push(reply.latency());
        } else {
            self.turned_away += is_right;
            self.refused += u64::from(reply.status == 400);
            self.bot_times.push(reply.latency());
        }
    }

    fn report(self, outcome: Outcome) -> Outcome {
        outcome
            .figure(LOOKUPS, self.lookups)
            .figure("reader lookups", self.reader_lookups)
            .figure("polls", self.polls)
            .figure(FALSE_404S, self.false_404s)
            .figure(ERRORS, self.errors)
            .figure_in("readers", READERS_SENT, self.readers)
            .figure_in("readers", SERVED, self.served)
            .latency_in("readers", Latency::of(self.reader_times))
            .figure_in("bot", BOT_SENT, self.bot)
            .figure_in("bot", TURNED_AWAY, self.turned_away)
            .figure_in("bot", "with 400", self.refused)
            .latency_in("bot", Latency::of(self.bot_times))
            .target(FALSE_404S, Limit::at_most(0))
    }
}
