//! Turning a working call into a step that other tools can use.

use mcp_verdict_core::recipes::{Action, Call, Expectation, Match, Step};
use serde_json::json;

use super::attempt::{Attempt, CallPair};
use super::context::{self, Context};
use super::draft::Draft;
use super::event::Reason;
use super::history::Proposal;
use super::id_pattern;
use super::json::{self, Arguments};
use super::learner::Learner;
use super::names::{Purpose, Verb};
use super::privacy::Privacy;
use super::references::{UNIQUE_WORD, second_instance_of, unique_word_of};
use super::step_values::{self, StepValue};
use super::tool_info::ToolInfo;
use crate::driver::Output;
use crate::verdict::Grade;

/// What the search knows about a step that it has added to the state.
pub(super) struct LearnedStep {
    pub(super) purpose: Purpose,
    /// Whether the step fails when it is repeated on one connection.
    pub(super) works_only_once: bool,
    pub(super) values: Vec<StepValue>,
}

impl Learner<'_> {
    /// Makes the tool's step from its new working call, or replaces the step that it had.
    pub(super) fn add_step(&mut self, index: usize, draft: &Draft, calls: &CallPair) {
        let context = self.context(index);
        let name = context.info.step.clone();
        let has_result = calls.first.result.is_object() && calls.first.result["isError"] != true;
        let would_need_itself = context.steps_of_draft(draft).contains(&name);
        // What such a call gives is our own invention, and any other value serves as well.
        if !has_result || would_need_itself || calls.first.has_reached_backend() {
            return;
        }
        let old = self.state.step(&name);
        let pattern = pattern_for(old, calls, context.privacy);
        let learned = LearnedStep::new(&context, draft, calls, pattern.as_ref());
        let step = call_step(&context, draft, &name, pattern.clone());
        let has_changed =
            old.is_some_and(|old| (&old.needs, old.call()) != (&step.needs, step.call()));

        if learned.purpose.verb == Verb::Create && !learned.works_only_once {
            let second = second_instance_of(&name);
            let second_step = call_step(&context, draft, &second, pattern);
            self.state.learned.steps.insert(second, second_step);
        }
        self.state.learned.steps.insert(name.clone(), step);
        self.learned_steps.insert(name.clone(), learned);
        if has_changed {
            self.recheck_users_of(&name, index);
        }
    }

    /// Lets the search build on the steps of `verdict.toml` that make something.
    pub(super) fn adopt_own_steps(&mut self) {
        let own = self.state.own.steps.clone();
        let makes = |step: &Step| {
            !matches!(step.expectation, Some(Expectation::Error(_))) && step.backend.is_empty()
        };
        for (name, step) in own.into_iter().filter(|(_, step)| makes(step)) {
            let learned = match step.action {
                Action::Call { call, pattern } => self.try_own_step(
                    &name,
                    Call { needs: Some(step.needs), ..call },
                    pattern.as_ref(),
                ),
                Action::File { path, .. }
                | Action::Sample { path, .. }
                | Action::Folder { path } => Some(LearnedStep {
                    purpose: Purpose::of(&json!({"name": format!("create_{name}")})),
                    works_only_once: false,
                    values: vec![step_values::of_path(&name, &path)],
                }),
            };
            self.learned_steps.extend(learned.map(|learned| (name, learned)));
        }
    }

    fn try_own_step(
        &mut self,
        name: &str,
        call: Call,
        pattern: Option<&Match>,
    ) -> Option<LearnedStep> {
        let tool = self
            .info_of(&call.tool)
            .filter(|info| matches!(info.purpose.verb, Verb::Create | Verb::Change))?
            .tool;
        let info = ToolInfo { step: name.to_owned(), ..ToolInfo::new(tool, &self.state)? };
        let mut attempt = || Attempt::new(tool, &self.send(tool, &call)).ok();
        let calls = CallPair {
            first: attempt().filter(|first| first.grade > Grade::Failed)?,
            repeat: attempt()?,
        };
        let mut values =
            step_values::in_arguments(&info, call.arguments, &calls.first.sent, &self.state);
        values.extend(step_values::in_result(&info, &calls, pattern, &self.privacy));
        Some(LearnedStep {
            purpose: info.purpose,
            works_only_once: calls.repeat.grade == Grade::Failed,
            values,
        })
    }

    /// A call that worked with the old form of a step may not work with the new one.
    fn recheck_users_of(&mut self, step: &str, owner: usize) {
        for index in 0..self.tools.len() {
            if index != owner
                && let Some(working) = &self.tools[index].working
                && context::includes(&self.context(index).steps_of_draft(&working.draft), step)
            {
                let recheck =
                    Proposal::new(working.draft.clone(), Reason::StepChanged(step.to_owned()));
                self.tools[index].to_recheck = Some(recheck);
            }
        }
    }
}

impl LearnedStep {
    fn new(
        context: &Context<'_>,
        draft: &Draft,
        calls: &CallPair,
        pattern: Option<&Match>,
    ) -> Self {
        let info = context.info;
        let arguments = step_arguments(context, draft, &info.step);
        let mut values =
            step_values::in_arguments(info, arguments, &calls.first.sent, context.state);
        values.extend(step_values::in_result(info, calls, pattern, context.privacy));
        Self {
            purpose: info.purpose.clone(),
            works_only_once: calls.repeat.grade == Grade::Failed,
            values,
        }
    }
}

fn call_step(context: &Context<'_>, draft: &Draft, name: &str, pattern: Option<Match>) -> Step {
    let (tool, arguments) = (context.info.name().to_owned(), step_arguments(context, draft, name));
    Step::new(
        draft.needs(context.info, context.state),
        Action::Call { call: Call::new(&tool, arguments), pattern },
    )
}

/// A step gets a unique word of its own, so that its names do not clash with those of the call after it.
fn step_arguments(context: &Context<'_>, draft: &Draft, step: &str) -> Arguments {
    json::replace_in_arguments(&draft.arguments(context.info), UNIQUE_WORD, &unique_word_of(step))
}

/// The `match` for a result in prose. The old step's is kept while it matches, since recipes name its groups.
fn pattern_for(old: Option<&Step>, calls: &CallPair, privacy: &Privacy) -> Option<Match> {
    let first = Output::of_result(&calls.first.result, None);
    if let Some(Step { action: Action::Call { pattern: Some(old), .. }, .. }) = old
        && old.regex.is_match(&first.text)
    {
        return Some(old.clone());
    }
    let is_json = !first.documents.is_empty() && first.text.starts_with(['{', '[']);
    if is_json {
        return None;
    }
    let second = if calls.repeat.grade == Grade::Failed { &calls.first } else { &calls.repeat };
    let second = Output::of_result(&second.result, None);
    id_pattern::infer(
        &first.text,
        &second.text,
        &calls.first.unique_words,
        &calls.first.sent.to_string(),
        &|words| privacy.allows_key(words),
    )
}
