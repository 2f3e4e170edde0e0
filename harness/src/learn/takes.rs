//! Recording each script several times, so that what varies can be told from what lasts.
//!
//! Half of the recordings are made on another day and under a longer path. Starting is slow, so the scripts share
//! two servers. One whose answers depend on what else is there gets two of its own.

use crate::snapshot::answer::Answer;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::replay::{Played, play};
use super::{Event, is_direct, reads};
use crate::driver::{Driver, Target};
use crate::interrupt::is_interrupted;
use crate::snapshot::answer::{OTHER, Sample, merge};
use crate::snapshot::replies::{Owner, Recorded, Request};

/// How often a script is played on one server. One that makes no record is short, and may be all chance.
const ROUNDS: usize = 2;
const ROUNDS_WITHOUT_RECORDS: usize = 5;

/// A script, and its rounds on each server so far.
pub(super) struct Takes {
    pub(super) owner: Owner,
    pub(super) script: Vec<Request>,
    pub(super) servers: Vec<Vec<Played>>,
    /// Whether its calls go to the stand-in backend, so that no other script's records can show.
    pub(super) reaches_backend: bool,
    pub(super) company: Company,
}

/// Which scripts may have been played on a server before this one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Company {
    Any,
    /// Those that only read, as it does.
    Readers,
    None,
}

/// Plays each group's scripts on one server, and then in reverse on another. Those that need an unused server stay first.
pub(super) fn record(
    driver: &mut Driver,
    mut groups: Vec<Vec<&mut Takes>>,
    show: &mut dyn FnMut(Event<'_>),
) {
    groups.iter_mut().for_each(|scripts| scripts.retain(|takes| !takes.script.is_empty()));
    groups.retain(|scripts| !scripts.is_empty());
    groups.iter_mut().flatten().for_each(|takes| takes.servers.clear());
    let (pool, total) = (Arc::clone(&driver.target.pool), 2 * groups.iter().flatten().count());
    let mut done = 0;
    for is_elsewhere in [false, true].into_iter().filter(|_| total > 0 && !is_interrupted()) {
        pool.world.folders.is_elsewhere.store(is_elsewhere, Ordering::Relaxed);
        for scripts in &mut groups {
            driver.disconnect();
            pool.close_idle();
            scripts.sort_by_key(|takes| takes.company != Company::Readers);
            for takes in scripts.iter_mut() {
                show(Event::Step { what: "recordings made", done, total });
                // A first call may log in, or fill a cache.
                takes.reaches_backend.then(|| play(driver, &takes.script));
                let rounds = (0..takes.rounds()).take_while(|_| !is_interrupted());
                takes
                    .servers
                    .push(rounds.map_while(|_| play(driver, &takes.script).ok()).collect());
                driver.transcript.clear();
                done += 1;
            }
            scripts.reverse();
        }
    }
    if pool.world.folders.is_elsewhere.swap(false, Ordering::Relaxed) {
        driver.disconnect();
    }
}

impl Takes {
    fn makes_records(&self) -> bool {
        self.script.iter().any(|request| {
            request.call().is_none_or(|call| call.texts().iter().any(|text| text.contains("${")))
        })
    }

    fn rounds(&self) -> usize {
        if self.reaches_backend || self.makes_records() { ROUNDS } else { ROUNDS_WITHOUT_RECORDS }
    }

    /// A request may show what other scripts have made.
    pub(super) fn company_for(&self, target: &Target) -> Company {
        let Owner::Tool(name) = &self.owner else { return Company::None };
        let only_reads = target.suite.tool(name).is_some_and(|tool| reads(tool));
        let is_asked_for = target.suite.tool(name).is_some_and(|tool| {
            tool.smallest() != Some("{}") && target.state.needs(tool.name()).is_empty()
        });
        let may_list = self.script.iter().any(|request| match request {
            Request::First(_) => only_reads,
            Request::Call(call) | Request::Then(call) => {
                !(is_direct(&target.state, call) || call.tool == *name && is_asked_for)
            }
            _ => false,
        });
        let has_steps = !target.state.needs(name).is_empty() || !target.state.connect().is_empty();
        match may_list {
            false => Company::Any,
            true if only_reads && !has_steps && !self.makes_records() => Company::Readers,
            true => Company::None,
        }
    }

    /// Whether a listing may have had no room for our records, among those of other scripts.
    fn was_crowded_out(&self) -> bool {
        let is_which = |request: &Request| matches!(request, Request::Which { .. });
        let mut listings = HashMap::<_, bool>::new();
        for (index, request) in self.script.iter().enumerate().filter(|(_, one)| is_which(one)) {
            let samples = Self::samples(index, self.servers.iter().flatten());
            *listings.entry(request.call().map(|call| &call.tool)).or_default() |=
                samples.iter().all(|sample| sample.answer.mentions("A"));
        }
        listings.values().any(|has_shown_one| !has_shown_one)
    }

    /// The answers to one request in these rounds.
    fn samples<'d>(index: usize, rounds: impl IntoIterator<Item = &'d Played>) -> Vec<&'d Sample> {
        rounds.into_iter().filter_map(|played| played[index].as_ref()).collect()
    }

    fn merged(samples: &[&Sample]) -> Answer {
        if samples.is_empty() { Answer::NOT_KEPT } else { merge(samples) }
    }

    /// `None` if the script needs servers of its own, where that would help.
    pub(super) fn of_shared_servers(&self, keeps_data: bool) -> Option<Vec<Answer>> {
        let answer = |index| {
            let samples = Self::samples(index, self.servers.iter().flatten());
            let answer = Self::merged(&samples);
            match answer.looseness() {
                looseness if looseness.is_empty() || samples.is_empty() || self.reaches_backend => {
                    Some(answer)
                }
                looseness
                    if keeps_data && self.makes_records() && !looseness.contains(Answer::OPEN) =>
                {
                    Some(answer)
                }
                _ => keeps_data.then_some(Answer::NOT_KEPT),
            }
        };
        let has_rounds =
            self.servers.len() == 2 && self.servers.iter().all(|rounds| rounds.len() >= ROUNDS);
        (has_rounds && !self.was_crowded_out())
            .then(|| (0..self.script.len()).map(answer).collect())?
    }

    /// The first round on each server is what a test will see. The later ones only show what is chance.
    pub(super) fn of_own_servers(&self) -> Option<Vec<Answer>> {
        let [here, elsewhere] = &self.servers[..] else { return None };
        let answer = |index| {
            let mut pairs =
                here.iter().zip(elsewhere).map(|(one, other)| Self::samples(index, [one, other]));
            let mut samples = pairs.next()?;
            let first = Self::merged(&samples);
            // A later round meets the records of the earlier ones.
            let known = &first.looseness() | &BTreeSet::from([Answer::OPEN, OTHER]);
            samples.extend(
                pairs
                    .find(|pair| !Self::merged(pair).looseness().is_subset(&known))
                    .into_iter()
                    .flatten(),
            );
            let answer = Self::merged(&samples);
            let is_steady =
                |rounds| Self::merged(&Self::samples(index, rounds)).looseness().is_empty();
            // It is worked out from the date, as a horoscope is, and another day can change any of it.
            let depends_on_the_day = !self.makes_records()
                && !answer.looseness().is_empty()
                && (answer.mentions("<date>") || answer.mentions("<time>"))
                && [here, elsewhere].into_iter().all(is_steady);
            Some(if depends_on_the_day { Answer::NOT_KEPT } else { answer })
        };
        (0..self.script.len()).map(answer).collect()
    }

    /// `None` if nothing is kept. A name has the number of its call only if a later call shows it too.
    pub(super) fn finish(&self, mut answers: Vec<Answer>) -> Option<Vec<Recorded>> {
        let numbers: Vec<_> = self
            .script
            .iter()
            .scan(0, |number, request| {
                *number += usize::from(request.starts_anew());
                Some(*number)
            })
            .collect();
        for number in BTreeSet::from_iter(&numbers) {
            let suffix = format!("#{number}}}");
            if answers
                .iter()
                .zip(&numbers)
                .all(|(answer, own)| own == number || !answer.mentions(&suffix))
            {
                answers.iter_mut().for_each(|answer| answer.replace(&suffix, "}"));
            }
        }
        let is_kept = answers.iter().any(Answer::keeps_anything);
        is_kept.then(|| {
            self.script
                .iter()
                .cloned()
                .zip(answers)
                .map(|(request, answer)| Recorded { request, answer })
                .collect()
        })
    }
}
