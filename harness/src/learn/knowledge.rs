//! What the working calls have taught so far, and which of it suits a slot.

use std::collections::BTreeMap;

use mcp_verdict_core::recipes::{Recipe, State};
use serde_json::Value;

use super::draft::{Candidate, Draft, Score, makers, replaced};
use super::files::{self, ScratchInfo};
use super::form::Form;
use super::names::{self, Class, Purpose, Verb};
use super::offer::{Offer, Source};
use super::slot::Slot;
use super::{guesses, hints, likeness};

/// How many calls one chain of steps may have.
const MOST_STEPS: usize = 5;
const MOST_CANDIDATES: usize = 12;
/// An example of one of these could do anything.
const NEVER_FROM_THE_SERVER: &str = "command cmd script code sql pid process signal port";

/// A step that calls a tool.
pub(super) struct Supplier {
    pub(super) purpose: Purpose,
    pub(super) is_read_only: bool,
    /// Whether it is about data that was there before us.
    pub(super) is_foreign: bool,
    /// Whether it works only once on a connection.
    pub(super) is_single_use: bool,
    pub(super) offers: Vec<Offer>,
}

pub(super) struct Knowledge {
    pub(super) ground: ScratchInfo,
    /// By step.
    pub(super) suppliers: BTreeMap<String, Supplier>,
}

/// The knowledge, as it bears on one tool.
pub(super) struct Advisor<'a> {
    pub(super) form: &'a Form<'a>,
    pub(super) knowledge: &'a Knowledge,
    pub(super) state: &'a State,
    /// Whether the tool's own step may be used, as it may for an optional argument.
    pub(super) may_use_own_step: bool,
}

/// The step that makes a second thing of the same sort.
pub(super) fn twin_of(step: &str) -> String {
    format!("{step}-2")
}

impl Advisor<'_> {
    pub(super) fn may_get_foreign_data(&self) -> bool {
        self.state.runs_destructive || self.form.tool.is_read_only()
    }

    /// Best first.
    pub(super) fn candidates(&self, slot: &Slot, draft: &Draft) -> Vec<Candidate> {
        let (purpose, ground) = (&self.form.purpose, self.knowledge.ground);
        let mut found =
            vec![Candidate::new(slot.made_up.clone(), likeness::of_made_up(slot, purpose))];
        if slot.is_listed {
            return found;
        }
        found.extend(guesses::candidates(slot, purpose, self.state));
        if slot.made_up.is_string() {
            found.push(Candidate::new("${unique}", likeness::of_new_word(slot, purpose)));
            let paths = likeness::of_path(slot, purpose);
            found.extend(
                paths.into_iter().flat_map(|best| files::candidates(slot, purpose, ground, best)),
            );
        }
        let examples = slot
            .examples
            .iter()
            .cloned()
            .chain(hints::spelled_out(&slot.description).into_iter().map(Value::from));
        found.extend(examples.zip(0..).filter_map(|(value, nth)| {
            self.hinted(
                slot,
                value,
                likeness::of_example(slot) - 3 * nth,
                likeness::may_name_data(slot),
            )
        }));
        found.retain(|candidate| self.fits(slot, draft, &super::sample_of(&candidate.value)));
        found.extend(self.offered(slot, draft));

        found.retain(|candidate| self.is_allowed(slot, candidate));
        found.sort_by_key(|candidate| -candidate.score);
        let mut best: Vec<Candidate> = Vec::new();
        for candidate in found {
            if best.len() < MOST_CANDIDATES
                && best.iter().all(|better| better.value != candidate.value)
            {
                best.push(candidate);
            }
        }
        best
    }

    /// The values that an error lists. One that the tool's definition has too is a rule, and not data.
    pub(super) fn named_in_error(&self, slot: &Slot, draft: &Draft, error: &str) -> Vec<Candidate> {
        let definition = self.form.tool.definition.to_string();
        // In an error that is JSON, the quotation marks are not the server's.
        let body: Value = serde_json::from_str(error).unwrap_or_default();
        let error = [&body["message"], &body["error"], &body["error"]["message"]]
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or(error);
        let path = draft
            .chosen
            .get(&slot.pointer)
            .and_then(|path| path.value.as_str())
            .filter(|_| slot.class == Some(Class::Path));
        let path = path.and_then(|path| files::with_ending(path, &names::words(error)));
        let path = path
            .filter(|path| self.knowledge.ground.exists || path.starts_with("${unique}"))
            .map(|path| Candidate::new(path, 100));
        let hints = hints::spelled_out(error).into_iter().filter(|hint| {
            !crate::scratch::has_unique_word(hint) && names::words(hint) != slot.words
        });
        let hinted = hints.zip(0..).filter_map(|(hint, nth)| {
            let is_rule = slot.class.is_none() && definition.contains(hint);
            self.hinted(
                slot,
                hint.into(),
                100 - 5 * nth,
                !is_rule && self.knowledge.ground.name != Some(hint),
            )
        });
        hinted
            .chain(path)
            .filter(|hint| {
                self.is_allowed(slot, hint)
                    && self.fits(slot, draft, &super::sample_of(&hint.value))
            })
            .collect()
    }

    fn hinted(
        &self,
        slot: &Slot,
        value: Value,
        score: Score,
        is_foreign: bool,
    ) -> Option<Candidate> {
        let is_safe =
            hints::is_harmless(&value) && !names::has_any(&slot.words, NEVER_FROM_THE_SERVER);
        let is_statement = slot.class == Some(Class::Query) && !self.form.tool.is_read_only();
        (is_safe && !is_statement).then_some(Candidate { value, score, is_foreign })
    }

    fn offered(&self, slot: &Slot, draft: &Draft) -> Vec<Candidate> {
        let mut found = Vec::new();
        for (step, supplier) in &self.knowledge.suppliers {
            for offer in &supplier.offers {
                let score = likeness::of_offer(slot, &self.form.purpose, offer, &supplier.purpose);
                let is_foreign = offer.is_foreign || supplier.is_foreign;
                let is_unsafe =
                    offer.is_foreign && self.hinted(slot, offer.sample.clone(), 0, true).is_none();
                let is_spent = supplier.is_single_use
                    && offer.source != Source::Proven
                    && !self.state.connect().contains(step);
                if score > 20 && !is_unsafe && !is_spent {
                    let score = score
                        - 4 * self.calls_for(&offer.value).len() as Score
                        - if offer.is_foreign { 25 } else { 0 };
                    found.push((
                        Candidate { value: offer.value.clone(), score, is_foreign },
                        step,
                        offer,
                    ));
                }
            }
        }
        found.sort_by_key(|(candidate, ..)| -candidate.score);
        // A result often repeats an argument, and one try of a value is enough.
        let mut seen = Vec::new();
        found.retain(|(_, step, offer)| {
            !seen.contains(&(*step, &offer.sample)) && {
                seen.push((*step, &offer.sample));
                true
            }
        });
        let fitting = found
            .into_iter()
            .take(3 * MOST_CANDIDATES)
            .filter(|(.., offer)| self.fits(slot, draft, &offer.sample));
        fitting.map(|(candidate, ..)| candidate).collect()
    }

    /// The same value from a second thing of its sort, for the other end of a link.
    pub(super) fn twin(&self, candidate: &Candidate) -> Option<Candidate> {
        let step = self.calls_for(&candidate.value).pop()?;
        let twin = Some(twin_of(&step)).filter(|twin| self.state.step(twin).is_some())?;
        let value = replaced(&candidate.value, &format!("${{{step}."), &format!("${{{twin}."));
        let value =
            replaced(&value, &format!("${{unique.{step}}}"), &format!("${{unique.{twin}}}"));
        Some(Candidate { value, ..candidate.clone() })
    }

    /// Whether the schema allows the value in that slot, as it is or as a number for text.
    fn fits(&self, slot: &Slot, draft: &Draft, sample: &Value) -> bool {
        let converted = match sample {
            Value::Number(number) => Some(number.to_string().into()),
            other => other.as_str().and_then(|text| text.parse().ok()).map(Value::Number),
        };
        *sample == slot.made_up
            || [sample.clone()].into_iter().chain(converted).any(|value| {
                let mut call = Value::Object(draft.skeleton.clone());
                call.pointer_mut(&slot.pointer)
                    .into_iter()
                    .for_each(|place| place.clone_from(&value));
                self.form.tool.allows(&call)
            })
    }

    fn is_allowed(&self, slot: &Slot, candidate: &Candidate) -> bool {
        let is_whole_folder = candidate.value == "${scratch}" || candidate.value == ".";
        (!candidate.is_foreign || self.may_get_foreign_data())
            && (!is_whole_folder
                || self.form.tool.is_read_only()
                || files::may_get_whole_folder(slot, &self.form.purpose))
            && self.may_take(&self.calls_for(&candidate.value))
    }

    pub(super) fn may_take(&self, calls: &[String]) -> bool {
        let is_own = |step: &String| *step == self.form.step || *step == twin_of(&self.form.step);
        calls.len() <= MOST_STEPS && (self.may_use_own_step || !calls.iter().any(is_own))
    }

    /// The steps that call a tool for this value, the nearest last.
    fn calls_for(&self, value: &Value) -> Vec<String> {
        let text = value.as_str().unwrap_or_default();
        self.calls_behind(&makers(self.state, text), vec![text])
    }

    pub(super) fn calls_of(&self, draft: &Draft) -> Vec<String> {
        self.calls_behind(
            &draft.needs(self.form, self.state),
            Recipe::texts_of(&draft.arguments(self.form)),
        )
    }

    pub(super) fn calls_behind(&self, needs: &[String], texts: Vec<&str>) -> Vec<String> {
        let steps = self.state.steps_behind(needs, texts, &[]).into_iter();
        steps.filter(|step| !files::is_step(step)).map(str::to_owned).collect()
    }

    /// The steps that could be wanted for their effect, each with what speaks against it.
    pub(super) fn effects(&self, draft: &Draft, error: &[String]) -> Vec<(&str, Score)> {
        let (purpose, taken) = (&self.form.purpose, self.calls_of(draft));
        let mut found = Vec::new();
        for (step, supplier) in &self.knowledge.suppliers {
            let (name, behind) =
                (&supplier.purpose.name, self.calls_behind(std::slice::from_ref(step), Vec::new()));
            let is_barred = supplier.is_foreign && !self.may_get_foreign_data()
                || self.state.connect().contains(step);
            if is_barred || taken.contains(step) || !self.may_take(&behind) {
                continue;
            }
            let is_gate = names::has_any(
                name,
                "select use connect login open init initialize activate load switch authenticate",
            );
            let is_chosen =
                |offer: &Offer| draft.chosen.values().any(|chosen| chosen.value == offer.value);
            let is_related = supplier.offers.iter().any(is_chosen)
                || behind.iter().any(|step| taken.contains(step))
                || names::overlap(&supplier.purpose.nouns, &purpose.nouns);
            let cost = match supplier.purpose.verb {
                _ if names::mentions(error, name) => -10,
                _ if is_gate && names::overlap(error, name) => 15,
                Verb::Read if !is_gate => continue,
                _ if supplier.is_read_only && !is_gate => continue,
                Verb::Remove => 70,
                _ if is_related && names::mentions(&purpose.description, name) => 20,
                Verb::Create if is_related => 28,
                _ if is_related => 34,
                _ if is_gate || names::mentions(&purpose.description, name) => 40,
                Verb::Create => 44,
                _ => 52,
            };
            let echoes_error = name
                .iter()
                .filter(|word| {
                    error.iter().any(|message| word.len() > 3 && message.starts_with(*word))
                })
                .count();
            found.push((step.as_str(), cost + behind.len() as Score - 4 * echoes_error as Score));
        }
        found
    }
}
