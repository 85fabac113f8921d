//! Real Redis servers, faults, instances, load, verdicts and reports for cachelab's lessons.
//!
//! A lesson's binary hands its [`Lesson`] and its [`Variant`]s to [`main`]. A [`Scenario`] gets a
//! [`Lab`], starts a [`Fleet`] of one variant, puts [`load`] on it and returns a
//! [`report::Outcome`]. A test judges that outcome in a [`verdict`].

pub mod chaos;
pub mod figures;
pub mod knobs;
pub mod load;
pub mod patience;
pub mod process;
pub mod report;
pub mod servers;
pub mod service;
pub mod verdict;

mod cli;
mod fleet;
mod lab;
mod lesson;
mod time;

pub use cli::{machine, main};
pub use fleet::{Fleet, Instance, Queries};
pub use lab::{Lab, Size, seed};
pub use lesson::{Layout, Lesson, Scenario, Variant};
pub use service::Context;
pub use time::{ms, secs};
