//! `x-mcp-header`, by which a tool has HTTP clients repeat an argument in a header.

use serde_json::Value;

use crate::pattern::Patterns;
use crate::schema::{Loaded, Types};
use crate::solve::{Fact, Hint, Solver};
use crate::{json, text};

/// An annotation over which HTTP clients drop the tool.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InvalidHeader {
    /// The JSON pointer to it.
    pub pointer: String,
    /// What is wrong with it.
    pub message: String,
}

/// The first one in a tool's `inputSchema`.
pub fn invalid_header(schema: &Value) -> Option<InvalidHeader> {
    if !json::compact(schema).contains("\"x-mcp-header\"") {
        return None;
    }
    crate::with_deep_stack(|| {
        invalid_headers(&Loaded::new(schema, &mut Patterns::default()).ok()?).into_iter().next()
    })
}

pub(crate) fn invalid_headers(loaded: &Loaded<'_>) -> Vec<InvalidHeader> {
    let solver = Solver::new(&loaded.schema);
    let (mut seen, mut invalid) = (Vec::new(), Vec::new());
    for (id, node) in loaded.schema.nodes.iter().enumerate() {
        let Some(header) = node.source.get("x-mcp-header") else { continue };
        let name = header.as_str().filter(|name| is_token(name)).map(str::to_ascii_lowercase);
        let steps: Vec<_> = node.pointer.split('/').skip(1).collect();
        let is_direct = !steps.is_empty()
            && steps.chunks(2).all(|pair| pair.len() == 2 && pair[0] == "properties");
        let unfit = Types::FRACTION.or(Types::ARRAY).or(Types::OBJECT);
        let is_unfit = || {
            node.types() == Types::NULL
                || solver.solve(&[Fact::Passes(id), Fact::Is(unfit)], Hint::default()).is_ok()
        };
        let cause = match &name {
            None => Some("is not a valid header name"),
            Some(name) if seen.contains(name) => Some("is used twice, letter case aside"),
            _ if !is_direct => {
                Some("is not on a property that is reached through `properties` alone")
            }
            _ => is_unfit()
                .then_some("is on a property that is not a string, an integer or a boolean"),
        };
        seen.extend(name);
        if let Some(cause) = cause {
            let message = format!(
                "{} {cause}, so HTTP clients drop the tool",
                text::excerpt(&json::compact(header), 60)
            );
            invalid.push(InvalidHeader {
                pointer: json::pointer(&node.pointer, "x-mcp-header"),
                message,
            });
        }
    }
    invalid
}

fn is_token(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}
