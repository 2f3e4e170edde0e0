//! The table `[tools.NAME.markers]`: a call with unique words in its texts, and the reads that show them.

use serde_json::{Map, Value, json};

use super::Call;
use super::read::tables;
use super::write::{inline, line};
use crate::Error;
use crate::settings::fields::{flag, string, strings, table, unknown_key};

/// What `learn` has found out about the texts that a tool stores.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Markers {
    /// A whole call, with `${unique}`, `${unique.1}` and so on in its texts.
    pub call: Call,
    /// Whether each such call adds to what the earlier ones stored, and replaces none of it.
    pub accumulates: bool,
    /// The reads that show a marker, with the most direct first.
    pub readers: Vec<Reader>,
}

/// One way to read back what a call has stored.
#[derive(Debug, Clone, PartialEq)]
pub struct Reader {
    /// What is read.
    pub call: Call,
    /// The JSON pointers to the arguments whose markers it shows.
    pub shows: Vec<String>,
}

impl Markers {
    pub(super) fn read(tool: &str, path: &str, value: &Value) -> Result<Self, Error> {
        let mut markers = Self { call: Call::new(tool, Map::new()), ..Self::default() };
        for (key, value) in table(path, value)? {
            let inner = format!("{path}.{key}");
            match key.as_str() {
                "arguments" => markers.call.arguments.clone_from(table(&inner, value)?),
                "accumulates" => markers.accumulates = flag(&inner, value)?,
                "readers" => {
                    for entry in tables(&inner, value, &["call", "arguments", "resource", "shows"])?
                    {
                        markers.readers.push(Reader::read(&inner, entry)?);
                    }
                }
                _ => {
                    return Err(unknown_key(
                        &format!("[{path}]"),
                        key,
                        &["arguments", "accumulates", "readers"],
                    ));
                }
            }
        }
        Ok(markers)
    }

    /// The lines below the table's heading.
    pub(super) fn to_toml(&self) -> String {
        let mut text = line("arguments", &self.call.arguments.clone().into());
        text.extend(self.accumulates.then(|| line("accumulates", &true.into())));
        text += "readers = [\n";
        for Reader { call, shows } in &self.readers {
            let [tool, arguments] =
                [json!(call.tool), json!(call.arguments)].map(|value| inline(&value));
            let source = match call.uri() {
                Some(uri) => format!("resource = {}", inline(&json!(uri))),
                None if call.arguments.is_empty() => format!("call = {tool}"),
                None => format!("call = {tool}, arguments = {arguments}"),
            };
            text += &format!("  {{ {source}, shows = {} }},\n", inline(&json!(shows)));
        }
        text + "]\n"
    }
}

impl Reader {
    fn read(path: &str, entry: &Value) -> Result<Self, Error> {
        let text = |key: &str| string(&format!("{path}.{key}"), &entry[key]).map(str::to_owned);
        let call = match (entry.get("resource"), entry.get("arguments")) {
            (Some(_), _) => Call::of_resource(text("resource")?),
            (None, None) => Call::new(&text("call")?, Map::new()),
            (None, Some(arguments)) => {
                Call::new(&text("call")?, table(&format!("{path}.arguments"), arguments)?.clone())
            }
        };
        let shows = strings(&format!("{path}.shows"), &entry["shows"])?;
        Ok(Self { call, shows: shows.into_iter().map(str::to_owned).collect() })
    }
}
