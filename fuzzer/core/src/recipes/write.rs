//! Recipes as the TOML that `read` takes.

use std::fmt::Write;

use serde_json::{Map, Value, json};

use super::{Action, Call, Expectation, Recipe, Recipes, Routes, Step};
use crate::json::{compact, sorted, write_string};

const HEADER: &str = "\
# Written by `mcp-verdict learn`: a working call for each tool, and the steps that prepare it.
# Commit it. Make changes in verdict.toml, which wins over this file.
";

impl Recipes {
    /// The text of a `verdict.learned.toml`.
    pub fn to_toml(&self) -> String {
        let mut text = HEADER.to_owned();
        text.extend(self.has_replies.then(|| line("has-replies", &true.into())));
        if let Some(connect) = self.connect.as_ref().filter(|steps| !steps.is_empty()) {
            let _ = write!(text, "\n{}", line("connect", &connect.clone().into()));
        }
        text.extend(of_arguments(&self.arguments).map(|line| format!("\n{line}")));
        if !self.ignored_requests.is_empty() {
            text += &line("ignored-requests", &self.ignored_requests.clone().into());
        }
        text.extend(
            (!self.start_files.is_empty()).then(|| line("start-files", &json!(self.start_files))),
        );
        text += &of_routes("backend", &self.backend);
        for (name, step) in &self.steps {
            let _ = write!(text, "\n[steps.{}]\n{}", key(name), of_step(step));
        }
        // An empty table says that the tool has worked with the planner's values.
        for (tool, recipe) in &self.tools {
            let _ = write!(text, "\n{}", recipe.to_toml(tool));
        }
        for (name, steps) in &self.tests {
            let _ =
                write!(text, "\n[tests.{}]\n{}", key(name), line("steps", &steps.clone().into()));
        }
        text
    }
}

impl Recipe {
    /// The table `[tools.NAME]`.
    pub fn to_toml(&self, tool: &str) -> String {
        let mut text = format!("[tools.{}]\n", key(tool));
        text.extend(self.needs.clone().map(|needs| line("needs", &needs.into())));
        text.extend(of_arguments(&self.arguments));
        text.extend(self.unadvertised.as_ref().map(|rules| line("unadvertised", rules)));
        text.extend(self.is_partial.then(|| line("partial", &true.into())));
        text.extend(self.is_idle.then(|| line("idle", &true.into())));
        text.extend((!self.in_url.is_empty()).then(|| line("in-url", &self.in_url.clone().into())));
        if !self.faulty_calls.is_empty() {
            text += "faulty-calls = [\n";
            for Call { arguments, needs, .. } in &self.faulty_calls {
                let call = json!({"arguments": arguments, "needs": needs.as_ref().filter(|steps| !steps.is_empty())});
                let _ = writeln!(text, "  {},", inline(&call));
            }
            text += "]\n";
        }
        if let Some(markers) = &self.markers {
            let _ = write!(text, "\n[tools.{}.markers]\n{}", key(tool), markers.to_toml());
        }
        text + &of_routes(&format!("tools.{}.backend", key(tool)), &self.backend)
    }
}

fn of_step(step: &Step) -> String {
    let string = |key, text: &str| line(key, &text.into());
    let mut lines = match &step.action {
        Action::File { path, text } => string("file", path) + &string("text", text),
        Action::Sample { path, format } => string("file", path) + &string("sample", format.name()),
        Action::Folder { path } => string("folder", path),
        Action::Call { call: Call { tool, arguments, .. }, pattern } => {
            let mut lines = string("call", tool);
            lines.extend(of_arguments(arguments));
            lines.extend(pattern.as_ref().map(|pattern| string("match", &pattern.source)));
            lines
        }
    };
    lines.extend(step.expectation.as_ref().map(|expectation| match expectation {
        Expectation::Json(json) => line("expect", json),
        Expectation::Text(regex) => string("expect", regex),
        Expectation::Error(regex) => string("expect-error", regex),
    }));
    lines.extend(step.unexpected.as_ref().map(|regex| string("expect-not", regex)));
    lines.extend(step.expected_request.as_ref().map(|regex| string("expect-request", regex)));
    lines.extend((!step.backend.is_empty()).then(|| line("backend", &json!(step.backend))));
    lines.extend((!step.needs.is_empty()).then(|| line("needs", &step.needs.clone().into())));
    lines
}

fn of_routes(table: &str, routes: &Routes) -> String {
    let lines: String = routes.iter().map(|(route, answer)| line(&key(route), answer)).collect();
    if lines.is_empty() { lines } else { format!("\n[{table}]\n{lines}") }
}

fn of_arguments(arguments: &Map<String, Value>) -> Option<String> {
    (!arguments.is_empty()).then(|| line("arguments", &arguments.clone().into()))
}

pub(super) fn line(key: &str, value: &Value) -> String {
    format!("{key} = {}\n", inline(value))
}

/// TOML has no null, so a member that is null is left out.
pub(super) fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            let items: Vec<_> = items.iter().filter(|item| !item.is_null()).map(inline).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(members) => {
            let present = sorted(members).into_iter().filter(|(_, member)| !member.is_null());
            let members: Vec<_> = present
                .map(|(name, member)| format!("{} = {}", key(name), inline(member)))
                .collect();
            if members.is_empty() {
                "{}".to_owned()
            } else {
                format!("{{ {} }}", members.join(", "))
            }
        }
        Value::Number(number) if number.is_u64() && !number.is_i64() => format!("{number}.0"),
        other => compact(other),
    }
}

fn key(name: &str) -> String {
    if !name.is_empty()
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
    {
        return name.to_owned();
    }
    let mut quoted = String::new();
    write_string(&mut quoted, name);
    quoted
}

#[cfg(test)]
mod tests {
    use crate::Settings;

    #[test]
    fn what_is_written_reads_back_the_same() {
        let source = r#"
            connect = ["a b"]
has-replies = true
            steps."a b" = { call = "x.y\n]", match = '\((?<id>\d+)"', needs = ["f"], arguments = { "" = [{}, 1.5] } }
            steps.f = { file = "${unique}.txt", text = "\u001b[0m\u007f é😀\t\r\n" }
            arguments.vault = "main"
            steps.e = { call = "t", expect = { id = "${d}", tags = [] } }
            steps.g = { call = "t", expect = '^${unique}\d' }
            steps.h = { call = "t", expect-error = "not found", expect-not = "a" }
            tests."a.b".steps = ["e", "h"]
            steps.i = { call = "t", backend."POST /a/*" = 500, expect-request = '^POST ${unique}' }
            ignored-requests = ["POST https://t.example/batch"]
            start-files."a.md" = "one\ntwo"
            backend."GET /me" = { id = 1, tags = ["a"] }
            tools.v = { in-url = ["/id"], backend."* /b" = true }
            steps.d = { folder = "d" }
            steps.p = { file = "a.pdf", sample = "pdf" }
            tools.t = { partial = true, idle = true, faulty-calls = [{ arguments = {} }, { arguments = { a = 1 }, needs = ["d"] }] }
            tools.u.markers = { arguments = { a = "${unique}" }, accumulates = true, readers = [
                { call = "t", shows = ["/a"] }, { call = "t", arguments = { b = 1 }, shows = [] }, { resource = "a:b", shows = ["/a"] },
            ] }
            tools."x.y\n]" = { needs = ["d"], arguments = { "a=b" = { c = -1e300 } }, unadvertised = { required = ["a=b"] } }
        "#;
        let read = |text: &str| Settings::parse(text).unwrap().run.state.own;
        assert_eq!(read(&read(source).to_toml()), read(source));
    }
}
