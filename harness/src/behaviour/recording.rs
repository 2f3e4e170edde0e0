//! Recording the tools' replies twice, so that only what both recordings agree on is kept.

use std::collections::HashMap;
use std::sync::Arc;

use mcp_verdict_core::recipes::{Recipe, State};

use super::call::{Answered, Trouble, call, unusable};
use super::readers::{Readers, is_direct, reads};
use super::script;
use crate::driver::{Driver, StepProblem, Target, Transcript};
use crate::interrupt::is_interrupted;
use crate::meaning::{names, vocabulary};
use crate::outcome::{Cause, Status};
use crate::secrets;
use crate::snapshot::replies::{Answer, Recorded, Replies, Request, Rest};
use crate::suite::Tool;

#[derive(Clone, PartialEq)]
pub(crate) struct Played {
    pub(crate) answer: Answer,
    shows_other_records: bool,
}

/// Whether the tool's replies can be expected to stay the same.
pub(crate) fn is_recorded(target: &Target, tool: &Tool) -> bool {
    let purpose = tool.purpose();
    tool.definition["annotations"]["openWorldHint"] != true
        && !target.settings.unrecorded.iter().any(|name| name == tool.name())
        && !names::has_any(&purpose.name, vocabulary::CHANCE_WORDS)
        && !names::has_any(&purpose.description, vocabulary::CHANCE_WORDS)
}

/// Makes the requests on the driver's present connection.
pub(crate) fn play<'r>(
    driver: &mut Driver,
    tool: &Tool,
    requests: impl IntoIterator<Item = &'r Request>,
) -> Result<Vec<Played>, Trouble> {
    let target = Arc::clone(driver.target());
    let played = |answered: &Answered| Played {
        answer: if answered.depends_on_the_day() {
            Answer::UNKNOWN
        } else {
            answered.answer(&target.settings)
        },
        shows_other_records: answered.shows_other_records(),
    };
    let only = |answer| Played { answer, shows_other_records: false };
    let (mut all, mut last) = (Vec::new(), None);
    for request in requests {
        all.push(match (request, &last) {
            (Request::First { tool: name, arguments }, _) => {
                let not_listed = || unusable(StepProblem::NotListed(name.clone()));
                let filler = target.suite.tool(name).ok_or_else(not_listed)?;
                if let Some(why) = target.held_back(filler) {
                    return Err(unusable(StepProblem::HeldBack(name.clone(), why)));
                }
                call(driver, filler, arguments)?;
                only(Answer::UNKNOWN)
            }
            (Request::Call(arguments), _) => played(last.insert(call(driver, tool, arguments)?)),
            (Request::Then(source), Some(written)) => match written.read(driver, source) {
                Ok(read) => played(&read),
                // The call has given no id to read by.
                Err(trouble)
                    if matches!(trouble.cause, Cause::Step(_))
                        && trouble.cause.status() == Status::Failed =>
                {
                    only(Answer { lines: vec!["(not sent)".to_owned()], rest: Rest::Nothing })
                }
                Err(trouble) if matches!(trouble.cause, Cause::Step(_)) => only(Answer::UNKNOWN),
                Err(trouble) => return Err(trouble),
            },
            (Request::Then(_), None) => only(Answer::UNKNOWN),
        });
    }
    Ok(all)
}

/// One tool's requests, and what they have got so far.
struct Draft<'t> {
    tool: &'t Tool,
    requests: Vec<Request>,
    recordings: Vec<Vec<Played>>,
    /// Whether a recording has met an outage, so that the old one has to stay.
    is_in_doubt: bool,
}

/// The new contents of `verdict.replies`. What still holds of the `old` stays as it is. `None` after Ctrl-C.
pub(crate) fn record_all(driver: &mut Driver, old: &Replies) -> Option<Replies> {
    let target = Arc::clone(driver.target());
    let (readers, mut fillers, mut drafts) =
        (Readers::of(&target), fillers(&target.state), Vec::new());
    let mut replies = Replies::new();
    for tool in target.suite.tools.iter().take_while(|_| !is_interrupted()) {
        if !target.state.has_learned(tool.name()) || !is_recorded(&target, tool) {
            continue;
        }
        driver.transcript = Transcript::default();
        let filler = fillers.remove(tool.name()).filter(|_| reads(tool));
        match target
            .may_call(tool)
            .then(|| script::choose(driver, tool, &readers, filler))
            .flatten()
        {
            // A call with a secret in it cannot be written down.
            Some(requests) if requests.iter().any(|request| secrets::is_in(&request.to_line())) => {
            }
            Some(requests) => {
                drafts.push(Draft { tool, requests, recordings: Vec::new(), is_in_doubt: false })
            }
            // Nothing is known against it, and its test will say if it no longer holds.
            None => replies.extend(
                old.get_key_value(tool.name()).map(|(name, old)| (name.clone(), old.clone())),
            ),
        }
    }
    let keeps_data = record_twice(driver, &mut drafts);
    for draft in drafts {
        let (name, old) = (draft.tool.name().to_owned(), old.get(draft.tool.name()));
        replies.extend(draft.finish(old, keeps_data).map(|recorded| (name, recorded)));
    }
    (!is_interrupted()).then_some(replies)
}

/// For each listing, a call whose markers it shows.
fn fillers(state: &State) -> HashMap<&str, Request> {
    let mut fillers = HashMap::new();
    for (tool, markers) in state
        .learned
        .tools
        .iter()
        .filter_map(|(tool, recipe)| Some((tool, recipe.markers.as_ref()?)))
    {
        for reader in
            markers.readers.iter().filter(|reader| !is_direct(state, &reader.source.texts()))
        {
            let first =
                || Request::First { tool: tool.clone(), arguments: markers.arguments.clone() };
            fillers.entry(reader.source.name()).or_insert_with(first);
        }
    }
    fillers
}

/// Gives whether the server keeps its data over a restart.
///
/// Starting is slow, so all tools are first recorded on one server, and then in reverse on another. Only if
/// that changes a reply does each tool get servers of its own.
fn record_twice(driver: &mut Driver, drafts: &mut [Draft<'_>]) -> bool {
    if drafts.is_empty() {
        return false;
    }
    start_afresh(driver);
    drafts.iter_mut().for_each(|draft| draft.record(driver));
    let keeps_data = driver.transcript.shows_earlier_data();
    if keeps_data {
        let state = Arc::clone(&driver.target().state);
        drafts.iter_mut().for_each(|draft| draft.keep_to_own_records(&state));
    } else {
        start_afresh(driver);
    }
    drafts.iter_mut().rev().for_each(|draft| draft.record(driver));
    if keeps_data || drafts.iter().all(Draft::is_steady) {
        return keeps_data;
    }
    for draft in drafts {
        start_afresh(driver);
        draft.record(driver);
        if !draft.is_steady() {
            draft.recordings.drain(..draft.recordings.len() - 1);
            start_afresh(driver);
            draft.record(driver);
        }
    }
    false
}

/// If that fails, so does the next call.
fn start_afresh(driver: &mut Driver) {
    if !is_interrupted() {
        let _ = driver.start_afresh();
    }
    driver.transcript = Transcript::default();
}

impl Draft<'_> {
    fn record(&mut self, driver: &mut Driver) {
        if self.is_in_doubt || is_interrupted() {
            return;
        }
        match play(driver, self.tool, &self.requests) {
            Ok(played) => self.recordings.push(played),
            Err(_) => self.is_in_doubt = true,
        }
    }

    fn is_steady(&self) -> bool {
        let answers = |played: &[Played]| {
            played.iter().map(|played| played.answer.clone()).collect::<Vec<_>>()
        };
        self.is_in_doubt
            || self.recordings.windows(2).all(|pair| answers(&pair[0]) == answers(&pair[1]))
    }

    /// Where data stays, any other answer depends on what else is there, which may be the user's own.
    fn keep_to_own_records(&mut self, state: &State) {
        let Some(first) = self.recordings.pop() else { return };
        let (mut kept, mut has_call) = ((Vec::new(), Vec::new()), false);
        for (request, mut played) in std::mem::take(&mut self.requests).into_iter().zip(first) {
            let is_kept = match &request {
                Request::First { .. } => false,
                Request::Call(arguments) => {
                    has_call = is_direct(state, &Recipe::texts_of(arguments));
                    has_call
                }
                Request::Then(source) => {
                    has_call && is_direct(state, &source.texts()) && !played.shows_other_records
                }
            };
            if played.shows_other_records {
                played.answer = Answer::UNKNOWN;
            }
            kept.extend(is_kept.then_some((request, played)));
        }
        (self.requests, self.recordings) = (kept.0, vec![kept.1]);
    }

    fn finish(self, old: Option<&Vec<Recorded>>, keeps_data: bool) -> Option<Vec<Recorded>> {
        let (false, [.., one, other]) = (self.is_in_doubt, &self.recordings[..]) else {
            return old.cloned();
        };
        let mut new = Vec::new();
        for (nth, request) in self.requests.into_iter().enumerate() {
            let mut answer = one[nth].answer.merged(&other[nth].answer);
            if keeps_data {
                answer.rest = Rest::Unknown;
            }
            // A value that both recordings have by chance must not change the file each time.
            let earlier =
                old.and_then(|old| old.get(nth)).filter(|earlier| earlier.request == request);
            let still_holds = |earlier: &&Recorded| earlier.answer.covers(&answer.clone().cut());
            new.push(
                earlier
                    .filter(still_holds)
                    .cloned()
                    .unwrap_or_else(|| Recorded { request, answer: answer.clone().cut() }),
            );
        }
        new.iter().any(|recorded| !recorded.answer.lines.is_empty()).then_some(new)
    }
}
