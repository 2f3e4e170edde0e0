//! The test `server::older_clients`: a client of each older version gets an answer, and so does one of an
//! unknown version. A server of both eras has its handshake and its lists checked in the older one too.

use super::{Requests, handshake};
use crate::outcome::{Cause, Departure, Doubt, ServerFault};
use crate::reply::{Message, Reply};
use crate::session::{CallError, Greeting, LEGACY, SessionError, Stage, versions_in};

/// No such version exists. It is from before 2026-07-28, since `initialize` is.
const UNKNOWN_VERSION: &str = "2025-12-31";

pub(super) fn check(requests: &mut Requests<'_>) -> Result<(), Cause> {
    let own = requests.driver.target().pool.version();
    let older = LEGACY.into_iter().filter(|version| *version < own);
    for version in older.chain([UNKNOWN_VERSION]) {
        let is_first_in_era = requests.is_modern() && version == LEGACY[0];
        match connect(requests, version) {
            // It has no `initialize`.
            Ok(false) | Err(Cause::Server(_) | Cause::Inconclusive(Doubt::SilentOnVersion(_)))
                if is_first_in_era =>
            {
                return Ok(());
            }
            Ok(true) if is_first_in_era => check_lists(requests)?,
            other => other.map(drop)?,
        }
    }
    Ok(())
}

/// Gives whether the server agreed on a version. It may also refuse, and say which ones it speaks.
fn connect(requests: &mut Requests<'_>, version: &'static str) -> Result<bool, Cause> {
    requests.last = None;
    let greeting = greet(requests, version)?;
    let response = &greeting.response;
    if response["error"].is_object() {
        return match Reply::of(response, &requests.driver.target().settings) {
            Reply::Transient(error) => Err(Doubt::Transient(error).into()),
            _ if !versions_in(response).is_empty() => Ok(false),
            _ => Err(ServerFault::RefusesVersion(version, Ok(Message::of(response))).into()),
        };
    }
    if response["result"]["protocolVersion"] == UNKNOWN_VERSION {
        requests.warn(Departure::AgreesToUnknownVersion);
    }
    // A server of one era has one handshake, and `server::handshake` fails for that.
    if requests.is_modern() {
        handshake::is_taken(&greeting)?;
    }
    Ok(LEGACY.iter().any(|known| response["result"]["protocolVersion"] == *known))
}

/// A server that ends has to do so twice, with an ordinary start between, or it may only be slow to let go of a port.
fn greet(requests: &mut Requests<'_>, version: &'static str) -> Result<Greeting, Cause> {
    let mut connected = requests.driver.connect_as(version);
    if connected.as_ref().is_err_and(|failed| matches!(failed.error, CallError::Closed { .. })) {
        requests.driver.greeting()?;
        connected = requests.driver.connect_as(version);
    }
    connected.map_err(|failed| {
        match Reply::of_missing(SessionError { stage: Stage::Request, ..failed.clone() }) {
            Reply::Transient(error) => Doubt::Transient(error).into(),
            _ if failed.error.is_timeout() => Doubt::SilentOnVersion(version).into(),
            _ => ServerFault::RefusesVersion(version, Err(failed.into())).into(),
        }
    })
}

fn check_lists(requests: &mut Requests<'_>) -> Result<(), Cause> {
    for what in ["tools", "prompts", "resources"] {
        requests.declared(what)?;
    }
    requests.templates().map(drop)
}
