//! The five drafts of JSON Schema, and which keywords each of them ignores.

use serde_json::{Map, Value};

/// Oldest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    Draft4,
    Draft6,
    Draft7,
    Draft2019,
    Draft2020,
}

const SINCE_2019: [&str; 6] = [
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedProperties",
    "unevaluatedItems",
    "minContains",
    "maxContains",
];

fn has_listed_items(schema: &Value) -> bool {
    let is_below = |(key, value): (&String, &Value)| match key.as_str() {
        "const" | "default" | "enum" | "example" | "examples" => false,
        extension if extension.starts_with("x-") => false,
        "properties" | "patternProperties" | "definitions" | "$defs" => {
            value.as_object().is_some_and(|schemas| schemas.values().any(has_listed_items))
        }
        _ => key == "items" && value.is_array() || has_listed_items(value),
    };
    match schema {
        Value::Object(keywords) => keywords.iter().any(is_below),
        Value::Array(schemas) => schemas.iter().any(has_listed_items),
        _ => false,
    }
}

impl Dialect {
    /// For a document that names none. That is MCP's default, unless the document has `items` as an array,
    /// which only the older drafts allow.
    pub fn assumed(document: &Value) -> Self {
        if document["$schema"].as_str().and_then(Self::named).is_none()
            && has_listed_items(document)
        {
            Self::Draft7
        } else {
            Self::Draft2020
        }
    }

    /// The dialect of a subschema within one of this dialect: the one that its `$schema` names, however
    /// the scheme and the fragment are spelled, or else this one.
    pub(super) fn within(self, schema: &Value) -> Self {
        schema["$schema"].as_str().and_then(Self::named).unwrap_or(self)
    }

    pub fn named(declared: &str) -> Option<Self> {
        let names = [
            ("draft-04", Self::Draft4),
            ("draft-06", Self::Draft6),
            ("draft-07", Self::Draft7),
            ("2019-09", Self::Draft2019),
            ("2020-12", Self::Draft2020),
        ];
        names.into_iter().find(|(name, _)| declared.contains(name)).map(|(_, named)| named)
    }

    /// The dialect of the subschema at `pointer`, in a document of this one.
    pub(super) fn at(self, document: &Value, pointer: &str) -> Self {
        let ends = pointer.match_indices('/').map(|(end, _)| end).chain([pointer.len()]);
        ends.filter_map(|end| document.pointer(&pointer[..end])).fold(self, Self::within)
    }

    /// Whether the keyword `name` of `schema` has no effect by the letter of this dialect.
    pub(super) fn ignores(self, name: &str, schema: &Map<String, Value>) -> bool {
        match self {
            Self::Draft2020 => matches!(name, "dependencies" | "$recursiveRef"),
            Self::Draft2019 => matches!(name, "dependencies" | "prefixItems" | "$dynamicRef"),
            _ if name == "$ref" => false,
            _ if schema.contains_key("$ref") || name.starts_with('$') => true,
            _ if name == "prefixItems" || SINCE_2019.contains(&name) => true,
            Self::Draft4 => matches!(name, "const" | "contains" | "propertyNames" | "if"),
            Self::Draft6 => name == "if",
            Self::Draft7 => false,
        }
    }

    /// The URI that a subschema gives itself. Before 2019-09, one beside a `$ref` does not count.
    pub(super) fn id(self, schema: &Value) -> Option<&str> {
        if self < Self::Draft2019 && schema.get("$ref").is_some() {
            return None;
        }
        let before_draft6 = if self == Self::Draft4 { schema.get("id") } else { None };
        before_draft6.or(schema.get("$id"))?.as_str()
    }
}
