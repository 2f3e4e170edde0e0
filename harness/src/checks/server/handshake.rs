//! The test `server::handshake`: clients take the answer to `initialize` or `server/discover`.

use super::Requests;
use crate::outcome::{Cause, ResultFault};
use crate::session::Greeting;

pub(super) fn check(requests: &mut Requests<'_>) -> Result<(), Cause> {
    is_taken(&requests.driver.greeting()?)
}

pub(super) fn is_taken(greeting: &Greeting) -> Result<(), Cause> {
    match &greeting.refusals[..] {
        [] => Ok(()),
        refusals => Err(ResultFault::Refused(refusals.to_vec()).into()),
    }
}
