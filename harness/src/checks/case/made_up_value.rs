//! A refusal of a value that we made up is no fault of the server's, though its schema allows the value.

use crate::judge::causes::ABOUT_DATA;
use mcp_verdict_core::json::compact;
use mcp_verdict_fuzzer::Case;
use serde_json::Value;

use crate::driver::{Answered, Driver, Template, withheld};
use crate::exchange::{Exchange, Label};
use crate::judge::Change;
use crate::judge::causes::{INTERNAL_ERROR, ONLY_THIS_FAILS, REFUSED_VALID, VALID_CALL_FAILS};
use crate::learn::values_in;
use crate::meaning::json::{self, Arguments};
use crate::meaning::names;
use crate::meaning::slot::Slot;
use crate::reply::wordings::{ABOUT_LENGTH, FROM_BELOW, UNREADABLE};
use crate::suite::Tool;
use crate::unique::unique_word;
use crate::verdict::{Finding, Proof, Repeat};

/// How many of the values that an error lists are tried.
const MOST_LISTED: usize = 3;

/// Gives the finding back, unless it may come of a value that stands in for a host or an outside path.
pub(crate) fn unless_replaced(finding: Finding, own: &Answered) -> Finding {
    let is_about_the_error = finding.repeat != Repeat::Never && !finding.is(&[INTERNAL_ERROR])
        || finding.is(&[REFUSED_VALID, ABOUT_DATA])
        || finding.is(&[VALID_CALL_FAILS]) && own.reply.is_orderly_error();
    own.scope.replaced.as_ref().filter(|_| is_about_the_error).map_or(finding, withheld)
}

/// A proof that the call was taken, if its error is about what one of our texts means.
pub(super) fn excuse(
    driver: &mut Driver,
    tool: &Tool,
    case: &Case,
    finding: &Finding,
    own: &Exchange,
) -> Option<Proof> {
    let error = own
        .reply
        .error()
        .filter(|error| finding.is(&[ONLY_THIS_FAILS]) && !FROM_BELOW.is_in(&error.text))?;
    let (call, change): (Arguments, _) =
        (json::parse_object(case.arguments.as_deref()?)?, Change::of(&tool.plan, case));
    let (mut tries, mut is_phrase) = (Vec::new(), false);
    for slot in Slot::all_in_call(&tool.definition, &call).iter().filter(|slot| !slot.is_enum) {
        let sent = own
            .arguments()
            .pointer(&slot.pointer)
            .and_then(Value::as_str)
            .unwrap_or_default()
            .to_owned();
        let is_echoed = !sent.is_empty() && error.text.contains(&sent);
        if change.new_strings().any(|new| slot.planned == new) {
            // A name that an earlier test or run has taken is free with other letters of the same kind.
            tries.push((slot.pointer.clone(), shuffled(&sent)));
            let has_examples =
                !slot.examples.is_empty() || !values_in(&slot.description).is_empty();
            let unreadable = UNREADABLE.find(&error.text);
            is_phrase |= (is_echoed && (has_examples || unreadable.is_some())
                || unreadable.is_some_and(|words| names_the_form_of(slot, words)))
                && !ABOUT_LENGTH.is_in(&error.text);
        } else if is_echoed {
            // With this member, another text of ours needs another value, as a unit does with a category.
            let listed =
                values_in(&error.text).into_iter().filter(|value| *value != sent).take(MOST_LISTED);
            tries.extend(listed.map(|value| (slot.pointer.clone(), value.to_owned())));
        }
    }
    let mut works_with = |(pointer, value): (String, String)| {
        let other = json::with(&call, &pointer, &value.into()).into();
        tool.allows(&other)
            && driver
                .attempt(tool, Template::Planned(Some(&compact(&other))), &Label::Control)
                .is_ok_and(|sent| sent.reply.is_accepted())
    };
    (is_phrase || tries.into_iter().take(2 * MOST_LISTED).any(&mut works_with))
        .then(|| Proof::of_error(error))
}

/// Whether words such as "invalid base64" end in one that the slot's name or description has.
fn names_the_form_of(slot: &Slot, words: &str) -> bool {
    let form = names::words(words).pop().unwrap_or_default();
    slot.words.contains(&form) || slot.description_words.contains(&form)
}

/// A text of the same length, with other letters of each sort.
fn shuffled(text: &str) -> String {
    let mut chance = unique_word().into_bytes().into_iter().skip(2).cycle().map(u32::from);
    let mut other =
        |first: char, span: u32| char::from_u32(u32::from(first) + chance.next()? % span);
    let letters = text.chars().map(|letter| match letter {
        'a'..='z' => other('a', 26),
        'A'..='Z' => other('A', 26),
        '\u{4e00}'..='\u{9fff}' => other('\u{4e00}', 26),
        '\u{1f600}'..='\u{1f64f}' => other('\u{1f600}', 26),
        _ => Some(letter),
    });
    letters.flatten().collect()
}
