use std::fmt;

use crate::{limits, text};

/// Why a schema cannot be used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SchemaError {
    pub kind: SchemaErrorKind,
    pub pointer: String,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SchemaErrorKind {
    Invalid,
    DanglingRef,
    RemoteRef,
    /// The schema may well be valid.
    PastLimit,
}

impl SchemaError {
    pub fn new(kind: SchemaErrorKind, pointer: &str, message: &str) -> Self {
        Self { kind, pointer: pointer.to_owned(), message: text::excerpt(message, 400) }
    }

    pub(super) fn too_deep(pointer: &str) -> Self {
        let message =
            format!("subschemas and `$ref`s are nested past the limit of {}", limits::SCHEMA_DEPTH);
        Self::new(SchemaErrorKind::PastLimit, pointer, &message)
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "at #{}: {}", text::printable(&self.pointer), self.message)
    }
}
