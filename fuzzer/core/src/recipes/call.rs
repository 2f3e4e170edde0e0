//! The one stored form of a call: of a step, a reader, a faulty call and a line of `verdict.replies`.

use serde_json::{Map, Value};

use super::Recipe;

/// Any text in its arguments can hold references.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Call {
    /// The tool's name, or [`Call::READ_RESOURCE`].
    pub tool: String,
    /// All its arguments.
    pub arguments: Map<String, Value>,
    /// The steps that are wanted for their effect. `None` for those of the tool's recipe.
    pub needs: Option<Vec<String>>,
}

impl Call {
    /// Stands in the place of a tool's name where a resource is read.
    pub const READ_RESOURCE: &str = "resources/read";

    /// It needs what the tool's recipe needs.
    pub fn new(tool: &str, arguments: Map<String, Value>) -> Self {
        Self { tool: tool.to_owned(), arguments, needs: None }
    }

    /// The read of a resource.
    pub fn of_resource(uri: String) -> Self {
        Self::new(Self::READ_RESOURCE, Map::from_iter([("uri".to_owned(), uri.into())]))
    }

    /// `None` for a call to a tool.
    pub fn uri(&self) -> Option<&str> {
        self.arguments.get("uri").filter(|_| self.tool == Self::READ_RESOURCE)?.as_str()
    }

    /// The tool, or the resource's URI.
    pub fn name(&self) -> &str {
        self.uri().unwrap_or(&self.tool)
    }

    /// Every text that can hold a reference.
    pub fn texts(&self) -> Vec<&str> {
        Recipe::texts_of(&self.arguments)
    }
}
