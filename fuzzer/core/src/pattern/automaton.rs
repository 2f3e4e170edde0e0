//! A regular expression as a lazy DFA, which the planner walks to find strings.

use std::collections::BTreeSet;

use regex_automata::MatchKind;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson;
use regex_syntax::hir::{Class, Hir, HirKind};

const MEMORY_LIMIT: usize = 16 << 20;

/// The strings in which a regular expression finds a match.
#[derive(Debug)]
pub struct Automaton {
    pub dfa: DFA,
    /// A character from each side of every edge of the expression's classes outside ASCII.
    pub edges: BTreeSet<char>,
}

impl Automaton {
    pub(super) fn new(regex: &str) -> Option<Self> {
        let hir = regex_syntax::parse(&format!(r"(?s:.*)(?:{regex})(?s:.*)\z")).ok()?;
        let config = thompson::Config::new()
            .nfa_size_limit(Some(MEMORY_LIMIT))
            .which_captures(thompson::WhichCaptures::None);
        let nfa = thompson::Compiler::new().configure(config).build_from_hir(&hir).ok()?;
        // Clearing a full cache would invalidate the states that a search holds, so that is an error.
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .cache_capacity(MEMORY_LIMIT)
            .minimum_cache_clear_count(Some(0));
        let mut edges = BTreeSet::new();
        collect_edges(&hir, &mut edges);
        edges.retain(|edge| !edge.is_ascii());
        Some(Self { dfa: DFA::builder().configure(config).build_from_nfa(nfa).ok()?, edges })
    }
}

fn collect_edges(hir: &Hir, edges: &mut BTreeSet<char>) {
    match hir.kind() {
        HirKind::Literal(literal) => edges.extend(String::from_utf8_lossy(&literal.0).chars()),
        HirKind::Class(Class::Unicode(class)) => {
            for range in class.ranges() {
                edges.extend(
                    [range.start()].into_iter().chain(char::from_u32(u32::from(range.end()) + 1)),
                );
            }
        }
        kind => kind.subs().iter().for_each(|sub| collect_edges(sub, edges)),
    }
}
