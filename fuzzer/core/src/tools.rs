//! Reading a saved `tools/list`.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::{Error, json, text};

/// The tools that a server advertises, sorted by name.
#[derive(Debug, Clone, PartialEq)]
pub struct Tools {
    #[doc(hidden)]
    pub definitions: BTreeMap<String, Value>,
    is_one_page: bool,
    /// Why each entry of a server's own list that is not here could not be used.
    left_out: Vec<Error>,
}

impl Tools {
    /// Reads `{"tools": [...]}`, a bare array of tools, or a whole JSON-RPC response.
    ///
    /// The bytes are UTF-8, or UTF-16 with a byte-order mark.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let text = text::decode(bytes.as_ref())?;
        if text.trim().is_empty() {
            return Err(Error::new("the file is empty"));
        }
        let explain = |error| text::merge_conflict(&text).unwrap_or_else(|| syntax_error(&error));
        Self::from_value(json::parse(&text).map_err(explain)?)
    }

    #[doc(hidden)]
    pub fn from_value(mut document: Value) -> Result<Self, Error> {
        json::normalize(&mut document)?;
        let (place, list) = locate(&document)?;
        let is_one_page = list["nextCursor"].is_string();
        let Some(Value::Array(entries)) = document.pointer_mut(place).map(Value::take) else {
            return Err(Error::new(format!("`{place}` is not an array")));
        };
        if entries.is_empty() {
            return Err(empty());
        }
        let mut definitions = BTreeMap::new();
        for (index, entry) in entries.into_iter().enumerate() {
            let place = format!("{place}/{index}");
            let (name, definition) = read_tool(entry, &place)?;
            if definitions.insert(name.clone(), definition).is_some() {
                return Err(duplicate(&name, &place));
            }
        }
        Ok(Self { definitions, is_one_page, left_out: Vec::new() })
    }

    /// Takes the entries of a live `tools/list`. One that cannot be used costs only itself.
    #[doc(hidden)]
    pub fn of_server(entries: Vec<Value>) -> Result<Self, Error> {
        let mut tools =
            Self { definitions: BTreeMap::new(), is_one_page: false, left_out: Vec::new() };
        for (index, mut entry) in entries.into_iter().enumerate() {
            let place = format!("/tools/{index}");
            match json::normalize(&mut entry).and_then(|()| read_tool(entry, &place)) {
                Ok((name, definition)) => {
                    let is_new = !tools.definitions.contains_key(&name);
                    if !is_new {
                        tools.left_out.push(duplicate(&name, &place));
                    }
                    // Which of two the server runs is not known, so one that may write counts.
                    if is_new || tools.is_read_only(&name) && !is_read_only(&definition) {
                        tools.definitions.insert(name, definition);
                    }
                }
                Err(error) => tools.left_out.push(error),
            }
        }
        if tools.definitions.is_empty() {
            Err(tools.left_out.pop().unwrap_or_else(empty))
        } else {
            Ok(tools)
        }
    }

    #[doc(hidden)]
    pub fn left_out(&self) -> &[Error] {
        &self.left_out
    }

    /// What is suspect about a list that could still be read.
    pub fn warnings(&self) -> Vec<String> {
        let warning = "the list still has a `nextCursor`, so it is one page and later tools are missing; \
                       `mcp-verdict capture` saves every page";
        self.is_one_page.then(|| warning.to_owned()).into_iter().collect()
    }

    /// The entry of one tool, with its schema under `inputSchema`.
    #[doc(hidden)]
    pub fn definition(&self, name: &str) -> Option<&Value> {
        self.definitions.get(name)
    }

    #[doc(hidden)]
    pub fn is_read_only(&self, name: &str) -> bool {
        self.definition(name).is_some_and(is_read_only)
    }

    /// The text of a `tools.json`.
    #[doc(hidden)]
    pub fn to_json(&self) -> String {
        json::pretty(&json!({"tools": self.definitions.values().collect::<Vec<_>>()}))
    }

    #[doc(hidden)]
    pub fn schemas(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.definitions.iter().map(|(name, tool)| (name.as_str(), &tool["inputSchema"]))
    }
}

fn is_read_only(tool: &Value) -> bool {
    tool["annotations"]["readOnlyHint"] == true
}

fn empty() -> Error {
    Error::new("the tool list is empty, so there is nothing to test")
}

fn duplicate(name: &str, place: &str) -> Error {
    Error::new(format!("duplicate tool name `{name}` at {place}"))
}

fn syntax_error(error: &serde_json::Error) -> Error {
    let message = error.to_string();
    Error::new(match message.strip_prefix("recursion limit exceeded") {
        Some(place) => format!("the JSON is nested deeper than the limit of 127 levels{place}"),
        None => format!("invalid JSON: {message}"),
    })
}

/// The pointer to the array of tools, and the value that holds it.
fn locate(document: &Value) -> Result<(&'static str, &Value), Error> {
    if document.is_array() {
        Ok(("", document))
    } else if document.get("tools").is_some() {
        Ok(("/tools", document))
    } else if document["result"].get("tools").is_some() {
        Ok(("/result/tools", &document["result"]))
    } else if let Some(error) = document.get("error") {
        let error = text::excerpt(&json::compact(error), 300);
        Err(Error::new(format!("this is a saved error response, not a tool list: {error}")))
    } else {
        Err(Error::new(
            "no tool list here: expected {\"tools\": [...]}, an array of tools, or a `tools/list` response",
        ))
    }
}

/// The Python SDK dumps its field names unless it is asked for the aliases.
fn use_aliases(fields: &mut Map<String, Value>) {
    for (field, alias) in [
        ("input_schema", "inputSchema"),
        ("output_schema", "outputSchema"),
        ("destructive_hint", "destructiveHint"),
        ("read_only_hint", "readOnlyHint"),
        ("idempotent_hint", "idempotentHint"),
        ("open_world_hint", "openWorldHint"),
        ("task_support", "taskSupport"),
    ] {
        if let Some(value) = fields.remove(field) {
            fields.entry(alias).or_insert(value);
        }
    }
}

fn read_tool(entry: Value, place: &str) -> Result<(String, Value), Error> {
    let Value::Object(mut tool) = entry else {
        return Err(Error::new(format!("the tool at {place} is not an object")));
    };
    let Some(name) = tool.get("name").and_then(Value::as_str).map(str::to_owned) else {
        return Err(Error::new(format!("the tool at {place} has no `name` string")));
    };
    use_aliases(&mut tool);
    for part in ["annotations", "execution"] {
        if let Some(Value::Object(part)) = tool.get_mut(part) {
            use_aliases(part);
        }
    }
    if !tool.get("inputSchema").is_some_and(Value::is_object) {
        let other = ["parameters", "arguments"].into_iter().find(|key| tool.contains_key(*key));
        let hint = other.map(|key| {
            format!(", but `{key}`, so this is no `tools/list`; `mcp-verdict capture` saves one")
        });
        let hint = hint.unwrap_or_default();
        return Err(Error::new(format!(
            "the tool `{name}` at {place} has no `inputSchema` object{hint}"
        )));
    }
    Ok((name, Value::Object(tool)))
}
