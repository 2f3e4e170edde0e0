//! The findings of `lint` as SARIF 2.1.0, which code scanning shows at their lines.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use mcp_verdict_core::json::{pointer, pretty};
use mcp_verdict_fuzzer::{Finding, LintReport};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Deserializer, Value, json};

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');

/// `text` is that of the tool list at `path`.
pub(crate) fn render(report: &LintReport, path: &Path, text: &str) -> String {
    let (lines, tools) = (lines_by_pointer(text), tool_pointers(text));
    let path = from_root(path).unwrap_or(path.to_owned());
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let uri = utf8_percent_encode(path.trim_start_matches("./"), ESCAPED_IN_PATHS).to_string();
    let result = |finding: &Finding| {
        let line = line_of(finding, &tools[finding.tool()], &lines);
        let place = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line}});
        let message = format!(
            "{} {}: {}. Fix: {}.",
            finding.tool(),
            finding.place(),
            finding.message(),
            finding.fix()
        );
        json!({
            "ruleId": finding.name(),
            "level": if finding.is_error() { "error" } else { "warning" },
            // Brackets would be read as a link, and braces as a placeholder.
            "message": {"text": message.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")},
            "locations": [{"physicalLocation": place}],
        })
    };
    let fixes: BTreeMap<_, _> =
        report.findings.iter().map(|finding| (finding.name(), finding.fix())).collect();
    let rules: Value =
        fixes.iter().map(|(name, fix)| json!({"id": name, "help": {"text": fix}})).collect();
    let driver =
        json!({"name": "mcp-verdict", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let results: Value = report.findings.iter().map(result).collect();
    pretty(&json!({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}))
}

/// Code scanning counts a path from the root of its repository.
fn from_root(path: &Path) -> Option<PathBuf> {
    let file = path.canonicalize().ok()?;
    let root = file.ancestors().find(|folder| folder.join(".git").exists())?;
    file.strip_prefix(root).ok().map(Path::to_owned)
}

/// The line of the place, or else of the nearest value around it that the file has.
fn line_of(finding: &Finding, tool: &str, lines: &HashMap<String, usize>) -> usize {
    let has_alias = !lines.contains_key(&pointer(tool, "inputSchema"));
    let input = if has_alias { "/input_schema" } else { "/inputSchema" };
    let place = finding
        .place()
        .strip_prefix('#')
        .map_or(finding.place().to_owned(), |below| input.to_owned() + below);
    let whole = format!("{tool}{place}");
    let mut around = std::iter::successors(Some(&*whole), |inner| Some(inner.rsplit_once('/')?.0));
    around.find_map(|pointer| lines.get(pointer).copied()).unwrap_or(1)
}

/// By name, the pointer to each tool.
fn tool_pointers(text: &str) -> HashMap<String, String> {
    let document: Value = serde_json::from_str(text).unwrap_or_default();
    let lists = ["/result/tools", "/tools", ""].into_iter();
    let lists = lists.filter_map(|list| Some((list, document.pointer(list)?.as_array()?)));
    let entries = lists.flat_map(|(list, tools)| {
        tools.iter().enumerate().map(move |(nth, tool)| (list, nth, tool))
    });
    entries
        .filter_map(|(list, nth, tool)| {
            Some((tool["name"].as_str()?.to_owned(), format!("{list}/{nth}")))
        })
        .collect()
}

/// The line on which each value of a valid JSON text starts. serde_json keeps no positions.
fn lines_by_pointer(text: &str) -> HashMap<String, usize> {
    // Each open container has its pointer, and for an array the number of its items so far.
    let mut open: Vec<(String, Option<usize>)> = Vec::new();
    let (mut lines, mut line, mut key, mut rest) = (HashMap::new(), 1, None::<String>, text);
    while let Some(first) = rest.chars().next() {
        let mut length = 1;
        match first {
            '\n' => line += 1,
            '\r' if !rest.starts_with("\r\n") => line += 1,
            '}' | ']' => drop(open.pop()),
            ' ' | '\t' | '\r' | ',' | ':' => {}
            _ => {
                let mut scalars = Deserializer::from_str(rest).into_iter::<Value>();
                let scalar = (!"{[".contains(first)).then(|| scalars.next()?.ok()).flatten();
                length = scalars.byte_offset().max(1);
                let own = match (open.last_mut(), key.take()) {
                    (None, _) => Some(String::new()),
                    (Some((array, Some(items))), _) => {
                        Some(format!("{array}/{}", std::mem::replace(items, *items + 1)))
                    }
                    (Some((object, None)), Some(key)) => Some(pointer(object, &key)),
                    (Some(_), None) => None,
                };
                match own {
                    Some(own) => {
                        lines.insert(own.clone(), line);
                        open.extend(scalar.is_none().then_some((own, (first == '[').then_some(0))));
                    }
                    None => key = scalar.and_then(|name| name.as_str().map(str::to_owned)),
                }
            }
        }
        rest = &rest[length..];
    }
    lines
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_value_has_the_line_on_which_it_starts() {
        let lines =
            super::lines_by_pointer("{\"a/b\": [1,\r\n \"é]\\\"\",\n {\"c\":\n null}], \"d\": {}}");
        let found =
            ["", "/a~1b/0", "/a~1b/1", "/a~1b/2", "/a~1b/2/c", "/d"].map(|pointer| lines[pointer]);
        assert_eq!((found, lines.len()), ([1, 1, 2, 3, 4, 4], 7));
    }
}
