//! What a check ends with: a proof, or else a finding.

mod finding;
mod proof;

pub(crate) use self::finding::{
    Cause, Finding, Found, Level, Repeat, distinct, doubt, failure, skip, warning,
};
pub(crate) use self::proof::Proof;

/// A finding has its [`Level`]. As a `Result`, "could not test" travels up with `?`, and never turns into a pass.
pub(crate) type Verdict = Result<Proof, Finding>;

pub(crate) const NOTHING_TO_TEST: Cause =
    Cause::skip("nothing-to-test", "the server gives this test nothing to work on", "");

/// How a test ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It passed, with evidence, or has only a warning.
    Passed,
    /// It was not run, or is a known failure.
    Ignored,
    /// The replies prove neither a pass nor a failure.
    Inconclusive,
    /// It failed with evidence, or is inconclusive where that must fail.
    Failed,
}

impl Status {
    /// Before the settings have their say.
    pub(crate) fn of(verdict: &Verdict) -> Self {
        match verdict.as_ref().map_err(|finding| finding.level) {
            Ok(_) | Err(Level::Suspect) => Self::Passed,
            Err(Level::Ignored) => Self::Ignored,
            Err(Level::Inconclusive) => Self::Inconclusive,
            Err(Level::Failed) => Self::Failed,
        }
    }
}

/// How well a call went, from worst to best.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grade {
    #[default]
    Failed,
    /// The call succeeded with nothing to show, as a search with no hits does.
    DidNothing,
    Worked,
}
