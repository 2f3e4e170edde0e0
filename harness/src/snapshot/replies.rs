//! Reading and writing `verdict.replies`.
//!
//! The file has the calls as well as their answers, so that a test does not depend on what the planner makes.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use mcp_verdict_core::json::{self, compact};
use mcp_verdict_core::recipes::Call;
use mcp_verdict_core::test_name::tool_prefix;
use mcp_verdict_core::{files, test_name, text};
use mcp_verdict_fuzzer::Error;
use serde_json::Deserializer;

use super::answer::Answer;
use super::answer::AnswerReader;
use super::baseline::Baseline;

const FORMAT: &str = "# mcp-verdict replies, format ";
const NEWEST: u32 = 2;
const EXPLANATION: &str = "# Written by `learn` and `overwrite`. Review it, and commit it. A mask such as <date> stands for any date.";
const BASELINE: &str = "[the baseline]";
const REPEATED: &str = "as before";

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Replies {
    pub(crate) scripts: BTreeMap<Owner, Vec<Recorded>>,
    pub(crate) baseline: Baseline,
}

/// Whose replies a script has.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    Tool(String),
    /// A `[tests.NAME]`.
    Test(String),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Recorded {
    pub(crate) request: Request,
    pub(crate) answer: Answer,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Request {
    /// A call whose answer is not kept, such as one that gives a listing something to show.
    First(Call),
    /// A call to the tool itself, after its steps.
    Call(Call),
    /// A read of what the last of those has done.
    Then(Call),
    /// One more call after those steps, whose answer is not kept. If it makes a record, later lines are about that one.
    Also(Call),
    /// A listing, of whose answer only the records are kept that it shows.
    Which { call: Call, is_ordered: bool },
    /// A step of the user's test.
    Step(String),
}

impl Owner {
    pub(crate) fn test_name(&self) -> String {
        self.prefix() + "::replies"
    }

    /// The start of its tests' names.
    pub(crate) fn prefix(&self) -> String {
        match self {
            Self::Tool(tool) => tool_prefix(tool),
            Self::Test(test) => format!("tests::{}", test_name::word(test)),
        }
    }
}

/// A name is in quotes only if it has to be.
fn name(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"#".contains(&byte));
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
    pub(crate) fn call(&self) -> Option<&Call> {
        match self {
            Self::First(call)
            | Self::Call(call)
            | Self::Then(call)
            | Self::Also(call)
            | Self::Which { call, .. } => Some(call),
            Self::Step(_) => None,
        }
    }

    /// Whether it has steps and unique words of its own. Such calls are numbered from 1.
    pub(crate) fn starts_anew(&self) -> bool {
        matches!(self, Self::First(_) | Self::Call(_))
    }

    pub(crate) fn has_answer(&self) -> bool {
        !matches!(self, Self::First(_) | Self::Also(_))
    }

    pub(crate) fn to_line(&self) -> String {
        let json = |call: &Call| compact(&call.arguments.clone().into());
        let line = |word: &str, call: &Call| match call.uri() {
            Some(uri) => format!("{word} {}", name(uri)),
            None => format!("{word} {} {}", name(&call.tool), json(call)),
        };
        match self {
            Self::First(call) => line("first", call),
            Self::Call(call) => format!("call {}", json(call)),
            Self::Then(call) => line("then", call),
            Self::Also(call) => line("also", call),
            Self::Which { call, is_ordered } => {
                line(if *is_ordered { "order" } else { "which" }, call)
            }
            Self::Step(step) => format!("step {}", name(step)),
        }
    }

    fn of_line(line: &str, owner: &Owner) -> Option<Self> {
        // A number after the arguments is only there for the reader.
        let call = |tool: &str, json| {
            Some(Call::new(tool, json::parse_start(json)?.0.as_object()?.clone()))
        };
        let (word, rest) = line.split_once(' ')?;
        let named = || match split_name(rest)? {
            (uri, "") => Some(Call::of_resource(uri)),
            (tool, arguments) => call(&tool, arguments),
        };
        Some(match (word, split_name(rest)?, owner) {
            ("call", _, Owner::Tool(tool)) => Self::Call(call(tool, rest)?),
            ("first", _, Owner::Tool(_)) => Self::First(named()?),
            ("then", _, Owner::Tool(_)) => Self::Then(named()?),
            ("also", _, Owner::Tool(_)) => Self::Also(named()?),
            ("which" | "order", _, Owner::Tool(_)) => {
                Self::Which { call: named()?, is_ordered: word == "order" }
            }
            ("step", (step, ""), Owner::Test(_)) => Self::Step(step),
            _ => return None,
        })
    }
}

/// The last answer of the same tool, among these.
fn answer_before<'r>(earlier: &'r [Recorded], request: &Request) -> Option<&'r Answer> {
    let is_alike = |other: &&Recorded| {
        other.request.has_answer()
            && other.request.call().map(Call::name) == request.call().map(Call::name)
    };
    earlier.iter().rfind(is_alike).map(|other| &other.answer)
}

impl Replies {
    pub(crate) fn render(&self) -> String {
        let mut out = format!("{FORMAT}{NEWEST}\n{EXPLANATION}\n");
        for (owner, script) in &self.scripts {
            let _ = match owner {
                Owner::Tool(tool) => writeln!(out, "\n[{}]", name(tool)),
                Owner::Test(test) => writeln!(out, "\n[test {}]", name(test)),
            };
            let mut number = 0;
            for (index, Recorded { request, answer }) in script.iter().enumerate() {
                number += usize::from(request.starts_anew());
                let is_cited = request.starts_anew()
                    && script.iter().any(|any| any.answer.mentions(&format!("#{number}}}")));
                let _ = writeln!(
                    out,
                    "{}{}",
                    request.to_line(),
                    if is_cited { format!(" #{number}") } else { String::new() }
                );
                let lines = match answer.inner_lines() {
                    _ if !request.has_answer() => Vec::new(),
                    lines
                        if lines.len() > 1
                            && answer_before(&script[..index], request) == Some(answer) =>
                    {
                        vec![REPEATED.to_owned()]
                    }
                    lines => lines,
                };
                out.extend(lines.iter().map(|line| format!("    {line}\n")));
            }
        }
        match self.baseline.lines() {
            lines if lines.is_empty() => out,
            lines => format!("{out}\n{BASELINE}\n{}\n", lines.join("\n")),
        }
    }

    /// The file beside a tool list, if there is one. Errors name the file.
    pub(crate) fn read(tools_path: &Path) -> Result<Option<Self>, Error> {
        read_with(tools_path, Self::parse)
    }

    /// The same for a file that is to be replaced. A merge conflict is no reason to forget what was proven.
    pub(crate) fn read_our_side(tools_path: &Path) -> Result<Option<Self>, Error> {
        read_with(tools_path, |text| Self::parse(&text::our_side(text)))
    }

    /// Whether the file has a later format than ours, so that to replace it would lose what we cannot read.
    pub(crate) fn is_newer(tools_path: &Path) -> bool {
        let is_newer = |text: &str| Ok(format_of(text).is_some_and(|format| format > NEWEST));
        read_with(tools_path, is_newer) == Ok(Some(true))
    }

    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        if let Some(conflict) = text::merge_conflict(text) {
            return Err(conflict);
        }
        let is_format_1 = match format_of(text) {
            Some(format @ 1..=NEWEST) => format == 1,
            Some(1..) => return Err(Error::new("a newer mcp-verdict wrote it")),
            _ if text.trim().is_empty() => return Err(Error::new("it is empty")),
            _ => return Err(Error::new(format!("it does not start with `{FORMAT}{NEWEST}`"))),
        };
        let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
        let mut reader = FileReader { is_format_1, ..FileReader::default() };
        let end = ("[the end]", text.lines().count());
        for (line, number) in lines.filter(|(line, _)| !line.starts_with('#')).chain([end]) {
            let mistake = || {
                Error::new(format!(
                    "line {number} is no heading, request or part of an answer that fits there"
                ))
            };
            reader.add(line).ok_or_else(mistake)?;
        }
        Ok(reader.replies)
    }
}

fn read_with<T>(
    tools_path: &Path,
    parse: impl FnOnce(&str) -> Result<T, Error>,
) -> Result<Option<T>, Error> {
    let path = files::replies_path(tools_path);
    let parsed = files::read_if_present(&path)?.map(|bytes| parse(&text::decode(&bytes)?));
    parsed.transpose().map_err(|error| error.in_file(&path.display().to_string()))
}

fn format_of(text: &str) -> Option<u32> {
    text.trim_start().lines().next()?.strip_prefix(FORMAT)?.trim().parse().ok()
}

#[derive(Default)]
struct FileReader {
    replies: Replies,
    is_format_1: bool,
    /// `None` before the first heading, and in the baseline.
    owner: Option<Owner>,
    is_in_baseline: bool,
    /// The request whose answer is being read.
    open: Option<(Request, AnswerReader)>,
}

impl FileReader {
    fn add(&mut self, line: &str) -> Option<()> {
        let heading = line
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
            .filter(|name| !name.is_empty());
        let request = self.owner.as_ref().and_then(|owner| Request::of_line(line, owner));
        if heading.is_none() && request.is_none() && line != REPEATED {
            return match &mut self.open {
                Some((_, answer)) => answer.add(line, self.is_format_1),
                None => self.replies.baseline.add(Some(line).filter(|_| self.is_in_baseline)?),
            };
        }
        if let Some((request, answer)) = self.open.take() {
            let script = self.replies.scripts.entry(self.owner.clone()?).or_default();
            let answer = match request {
                _ if script.is_empty() && !request.starts_anew() && request.call().is_some() => {
                    return None;
                }
                _ if !request.has_answer() => Answer::NOT_KEPT,
                _ if line == REPEATED => answer_before(script, &request)?.clone(),
                _ => answer.finish()?,
            };
            script.push(Recorded { request, answer });
        }
        self.open = request.map(|request| (request, AnswerReader::new()));
        if let Some(heading) = heading {
            self.is_in_baseline = line == BASELINE;
            self.owner = match split_name(heading)? {
                (tool, "") => Some(Owner::Tool(tool)),
                (word, test) if word == "test" => Some(Owner::Test(split_name(test)?.0)),
                _ => None,
            };
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::{EXPLANATION, FORMAT, Replies};

    const BODY: &str = r##"["a b]"]
first add {} #1
call {"id":"x y"}
    | # [1]
    {
      "a\": b": [
        (in any order)
        "${unique#1}"
        <number>
        ... 3 more, digest 1:00c0ffee
      ]
      "c": text
        |   indented
      end
      "d": {}
      "e": <any>
    }
call {}
    as before
then "c\nd" {}
    ~ of format 1
    ...
then notes://${unique}
also add {"n":1}
order list {}
    | B A
which notes://all
    | none

[test mine]
step one
    null

[the baseline]
kinds effects replies
tool t 0000000a 0000000b
t::effects inconclusive
t::reads_back::a proven plain quotes
t::valid_full by-error
t::wrong_type::a accepted crashed
"##;

    #[test]
    fn what_is_written_reads_back_however_an_editor_saves_it() {
        let text = format!("{FORMAT}2\n{EXPLANATION}\n\n{BODY}");
        for saved in [text.clone(), text.replace('\n', " \r\n").replace("\n    ", "\n\t")] {
            assert_eq!(Replies::parse(&saved).unwrap().render(), text);
        }
    }

    #[test]
    fn a_broken_file_is_refused_with_the_line() {
        for (body, error) in [
            ("[t]\ncall {", "line 3"),
            ("| text", "line 2"),
            ("[t]\nthen a:b", "line 3"),
            ("[t]\ncall {}\n{\n[u]", "line 5"),
            ("[the baseline]\nt::a sound", "line 3"),
            (&format!("[t]\ncall {{}}\n{}", "[\n".repeat(9999)), "line 515"),
            ("<<<<<<< HEAD\n=======\n>>>>>>> theirs", "merge conflict"),
        ] {
            let found = Replies::parse(&format!("{FORMAT}2\n{body}")).unwrap_err().to_string();
            assert!(found.contains(error), "{found}");
        }
        for (text, error) in
            [(" \n", "it is empty"), ("[t]", "does not start"), (&format!("{FORMAT}3"), "a newer")]
        {
            assert!(Replies::parse(text).unwrap_err().to_string().contains(error), "{text}");
        }
    }
}
