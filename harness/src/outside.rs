//! The hosts and the paths outside the scratch folder that a tool's schema spells out.
//!
//! No tool is sent one under any access. An example may be a real webhook, and a sealed server can still read.

use std::collections::HashSet;

use serde_json::Value;

use crate::meaning::json;
use crate::meaning::names::{self, Class};
use crate::reply::wordings::HOST_OR_OUTSIDE_PATH;

/// A value that was kept from the server.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Withheld {
    pub(crate) pointer: String,
    pub(crate) value: String,
}

pub(crate) fn is_outside(text: &str) -> bool {
    // Most values have none of these marks, and then the regex need not even be compiled.
    (text.contains(['/', '\\', '.', '~', ':']) || text == "localhost")
        && HOST_OR_OUTSIDE_PATH.is_in(text)
}

/// Those among the schema's defaults, examples, enums and constants.
pub(crate) fn values_in(schema: &Value) -> HashSet<String> {
    let mut found = HashSet::new();
    visit_literals(schema, "", &mut |keyword, property, value| {
        // A member such as `/v1/users` is a route, unless its place is for a path.
        let is_route = |text: &str| {
            matches!(keyword, "enum" | "const")
                && text.starts_with('/')
                && names::class(&names::words(property)) != Some(Class::Path)
        };
        found.extend(
            value.as_str().filter(|text| is_outside(text) && !is_route(text)).map(str::to_owned),
        );
    });
    found
}

/// Visits each scalar that a schema spells out, with its keyword and the name of its property.
pub(crate) fn visit_literals(
    schema: &Value,
    property: &str,
    visit: &mut dyn FnMut(&str, &str, &Value),
) {
    match schema {
        Value::Array(items) => items.iter().for_each(|item| visit_literals(item, property, visit)),
        Value::Object(members) => {
            for (key, member) in members {
                match (key.as_str(), member) {
                    ("default" | "examples" | "enum" | "const", _) => json::leaves(member)
                        .iter()
                        .for_each(|leaf| visit(key, property, leaf.value)),
                    ("properties", Value::Object(properties)) => properties
                        .iter()
                        .for_each(|(name, inner)| visit_literals(inner, name, visit)),
                    _ => visit_literals(member, property, visit),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn hosts_and_outside_paths_are_found_at_any_depth() {
        let schema = json!({"properties": {
            "default": {"examples": ["notes/a.md", "../a", {"hook": "https://a.example/b"}]},
            "logs": {"items": {"anyOf": [{"default": "/var/log/a"}]}},
            "endpoint": {"enum": ["/v1/users", "db.corp:5432"]},
            "file": {"const": "/etc/hosts"},
        }});
        let mut found = Vec::from_iter(super::values_in(&schema));
        found.sort();
        assert_eq!(
            found,
            ["../a", "/etc/hosts", "/var/log/a", "db.corp:5432", "https://a.example/b"]
        );
    }
}
