//! The `pattern` keyword: matching as ECMA-262 does, and the automata from which the planner makes strings.

mod automaton;
mod ecma;
mod matcher;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

pub use self::automaton::Automaton;
use self::ecma::SyntaxError;
use self::matcher::{Expr, Matcher};
use crate::budget::Budget;
use crate::limits;

#[derive(Debug)]
pub struct Pattern {
    pub source: String,
    /// A piece of syntax in it that ECMA-262 refuses, or reads otherwise.
    pub foreign: Option<&'static str>,
    expr: Expr,
    /// The depth of its innermost group.
    nesting: usize,
    referred: Vec<usize>,
    conditions: Vec<(String, bool)>,
    automata: OnceLock<Option<Vec<(Automaton, bool)>>>,
}

impl Pattern {
    fn new(source: &str) -> Result<Self, SyntaxError> {
        let translation = ecma::translate(source)?;
        Ok(Self {
            source: source.to_owned(),
            foreign: translation.foreign,
            expr: translation.exact,
            nesting: translation.nesting,
            referred: translation.referred,
            conditions: translation.conditions,
            automata: OnceLock::new(),
        })
    }

    /// `None` when that cannot be told within the limit.
    pub fn matches(&self, text: &str) -> Option<bool> {
        self.run(text).0
    }

    /// Like [`Self::matches`], and charges for the work.
    pub fn matches_within(&self, text: &str, budget: &Budget) -> Option<bool> {
        let (found, extra_steps) =
            budget.spend(1 + text.len() as u64 / 16).then(|| self.run(text))?;
        budget.spend(extra_steps / 10);
        found
    }

    /// Whether it matches, and how many steps that took over the usual allowance for a text this long.
    fn run(&self, text: &str) -> (Option<bool>, u64) {
        let usual = (100 + text.len() as u64) * limits::MATCH_STEPS_PER_BYTE;
        let mut matcher =
            Matcher { text, referred: &self.referred, steps_left: usual + limits::MATCH_STEPS };
        (matcher.finds(&self.expr), limits::MATCH_STEPS.saturating_sub(matcher.steps_left))
    }

    /// Regular languages, each with whether a matching string is in it. Every match meets them all.
    /// Look-around and back-references can rule out more, so a result still needs [`Self::matches`].
    pub fn automata(&self) -> Option<&[(Automaton, bool)]> {
        let build = |(regex, inside): &(String, bool)| Some((Automaton::new(regex)?, *inside));
        self.automata.get_or_init(|| self.conditions.iter().map(build).collect()).as_deref()
    }
}

pub(crate) fn is_well_formed(source: &str) -> bool {
    ecma::translate(source).is_ok()
}

/// Compiles each pattern once, since the tools of one server repeat theirs.
#[derive(Default)]
pub struct Patterns(HashMap<String, Result<Arc<Pattern>, SyntaxError>>);

impl Patterns {
    pub fn get(&mut self, source: &str) -> Result<Arc<Pattern>, SyntaxError> {
        self.0
            .entry(source.to_owned())
            .or_insert_with(|| Pattern::new(source).map(Arc::new))
            .clone()
    }

    /// The depth of the innermost group in any of them. Matching recurses for each group.
    pub(crate) fn deepest_nesting(&self) -> usize {
        self.0.values().flatten().map(|pattern| pattern.nesting).max().unwrap_or(0)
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
            (r"^\p{Alnum}+\P{XDigit}$", "a1g", true),
            (r"\bé", "é", false),
            (r"^(?<word>\w+)-\k<word>$", "ab-ab", true),
            (r"^(a)?\1b$", "b", true),
            (r"^(?!x)(?=.*\d).+(?<!y)$", "a1y", false),
            (r"(?i)\Aab\Z", "AB", true),
            (r"(?i)^[^a]$", "A", false),
            (r"^(?i:a)b$", "AB", false),
            (r"(?i)^(a)\1$", "aA", true),
            (r"(?m)^b$", "a\nb\nc", true),
            (r"^[[:alnum:]_]+$", "a_1", true),
            (r"^[[:^digit:]]$", "1", false),
            (r"^\pL\PL$", "é1", true),
            (r"^\x{41}\U00000042$", "AB", true),
            (r"^\p{^Lu}$", "a", true),
            (r"^[a-z&&[^aeiou]]$", "b", true),
            (r"^[a-z&&[^aeiou]]$", "a", false),
            (r"^[[a-c][0-9]]$", "7", true),
            (r"^[\w--\d]$", "7", false),
            (r"^\[[^]]*\]$", "[ab]", true),
            (r"^[]a]$", "]", true),
            (r"^[^]*[a-z]$", "\na", true),
            (r"^[[(]a[\])]$", "[a)", true),
            (r"^\Qa.(|\E+$", "a.(||", true),
            (r"^\Qa.b\E$", "axb", false),
            (r"^(?s:.).$", "\n\n", false),
            (r"^(?s:.).$", "\na", true),
            (r"^(a(?i)b)c$", "aBc", true),
            (r"^(?i)a(?-i)b$", "AB", false),
            ("(?x)^a + # many\n b$", "aab", true),
            (r"(?<=^a+)b", "aaab", true),
            (r"(?<=\1(a))b", "xab", false),
            (r"^(?:(a)|b)+\1$", "ab", true),
            (r"^(?=(ab))\1c$", "abc", true),
            (r"^(?:a{2,3}){2}$", "aaaaaaa", false),
            (r"^(?:a?){4000000000}$", "aa", true),
        ] {
            assert_eq!(
                Pattern::new(pattern).unwrap().matches(text),
                Some(expected),
                "{pattern} on {text:?}"
            );
        }
    }

    #[test]
    fn nested_repeats_are_decided_and_what_is_not_known_is_not() {
        let long = "a".repeat(5_000) + "!";
        for (pattern, text, expected) in [
            ("^(a+)+$", &long[4_900..], Some(false)),
            ("(a|aa)+b", &long, Some(false)),
            (r"(a*)(a*)\1\2b", &long, None),
            (r"^\p{Unheard}$", "a", None),
            (r"^(?=(a+))\1$", "aa", None),
            (r"\7", "a", None),
        ] {
            assert_eq!(Pattern::new(pattern).unwrap().matches(text), expected, "{pattern}");
        }
    }

    #[test]
    fn malformed_patterns_are_refused() {
        for pattern in ["(", "a)", "[a", "*a", "[z-a]", "a{2,1}", "\\"] {
            assert!(Pattern::new(pattern).is_err(), "{pattern}");
        }
    }
}
