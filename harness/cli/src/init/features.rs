//! Gives the build script's dependencies the features that they have in the server's tests.
//!
//! Both `build.rs` and the tests use the fuzzer. Cargo compiles it once for both, but only if every crate
//! below it has the same features on both sides. So where the server turns on `preserve_order` of
//! serde_json, say, the new crate gets serde_json as a build-dependency with that feature.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use mcp_verdict::__cli::write_atomically;

use super::error::Error;
use super::package::{Binary, Package};
use super::{cargo, lock};

const FUZZER: &str = "mcp-verdict-fuzzer";
/// A feature can bring in another crate, whose own features are compared in the next round.
const MOST_ROUNDS: usize = 6;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CrateId {
    pub(super) name: String,
    pub(super) version: String,
    is_from_crates_io: bool,
}

/// Some features of each of some crates.
type Features = BTreeMap<CrateId, BTreeSet<String>>;

/// What the new crate's manifest says so that the build script has the features of the tests.
#[derive(Default)]
pub(super) struct Adjustments {
    /// The default features of mcp-verdict-build are those of an rmcp server, and too many for some others.
    pub(super) drops_defaults: bool,
    pub(super) added: Features,
}

/// One line of `cargo tree`.
struct Entry {
    depth: usize,
    id: CrateId,
    features: BTreeSet<String>,
}

/// Rewrites the new crate's `manifest` with the text that `manifest_with` gives for the adjustments.
///
/// This only saves compile time. So if cargo cannot tell the features, as when it is offline and lacks a
/// crate, or if a locked version would change, both files stay as they were.
pub(super) fn share_with_build_script(
    package: &Package,
    server: &Binary,
    manifest: &Path,
    manifest_with: impl Fn(&Adjustments) -> String,
) -> Result<(), Error> {
    let lock_file = package.lock_file();
    let Ok(locked) = fs::read_to_string(&lock_file) else { return Ok(()) };
    let adjust = || {
        let tree = Tree { package, server, host: cargo::host()? };
        let in_tests = below_fuzzer(&tree.entries("normal,dev,no-proc-macro")?);
        let mut adjustments = Adjustments::default();
        for _ in 0..MOST_ROUNDS {
            let difference = Difference::between(&in_tests, &tree.entries("normal,dev,build")?);
            if difference.has_surplus && !adjustments.drops_defaults {
                adjustments.drops_defaults = true;
            } else if difference.missing.is_empty() {
                break;
            }
            for (id, features) in difference.missing {
                adjustments.added.entry(id).or_default().extend(features);
            }
            write_atomically(manifest, manifest_with(&adjustments)).ok()?;
            lock::update_without_new_versions(&lock_file, &locked)?;
        }
        Some(())
    };
    if adjust().is_none() {
        write_atomically(manifest, manifest_with(&Adjustments::default()))?;
        write_atomically(&lock_file, &locked)?;
    }
    Ok(())
}

/// The dependencies of the server's tests.
struct Tree<'p> {
    package: &'p Package,
    server: &'p Binary,
    /// Unless it is given a target, `cargo tree` takes a crate's two builds for one when their own
    /// features are equal, and hides any difference below them.
    host: String,
}

impl Tree<'_> {
    fn entries(&self, edges: &str) -> Option<Vec<Entry>> {
        let features = self.server.required_features.join(",");
        let options = [
            ["--package", &self.package.name],
            ["--features", &features],
            ["--target", &self.host],
            ["--edges", edges],
            ["--prefix", "depth"],
            ["--format", "|{p}|{f}"],
        ];
        let arguments = ["tree", "--locked"].into_iter().chain(options.into_iter().flatten());
        let output = cargo::run(arguments, Error::CannotResolve).ok()?;
        String::from_utf8_lossy(&output).lines().map(Entry::parse).collect()
    }
}

impl Entry {
    /// Reads `2|toml v1.0.0+spec-1.1.0|parse,std`. A source can follow the version, and ` (*)` ends the
    /// line of a crate whose dependencies were listed before.
    fn parse(line: &str) -> Option<Self> {
        let (depth, rest) = line.trim_end_matches(" (*)").split_once('|')?;
        let (package, features) = rest.rsplit_once('|')?;
        let mut words = package.split(' ');
        let name = words.next()?.to_owned();
        let version = words.next()?.strip_prefix('v')?.split('+').next()?.to_owned();
        Some(Self {
            depth: depth.parse().ok()?,
            id: CrateId { name, version, is_from_crates_io: words.next().is_none() },
            features: features.split_terminator(',').map(str::to_owned).collect(),
        })
    }
}

/// The fuzzer and all that it depends on, directly or not.
fn below_fuzzer(tree: &[Entry]) -> Features {
    let mut found = Features::new();
    let mut waiting: Vec<_> = tree.iter().filter(|entry| entry.id.name == FUZZER).collect();
    while let Some(next) = waiting.pop() {
        if found.insert(next.id.clone(), next.features.clone()).is_none() {
            let mut from_first_mention = tree.iter().skip_while(|entry| entry.id != next.id);
            let depth = from_first_mention.next().map_or(0, |first| first.depth);
            waiting.extend(from_first_mention.take_while(|entry| entry.depth > depth));
        }
    }
    found
}

/// How the build script's crates differ from those of the tests.
#[derive(Default)]
struct Difference {
    /// The features that the build script lacks, of the crates in which that is the only difference.
    missing: Features,
    /// Whether it has a feature that the tests lack. Adding that to the tests would change the server.
    has_surplus: bool,
}

impl Difference {
    /// `whole_tree` has both builds of each crate, and the one that is not `in_tests` is the build script's.
    fn between(in_tests: &Features, whole_tree: &[Entry]) -> Self {
        let mut difference = Self::default();
        for Entry { id, features, .. } in whole_tree {
            let Some(wanted) = in_tests.get(id) else { continue };
            if !features.is_subset(wanted) {
                difference.has_surplus = true;
            } else if features != wanted && id.is_from_crates_io {
                difference.missing.insert(id.clone(), wanted - features);
            }
        }
        difference
    }
}
