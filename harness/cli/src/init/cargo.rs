//! Running cargo in the current folder.

use std::env;
use std::process::Command;

/// Its standard output. The error is what it said on standard error.
pub(super) fn run<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Result<Vec<u8>, String> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    let output = cargo
        .args(arguments)
        .args(["--quiet", "--color=never"])
        .output()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).trim_end().to_owned())
    }
}
