//! What users hand in: the tool list and the settings.

pub(crate) mod files;
pub(crate) mod lint_names;
pub(crate) mod settings;
mod toml;
pub(crate) mod tools;
