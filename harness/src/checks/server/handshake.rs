//! The test `server::handshake`: clients take the answer to `initialize` or `server/discover`.

use super::requests::Requests;
use crate::exchange::refused_by_clients;
use crate::session::Greeting;
use crate::verdict::{Proof, Verdict};

pub(super) fn check(requests: &mut Requests<'_>) -> Verdict {
    is_taken(requests.driver.greeting()?)
}

pub(super) fn is_taken(greeting: &Greeting) -> Verdict {
    refused_by_clients(&Vec::from_iter(&greeting.refusals)).map_or(Proof::of_matches(1), Err)
}
