//! The test `server::older_clients`: a client of each older version gets an answer, and so does one of an
//! unknown version. A server of both eras has its handshake, its lists and a call to each tool checked in the older one too.

use std::sync::Arc;

use super::handshake;
use super::requests::Requests;
use crate::driver::{Driver, Template};
use crate::exchange::{Label, refused_by_clients};
use crate::reply::{Message, Reply};
use crate::session::{CallError, Greeting, LEGACY, SessionError, Stage, versions_in};
use crate::suite::Tool;
use crate::verdict::{Cause, Finding, Proof, Verdict};
use crate::words::{no_reply, quote, shown};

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
            Ok(true) if is_first_in_era => {
                check_lists(requests)?;
                check_results(requests)?;
            }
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

/// Most clients speak the older era, which allows less in a result.
fn check_results(Requests { driver, .. }: &mut Requests<'_>) -> Result<(), Finding> {
    let target = Arc::clone(&driver.target);
    let refusal = |driver: &mut Driver, tool: &Tool| {
        let answered = driver.attempt(tool, Template::Planned(tool.smallest()), &Label::None);
        // What else goes wrong with the call is for the tool's own first case to report.
        driver.noticed = None;
        let answered = answered.ok()?;
        Some(answered.shows(refused_by_clients(&answered.flaws())?).row("tool", shown(tool.name())))
    };
    let refused: Vec<_> =
        target.tools_to_try().filter_map(|tool| Some((tool, refusal(driver, tool)?))).collect();
    driver.disconnect();
    let only_older = refused.into_iter().find(|(tool, _)| refusal(driver, tool).is_none());
    only_older.map_or(Ok(()), |(_, finding)| Err(finding))
}
