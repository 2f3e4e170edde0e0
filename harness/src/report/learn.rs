//! What `learn` says while it runs, and afterwards.

use crate::words::no_reply_with_stderr;
use std::fmt::Write;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::text::{count, printable};

use super::{ProgressBar, Renderer, to_stderr};
use crate::learn::{Attempt, Event, Origin, Reason, Stop, Try, Unsolved};
use crate::reply::Reply;
use crate::run::{LearnError, LearnSummary};
use crate::seal::Access;
use crate::secrets;
use crate::verdict::Grade;
use crate::words::seal;
use crate::words::{answer_text, quote, server_text, some_of, wrap};

const MOST_NAMES: usize = 5;
const SHOWN_CHARS: usize = 600;

/// Shows the search on standard error while it runs.
pub struct LearnProgress {
    /// `None` if each try is shown instead.
    bar: Option<ProgressBar>,
}

impl LearnProgress {
    /// If it is verbose, it shows each try in the place of a progress bar.
    pub fn new(is_verbose: bool) -> Self {
        let bar = if is_verbose { None } else { Some(ProgressBar::default()) };
        Self { bar }
    }

    /// Takes in one event.
    pub fn show(&mut self, event: Event<'_>) {
        match (&mut self.bar, event) {
            (Some(bar), Event::Progress { learned, tools, calls }) => {
                bar.show(
                    learned,
                    tools,
                    format_args!("{learned}/{tools} tools learned, {calls} calls"),
                );
            }
            (None, Event::Tried(tried)) => to_stderr(learn_try(&tried)),
            (None, Event::Learned { tool }) => {
                to_stderr(format_args!("keep this recipe for {}\n\n", learn_name(tool)));
            }
            (None, Event::Connects { step }) => {
                to_stderr(format_args!("add {} to `connect`\n\n", learn_name(step)));
            }
            (bar, Event::ReadingBack) => {
                bar.iter_mut().for_each(ProgressBar::clear);
                to_stderr("looking for the reads that show what the tools store\n");
            }
            (bar, Event::Recording) => {
                bar.iter_mut().for_each(ProgressBar::clear);
                to_stderr("recording the replies\n");
            }
            (Some(bar), Event::Step { what, done, total }) => {
                bar.show(done, total, format_args!("{done}/{total} {what}"))
            }
            _ => {}
        }
    }
}

impl Renderer {
    /// Why nothing was written.
    pub fn learn_error(&self, error: &LearnError) -> String {
        match error {
            LearnError::Stop(Stop::Interrupted) => {
                "interrupted; verdict.learned.toml is as it was".to_owned()
            }
            LearnError::Stop(Stop::NoServer(failed)) => no_reply_with_stderr(failed),
            LearnError::Files(error) => self.load_error(error),
        }
    }

    /// The text that ends a `learn`.
    pub fn learn_summary(&self, summary: &LearnSummary) -> String {
        let unsolved = if summary.is_interrupted { &[][..] } else { &summary.learned.unsolved };
        let mut out = String::new();
        if !unsolved.is_empty() {
            out += "no working call was found for these. Correct the values, and put the lines into verdict.toml:\n";
        }
        for unsolved in unsolved {
            let _ = write!(
                out,
                "\n# {}\n{}",
                last_response(unsolved),
                secrets::hide(&unsolved.recipe.to_toml(&unsolved.tool))
            );
        }
        if !unsolved.is_empty() {
            out += "\nthen learn again, since other tools may build on them.\n";
            if let refused @ [_, ..] = &summary.refused[..] {
                let _ =
                    writeln!(out, "{}\n{}", seal::paragraph(refused), wrap(seal::advice(refused)));
            }
        }
        if !summary.held_back.is_empty() {
            let tools = some_of(&summary.held_back, MOST_NAMES);
            let _ = writeln!(
                out,
                "not called, since access is read-only: {tools}\n{}",
                wrap(seal::ALL_SCRATCH)
            );
        }
        let _ = writeln!(
            out,
            "learned {} of {} in {}; {} {}",
            summary.learned.tools - summary.learned.unsolved.len(),
            count(summary.learned.tools, "tool"),
            count(summary.learned.calls, "call"),
            printable(&summary.path.to_string_lossy()),
            if summary.has_changed { "is written" } else { "is unchanged" },
        );
        let recipes = || summary.learned.recipes.tools.iter();
        let faulty: Vec<_> = recipes()
            .filter(|(_, recipe)| !recipe.faulty_calls.is_empty())
            .map(|(tool, _)| tool)
            .collect();
        if !faulty.is_empty() {
            let _ = writeln!(
                out,
                "  calls that met a crash or an unusable result are kept as tests: {}",
                some_of(&faulty, MOST_NAMES)
            );
        }
        let stores = recipes().filter(|(_, recipe)| recipe.markers.is_some()).count();
        if stores + summary.update.recorded > 0 {
            let _ = writeln!(
                out,
                "  text reads back from {}; verdict.replies has the replies of {}",
                count(stores, "tool"),
                count(summary.update.recorded, "tool")
            );
        }
        match summary.private_under {
            Some(Access::Sealed) => {
                out += "  no reply is recorded, since the command names data outside the project, which may be private.\n  \
                 Give the server made-up data: in the project, or in `${scratch}` with `copy` under [scratch]\n"
            }
            Some(_) => {
                out += "  no reply is recorded, since with read-only access the data may be real\n"
            }
            None => {}
        }
        if summary.is_interrupted {
            out += "interrupted; the tools learned so far are saved, and the next `learn` goes on from there\n";
        }
        if summary.met_outage() {
            out += "error: the calls met an outage, or the server's credentials are wrong. Mend that, and learn again\n";
        }
        if summary.met_outage() && !summary.learned.kept.is_empty() {
            let _ = writeln!(
                out,
                "  the old recipes are kept for: {}\n  if those are gone for good, delete the file first",
                some_of(&summary.learned.kept, MOST_NAMES)
            );
        }
        out + &self.update(&summary.update, "learn")
    }
}

fn last_response(unsolved: &Unsolved) -> String {
    match &unsolved.attempt {
        Some(attempt) if unsolved.does_nothing && attempt.made.is_ok() => {
            format!("succeeds, but seems to do nothing: {}", response_text(attempt))
        }
        Some(attempt) => format!("last error: {}", response_text(attempt)),
        None => "not tried: the calls ran out".to_owned(),
    }
}

fn response_text(attempt: &Attempt) -> String {
    match &attempt.made {
        Ok(exchange) => match &exchange.reply {
            Reply::Transient(error) if !error.refused.is_empty() => seal::headline(&error.refused),
            _ => answer_text(&exchange.answer).replace('\n', " "),
        },
        Err(finding) => match &finding.message {
            Some(message) => format!("{}: {}", finding.headline, quote(&message.text)),
            None => finding.headline.replace('\n', " "),
        },
    }
}

fn learn_name(name: &str) -> String {
    server_text(name, SHOWN_CHARS)
}

/// Three lines: the call, why it was made, and what came back.
fn learn_try(tried: &Try<'_>) -> String {
    let arguments = compact(&tried.arguments.clone().into());
    let mut call =
        format!("{} {}", learn_name(tried.tool), secrets::excerpt(&arguments, SHOWN_CHARS));
    if !tried.steps.is_empty() {
        let _ = write!(call, " after {}", learn_name(&tried.steps.join(", ")));
    }
    let mut why = reason_text(tried.reason);
    for (pointer, origin) in &tried.origins {
        let _ = write!(why, "; `{}` is {}", slot_name(pointer), origin_text(origin));
    }
    let grade = match tried.attempt.grade {
        Grade::Worked => "worked",
        Grade::DidNothing => "did nothing",
        Grade::Failed => "failed",
    };
    let response = response_text(tried.attempt);
    // The reason has the names of arguments and steps, which the server chose.
    format!("try {call}\n  why: {}\n  {grade}: {response}\n", server_text(&why, usize::MAX))
}

fn slot_name(pointer: &str) -> &str {
    pointer.strip_prefix('/').unwrap_or(pointer)
}

fn reason_text(reason: &Reason) -> String {
    match reason {
        Reason::FirstTry => "first try, with the best values".to_owned(),
        Reason::NewBestValues => "the best values have changed since the last try".to_owned(),
        Reason::OtherValue { pointer, is_blamed: true } => {
            format!("an error pointed at `{}`", slot_name(pointer))
        }
        Reason::OtherValue { pointer, is_blamed: false } => {
            format!("trying another value for `{}`", slot_name(pointer))
        }
        Reason::AddArgument(name) => format!("adding the optional argument `{name}`"),
        Reason::OtherVariant(name) => format!("trying another member or branch of `{name}`"),
        Reason::AddStep(step) => format!("adding the step `{step}`"),
        Reason::BetterValues(_) => "the recipe works, but there are likelier values now".to_owned(),
        Reason::PlainValues => {
            "checking whether the backend's request needs these values".to_owned()
        }
        Reason::WithStartFiles => {
            "with sample files in the folder that the server starts in".to_owned()
        }
        Reason::Confirm => "confirming from a fresh start".to_owned(),
        Reason::Repeat => "checking whether it works twice in a row".to_owned(),
        Reason::WithoutArgument(name) => {
            format!("checking whether the argument `{name}` is really needed")
        }
        Reason::WithoutStep(step) => format!("checking whether the step `{step}` is really needed"),
        Reason::Unlisted(name) => {
            format!("checking whether `{name}` still takes only the listed values")
        }
        Reason::MoveToConnect(step) => {
            format!("checking whether `{step}` is needed only once for each connection")
        }
        Reason::AfterRestart => {
            "the same call after a restart, since the server may have run out of something"
                .to_owned()
        }
        Reason::OldConnect => {
            "checking the saved `connect` steps, which any call takes first".to_owned()
        }
        Reason::OldRecipe => "checking the saved recipe from a fresh start".to_owned(),
        Reason::StepChanged(step) => {
            format!("confirming again, since the step `{step}` has changed")
        }
        Reason::ConnectChanged => "confirming again, since `connect` has changed".to_owned(),
        Reason::VisibleEffect(pointer) => {
            format!("only with this `{}` does a reader show an effect", slot_name(pointer))
        }
        Reason::OtherKindOfFile => {
            "checking that a file of another kind gets an orderly answer".to_owned()
        }
        Reason::AllOptionals => "checking all the optional arguments at once".to_owned(),
        Reason::Optional(name) => format!("looking for a value for the optional argument `{name}`"),
    }
}

fn origin_text(origin: &Origin) -> String {
    let fixed = match origin {
        Origin::StepArgument(step) => return format!("from the arguments of `{step}`"),
        Origin::StepResult(step) => return format!("from the result of `{step}`"),
        Origin::Planner => "made up from the schema",
        Origin::UniqueWord => "a unique word",
        Origin::GuessFromName => "a guess from its name or a description",
        Origin::GuessFromType => "a guess from its type",
        Origin::Sql => "SQL that touches only our own tables",
        Origin::Path => "a path of our own",
        Origin::SchemaExample => "an example or the default in the schema",
        Origin::Description => "named in its description",
        Origin::ErrorMessage => "named in the error",
        Origin::OldRecipe => "from the saved recipe",
    };
    fixed.to_owned()
}
