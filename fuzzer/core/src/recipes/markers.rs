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
    /// Calls like `call` that differ in every field. There are none unless each makes a record of its own.
    pub records: Vec<Call>,
    /// The reads that show several of those records at once.
    pub listings: Vec<Call>,
    /// The calls that change one of them.
    pub changes: Vec<Call>,
    /// Those that remove one.
    pub removals: Vec<Call>,
    /// Whether making one changes a file in the scratch folder.
    pub is_on_disk: bool,
}

const KEYS: [&str; 8] = [
    "arguments",
    "accumulates",
    "readers",
    "records",
    "listings",
    "changes",
    "removals",
    "on-disk",
];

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
                "records" => markers.records = calls(&inner, value)?,
                "listings" => markers.listings = calls(&inner, value)?,
                "changes" => markers.changes = calls(&inner, value)?,
                "removals" => markers.removals = calls(&inner, value)?,
                "on-disk" => markers.is_on_disk = flag(&inner, value)?,
                _ => return Err(unknown_key(&format!("[{path}]"), key, &KEYS)),
            }
        }
        Ok(markers)
    }

    /// The lines below the table's heading.
    pub(super) fn to_toml(&self) -> String {
        let mut text = line("arguments", &self.call.arguments.clone().into());
        text.extend(self.accumulates.then(|| line("accumulates", &true.into())));
        text.extend(self.is_on_disk.then(|| line("on-disk", &true.into())));
        text += "readers = [\n";
        for Reader { call, shows } in &self.readers {
            text += &format!("  {{ {}, shows = {} }},\n", members_of(call), inline(&json!(shows)));
        }
        text += "]\n";
        let lists = [
            ("records", &self.records),
            ("listings", &self.listings),
            ("changes", &self.changes),
            ("removals", &self.removals),
        ];
        for (key, calls) in lists.into_iter().filter(|(_, calls)| !calls.is_empty()) {
            let lines: String =
                calls.iter().map(|call| format!("  {{ {} }},\n", members_of(call))).collect();
            text += &format!("{key} = [\n{lines}]\n");
        }
        text
    }

    /// The reads that show a record, each once.
    pub fn reads(&self) -> Vec<&Call> {
        let readers = self.readers.iter().map(|reader| &reader.call);
        readers.filter(|read| !self.listings.contains(read)).chain(&self.listings).collect()
    }

    /// Every call that it has.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        [&self.call]
            .into_iter()
            .chain(self.reads())
            .chain(&self.records)
            .chain(&self.changes)
            .chain(&self.removals)
    }
}

impl Reader {
    fn read(path: &str, entry: &Value) -> Result<Self, Error> {
        let shows = strings(&format!("{path}.shows"), &entry["shows"])?;
        Ok(Self {
            call: call_in(path, entry)?,
            shows: shows.into_iter().map(str::to_owned).collect(),
        })
    }
}

fn calls(path: &str, list: &Value) -> Result<Vec<Call>, Error> {
    tables(path, list, &["call", "arguments", "resource"])?
        .iter()
        .map(|entry| call_in(path, entry))
        .collect()
}

fn call_in(path: &str, entry: &Value) -> Result<Call, Error> {
    let text = |key: &str| string(&format!("{path}.{key}"), &entry[key]).map(str::to_owned);
    Ok(match (entry.get("resource"), entry.get("arguments")) {
        (Some(_), _) => Call::of_resource(text("resource")?),
        (None, None) => Call::new(&text("call")?, Map::new()),
        (None, Some(arguments)) => {
            Call::new(&text("call")?, table(&format!("{path}.arguments"), arguments)?.clone())
        }
    })
}

fn members_of(call: &Call) -> String {
    let [tool, arguments] = [json!(call.tool), json!(call.arguments)].map(|value| inline(&value));
    match call.uri() {
        Some(uri) => format!("resource = {}", inline(&json!(uri))),
        None if call.arguments.is_empty() => format!("call = {tool}"),
        None => format!("call = {tool}, arguments = {arguments}"),
    }
}
