//! What to do about a finding. The same advice is given in a failure and, once, in the summary.

use crate::reply::Language::{self, Python, Rust};

/// Its texts can have `{learn}`, `{overwrite}` and `{accept}` in the place of those commands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Advice {
    /// Empty where there is nothing to advise.
    pub(crate) text: &'static str,
    /// What there is to add for some languages.
    by_language: &'static [(Language, &'static str)],
    /// What takes the place of the text once `learn` has been run.
    after_learning: Option<&'static str>,
}

pub(crate) const SET_FLAG: Advice = Advice::with(
    "Set `isError: true` on such a result, or clients and models take it for a success.",
    &[
        (Rust, "With rmcp, return `Err` or `CallToolResult::error`."),
        (Python, "Raise an error rather than return it."),
    ],
);
pub(crate) const SILENCE: &str =
    "Make the tool answer every call, or raise `timeout` in a verdict.toml if it is only slow.";
pub(crate) const CRASH: &str =
    "Answer such a call with an error of your own. A crash is never a rejection.";
pub(crate) const PROTOCOL: &str = "The call did not reach the tool's argument check. If the tool cannot be called \
    here, set `run = false` for it in a verdict.toml.";

impl Advice {
    pub(crate) const fn plain(text: &'static str) -> Self {
        Self::with(text, &[])
    }

    pub(crate) const fn with(
        text: &'static str,
        by_language: &'static [(Language, &'static str)],
    ) -> Self {
        Self { text, by_language, after_learning: None }
    }

    pub(crate) const fn until_learned(text: &'static str, later: &'static str) -> Self {
        Self { after_learning: Some(later), ..Self::plain(text) }
    }

    /// `None` if there is none.
    pub(crate) fn fitted(self, language: Option<Language>, has_learned: bool) -> Option<String> {
        let text = self.after_learning.filter(|_| has_learned).unwrap_or(self.text);
        match self.by_language.iter().find(|(fitting, _)| Some(*fitting) == language) {
            Some((_, more)) => Some(format!("{text} {more}")),
            None => (!text.is_empty()).then(|| text.to_owned()),
        }
    }
}

impl From<&'static str> for Advice {
    fn from(text: &'static str) -> Self {
        Self::plain(text)
    }
}
