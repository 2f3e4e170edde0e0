//! The table `[tools.NAME.markers]`: a call with unique words in its texts, and the reads that show them.

use serde_json::{Map, Value, json};

use super::read::tables;
use super::write::{inline, line};
use crate::Error;
use crate::settings::fields::{flag, string, strings, table, unknown_key};

/// What `learn` has found out about the texts that a tool stores.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Markers {
    /// A whole call, with `${unique}`, `${unique.1}` and so on in its texts.
    pub arguments: Map<String, Value>,
    /// Whether each such call adds to what the earlier ones stored, and replaces none of it.
    pub accumulates: bool,
    /// The reads that show a marker, with the most direct first.
    pub readers: Vec<Reader>,
}

/// One way to read back what a call has stored.
#[derive(Debug, Clone, PartialEq)]
pub struct Reader {
    /// What is read.
    pub source: Source,
    /// The JSON pointers to the arguments whose markers it shows.
    pub shows: Vec<String>,
}

/// A request that reads. Any text in it can hold references.
#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Call { tool: String, arguments: Map<String, Value> },
    Resource { uri: String },
}

impl Markers {
    pub(super) fn read(path: &str, value: &Value) -> Result<Self, Error> {
        let mut markers = Self::default();
        for (key, value) in table(path, value)? {
            let inner = format!("{path}.{key}");
            match key.as_str() {
                "arguments" => markers.arguments.clone_from(table(&inner, value)?),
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
        let mut text = line("arguments", &self.arguments.clone().into());
        text.extend(self.accumulates.then(|| line("accumulates", &true.into())));
        text += "readers = [\n";
        for Reader { source, shows } in &self.readers {
            let source = match source {
                Source::Call { tool, arguments } if arguments.is_empty() => {
                    format!("call = {}", inline(&json!(tool)))
                }
                Source::Call { tool, arguments } => {
                    format!(
                        "call = {}, arguments = {}",
                        inline(&json!(tool)),
                        inline(&json!(arguments))
                    )
                }
                Source::Resource { uri } => format!("resource = {}", inline(&json!(uri))),
            };
            text += &format!("  {{ {source}, shows = {} }},\n", inline(&json!(shows)));
        }
        text + "]\n"
    }
}

impl Reader {
    fn read(path: &str, entry: &Value) -> Result<Self, Error> {
        let text = |key: &str| string(&format!("{path}.{key}"), &entry[key]).map(str::to_owned);
        let source = match (entry.get("resource"), entry.get("arguments")) {
            (Some(_), _) => Source::Resource { uri: text("resource")? },
            (None, None) => Source::Call { tool: text("call")?, arguments: Map::new() },
            (None, Some(arguments)) => Source::Call {
                tool: text("call")?,
                arguments: table(&format!("{path}.arguments"), arguments)?.clone(),
            },
        };
        let shows = strings(&format!("{path}.shows"), &entry["shows"])?;
        Ok(Self { source, shows: shows.into_iter().map(str::to_owned).collect() })
    }
}

impl Source {
    /// Every text that can hold a reference.
    pub fn texts(&self) -> Vec<&str> {
        match self {
            Self::Call { arguments, .. } => super::Recipe::texts_of(arguments),
            Self::Resource { uri } => vec![uri],
        }
    }

    /// The tool, or the resource's URI.
    pub fn name(&self) -> &str {
        let (Self::Call { tool: name, .. } | Self::Resource { uri: name }) = self;
        name
    }
}
