//! Running cargo in the current folder.

use std::env;
use std::process::Command;

use super::error::Error;

/// Gives its standard output. `failure` makes an error of what it said on standard error.
pub(super) fn run<'a>(
    arguments: impl IntoIterator<Item = &'a str>,
    failure: fn(String) -> Error,
) -> Result<Vec<u8>, Error> {
    let output = command()
        .args(arguments)
        .args(["--quiet", "--color=never"])
        .output()
        .map_err(|error| Error::Io("run", "cargo".into(), error))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(failure(String::from_utf8_lossy(&output.stderr).trim_end().to_owned()))
    }
}

/// The platform that cargo runs on, such as `aarch64-apple-darwin`.
pub(super) fn host() -> Option<String> {
    let about = command().args(["--version", "--verbose"]).output().ok()?.stdout;
    let about = String::from_utf8(about).ok()?;
    about.lines().find_map(|line| line.strip_prefix("host: ")).map(str::to_owned)
}

fn command() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}
