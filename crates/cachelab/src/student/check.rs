//! `check` and `watch`.

use std::time::Duration;

use anyhow::Result;
use checks::protocol::Outcome;
use harness::verdict::COULD_NOT_RUN;

use super::Notebook;
use crate::Status;
use crate::assess::{self, Bench, CompileError, Mark};
use crate::course::Course;
use crate::task::Task;
use crate::text::{columns, indent, say};

const WATCH_PERIOD: Duration = Duration::from_millis(250);

pub async fn check(course: &Course, name: Option<&str>) -> Result<Status> {
    if let Some(name) = name {
        return check_one(course, course.find(name)?).await;
    }
    let mut worst = None;
    for task in &course.tasks {
        if !course.is_untouched(task)? {
            worst = worst.max(Some(check_one(course, task).await?));
        }
    }
    match (worst, course.tasks.first()) {
        (None, Some(first)) => {
            say("You have edited nothing yet, so here is where the course begins.\n")?;
            check_one(course, first).await
        }
        _ => Ok(worst.unwrap_or(Status::Passed)),
    }
}

pub async fn watch(course: &Course, task: &Task) -> Result<()> {
    let mut checked = None;
    loop {
        // Some editors save by removing the file for a moment.
        let code = course.read(&task.editable).ok();
        if checked.is_none() || (code.is_some() && checked.as_ref() != Some(&code)) {
            checked = Some(code);
            check_one(course, task).await?;
            say(format!("Waiting for you to save {}. Ctrl-C stops.\n", task.editable.display()))?;
        }
        tokio::time::sleep(WATCH_PERIOD).await;
    }
}

async fn check_one(course: &Course, task: &Task) -> Result<Status> {
    let (name, file) = (&task.name, task.editable.display());
    let Ok(code) = course.read(&task.editable) else {
        say(format!("{name}: cannot read {file}. `cargo lab reset {name}` brings it back.\n"))?;
        return Ok(Status::Failed);
    };
    eprintln!("Checking {name} ...");
    let (status, result) = match Bench::in_place(course)?.assess(task).await {
        Ok(Ok(marks)) => {
            say(details(task, &marks))?;
            (assess::status(&marks), summary(task, &marks))
        }
        Ok(Err(CompileError(errors))) => {
            say(format!("\n{}\n", errors.trim_end()))?;
            (Status::Failed, "does not compile".into())
        }
        Err(error) => {
            say(format!("\n{error:#}\n"))?;
            (Status::CouldNotRun, String::new())
        }
    };

    if status == Status::CouldNotRun {
        say(format!("{name}: {COULD_NOT_RUN}. This is no verdict on your code."))?;
        say("`cargo lab doctor` looks for the cause.\n")?;
        return Ok(status);
    }
    Notebook::of(course, task).set_last_check(&code, &result)?;
    say(format!("{name}: {result}"))?;
    let statement = task.statement();
    if status == Status::Failed {
        say(format!("Edit  {file}\nRead  {}\nHint  cargo lab hint {name}", statement.display()))?;
    } else if task.is_exercise() {
        say(format!("The written question is at the end of {}", statement.display()))?;
    }
    say("")?;
    Ok(status)
}

/// The evidence of each failure, then the points of each property. A lesson that passed shows its figures.
fn details(task: &Task, marks: &[Mark]) -> String {
    let mut text = String::from("\n");
    for mark in marks {
        let Some(evidence) = mark.evidence() else { continue };
        text += &format!("{}:\n{}\n\n", mark.property, indent(evidence));
        if !mark.output.is_empty() {
            text += &format!("{}\n\n", indent(&format!("It printed:\n{}", mark.output)));
        }
    }
    if task.is_exercise() {
        text += &columns(marks.iter().map(row));
        text += "\n\n";
    } else if let [mark @ Mark { outcome: Outcome::Passed, .. }] = marks {
        text += &format!("{}:\n{}\n\n", mark.property, indent(&mark.output));
    }
    text.pop();
    text
}

fn row(mark: &Mark) -> Vec<String> {
    let earned = mark.earned().map_or("?".into(), |points| points.to_string());
    let word = match mark.status() {
        Status::Passed => "ok",
        Status::Failed => "FAILED",
        Status::CouldNotRun => "could not run",
    };
    vec![mark.property.clone(), format!("{earned} of {}", mark.points), word.into()]
}

fn summary(task: &Task, marks: &[Mark]) -> String {
    match assess::total(marks) {
        (Some(earned), possible) if task.is_exercise() => format!("{earned} of {possible} points"),
        _ if assess::status(marks) == Status::Passed => "passed".into(),
        _ => "failed".into(),
    }
}
