//! What users hand in: the tool list and the settings.

pub(crate) mod client_names;
mod fields;
pub(crate) mod files;
pub(crate) mod lint_names;
pub(crate) mod settings;
pub(crate) mod state;
mod toml;
pub(crate) mod tools;
