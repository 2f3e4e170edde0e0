//! An answer as what it is: JSON as a tree with its types, and text as lines in order.
//!
//! A new answer is raw. A saved one is merged from several recordings, and only it has masks.

mod compare;
mod evidence;
mod format_1;
mod merge;
mod pattern;
mod requests;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use mcp_verdict_core::json::{self, compact, sorted};
use mcp_verdict_core::text::spelled_out;
use serde_json::Value;

pub(crate) use self::compare::{Change, changes, matches_in_any_order};
pub(crate) use self::evidence::{Context, Names};
pub(crate) use self::merge::{gist, merge};
pub(crate) use self::pattern::{ANY_TEXT, OTHER};
pub(super) use self::syntax::AnswerReader;
use crate::reply::{Channel, Message};
use crate::secrets;

const FLAGGED_ERROR: &str = "(isError)";
const ERROR_CODE: &str = "(error ";

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Answer {
    /// Its name, if it is a member of an object.
    key: Option<String>,
    form: Form,
    /// Of a line, a string or a scalar.
    text: String,
    items: Vec<Answer>,
    is_unordered: bool,
    rest: Rest,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Form {
    /// A text. Its items are lines, and the JSON that stands between them.
    #[default]
    Lines,
    Line,
    String,
    /// A number, a boolean or null.
    Scalar,
    Array,
    Object,
    /// The recordings had values of different types.
    Any,
    /// A whole answer, as format 1 of the file has it.
    Format1,
}

/// What a saved list has beyond the items that are kept.
#[derive(Debug, Clone, Default, PartialEq)]
enum Rest {
    #[default]
    Nothing,
    /// This many items, with their digest if the recordings agree on one.
    Counted(usize, Option<String>),
    /// The recordings had more or fewer.
    Any,
}

/// One answer as it came, and what is needed to tell its lasting parts from the others.
#[derive(Clone)]
pub(crate) struct Sample {
    pub(crate) answer: Answer,
    pub(crate) context: Context,
}

impl Answer {
    pub(crate) const NOT_KEPT: Self = Self {
        key: None,
        form: Form::Lines,
        text: String::new(),
        items: Vec::new(),
        is_unordered: false,
        rest: Rest::Any,
    };

    pub(crate) fn of_response(response: &Value) -> Self {
        let (result, mut items) = (&response["result"], Vec::new());
        match Message::whole(response) {
            Message { channel: Channel::Result, .. } => {}
            Message { channel: Channel::IsError, .. } => add_text(FLAGGED_ERROR, &mut items),
            Message { channel: Channel::JsonRpcError(code), text } => {
                add_text(&format!("{ERROR_CODE}{code})\n{text}"), &mut items)
            }
        }
        let (blocks, start) = ([&result["content"], &result["contents"]], items.len());
        for block in blocks.into_iter().filter_map(Value::as_array).flatten() {
            let field = |key| block[key].as_str().or(block["resource"][key].as_str());
            // The bytes of a picture depend on the libraries that drew it.
            let is_empty = ["data", "blob"].into_iter().any(|key| field(key) == Some(""));
            let about =
                [field("type"), field("mimeType"), field("uri"), is_empty.then_some("empty")];
            let about = format!("({})", about.into_iter().flatten().collect::<Vec<_>>().join(" "));
            add_text(field("text").unwrap_or(&about), &mut items);
        }
        if let Some(structured) =
            result.get("structuredContent").filter(|value| !repeats(value, &items[start..]))
        {
            items.push(Self {
                key: Some("structuredContent".to_owned()),
                ..Self::of_json(structured)
            });
        }
        Self { items, ..Self::default() }
    }

    /// For a read that could not be sent.
    pub(crate) fn of_note(note: &str) -> Self {
        Self { items: vec![Self::leaf(Form::Line, note)], ..Self::default() }
    }

    fn leaf(form: Form, text: &str) -> Self {
        Self { form, text: spelled_out(&secrets::hide(text)).into_owned(), ..Self::default() }
    }

    fn of_json(value: &Value) -> Self {
        let (form, items) = match value {
            Value::Array(items) => (Form::Array, items.iter().map(Self::of_json).collect()),
            Value::Object(members) => {
                let member = |(name, value): (&String, _)| Self {
                    key: Some(Self::leaf(Form::String, name).text),
                    ..Self::of_json(value)
                };
                (Form::Object, sorted(members).into_iter().map(member).collect())
            }
            Value::String(text) if text.contains('\n') || json_at(text, 0).is_some() => {
                let mut items = Vec::new();
                add_text(text, &mut items);
                (Form::Lines, items)
            }
            Value::String(text) => return Self::leaf(Form::String, text),
            scalar => return Self::leaf(Form::Scalar, &compact(scalar)),
        };
        Self { form, items, ..Self::default() }
    }

    fn is_leaf(&self) -> bool {
        matches!(self.form, Form::Line | Form::String | Form::Scalar)
    }

    /// Whether this, or anything inside it, is as wanted.
    fn has(&self, is_wanted: &dyn Fn(&Self) -> bool) -> bool {
        is_wanted(self) || self.items.iter().any(|item| item.has(is_wanted))
    }

    pub(crate) fn is_error(&self) -> bool {
        self.items
            .first()
            .is_some_and(|line| line.text == FLAGGED_ERROR || line.text.starts_with(ERROR_CODE))
    }

    /// Whether there is a reply that a saved answer would not allow, other than by its length.
    pub(crate) fn keeps_anything(&self) -> bool {
        let says_something = |item: &Self| item.form != Form::Any && item.text != ANY_TEXT;
        self.items.iter().any(says_something) || self.items.is_empty() && self.rest != Rest::Any
    }

    /// The ways in which a saved answer gives way to chance or to other data, beyond times, paths and UUIDs.
    pub(crate) fn looseness(&self) -> BTreeSet<&'static str> {
        let mut found: BTreeSet<_> = self.items.iter().flat_map(Self::looseness).collect();
        let texts = [self.key.as_deref().unwrap_or_default(), &self.text];
        found.extend(
            pattern::LOOSE.into_iter().filter(|mask| texts.iter().any(|text| text.contains(mask))),
        );
        found.extend((self.form == Form::Any).then_some(ANY_TEXT));
        found.extend((self.rest == Rest::Any || self.form == Form::Format1).then_some(Self::OPEN));
        found.extend((self.is_unordered && self.rest != Rest::Any).then_some("any order"));
        found
    }

    /// The looseness of a list whose length varies.
    pub(crate) const OPEN: &str = "...";

    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.has(&|part| {
            part.text.contains(text) || part.key.as_ref().is_some_and(|key| key.contains(text))
        })
    }

    pub(crate) fn replace(&mut self, old: &str, new: &str) {
        for text in self.key.iter_mut().chain([&mut self.text]) {
            *text = text.replace(old, new);
        }
        self.items.iter_mut().for_each(|item| item.replace(old, new));
    }

    /// The path to an item, as in `tasks[2].title`.
    fn path_to(path: &str, item: &Self, index: usize) -> String {
        match &item.key {
            Some(key) if path.is_empty() => key.clone(),
            Some(key) => format!("{path}.{key}"),
            None => format!("{path}[{index}]"),
        }
    }

    fn path_of_item(&self, path: &str, item: &Self, index: usize) -> String {
        if self.form == Form::Lines && item.key.is_none() {
            path.to_owned()
        } else {
            Self::path_to(path, item, index)
        }
    }
}

/// SDKs repeat the text as `structuredContent`, some inside a member such as `result`.
fn repeats(structured: &Value, text: &[Answer]) -> bool {
    let is_same = |value: &Value| {
        let mut items = Vec::new();
        let parts = value.as_array().filter(|parts| parts.len() == text.len()).map(Vec::as_slice);
        for part in parts.unwrap_or(std::slice::from_ref(value)) {
            add_text(&part.as_str().map_or_else(|| compact(part), str::to_owned), &mut items);
        }
        value.is_null() || items == text || text == [Answer::of_json(value)]
    };
    let only_member = structured
        .as_object()
        .filter(|members| members.len() == 1)
        .and_then(|one| one.values().next());
    is_same(structured) || only_member.is_some_and(is_same)
}

/// An object or an array that starts here and ends a line, with the place of its end.
fn json_at(text: &str, start: usize) -> Option<(Value, usize)> {
    let (value, length) =
        json::parse_start(Some(&text[start..]).filter(|json| json.starts_with(['{', '[']))?)?;
    let end = start + length;
    text[end..].lines().next().is_none_or(|line| line.trim().is_empty()).then_some((value, end))
}

fn add_text(mut text: &str, items: &mut Vec<Answer>) {
    while let Some(line) = text.split_inclusive('\n').next() {
        let json = line.find(['{', '[']).and_then(|start| Some((start, json_at(text, start)?)));
        let prose = json.as_ref().map_or(line, |(start, _)| &line[..*start]);
        if !prose.trim().is_empty() {
            let indent = &prose[..prose.len() - prose.trim_start_matches(' ').len()];
            items.push(Answer::leaf(Form::Line, &format!("{indent}{}", without_padding(prose))));
        }
        text = &text[json.as_ref().map_or(line.len(), |(_, (_, end))| *end)..];
        items.extend(json.map(|(_, (value, _))| Answer::of_json(&value)));
    }
}

/// The width of a table's columns follows what is in them.
fn without_padding(line: &str) -> String {
    let (mut plain, mut run) = (String::new(), (' ', 0));
    for letter in line.split_whitespace().collect::<Vec<_>>().join(" ").chars() {
        run = (letter, if letter == run.0 { run.1 + 1 } else { 1 });
        plain.extend((run.1 <= 3 || !"-=─".contains(letter)).then_some(letter));
    }
    plain
}
