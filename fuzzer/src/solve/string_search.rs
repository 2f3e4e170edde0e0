//! Finds strings of a given length that are inside some regular languages and outside others.
//!
//! It walks the automata of all the languages at once, a character at a time. For three characters that
//! are outside `^[a-z]+$` and close to `abc`, it first follows the model and spells `abc`, which is inside.
//! So it steps back and tries the next move of the last position, which is to the dead state, and gets
//! `ab1`. A state from which no string of the remaining length will do is remembered, and not tried again.

use std::collections::{BTreeMap, BTreeSet};

use regex_automata::Anchored;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;

use crate::budget::Budget;
use crate::pattern::Automaton;

/// The plainest characters come first. The rest of ASCII follows them.
const PREFERRED: &str = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-_!+,:=@. ";
const STEPS_PER_MOVE: u64 = 2;

/// The characters that lead from a state to one next state.
struct Move {
    to: usize,
    characters: Vec<char>,
    /// How many of the first characters are used to vary a string: the letters and digits, or else just one.
    plain: usize,
}

/// A state of all the automata at once.
struct JointState {
    parts: Vec<LazyStateID>,
    moves: Option<Vec<Move>>,
    /// The remaining lengths for which a search from here has found no wanted string.
    dead_ends: BTreeSet<usize>,
    /// With this many further characters or more, every string from here ends in a dead state.
    too_long: usize,
}

/// A position in the string being spelled.
struct Frame {
    state: usize,
    /// The move that spells the model's character, which is tried first.
    favourite: usize,
    tried: usize,
    before: PathCount,
}

/// How many paths of the full length a search has met.
#[derive(Clone, Copy, Default)]
struct PathCount {
    all: usize,
    wanted: usize,
}

impl Frame {
    fn current_move(&self) -> usize {
        match self.tried - 1 {
            0 => self.favourite,
            later if later <= self.favourite => later - 1,
            later => later,
        }
    }
}

pub(super) struct StringSearch<'a> {
    automata: Vec<(&'a DFA, Cache, bool)>,
    /// Each character with its group. No automaton tells two of a group apart.
    alphabet: Vec<(char, usize)>,
    states: Vec<JointState>,
    numbers: BTreeMap<Vec<LazyStateID>, usize>,
    budget: &'a Budget,
}

impl<'a> StringSearch<'a> {
    /// Each automaton comes with whether the string must be in it. `favoured` goes before the alphabet.
    pub(super) fn new(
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
    pub(super) fn find(
        &mut self,
        model: &[char],
        length: usize,
        (skip, attempts): (&mut usize, &mut usize),
        mut take: impl FnMut(&str) -> bool,
    ) -> Option<String> {
        if length >= self.states[0].too_long {
            return None;
        }
        let mut met = PathCount::default();
        let mut path = vec![Frame { state: 0, favourite: 0, tried: 0, before: met }];
        while let Some(&Frame { state, tried, before, .. }) = path.last() {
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
            // A dead state does not accept, and every character leads back to it.
            let is_dead = tried == 0
                && matches!(self.moves(state)?, [only] if only.to == state)
                && !self.accepts(state)?;
            let moves = self.moves(state)?;
            if is_dead || tried == moves.len() {
                path.pop();
                if met.all == before.all {
                    self.states[state].too_long = if is_dead { 1 } else { length - index };
                } else if met.wanted == before.wanted {
                    self.states[state].dead_ends.insert(length - index);
                }
                continue;
            }
            let frame = &mut path[index];
            if tried == 0 {
                let spells_model = |next: &Move| {
                    model.get(index).is_some_and(|wanted| next.characters.contains(wanted))
                };
                frame.favourite = moves.iter().position(spells_model).unwrap_or(0);
            }
            frame.tried += 1;
            let next = moves[frame.current_move()].to;
            let left = length - index - 1;
            if self.states[next].dead_ends.contains(&left) {
                met.all += 1;
            } else if left < self.states[next].too_long {
                path.push(Frame { state: next, favourite: 0, tried: 0, before: met });
            }
        }
        None
    }

    fn choices(&self, frame: &Frame) -> &[char] {
        let moves = self.states[frame.state].moves.as_deref().unwrap_or_default();
        let taken = &moves[frame.current_move()];
        &taken.characters[..taken.plain]
    }

    fn spellings(&self, path: &[Frame]) -> usize {
        path.iter()
            .rev()
            .take(64)
            .fold(1, |count: usize, frame| count.saturating_mul(self.choices(frame).len()))
    }

    /// Spelling 0 follows the model. The others count up from it, last character first.
    fn spell(&self, path: &[Frame], model: &[char], mut spelling: usize) -> String {
        let mut reversed = Vec::with_capacity(path.len());
        for (index, frame) in path.iter().enumerate().rev() {
            let all = self.states[frame.state].moves.as_deref().unwrap_or_default();
            let modelled = model
                .get(index)
                .filter(|wanted| all[frame.current_move()].characters.contains(wanted));
            match modelled {
                Some(&wanted) if spelling == 0 => reversed.push(wanted),
                _ => {
                    let choices = self.choices(frame);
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
        self.states.push(JointState {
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

#[cfg(test)]
mod tests {
    use super::{Budget, StringSearch};
    use crate::pattern::Patterns;

    #[test]
    fn the_automata_of_a_pattern_allow_every_string_that_it_matches() {
        for (source, text) in [
            (r"^(^a)\1$", "aa"),
            (r"^(\ba)\1$", "aa"),
            (r"^(a)(?i)\1$", "aA"),
            (r"^(?=b)?a$", "a"),
            (r"^(?!a){0}a$", "a"),
        ] {
            let pattern = Patterns::default().get(source).unwrap();
            assert_eq!(pattern.matches(text), Some(true), "{source}");
            let automata = pattern.automata().unwrap().iter();
            let wanted: Vec<_> = automata.map(|(automaton, inside)| (automaton, *inside)).collect();
            let (budget, model) = (Budget::default(), Vec::from_iter(text.chars()));
            let mut search = StringSearch::new(&wanted, "", &budget).unwrap();
            let found = search.find(&model, model.len(), (&mut 0, &mut 1), |_| true);
            assert_eq!(found.as_deref(), Some(text), "{source}");
        }
    }
}
