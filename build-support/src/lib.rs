//! The `build.rs` half of mcp-verdict: it plans the cases for a
//! committed `tools.json`, and writes them as a table that `mcp_verdict::cases!` includes.
//!
//! ```no_run
//! // in the `main` of build.rs
//! mcp_verdict_build::generate("tools.json");
//! ```

mod table;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs};

use mcp_verdict_core::files;
use mcp_verdict_fuzzer::plan_files;

/// Plans the cases for the tool list at `tools_json`, relative to the package, with the settings in
/// the `verdict.toml` and `verdict.learned.toml` beside it. The table goes to `OUT_DIR`.
///
/// A missing or broken file does not fail the build. It becomes one failing test that names the cause.
///
/// # Panics
///
/// Outside a build script, if it is called twice, or if `OUT_DIR` cannot be written.
pub fn generate(tools_json: impl AsRef<Path>) {
    static WAS_CALLED: AtomicBool = AtomicBool::new(false);
    assert!(
        !WAS_CALLED.swap(true, Ordering::Relaxed),
        "`generate` was called twice; a crate holds the cases of one server, so give each server a folder of its own"
    );
    let out_dir = env::var_os("OUT_DIR").expect("`generate` must be called from build.rs");
    let tools_path = tools_json.as_ref();
    println!("cargo::rerun-if-changed={}", tools_path.display());
    // Cargo takes a missing file as changed on every build. The harness notices a new one by itself.
    for path in [files::settings_path(tools_path), files::learned_path(tools_path)] {
        if path.exists() {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }

    let fingerprint = files::fingerprint(tools_path);
    let planned = files::read_tools(tools_path).and_then(|tools| {
        for warning in tools.warnings() {
            println!("cargo::warning={}: {warning}", tools_path.display());
        }
        plan_files(&tools, &files::read_settings(tools_path)?, tools_path)
    });
    let source = table::source(&tools_path.to_string_lossy(), fingerprint, planned.ok().as_ref());
    let out_path = Path::new(&out_dir).join("mcp_verdict.rs");
    if let Err(error) = fs::write(&out_path, source) {
        panic!("cannot write {}: {error}", out_path.display());
    }
}
