//! The test `server::http`: the rules of Streamable HTTP that any server can be held to.

use super::requests::Requests;
use crate::session::HttpProbe;
use crate::verdict::{Proof, Verdict};

/// A probe, the first and the last version that has its rule, the statuses that keep it, and its words.
type Rule = (HttpProbe, [&'static str; 2], &'static [u16], &'static str);

const WITH_SESSIONS: [&str; 2] = ["2025-03-26", "2025-11-25"];
/// The one that ends the session comes last.
const RULES: [Rule; 6] = [
    (HttpProbe::ForeignOrigin, ["2025-03-26", "9999"], &[403], "a request from a foreign `Origin`"),
    (
        HttpProbe::BadVersionHeader,
        ["2025-06-18", "9999"],
        &[400],
        "an invalid `MCP-Protocol-Version`",
    ),
    (
        HttpProbe::WrongMethodHeader,
        ["2026-07-28", "9999"],
        &[400],
        "an `Mcp-Method` that differs from the body",
    ),
    (HttpProbe::Notification, WITH_SESSIONS, &[202], "a notification"),
    // A 409 says that the session has its stream already.
    (HttpProbe::Get, WITH_SESSIONS, &[405, 409], "a GET"),
    (HttpProbe::AfterDelete, WITH_SESSIONS, &[404], "a request in a deleted session"),
];
const TOO_MANY_REQUESTS: u16 = 429;

pub(super) fn check(requests: &mut Requests<'_>) -> Verdict {
    let at_once = requests.driver.in_session(&|session, _| session.answers_several_at_once());
    if at_once.map_or_else(|failed| failed.is_breakdown(), |has_all| !has_all) {
        requests.warn("http-rule", "of several requests at once, not all get a result");
    }
    let version = requests.driver.target.pool.version();
    for (probe, _, statuses, request) in
        RULES.into_iter().filter(|rule| (rule.1[0]..=rule.1[1]).contains(&version))
    {
        let Ok(Some(head)) = requests.driver.in_session(&|session, _| session.probe_http(probe))
        else {
            continue;
        };
        requests.sound += 1;
        let wanted = match probe {
            HttpProbe::Get if head.is_event_stream => continue,
            HttpProbe::Get => "an event stream or 405".to_owned(),
            HttpProbe::ForeignOrigin => "403, against DNS rebinding".to_owned(),
            _ => statuses[0].to_string(),
        };
        if !statuses.contains(&head.status) && head.status != TOO_MANY_REQUESTS {
            requests.warn(
                "http-rule",
                format!(
                    "{request} gets HTTP {}, where the specification has {wanted}",
                    head.status
                ),
            );
        }
    }
    // A new session shows that none of this has ended the server.
    requests.driver.disconnect();
    requests.driver.greeting()?;
    Proof::of_matches(requests.sound + 1)
}
