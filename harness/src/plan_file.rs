//! `verdict.plan`: the plan as people review it, a line per case.

use std::collections::HashSet;
use std::fmt::Write;

use mcp_verdict_fuzzer::internal;
use serde_json::Value;

use crate::table::Tool;

const HEADER: &str = "# mcp-verdict plan, format ";
const FORMAT: &str = "1";
const LONGEST_STRING: usize = 100;
const MOST_PARTS: usize = 40;
const SHOWN_DIFFERENCES: usize = 60;

pub(crate) fn render(tools: &[Tool]) -> String {
    let mut text = format!(
        "{HEADER}{FORMAT}\n# Written by `MCP_VERDICT=overwrite cargo test`. Each line: test, verdict, arguments.\n"
    );
    for tool in tools {
        let prefix = internal::tool_prefix(tool.name);
        text.push('\n');
        if let Some(problem) = tool.problem {
            let _ = writeln!(text, "{prefix}::schema fails: {}", internal::printable(problem));
        }
        for case in tool.cases {
            let _ = writeln!(
                text,
                "{} {} {}",
                case.name,
                case.expected,
                case.arguments.map_or("(omitted)".into(), shortened)
            );
        }
        for (schema_path, reason) in tool.untested {
            let _ = writeln!(
                text,
                "{prefix} untested #{}: {}",
                internal::printable(schema_path),
                internal::printable(reason)
            );
        }
    }
    text
}

fn shortened(arguments: &str) -> String {
    if arguments.len() <= LONGEST_STRING {
        return arguments.to_owned();
    }
    serde_json::from_str(arguments)
        .map_or_else(|_| arguments.to_owned(), |value| internal::compact(&shorten(value)))
}

fn shorten(value: Value) -> Value {
    let (size, unit, limit) = match &value {
        Value::String(text) => (text.chars().count(), "characters", LONGEST_STRING),
        Value::Array(items) => (items.len(), "items", MOST_PARTS),
        Value::Object(members) => (members.len(), "properties", MOST_PARTS),
        _ => return value,
    };
    match value {
        _ if size > limit => format!(
            "<{size} {unit}, digest {:016x}>",
            internal::digest(internal::compact(&value).as_bytes())
        )
        .into(),
        Value::Array(items) => items.into_iter().map(shorten).collect(),
        Value::Object(members) => {
            members.into_iter().map(|(key, member)| (key, shorten(member))).collect()
        }
        short => short,
    }
}

/// The lines that differ, marked `-` and `+`, or `None` if none do. Comments, blank lines and line
/// ends do not count. Each line starts with its test's name, so sorting brings the pairs together.
pub(crate) fn difference(saved: &str, current: &str) -> Result<Option<String>, String> {
    match saved
        .trim_start()
        .lines()
        .next()
        .and_then(|line| line.strip_prefix(HEADER))
        .map(str::trim)
    {
        Some(FORMAT) => {}
        Some(other) => {
            return Err(format!(
                "has format {}, and this version of mcp-verdict knows only {FORMAT}",
                internal::excerpt(other, 20)
            ));
        }
        None => return Err(format!("does not start with `{HEADER}{FORMAT}`")),
    }
    let [saved, current] = [saved, current].map(|text| {
        text.lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .collect::<HashSet<_>>()
    });
    let removed = saved.difference(&current).map(|line| (0, *line));
    let mut changed: Vec<_> =
        removed.chain(current.difference(&saved).map(|line| (1, *line))).collect();
    changed.sort_by_key(|&(side, line)| (line.split(' ').next(), side, line));
    let mut shown: Vec<_> = changed
        .iter()
        .take(SHOWN_DIFFERENCES)
        .map(|&(side, line)| format!("{} {}", ["-", "+"][side], internal::excerpt(line, 300)))
        .collect();
    if changed.len() > SHOWN_DIFFERENCES {
        shown.push(format!("and {} more lines", changed.len() - SHOWN_DIFFERENCES));
    }
    Ok((!shown.is_empty()).then(|| shown.join("\n")))
}
