//! Adds what is missing to Cargo.toml, and keeps its comments and layout.

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};

use super::error::Error;
use super::scaffold::{FEATURE, Layout};
use super::source::{HARNESS, Source};

pub(super) fn with_set_up(
    text: &str,
    layout: &Layout,
    source: &Source,
    required_features: &[String],
) -> Result<String, Error> {
    let mut manifest: DocumentMut =
        text.parse().map_err(|error| Error::BadManifest(format!("{error}")))?;
    let dev_dependencies = manifest
        .entry("dev-dependencies")
        .or_insert_with(toml_edit::table)
        .as_table_like_mut()
        .ok_or(Error::WrongShape("dev-dependencies", "a table"))?;
    if dev_dependencies.contains_key(&layout.crate_name) {
        return Err(Error::DependencyInTheWay(layout.crate_name.clone()));
    }
    if !dev_dependencies.contains_key(HARNESS.name) {
        dev_dependencies.insert(HARNESS.name, value(source.dependency(HARNESS, "")));
    }
    // With no version, `cargo package` leaves the dependency out.
    let mut cases = InlineTable::from_iter([("path", layout.folder.to_string_lossy().as_ref())]);
    cases.insert("features", Array::from_iter([FEATURE]).into());
    dev_dependencies.insert(&layout.crate_name, value(cases));
    add_test_target(&mut manifest, &layout.test, required_features)?;
    keep_out_of_package(&mut manifest, &format!("tests/{}.rs", layout.test));

    // toml_edit writes `\n` throughout, and drops a byte-order mark.
    let edited = manifest.to_string();
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    Ok(mark.to_owned()
        + &if text.contains("\r\n") {
            edited.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            edited
        })
}

/// `cargo package` strips the test's dependencies, so in a published crate the test could not compile.
fn keep_out_of_package(manifest: &mut DocumentMut, file: &str) {
    let Some(package) = manifest.get_mut("package").and_then(Item::as_table_like_mut) else {
        return;
    };
    if package.get("publish").and_then(Item::as_bool) == Some(false) {
        return;
    }
    // `include` switches `exclude` off. A list that the workspace gives cannot be added to.
    let (key, pattern) = match package.get("include") {
        Some(_) => ("include", format!("!/{file}")),
        None => ("exclude", format!("/{file}")),
    };
    if let Some(patterns) = package.entry(key).or_insert(value(Array::new())).as_array_mut() {
        patterns.push(pattern);
    }
}

fn add_test_target(
    manifest: &mut DocumentMut,
    name: &str,
    required_features: &[String],
) -> Result<(), Error> {
    let mut target = Table::from_iter([("name", Value::from(name)), ("harness", false.into())]);
    if !required_features.is_empty() {
        target.insert("required-features", value(Array::from_iter(required_features)));
    }
    match manifest.entry("test").or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
        Item::ArrayOfTables(tests) => tests.push(target),
        Item::Value(Value::Array(tests)) => tests.push(target.into_inline_table()),
        _ => return Err(Error::WrongShape("test", "a list of targets")),
    }
    Ok(())
}
