//! The test `server::invalid_requests`: what no correct client sends gets the right error, and ends nothing.

use serde_json::json;

use super::requests::Requests;
use crate::session::{Envelope, INVALID_PARAMS, METHOD_NOT_FOUND, Probe};
use crate::verdict::Verdict;

const LIST: &str = "tools/list";
const HEADER_MISMATCH: i64 = -32020;
const UNSUPPORTED_VERSION: i64 = -32022;

pub(super) fn check(requests: &mut Requests<'_>) -> Verdict {
    let nothing = &json!({});
    let in_envelope = |envelope| Probe { envelope, ..Probe::new(LIST, "", nothing) };
    // A server with one page has given out no cursor, and need not look at one.
    let has_pages = requests
        .ask(LIST, "", nothing)
        .is_ok_and(|first| first.response["result"]["nextCursor"].is_string());
    let codes: &[_] = if has_pages { &[INVALID_PARAMS] } else { &[] };
    let cursor = json!({"cursor": "mcp-verdict-no-such-page"});
    requests.expect_refusal(
        "`tools/list` with a made-up cursor",
        &Probe::new(LIST, "", &cursor),
        codes,
    )?;
    if requests.is_modern() {
        let unknown = Probe::new("mcp-verdict/no-such-method", "", nothing);
        requests.expect_refusal("a method that does not exist", &unknown, &[METHOD_NOT_FOUND])?;
        let codes = [INVALID_PARAMS, HEADER_MISMATCH];
        requests.expect_refusal(
            "a request without `_meta`",
            &in_envelope(Envelope::NoMeta),
            &codes,
        )?;
        let unknown = in_envelope(Envelope::Version("2999-01-01"));
        requests.expect_refusal(
            "a protocol version that does not exist",
            &unknown,
            &[UNSUPPORTED_VERSION],
        )?;
    }
    if requests.driver.target.pool.starts_server() {
        requests.expect_refusal("a line that is not JSON", &in_envelope(Envelope::Cut), &[])?;
    }
    requests.proof()
}
