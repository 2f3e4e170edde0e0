//! The test `server::http`: the rules of Streamable HTTP that any server can be held to.

use super::Requests;
use crate::outcome::{Cause, Departure};
use crate::session::HttpProbe;

/// Each probe, the first and the last version that has its rule, and the statuses that keep it. The one that
/// ends the session comes last.
const RULES: [(HttpProbe, &str, &str, &[u16]); 6] = [
    (HttpProbe::ForeignOrigin, "2025-03-26", "9999", &[403]),
    (HttpProbe::BadVersionHeader, "2025-06-18", "9999", &[400]),
    (HttpProbe::WrongMethodHeader, "2026-07-28", "9999", &[400]),
    (HttpProbe::Notification, "2025-03-26", "2025-11-25", &[202]),
    // A 409 says that the session has its stream already.
    (HttpProbe::Get, "2025-03-26", "2025-11-25", &[405, 409]),
    (HttpProbe::AfterDelete, "2025-03-26", "2025-11-25", &[404]),
];
const TOO_MANY_REQUESTS: u16 = 429;

pub(super) fn check(requests: &mut Requests<'_>) -> Result<(), Cause> {
    match requests.driver.in_session(&|session| session.answers_several_at_once()) {
        Ok(false) => requests.warn(Departure::OneStreamAtATime),
        Err(failed) if failed.is_breakdown() => requests.warn(Departure::OneStreamAtATime),
        _ => {}
    }
    let version = requests.driver.target().pool.version();
    for (probe, _, _, statuses) in
        RULES.into_iter().filter(|rule| (rule.1..=rule.2).contains(&version))
    {
        if let Ok(Some(head)) = requests.driver.in_session(&|session| session.probe_http(probe))
            && !statuses.contains(&head.status)
            && head.status != TOO_MANY_REQUESTS
            && !(probe == HttpProbe::Get && head.is_event_stream)
        {
            requests.warn(Departure::Http { probe, status: head.status });
        }
    }
    requests.driver.disconnect();
    // A new session shows that none of this has ended the server.
    requests.driver.greeting()?;
    Ok(())
}
