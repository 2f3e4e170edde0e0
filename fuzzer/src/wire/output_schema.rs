//! Whether the clients' validators, Ajv and jsonschema, can compile an `outputSchema`.

use serde_json::Value;

use super::{Sdks, regex_dialects};
use crate::pattern::Patterns;
use crate::schema::{Dialect, Loaded, Node, SchemaErrorKind};

/// The pointer to the first place that one of them cannot compile, the reason, and who cannot.
pub(super) fn refusal(schema: &Value) -> Option<(String, String, Sdks)> {
    crate::with_deep_stack(|| match Loaded::new(schema, &mut Patterns::default()) {
        Ok(_) if Dialect::assumed(schema) == Dialect::Draft7 => {
            let why = "`items` is an array, and `$schema` does not name draft-07";
            Some((String::new(), why.to_owned(), Sdks::PYTHON))
        }
        Ok(loaded) => loaded.schema.nodes.iter().find_map(of_subschema),
        Err(error) => {
            let by = match error.kind {
                SchemaErrorKind::PastLimit => return None,
                // Ajv is told not to hold a schema to its metaschema.
                SchemaErrorKind::Invalid => Sdks::PYTHON,
                SchemaErrorKind::DanglingRef | SchemaErrorKind::RemoteRef => Sdks::ALL,
            };
            Some((error.pointer, error.message, by))
        }
    })
}

fn of_subschema(node: &Node<'_>) -> Option<(String, String, Sdks)> {
    let at = |keyword: &str| format!("{}/{keyword}", node.pointer);
    if node.source.get("nullable").is_some() && node.source.get("type").is_none() {
        return Some((
            at("nullable"),
            "`nullable` needs a `type` beside it".into(),
            Sdks::TYPESCRIPT,
        ));
    }
    let keys = node.source["patternProperties"].as_object().into_iter().flatten();
    let mut patterns =
        (node.source["pattern"].as_str().map(|source| ("pattern", source)).into_iter())
            .chain(keys.map(|(source, _)| ("patternProperties", source.as_str())));
    patterns.find_map(|(keyword, source)| {
        let (syntax, by) = regex_dialects::refusal(source)?;
        Some((at(keyword), format!("the client's regular expressions have no `{syntax}`"), by))
    })
}
