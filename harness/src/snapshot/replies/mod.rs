//! Reading and writing `verdict.replies`.
//!
//! The file has the calls as well as their answers, so that a test does not depend on what the planner makes.

mod answer;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::Source;
use mcp_verdict_core::{files, text};
use mcp_verdict_fuzzer::Error;
use serde_json::{Deserializer, Map, Value};

pub(crate) use self::answer::{ANY, Answer, Difference, Rest, join_masks, tokens};

const FORMAT: &str = "# mcp-verdict replies, format 1";
const EXPLANATION: &str = "# Written by `learn` and `overwrite`. Review it, and commit it. <*> is any text, and ... any more lines.";
const INDENT: &str = "    ";

/// The recorded requests of each tool, by its name.
pub(crate) type Replies = BTreeMap<String, Vec<Recorded>>;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Recorded {
    pub(crate) request: Request,
    pub(crate) answer: Answer,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Request {
    /// A call to another tool, so that there is something to read. Its answer is not kept.
    First { tool: String, arguments: Map<String, Value> },
    /// A call to the tool itself, after its steps.
    Call(Map<String, Value>),
    /// A read of what the last call has done.
    Then(Source),
}

/// A name is in quotes only if it has to be.
fn name(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"');
    if is_plain { text.to_owned() } else { compact(&text.into()) }
}

/// Splits a name from what follows it.
fn split_name(text: &str) -> Option<(String, &str)> {
    if !text.starts_with('"') {
        let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
        return Some((name.to_owned(), rest));
    }
    let mut stream = Deserializer::from_str(text).into_iter();
    Some((stream.next()?.ok()?, &text[stream.byte_offset()..]))
}

impl Request {
    pub(crate) fn to_line(&self) -> String {
        let json = |arguments: &Map<String, Value>| compact(&arguments.clone().into());
        match self {
            Self::First { tool, arguments } => format!("first {} {}", name(tool), json(arguments)),
            Self::Call(arguments) => format!("call {}", json(arguments)),
            Self::Then(Source::Call { tool, arguments }) => {
                format!("then {} {}", name(tool), json(arguments))
            }
            Self::Then(Source::Resource { uri }) => format!("then {}", name(uri)),
        }
    }

    fn of_line(line: &str) -> Option<Self> {
        let json = |text: &str| serde_json::from_str(text).ok();
        let (word, rest) = line.split_once(' ')?;
        Some(match (word, split_name(rest)?) {
            ("call", _) => Self::Call(json(rest)?),
            ("first", (tool, arguments)) => Self::First { tool, arguments: json(arguments)? },
            ("then", (uri, "")) => Self::Then(Source::Resource { uri }),
            ("then", (tool, arguments)) => {
                Self::Then(Source::Call { tool, arguments: json(arguments)? })
            }
            _ => return None,
        })
    }
}

impl Rest {
    pub(crate) fn to_line(self) -> Option<String> {
        match self {
            Self::Nothing => None,
            Self::Digest(lines, digest) => Some(format!("... {lines} more, digest {digest:08x}")),
            Self::Unknown => Some("...".to_owned()),
        }
    }

    fn of_line(line: &str) -> Option<Self> {
        let Some(rest) = line.strip_prefix("... ") else {
            return (line == "...").then_some(Self::Unknown);
        };
        let (lines, digest) = rest.split_once(" more, digest ")?;
        Some(Self::Digest(lines.parse().ok()?, u32::from_str_radix(digest, 16).ok()?))
    }
}

pub(crate) fn render(replies: &Replies) -> String {
    let mut out = format!("{FORMAT}\n{EXPLANATION}\n");
    for (tool, requests) in replies {
        let _ = writeln!(out, "\n[{}]", name(tool));
        for Recorded { request, answer } in requests {
            let _ = writeln!(out, "{}", request.to_line());
            if !matches!(request, Request::First { .. }) {
                out.extend(answer.lines.iter().map(|line| format!("{INDENT}| {line}\n")));
                out.extend(answer.rest.to_line().map(|line| format!("{INDENT}{line}\n")));
            }
        }
    }
    out
}

/// The file beside a tool list. Without one, there are no replies. Errors name the file.
pub(crate) fn read(tools_path: &Path) -> Result<Replies, Error> {
    let path = files::replies_path(tools_path);
    let Some(bytes) = files::read_if_present(&path)? else { return Ok(Replies::new()) };
    text::decode(&bytes)
        .and_then(|text| parse(&text))
        .map_err(|error| error.in_file(&path.display().to_string()))
}

fn parse(text: &str) -> Result<Replies, Error> {
    if let Some(conflict) = text::merge_conflict(text) {
        return Err(conflict);
    }
    let mut lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
    if lines.next().is_none_or(|(first, _)| first != FORMAT) {
        return Err(Error::new(format!(
            "it does not start with `{FORMAT}`, so a newer mcp-verdict may have written it"
        )));
    }
    let mut tools = Vec::new();
    for (line, number) in lines.filter(|(line, _)| !line.starts_with('#')) {
        add_line(&mut tools, line).ok_or_else(|| {
            Error::new(format!("line {number} is no tool, request or part of an answer"))
        })?;
    }
    Ok(tools.into_iter().filter(|(_, requests)| !requests.is_empty()).collect())
}

fn add_line(tools: &mut Vec<(String, Vec<Recorded>)>, line: &str) -> Option<()> {
    if let Some(heading) = line.strip_prefix('[') {
        tools.push((split_name(heading.strip_suffix(']')?)?.0, Vec::new()));
        return Some(());
    }
    let (_, requests) = tools.last_mut()?;
    if let Some(text) = line.strip_prefix("| ") {
        requests.last_mut()?.answer.lines.push(text.to_owned());
    } else if let Some(rest) = Rest::of_line(line) {
        requests.last_mut()?.answer.rest = rest;
    } else {
        let request = Request::of_line(line)?;
        let answer = match request {
            Request::Then(_) if requests.is_empty() => return None,
            Request::First { .. } => Answer::UNKNOWN,
            _ => Answer::default(),
        };
        requests.push(Recorded { request, answer });
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::{EXPLANATION, FORMAT, parse, render};

    #[test]
    fn what_is_written_reads_back_however_an_editor_saves_it() {
        let body = "[\"a b]\"]\nfirst add {}\ncall {\"id\":\"x y\"}\n    | # [1]\n    | ...\n    ... 3 more, digest 00c0ffee\n\
                    then \"c\\nd\" {}\n    ...\nthen notes://${unique}\n";
        let text = format!("{FORMAT}\n{EXPLANATION}\n\n{body}");
        for saved in [text.clone(), text.replace('\n', " \r\n").replace("    ", "\t")] {
            assert_eq!(render(&parse(&saved).unwrap()), text);
        }
    }

    #[test]
    fn a_broken_file_is_refused_with_the_line() {
        for (body, error) in [
            ("[t]\ncall {", "line 3"),
            ("| text", "line 2"),
            ("[t]\nthen a:b", "line 3"),
            ("<<<<<<< HEAD\n=======\n>>>>>>> theirs", "merge conflict"),
        ] {
            assert!(
                parse(&format!("{FORMAT}\n{body}")).unwrap_err().to_string().contains(error),
                "{body}"
            );
        }
    }
}
