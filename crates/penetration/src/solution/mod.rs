//! The defences, and the variants built from them.
//!
//! The one to ship is in [`variants`]: parse the key, ask a [`Gate`], then ask a cache that keeps
//! "absent" for the shorter of two [`Lifetimes`]. The defences need nothing from this course but `kit`.

mod bloom;
mod books;
mod filters;
mod gate;
mod negative;
pub mod steps;
pub mod variants;

pub use bloom::{Bloom, BloomError};
pub use books::book_loader;
pub use filters::Sizing;
pub use gate::{Gate, GateSettings, KeySource};
pub use negative::Lifetimes;
