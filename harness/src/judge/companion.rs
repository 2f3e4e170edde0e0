//! When one value is refused: whether all that it lacks is another property.

use mcp_verdict_core::json::{compact, sorted};
use mcp_verdict_fuzzer::Kind;
use serde_json::{Map, Value};

use super::Judge;
use super::change::Change;
use super::replies::Needing;
use crate::outcome::{ArgumentFault, Cause, Doubt};
use crate::reply::Message;

/// How many other properties are tried. Each costs a call.
const MOST_TRIES: usize = 8;

impl<'q> Judge<'_, 'q, '_> {
    /// Gives `cause` back unless the call works with other optional properties beside it.
    pub(super) fn look_for_companion(
        &mut self,
        cause: Cause,
        error: &Message,
    ) -> Needing<'q, Cause> {
        let is_error = matches!(
            cause,
            Cause::Arguments(ArgumentFault::RefusedValid | ArgumentFault::OnlyThisFails)
                | Cause::Inconclusive(Doubt::SameError | Doubt::NotAboutTheChange)
        );
        let full = self.question.earlier.0.iter().find(|case| case.kind == Kind::ValidFull);
        let (Some(full), Some(value), true) =
            (full, self.change().argument().map(str::to_owned), is_error)
        else {
            return Ok(cause);
        };
        if !self.replies.recall_or_send(self.base())?.has_succeeded() {
            return Ok(cause);
        }
        let [call, full]: [Map<String, Value>; 2] =
            [self.arguments(), full.arguments.as_deref().unwrap_or("{}")]
                .map(|call| serde_json::from_str(call).unwrap_or_default());
        // A flag that is off is as good as absent.
        let absent = sorted(&full)
            .into_iter()
            .filter(|(name, _)| !call.contains_key(*name) && **name != value);
        let absent = absent.map(|(name, value)| {
            (name.clone(), if value.is_boolean() { true.into() } else { value.clone() })
        });
        let (named, others): (Vec<_>, Vec<_>) =
            absent.partition(|(name, _)| Change::names_in(name, error));
        let mut tries: Vec<_> = named.iter().map(std::slice::from_ref).collect();
        tries.extend((named.len() > 1).then_some(&named[..]));
        tries.extend(others.iter().map(std::slice::from_ref));
        for added in tries.into_iter().take(MOST_TRIES) {
            let with: Value = call.clone().into_iter().chain(added.iter().cloned()).collect();
            if !(self.question.is_valid)(&with)
                || !self.replies.send(compact(&with))?.has_succeeded()
            {
                continue;
            }
            // Both once more, so that a passing error cannot make a rule.
            let is_repeatable = !self.replies.case()?.is_accepted()
                && self.replies.send(compact(&with))?.has_succeeded();
            let wants = added.iter().map(|(name, _)| name.clone()).collect();
            return Ok(if is_repeatable {
                ArgumentFault::Wants { value, wants }.into()
            } else {
                cause
            });
        }
        Ok(cause)
    }
}
