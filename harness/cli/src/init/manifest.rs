//! Adds what is missing to Cargo.toml, and keeps its comments and layout.

use std::path::{Path, PathBuf};

use toml_edit::{
    Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value, value,
};

use super::MANIFEST;
use crate::args::InitArgs;

const FEATURE: &str = "verdict";

pub(super) fn with_set_up(
    text: &str,
    package: &str,
    server_features: &[String],
    args: &InitArgs,
) -> Result<String, String> {
    let mut manifest: DocumentMut = text.parse().map_err(|error| format!("{MANIFEST}: {error}"))?;
    let untouched = manifest.to_string();
    if manifest.get("package").and_then(|package| package.get("build")?.as_bool()) == Some(false) {
        return Err(format!(
            "{MANIFEST} has `build = false`, and the tests need a build script; remove that line"
        ));
    }

    let build_dependency =
        manifest.get("build-dependencies").and_then(|table| table.get("mcp-verdict-build"));
    let is_optional = build_dependency
        .is_none_or(|entry| entry.get("optional").and_then(Item::as_bool) == Some(true));
    let is_new = build_dependency.is_none();
    let features = table(&mut manifest, "features")?;
    let has_default_features = features.contains_key("default");
    add_to_list(features, FEATURE, is_optional.then_some("dep:mcp-verdict-build"))?;
    if is_new {
        let mut entry = source(args, "build-support")?;
        entry.insert("optional", true.into());
        table(&mut manifest, "build-dependencies")?.insert("mcp-verdict-build", value(entry));
    }

    let dev_dependencies = table(&mut manifest, "dev-dependencies")?;
    if !dev_dependencies.contains_key("mcp-verdict") {
        dev_dependencies.insert("mcp-verdict", value(source(args, "harness")?));
    }
    let itself = dev_dependencies.entry(package).or_insert_with(|| {
        let mut entry = InlineTable::from_iter([("path", ".")]);
        // Or `cargo test --no-default-features` would get them back through this line.
        entry.extend(has_default_features.then_some(("default-features", false)));
        value(Value::from(entry).decorated(" ", "   # on for tests only"))
    });
    let itself = itself
        .as_table_like_mut()
        .ok_or(format!("in {MANIFEST}, the dev-dependency `{package}` is not a table"))?;
    add_to_list(
        itself,
        "features",
        [FEATURE].into_iter().chain(server_features.iter().map(String::as_str)),
    )?;
    add_test_target(&mut manifest)?;

    // toml_edit writes `\n` throughout, and drops a byte-order mark.
    let edited = manifest.to_string();
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    Ok(match edited {
        _ if edited == untouched => text.to_owned(),
        _ if text.contains("\r\n") => {
            mark.to_owned() + &edited.replace("\r\n", "\n").replace('\n', "\r\n")
        }
        _ => mark.to_owned() + &edited,
    })
}

fn table<'m>(manifest: &'m mut DocumentMut, name: &str) -> Result<&'m mut dyn TableLike, String> {
    manifest
        .entry(name)
        .or_insert_with(toml_edit::table)
        .as_table_like_mut()
        .ok_or(format!("in {MANIFEST}, `{name}` is not a table"))
}

fn add_to_list<'i>(
    table: &mut dyn TableLike,
    key: &str,
    items: impl IntoIterator<Item = &'i str>,
) -> Result<(), String> {
    let list = table
        .entry(key)
        .or_insert(value(Array::new()))
        .as_array_mut()
        .ok_or(format!("in {MANIFEST}, `{key}` is not a list"))?;
    for item in items {
        if !list.iter().any(|present| present.as_str() == Some(item)) {
            list.push(item);
        }
    }
    Ok(())
}

fn add_test_target(manifest: &mut DocumentMut) -> Result<(), String> {
    let target = Table::from_iter([("name", Value::from(FEATURE)), ("harness", false.into())]);
    let is_ours = |name: Option<&str>| name == Some(FEATURE);
    match manifest.entry("test").or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
        Item::ArrayOfTables(tests)
            if tests.iter().any(|test| is_ours(test.get("name").and_then(Item::as_str))) => {}
        Item::ArrayOfTables(tests) => tests.push(target),
        Item::Value(Value::Array(tests))
            if tests.iter().any(|test| {
                is_ours(test.as_inline_table().and_then(|test| test.get("name")?.as_str()))
            }) => {}
        Item::Value(Value::Array(tests)) => tests.push(target.into_inline_table()),
        _ => return Err(format!("in {MANIFEST}, `test` is not a list of targets")),
    }
    Ok(())
}

/// Where the crate in `folder` of this repository comes from. They are not published yet.
fn source(args: &InitArgs, folder: &str) -> Result<InlineTable, String> {
    if let Some(url) = &args.git {
        return Ok(InlineTable::from_iter([("git", url.as_str())]));
    }
    let checkout = args
        .path
        .clone()
        .or_else(own_checkout)
        .ok_or("say where mcp-verdict comes from, with `--git URL` or `--path DIR`")?;
    let path = checkout.join(folder);
    if !path.join(MANIFEST).is_file() {
        return Err(format!(
            "{} is not a checkout of mcp-verdict: it has no {folder}/{MANIFEST}",
            checkout.display()
        ));
    }
    Ok(InlineTable::from_iter([("path", path.to_string_lossy().as_ref())]))
}

/// The checkout that this program was built from, unless that is a copy which cargo made and may delete.
fn own_checkout() -> Option<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2)?;
    (root.join("harness/cli").is_dir() && !root.join(".cargo-ok").exists()).then(|| root.to_owned())
}
