//! `grade`: judges each submission's editable files in a clean tree.

mod report;
mod submission;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use checks::protocol::{Outcome, TIME_LIMIT_SECONDS};
use clap::{Args, value_parser};
use harness::verdict::COULD_NOT_RUN;

use crate::Status;
use crate::assess::{self, Build, CompileError, Mark};
use crate::course::{self, Course};
use crate::handout::CleanTree;
use crate::task::Task;
use crate::text::{one_line, say};
use report::{Format, Gradebook, Graded, Student};
use submission::Submission;

/// Ample for one small file, once the starter's build has compiled everything else.
const BUILD_LIMIT: Duration = Duration::from_secs(180);

#[derive(Args)]
pub struct Options {
    /// One folder for each student
    #[arg(value_name = "DIR", required = true)]
    submissions: Vec<PathBuf>,
    /// Grade only this exercise, or this lesson's exercises (repeatable) [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// A folder of extra checks, each named after its exercise: NAME.rs
    #[arg(long, value_name = "DIR")]
    private: Option<PathBuf>,
    /// The seed of the checks' random inputs [default: CACHELAB_SEED, or the students' seed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How long one property may run
    #[arg(long, value_name = "SECONDS", default_value_t = TIME_LIMIT_SECONDS)]
    #[arg(value_parser = value_parser!(u64).range(1..=3600))]
    time_limit: u64,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write grades.csv and grades.json to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn run(course: &Course, options: &Options) -> Result<Status> {
    let exercises = chosen_exercises(course, &options.only)?;
    let submissions = options.submissions.iter().map(|dir| Submission::open(dir));
    let submissions = submissions.collect::<Result<Vec<_>>>()?;
    let private = options.private.as_deref().map(|dir| private_checks(course, dir)).transpose()?;
    if let Some(out) = &options.out {
        fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    }

    let mut tree = CleanTree::prepare(course, &private.unwrap_or_default()).await?;
    tree.bench.seed = options.seed.unwrap_or(tree.bench.seed);
    tree.bench.time_limit = options.time_limit;
    let mut graders = Vec::new();
    for task in exercises {
        eprintln!("Trying the check of {} on its starter ...", task.name);
        graders.push(Grader::new(&tree, task, course.starter(task)?).await?);
    }
    tree.bench.build_limit = BUILD_LIMIT;

    let mut book = Gradebook { seed: tree.bench.seed, students: Vec::new() };
    for (number, submission) in (1..).zip(&submissions) {
        eprintln!("[{number}/{}] {}", submissions.len(), one_line(&submission.name));
        let mut exercises = Vec::new();
        for grader in &mut graders {
            exercises.push(Graded {
                exercise: grader.task.name.clone(),
                marks: grader.grade(&tree, submission).await,
                written: submission.written_answer(grader.task),
            });
        }
        book.students.push(Student { name: submission.name.clone(), exercises });
    }
    tree.restore()?;

    say(book.render(options.format)?.trim_end())?;
    if let Some(out) = &options.out {
        course::write(&out.join("grades.csv"), book.render(Format::Csv)?.as_bytes())?;
        course::write(&out.join("grades.json"), book.render(Format::Json)?.as_bytes())?;
    }
    if book.students.iter().all(|student| student.total().0.is_some()) {
        return Ok(Status::Passed);
    }
    eprintln!("Some properties were NOT GRADED: see the notes.");
    Ok(Status::CouldNotRun)
}

/// Grades one exercise.
struct Grader<'a> {
    task: &'a Task,
    starter: Vec<u8>,
    /// The starter's marks, which name the properties and points when a submission can't run.
    scheme: Vec<Mark>,
    /// Identical files get identical marks, and an untouched starter costs no time.
    seen: HashMap<Vec<u8>, Vec<Mark>>,
}

impl<'a> Grader<'a> {
    /// Fails unless the lab can judge the starter, so that a broken lab grades nobody.
    async fn new(tree: &CleanTree, task: &'a Task, starter: Vec<u8>) -> Result<Self> {
        let name = &task.name;
        tree.put(task, &starter)?;
        let scheme = match tree.bench.assess(task).await.context(COULD_NOT_RUN)? {
            Ok(marks) => marks,
            Err(CompileError(errors)) => bail!("the check of {name} does not compile:\n{errors}"),
        };
        if let Some(mark) = scheme.iter().find(|mark| mark.earned().is_none()) {
            let cause = mark.evidence().unwrap_or_default();
            bail!("{COULD_NOT_RUN} {name}, so nobody was graded: {cause}");
        }
        let seen = HashMap::from([(starter.clone(), scheme.clone())]);
        Ok(Self { task, starter, scheme, seen })
    }

    async fn grade(&mut self, tree: &CleanTree, submission: &Submission) -> Vec<Mark> {
        let code = match submission.code(self.task) {
            Ok(code) => code,
            Err(outcome) => return self.all(&outcome),
        };
        if let Some(marks) = self.seen.get(&code) {
            return marks.clone();
        }
        let marks = self.judge(tree, &code).await;
        let marks = marks.unwrap_or_else(|e| self.all(&Outcome::CouldNotRun(format!("{e:#}"))));
        if assess::status(&marks) != Status::CouldNotRun {
            self.seen.insert(code, marks.clone());
        }
        marks
    }

    async fn judge(&self, tree: &CleanTree, code: &[u8]) -> Result<Vec<Mark>> {
        tree.restore()?;
        tree.put(self.task, code)?;
        let errors = match tree.bench.build(self.task).await {
            Ok(Build::Ready(test)) => return tree.bench.run(self.task, &test).await,
            Ok(Build::Failed(CompileError(errors))) => errors,
            // A build that hangs or crashes is the submission's doing if the starter's still works.
            Err(error) => {
                tree.put(self.task, &self.starter)?;
                ensure!(matches!(tree.bench.build(self.task).await?, Build::Ready(_)), error);
                format!("{error:#}")
            }
        };
        Ok(self.all(&Outcome::Failed(format!("does not compile: {errors}"))))
    }

    fn all(&self, outcome: &Outcome) -> Vec<Mark> {
        let like =
            |mark: &Mark| Mark { outcome: outcome.clone(), output: String::new(), ..mark.clone() };
        self.scheme.iter().map(like).collect()
    }
}

fn chosen_exercises<'a>(course: &'a Course, only: &[String]) -> Result<Vec<&'a Task>> {
    let named = course.find_all(only)?;
    let is_named = |task: &Task| named.iter().any(|n| n.name == task.name || n.name == task.lesson);
    let chosen: Vec<_> = course.tasks.iter().filter(|t| t.is_exercise() && is_named(t)).collect();
    ensure!(!chosen.is_empty(), "there are no exercises to grade in {}", only.join(", "));
    Ok(chosen)
}

fn private_checks<'a>(course: &'a Course, dir: &Path) -> Result<Vec<(&'a Task, Vec<u8>)>> {
    let mut checks = Vec::new();
    for entry in fs::read_dir(dir).with_context(|| format!("cannot read {}", dir.display()))? {
        let path = entry?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = file.strip_suffix(".rs").filter(|name| !name.starts_with('.')) else {
            continue;
        };
        let task = course.find(name).with_context(|| format!("cannot use {}", path.display()))?;
        ensure!(task.is_exercise(), "{} is named after a lesson, not an exercise", path.display());
        checks.push((task, fs::read(&path)?));
    }
    ensure!(!checks.is_empty(), "{} has no private checks, which are named NAME.rs", dir.display());
    Ok(checks)
}
