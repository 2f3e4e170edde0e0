//! Telling what a server is written in, so that advice can fit it.

use std::path::Path;

use serde_json::Value;

use crate::reply::Language;
use crate::server::ServerKind;

/// By how it is started.
pub(super) fn of_server(kind: &ServerKind) -> Option<Language> {
    let command = match kind {
        ServerKind::Stdio(command, _) => command,
        ServerKind::StdioWith(_) | ServerKind::Unknown => return None,
        ServerKind::InProcess(_) => return Some(Language::Rust),
        #[cfg(feature = "http")]
        ServerKind::Http(_) => return None,
    };
    // A launcher or a wrapper comes before the server, so the last word that tells is the best.
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.filter_map(|word| of_path(Path::new(word))).last()
}

fn of_path(path: &Path) -> Option<Language> {
    let is_in = |folder: &str| path.iter().any(|step| step == folder);
    let stem = path.file_stem()?.to_str()?.trim_end_matches(|digit: char| digit.is_ascii_digit());
    match (stem, path.extension().and_then(|extension| extension.to_str())) {
        ("node" | "npx" | "bun" | "bunx" | "deno" | "tsx", _)
        | (_, Some("js" | "mjs" | "cjs" | "ts")) => Some(Language::JavaScript),
        ("python" | "uv" | "uvx" | "pipx" | "fastmcp", _) | (_, Some("py")) => {
            Some(Language::Python)
        }
        ("go", None) | (_, Some("go")) => Some(Language::Go),
        ("cargo", _) => Some(Language::Rust),
        _ if is_in("node_modules") => Some(Language::JavaScript),
        _ if is_in("target") && (is_in("debug") || is_in("release")) => Some(Language::Rust),
        _ => None,
    }
}

/// By the marks that pydantic and schemars leave on a tool's schema.
pub(super) fn of_schema(schema: &Value) -> Option<Language> {
    let mut formats = schema["properties"]
        .as_object()?
        .values()
        .filter_map(|property| property["format"].as_str());
    if schema["title"].as_str().is_some_and(|title| title.ends_with("Arguments")) {
        Some(Language::Python)
    } else {
        formats.any(|format| format.starts_with("uint")).then_some(Language::Rust)
    }
}
