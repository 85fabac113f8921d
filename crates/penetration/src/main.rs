//! The penetration lesson's program.

mod service;

use harness::Variant;
use penetration::solution::{steps, variants};
use penetration::{LESSON, naive};

fn main() -> std::process::ExitCode {
    let variants = [
        Variant::new("yours", "src/service.rs, as you have left it", service::start),
        Variant::new("naive", "Only found books are cached", naive::start),
        Variant::new("negative", "\"Absent\" is cached too, for a short time", steps::negative),
        Variant::new("validate", "Malformed ISBNs are refused first", steps::validate),
        Variant::new("bloom", "A Bloom filter, filled at start-up", steps::bloom),
        Variant::new("fuse", "A binary fuse filter, which takes no inserts", steps::fuse),
        Variant::new("solution", "A Bloom filter that follows the change log", variants::solution),
    ];
    harness::main(&LESSON, &variants)
}
