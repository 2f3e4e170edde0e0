//! The test `TOOL::replies`: the tool answers as `verdict.replies` says.

use crate::behaviour::{is_error, play};
use crate::driver::Driver;
use crate::outcome::{BehaviourFault, Cause, Doubt, Outcome, Status};
use crate::snapshot::replies::{Answer, Difference, Recorded, Request};
use crate::suite::Tool;

/// A reply has to differ in the same place from this many fresh starts.
const FRESH_RECORDINGS: usize = 3;

pub(crate) fn check(driver: &mut Driver, tool: &Tool, saved: &[Recorded]) -> Outcome {
    let answers = |driver: &mut Driver| {
        let played = play(driver, tool, saved.iter().map(|recorded| &recorded.request))?;
        Ok::<Vec<_>, Box<Outcome>>(played.into_iter().map(|played| played.answer).collect())
    };
    // Many tools answer the same whatever earlier tests have left, and that saves a start.
    driver.check_last_call();
    let mut has_met_trouble = match answers(driver) {
        Ok(new) if differences(saved, &new).is_empty() => return Cause::Proven.into(),
        first => first.is_err(),
    };
    let mut steady: Option<Vec<Answer>> = None;
    for _ in 0..FRESH_RECORDINGS {
        if let Err(failed) = driver.start_afresh() {
            return failed.into();
        }
        let new = match answers(driver) {
            Ok(new) => new,
            Err(trouble) if has_met_trouble || trouble.cause.status() != Status::Failed => {
                return *trouble;
            }
            Err(_) => {
                has_met_trouble = true;
                continue;
            }
        };
        let is_same = differences(saved, &new).is_empty();
        let merged = steady
            .take()
            .map(|steady| steady.iter().zip(&new).map(|(one, other)| one.merged(other)).collect());
        if is_same || differences(saved, steady.insert(merged.unwrap_or(new))).is_empty() {
            return Cause::Proven.into();
        }
    }
    let steady = steady.unwrap_or_default();
    let smallest =
        saved.iter().zip(&steady).find(|(saved, _)| matches!(saved.request, Request::Call(_)));
    if smallest.is_some_and(|(saved, new)| is_error(new) && !is_error(&saved.answer)) {
        return Doubt::ValidCallFails { test: tool.plan.cases[0].name.clone() }.into();
    }
    let differences = differences(saved, &steady);
    BehaviourFault::OtherReplies { tool: tool.name().to_owned(), differences }.into()
}

/// A read comes with the call that it follows.
fn differences(saved: &[Recorded], new: &[Answer]) -> Vec<(String, Difference)> {
    let (mut found, mut unnamed_call) = (Vec::new(), None);
    for (Recorded { request, answer }, new) in saved.iter().zip(new) {
        if matches!(request, Request::Call(_)) {
            unnamed_call = Some(request);
        }
        if let Some(difference) = answer.difference(new) {
            let call = unnamed_call.take().filter(|call| *call != request);
            found.extend(call.map(|call| (call.to_line(), Difference::default())));
            found.push((request.to_line(), difference));
        }
    }
    found
}
