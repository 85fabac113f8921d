//! Serves each `service.rs` in this folder as a variant, and the earlier lessons' solutions too.

mod answer;
mod wrong_miss_on_error;
mod wrong_no_cache;
mod wrong_one_connection;

use harness::Variant;

fn main() -> std::process::ExitCode {
    let variants = [
        Variant::new("answer", "A link behind a breaker", answer::start),
        Variant::new("wrong-miss-on-error", "An error is a miss", wrong_miss_on_error::start),
        Variant::new("wrong-no-cache", "Never uses Redis", wrong_no_cache::start),
        Variant::new("wrong-one-connection", "Never reconnects", wrong_one_connection::start),
        Variant::new("avalanche", "Its solution", avalanche::solution::variants::solution),
        Variant::new("penetration", "Its solution", penetration::solution::variants::solution),
        Variant::new("stampede", "Its solution", stampede::solution::variants::solution),
    ];
    harness::main(&redis_outage::LESSON, &variants)
}
