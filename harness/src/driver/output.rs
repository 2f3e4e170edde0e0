//! What a step gave, and the values that references read from it.

use mcp_verdict_core::json;
use mcp_verdict_core::recipes::Match;
use serde_json::{Map, Value};

/// How many brackets in a text are tried as the start of its JSON.
const MOST_STARTS: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Output {
    pub(crate) text: String,
    /// In the order in which they are read: `structuredContent`, the JSON in the text, the groups of `match`.
    pub(crate) documents: Vec<Value>,
    /// The bytes of the file that the step made.
    contents: Option<Vec<u8>>,
}

impl Output {
    /// For a file or a folder, whose value is its path.
    pub(crate) fn of_path(path: String, contents: Option<Vec<u8>>) -> Self {
        Self { text: path, documents: Vec::new(), contents }
    }

    pub(crate) fn of_result(result: &Value, pattern: Option<&Match>) -> Self {
        let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
        let texts: Vec<_> = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
        let text = texts.join("\n");
        let structured = result.get("structuredContent").filter(|content| !content.is_null());
        let mut documents: Vec<_> = structured.cloned().into_iter().collect();
        documents.extend(texts.into_iter().filter_map(json_in));
        documents.extend(pattern.and_then(|pattern| groups(pattern, &text)));
        Self { text, documents, contents: None }
    }

    /// The first JSON of the result, or else its text.
    pub(crate) fn to_value(&self) -> Value {
        self.documents.first().cloned().unwrap_or_else(|| self.text.as_str().into())
    }

    /// `path` has a dot between its keys and indices. With none, it is the whole result.
    pub(crate) fn get(&self, path: &str) -> Option<Value> {
        if path.is_empty() {
            let is_all_json = self.text.is_empty() || self.text.starts_with(['{', '[']);
            return Some(match self.documents.first() {
                Some(document) if is_all_json => document.clone(),
                _ => self.text.trim().into(),
            });
        }
        if let (Some(contents), "base64") = (&self.contents, path) {
            return Some(data_encoding::BASE64.encode(contents).into());
        }
        let read = |document| {
            path.split('.').try_fold(document, |value: &Value, step| match value {
                Value::Array(items) => items.get(step.parse::<usize>().ok()?),
                other => other.get(step),
            })
        };
        self.documents.iter().find_map(read).cloned()
    }
}

/// The first object or array in a text, which may have words or a code fence around it.
fn json_in(text: &str) -> Option<Value> {
    text.match_indices(['{', '[']).take(MOST_STARTS).find_map(|(start, _)| {
        let (value, _) = json::parse_start(&text[start..])?;
        // In prose, `[1]` and `[ ]` are marks.
        let is_mark = |items: &Vec<Value>| items.iter().all(Value::is_number);
        (start == 0 || !value.as_array().is_some_and(is_mark)).then_some(value)
    })
}

fn groups(pattern: &Match, text: &str) -> Option<Value> {
    let mut found = pattern.regex.create_captures();
    pattern.regex.captures(text, &mut found);
    let names = found.group_info().pattern_names(found.pattern()?).flatten();
    let groups = names.filter_map(|name| {
        Some((name.to_owned(), text.get(found.get_group_by_name(name)?.range())?.into()))
    });
    Some(groups.collect::<Map<_, _>>().into())
}

#[cfg(test)]
mod tests {
    use mcp_verdict_core::recipes::Match;
    use regex_automata::meta::Regex;
    use serde_json::json;

    #[test]
    fn a_path_is_read_from_the_first_source_that_has_it() {
        let source = r"^Made \[(?<id>\d+)\] (?<kind>\w+)".to_owned();
        let pattern = Match { regex: Regex::new(&source).unwrap(), source };
        let text = "Made [3] task:\n```json\n{\"id\": 2, \"tags\": [{\"0\": true}]}\n```";
        let result =
            json!({"content": [{"type": "text", "text": text}], "structuredContent": {"id": 1}});
        let output = super::Output::of_result(&result, Some(&pattern));
        let read = ["id", "tags.0.0", "kind", "tags.1", "id.x"].map(|path| output.get(path));
        assert_eq!(read, [Some(json!(1)), Some(json!(true)), Some(json!("task")), None, None]);
        assert_eq!(output.get(""), Some(json!(text)));
    }
}
