//! When one value is refused: whether all that it lacks is another property.

use mcp_verdict_core::json::{self, compact, sorted};
use mcp_verdict_core::text::printable;
use mcp_verdict_fuzzer::Kind;
use serde_json::{Map, Value};

use super::Judge;
use super::causes::{NOT_ABOUT_THE_CHANGE, ONLY_THIS_FAILS, REFUSED_VALID, SAME_ERROR};
use super::change::Change;
use super::replies::Needing;
use crate::reply::Message;
use crate::verdict::{Finding, failure};

/// How many other properties are tried. Each costs a call.
const MOST_TRIES: usize = 8;
const ADVICE: &str = "Say so in the descriptions, and give the rule as JSON Schema in the tool's `unadvertised` in a \
    verdict.toml, such as `{ dependentRequired = { a = [\"b\"] } }`, or an `if` and a `then`.";

impl<'q> Judge<'_, 'q, '_> {
    /// `None` unless the call works with other optional properties beside it.
    pub(super) fn look_for_companion(
        &mut self,
        finding: &Finding,
        error: &Message,
    ) -> Needing<'q, Option<Finding>> {
        let is_error =
            finding.is(&[REFUSED_VALID, ONLY_THIS_FAILS, SAME_ERROR, NOT_ABOUT_THE_CHANGE]);
        let full = self.question.earlier.0.iter().find(|case| case.kind == Kind::ValidFull);
        let (Some(full), Some(value), true) =
            (full, self.change().argument().map(str::to_owned), is_error)
        else {
            return Ok(None);
        };
        if !self.replies.recall_or_send(self.base())?.has_succeeded() {
            return Ok(None);
        }
        let [call, full]: [Map<String, Value>; 2] =
            [self.arguments(), full.arguments.as_deref().unwrap_or("{}")]
                .map(|call| json::parse_object(call).unwrap_or_default());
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
            let wants =
                added.iter().map(|(name, _)| printable(name)).collect::<Vec<_>>().join("` and `");
            let headline =
                format!("this value of `{}` works only together with `{wants}`", printable(&value));
            return Ok(is_repeatable.then(|| failure("wants-another", headline, ADVICE)));
        }
        Ok(None)
    }
}
