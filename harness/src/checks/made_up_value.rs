//! Results that come of a value which we put in the place of a host or an outside path.

use crate::driver::Exchange;
use crate::outcome::{ArgumentFault, BehaviourFault, Cause, Doubt, Skip};

/// Gives `cause` back unless such a value explains the error that the call got.
pub(super) fn excuse(cause: Cause, exchange: &Exchange) -> Cause {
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
    match exchange.scope.as_ref().and_then(|scope| scope.replaced.as_ref()) {
        Some(replaced)
            if is_refusal
                || does_not_work
                || blames_valid_call && exchange.reply.is_orderly_error() =>
        {
            Skip::Withheld(replaced.clone()).into()
        }
        _ => cause,
    }
}
