//! Writing `verdict.learned.toml`.

use std::fmt::Write;

use mcp_verdict_fuzzer::internal::{Action, Recipe, Recipes, Step, compact, write_string};
use serde_json::Value;

use super::form::Arguments;

const HEADER: &str = "\
# Written by `mcp-verdict learn`: a working call for each tool, and the steps that prepare it.
# Commit it. Make changes in verdict.toml, which wins over this file.
";

pub(super) fn render(recipes: &Recipes) -> String {
    let mut text = HEADER.to_owned();
    if let Some(connect) = recipes.connect.as_ref().filter(|steps| !steps.is_empty()) {
        text += &format!("\n{}", line("connect", &connect.clone().into()));
    }
    for (name, step) in &recipes.steps {
        let _ = write!(text, "\n[steps.{}]\n{}", key(name), of_step(step));
    }
    for (tool, recipe) in recipes.tools.iter().filter(|(_, recipe)| **recipe != Recipe::default()) {
        text += &format!("\n{}", table_of(tool, recipe));
    }
    text
}

pub(crate) fn table_of(tool: &str, recipe: &Recipe) -> String {
    let mut text = format!("[tools.{}]\n", key(tool));
    text.extend(recipe.needs.clone().map(|needs| line("needs", &needs.into())));
    text.extend(of_arguments(&recipe.arguments));
    text.extend(recipe.unadvertised.as_ref().map(|rules| line("unadvertised", rules)));
    text
}

fn of_step(step: &Step) -> String {
    let string = |key, text: &str| line(key, &text.into());
    let mut lines = match &step.action {
        Action::File { path, text } => string("file", path) + &string("text", text),
        Action::Folder { path } => string("folder", path),
        Action::Call { tool, arguments, pattern } => {
            let mut lines = string("call", tool);
            lines.extend(of_arguments(arguments));
            lines.extend(pattern.as_ref().map(|pattern| string("match", &pattern.source)));
            lines
        }
    };
    lines.extend((!step.needs.is_empty()).then(|| line("needs", &step.needs.clone().into())));
    lines
}

fn of_arguments(arguments: &Arguments) -> Option<String> {
    (!arguments.is_empty()).then(|| line("arguments", &arguments.clone().into()))
}

fn line(key: &str, value: &Value) -> String {
    format!("{key} = {}\n", inline(value))
}

/// TOML has no null, so a member that is null is left out.
fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            let items: Vec<_> = items.iter().filter(|item| !item.is_null()).map(inline).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(members) => {
            let present =
                super::sorted(members).into_iter().filter(|(_, member)| !member.is_null());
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
    use mcp_verdict_fuzzer::Settings;

    #[test]
    fn what_is_written_reads_back_the_same() {
        let source = r#"
            connect = ["a b"]
            steps."a b" = { call = "x.y\n]", match = '\((?<id>\d+)"', needs = ["f"], arguments = { "" = [{}, 1.5] } }
            steps.f = { file = "${unique}.txt", text = "\u001b[0m\u007f é😀\t\r\n" }
            steps.d = { folder = "d" }
            tools."x.y\n]" = { needs = ["d"], arguments = { "a=b" = { c = -1e300 } }, unadvertised = { required = ["a=b"] } }
        "#;
        let read = |text: &str| Settings::parse(text).unwrap().run.state.own;
        let (before, after) = (read(source), read(&super::render(&read(source))));
        assert_eq!(
            (after.connect, after.steps, after.tools),
            (before.connect, before.steps, before.tools)
        );
    }
}
