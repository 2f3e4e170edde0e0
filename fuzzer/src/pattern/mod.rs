//! The `pattern` keyword: matching as ECMA-262 does, and spelling strings that do or do not match.

mod ecma;
mod search;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use fancy_regex::{Regex, RegexBuilder};

pub(crate) use self::search::{Automaton, Search};
use crate::budget::Budget;
use crate::limits;

#[derive(Debug)]
pub(crate) struct Pattern {
    pub(crate) source: String,
    /// `None` for a well-formed pattern that the engine cannot compile.
    matcher: Option<Regex>,
    conditions: Vec<(String, bool)>,
    automata: OnceLock<Option<Vec<(Automaton, bool)>>>,
}

impl Pattern {
    fn new(source: &str) -> Result<Self, String> {
        let translation = ecma::translate(source)?;
        let matcher = RegexBuilder::new(&translation.exact)
            .backtrack_limit(limits::PATTERN_BACKTRACKS)
            .build();
        Ok(Self {
            source: source.to_owned(),
            matcher: matcher.ok(),
            conditions: translation.conditions,
            automata: OnceLock::new(),
        })
    }

    /// `None` when the engine cannot tell within its limits.
    pub(crate) fn matches(&self, text: &str) -> Option<bool> {
        self.matcher.as_ref()?.is_match(text).ok()
    }

    /// Like [`Self::matches`], and charges for the work.
    pub(crate) fn matches_within(&self, text: &str, budget: &Budget) -> Option<bool> {
        let found = budget.spend(1 + text.len() as u64 / 16).then(|| self.matches(text))?;
        if found.is_none() && self.matcher.is_some() {
            budget.spend(limits::PATTERN_BACKTRACKS as u64);
        }
        found
    }

    /// Regular languages, each with whether a matching string is in it. Every match meets them all.
    /// Look-around and back-references can rule out more, so a result still needs [`Self::matches`].
    pub(crate) fn automata(&self) -> Option<&[(Automaton, bool)]> {
        let build = |(regex, inside): &(String, bool)| Some((Automaton::new(regex)?, *inside));
        self.automata.get_or_init(|| self.conditions.iter().map(build).collect()).as_deref()
    }
}

pub(crate) fn is_well_formed(source: &str) -> bool {
    ecma::translate(source).is_ok()
}

/// Compiles each pattern once, since the tools of one server repeat theirs.
#[derive(Default)]
pub(crate) struct Patterns(HashMap<String, Result<Arc<Pattern>, String>>);

impl Patterns {
    pub(crate) fn get(&mut self, source: &str) -> Result<Arc<Pattern>, String> {
        self.0
            .entry(source.to_owned())
            .or_insert_with(|| Pattern::new(source).map(Arc::new))
            .clone()
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn matches_as_ecma_262_does() {
        for (pattern, text, expected) in [
            (r"^\d$", "٣", false),
            (r"^\w+$", "é", false),
            (r"^[\W]$", "é", true),
            (r"^\s$", "\u{feff}", true),
            (r"^.$", "\r", false),
            (r"^.$", "😀", true),
            (r"^a$", "a\n", false),
            (r"^[^]$", "\n", true),
            (r"[]", "a", false),
            (r"^[[a]$", "[", true),
            (r"^[a&&b~~]$", "&", true),
            (r"^[\w-.]+$", "a-b.c", true),
            (r"^a{,2}$", "a{,2}", true),
            (r"^\cJ\x41\u0042\u{43}\/$", "\nABC/", true),
            (r"^\ud83d\ude00$", "😀", true),
            (r"^\p{Lu}\P{Lu}$", "Éa", true),
            (r"^[\p{L} ]{1,255}$", "é a", true),
            (r"\bé", "é", false),
            (r"^(?<word>\w+)-\k<word>$", "ab-ab", true),
            (r"^(a)?\1b$", "b", true),
            (r"^(?!x)(?=.*\d).+(?<!y)$", "a1y", false),
            (r"(?i)\Aab\Z", "AB", true),
        ] {
            assert_eq!(
                Pattern::new(pattern).unwrap().matches(text),
                Some(expected),
                "{pattern} on {text:?}"
            );
        }
    }

    #[test]
    fn malformed_patterns_are_refused() {
        for pattern in ["(", "a)", "[a", "*a", "[z-a]", "a{2,1}", "\\"] {
            assert!(Pattern::new(pattern).is_err(), "{pattern}");
        }
    }
}
