//! Why a test has no proof, or what is worth a warning. Its words are safe to print.

use std::collections::HashSet;

use mcp_verdict_core::settings::habits::Habit;

use crate::reply::{Message, Reply, Transient};
use crate::seal::Refusal;
use crate::session::SessionError;
use crate::words::Advice;

pub(crate) type Finding = Box<Found>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    /// It is likely to be a fault, but is not proven or breaks no client. It is shown as a warning.
    Suspect,
    Ignored,
    Inconclusive,
    Failed,
}

/// When a check that has ended with a finding gets another attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeat {
    Never,
    /// From a fresh start, if data that earlier tests have made or taken away could explain it.
    IfLeftovers,
    /// It has to show this many more times, each from a fresh start.
    Afresh(usize),
    /// A warning that has to show a second time.
    Once,
}

#[derive(Debug, Clone)]
pub(crate) struct Found {
    /// The name by which programs and settings know it. A name that has been released stays.
    pub(crate) cause: &'static str,
    pub(crate) level: Level,
    pub(crate) headline: String,
    pub(crate) advice: Advice,
    pub(crate) repeat: Repeat,
    /// What is shown below the headline, each with its label.
    pub(crate) rows: Vec<(&'static str, String)>,
    /// Whether the server's error tells this finding from others with its cause.
    pub(crate) quotes_reply: bool,
    /// What it has in common with findings that are to be shown as one, if that is not its headline.
    pub(crate) group: Option<String>,
    /// The harmless habit that a failure comes down to.
    pub(crate) habit: Option<Habit>,
    pub(crate) tool: Option<String>,
    /// The step that went wrong, so that the call after it was not made.
    pub(crate) step: Option<String>,
    /// The rest is of the request that it hangs on, and is raw.
    pub(crate) sent: Option<String>,
    pub(crate) reply: Option<Reply>,
    pub(crate) message: Option<Message>,
    pub(crate) refused: Vec<Refusal>,
    pub(crate) stderr: String,
}

/// A kind of finding that other code asks for.
#[derive(Clone, Copy)]
pub(crate) struct Cause {
    pub(crate) name: &'static str,
    level: Level,
    headline: &'static str,
    advice: Advice,
    repeat: Repeat,
    quotes_reply: bool,
}

impl Cause {
    const fn new(level: Level, name: &'static str, headline: &'static str, advice: Advice) -> Self {
        Self { name, level, headline, advice, repeat: Repeat::Never, quotes_reply: false }
    }

    pub(crate) const fn failure(
        name: &'static str,
        headline: &'static str,
        advice: &'static str,
    ) -> Self {
        Self::new(Level::Failed, name, headline, Advice::plain(advice))
    }

    pub(crate) const fn doubt(
        name: &'static str,
        headline: &'static str,
        advice: &'static str,
    ) -> Self {
        Self::new(Level::Inconclusive, name, headline, Advice::plain(advice))
    }

    pub(crate) const fn skip(
        name: &'static str,
        headline: &'static str,
        advice: &'static str,
    ) -> Self {
        Self::new(Level::Ignored, name, headline, Advice::plain(advice))
    }

    pub(crate) const fn advising(self, advice: Advice) -> Self {
        Self { advice, ..self }
    }

    pub(crate) const fn quoting(self) -> Self {
        Self { quotes_reply: true, ..self }
    }

    /// For an error in the server's own words, which may be about what earlier tests have left.
    pub(crate) const fn of_own_error(self) -> Self {
        Self { repeat: Repeat::IfLeftovers, ..self.quoting() }
    }

    pub(crate) fn saying(self, headline: impl Into<String>) -> Finding {
        Box::new(Found {
            cause: self.name,
            level: self.level,
            headline: headline.into(),
            advice: self.advice,
            repeat: self.repeat,
            rows: Vec::new(),
            quotes_reply: self.quotes_reply,
            group: None,
            habit: None,
            tool: None,
            step: None,
            sent: None,
            reply: None,
            message: None,
            refused: Vec::new(),
            stderr: String::new(),
        })
    }
}

impl From<Cause> for Finding {
    fn from(cause: Cause) -> Self {
        cause.saying(cause.headline)
    }
}

pub(crate) fn failure(
    name: &'static str,
    headline: impl Into<String>,
    advice: impl Into<Advice>,
) -> Finding {
    Cause::new(Level::Failed, name, "", advice.into()).saying(headline)
}

pub(crate) fn doubt(
    name: &'static str,
    headline: impl Into<String>,
    advice: impl Into<Advice>,
) -> Finding {
    Cause::new(Level::Inconclusive, name, "", advice.into()).saying(headline)
}

pub(crate) fn skip(
    name: &'static str,
    headline: impl Into<String>,
    advice: impl Into<Advice>,
) -> Finding {
    Cause::new(Level::Ignored, name, "", advice.into()).saying(headline)
}

/// `lint.allow` silences it by its name.
pub(crate) fn warning(
    name: &'static str,
    headline: impl Into<String>,
    advice: impl Into<Advice>,
) -> Finding {
    Cause::new(Level::Suspect, name, "", advice.into()).saying(headline)
}

impl Found {
    pub(crate) fn is(&self, causes: &[Cause]) -> bool {
        causes.iter().any(|cause| cause.name == self.cause)
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.level == Level::Failed
    }

    pub(crate) fn row(mut self: Box<Self>, label: &'static str, text: String) -> Finding {
        self.rows.push((label, text));
        self
    }

    pub(crate) fn repeated(self: Box<Self>, repeat: Repeat) -> Finding {
        Box::new(Self { repeat, ..*self })
    }

    pub(crate) fn grouped_by(self: Box<Self>, group: impl Into<String>) -> Finding {
        Box::new(Self { group: Some(group.into()), ..*self })
    }

    pub(crate) fn about<'t>(self: Box<Self>, tool: impl Into<Option<&'t str>>) -> Finding {
        Box::new(Self { tool: tool.into().map(str::to_owned), ..*self })
    }

    /// Gives it the evidence of another finding.
    pub(crate) fn in_place_of(self: Box<Self>, other: &Self) -> Finding {
        let Self { cause, level, headline, advice, repeat, quotes_reply, group, .. } = *self;
        Box::new(Self {
            cause,
            level,
            headline,
            advice,
            repeat,
            quotes_reply,
            group,
            ..other.clone()
        })
    }

    /// Whether both would be shown as one warning.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.likeness() == other.likeness()
    }

    fn likeness(&self) -> (&str, Option<&str>, &str) {
        (self.cause, self.tool.as_deref(), self.group.as_ref().unwrap_or(&self.headline))
    }

    /// Why the request got no response.
    pub(crate) fn missing_reply(&self) -> Option<&SessionError> {
        if let Some(Reply::Missing(failed)) = &self.reply { Some(failed) } else { None }
    }

    /// The outage, the rate limit or the seal's refusal that the request met.
    pub(crate) fn transient(&self) -> Option<&Transient> {
        if let Some(Reply::Transient(error)) = &self.reply { Some(error) } else { None }
    }

    /// What the seal refused, if that is why nothing is proven.
    pub(crate) fn refusals(&self) -> &[Refusal] {
        self.transient().map_or(&[], |error| &error.refused)
    }

    /// Whether the server never came up.
    pub(crate) fn is_start_failure(&self) -> bool {
        self.missing_reply().is_some_and(SessionError::is_start_failure)
    }
}

/// Each warning once, less those with an `allowed` name.
pub(crate) fn distinct<'w>(
    warnings: impl Iterator<Item = &'w Finding>,
    allowed: &[&str],
) -> Vec<Finding> {
    let mut seen = HashSet::new();
    warnings
        .filter(|warning| !allowed.contains(&warning.cause) && seen.insert(warning.likeness()))
        .cloned()
        .collect()
}
