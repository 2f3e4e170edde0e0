//! When `valid-full` fails: which optional properties fail together, though each works alone.

use mcp_verdict_core::json::compact;
use serde_json::{Map, Value};

use super::Judge;
use super::replies::Needing;
use crate::outcome::{ArgumentFault, Cause, Crash, Doubt};
use crate::reply::Reply;

/// How many optional properties are looked through. Each costs a call.
const MOST_OPTIONAL: usize = 64;

impl<'q> Judge<'_, 'q, '_> {
    /// Gives `cause` back unless there is such a set.
    pub(super) fn look_for_clash(&mut self, cause: Cause) -> Needing<'q, Cause> {
        let is_error = matches!(
            cause,
            Cause::Arguments(ArgumentFault::RefusedValid | ArgumentFault::OnlyThisFails)
                | Cause::Crash(Crash::InReply)
                | Cause::Inconclusive(
                    Doubt::SameError | Doubt::ControlFails | Doubt::NotAboutTheChange
                )
        );
        if !is_error || !self.replies.recall_or_send(self.base())?.has_succeeded() {
            return Ok(cause);
        }
        let [minimal, full]: [Map<String, Value>; 2] = [self.base(), self.arguments()]
            .map(|call| serde_json::from_str(call).unwrap_or_default());
        let mut left: Vec<_> = full.keys().filter(|name| !minimal.contains_key(*name)).collect();
        left.sort();
        if !(2..=MOST_OPTIONAL).contains(&left.len()) {
            return Ok(cause);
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
            return Ok(cause);
        }
        for name in &left {
            if self.is_taken(&with(&[name]))? != Some(true) {
                return Ok(cause);
            }
        }
        // Once more, after those that work, so that a passing error cannot make a clash.
        let fails_again = self.is_taken(&with(&left))? == Some(false);
        Ok(if fails_again {
            ArgumentFault::Clash(left.into_iter().cloned().collect()).into()
        } else {
            cause
        })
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
