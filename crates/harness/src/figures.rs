//! The names of the figures that several lessons report.

/// Counts the requests that were sent.
pub const SENT: &str = "requests";
/// Counts 5xx and missing replies.
pub const ERRORS: &str = "errors";
/// Counts the replies that match the database.
pub const CORRECT: &str = "correct replies";
/// Counts the replies that succeeded with a body that the database doesn't bear out.
pub const WRONG: &str = "wrong replies";
/// Counts the requests that waited for a load, since no cache level could answer.
pub const WAITED: &str = "requests that waited";
/// The age of the oldest value that was served.
pub const OLDEST: &str = "oldest served";
