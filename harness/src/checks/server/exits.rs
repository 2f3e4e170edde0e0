//! The test `server::exits`: the process ends when its client closes its input.

use std::time::Duration;

use super::Requests;
use crate::outcome::{Cause, ServerFault};

const LIMIT: Duration = Duration::from_secs(5);

pub(super) fn check(requests: &mut Requests<'_>) -> Result<(), Cause> {
    // On a used server, the result would depend on which tests have run.
    requests.driver.start_afresh()?;
    let has_ended = requests.driver.in_session(&|session| Ok(session.ends_with_input(LIMIT)))?;
    requests.driver.disconnect();
    if has_ended { Ok(()) } else { Err(ServerFault::OutlivesInput.into()) }
}
