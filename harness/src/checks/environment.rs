//! Results that come of our own precautions, and so are no fault of the server's.

use crate::driver::{Exchange, Target};
use crate::outcome::{ArgumentFault, BehaviourFault, Cause, Doubt, Skip};
use crate::reply::wordings::REFUSED_WRITE;

/// Gives `cause` back unless a replaced value or `confine` explains the error that the call got.
pub(super) fn excuse(
    cause: Cause,
    exchange: &Exchange,
    is_smallest_call: bool,
    target: &Target,
) -> Cause {
    use ArgumentFault::{Clash, OnlyThisFails, RefusedValid, Wants};
    use Doubt::{
        AboutData, ControlFails, NotAboutTheChange, SameError, UnclearCrash, Unrepeatable,
        ValidCallFails,
    };
    let is_refusal =
        matches!(cause, Cause::Arguments(RefusedValid | OnlyThisFails | Clash(_) | Wants { .. }));
    let does_not_work = matches!(
        cause,
        Cause::Behaviour(BehaviourFault::NeverWorked | BehaviourFault::StoppedWorking(_))
            | Cause::Inconclusive(
                AboutData
                    | ControlFails
                    | NotAboutTheChange
                    | SameError
                    | UnclearCrash
                    | Unrepeatable
            )
    );
    let blames_valid_call = matches!(cause, Cause::Inconclusive(ValidCallFails { .. }));
    let is_refused_write =
        || exchange.reply.error().is_some_and(|error| REFUSED_WRITE.is_in(&error.text));
    match exchange.scope.as_ref().and_then(|scope| scope.replaced.as_ref()) {
        _ if (is_refusal || does_not_work)
            && is_refused_write()
            && target.pool.limits().is_confined =>
        {
            Doubt::WriteRefused.into()
        }
        Some(replaced)
            if does_not_work
                || blames_valid_call && exchange.reply.is_orderly_error()
                || is_refusal && (is_smallest_call || replaced.is_changed_by_case) =>
        {
            Skip::Replaced(replaced.withheld.clone()).into()
        }
        _ => cause,
    }
}
