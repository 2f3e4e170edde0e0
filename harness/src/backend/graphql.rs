//! An answer with the very fields that a GraphQL query selects. There is no schema, so names give the types.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::answers::value_for;

const DEEPEST: usize = 32;
/// Fragments that use each other can select far more fields than their text has.
const MOST_FIELDS: usize = 20_000;

pub(super) fn is_document(text: &str) -> bool {
    let tokens = tokens(text);
    matches!(tokens.first(), Some(&("query" | "mutation" | "fragment" | "{")))
        && tokens.contains(&"{")
}

pub(super) fn is_mutation(document: &str) -> bool {
    definitions(&tokens(document)).iter().any(|(head, _)| head.first() == Some(&"mutation"))
}

/// `given` has values by the name of their field. There, `[]` and `{}` only say whether a field with a selection is a list.
pub(super) fn answer(document: &str, given: &Value) -> Value {
    let tokens = tokens(document);
    let (fragments, operations): (Vec<_>, Vec<_>) =
        definitions(&tokens).into_iter().partition(|(head, _)| head.first() == Some(&"fragment"));
    let fragments = fragments
        .into_iter()
        .filter_map(|(head, selection)| Some((*head.get(1)?, (*head.get(3)?, selection))))
        .collect();
    let (mut builder, mut data) =
        (Builder { fragments, given, fields_left: MOST_FIELDS }, Map::new());
    builder.add(operations.first().map_or(&[], |(_, selection)| selection), "Query", 0, &mut data);
    json!({"data": data})
}

/// The names and the marks that shape a selection. Arguments, variables, directives and comments are left out.
fn tokens(mut text: &str) -> Vec<&str> {
    let (mut tokens, mut parentheses) = (Vec::new(), 0_usize);
    let end_of_name = |text: &str| {
        text[1..]
            .find(|mark: char| !mark.is_ascii_alphanumeric() && mark != '_')
            .map_or(text.len(), |end| end + 1)
    };
    while let Some(first) = text.chars().next() {
        let length = match first {
            '#' => text.find('\n').unwrap_or(text.len()),
            '"' => {
                let mut is_escaped = false;
                let is_end = |mark: char| {
                    let is_end = mark == '"' && !is_escaped;
                    is_escaped = mark == '\\' && !is_escaped;
                    is_end
                };
                text[1..].find(is_end).map_or(text.len(), |end| end + 2)
            }
            '.' if text.starts_with("...") => 3,
            '@' | '_' | 'a'..='z' | 'A'..='Z' => end_of_name(text),
            other => other.len_utf8(),
        };
        let token;
        (token, text) = text.split_at(length);
        match first {
            '(' => parentheses += 1,
            ')' => parentheses = parentheses.saturating_sub(1),
            '{' | '}' | ':' | '.' | '_' | 'a'..='z' | 'A'..='Z' if parentheses == 0 => {
                tokens.push(token)
            }
            _ => {}
        }
    }
    tokens
}

type Tokens<'t> = &'t [&'t str];

/// What stands between the first brace and its partner, and what follows that.
fn braced(tokens: Tokens<'_>) -> (Tokens<'_>, Tokens<'_>) {
    let mut depth = 0;
    let closes = |token: &&str| {
        depth += i32::from(*token == "{") - i32::from(*token == "}");
        depth == 0
    };
    tokens
        .iter()
        .position(closes)
        .filter(|end| *end > 0)
        .map_or((&[], &[]), |end| (&tokens[1..end], &tokens[end + 1..]))
}

/// Each operation and fragment: the words before its selection, and that.
fn definitions(mut tokens: Tokens<'_>) -> Vec<(Tokens<'_>, Tokens<'_>)> {
    let mut found = Vec::new();
    while let Some(start) = tokens.iter().position(|token| *token == "{") {
        let (selection, rest) = braced(&tokens[start..]);
        found.push((&tokens[..start], selection));
        tokens = rest;
    }
    found
}

struct Builder<'t> {
    /// The type and the selection of each.
    fragments: HashMap<&'t str, (&'t str, Tokens<'t>)>,
    given: &'t Value,
    fields_left: usize,
}

impl<'t> Builder<'t> {
    fn add(
        &mut self,
        mut selection: Tokens<'t>,
        type_name: &str,
        depth: usize,
        object: &mut Map<String, Value>,
    ) {
        while depth < DEEPEST && self.fields_left > 0 {
            self.fields_left -= 1;
            let (key, name, rest) = match selection {
                [] => return,
                ["...", "on", kind, rest @ ..] | [kind @ "...", rest @ ..]
                    if rest.first() == Some(&"{") =>
                {
                    let inner;
                    (inner, selection) = braced(rest);
                    self.add(inner, kind, depth + 1, object);
                    continue;
                }
                ["...", fragment, rest @ ..] => {
                    if let Some((kind, inner)) = self.fragments.get(fragment).copied() {
                        self.add(inner, kind, depth + 1, object);
                    }
                    selection = rest;
                    continue;
                }
                [alias, ":", name, rest @ ..] => (alias, name, rest),
                [name, rest @ ..] => (name, name, rest),
            };
            let value;
            (value, selection) = match rest.first() {
                Some(&"{") => (self.object_or_list(name, braced(rest).0, depth), braced(rest).1),
                _ if *name == "__typename" => (type_name.into(), rest),
                _ => (self.given.get(name).cloned().unwrap_or_else(|| value_for(name)), rest),
            };
            object.entry(*key).or_insert(value);
        }
    }

    /// A plural is a list, unless it is a connection or a result, which has its list inside.
    fn object_or_list(&mut self, name: &str, selection: Tokens<'t>, depth: usize) -> Value {
        let mut object = Map::new();
        self.add(selection, name, depth + 1, &mut object);
        let is_plural = name.ends_with('s') && !name.ends_with("ss") && !name.ends_with("us")
            || name == "children";
        let is_wrapper = ["nodes", "edges", "pageInfo", "totalCount", "success"]
            .iter()
            .any(|inner| object.contains_key(*inner));
        match self.given.get(name) {
            Some(Value::Array(items)) if items.is_empty() => json!([object]),
            Some(Value::Object(members)) if members.is_empty() => object.into(),
            Some(given) => given.clone(),
            // A mutation lists what went wrong.
            None if ["errors", "userErrors"].contains(&name) => json!([]),
            None if is_plural && !is_wrapper || name == "nodes" => json!([object]),
            _ => object.into(),
        }
    }
}
