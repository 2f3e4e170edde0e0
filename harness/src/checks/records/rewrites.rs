//! The test `TOOL::rewrites`: a second write is stored as the first was, and a refused one is not.

use mcp_verdict_core::recipes::{Call, Markers};

use super::{Test, crowded_out, if_it_lasts, of_call, proven_by};
use crate::driver::{Answered, Driver, Target};
use crate::learn::records::{NEW, Record, rewrite};
use crate::learn::{invalid_calls, is_direct, make, reads, smallest_call};
use crate::meaning::names;
use crate::meaning::vocabulary::APPEND_VERBS;
use crate::snapshot::answer::{Answer, gist};
use crate::suite::Tool;
use crate::verdict::{Finding, NOTHING_TO_TEST, Proof, Verdict, failure, warning};

const MOST_INVALID: usize = 4;

pub(super) fn plan(target: &Target, tool: &Tool) -> Option<Test> {
    let markers = target.state.markers(tool.name()).filter(|_| !reads(tool))?;
    Some(of_call((markers, &rewrite(&target.state, tool, markers)?), check))
}

fn check(driver: &mut Driver, tool: &Tool, markers: &Markers, again: &Call) -> Verdict {
    let (first, reader) = (Record(make(driver, &markers.call)?), &markers.readers[0].call);
    let before = Some(first.read(driver, reader)?)
        .filter(|read| first.is_in(read))
        .ok_or_else(crowded_out)?;
    let second = driver.send(again, first.scope.clone())?;
    let (word, gist_of) = (second.scope.word(NEW).unwrap_or_default(), |call: &Answered| {
        gist(&Answer::of_response(&call.response), true)
    });
    // Any other answer may say that the name is taken.
    if gist_of(&first) == gist_of(&second)
        && (is_direct(&driver.state, reader) || !before.shows_other_records())
    {
        let lacking = if_it_lasts(|| {
            let reads = markers
                .reads()
                .into_iter()
                .map(|read| second.read(driver, read))
                .collect::<Result<Vec<_>, _>>()?;
            Ok(reads
                .first()
                .filter(|read| first.is_in(read) && !reads.iter().any(|read| read.shows_word(word)))
                .cloned())
        })?;
        if let Some(read) = lacking {
            let advice = "Store the new value, or answer with an error that the name is taken.";
            return Err(proven_by(
                failure(
                    "not-stored",
                    "a second write is acknowledged, and leaves the old value",
                    advice,
                ),
                [&first.0, &second, &read],
            ));
        }
    }
    if second.has_succeeded() && names::has_any(&tool.purpose().name, APPEND_VERBS) {
        let after = second.read(driver, reader)?;
        if after.shows_word(word)
            && first.words().any(|word| before.shows_word(word) && after.count(word) == 0)
        {
            return Err(warning(
                "overwrites-record",
                "an append loses the text that was there",
                "Add to what is there.",
            ));
        }
    }
    stores_nothing_when_refused(driver, tool, markers)?;
    Proof::of_matches(second.answer.is_ok().into())
}

/// The marked call gets one invalid argument.
fn stores_nothing_when_refused(
    driver: &mut Driver,
    tool: &Tool,
    markers: &Markers,
) -> Result<(), Finding> {
    let smallest = smallest_call(tool).ok_or(NOTHING_TO_TEST)?;
    for mut invalid in invalid_calls(tool).into_iter().take(MOST_INVALID) {
        invalid.arguments.retain(|name, value| smallest.arguments.get(name) != Some(value));
        let call = Call::new(
            tool.name(),
            markers.call.arguments.clone().into_iter().chain(invalid.arguments).collect(),
        );
        // What else goes wrong with such a call is for its own case to report.
        let noticed = driver.noticed.take();
        let made = make(driver, &call).ok();
        driver.noticed = noticed;
        // Once an invalid value is stored, any read may break.
        let Some(refused) = made.filter(|made| made.reply.error().is_some()).map(Record) else {
            break;
        };
        for read in markers.reads() {
            if let Some(read) = refused.read(driver, read).ok().filter(|read| refused.is_in(read)) {
                let finding = failure(
                    "stored-though-refused",
                    "a call is refused, and its text is stored",
                    "Check all arguments before anything is written.",
                );
                return Err(proven_by(finding, [&refused.0, &read]));
            }
        }
    }
    Ok(())
}
