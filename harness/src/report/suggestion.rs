//! The `business-errors` line that would allow an error.

use mcp_verdict_core::json::{self, compact};
use serde_json::Value;

use crate::reply::wordings::WRAPPER;
use crate::secrets::MASK;

const MOST_WORDS: usize = 8;
/// One word would match errors of every sort.
const FEWEST_WORDS: usize = 2;

/// The longest stretch of the error that would be the same on another day and machine. `None` if there is
/// none, or if it is also in an error that an invalid call got: that refusal would turn into a failure.
pub(super) fn business_errors_line(
    error: &str,
    arguments: &str,
    possible_refusals: &[String],
) -> Option<String> {
    let mut echoes = Vec::new();
    collect_strings(&json::parse(arguments).unwrap_or_default(), &mut echoes);
    let own_text = WRAPPER.remove_from(error);
    let words: Vec<_> = own_text.trim().lines().next()?.split(' ').collect();
    let varies =
        |word: &&str| !is_plain(word) || echoes.iter().any(|echo| word.contains(echo.as_str()));
    let stretch = words.split(varies).max_by_key(|stretch| stretch.len())?;
    let text = stretch[..stretch.len().min(MOST_WORDS)].join(" ");
    let is_safe = stretch.len() >= FEWEST_WORDS
        && !possible_refusals.iter().any(|refusal| refusal.contains(&text));
    is_safe.then(|| format!("business-errors = [{}]", compact(&regex_syntax::escape(&text).into())))
}

/// Whether it is a word of a sentence, and no path, date, id or quoted value.
fn is_plain(word: &str) -> bool {
    let bare = word.trim_start_matches('(').trim_end_matches([')', ',', '.', ':', ';', '!', '?']);
    let is_mixed_case =
        bare.chars().skip(1).any(char::is_uppercase) && bare.contains(char::is_lowercase);
    bare.starts_with(char::is_alphabetic)
        && bare.chars().all(|letter| letter.is_alphabetic() || letter == '\'')
        && bare.chars().count() <= 20
        && !is_mixed_case
        && !word.contains(MASK)
}

fn collect_strings(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) => {
            found.extend(text.split(' ').filter(|word| word.len() > 2).map(str::to_owned))
        }
        Value::Array(items) => items.iter().for_each(|item| collect_strings(item, found)),
        Value::Object(members) => {
            members.values().for_each(|member| collect_strings(member, found))
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_holds_only_lasting_words_and_hides_no_refusal() {
        let refusals = ["request rejected: qty is too large".to_owned()];
        for (error, expected) in [
            ("10 is more than we have (for now)", Some(r"is more than we have \\(for now\\)")),
            ("Error executing tool t: shop closed on 2026-01-02 in /srv/a", Some("shop closed on")),
            ("user sample is locked out, ref qXzRtyUb", Some("is locked out, ref")),
            ("request rejected: 7", None),
            ("/srv/data/sample", None),
        ] {
            let expected = expected.map(|regex| format!("business-errors = [\"{regex}\"]"));
            assert_eq!(
                super::business_errors_line(error, r#"{"id":"sample"}"#, &refusals),
                expected
            );
        }
    }
}
