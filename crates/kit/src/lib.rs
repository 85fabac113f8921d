//! What cachelab's solutions share, and what you would copy along with one.
//!
//! - [`Link`]: a Redis connection on which every call has a deadline.
//! - [`Entry`]: a cached value, stamped with when the database gave it.
//! - [`Loader`]: where entries come from. A defence wraps one loader to make another.
//! - [`Follower`]: reads the database's change log, to tell which entries are out of date.

mod alarm;
mod entry;
mod floor;
mod follower;
mod hash;
mod link;
mod loader;
mod meter;
mod stamp;
mod subscription;
mod throttle;

pub use alarm::Alarm;
pub use entry::{Entry, Origin};
pub use floor::Floor;
pub use follower::{Change, ChangeLog, Follower, FollowerSettings, Seen};
pub use hash::KeyHash;
pub use link::Link;
pub use loader::{Key, LoadError, Loaded, Loader, Value};
pub use meter::Meter;
pub use stamp::{Stamp, Stamped, now_ms};
pub use throttle::Throttle;
