//! Finds the places in a tool that break a client's rule.

use std::collections::BTreeSet;

use serde_json::Value;

use super::shown;
use crate::schema::{Dialect, Loaded, Node, NodeId, Rule, SchemaError};
use crate::{json, text};

const LONGEST_PROPERTY_NAME: usize = 64;
const TYPE_KEYWORDS: [&str; 8] =
    ["type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const", "properties"];

/// A tool, with those of its schemas that are valid.
pub(super) struct Tool<'t> {
    pub(super) name: &'t str,
    pub(super) definition: &'t Value,
    pub(super) input: Option<&'t Loaded<'t>>,
    pub(super) output: Option<&'t Loaded<'t>>,
}

pub(super) struct Spot {
    pub(super) place: String,
    pub(super) message: String,
}

impl Spot {
    fn new(place: impl Into<String>, message: impl Into<String>) -> Self {
        Self { place: place.into(), message: message.into() }
    }

    fn in_input(node: &Node<'_>, keyword: &str, message: impl Into<String>) -> Self {
        Self::new(format!("#{}/{keyword}", node.pointer), message)
    }
}

pub(super) fn name_characters(tool: &Tool<'_>, punctuation: &str) -> Vec<Spot> {
    let spot = |character| Spot::new("/name", format!("the tool's name contains `{character}`"));
    stray_character(tool.name, punctuation).map(spot).into_iter().collect()
}

pub(super) fn name_start(tool: &Tool<'_>) -> Vec<Spot> {
    let first =
        tool.name.chars().next().filter(|first| first.is_ascii_digit() || "-.:".contains(*first));
    let spot = |first| Spot::new("/name", format!("the tool's name starts with `{first}`"));
    first.map(spot).into_iter().collect()
}

pub(super) fn name_length(tool: &Tool<'_>, longest: usize) -> Vec<Spot> {
    let length = tool.name.chars().count();
    if (1..=longest).contains(&length) {
        return Vec::new();
    }
    let message = format!("the tool's name has {length} characters, and may have 1 to {longest}");
    vec![Spot::new("/name", message)]
}

pub(super) fn empty_description(tool: &Tool<'_>) -> Vec<Spot> {
    if tool.definition["description"] != "" {
        return Vec::new();
    }
    vec![Spot::new("/description", "the tool's description is empty")]
}

/// Checks the property names of the root. The names in nested objects are not checked.
pub(super) fn property_names(tool: &Tool<'_>) -> Vec<Spot> {
    let properties = tool.definition["inputSchema"]["properties"].as_object();
    let mut spots = Vec::new();
    for (name, _) in properties.into_iter().flatten() {
        let fault = match stray_character(name, "_.-") {
            Some(character) => format!("contains `{character}`"),
            None if (1..=LONGEST_PROPERTY_NAME).contains(&name.len()) => continue,
            None => format!("has {} characters", name.len()),
        };
        let message = format!("the property name `{}` {fault}", text::excerpt(name, 80));
        spots.push(Spot::new(json::pointer("#/properties", name), message));
    }
    spots
}

pub(super) fn root_without_properties(tool: &Tool<'_>) -> Vec<Spot> {
    if tool.definition["inputSchema"].get("properties").is_some() {
        return Vec::new();
    }
    vec![Spot::new("#", "the root has no `properties`")]
}

pub(super) fn items_lists(tool: &Tool<'_>) -> Vec<Spot> {
    subschemas(tool.input)
        .filter(|node| node.source["items"].is_array())
        .map(|node| {
            Spot::in_input(node, "items", "`items` is a list, which 2020-12 does not allow")
        })
        .collect()
}

pub(super) fn untyped_items(tool: &Tool<'_>) -> Vec<Spot> {
    let Some(input) = tool.input else { return Vec::new() };
    let is_untyped = |items: &Value| {
        items.is_object() && TYPE_KEYWORDS.iter().all(|keyword| items.get(keyword).is_none())
    };
    shapes(input)
        .into_iter()
        .map(|id| &input.schema.nodes[id])
        .filter(|node| is_untyped(&node.source["items"]))
        .map(|node| Spot::in_input(node, "items", "`items` does not say what the array holds"))
        .collect()
}

/// Gemini's adapter goes through the whole document, along these keywords and no others.
pub(super) fn boolean_subschemas(tool: &Tool<'_>) -> Vec<Spot> {
    let (mut spots, mut pending) =
        (Vec::new(), vec![("#".to_owned(), &tool.definition["inputSchema"])]);
    while let Some((place, schema)) = pending.pop() {
        if schema.is_boolean() {
            spots.push(Spot::new(&place, "a subschema is `true` or `false`"));
        }
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let place = json::pointer(&place, keyword);
            match (keyword.as_str(), value) {
                ("items" | "additionalProperties", _) => pending.push((place, value)),
                ("anyOf" | "oneOf", Value::Array(branches)) => pending.extend(
                    branches.iter().enumerate().map(|(nth, one)| (format!("{place}/{nth}"), one)),
                ),
                ("properties" | "$defs", Value::Object(named)) => {
                    pending
                        .extend(named.iter().map(|(name, one)| (json::pointer(&place, name), one)));
                }
                _ => {}
            }
        }
    }
    spots
}

pub(super) fn false_items(tool: &Tool<'_>) -> Vec<Spot> {
    subschemas(tool.input)
        .filter(|node| node.source["type"] == "array" && node.source["items"] == false)
        .map(|node| Spot::in_input(node, "items", "`items` is `false`, which counts as missing"))
        .collect()
}

/// For a schema that is valid in its own dialect.
pub(super) fn not_draft_7(tool: &Tool<'_>) -> Vec<Spot> {
    let malformed =
        tool.input.and_then(|_| Dialect::Draft7.check(&tool.definition["inputSchema"]).err());
    let is_empty_or_repeats = |node: &&Node<'_>| {
        node.source["enum"].as_array().is_some_and(|members| {
            members.is_empty()
                || members.iter().map(json::compact).collect::<BTreeSet<_>>().len() < members.len()
        })
    };
    let enums = subschemas(tool.input).filter(is_empty_or_repeats).map(|node| {
        Spot::in_input(node, "enum", "in draft-07, an enum has members, and each only once")
    });
    let spot = |error: SchemaError| {
        Spot::new(format!("#{}", error.pointer), format!("in draft-07, {}", error.message))
    };
    malformed.map(spot).into_iter().chain(enums).collect()
}

pub(super) fn tuples_without_items(tool: &Tool<'_>) -> Vec<Spot> {
    let Some(input) = tool.input else { return Vec::new() };
    shapes(input)
        .into_iter()
        .map(|id| &input.schema.nodes[id])
        .filter(|node| node.source["prefixItems"].is_array() && node.source.get("items").is_none())
        .map(|node| Spot::in_input(node, "prefixItems", "the tuple has no `items`"))
        .collect()
}

pub(super) fn look_arounds(tool: &Tool<'_>) -> Vec<Spot> {
    let spot = |node: &Node<'_>| {
        let opening = look_around(node.source["pattern"].as_str()?)?;
        Some(Spot::in_input(
            node,
            "pattern",
            format!("the pattern has the look-around `{opening}…)`"),
        ))
    };
    subschemas(tool.input).filter_map(spot).collect()
}

/// Reports the first such member of each enum, since one change mends them all.
pub(super) fn enum_members(tool: &Tool<'_>, is_refused: fn(&Value) -> bool) -> Vec<Spot> {
    let Some(input) = tool.input else { return Vec::new() };
    let spot = |id: NodeId| {
        let node = &input.schema.nodes[id];
        let member = node.source["enum"].as_array()?.iter().find(|member| is_refused(member))?;
        Some(Spot::in_input(node, "enum", format!("the enum has the member {}", shown(member))))
    };
    shapes(input).into_iter().filter_map(spot).collect()
}

pub(super) fn enums_without_type(tool: &Tool<'_>) -> Vec<Spot> {
    let Some(input) = tool.input else { return Vec::new() };
    let (schema, shapes) = (&input.schema, shapes(input));
    // Clients merge references and combinators, so the `type` may stand in another of their parts.
    let mut typed = BTreeSet::new();
    for &id in &shapes {
        if !typed.contains(&id)
            && schema.conjuncts(id).any(|node| node.source.get("type").is_some())
        {
            typed.extend(schema.in_place(id, is_part));
        }
    }
    shapes
        .difference(&typed)
        .map(|id| &schema.nodes[*id])
        .filter(|node| node.source.get("enum").is_some())
        .map(|node| Spot::in_input(node, "enum", "the enum has no `type`"))
        .collect()
}

pub(super) fn output_dialect(tool: &Tool<'_>) -> Vec<Spot> {
    let declared = tool.definition["outputSchema"]["$schema"].as_str();
    let spot = |dialect| {
        let message = format!("the output schema declares `{}`", text::excerpt(dialect, 80));
        Spot::new("/outputSchema/$schema", message)
    };
    declared.filter(|dialect| !dialect.contains("2020-12")).map(spot).into_iter().collect()
}

pub(super) fn closed_output_tuples(tool: &Tool<'_>) -> Vec<Spot> {
    let message =
        "read as draft-07, which has no `prefixItems`, `\"items\": false` refuses every item";
    subschemas(tool.output)
        .filter(|node| node.source["items"] == false && node.source["prefixItems"].is_array())
        .map(|node| Spot::new(format!("/outputSchema{}/items", node.pointer), message))
        .collect()
}

fn subschemas<'t>(loaded: Option<&'t Loaded<'t>>) -> impl Iterator<Item = &'t Node<'t>> {
    loaded.into_iter().flat_map(|loaded| &loaded.schema.nodes)
}

/// The subschemas that give the arguments their shape. Gemini's schema language has nothing like
/// `if`, `not` or `propertyNames`, so it never reads what is under them.
fn shapes(input: &Loaded<'_>) -> BTreeSet<NodeId> {
    let mut found = BTreeSet::new();
    let mut pending = vec![input.root];
    while let Some(id) = pending.pop() {
        if !found.insert(id) {
            continue;
        }
        for rule in input.schema.nodes[id].rules() {
            match rule {
                Rule::Members(members) => pending.extend(members.named.values()),
                Rule::Items(items) => pending.extend(items.prefix.iter().chain(&items.rest)),
                _ if is_part(rule) => pending.extend(rule.in_place()),
                _ => {}
            }
        }
    }
    found
}

fn is_part(rule: &Rule<'_>) -> bool {
    matches!(rule, Rule::Ref(_) | Rule::All(_) | Rule::Union { .. })
}

/// The first character that is neither an ASCII letter or digit nor in `punctuation`.
fn stray_character(name: &str, punctuation: &str) -> Option<char> {
    name.chars().find(|found| !found.is_ascii_alphanumeric() && !punctuation.contains(*found))
}

/// How the first look-around opens. After a backslash or in a class, the same text is literal.
fn look_around(pattern: &str) -> Option<&'static str> {
    let mut in_class = false;
    let mut characters = pattern.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '[' => in_class = true,
            ']' => in_class = false,
            '(' if !in_class => {
                let mut openings = ["(?=", "(?!", "(?<=", "(?<!"].into_iter();
                if let Some(opening) = openings.find(|opening| pattern[at..].starts_with(opening)) {
                    return Some(opening);
                }
            }
            _ => {}
        }
    }
    None
}
