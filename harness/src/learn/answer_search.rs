//! Searching for answers of the stand-in backend with which a tool succeeds.

use std::collections::HashSet;

use mcp_verdict_core::recipes::{Call, Recipe, Routes, check_route};
use serde_json::{Value, json};

use super::draft::Draft;
use super::learner::Learner;
use super::wanted_shape::mended;
use super::{Attempt, Reason, Stop};
use crate::backend::answers::{RECORD, STATUS, holds_record, route_of, usual};
use crate::backend::{LONGEST_WAIT, Request};
use crate::driver::Answered;
use crate::interrupt::is_interrupted;
use crate::reply::Message;
use crate::verdict::Finding;

/// For one call, and for a tool in all.
const MOST_TRIES: usize = 24;
const MOST_TRIES_PER_TOOL: usize = 50;

/// The search for one server's or one tool's answers.
#[derive(Clone, Default)]
pub(crate) struct AnswerSearch {
    pub(crate) routes: Routes,
    /// Those of the last `learn`. One is kept when its route is asked for again.
    old: Routes,
    /// Each route with the answers that it has had.
    tried: HashSet<(String, String)>,
    /// Whether an answer has made the tool poll for a state that never comes.
    has_polled: bool,
}

impl AnswerSearch {
    /// It starts from the answers of the last `learn`.
    pub(super) fn after(old: Option<&Recipe>) -> Self {
        let old = old.map(|recipe| recipe.backend.clone()).unwrap_or_default();
        Self { old, ..Self::default() }
    }

    /// Gives the route of each request, and lists those that are new. `values` are those of the call.
    pub(crate) fn note<'r>(
        &mut self,
        requests: &'r [Request],
        values: &[String],
    ) -> Vec<(String, &'r Request)> {
        let invented =
            requests.iter().filter(|request| request.is_answer_invented && request.has_succeeded());
        let mut routed: Vec<_> =
            invented.map(|request| (route_of(request, values), request)).collect();
        routed.retain(|(route, _)| check_route(route, &Value::Bool(true)).is_ok());
        for (route, _) in &routed {
            self.routes
                .entry(route.clone())
                .or_insert(self.old.remove(route).unwrap_or(Value::Bool(true)));
        }
        routed
    }

    /// A route stays only if it is asked for again.
    fn start_over(&mut self) {
        self.old.append(&mut self.routes);
        self.tried.clear();
    }

    pub(crate) fn tries(&self) -> usize {
        self.tried.len()
    }

    /// Changes one answer after the requests have led to this error. False if nothing is left to try.
    pub(crate) fn try_next(&mut self, routed: &[(String, &Request)], error: &str) -> bool {
        // The error is most likely about the last answer.
        for (route, request) in routed.iter().rev() {
            let answer = Some(self.routes[route].clone())
                .filter(|answer| *answer != true)
                .unwrap_or_else(|| usual(request));
            self.tried.insert((route.clone(), answer.to_string()));
            let others =
                if request.is_graphql() { Vec::new() } else { other_shapes(&usual(request)) };
            let mut candidates =
                mended(&answer, error, request.is_graphql()).into_iter().chain(others);
            if let Some(next) =
                candidates.find(|next| !self.tried.contains(&(route.clone(), next.to_string())))
            {
                self.routes.insert(route.clone(), next);
                return self.tried.len() < MOST_TRIES_PER_TOOL;
            }
        }
        false
    }
}

/// The shapes that APIs commonly have, beside the usual one.
fn other_shapes(usual: &Value) -> Vec<Value> {
    let mut record = usual.clone();
    record
        .as_object_mut()
        .into_iter()
        .for_each(|members| members.retain(|_, member| !holds_record(member)));
    let with = |key: &str, value: Value| {
        let mut answer = usual.clone();
        answer[key] = value;
        answer
    };
    let mut without_items = usual.clone();
    without_items
        .as_object_mut()
        .into_iter()
        .flatten()
        .filter(|(_, member)| member.is_array())
        .for_each(|(_, list)| *list = json!([]));
    vec![
        json!([record]),
        with("data", RECORD.into()),
        with("id", 1.into()),
        without_items,
        json!([]),
        json!({}),
        json!(204),
        with(STATUS, 201.into()),
        with(STATUS, 202.into()),
    ]
}

impl Learner<'_> {
    /// Sends the call, and again with other answers for as long as those may be why it fails.
    pub(super) fn send_with_answers(
        &mut self,
        index: usize,
        call: &Call,
    ) -> Result<Answered, Finding> {
        let tool = self.tools[index].info.tool;
        let answers = &self.tools[index].answers;
        let (before, old) = (answers.routes.clone(), answers.old.clone());
        let first = self.send(tool, call);
        let (mut made, timeout) = (first.clone(), self.driver.timeout);
        for _ in 0..MOST_TRIES {
            let Some(answered) =
                made.as_ref().ok().filter(|answered| answered.has_invented_answer())
            else {
                break;
            };
            let values = answered.values();
            let (progress, error) = (
                &mut self.tools[index],
                Message::whole(&answered.response).text + "\n" + &answered.stderr,
            );
            let mut routed = progress.answers.note(&answered.requests, &values);
            // The answers with which the tool has worked stay.
            routed.retain(|(route, _)| progress.working.is_none() || !before.contains_key(route));
            progress.answers.has_polled |=
                answered.has_timed_out() || answered.has_met_request_limit();
            let goes_on = !answered.has_succeeded()
                && !progress.answers.has_polled
                && !is_interrupted()
                && !routed.is_empty()
                && (!self.driver.watches_answers || progress.answers.try_next(&routed, &error));
            self.save_answers(index);
            if !goes_on {
                break;
            }
            (self.driver.watches_answers, self.driver.timeout) = (true, timeout.min(LONGEST_WAIT));
            made = self.send(tool, call);
        }
        (self.driver.watches_answers, self.driver.timeout) = (false, timeout);
        if made.as_ref().is_ok_and(|answered| answered.has_succeeded()) {
            return made;
        }
        for (route, answer) in &mut self.tools[index].answers.routes {
            *answer = before.get(route).or(old.get(route)).cloned().unwrap_or(Value::Bool(true));
        }
        self.save_answers(index);
        first
    }

    /// The stand-in backend takes any value, and a guess such as a local path for `repo` only blurs the request.
    pub(super) fn take_guesses_back(
        &mut self,
        index: usize,
        draft: &mut Draft,
        attempt: &mut Attempt,
    ) -> Result<(), Stop> {
        let guessed: Vec<_> = draft.chosen.keys().cloned().collect();
        let one_by_one = guessed.chunks(1).filter(|_| guessed.len() > 1);
        for pointers in [&guessed[..]].into_iter().chain(one_by_one) {
            let (mut plainer, tool) = (draft.clone(), &mut self.tools[index]);
            plainer.chosen.retain(|pointer, _| !pointers.contains(pointer));
            if plainer.key(&tool.info) == draft.key(&tool.info) {
                continue;
            }
            let answers = tool.answers.clone();
            tool.answers.start_over();
            match self.call(index, &plainer, &Reason::PlainValues)? {
                plain if plain.has_reached_backend() && plain.grade >= attempt.grade => {
                    (*draft, *attempt) = (plainer, plain)
                }
                _ => self.tools[index].answers = answers,
            }
            self.save_answers(index);
        }
        Ok(())
    }

    /// Puts a tool's answers where the stand-in finds them.
    pub(super) fn save_answers(&mut self, index: usize) {
        let tool = &self.tools[index];
        let backend: Routes =
            tool.answers.old.clone().into_iter().chain(tool.answers.routes.clone()).collect();
        let (name, recipe) = (
            tool.info.name().to_owned(),
            Recipe { is_partial: true, backend, ..Recipe::default() },
        );
        match recipe.backend.is_empty() {
            true => self.state.learned.tools.remove(&name),
            false => self.state.learned.tools.insert(name, recipe),
        };
    }
}
