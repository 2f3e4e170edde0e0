//! The test `server::exits`: the process ends when its client closes its input.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::requests::Requests;
use crate::driver::Template;
use crate::exchange::Label;
use crate::reply::Language::{JavaScript, Python};
use crate::verdict::{Proof, Repeat, Verdict, failure};
use crate::words::Advice;

const LEAST_WAIT: Duration = Duration::from_secs(5);
const ADVICE: Advice = Advice::with(
    "Exit when standard input ends. Otherwise each client that quits leaves a process behind.",
    &[
        (JavaScript, "Stop your timers and close your sockets in `process.stdin.on(\"end\", …)`."),
        (Python, "Make your threads daemons, or stop them when `run()` returns."),
    ],
);

pub(super) fn check(Requests { driver, .. }: &mut Requests<'_>) -> Verdict {
    // Tools start watchers and timers. Each has had a call, so that it does not matter which tests have run.
    let target = Arc::clone(&driver.target);
    let used: HashSet<_> = driver.used_tools().cloned().collect();
    for tool in target.tools_to_try().filter(|tool| !used.contains(tool.name())) {
        // What goes wrong with this call is for the tool's own first case to report.
        let _ = driver.attempt(tool, Template::Planned(tool.smallest()), &Label::None);
    }
    driver.noticed = None;
    // A busy machine is as slow to end a server as to start one.
    let wait = LEAST_WAIT + 3 * target.pool.slowest_start();
    let has_ended = driver.in_session(&|session, _| Ok(session.ends_with_input(wait)))?;
    driver.disconnect();
    let headline = "the server was still running 5 s after its input was closed";
    Proof::of_matches(has_ended.into())
        .map_err(|_| failure("outlives-input", headline, ADVICE).repeated(Repeat::Afresh(1)))
}
