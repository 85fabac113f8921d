//! Runs a lesson's problem test. Lessons are not graded, so here the test's output is believed.

use anyhow::Result;
use checks::protocol::Outcome;
use harness::process::Sandbox;
use harness::verdict::{CODE_FAILED, COULD_NOT_RUN};

use super::{Bench, CARGO_TIME_LIMIT, Mark};
use crate::process::confined;
use crate::task::Task;

impl Bench {
    pub(super) async fn run_problem_test(&self, task: &Task) -> Result<Mark> {
        let mut command = self.cargo_test(&task.name, task.test_target());
        command.args(["--quiet", "problem::", "--", "--show-output"]).env("RUST_BACKTRACE", "0");
        let finished = confined(&Sandbox::new()?, &mut command, "", CARGO_TIME_LIMIT).await?;

        let report = &finished.stdout;
        let outcome = if finished.succeeded() && !report.contains("ok. 0 passed") {
            Outcome::Passed
        } else if report.contains(CODE_FAILED) && !report.contains(COULD_NOT_RUN) {
            Outcome::Failed(section(report, "failures").to_owned())
        } else {
            Outcome::CouldNotRun(finished.output())
        };
        let output = if outcome == Outcome::Passed { section(report, "successes") } else { "" };
        Ok(Mark { property: "problem test".into(), points: 0, outcome, output: output.into() })
    }
}

/// The part of a test report between the two lines with this `heading`.
fn section<'a>(report: &'a str, heading: &str) -> &'a str {
    report.split(&format!("\n{heading}:\n")).nth(1).unwrap_or(report)
}
