//! A reply as lines that are the same on another machine and another day.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::SystemTime;
use std::{env, fs};

use mcp_verdict_core::json::{compact, sorted};
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_core::text::{digest, printable};
use serde_json::Value;

use super::call::Answered;
use crate::meaning::{json, names, vocabulary};
use crate::reply::wordings::{VOLATILE, YEAR};
use crate::reply::{Channel, Message};
use crate::scratch::{has_unique_word, unique_word_places};
use crate::secrets;
use crate::snapshot::replies::{ANY, Answer, Rest, join_masks, tokens};

/// A line is cut after this many words and marks, and not after a length, which an id would change.
const MOST_TOKENS: usize = 70;
const LONGEST_TOKEN: usize = 80;
const LONGEST_KEY: usize = 80;
/// A shorter name of a machine could be any word.
const SHORTEST_HOST: usize = 4;
const FLAGGED_ERROR: &str = "(isError)";
const ERROR_CODE: &str = "(error ";

static HOST: LazyLock<String> = LazyLock::new(|| {
    let name = fs::read_to_string("/proc/sys/kernel/hostname")
        .or_else(|_| env::var("HOSTNAME"))
        .or_else(|_| env::var("COMPUTERNAME"));
    name.unwrap_or_default().trim().to_owned()
});

impl Answered {
    pub(crate) fn answer(&self, settings: &RunSettings) -> Answer {
        let masks = settings
            .masks
            .iter()
            .filter(|(tool, _)| tool.as_ref().is_none_or(|tool| *tool == self.name));
        let made_up = self.scope.made_up_texts();
        let masked = |line: String| {
            let line = masks.clone().fold(as_written(&line, &made_up), |line, (_, mask)| {
                masked_at(
                    &line,
                    mask.find_iter(&line)
                        .map(|found| found.range())
                        .filter(|place| !place.is_empty()),
                )
            });
            cut(&without_volatile(&line))
        };
        Answer {
            lines: lines_of(self.response()).into_iter().map(masked).collect(),
            rest: Rest::Nothing,
        }
    }

    /// A value of the call, as its answer would spell it.
    pub(crate) fn masked(&self, text: &str) -> String {
        without_volatile(&as_written(text, &self.scope.made_up_texts()))
    }

    /// Whether it is worked out from the date, as a horoscope is. A record only has the date as its stamp.
    pub(super) fn depends_on_the_day(&self) -> bool {
        const SECONDS_PER_YEAR: u64 = 31_556_952;
        /// The error of that average, and of a time zone.
        const MARGIN: u64 = 200_000;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let years = [now.saturating_sub(MARGIN), now + MARGIN]
            .map(|time| (1970 + time / SECONDS_PER_YEAR).to_string());
        let text = Message::whole(self.response()).text;
        !has_unique_word(&text)
            && self.scope.steps.is_empty()
            && YEAR
                .places_in(&text)
                .any(|place| years.iter().any(|year| *year == text[place.clone()]))
    }
}

pub(crate) fn is_error(answer: &Answer) -> bool {
    answer.lines.first().is_some_and(|line| line == FLAGGED_ERROR || line.starts_with(ERROR_CODE))
}

fn as_written(text: &str, made_up: &[(String, String)]) -> String {
    // Another machine has another secret there, or none that we know of.
    let text = secrets::hide(text).replace(secrets::MASK, ANY);
    made_up.iter().fold(text, |text, (sent, written)| text.replace(sent, written))
}

fn lines_of(response: &Value) -> Vec<String> {
    let (message, result, mut lines) = (Message::whole(response), &response["result"], Vec::new());
    match message.channel {
        Channel::Result => {}
        Channel::IsError => lines.push(FLAGGED_ERROR.to_owned()),
        Channel::JsonRpcError(code) => {
            lines.push(format!("{ERROR_CODE}{code})"));
            add_text("", &message.text, &mut lines);
        }
    }
    let mut texts = String::new();
    for block in
        [&result["content"], &result["contents"]].into_iter().filter_map(Value::as_array).flatten()
    {
        let Some(text) = block["text"].as_str().or(block["resource"]["text"].as_str()) else {
            // The bytes of a picture depend on the libraries that drew it.
            let about = ["type", "mimeType", "uri"]
                .map(|key| block[key].as_str().or(block["resource"][key].as_str()));
            lines.push(format!("({})", about.into_iter().flatten().collect::<Vec<_>>().join(" ")));
            continue;
        };
        texts += text;
        match serde_json::from_str(text) {
            Ok(body @ (Value::Object(_) | Value::Array(_))) => add_fields("", &body, &mut lines),
            _ => add_text("", text, &mut lines),
        }
    }
    let is_in_text = |value: &Value| match value {
        Value::String(text) => texts.contains(text) || texts.contains(&compact(value)),
        other => other.is_null() || texts.contains(&compact(other)),
    };
    let structured = &result["structuredContent"];
    let is_repeated = serde_json::from_str::<Value>(&texts).is_ok_and(|body| body == *structured);
    if !is_repeated && !json::leaves(structured).iter().all(|leaf| is_in_text(leaf.value)) {
        add_fields("", structured, &mut lines);
    }
    lines
}

/// One line for each value, such as `tasks[].title: milk`.
fn add_fields(path: &str, value: &Value, lines: &mut Vec<String>) {
    let lead = if path.is_empty() { String::new() } else { format!("{path}: ") };
    match value {
        Value::Array(items) if !items.is_empty() => {
            items.iter().for_each(|item| add_fields(&format!("{path}[]"), item, lines))
        }
        Value::Object(members) if !members.is_empty() => {
            let dot = if path.is_empty() { "" } else { "." };
            sorted(members).into_iter().for_each(|(name, member)| {
                add_fields(&format!("{path}{dot}{name}"), member, lines)
            });
        }
        Value::String(text) if !text.trim().is_empty() => add_text(&lead, text, lines),
        other => lines.push(lead + &compact(other)),
    }
}

fn add_text(lead: &str, text: &str, lines: &mut Vec<String>) {
    lines.extend(
        text.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("{lead}{line}")),
    );
}

fn masked_at(line: &str, places: impl Iterator<Item = Range<usize>>) -> String {
    let (mut masked, mut from) = (String::new(), 0);
    for place in places {
        if let Some(before) = line.get(from..place.start) {
            masked.extend([before, ANY]);
            from = place.end;
        }
    }
    masked + &line[from..]
}

fn without_volatile(line: &str) -> String {
    // The width of a table's columns follows what is in them.
    let mut line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    for rule in ["-", "=", "─"] {
        while line.contains(&rule.repeat(4)) {
            line = line.replace(&rule.repeat(4), &rule.repeat(3));
        }
    }
    let is_machine_field = |key: &str| {
        names::words(key)
            .last()
            .is_some_and(|word| names::is_among(word, vocabulary::MACHINE_FIELDS))
    };
    let key_ends = line.match_indices(": ").map(|(end, _)| end);
    if let Some(end) = key_ends
        .take_while(|end| *end <= LONGEST_KEY)
        .take(2)
        .find(|end| is_machine_field(&line[..*end]))
    {
        line = format!("{}: {ANY}", &line[..end]);
    }
    if HOST.len() >= SHORTEST_HOST {
        line = line.replace(&*HOST, ANY);
    }
    let lower = line.to_ascii_lowercase();
    let line = masked_at(&line, unique_word_places(&lower));
    join_masks(&masked_at(&line, VOLATILE.places_in(&line)))
}

fn cut(line: &str) -> String {
    let line = printable(line);
    let tokens = tokens(&line);
    let kept = tokens
        .iter()
        .take(MOST_TOKENS)
        .take_while(|token| token.chars().count() <= LONGEST_TOKEN)
        .count();
    if kept == tokens.len() {
        return line.into_owned();
    }
    format!("{}… digest {:08x}", tokens[..kept].concat(), digest(line.as_bytes()) as u32)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{cut, lines_of, without_volatile};

    #[test]
    fn a_line_is_the_same_on_another_day_and_machine() {
        for [here, there] in [
            ["at 2026-12-27T05:18:21.123Z", "at 2028-01-31T23:59:00+05:45"],
            ["made 12/27/2026, 5:18:21 AM by Ada", "made 31.1.2028, 23:59:00 by Ada"],
            [
                "Sun Dec 27 2026 05:18:21 GMT+0000 (Coordinated Universal Time)",
                "Mon Jan 31 2028 23:59:00 GMT+0545 (Nepal-Zeit)",
            ],
            ["took 3 ms, 12 bytes", "took 1.5s, 2 KB"],
            ["id 3f2a9c1 in /tmp/a/b.json", "id 0b5e77d0 in /home/ada/b.json"],
            ["stats.uptime: 0", "stats.uptime: 17"],
            ["cache_size_mb: 0.25", "cache_size_mb: 0.24"],
            ["waitedMillis: 3", "waitedMillis: 12"],
            ["| a    |------|", "| a |---|"],
            ["by Zqabcdefgh", "by zqzzzzzzzz"],
        ] {
            assert_eq!(without_volatile(here), without_volatile(there));
        }
        assert_eq!(without_volatile("3 of 12 done: 25.5%"), "3 of 12 done: 25.5%");
    }

    #[test]
    fn json_is_one_line_for_each_value_and_is_shown_once() {
        let body = json!({"tasks": [{"id": 1, "tags": []}], "note": "a\nb"});
        let result = json!({"content": [{"text": body.to_string()}, {"type": "image", "mimeType": "image/png"}], "structuredContent": body});
        let expected =
            ["note: a", "note: b", "tasks[].id: 1", "tasks[].tags: []", "(image image/png)"];
        assert_eq!(lines_of(&json!({"result": result})), expected);
    }

    #[test]
    fn a_long_line_is_cut_and_digested() {
        let [one, other] = ["a", "b"].map(|end| cut(&format!("{}{end}", "word ".repeat(500))));
        assert!(one != other && one.len() < 300);
    }
}
