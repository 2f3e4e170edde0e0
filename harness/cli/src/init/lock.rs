//! Adds the new crates to Cargo.lock without moving a version that is locked already.
//!
//! Left to itself, cargo takes the newest version of each new crate, and moves locked ones to suit it.
//! So a crate that moved is pinned in the new manifest for one more try, which makes cargo look for older
//! versions of the new crates. The pins are then taken out again, and the lock file keeps the result.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use mcp_verdict::__cli::write_atomically;
use toml_edit::DocumentMut;

use super::cargo;
use super::error::Error;

#[derive(Clone, PartialEq, Eq)]
struct Locked {
    name: String,
    version: String,
}

/// `manifest` is the new crate's, and `text` is what it holds. Gives the packages that had to move, as
/// `cargo update` takes them.
pub(super) fn resolve(lock_file: &Path, manifest: &Path, text: &str) -> Result<Vec<String>, Error> {
    let Ok(original) = fs::read_to_string(lock_file) else {
        return update(&[]).map(|()| Vec::new());
    };
    let before = packages(&original);
    let (mut pinned, mut must_move) = (Vec::new(), Vec::new());
    let mut trial_pin = None;
    loop {
        write_atomically(lock_file, &original)?;
        write_atomically(manifest, with_pins(text, pinned.iter().chain(&trial_pin)))?;
        match (update(&must_move), trial_pin.take()) {
            (Ok(()), pin) => {
                pinned.extend(pin);
                let mut moved = moved(&before, lock_file).into_iter();
                trial_pin =
                    moved.find(|package| !must_move.contains(package) && !pinned.contains(package));
                if trial_pin.is_none() {
                    break;
                }
            }
            (Err(Error::CannotResolve(_)), Some(pin)) => must_move.push(pin),
            (Err(Error::CannotResolve(error)), None) => {
                let mut candidates = before.iter().filter(|package| !must_move.contains(package));
                let blocker = candidates.find(|package| is_in_the_way(package, &error)).cloned();
                must_move.push(blocker.ok_or(Error::CannotResolve(error))?);
            }
            (Err(other), _) => return Err(other),
        }
    }
    if !pinned.is_empty() {
        write_atomically(manifest, text)?;
        update(&[])?;
    }
    Ok(specs(&moved(&before, lock_file)))
}

/// Brings the lock file up to date with the manifests. `None` if that fails, or locks a version that
/// is not in the text `before`.
pub(super) fn update_without_new_versions(lock_file: &Path, before: &str) -> Option<()> {
    update(&[]).ok()?;
    let (before, after) = (packages(before), packages(&fs::read_to_string(lock_file).ok()?));
    after.iter().all(|package| before.contains(package)).then_some(())
}

/// Runs the `cargo update` that a user would, for these packages.
pub(super) fn let_move(packages: &[String]) -> Result<(), Error> {
    cargo::run(
        ["update"].into_iter().chain(packages.iter().map(String::as_str)),
        Error::CannotResolve,
    )
    .map(drop)
}

/// Resolves what is new, and lets go of the given packages.
fn update(unlocked: &[Locked]) -> Result<(), Error> {
    let specs = if unlocked.is_empty() { vec!["--workspace".to_owned()] } else { specs(unlocked) };
    let_move(&specs)
}

fn specs(packages: &[Locked]) -> Vec<String> {
    packages.iter().map(|Locked { name, version }| format!("{name}@{version}")).collect()
}

fn is_in_the_way(Locked { name, version }: &Locked, cargo_error: &str) -> bool {
    cargo_error.contains(&format!("previously selected package `{name} v{version}`"))
}

fn with_pins<'p>(manifest: &str, pins: impl Iterator<Item = &'p Locked>) -> String {
    let mut manifest = manifest.to_owned();
    for (index, Locked { name, version }) in pins.enumerate() {
        let _ = write!(
            manifest,
            "\n[dependencies.pin{index}]\npackage = \"{name}\"\nversion = \"={version}\"\ndefault-features = false\n"
        );
    }
    manifest
}

/// Those that gave way to another version. Entries that nothing used any more are merely dropped.
fn moved(before: &[Locked], lock_file: &Path) -> Vec<Locked> {
    let after = packages(&fs::read_to_string(lock_file).unwrap_or_default());
    let is_replaced = |old: &&Locked| {
        !after.contains(old)
            && after.iter().any(|new| new.name == old.name && !before.contains(new))
    };
    before.iter().filter(is_replaced).cloned().collect()
}

/// The packages from outside the workspace. Cargo itself reports a lock file that cannot be read.
fn packages(lock: &str) -> Vec<Locked> {
    let lock: DocumentMut = lock.parse().unwrap_or_default();
    let entries = lock.get("package").and_then(|entries| entries.as_array_of_tables());
    let mut packages = Vec::new();
    for entry in entries.into_iter().flatten().filter(|entry| entry.contains_key("source")) {
        let text =
            |key| entry.get(key).and_then(|item| item.as_str()).unwrap_or_default().to_owned();
        packages.push(Locked { name: text("name"), version: text("version") });
    }
    packages
}
