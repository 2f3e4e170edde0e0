//! An answer as the lines of `verdict.replies`. Their indentation means nothing.

use mcp_verdict_core::json::{self, compact};
use serde_json::{Deserializer, Value, json};

use super::{Answer, Form, Rest};

const ANY_ORDER: &str = "(in any order)";
const ANY_VALUE: &str = "<any>";
const BRACKETS: [(Form, &str, &str); 3] =
    [(Form::Array, "[", "]"), (Form::Object, "{", "}"), (Form::Lines, "text", "end")];
/// JSON itself is read no deeper than 128 levels, and a text in it can hold JSON again.
const DEEPEST: usize = 512;

impl Rest {
    pub(super) fn line(&self) -> Option<String> {
        match self {
            Self::Nothing => None,
            Self::Counted(more, None) => Some(format!("... {more} more")),
            Self::Counted(more, Some(digest)) => Some(format!("... {more} more, digest {digest}")),
            Self::Any => Some("...".to_owned()),
        }
    }

    fn of_line(line: &str) -> Option<Self> {
        let Some(rest) = line.strip_prefix("... ") else {
            return (line == "...").then_some(Self::Any);
        };
        let (more, digest) = rest.split_once(" more")?;
        Some(Self::Counted(more.parse().ok()?, digest.strip_prefix(", digest ").map(str::to_owned)))
    }
}

impl Answer {
    /// The lines of a whole answer, or of what is inside a list.
    pub(crate) fn inner_lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(
            (self.is_unordered && self.items.len() > 1).then(|| ANY_ORDER.to_owned()),
        );
        match self.form {
            Form::Format1 => lines.extend(self.items.iter().map(|item| format!("~ {}", item.text))),
            _ => lines.extend(self.items.iter().flat_map(Self::lines)),
        }
        lines.extend(self.rest.line());
        lines
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let key = self.key.as_ref().map(|key| compact(&json!(key)) + ": ").unwrap_or_default();
        let Some((_, open, close)) = BRACKETS.iter().find(|(form, ..)| *form == self.form) else {
            return vec![match self.form {
                Form::Line => format!("| {}", self.text),
                Form::String => key + &compact(&json!(self.text)),
                Form::Any => key + ANY_VALUE,
                _ => key + &self.text,
            }];
        };
        let inner = self.inner_lines().into_iter().map(|line| format!("  {line}"));
        match inner.len() {
            0 if self.form != Form::Lines => vec![format!("{key}{open}{close}")],
            _ => [format!("{key}{open}")]
                .into_iter()
                .chain(inner)
                .chain([close.to_string()])
                .collect(),
        }
    }
}

/// Takes in the lines of one answer. It holds the answer, and after that each list that is still open.
pub(in crate::snapshot) struct AnswerReader(Vec<Answer>);

impl AnswerReader {
    pub(in crate::snapshot) fn new() -> Self {
        Self(vec![Answer::default()])
    }

    /// `None` if the line makes no sense here.
    pub(in crate::snapshot) fn add(&mut self, line: &str, is_format_1: bool) -> Option<()> {
        let (depth, list) = (self.0.len(), self.0.last_mut()?);
        if let Some(rest) = Rest::of_line(line) {
            // The digest of format 1 was of text with other masks.
            list.rest = if is_format_1 { Rest::Any } else { rest };
            list.is_unordered |= list.rest == Rest::Any && list.form != Form::Object;
        } else if line == ANY_ORDER {
            list.is_unordered = true;
        } else if let Some(text) = line.strip_prefix("| ").or(line.strip_prefix("~ ")) {
            list.form =
                if is_format_1 || line.starts_with('~') { Form::Format1 } else { list.form };
            list.items.push(Answer {
                form: Form::Line,
                text: text.to_owned(),
                ..Answer::default()
            });
        } else if depth > 1
            && BRACKETS.iter().any(|(form, _, close)| *form == list.form && *close == line)
        {
            let closed = self.0.pop()?;
            self.0.last_mut()?.items.push(closed);
        } else {
            let (item, is_open) = value_of(line).filter(|_| !is_format_1 && depth < DEEPEST)?;
            if is_open { &mut self.0 } else { &mut list.items }.push(item);
        }
        Some(())
    }

    /// `None` if a list is still open.
    pub(in crate::snapshot) fn finish(self) -> Option<Answer> {
        <[Answer; 1]>::try_from(self.0).ok().map(|[answer]| answer)
    }
}

/// With whether it opens a list.
fn value_of(line: &str) -> Option<(Answer, bool)> {
    let mut strings = Deserializer::from_str(line).into_iter::<String>();
    let key = strings
        .next()
        .and_then(Result::ok)
        .zip(line.get(strings.byte_offset()..).and_then(|rest| rest.strip_prefix(": ")));
    let (key, value) = key.map_or((None, line), |(key, value)| (Some(key), value));
    let list = BRACKETS
        .iter()
        .find(|(_, open, close)| value.strip_suffix(close).unwrap_or(value) == *open);
    let (form, text) = match (list, json::parse(value)) {
        (Some((form, ..)), _) => (*form, String::new()),
        (_, Ok(Value::String(text))) => (Form::String, text),
        _ if value == ANY_VALUE => (Form::Any, String::new()),
        (_, parsed) => (
            Form::Scalar,
            Some(value).filter(|_| parsed.is_ok() || value.starts_with(['<', '$']))?.to_owned(),
        ),
    };
    Some((
        Answer { key, form, text, ..Answer::default() },
        list.is_some_and(|(_, open, _)| *open == value),
    ))
}
