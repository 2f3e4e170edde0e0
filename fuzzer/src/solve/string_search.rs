//! Finds strings of a given length that are inside some regular languages and outside others.
//!
//! It walks the automata of all the languages at once, a character at a time. For three characters that
//! are outside `^[a-z]+$` and close to `abc`, it first follows the model and spells `abc`, which is inside.
//! So it steps back and tries the next move of the last position, which is to the dead state, and gets
//! `ab1`. A state from which no string of the remaining length will do is remembered, and not tried again.

use std::collections::{BTreeMap, BTreeSet};

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::budget::Budget;

/// The plainest characters come first. The rest of ASCII follows them.
const PREFERRED: &str = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-_!+,:=@. ";
const MEMORY_LIMIT: usize = 16 << 20;
const STEPS_PER_MOVE: u64 = 2;

/// The strings in which a regular expression finds a match.
#[derive(Debug)]
pub struct Automaton {
    dfa: DFA,
    /// A character from each side of every edge of the expression's classes outside ASCII.
    edges: BTreeSet<char>,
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

/// The characters that lead from a state to one next state.
struct Move {
    to: usize,
    characters: Vec<char>,
    /// How many of the first characters give variety. Where letters or digits will do, it is those.
    plain: usize,
}

/// A state of all the automata at once.
struct State {
    parts: Vec<LazyStateID>,
    moves: Option<Vec<Move>>,
    /// The numbers of further characters with which no string from here is wanted.
    dead_ends: BTreeSet<usize>,
    /// With this many further characters or more, every string from here has gone wrong for good.
    too_long: usize,
}

/// A position in the string being spelled.
struct Position {
    state: usize,
    /// The move that spells the model's character, which is tried first.
    favourite: usize,
    tried: usize,
    before: Tally,
}

/// How many paths of the full length a search has met.
#[derive(Clone, Copy, Default)]
struct Tally {
    all: usize,
    wanted: usize,
}

impl Position {
    fn current_move(&self) -> usize {
        match self.tried - 1 {
            0 => self.favourite,
            later if later <= self.favourite => later - 1,
            later => later,
        }
    }
}

pub struct Search<'a> {
    automata: Vec<(&'a DFA, Cache, bool)>,
    /// Each character with its group. No automaton tells two of a group apart.
    alphabet: Vec<(char, usize)>,
    states: Vec<State>,
    numbers: BTreeMap<Vec<LazyStateID>, usize>,
    budget: &'a Budget,
}

impl<'a> Search<'a> {
    /// Each automaton comes with whether the string must be in it. `favoured` goes before the alphabet.
    pub fn new(
        wanted: &[(&'a Automaton, bool)],
        favoured: &str,
        budget: &'a Budget,
    ) -> Option<Self> {
        let edges = wanted.iter().flat_map(|(automaton, _)| automaton.edges.iter().copied());
        let ordered = favoured
            .chars()
            .chain(PREFERRED.chars())
            .chain('!'..='~')
            .chain(['é'])
            .chain(edges)
            .chain('\0'..='\x7f');
        let mut seen = BTreeSet::new();
        let mut groups = BTreeMap::new();
        let grouped = |character: char| {
            let classes = |byte| {
                wanted.iter().map(move |(automaton, _)| automaton.dfa.byte_classes().get(byte))
            };
            let signature: Vec<u8> =
                character.encode_utf8(&mut [0; 4]).bytes().flat_map(classes).collect();
            let next = groups.len();
            (character, *groups.entry(signature).or_insert(next))
        };
        let mut search = Self {
            automata: wanted
                .iter()
                .map(|(automaton, inside)| (&automaton.dfa, automaton.dfa.create_cache(), *inside))
                .collect(),
            alphabet: ordered.filter(|character| seen.insert(*character)).map(grouped).collect(),
            states: Vec::new(),
            numbers: BTreeMap::new(),
            budget,
        };
        let config = start::Config::new().anchored(Anchored::Yes);
        let start = search
            .automata
            .iter_mut()
            .map(|(dfa, cache, _)| dfa.start_state(cache, &config).ok())
            .collect::<Option<Vec<_>>>()?;
        search.number(&start);
        Some(search)
    }

    /// Offers `take` up to `attempts` strings of `length` characters, the nearest to `model` first,
    /// after passing over `skip` of them. `skip` and `attempts` count down across calls.
    pub fn find(
        &mut self,
        model: &[char],
        length: usize,
        (skip, attempts): (&mut usize, &mut usize),
        mut take: impl FnMut(&str) -> bool,
    ) -> Option<String> {
        if length >= self.states[0].too_long {
            return None;
        }
        let mut met = Tally::default();
        let mut path = vec![Position { state: 0, favourite: 0, tried: 0, before: met }];
        while let Some(&Position { state, tried, before, .. }) = path.last() {
            let index = path.len() - 1;
            if *attempts == 0 || !self.budget.spend(STEPS_PER_MOVE) {
                return None;
            }
            if index == length {
                met.all += 1;
                path.pop();
                if !self.accepts(state)? {
                    continue;
                }
                met.wanted += 1;
                let spellings = self.spellings(&path);
                for spelling in (*skip..spellings).take((*attempts).div_ceil(4)) {
                    *attempts -= 1;
                    let text = self.spell(&path, model, spelling);
                    if take(&text) {
                        return Some(text);
                    }
                }
                *skip = skip.saturating_sub(spellings);
                continue;
            }
            // A string that has gone wrong for good stays in one state, however long it grows.
            let is_lost = tried == 0
                && matches!(self.moves(state)?, [only] if only.to == state)
                && !self.accepts(state)?;
            let moves = self.moves(state)?;
            if is_lost || tried == moves.len() {
                path.pop();
                if met.all == before.all {
                    self.states[state].too_long = if is_lost { 1 } else { length - index };
                } else if met.wanted == before.wanted {
                    self.states[state].dead_ends.insert(length - index);
                }
                continue;
            }
            let position = &mut path[index];
            if tried == 0 {
                let spells_model = |next: &Move| {
                    model.get(index).is_some_and(|wanted| next.characters.contains(wanted))
                };
                position.favourite = moves.iter().position(spells_model).unwrap_or(0);
            }
            position.tried += 1;
            let next = moves[position.current_move()].to;
            let left = length - index - 1;
            if self.states[next].dead_ends.contains(&left) {
                met.all += 1;
            } else if left < self.states[next].too_long {
                path.push(Position { state: next, favourite: 0, tried: 0, before: met });
            }
        }
        None
    }

    fn choices(&self, position: &Position) -> &[char] {
        let moves = self.states[position.state].moves.as_deref().unwrap_or_default();
        let taken = &moves[position.current_move()];
        &taken.characters[..taken.plain]
    }

    fn spellings(&self, path: &[Position]) -> usize {
        path.iter()
            .rev()
            .take(64)
            .fold(1, |count: usize, position| count.saturating_mul(self.choices(position).len()))
    }

    /// Spelling 0 follows the model. The others count up from it, last character first.
    fn spell(&self, path: &[Position], model: &[char], mut spelling: usize) -> String {
        let mut reversed = Vec::with_capacity(path.len());
        for (index, position) in path.iter().enumerate().rev() {
            let all = self.states[position.state].moves.as_deref().unwrap_or_default();
            let modelled = model
                .get(index)
                .filter(|wanted| all[position.current_move()].characters.contains(wanted));
            match modelled {
                Some(&wanted) if spelling == 0 => reversed.push(wanted),
                _ => {
                    let choices = self.choices(position);
                    let first =
                        choices.iter().position(|choice| Some(choice) == modelled).unwrap_or(0);
                    reversed.push(choices[(first + spelling % choices.len()) % choices.len()]);
                    spelling /= choices.len();
                }
            }
        }
        reversed.into_iter().rev().collect()
    }

    fn number(&mut self, parts: &[LazyStateID]) -> usize {
        if let Some(&number) = self.numbers.get(parts) {
            return number;
        }
        self.numbers.insert(parts.to_vec(), self.states.len());
        self.states.push(State {
            parts: parts.to_vec(),
            moves: None,
            dead_ends: BTreeSet::new(),
            too_long: usize::MAX,
        });
        self.states.len() - 1
    }

    fn accepts(&mut self, state: usize) -> Option<bool> {
        for ((dfa, cache, inside), &part) in self.automata.iter_mut().zip(&self.states[state].parts)
        {
            if self.budget.or_give_up(dfa.next_eoi_state(cache, part).ok())?.is_match() != *inside {
                return Some(false);
            }
        }
        Some(true)
    }

    fn moves(&mut self, state: usize) -> Option<&[Move]> {
        if self.states[state].moves.is_none() {
            self.budget.spend(self.alphabet.len() as u64);
            let mut moves: Vec<Move> = Vec::new();
            let mut move_of_group = Vec::new();
            for index in 0..self.alphabet.len() {
                let (character, group) = self.alphabet[index];
                if group == move_of_group.len() {
                    let to = self.step(state, character)?;
                    move_of_group.push(
                        moves.iter().position(|known| known.to == to).unwrap_or_else(|| {
                            moves.push(Move { to, characters: Vec::with_capacity(32), plain: 1 });
                            moves.len() - 1
                        }),
                    );
                }
                moves[move_of_group[group]].characters.push(character);
            }
            for next in &mut moves {
                let is_plain =
                    |character: &&char| character.is_ascii_alphanumeric() || !character.is_ascii();
                next.plain = next.characters.iter().take_while(is_plain).count().max(1);
            }
            self.states[state].moves = Some(moves);
        }
        self.states[state].moves.as_deref()
    }

    fn step(&mut self, state: usize, character: char) -> Option<usize> {
        let mut parts = self.states[state].parts.clone();
        for ((dfa, cache, _), part) in self.automata.iter_mut().zip(&mut parts) {
            for byte in character.encode_utf8(&mut [0; 4]).bytes() {
                *part = self.budget.or_give_up(dfa.next_state(cache, *part, byte).ok())?;
            }
        }
        Some(self.number(&parts))
    }
}
