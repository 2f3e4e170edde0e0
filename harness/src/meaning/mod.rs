//! What the names and descriptions in a tool list suggest about a tool and its arguments.

pub(crate) mod json;
pub(crate) mod names;
pub(crate) mod role;
pub(crate) mod slot;
pub(crate) mod vocabulary;
