//! The main loop. Tools take turns in rounds, so that each can use the steps that the others have gained.

use std::collections::{BTreeMap, HashSet};
use std::mem;
use std::sync::Arc;

use mcp_verdict_core::recipes::{Call, State};

use super::attempt::Attempt;
use super::context::Context;
use super::draft::Draft;
use super::event::{Event, Reason, Try};
use super::history::Proposal;
use super::learned_step::LearnedStep;
use super::never_made::rests_on_leftovers;
use super::privacy::Privacy;
use super::references::{UNIQUE_WORD, unique_word_of};
use super::restarts::Restarts;
use super::search::Search;
use super::tool_info::ToolInfo;
use super::tool_progress::ToolProgress;
use super::vocabulary::SETUP_VERBS;
use super::{
    Input, ScratchInfo, Stop, answers_as_if_never_made, faults, file_steps, is_direct, names,
    reads, steps_in,
};
use crate::driver::{Answered, Driver, Template};
use crate::exchange::Label;
use crate::interrupt::is_interrupted;
use crate::session::SessionError;
use crate::suite::Tool;
use crate::verdict::{Finding, Grade};

/// How many tries each tool gets in each round. The first rounds are short, since a tool that fails then
/// usually lacks another tool's step.
const TRIES_PER_ROUND: [usize; 7] = [3, 4, 6, 8, 8, 8, 8];
/// The limit on calls, with those of steps, as an average over the tools.
pub(super) const CALLS_PER_TOOL: usize = 60;
/// The rounds leave this many of each tool's calls for its optional arguments.
const CALLS_FOR_OPTIONALS: usize = 8;

/// What the tries since the last fresh start may have left.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leftovers {
    None,
    /// Only things with unique names, which no other call knows.
    OwnRecords,
    Any,
}

/// The state of a search. Its methods name a tool by its index in `tools`.
pub(super) struct Learner<'r> {
    pub(super) driver: &'r mut Driver,
    pub(super) tools: Vec<ToolProgress<'r>>,
    /// The settings. Their `learned` part has the steps and the `connect` that have been found so far.
    pub(super) state: State,
    /// The steps that have worked in this search, by name.
    pub(super) learned_steps: BTreeMap<String, LearnedStep>,
    pub(super) scratch: ScratchInfo<'r>,
    pub(super) privacy: Privacy,
    /// Whether a try has changed or removed data since the last fresh start. Steps do not count, or else
    /// the `open_project` in `connect` would call for a fresh start after each fresh start.
    has_changed_data: bool,
    pub(super) leftovers: Leftovers,
    calls_at_fresh_start: usize,
    restarts: Restarts,
    /// The hosts whose requests have turned out to be the tools' work.
    pub(super) api_hosts: HashSet<String>,
    /// Why the last fresh start failed, for the next call to report.
    start_failure: Option<SessionError>,
    pub(super) show: &'r mut dyn FnMut(Event<'_>),
}

impl<'r> Learner<'r> {
    pub(super) fn new(
        driver: &'r mut Driver,
        input: &Input<'r>,
        show: &'r mut dyn FnMut(Event<'_>),
    ) -> Self {
        let state = starting_state(input);
        let mut tools = Vec::new();
        for tool in &input.target.suite.tools {
            if input.target.may_call(tool)
                && let Some(info) = ToolInfo::new(tool, &state)
            {
                tools.push(ToolProgress::new(info, input.state.learned.tools.get(tool.name())));
            }
        }
        tools.sort_by_cached_key(ToolProgress::order);
        Self {
            driver,
            tools,
            state,
            learned_steps: BTreeMap::new(),
            scratch: input.scratch,
            privacy: Privacy::new(&input.target.suite, input.has_private_data),
            has_changed_data: false,
            leftovers: Leftovers::None,
            calls_at_fresh_start: 0,
            restarts: Restarts::default(),
            api_hosts: HashSet::new(),
            start_failure: None,
            show,
        }
    }

    pub(super) fn run(&mut self) -> Result<(), Stop> {
        (0..self.tools.len()).for_each(|index| self.save_answers(index));
        self.check_old_connect()?;
        if self.driver.target.access().is_harmless() {
            self.adopt_own_steps();
        }
        for (round, tries) in TRIES_PER_ROUND.into_iter().enumerate() {
            for index in 0..self.tools.len() {
                self.take_turn(index, round, tries)?;
            }
            if round == 1 {
                self.try_start_files()?;
            }
        }
        // The last round may have changed a step that other tools use.
        for index in 0..self.tools.len() {
            self.recheck(index)?;
        }
        for index in 0..self.tools.len() {
            self.prefer_visible_effect(index)?;
        }
        for index in 0..self.tools.len() {
            self.recheck(index)?;
            self.find_optional_values(index)?;
            self.try_another_kind_of_file(index)?;
            self.tools[index].is_finished = true;
        }
        Ok(())
    }

    /// After Ctrl-C: the tools whose old recipes have not been shown to fail, and have no whole successor yet.
    pub(super) fn unfinished(&self) -> Vec<String> {
        let has_old = self.tools.iter().filter(|tool| {
            tool.old_recipe.is_some() && !tool.has_lost_old_recipe && !tool.is_finished
        });
        has_old.map(|tool| tool.info.name().to_owned()).collect()
    }

    fn take_turn(&mut self, index: usize, round: usize, tries: usize) -> Result<(), Stop> {
        if self.tools[index].to_recheck.is_some() {
            self.recheck(index)?;
        } else if self.has_calls_for_rounds() {
            self.improve(index)?;
        }
        // A tool such as `close_project` may have undone the `open_project` in `connect`.
        let may_have_undone_connect = self.has_changed_data && !self.state.connect().is_empty();
        if round > 0 && may_have_undone_connect && self.tools[index].wants_more_tries() {
            self.start_afresh();
        }
        self.search(index, tries)
    }

    pub(super) fn start_afresh(&mut self) {
        (self.has_changed_data, self.calls_at_fresh_start) = (false, self.driver.calls_sent);
        self.leftovers = Leftovers::None;
        self.start_failure = self.start_failure.take().or_else(|| self.driver.start_afresh().err());
    }

    /// Looks for a call that does better than the tool's working call, if it has one.
    fn search(&mut self, index: usize, tries: usize) -> Result<(), Stop> {
        let (mut search, start) = (Search::default(), Draft::minimal(&self.tools[index].info));
        for _ in 0..tries {
            let tool = &self.tools[index];
            if !tool.wants_more_tries() || !self.has_calls_for_rounds() {
                break;
            }
            let Some(proposal) = search.next(&self.context(index), &tool.history, &start) else {
                break;
            };
            // Where any id gets the same answer, a real one is still the better guess.
            let has_real_value = |draft: &Draft| {
                draft
                    .chosen
                    .values()
                    .any(|chosen| !steps_in(&self.state, &chosen.value.to_string()).is_empty())
            };
            let takes_any_success = tool.working.as_ref().is_none_or(|working| {
                working.is_idle
                    && !has_real_value(&working.draft)
                    && has_real_value(&proposal.draft)
            });
            let wanted = if takes_any_success { Grade::DidNothing } else { Grade::Worked };
            self.try_proposal(index, proposal, wanted)?;
        }
        Ok(())
    }

    /// Tries the tool's working call with better values, if there are any by now.
    fn improve(&mut self, index: usize) -> Result<(), Stop> {
        let tool = &self.tools[index];
        let Some(working) = &tool.working else { return Ok(()) };
        // Other tools may know what the call makes by its unique word.
        let word = unique_word_of(&tool.info.step);
        let uses_word = |other: &ToolProgress<'_>| {
            other
                .working
                .as_ref()
                .is_some_and(|working| working.draft.key(&other.info).contains(&word))
        };
        let keeps_word = |proposal: &Proposal| {
            proposal.draft.key(&tool.info).contains(UNIQUE_WORD)
                || !self.tools.iter().any(uses_word)
        };
        match Search::default()
            .improvement(&self.context(index), &tool.history, &working.draft)
            .filter(keeps_word)
        {
            Some(proposal) => self.try_proposal(index, proposal, working.grade),
            None => Ok(()),
        }
    }

    /// Makes the call. If it gets at least the `wanted` grade, it goes on to be confirmed.
    pub(super) fn try_proposal(
        &mut self,
        index: usize,
        mut proposal: Proposal,
        wanted: Grade,
    ) -> Result<(), Stop> {
        let mut attempt = self.call(index, &proposal.draft, &proposal.reason)?;
        if attempt.has_reached_backend() && self.tools[index].working.is_none() {
            self.take_guesses_back(index, &mut proposal.draft, &mut attempt)?;
        }
        if attempt.grade >= wanted {
            return self.confirm_and_keep(index, proposal);
        }
        self.record(index, proposal, attempt);
        Ok(())
    }

    pub(super) fn record(&mut self, index: usize, proposal: Proposal, attempt: Attempt) {
        let tool = &mut self.tools[index];
        tool.history.record(&tool.info, proposal, attempt);
    }

    /// Sends a draft with its steps. Every call of the search goes through here.
    pub(super) fn call(
        &mut self,
        index: usize,
        draft: &Draft,
        reason: &Reason,
    ) -> Result<Attempt, Stop> {
        // A repeat is there to show what the same connection does.
        let could_help =
            self.driver.calls_sent > self.calls_at_fresh_start && *reason != Reason::Repeat;
        let attempt = self.call_once(index, draft, reason)?;
        let (Some(error), true) =
            (self.restarts.suspect(index, &attempt), could_help && !attempt.has_reached_backend())
        else {
            return Ok(attempt);
        };
        self.start_afresh();
        let again = self.call_once(index, draft, &Reason::AfterRestart)?;
        self.restarts.note(error, &again);
        Ok(again)
    }

    /// Takes the steps from the state of the search, which is only lent, since a copy for each call would be slow.
    pub(super) fn send(&mut self, tool: &Tool, call: &Call) -> Result<Answered, Finding> {
        self.start_failure.take().map_or(Ok(()), Err)?;
        self.driver.transcript.clear();
        let own = mem::replace(&mut self.driver.state, Arc::new(mem::take(&mut self.state)));
        let made = self.driver.attempt(tool, Template::Written(call), &Label::None);
        self.state = Arc::unwrap_or_clone(mem::replace(&mut self.driver.state, own));
        let steps = self.state.steps_behind(self.state.needs_of(call), call.texts(), &[]);
        let calls = steps.into_iter().filter_map(|step| self.state.step(step)?.call());
        let has_succeeded = made.as_ref().is_ok_and(|answered| answered.has_succeeded());
        let left = calls.chain(has_succeeded.then_some(call)).map(|call| self.left_by(call)).max();
        self.leftovers = self.leftovers.max(left.unwrap_or(Leftovers::None));
        made
    }

    fn left_by(&self, call: &Call) -> Leftovers {
        let Some(tool) = self.driver.target.suite.tool(&call.tool) else { return Leftovers::Any };
        match tool.purpose() {
            purpose if names::has_any(&purpose.name, SETUP_VERBS) => Leftovers::Any,
            _ if reads(tool) || self.state.reaches_backend(tool.name()) => Leftovers::None,
            _ if is_direct(&self.state, call) => Leftovers::OwnRecords,
            _ => Leftovers::Any,
        }
    }

    /// Grades a success by what the same call gets for things that were never made.
    fn put_to_the_test(
        &mut self,
        index: usize,
        draft: &Draft,
        call: &Call,
        answered: &Answered,
        attempt: &mut Attempt,
    ) {
        let (tool, key) = (self.tools[index].info.tool, draft.key(&self.tools[index].info));
        let (known, may_keep_data) =
            (self.tools[index].is_idle.get(&key).copied(), self.scratch.may_keep_data);
        let mut send = |arguments| self.send(tool, &Call { arguments, ..call.clone() }).ok();
        if may_keep_data && rests_on_leftovers(tool, call, answered, &mut send) {
            attempt.grade = Grade::Failed;
            return;
        }
        attempt.is_idle = known.unwrap_or_else(|| {
            answers_as_if_never_made(tool, &call.arguments, answered, &mut send)
        });
        attempt.grade = if attempt.is_idle { Grade::DidNothing } else { Grade::Worked };
        self.tools[index].is_idle.insert(key, attempt.is_idle);
    }

    /// Reports the try.
    fn call_once(&mut self, index: usize, draft: &Draft, reason: &Reason) -> Result<Attempt, Stop> {
        let (tool, call) =
            (self.tools[index].info.tool, draft.call(&self.tools[index].info, &self.state));
        let made = self
            .send_with_answers(index, &call)
            .map(|answered| self.without_side_requests(index, &call, answered));
        if is_interrupted() {
            return Err(Stop::Interrupted);
        }
        let mut attempt = Attempt::new(tool, &made)?;
        if let (Ok(answered), Grade::Worked, false) =
            (&made, attempt.grade, reason.is_for_optionals() || attempt.has_reached_backend())
        {
            self.put_to_the_test(index, draft, &call, answered, &mut attempt);
        }
        let info = &self.tools[index].info;
        self.has_changed_data |= attempt.grade > Grade::Failed
            && info.purpose.changes_existing_data()
            && !attempt.has_reached_backend();

        let new_values = draft.chosen.iter().filter(|(pointer, _)| reason.is_about(pointer));
        (self.show)(Event::Tried(Try {
            tool: info.name(),
            arguments: &call.arguments,
            steps: self.state.steps_behind(
                self.state.needs_of(&call),
                call.texts(),
                self.state.connect(),
            ),
            reason,
            origins: new_values.map(|(pointer, value)| (pointer.as_str(), &value.origin)).collect(),
            attempt: &attempt,
        }));
        (self.show)(Event::Progress {
            learned: self.tools.iter().filter(|tool| tool.working.is_some()).count(),
            tools: self.tools.len(),
            calls: self.driver.calls_sent,
        });
        if made.is_ok_and(|answered| faults::is_faulty(tool, &answered)) {
            self.tools[index].faults.note(call, &attempt);
        }
        Ok(attempt)
    }

    fn has_calls_for_rounds(&self) -> bool {
        self.driver.calls_sent < (CALLS_PER_TOOL - CALLS_FOR_OPTIONALS) * self.tools.len()
    }

    pub(super) fn has_calls_left(&self) -> bool {
        self.driver.calls_sent < CALLS_PER_TOOL * self.tools.len()
    }

    pub(super) fn info_of(&self, tool: &str) -> Option<&ToolInfo<'r>> {
        self.tools.iter().map(|tool| &tool.info).find(|info| info.name() == tool)
    }

    pub(super) fn context(&self, index: usize) -> Context<'_> {
        Context {
            info: &self.tools[index].info,
            state: &self.state,
            learned_steps: &self.learned_steps,
            scratch: self.scratch,
            privacy: &self.privacy,
            may_take_own_step: false,
        }
    }
}

/// The old steps and `connect` stay, since the old recipes refer to them. Those recipes must work again first.
fn starting_state(input: &Input<'_>) -> State {
    let mut state = input.state.clone();
    let old = std::mem::take(&mut state.learned);
    (state.learned.connect, state.learned.backend) = (old.connect, old.backend);
    (state.learned.ignored_requests, state.learned.start_files) =
        (old.ignored_requests, old.start_files);
    state.learned.steps = file_steps::all();
    state.learned.steps.extend(old.steps);
    state.share_arguments(|name| Some(&input.target.suite.tool(name)?.definition));
    state
}
