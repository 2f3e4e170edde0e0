//! What to do about a result. The same advice is given in a failure and, once, in the summary.

use crate::reply::Language::{self, Python, Rust};

/// Advice for any server, and what there is to add for some languages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Advice(pub(super) &'static str, pub(super) &'static [(Language, &'static str)]);

// The advice that several families of causes share.
pub(super) const SET_FLAG: Advice = Advice(
    "Set `isError: true` on such a result, or clients and models take it for a success.",
    &[
        (Rust, "With rmcp, return `Err` or `CallToolResult::error`."),
        (Python, "Raise an error rather than return it."),
    ],
);
pub(super) const SILENCE: Advice = plain(
    "Make the tool answer every call, or raise `timeout` in a verdict.toml if it is only slow.",
);
pub(super) const CRASH: Advice =
    plain("Answer such a call with an error of your own. A crash is never a rejection.");
pub(super) const PROTOCOL: Advice = plain(
    "The call did not reach the tool's argument check. If the tool cannot be called here, set `run = false` \
     for it in a verdict.toml.",
);

/// Advice that is the same for every language.
pub(super) const fn plain(text: &'static str) -> Advice {
    Advice(text, &[])
}

impl Advice {
    pub(super) fn text(self, language: Option<Language>) -> String {
        match self.1.iter().find(|(fitting, _)| Some(*fitting) == language) {
            Some((_, more)) => format!("{} {more}", self.0),
            None => self.0.to_owned(),
        }
    }
}
