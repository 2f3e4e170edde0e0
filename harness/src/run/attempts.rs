//! When a check gets another attempt, so that chance and earlier tests do not decide its result.

use std::sync::Arc;

use crate::checks::{Check, valid_call};
use crate::driver::{Driver, Template};
use crate::exchange::faults::{CRASHED, is_crash};
use crate::exchange::{Entry, Label};
use crate::reply::{Reply, Resend};
use crate::suite::Tool;
use crate::verdict::{Cause, Finding, Grade, NOTHING_TO_TEST, Repeat, Status, Verdict};

pub(super) const FLAKY: Cause = Cause::failure(
    "flaky",
    "the server crashed, though not each time",
    "Look for what differs between equal calls: a race, a counter, or what an earlier call has left.",
)
.quoting();

/// Starting is slow, so a tool gets only this many restarts that change nothing: for tests that are in doubt, and
/// for those that fail.
const MOST_FUTILE_FOR_DOUBTS: usize = 2;
const MOST_FUTILE_FOR_FAILURES: usize = 12;

/// The attempts at one check.
pub(super) struct Attempts<'a> {
    check: &'a Check,
    driver: &'a mut Driver,
    /// Whether earlier tests have had a success on this server.
    is_used: bool,
    /// Whether they may have left data that a fresh start gets rid of.
    has_leftovers: bool,
}

impl<'a> Attempts<'a> {
    pub(super) fn new(check: &'a Check, driver: &'a mut Driver) -> Self {
        let target = &driver.target;
        // `connect` steps often make a new workspace, and even a read-only tool may switch to another.
        let has_connect_steps = !driver.state.connect().is_empty();
        let may_have_written = |name: &String| {
            has_connect_steps
                || !target.state.reaches_backend(name)
                    && target.suite.tool(name).is_some_and(|tool| !tool.is_read_only())
        };
        let has_leftovers = (has_connect_steps || target.pool.starts_clean())
            && driver.used_tools().any(may_have_written);
        let is_used = target.pool.starts_server() && driver.used_tools().next().is_some();
        Self { check, driver, is_used, has_leftovers }
    }

    /// `stakes` says what status a verdict would have, once the baseline and `tolerate` have had their say.
    pub(super) fn run(&mut self, stakes: &dyn Fn(&Verdict) -> Status) -> Verdict {
        let mut verdict = self.attempt();
        if self.has_needless_refusal(&verdict) {
            verdict = self.attempt();
        }
        let (status, error) = (stakes(&verdict), self.last_error());
        let is_weaker = status == Status::Failed && Status::of(&verdict) != Status::Failed;
        match self.check.tool() {
            Some(tool)
                if self.has_starts_left(tool, status, &error)
                    && (is_weaker || self.could_start_help(tool, &verdict)) =>
            {
                verdict = self.afresh();
                if stakes(&verdict) == status {
                    self.driver
                        .target
                        .valid_calls
                        .of(tool, |calls| calls.futile_starts.push((status, error)));
                }
            }
            None if is_weaker => verdict = self.afresh(),
            _ => {}
        }
        let mut restarts = 0;
        while matches!(repeat_of(&verdict), Repeat::Afresh(times) if restarts < times) {
            (verdict, restarts) = (self.afresh(), restarts + 1);
        }
        self.confirm_warnings(verdict)
    }

    /// One attempt, or two where a reply had a crash in it.
    fn attempt(&mut self) -> Verdict {
        let first = self.check.attempt(self.driver);
        let Some(noticed) = self.driver.noticed.take() else { return first };
        if !noticed.is(&[CRASHED]) {
            // A flaw in every result of a tool is for its first case to report.
            let is_news =
                Status::of(&first) != Status::Failed && !self.has_flawed_first_case(&noticed);
            return if is_news { Err(noticed) } else { first };
        }
        self.forget(is_crash);
        let second = self.check.attempt(self.driver);
        let crashes_again = self.driver.noticed.take().is_some_and(|again| again.is(&[CRASHED]));
        match Status::of(&second) {
            Status::Failed | Status::Passed if !crashes_again => {
                Err(Finding::from(FLAKY).in_place_of(&noticed))
            }
            // The judge of a case has weighed the crash of a control.
            Status::Passed | Status::Ignored if self.check.case().is_none() => {
                Err(noticed.repeated(Repeat::IfLeftovers))
            }
            _ if !crashes_again => first,
            // An invalid value that an earlier test has got stored can crash every later read.
            _ => second.map_err(|finding| match finding.repeat {
                Repeat::Never if finding.is(&[CRASHED]) => finding.repeated(Repeat::IfLeftovers),
                _ => finding,
            }),
        }
    }

    fn afresh(&mut self) -> Verdict {
        self.forget(|_| true);
        self.driver.start_afresh()?;
        self.attempt()
    }

    /// Has the valid calls that got such a reply sent anew.
    fn forget(&self, is_stale: fn(&Reply) -> bool) {
        if let Some(tool) = self.check.tool() {
            self.driver
                .target
                .valid_calls
                .of(tool, |calls| calls.replies.retain(|_, reply| !is_stale(reply)));
        }
    }

    fn has_flawed_first_case(&mut self, flaw: &Finding) -> bool {
        let target = Arc::clone(&self.driver.target);
        let Some(tool) = flaw.tool.as_deref().and_then(|name| target.suite.tool(name)) else {
            return false;
        };
        let answered =
            self.driver.attempt(tool, Template::Planned(tool.smallest()), &Label::Control);
        answered.is_ok_and(|answered| answered.flaw(tool).is_some())
    }

    /// Whether the seal leaves the verdict in doubt for something that the tool does without, such as its log.
    /// The smallest valid call shows that. In a full run it has come first anyway.
    fn has_needless_refusal(&mut self, verdict: &Verdict) -> bool {
        let refused = verdict.as_ref().err().map_or(&[][..], |finding| finding.refusals());
        let Some(tool) = self.check.tool().filter(|_| !refused.is_empty()) else { return false };
        if tool
            .smallest()
            .is_some_and(|smallest| self.driver.target.valid_calls.recall(tool, smallest).is_none())
        {
            let _ = valid_call::send(
                self.driver,
                tool,
                Template::Planned(tool.smallest()),
                &Label::Control,
            );
        }
        self.driver.target.pool.refusals.needed_by(tool.name(), refused).is_empty()
    }

    /// The last error that the test's own call or a step has got.
    fn last_error(&self) -> String {
        let errors = self.driver.transcript.iter().rev().filter_map(|entry| match entry {
            Entry::Exchange(exchange) if exchange.sent.label != Label::Control => {
                exchange.reply.error()
            }
            _ => None,
        });
        errors.map(|error| error.text.clone()).next().unwrap_or_default()
    }

    /// An error that has come from a fresh start before is not worth another.
    fn has_starts_left(&self, tool: &Tool, status: Status, error: &str) -> bool {
        let most = match status {
            Status::Failed => MOST_FUTILE_FOR_FAILURES,
            Status::Inconclusive => MOST_FUTILE_FOR_DOUBTS,
            Status::Passed | Status::Ignored => return false,
        };
        self.driver.target.valid_calls.of(tool, |calls| {
            let mut futile = calls.futile_starts.iter().filter(|(earlier, _)| *earlier == status);
            futile.clone().count() < most
                && futile.all(|(_, earlier)| earlier != error || error.is_empty())
        })
    }

    /// Whether what earlier tests have left, or have used up, could explain the verdict.
    fn could_start_help(&mut self, tool: &Tool, verdict: &Verdict) -> bool {
        // The stand-in backend keeps nothing.
        if self.driver.state.reaches_backend(tool.name()) {
            return false;
        }
        let is_suspect = repeat_of(verdict) == Repeat::IfLeftovers;
        let is_outage =
            verdict.as_ref().err().and_then(|finding| finding.transient()).is_some_and(|error| {
                error.resend == Resend::Harmless && !error.is_rate_limit && error.refused.is_empty()
            });
        // A tool that did not work after the last restart will leave this test in doubt too.
        let is_hopeless =
            Status::of(verdict) != Status::Failed
                && self.driver.target.valid_calls.of(tool, |calls| {
                    calls.best == Grade::Failed && !calls.futile_starts.is_empty()
                });
        !is_hopeless
            && (self.has_leftovers && is_suspect
                || self.is_used && (is_suspect || is_outage) && self.may_be_exhausted(tool))
    }

    /// Whether the server may have run out of something. A call that has worked shows that faster than a restart.
    fn may_be_exhausted(&mut self, tool: &Tool) -> bool {
        let target = Arc::clone(&self.driver.target);
        match target.witnesses(tool).next() {
            Some((witness, arguments))
                if witness.name() == tool.name() || !target.state.has_learned(tool.name()) =>
            {
                let answered = self.driver.attempt(
                    witness,
                    Template::Planned(Some(&arguments)),
                    &Label::Control,
                );
                !answered.is_ok_and(|answered| answered.has_succeeded())
            }
            _ => target.state.has_learned(tool.name()),
        }
    }

    /// Drops the warnings that have to show a second time, and do not.
    fn confirm_warnings(&mut self, verdict: Verdict) -> Verdict {
        let is_unsure = |warning: &Finding| warning.repeat == Repeat::Once;
        if Status::of(&verdict) == Status::Failed || !self.driver.warnings.iter().any(is_unsure) {
            return verdict;
        }
        let earlier = self.driver.warnings.clone();
        self.driver.warnings.retain(|warning| !is_unsure(warning));
        let again = self.attempt();
        let is_sure = |warning: &Finding| {
            !is_unsure(warning) || earlier.iter().any(|other| other.is_like(warning))
        };
        self.driver.warnings.retain(is_sure);
        again.map_err(|finding| if is_sure(&finding) { finding } else { NOTHING_TO_TEST.into() })
    }
}

fn repeat_of(verdict: &Verdict) -> Repeat {
    verdict.as_ref().map_or_else(|finding| finding.repeat, |_| Repeat::Never)
}
