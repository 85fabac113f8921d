//! The command line that every lesson has.

mod run;
mod serve;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use tokio::runtime::Builder;

pub use run::machine;

use crate::knobs::{Flag, INSTANCES, Knobs};
use crate::service::control;
use crate::{Lesson, Variant};

/// A lesson's `main`. `serve` uses the variant named `yours` by default.
pub fn main(lesson: &'static Lesson, variants: &[Variant]) -> ExitCode {
    let matches = match command(lesson, variants).try_get_matches() {
        Ok(matches) => matches,
        Err(error) if !error.use_stderr() => error.exit(),
        Err(error) => {
            // clap follows the cause with a blank line and the usage.
            let text = error.to_string();
            let cause = text
                .split("\n\n")
                .take_while(|part| !part.starts_with("Usage") && !part.starts_with("For more"));
            eprintln!("{}", cause.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "));
            return ExitCode::from(2);
        }
    };
    // The lab keeps to one thread, as in a test: a second would only take CPU time from the instances.
    let mut builder = match matches.subcommand_name() {
        Some(control::SUBCOMMAND) => Builder::new_multi_thread(),
        _ => Builder::new_current_thread(),
    };
    let runtime = builder.enable_all().build().map_err(Into::into);
    let result = runtime.and_then(|it| it.block_on(dispatch(lesson, variants, &matches)));
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

async fn dispatch(
    lesson: &'static Lesson,
    variants: &[Variant],
    matches: &ArgMatches,
) -> Result<ExitCode> {
    crate::process::raise_open_file_limit()?;
    let (name, matches) = matches.subcommand().unwrap_or(("run", matches));
    let given =
        |id: &clap::Id| Some((id.to_string(), *matches.try_get_one::<f64>(id.as_str()).ok()??));
    let knobs = Knobs(matches.ids().filter_map(given).collect());
    match name {
        "serve" => {
            serve::serve(lesson, variants, serve::Options::from_arg_matches(matches)?, knobs).await
        }
        control::SUBCOMMAND => control::run(variants).await.map(|()| ExitCode::SUCCESS),
        _ => run::run(lesson, variants, run::Options::from_arg_matches(matches)?, knobs).await,
    }
}

fn command(lesson: &Lesson, variants: &[Variant]) -> Command {
    let with_default =
        |flag: Flag| argument(flag).help(format!("{} [default: {}]", flag.help, flag.default));
    let variant_list =
        list("Variants", variants.iter().map(|variant| (variant.name, variant.idea)));
    let scenario_list =
        list("Scenarios", lesson.scenarios.iter().map(|scenario| (scenario.name, scenario.about)));
    let with_run_arguments = |command| {
        run::Options::augment_args(command)
            .next_help_heading("Knobs (each scenario has its own defaults)")
            .args(
                lesson
                    .scenario_flags
                    .iter()
                    .copied()
                    .chain(lesson.all_service_flags())
                    .map(argument),
            )
            .after_help(format!("{scenario_list}\n{variant_list}"))
    };
    let serve = serve::Options::augment_args(Command::new("serve"))
        .args([INSTANCES.flag()].into_iter().chain(lesson.all_service_flags()).map(with_default))
        .after_help(&variant_list);
    with_run_arguments(Command::new(lesson.name))
        .about(lesson.about)
        .version(env!("CARGO_PKG_VERSION"))
        .args_conflicts_with_subcommands(true)
        .subcommand(
            with_run_arguments(Command::new("run"))
                .about("Run experiments and write a report (the default)"),
        )
        .subcommand(serve.about("Run the service, for curl, k6 or Locust"))
        .subcommand(Command::new(control::SUBCOMMAND).hide(true))
}

fn argument(flag: Flag) -> Arg {
    let argument = Arg::new(flag.name).long(flag.name).value_name("N").help(flag.help);
    argument.allow_negative_numbers(true).value_parser(move |text: &str| flag.parse(text))
}

fn list<'a>(heading: &str, rows: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> String {
    let width = rows.clone().map(|(name, _)| name.len()).max().unwrap_or(0);
    rows.fold(format!("{heading}:\n"), |text, (name, about)| {
        text + &format!("  {name:width$}  {about}\n")
    })
}

/// Finds the item called `wanted`, or lists the names that exist.
fn find<'a, T>(kind: &str, wanted: &str, items: &'a [T], name: fn(&T) -> &str) -> Result<&'a T> {
    items.iter().find(|item| name(item).eq_ignore_ascii_case(wanted.trim())).ok_or_else(|| {
        anyhow!(
            "there is no {kind} {wanted:?}; choose from {}",
            items.iter().map(name).collect::<Vec<_>>().join(", ")
        )
    })
}
