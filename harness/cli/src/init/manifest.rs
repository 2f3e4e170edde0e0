//! Adds what is missing to Cargo.toml, and keeps its comments and layout.

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};

use super::error::Error;
use super::scaffold::{FEATURE, Layout, TEST_ROOT};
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
    add_test_target(&mut manifest, layout, required_features)?;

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

fn add_test_target(
    manifest: &mut DocumentMut,
    layout: &Layout,
    required_features: &[String],
) -> Result<(), Error> {
    let path = format!("{}/{TEST_ROOT}", layout.folder.display());
    let mut target = Table::from_iter([
        ("name", Value::from(&layout.test)),
        ("path", path.into()),
        ("harness", false.into()),
    ]);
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
