//! When `valid-full` fails: which optional properties fail together, though each works alone.

use mcp_verdict_core::json::{self, compact};
use mcp_verdict_core::text::printable;
use serde_json::{Map, Value};

use super::Judge;
use super::causes::{
    CONTROL_FAILS, NOT_ABOUT_THE_CHANGE, ONLY_THIS_FAILS, REFUSED_VALID, SAME_ERROR,
};
use super::replies::Needing;
use crate::exchange::faults::CRASHED;
use crate::reply::Reply;
use crate::verdict::{Finding, failure};

/// How many optional properties are looked through. Each costs a call.
const MOST_OPTIONAL: usize = 64;
const ADVICE: &str = "The schema allows these properties together. Take them, or say in their descriptions that they \
    exclude each other, and give the tool `unadvertised = { not = { required = [\"a\", \"b\"] } }` in a verdict.toml.";

impl<'q> Judge<'_, 'q, '_> {
    pub(super) fn look_for_clash(&mut self, finding: &Finding) -> Needing<'q, Option<Finding>> {
        let is_error = finding.is(&[
            REFUSED_VALID,
            ONLY_THIS_FAILS,
            CRASHED,
            SAME_ERROR,
            CONTROL_FAILS,
            NOT_ABOUT_THE_CHANGE,
        ]);
        if !is_error || !self.replies.recall_or_send(self.base())?.has_succeeded() {
            return Ok(None);
        }
        let [minimal, full]: [Map<String, Value>; 2] = [self.base(), self.arguments()]
            .map(|call| json::parse_object(call).unwrap_or_default());
        let mut left: Vec<_> = full.keys().filter(|name| !minimal.contains_key(*name)).collect();
        left.sort();
        if !(2..=MOST_OPTIONAL).contains(&left.len()) {
            return Ok(None);
        }
        let with = |optional: &[&String]| {
            let sent = full
                .iter()
                .filter(|(name, _)| minimal.contains_key(*name) || optional.contains(name));
            sent.map(|(name, value)| (name, value.clone())).collect::<Value>()
        };
        for name in left.clone() {
            let fewer: Vec<_> = left.iter().copied().filter(|other| *other != name).collect();
            if self.is_taken(&with(&fewer))? == Some(false) {
                left = fewer;
            }
        }
        if left.len() < 2 {
            return Ok(None);
        }
        for name in &left {
            if self.is_taken(&with(&[name]))? != Some(true) {
                return Ok(None);
            }
        }
        // Once more, after those that work, so that a passing error cannot make a clash.
        let fails_again = self.is_taken(&with(&left))? == Some(false);
        let names = left.into_iter().cloned().collect::<Vec<_>>().join("`, `");
        let headline =
            format!("these properties each work alone, but fail together: `{}`", printable(&names));
        Ok(fails_again.then(|| failure("clash", headline, ADVICE)))
    }

    /// `None` if the call is not valid, and so is not made, or if its reply says nothing either way.
    fn is_taken(&mut self, call: &Value) -> Needing<'q, Option<bool>> {
        if !(self.question.is_valid)(call) {
            return Ok(None);
        }
        Ok(match self.replies.send(compact(call))? {
            reply if reply.is_accepted() => Some(true),
            Reply::Refusal(..) | Reply::Unexplained(_) | Reply::Crash(..) => Some(false),
            _ => None,
        })
    }
}
