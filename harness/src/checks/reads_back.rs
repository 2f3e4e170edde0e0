//! The test `TOOL::reads_back::PATH`: awkward text comes back as it was written.

use std::sync::Arc;

use mcp_verdict_core::recipes::{Markers, Source};

use crate::behaviour::{Answered, Place, Trouble, call, call_in, is_direct, steps_for};
use crate::driver::Driver;
use crate::judge::fidelity::{Fidelity, Framed};
use crate::outcome::{BehaviourFault, Cause, Doubt, Outcome, Sign, Status};
use crate::scratch::unique_word;
use crate::suite::Tool;

/// Any server stores this as it is. A read that changes it splits or rewrites text, and is not judged.
const PLAIN: &str = "plain words";
/// What replacement templates, escapes, formats and encodings tend to change. All are in lower case.
const PIECES: [&str; 11] =
    ["$&", "$$", "$1", r"a\\b", r"\n", r"\1", "\"a\"", "it's", "100%", "%s", "ø語😀"];
const TWO_LINES: &str = "one\ntwo";
/// Its nine bytes put a character across most boundaries of a buffer.
const WIDE: &str = "語😀ø";
const WIDE_REPEATS: usize = 500;

pub(crate) fn check(driver: &mut Driver, tool: &Tool, markers: &Markers, place: &Place) -> Outcome {
    driver.check_last_call();
    let showing =
        markers.readers.iter().filter(|reader| reader.shows.contains(&place.slot.pointer));
    let mut test = Test {
        driver,
        tool,
        markers,
        place,
        reads: showing.map(|reader| &reader.source).collect(),
    };
    test.run().unwrap_or_else(|trouble| *trouble)
}

struct Test<'t> {
    driver: &'t mut Driver,
    tool: &'t Tool,
    markers: &'t Markers,
    place: &'t Place,
    reads: Vec<&'t Source>,
}

/// What each read has made of one text. It is empty if the text was refused.
struct Round(Vec<(Fidelity, Option<Answered>)>);

impl Round {
    fn is_faithful(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|(fidelity, _)| *fidelity == Fidelity::Same)
    }

    fn is_cut_short(&self) -> bool {
        self.0.iter().map(|(fidelity, _)| fidelity).max() == Some(&Fidelity::CutShort)
    }

    fn failure(&self) -> Option<Outcome> {
        self.0.iter().find_map(|(fidelity, read)| match fidelity.clone() {
            Fidelity::Changed(written, text) => Some(
                read.as_ref()?.outcome_of_read(BehaviourFault::TextChanged { written, read: text }),
            ),
            _ => None,
        })
    }
}

impl Test<'_> {
    fn run(&mut self) -> Result<Outcome, Trouble> {
        let plain = self.round(PLAIN).map_err(as_doubt)?;
        let mut is_cut_short = plain.is_cut_short();
        if plain.0.iter().all(|(fidelity, _)| *fidelity != Fidelity::Same) {
            self.check_bare_marker()?;
        } else {
            let mut fidelities = plain.0.iter().map(|(fidelity, _)| fidelity);
            self.reads.retain(|_| fidelities.next() == Some(&Fidelity::Same));
            // Most tools take all the pieces at once, and only the others need a call for each.
            let has_all = self.round(&PIECES.join(" ")).is_ok_and(|round| round.is_faithful());
            let long = WIDE.repeat(WIDE_REPEATS);
            for text in PIECES.into_iter().filter(|_| !has_all).chain([TWO_LINES, &long]) {
                is_cut_short |= self.repeated(text)?.is_cut_short();
            }
        }
        let mut outcome = Outcome::from(Cause::Proven);
        outcome.warnings.extend(
            is_cut_short.then(|| Sign::CutShort { place: self.place.name() }.of(self.tool.name())),
        );
        Ok(outcome)
    }

    /// Fails if the text is changed, or meets a crash, twice in a row.
    fn repeated(&mut self, text: &str) -> Result<Round, Trouble> {
        let mut sound_round = || {
            let round = self.round(text)?;
            round.failure().map_or(Ok(round), |failure| Err(Box::new(failure)))
        };
        sound_round().or_else(|_| sound_round())
    }

    fn round(&mut self, text: &str) -> Result<Round, Trouble> {
        let (state, arguments) = (Arc::clone(&self.driver.target().state), &self.markers.arguments);
        let framed = Framed { start: unique_word(), text: text.to_owned(), end: unique_word() };
        let mut scope = steps_for(self.driver, self.tool, arguments)?;
        scope.set_word(&self.place.word, framed.whole());
        if !scope.arguments(&state, self.tool, arguments).is_ok_and(|call| self.tool.allows(&call))
        {
            return Ok(Round(Vec::new()));
        }
        let written = call_in(self.driver, self.tool, arguments, scope)?;
        let mut reads = Vec::new();
        for source in self.reads.iter().filter(|_| written.has_succeeded()) {
            match written.read(self.driver, source) {
                Ok(read) => reads.push((
                    if read.has_succeeded() {
                        framed.fidelity_in(read.response())
                    } else {
                        Fidelity::Absent
                    },
                    Some(read),
                )),
                // The reader is held back, or the awkward text has hidden the id from a `match`.
                Err(trouble) if matches!(trouble.cause, Cause::Step(_)) => {
                    reads.push((Fidelity::Absent, None))
                }
                Err(trouble) => return Err(trouble),
            }
        }
        Ok(Round(reads))
    }

    /// Where only a single word can be stored, that word has to come back, as it did for `learn`.
    fn check_bare_marker(&mut self) -> Result<(), Trouble> {
        let mut once = || {
            let written =
                call(self.driver, self.tool, &self.markers.arguments).map_err(as_doubt)?;
            let word = written.scope.word(&self.place.word).unwrap_or_default();
            let mut outcome = written.outcome(Doubt::NotShown);
            for source in self.reads.iter().filter(|_| written.has_succeeded()) {
                let Ok(read) = written.read(self.driver, source) else { continue };
                if read.shows(word) {
                    return Ok(());
                }
                // A listing with other records may have ours on a later page.
                if is_direct(&self.driver.target().state, &source.texts())
                    || !read.shows_other_records()
                {
                    outcome = read.outcome_of_read(BehaviourFault::NotStored);
                }
            }
            Err(Box::new(outcome))
        };
        once().or_else(|_| once())
    }
}

/// What goes wrong with plain text is for the cases to report.
fn as_doubt(trouble: Trouble) -> Trouble {
    if trouble.cause.status() == Status::Failed {
        Box::new(Outcome::new(Doubt::NotShown, trouble.evidence))
    } else {
        trouble
    }
}
