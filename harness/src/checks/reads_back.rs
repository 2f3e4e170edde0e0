//! The test `TOOL::reads_back::PATH`: awkward text comes back as it was written.
//!
//! Its proof names the sorts of text that came back, and how each reader escapes them. The baseline holds it to both.

use std::collections::{BTreeMap, BTreeSet};

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::Call;
use mcp_verdict_core::test_name::tool_prefix;
use mcp_verdict_core::text::printable;

use super::{Check, Listing};
use crate::driver::{Answered, Driver, STEP, Scope};
use crate::judge::fidelity::{Fidelity, Framed};
use crate::learn::{FULL_LISTING, NOT_SHOWN, Place, is_direct, make, text_places};
use crate::reply::Language::{JavaScript, Python};
use crate::reply::crashes::BROKEN_STATEMENT;
use crate::snapshot::answer::{Answer, gist};
use crate::suite::Tool;
use crate::unique::unique_word;
use crate::verdict::{Finding, Proof, Repeat, Verdict, failure, warning};
use crate::words::Advice;

/// Any server stores this as it is. A read that changes it splits or rewrites text, and is not judged.
const PLAIN: &str = "plain words";
/// What replacement templates, escapes, formats and encodings tend to change, by sort. All are in lower case.
const PIECES: [(&str, &[&str]); 5] = [
    ("dollars", &["$&", "$$", "$1"]),
    ("backslashes", &[r"a\\b", r"\n", r"\1"]),
    ("quotes", &["\"a\"", "it's"]),
    ("percent", &["100%", "%s"]),
    ("unicode", &["ø語😀"]),
];
const TWO_LINES: &str = "one\ntwo";
/// Its nine bytes put a character across most boundaries of a buffer.
const WIDE: &str = "語😀ø";
const WIDE_REPEATS: usize = 500;
const KEEP_TEXT: Advice = Advice::with(
    "Store and read the text as plain data: not as a template, a pattern or a part of a statement, and not in \
     pieces of bytes.",
    &[
        (JavaScript, "`replace` expands `$&` in a string, so pass it a function."),
        (Python, "`re.sub` expands backslashes in a string, so pass it a function."),
    ],
);

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let mut checks = Vec::new();
    for (tool, markers) in listing.writers() {
        for place in text_places(&listing.target.state, tool, markers) {
            let markers = markers.clone();
            checks.push(Check::of_tool(
                tool,
                &format!("reads_back::{}", place.name()),
                move |driver, tool| {
                    let showing = markers
                        .readers
                        .iter()
                        .filter(|reader| reader.shows.contains(&place.slot.pointer));
                    let reads = showing.map(|reader| &reader.call).collect();
                    let (call, place, escapings) = (&markers.call, &place, BTreeMap::new());
                    Experiment {
                        driver,
                        tool,
                        call,
                        place,
                        reads,
                        acknowledgement: None,
                        escapings,
                    }
                    .run()
                },
            ));
        }
    }
    checks
}

struct Experiment<'e> {
    driver: &'e mut Driver,
    tool: &'e Tool,
    call: &'e Call,
    place: &'e Place,
    reads: Vec<&'e Call>,
    /// The gist of the answer to plain text. Any other success may be a refusal in words that we do not know.
    acknowledgement: Option<u64>,
    /// By the reader's place among `reads`.
    escapings: BTreeMap<usize, BTreeSet<&'static str>>,
}

/// What a read has made of a text.
type Reading = (Fidelity, Option<Answered>);

impl Experiment<'_> {
    fn run(&mut self) -> Verdict {
        let plain = self.write_and_read(PLAIN)?;
        let mut is_faithful =
            plain.iter().map(|(fidelity, _)| matches!(fidelity, Fidelity::Same(_)));
        if !is_faithful.clone().any(|is_faithful| is_faithful) {
            return self.check_bare_marker();
        }
        self.reads.retain(|_| is_faithful.next() == Some(true));
        // Most tools take all the pieces at once, and only the others need a call for each.
        let together = self.write_and_read(&PIECES.map(|(_, pieces)| pieces.join(" ")).join(" "));
        let has_all = together.is_ok_and(|all| {
            all.iter().all(|(fidelity, _)| matches!(fidelity, Fidelity::Same(_))) && self.note(&all)
        });
        let (long, mut parts) =
            (WIDE.repeat(WIDE_REPEATS), BTreeSet::from(["word", "plain"].map(str::to_owned)));
        for (nth, (sort, texts)) in
            PIECES.into_iter().chain([("lines", &[TWO_LINES][..]), ("long", &[&long])]).enumerate()
        {
            let mut is_back = true;
            for text in texts.iter().filter(|_| !has_all || nth >= PIECES.len()) {
                is_back &= self.comes_back(text)?;
            }
            parts.extend(is_back.then(|| sort.to_owned()));
        }
        // Whether another listing, or another way to read, has our record depends on what else is there.
        let is_steady = |nth: usize| {
            nth == 0
                || is_direct(&self.driver.state, self.reads[nth])
                    && self.reads[..nth].iter().all(|read| read.tool != self.reads[nth].tool)
        };
        for (nth, escapings) in self.escapings.iter().filter(|(nth, _)| is_steady(**nth)) {
            let how = if escapings.is_empty() {
                "as-is".to_owned()
            } else {
                Vec::from_iter(escapings.clone()).join("+")
            };
            parts.insert(format!("{}:{how}", tool_prefix(&self.reads[*nth].tool)));
        }
        Proof::of_parts(parts)
    }

    /// Notes how the readers escape. False if none has the text.
    fn note(&mut self, readings: &[Reading]) -> bool {
        let mut is_back = false;
        for (nth, (fidelity, _)) in readings.iter().enumerate() {
            if let Fidelity::Same(escapings) = fidelity {
                self.escapings.entry(nth).or_default().extend(escapings);
                is_back = true;
            }
        }
        is_back
    }

    /// False if the text is refused, or shown only in part.
    fn comes_back(&mut self, text: &str) -> Result<bool, Finding> {
        let (readings, quoted) = (self.write_and_read(text)?, |text: &str| {
            printable(&compact(&text.into())).into_owned()
        });
        for (fidelity, read) in &readings {
            if let (Fidelity::Changed(written, changed), Some(read)) = (fidelity, read) {
                let finding = failure(
                    "text-changed",
                    "a text does not read back as it was written",
                    KEEP_TEXT,
                );
                let finding =
                    finding.row("written", quoted(written)).row("came back", quoted(changed));
                return Err(read.shows_as_read(finding).repeated(Repeat::Afresh(1)));
            }
        }
        // A search shows a long text only around its hit.
        let is_absent = |(fidelity, read): &Reading| {
            *fidelity == Fidelity::Absent && read.is_some() && text.len() < WIDE_REPEATS
        };
        let whole = readings
            .iter()
            .zip(&self.reads)
            .find_map(|((_, read), call)| read.as_ref().filter(|read| self.would_show(call, read)));
        if let (Some(read), true) = (whole, readings.iter().all(is_absent)) {
            let finding = not_stored("a text is acknowledged, and then no reader has it")
                .row("written", quoted(text));
            return Err(read.shows_as_read(finding));
        }
        Ok(self.note(&readings))
    }

    /// A listing with other records may have ours on a later page.
    fn would_show(&self, call: &Call, read: &Answered) -> bool {
        is_direct(&self.driver.state, call) || !read.shows_other_records()
    }

    /// What each read makes of a text. There is none if the text is refused.
    fn write_and_read(&mut self, text: &str) -> Result<Vec<Reading>, Finding> {
        let framed = Framed { start: unique_word(), text: text.to_owned(), end: unique_word() };
        let mut scope = Scope::for_call(self.driver, self.call)?;
        scope.set_word(&self.place.word, framed.whole());
        if !scope
            .arguments(&self.driver.state, self.tool, &self.call.arguments)
            .is_ok_and(|call| self.tool.allows(&call))
        {
            return Ok(Vec::new());
        }
        let written = self.driver.send(self.call, scope)?;
        if text != PLAIN
            && written.reply.error().is_some_and(|error| BROKEN_STATEMENT.is_in(&error.text))
        {
            return Err(
                written.shows(not_stored("a text breaks the statement that is to store it"))
            );
        }
        let mut answer = Answer::of_response(&written.response);
        answer.replace(text, PLAIN);
        let is_acknowledged =
            *self.acknowledgement.get_or_insert(gist(&answer, false)) == gist(&answer, false);
        let mut readings = Vec::new();
        for call in self.reads.iter().filter(|_| written.has_succeeded()) {
            readings.push(match written.read(self.driver, call) {
                Ok(read) if read.has_succeeded() => {
                    (framed.fidelity_in(&read.response), Some(read))
                }
                Ok(read) => (Fidelity::Absent, Some(read)),
                // The reader is held back, or the awkward text has hidden the id from a `match`.
                Err(finding) if finding.is(&[STEP]) => (Fidelity::Absent, None),
                Err(finding) => return Err(finding),
            });
        }
        let best = readings.iter().map(|(fidelity, _)| fidelity).max();
        if best == Some(&Fidelity::CutShort) {
            let place = self.place.name();
            let headline = format!(
                "a text in `{place}` is taken, and no reader shows its end or says that it is cut"
            );
            let advice =
                "Store all of the text, or refuse what does not fit and advertise the limit.";
            self.driver
                .warnings
                .push(warning("text-cut-short", headline, advice).about(self.tool.name()));
        }
        Ok(if is_acknowledged || best > Some(&Fidelity::Absent) { readings } else { Vec::new() })
    }

    /// Where only a single word can be stored, that word has to come back, as it did for `learn`.
    fn check_bare_marker(&mut self) -> Verdict {
        let written = make(self.driver, self.call)?;
        let word = written.scope.word(&self.place.word).unwrap_or_default();
        let mut finding = written.shows(NOT_SHOWN).repeated(Repeat::IfLeftovers);
        for call in self.reads.iter().filter(|_| written.has_succeeded()) {
            match written.read(self.driver, call) {
                Ok(read) if read.shows_word(word) => {
                    return Proof::of_parts(BTreeSet::from(["word".to_owned()]));
                }
                Ok(read) if self.would_show(call, &read) => {
                    finding = read.shows_as_read(not_stored(
                        "a text that read back for `learn` no longer does",
                    ))
                }
                Ok(_) if !finding.has_failed() => {
                    finding = Finding::from(FULL_LISTING).repeated(Repeat::IfLeftovers)
                }
                Err(other) if other.has_failed() && !other.is(&[STEP]) => return Err(other),
                _ => {}
            }
        }
        Err(finding)
    }
}

fn not_stored(headline: &str) -> Finding {
    failure("not-stored", headline, KEEP_TEXT).repeated(Repeat::Afresh(1))
}
