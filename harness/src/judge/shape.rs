//! Whether a result is a `CallToolResult` of the protocol version that was agreed.

use serde_json::Value;

use crate::outcome::ShapeError;

/// The first version that has each type of block, and the strings that such a block must have.
const BLOCKS: [(&str, &str, &[&str]); 5] = [
    ("text", "2024-11-05", &["/text"]),
    ("image", "2024-11-05", &["/data", "/mimeType"]),
    ("resource", "2024-11-05", &["/resource/uri"]),
    ("audio", "2025-03-26", &["/data", "/mimeType"]),
    ("resource_link", "2025-06-18", &["/uri", "/name"]),
];
/// In these, `structuredContent` is an object. Before them it is unknown, and after them any value.
const WITH_STRUCTURED_OBJECTS: [&str; 2] = ["2025-06-18", "2025-11-25"];

pub(super) fn shape_error(result: &Value, version: &str) -> Option<ShapeError> {
    let wants = |place: &str, kind| Some(ShapeError::Wants(place.to_owned(), kind));
    let Some(blocks) = result["content"].as_array() else { return wants("/content", "an array") };
    if result.get("isError").is_some_and(|flag| !flag.is_boolean()) {
        return wants("/isError", "true or false");
    }
    if WITH_STRUCTURED_OBJECTS.contains(&version)
        && result.get("structuredContent").is_some_and(|content| !content.is_object())
    {
        return wants("/structuredContent", "an object");
    }
    for (index, block) in blocks.iter().enumerate() {
        let place = |below: &str| format!("/content/{index}{below}");
        let lacks = |field: &str| !block.pointer(field).is_some_and(Value::is_string);
        let Some(kind) = block["type"].as_str() else { return wants(&place("/type"), "a string") };
        let Some((.., fields)) =
            BLOCKS.iter().find(|(known, since, _)| *known == kind && *since <= version)
        else {
            return Some(ShapeError::UnknownBlock(place(""), kind.to_owned()));
        };
        let body = (kind == "resource" && lacks("/resource/blob")).then_some(&"/resource/text");
        if let Some(field) = fields.iter().chain(body).find(|field| lacks(field)) {
            return wants(&place(field), "a string");
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{ShapeError, shape_error};

    #[test]
    fn each_flaw_is_found_at_its_place() {
        let link = json!({"content": [{"type": "resource_link", "uri": "a:b", "name": "b"}]});
        let list = json!({"content": [], "structuredContent": []});
        let table = [
            (json!({}), "2025-11-25", Some("/content")),
            (json!({"content": "hi"}), "2025-11-25", Some("/content")),
            (json!({"content": ["hi"]}), "2025-11-25", Some("/content/0/type")),
            (json!({"content": [], "isError": "no"}), "2025-11-25", Some("/isError")),
            (
                json!({"content": [{"type": "text", "text": {}}]}),
                "2025-11-25",
                Some("/content/0/text"),
            ),
            (
                json!({"content": [{"type": "image", "data": ""}]}),
                "2025-11-25",
                Some("/content/0/mimeType"),
            ),
            (
                json!({"content": [{"type": "resource", "resource": {"uri": "a:b"}}]}),
                "2025-11-25",
                Some("/content/0/resource/text"),
            ),
            (
                json!({"content": [{"type": "resource", "resource": {"uri": "a:b", "blob": ""}}]}),
                "2024-11-05",
                None,
            ),
            (link.clone(), "2025-03-26", Some("/content/0")),
            (link, "2025-06-18", None),
            (list.clone(), "2025-11-25", Some("/structuredContent")),
            (list, "2026-07-28", None),
        ];
        for (result, version, wanted) in table {
            let found = shape_error(&result, version);
            let place = found.as_ref().map(
                |(ShapeError::Wants(place, _) | ShapeError::UnknownBlock(place, _))| place.as_str(),
            );
            assert_eq!(place, wanted, "{result} in {version}");
        }
    }
}
