//! The name, the headline and the advice of each cause, in one file for each family.

mod arguments;
pub(super) mod behaviour;
mod doubt;
mod messages;
mod project;
mod results;
mod server;
pub(super) mod skip;

use super::Renderer;
use super::advice::{Advice, plain};
use crate::outcome::{BehaviourFault, Cause, Status};
use crate::run::TestResult;

/// A cause in words.
pub(super) struct Description {
    /// The name by which programs know the cause. A name that has been released stays.
    pub(super) name: &'static str,
    pub(super) headline: String,
    pub(super) advice: Option<Advice>,
}

impl Description {
    pub(super) fn new(
        name: &'static str,
        headline: impl Into<String>,
        advice: impl Into<Option<Advice>>,
    ) -> Self {
        Self { name, headline: headline.into(), advice: advice.into() }
    }
}

impl Renderer {
    /// The result's cause, with the advice that fits this very test.
    pub(super) fn describe(&self, result: &TestResult) -> Description {
        let (cause, mut description) = (result.cause(), self.describe_cause(result.cause()));
        if result.is_stale && cause.status() != Status::Passed {
            description.advice = Some(plain(if result.has_learned_file {
                "The server no longer advertises the schema that this case was planned from. Save its list \
                 again with `mcp-verdict capture`, or run without a tool list. Then run `learn`."
            } else {
                "The server no longer advertises the schema that this case was planned from. Save its list \
                 again with `mcp-verdict capture`, or run without a tool list."
            }));
        } else if let Cause::Arguments(fault) = cause {
            arguments::fit_to_case(&mut description, fault, result);
        } else if matches!(cause, Cause::Inconclusive(_)) && result.has_learned_file {
            description.advice = description.advice.map(doubt::after_learning);
        } else if *cause == BehaviourFault::NeverWorked.into() && result.has_learned_file {
            description.advice = Some(plain(
                "`learn` found no call that works. Give the tool known-good `arguments` in verdict.toml, or set \
                 `run = false` for it.",
            ));
        } else if let Cause::Project(fault) = cause
            && result.has_learned_file
        {
            description.advice = project::advice_with_learned_file(fault).or(description.advice);
        }
        description
    }

    pub(super) fn describe_cause(&self, cause: &Cause) -> Description {
        match cause {
            Cause::Proven => Description::new("proven", "", None),
            Cause::Tolerated(_) => Description::new("tolerated", "", None),
            Cause::Arguments(fault) => arguments::describe(fault),
            Cause::Crash(crash) => self.describe_crash(crash),
            Cause::Result(fault) => self.describe_result(fault),
            Cause::Behaviour(fault) => self.describe_behaviour(fault),
            Cause::Server(fault) => self.describe_server(fault),
            Cause::Project(fault) => self.describe_project(fault),
            Cause::Inconclusive(doubt) => doubt::describe(doubt),
            Cause::Ignored(skip) => skip::describe(skip, &self.rerun),
            Cause::NoReply(failed) => self.describe_no_reply(failed),
            Cause::Step(error) => self.describe_step(error),
        }
    }
}
