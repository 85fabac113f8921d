//! The experiments, and the mark that a student's `service.rs` must reach.

mod bot;
mod filters;
mod footprint;
mod mark;
mod new_book;
mod signature;
mod stock;

use harness::Scenario;

pub use bot::{flood, malformed, repeat, unique};
pub use filters::{fill, filters};
pub use footprint::LEFT;
pub use harness::figures::{ERRORS, WRONG};
pub use mark::{judge, mark};
pub use new_book::{hidden, new_book};
pub use signature::signature;
pub use stock::{Stock, book, insert_by_sql};

/// The figure that counts what the database was asked on the bot's account.
pub const LOOKUPS: &str = "bot lookups";
/// The figure that counts the bot's requests.
pub const BOT_SENT: &str = "bot requests";
/// The figure that counts the bot's requests that got a 404, or a 400 for a malformed ISBN.
pub const TURNED_AWAY: &str = "bot turned away";
/// The figure that counts the real readers' requests.
pub const READERS_SENT: &str = "reader requests";
/// The figure that counts the real readers who got their book.
pub const SERVED: &str = "real books served";
/// The figure that counts the 404s for books that exist.
pub const FALSE_404S: &str = "false 404s";
/// The figure that counts the keys left in Redis.
pub const REDIS_KEYS: &str = "Redis keys";
/// The figure that counts the entries left in the instances' memory.
pub const LOCAL_KEYS: &str = "local keys";
/// The figure that scales false positives to 50,000 unknown ISBNs.
pub const PER_50_000: &str = "let through per 50,000";

/// The solution's target for [`PER_50_000`]. It takes millions of ISBNs to measure.
const TARGET_PER_50_000: f64 = 3.0;

/// Every scenario of the lesson.
pub const ALL: &[Scenario] = &[
    Scenario {
        name: "repeat",
        about: "A bot cycles through well-formed ISBNs that don't exist",
        variants: &[],
        run: |lab| Box::pin(repeat(lab)),
    },
    Scenario {
        name: "unique",
        about: "The bot asks for a new ISBN every time",
        variants: &[],
        run: |lab| Box::pin(unique(lab)),
    },
    Scenario {
        name: "malformed",
        about: "The bot sends junk",
        variants: &["naive", "negative", "validate", "solution"],
        run: |lab| Box::pin(malformed(lab)),
    },
    Scenario {
        name: "new-book",
        about: "A book is POSTed on one instance and read at once on the others",
        variants: &[],
        run: |lab| Box::pin(new_book(lab)),
    },
    Scenario {
        name: "hidden",
        about: "Someone asks for a book just before it is inserted by SQL",
        variants: &["naive", "negative", "solution"],
        run: |lab| Box::pin(hidden(lab)),
    },
    Scenario {
        name: "signature",
        about: "What a dashboard shows when a bot joins the readers",
        variants: &["naive", "negative", "solution"],
        run: |lab| Box::pin(signature(lab)),
    },
    Scenario {
        name: "filters",
        about: "The three filters alone: size, false positives and speed",
        variants: &["bloom", "fuse", "solution"],
        run: |lab| Box::pin(filters(lab)),
    },
    Scenario {
        name: "fill",
        about: "A Bloom filter's false positives as it fills, against the formula",
        variants: &["bloom"],
        run: |lab| Box::pin(async { fill(lab) }),
    },
    Scenario {
        name: "flood",
        about: "`unique` for long enough to count rare lookups and to watch memory",
        variants: &["solution"],
        run: |lab| Box::pin(flood(lab)),
    },
];

fn per_50_000(let_through: u64, asked: u64) -> f64 {
    let_through as f64 * 50_000.0 / asked as f64
}
