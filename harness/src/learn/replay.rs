//! Making the requests of a script, and comparing their answers with the saved ones.

use crate::snapshot::answer::Answer;
use std::collections::HashSet;
use std::sync::Arc;

use mcp_verdict_core::recipes::{Reference, Segment, State, Step, UNIQUE};
use mcp_verdict_core::text::count;

use super::make;
use super::records::{Record, is_own_word, order_in};
use crate::driver::{Answered, Driver, STEP, Scope};
use crate::snapshot::answer::{Change, Context, Names, Sample, changes, matches_in_any_order};
use crate::snapshot::replies::{Recorded, Request};
use crate::unique::{last_sorted_words, sort_next_words};
use crate::verdict::Finding;

/// A difference in order has to show this many times. Two items in a random order then fail one run in 256.
const TIMES_FOR_ORDER: usize = 8;

/// The answer to each request that has one to keep.
pub(super) type Played = Vec<Option<Sample>>;

pub(crate) fn sample_of_answer(driver: &Driver, answered: &Answered, call: usize) -> Sample {
    Sample {
        answer: Answer::of_exchange(answered, call <= 1),
        context: Context::new(answered, call, &driver.target.settings),
    }
}

/// A tool's script is played on the driver's present connection, and a user's test on one of its own.
pub(super) fn play<'r>(
    driver: &mut Driver,
    script: impl IntoIterator<Item = &'r Request>,
) -> Result<Played, Finding> {
    sort_next_words();
    let (mut played, mut names, mut number) = (Played::new(), Names::default(), 0);
    let (mut last, mut sequence): (Option<Answered>, _) = (None, None);
    let mut records: Vec<Record> = Vec::new();
    for request in script {
        number += usize::from(request.starts_anew());
        let answered = match (request, &last) {
            (Request::First(call) | Request::Call(call), _) => {
                records = vec![Record(last.insert(make(driver, call)?).clone())];
                last.clone()
            }
            (Request::Also(call), Some(written)) if call.tool == written.sent.name => {
                let mut scope = written.scope.clone();
                // So a listing by name has another order than one by age.
                let words = last_sorted_words(scope.words().len());
                let mut own =
                    Vec::from_iter(scope.words().keys().filter(|name| is_own_word(name)).cloned());
                own.sort();
                own.iter().zip(words).for_each(|(name, word)| scope.set_word(name, word));
                records.push(Record(last.insert(driver.send(call, scope)?).clone()));
                None
            }
            (Request::Also(call), Some(written)) => written.read(driver, call).map(|_| None)?,
            (Request::Which { call, is_ordered }, Some(written)) => {
                let answer =
                    Answer::of_note(&letters(&records, &written.read(driver, call)?, *is_ordered));
                played.push(Some(Sample { answer, context: Context::default() }));
                continue;
            }
            (Request::Then(read), Some(written)) => match written.read(driver, read) {
                // The call has given no id to read by.
                Err(finding) if finding.is(&[STEP]) && finding.has_failed() => {
                    let answer = Answer::of_note("(not sent)");
                    played.push(Some(Sample { answer, context: Context::default() }));
                    continue;
                }
                read => Some(read?),
            },
            (Request::Then(_) | Request::Also(_) | Request::Which { .. }, None) => None,
            (Request::Step(step), _) if driver.state.step(step).is_some() => {
                let scope = if let Some(scope) = &mut sequence {
                    scope
                } else {
                    sequence.insert(Scope::for_user(driver)?)
                };
                let calls = driver.state.step(step).is_some_and(|step| step.call().is_some());
                scope.take_in_sequence(driver, step)?.pop().filter(|_| calls)
            }
            (Request::Step(_), _) => None,
        };
        if let Some(answered) = &answered {
            add_names(&mut names, &driver.state, request, answered, number);
        }
        let kept = answered.filter(|_| request.has_answer());
        played.push(kept.map(|answered| sample_of_answer(driver, &answered, number)));
    }
    if sequence.is_some() {
        driver.disconnect();
    }
    // A record has its name from its first answer on, though only a later request may refer to it.
    let names = Arc::new(names);
    played.iter_mut().flatten().for_each(|sample| sample.context.names = Arc::clone(&names));
    Ok(played)
}

/// The records that a listing shows, as A, B and so on in the order of their making.
fn letters(records: &[Record], read: &Answered, is_ordered: bool) -> String {
    let mut shown = order_in(records, read);
    if !is_ordered {
        shown.sort_unstable();
    }
    let letters: Vec<_> =
        shown.into_iter().filter_map(|nth| ('A'..='Z').nth(nth)).map(String::from).collect();
    match letters.join(" ") {
        _ if !read.has_succeeded() => "(isError)".to_owned(),
        letters if letters.is_empty() => "none".to_owned(),
        letters => letters,
    }
}

fn add_names(
    names: &mut Names,
    state: &State,
    request: &Request,
    answered: &Answered,
    number: usize,
) {
    let mut words: Vec<_> = answered.scope.words().iter().collect();
    words.sort();
    for (name, word) in words {
        names.add(format!("{UNIQUE}.{name}").trim_end_matches('.'), number, word);
    }
    let call = if let Request::Step(step) = request {
        state.step(step).and_then(Step::call)
    } else {
        request.call()
    };
    for segment in call.iter().flat_map(|call| call.texts()).flat_map(|text| state.segments(text)) {
        if let Segment::Reference(Reference { whole, name, .. }) = segment
            && answered.scope.outputs.contains_key(name)
            && let Ok(value) = answered.scope.clone().text(state, whole)
        {
            names.add(&whole[2..whole.len() - 1], number, &value);
        }
    }
}

/// How a script's answers differ from the saved ones.
#[derive(Default, PartialEq)]
pub(crate) struct Replayed {
    /// How many answers are kept, and are as they were.
    pub(crate) matched: usize,
    /// Each change once, after the requests that lead to its first answer, and with how many answers have it.
    pub(crate) changes: Vec<(Vec<String>, Change, usize)>,
    /// Whether a request that had a success now has an error.
    pub(crate) has_new_error: bool,
    has_more_than_order: bool,
}

pub(crate) fn replay(driver: &mut Driver, saved: &[Recorded]) -> Result<Replayed, Finding> {
    let mut first = compare(driver, saved)?;
    // A first call may log in, or fill a cache.
    if !first.changes.is_empty()
        && saved
            .iter()
            .filter_map(|saved| saved.request.call())
            .any(|call| driver.state.reaches_backend(&call.tool))
    {
        first = compare(driver, saved)?;
    }
    for _ in
        (1..TIMES_FOR_ORDER).filter(|_| !first.changes.is_empty() && !first.has_more_than_order)
    {
        driver.start_afresh()?;
        match compare(driver, saved)? {
            again if again.has_more_than_order => return Ok(again),
            // The order varies, though the recordings had the same by chance.
            again if again != first => {
                return Ok(Replayed { matched: saved.len(), ..Replayed::default() });
            }
            _ => {}
        }
    }
    Ok(first)
}

fn compare(driver: &mut Driver, saved: &[Recorded]) -> Result<Replayed, Finding> {
    let (played, mut replayed) =
        (play(driver, saved.iter().map(|recorded| &recorded.request))?, Replayed::default());
    let mut last_call = None;
    for (Recorded { request, answer }, new) in saved.iter().zip(played) {
        last_call = Some(request).filter(|_| request.starts_anew()).or(last_call);
        let Some(new) = new.filter(|_| answer.keeps_anything()) else { continue };
        let found = changes(answer, &new);
        replayed.matched += usize::from(found.is_empty());
        replayed.has_new_error |= new.answer.is_error() && !answer.is_error() && !found.is_empty();
        replayed.has_more_than_order |= !found.is_empty() && !matches_in_any_order(answer, &new);
        let lead = last_call.filter(|call| *call != request).into_iter().chain([request]);
        for change in found {
            match replayed.changes.iter_mut().find(|(_, earlier, _)| *earlier == change) {
                Some((.., answers)) => *answers += 1,
                None => {
                    replayed.changes.push((lead.clone().map(Request::to_line).collect(), change, 1))
                }
            }
        }
    }
    Ok(replayed)
}

impl Replayed {
    /// The lines of a diff, less the changes that have been shown already.
    pub(crate) fn diff(&self, shown: &mut HashSet<Change>) -> Vec<String> {
        let (mut lines, mut last) = (Vec::new(), &Vec::new());
        for (requests, change, answers) in
            self.changes.iter().filter(|(_, change, _)| shown.insert(change.clone()))
        {
            lines.extend(requests.iter().filter(|_| requests != last).cloned());
            last = requests;
            lines.extend(change.saved.iter().map(|line| format!("-   {line}")));
            lines.extend(change.new.iter().map(|line| format!("+   {line}")));
            lines.extend(
                (*answers > 1)
                    .then(|| format!("    likewise in {}", count(answers - 1, "more answer"))),
            );
        }
        lines
    }
}
