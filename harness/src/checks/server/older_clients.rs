//! The test `server::older_clients`: a client of each older version gets an answer, and so does one of an
//! unknown version. A server of both eras has its handshake and its lists checked in the older one too.

use super::handshake;
use super::requests::Requests;
use crate::reply::{Message, Reply};
use crate::session::{CallError, Greeting, LEGACY, SessionError, Stage, versions_in};
use crate::verdict::{Cause, Finding, Proof, Verdict};
use crate::words::no_reply;
use crate::words::quote;

/// No such version exists. It is from before 2026-07-28, since `initialize` is.
const UNKNOWN_VERSION: &str = "2025-12-31";
const ADVICE: &str = "Answer `initialize` with the newest version that the server speaks, and let the client decide.";
const REFUSES_VERSION: Cause = Cause::failure("refuses-version", "", ADVICE);
const SILENT_ON_VERSION: Cause = Cause::doubt("silent-on-version", "", ADVICE);

pub(super) fn check(requests: &mut Requests<'_>) -> Verdict {
    let own = requests.driver.target.pool.version();
    let older = LEGACY.into_iter().filter(|version| *version < own);
    for version in older.chain([UNKNOWN_VERSION]) {
        let is_first_in_era = requests.is_modern() && version == LEGACY[0];
        match connect(requests, version) {
            // It has no `initialize`.
            Ok(false) if is_first_in_era => return Proof::of_matches(1),
            Err(finding)
                if is_first_in_era && finding.is(&[REFUSES_VERSION, SILENT_ON_VERSION]) =>
            {
                return Proof::of_matches(1);
            }
            Ok(true) if is_first_in_era => check_lists(requests)?,
            other => other.map(drop)?,
        }
        requests.sound += 1;
    }
    requests.proof()
}

fn refuses_version(version: &str, how: &str) -> Finding {
    REFUSES_VERSION.saying(format!(
        "a client that asks for protocol {version} is refused, and offered no other: {how}"
    ))
}

/// Gives whether the server agreed on a version. It may also refuse, and say which ones it speaks.
fn connect(requests: &mut Requests<'_>, version: &'static str) -> Result<bool, Finding> {
    let greeting = greet(requests, version)?;
    let response = &greeting.response;
    if response["error"].is_object() {
        return match Reply::of(response, &requests.driver.target.settings) {
            Reply::Transient(error) => Err(error.into()),
            _ if !versions_in(response).is_empty() => Ok(false),
            _ => Err(refuses_version(version, &quote(&Message::of(response).text))),
        };
    }
    if response["result"]["protocolVersion"] == UNKNOWN_VERSION {
        let headline = "`initialize` agrees to a protocol version that does not exist; answer with one that the server speaks";
        requests.warn("off-spec-message", headline);
    }
    // A server of one era has one handshake, and `server::handshake` fails for that.
    if requests.is_modern() {
        handshake::is_taken(&greeting)?;
    }
    Ok(LEGACY.iter().any(|known| response["result"]["protocolVersion"] == *known))
}

/// A server that ends has to do so twice, with an ordinary start between, or it may only be slow to let go of a port.
fn greet(requests: &mut Requests<'_>, version: &'static str) -> Result<Greeting, Finding> {
    let mut connected = requests.driver.connect_as(version).cloned();
    if connected.as_ref().is_err_and(|failed| matches!(failed.error, CallError::Closed { .. })) {
        requests.driver.greeting()?;
        connected = requests.driver.connect_as(version).cloned();
    }
    connected.map_err(|failed| {
        match Reply::of_missing(SessionError { stage: Stage::Request, ..failed.clone() }) {
            Reply::Transient(error) => error.into(),
            _ if failed.error.is_timeout() => SILENT_ON_VERSION.saying(format!("a client that asks for protocol {version} got no answer in three times the server's usual start")),
            _ => refuses_version(version, &no_reply(&failed)),
        }
    })
}

fn check_lists(requests: &mut Requests<'_>) -> Result<(), Finding> {
    for what in ["tools", "prompts", "resources"] {
        requests.declared(what)?;
    }
    requests.templates().map(drop)
}
