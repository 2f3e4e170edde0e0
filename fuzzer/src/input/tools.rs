//! Reading a saved `tools/list`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{Error, json, text};

/// The tools that a server advertises, sorted by name.
#[derive(Debug, Clone, PartialEq)]
pub struct Tools {
    pub(crate) definitions: BTreeMap<String, Value>,
    is_one_page: bool,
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
        Self::from_value(serde_json::from_str(&text).map_err(|error| syntax_error(&error))?)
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
            return Err(Error::new("the tool list is empty, so there is nothing to test"));
        }
        let mut definitions = BTreeMap::new();
        for (index, entry) in entries.into_iter().enumerate() {
            let place = format!("{place}/{index}");
            let (name, definition) = read_tool(entry, &place)?;
            if definitions.insert(name.clone(), definition).is_some() {
                return Err(Error::new(format!("duplicate tool name `{name}` at {place}")));
            }
        }
        Ok(Self { definitions, is_one_page })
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

    /// Whether the tool says that it destroys things. A tool that says nothing is taken not to.
    #[doc(hidden)]
    pub fn is_destructive(&self, name: &str) -> bool {
        let hint = |hint: &str| {
            self.definition(name).is_some_and(|tool| tool["annotations"][hint] == true)
        };
        hint("destructiveHint") && !hint("readOnlyHint")
    }

    /// The text of a `tools.json`.
    #[doc(hidden)]
    pub fn to_json(&self) -> String {
        json::pretty(&json!({"tools": self.definitions.values().collect::<Vec<_>>()}))
    }

    pub(crate) fn schemas(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.definitions.iter().map(|(name, tool)| (name.as_str(), &tool["inputSchema"]))
    }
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

fn read_tool(entry: Value, place: &str) -> Result<(String, Value), Error> {
    let Value::Object(mut tool) = entry else {
        return Err(Error::new(format!("the tool at {place} is not an object")));
    };
    let Some(name) = tool.get("name").and_then(Value::as_str).map(str::to_owned) else {
        return Err(Error::new(format!("the tool at {place} has no `name` string")));
    };
    // The Python SDK dumps its field names unless it is asked for the aliases.
    for (field, alias) in [("input_schema", "inputSchema"), ("output_schema", "outputSchema")] {
        if let Some(schema) = tool.remove(field) {
            tool.entry(alias).or_insert(schema);
        }
    }
    if !tool.get("inputSchema").is_some_and(Value::is_object) {
        return Err(Error::new(format!(
            "the tool `{name}` at {place} has no `inputSchema` object"
        )));
    }
    Ok((name, Value::Object(tool)))
}
