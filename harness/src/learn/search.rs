//! Which draft to try next.
//!
//! Each draft that failed is a place to go on from, by one move: another value in a slot, another variant,
//! or one more step. The next try is the cheapest move from the most promising draft. A move is cheap if the
//! error points at it, and a draft is promising if its move led to an error that is new and about something
//! else. So `{id: "x", due: "x"}` with "no task x" gets a real id, and then with "bad date" a date.

use std::collections::{HashMap, HashSet};

use mcp_verdict_core::json::compact;
use serde_json::Value;

use super::draft::{Candidate, Draft, Score};
use super::form::Form;
use super::grade::Grade;
use super::knowledge::Advisor;
use super::names;
use super::slot::{Slot, leaves};
use super::trial::{Answer, Attempt};
use crate::reply::wordings::{ABSENCE, WRAPPER};

/// A shorter value could be in an error by chance.
const SHORTEST_ECHO: usize = 3;

#[derive(Default)]
pub(super) struct Search {
    pub(super) tried: Vec<Tried>,
    seen: HashSet<String>,
    /// The only argument to vary.
    focus: Option<String>,
}

pub(super) struct Tried {
    pub(super) draft: Draft,
    pub(super) attempt: Attempt,
    /// The lower, the more promising.
    rank: Score,
    /// The error, less what was sent.
    pub(super) signature: Vec<String>,
    /// The slots that the error points at.
    blamed: Vec<String>,
}

pub(super) struct Move {
    pub(super) draft: Draft,
    /// The index of the draft that it is from.
    from: Option<usize>,
    /// The slot that it changes.
    slot: Option<String>,
}

impl From<Draft> for Move {
    fn from(draft: Draft) -> Self {
        Self { draft, from: None, slot: None }
    }
}

/// The candidates of each slot, worked out once while the knowledge stays the same.
#[derive(Default)]
pub(super) struct Ranking(HashMap<(String, String), Vec<Candidate>>);

impl Ranking {
    pub(super) fn of(&mut self, advisor: &Advisor<'_>, slot: &Slot, draft: &Draft) -> &[Candidate] {
        let key = (slot.pointer.clone(), slot.made_up.to_string());
        self.0.entry(key).or_insert_with(|| advisor.candidates(slot, draft))
    }

    /// The draft, with the best value in each slot of the arguments that are `open`.
    pub(super) fn fill(
        &mut self,
        advisor: &Advisor<'_>,
        mut draft: Draft,
        open: impl Fn(&Slot) -> bool,
    ) -> Draft {
        for slot in advisor.form.slots(&draft.skeleton).iter().filter(|slot| open(slot)) {
            let Some(best) = self.of(advisor, slot, &draft).first().cloned() else { continue };
            let is_taken = draft
                .chosen
                .iter()
                .any(|(at, other)| *at != slot.pointer && other.value == best.value);
            let is_end_of_link = names::means_old(&slot.words)
                || names::means_new(&slot.words)
                || slot.class == Some(names::Class::Id);
            let twin = advisor.twin(&best).filter(|_| is_taken && is_end_of_link);
            draft.chosen.insert(slot.pointer.clone(), twin.unwrap_or(best));
        }
        draft
    }
}

impl Search {
    pub(super) fn focused_on(argument: &str) -> Self {
        Self { focus: Some(argument.to_owned()), ..Self::default() }
    }

    pub(super) fn has_seen(&self, form: &Form<'_>, draft: &Draft) -> bool {
        self.seen.contains(&key(form, draft))
    }

    pub(super) fn grade_of(&self, form: &Form<'_>, draft: &Draft) -> Option<Grade> {
        let wanted = key(form, draft);
        self.tried
            .iter()
            .rev()
            .find(|tried| key(form, &tried.draft) == wanted)
            .map(|tried| tried.attempt.grade)
    }

    /// The one that got furthest, of those that the tool itself answered if there are any.
    pub(super) fn best(&self) -> Option<&Tried> {
        self.tried
            .iter()
            .rev()
            .min_by_key(|tried| (matches!(tried.attempt.answer, Answer::Step(_)), tried.rank))
    }

    pub(super) fn next(
        &self,
        advisor: &Advisor<'_>,
        ranking: &mut Ranking,
        start: &Draft,
    ) -> Option<Move> {
        let first = ranking.fill(advisor, start.clone(), |slot| self.is_open(slot));
        if !self.has_seen(advisor.form, &first) {
            return Some(first.into());
        }
        let mut moves = Vec::new();
        for (index, tried) in self.tried.iter().enumerate() {
            let mut add = |cost, draft, slot| {
                moves.push((tried.rank + cost, Move { draft, from: Some(index), slot }))
            };
            self.add_values(advisor, ranking, tried, &mut add);
            if self.focus.is_none() {
                add_variants_and_steps(advisor, ranking, tried, &mut add);
            }
        }
        moves.sort_by_key(|(cost, _)| *cost);
        moves.into_iter().map(|(_, next)| next).find(|next| {
            !self.has_seen(advisor.form, &next.draft)
                && advisor.may_take(&advisor.calls_of(&next.draft))
        })
    }

    fn is_open(&self, slot: &Slot) -> bool {
        self.focus.as_ref().is_none_or(|argument| *argument == slot.argument)
    }

    fn add_values(
        &self,
        advisor: &Advisor<'_>,
        ranking: &mut Ranking,
        tried: &Tried,
        add: &mut impl FnMut(Score, Draft, Option<String>),
    ) {
        let draft = &tried.draft;
        for slot in advisor.form.slots(&draft.skeleton).iter().filter(|slot| self.is_open(slot)) {
            let is_blamed = tried.blamed.contains(&slot.pointer);
            let current = draft.chosen.get(&slot.pointer);
            // A value that is thought to be right is given up last.
            let trust = current.map_or(0, |current| current.score.min(120)) / 8;
            let suspicion = match (is_blamed, tried.blamed.is_empty()) {
                (true, _) => 0,
                (false, true) => 8 + trust,
                (false, false) => 35 + trust,
            };
            let mut candidates = ranking.of(advisor, slot, draft).to_vec();
            candidates.extend(
                current
                    .and_then(|current| advisor.twin(current))
                    .map(|twin| Candidate { score: 40, ..twin }),
            );
            if is_blamed || self.focus.is_some() {
                let sent = leaves("", "", &tried.attempt.sent);
                let named = advisor
                    .named_in_error(slot, draft, &WRAPPER.remove_from(tried.attempt.text()))
                    .into_iter();
                candidates.extend(
                    named.filter(|named| sent.iter().all(|(.., sent)| **sent != named.value)),
                );
            }
            for candidate in candidates {
                let is_refuted = |other: &&Tried| {
                    other.blamed == [slot.pointer.as_str()]
                        && other
                            .draft
                            .chosen
                            .get(&slot.pointer)
                            .is_some_and(|was| was.value == candidate.value)
                };
                let cost = suspicion
                    + (110 - candidate.score).max(0) / 2
                    + if self.tried.iter().any(|other| is_refuted(&other)) { 25 } else { 0 };
                add(cost, draft.with(&slot.pointer, &candidate), Some(slot.pointer.clone()));
            }
        }
    }

    pub(super) fn record(&mut self, form: &Form<'_>, made: Move, attempt: Attempt) {
        let mut error = WRAPPER.remove_from(attempt.text());
        let slots = form.slots(&made.draft.skeleton);
        let sent = |slot: &Slot| {
            attempt
                .sent
                .pointer(&slot.pointer)
                .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        };
        let mut echoes: Vec<_> =
            slots.iter().filter_map(|slot| Some((sent(slot)?, slot))).collect();
        echoes.retain(|(text, _)| text.len() >= SHORTEST_ECHO && error.contains(text));
        echoes.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        for text in echoes.iter().map(|(text, _)| text).chain(&attempt.words) {
            error = error.replace(text, " ");
        }
        let mut signature = names::words(&error);
        signature.retain(|word| {
            !word.contains(|letter: char| letter.is_ascii_digit())
                && !crate::scratch::has_unique_word(word)
        });

        let echoed: Vec<_> = echoes.into_iter().map(|(_, slot)| slot).collect();
        let named: Vec<_> =
            slots.iter().filter(|slot| names::mentions(&signature, &slot.words)).collect();
        let hinted = slots.iter().filter(|slot| names::overlap(&slot.things, &signature)).collect();
        let blamed = [echoed, named, hinted]
            .into_iter()
            .find(|slots| !slots.is_empty())
            .filter(|_| attempt.grade == Grade::Failed);
        let blamed: Vec<_> =
            blamed.into_iter().flatten().map(|slot| slot.pointer.clone()).collect();

        let before = made.from.map(|from| &self.tried[from]);
        let is_new = self.tried.iter().all(|tried| tried.signature != signature);
        let blames_the_move = made.slot.is_some_and(|slot| blamed.contains(&slot));
        let has_advanced = before.is_none_or(|before| before.attempt.grade < attempt.grade);
        let change = match attempt.answer {
            Answer::Step(_) => 60,
            _ if has_advanced && attempt.grade > Grade::Failed => -30,
            _ if before.is_some_and(|before| before.attempt.grade > attempt.grade) => 60,
            // A step can as well have spoiled something.
            _ if is_new
                && before.is_some_and(|before| before.draft.effects != made.draft.effects) =>
            {
                2
            }
            _ if is_new && !blames_the_move => -10,
            _ if before.is_none() => 0,
            _ if is_new => 12,
            _ => 24,
        };
        let rank = before.map_or(0, |before| before.rank) + change;
        self.seen.insert(key(form, &made.draft));
        self.tried.push(Tried { draft: made.draft, attempt, rank, signature, blamed });
    }
}

fn add_variants_and_steps(
    advisor: &Advisor<'_>,
    ranking: &mut Ranking,
    tried: &Tried,
    add: &mut impl FnMut(Score, Draft, Option<String>),
) {
    let (draft, error) = (&tried.draft, &tried.signature);
    let lacks_something =
        ABSENCE.is_in(tried.attempt.text()) || names::has_any(error, "nothing either least");
    for (variant, nth) in advisor.form.variants.iter().zip(0..) {
        let (name, value) = &variant.changes[0];
        if draft.skeleton.get(name) == value.as_ref() {
            continue;
        }
        let is_new = !draft.skeleton.contains_key(name);
        let cost =
            match (names::mentions(error, &names::words(name)), is_new == variant.is_optional) {
                (true, true) if is_new => 0,
                (true, _) => 18,
                _ if is_new && !variant.is_optional => 70,
                _ if is_new && lacks_something => 16,
                _ if tried.attempt.grade == Grade::Idle && is_new => 60,
                _ => 42,
            };
        let is_changed =
            |slot: &Slot| variant.changes.iter().any(|(name, _)| *name == slot.argument);
        add(cost + nth.min(20), ranking.fill(advisor, draft.varied(variant), is_changed), None);
    }
    for (step, cost) in advisor.effects(draft, error) {
        let mut draft = draft.clone();
        draft.effects.push(step.to_owned());
        add(cost + 10 * (draft.effects.len() as Score - 1), draft, None);
    }
}

fn key(form: &Form<'_>, draft: &Draft) -> String {
    compact(&Value::Object(draft.arguments(form))) + &draft.effects.join(" ")
}
