//! The variables of a server that we start. It inherits all others.

use std::env;
use std::ffi::OsString;
use std::time::SystemTime;

use mcp_verdict_core::settings::scratch::Service;

use super::{FolderError, Scratch, Start, coverage};
use crate::backend::{Backend, routing_variables};

/// Our settings, and the client's secret.
const OUR_PREFIX: &str = "MCP_VERDICT";
/// So that a reply is the same on every machine.
const FIXED: [(&str, &str); 3] = [
    ("TZ", "UTC"),
    ("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" }),
    ("PYTHONHASHSEED", "0"),
];
const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
const TEMP_VARIABLES: [&str; 3] = ["TMPDIR", "TMP", "TEMP"];
/// With the place of each below a home folder.
const HOME_VARIABLES: [(&str, &str); 9] = [
    ("HOME", ""),
    ("USERPROFILE", ""),
    ("APPDATA", ""),
    ("LOCALAPPDATA", ""),
    ("XDG_RUNTIME_DIR", ""),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// The variables of ours that the server does not get. Any of the locale's would win over `LANG`.
pub(super) fn kept_back() -> impl Iterator<Item = OsString> {
    env::vars_os().map(|(name, _)| name).filter(|name| {
        let name = name.to_string_lossy();
        name.starts_with(OUR_PREFIX) || name.starts_with("LC_") || name == "LANGUAGE"
    })
}

pub(super) fn defaults(
    scratch: &Scratch,
    start: Start,
    is_confined: bool,
) -> Vec<(&'static str, OsString)> {
    let mut variables = Vec::from(FIXED.map(|(name, value)| (name, value.into())));
    if scratch.is_elsewhere {
        // In one of the two, it is now another day. Their signs are the other way round.
        let hour = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / 3600 % 24;
        variables.push(("TZ", if hour < 11 { "Etc/GMT+12" } else { "Etc/GMT-14" }.into()));
    }
    let below = |name, below| (name, scratch.path().join(below).components().as_path().into());
    // A confined server could not write to the usual temporary folder.
    if !scratch.settings.keeps_home || is_confined {
        variables.extend(TEMP_VARIABLES.map(|name| below(name, "")));
    }
    if !scratch.settings.keeps_home {
        variables.extend(HOME_VARIABLES.map(|(name, place)| below(name, place)));
    }
    if start != Start::InProject {
        variables.push(below("PWD", ""));
    }
    // The JVM reads none of those, and takes the last of two options.
    let mut for_java = env::var_os(JAVA_OPTIONS).unwrap_or_default();
    for (variable, property) in [("TMPDIR", "java.io.tmpdir"), ("HOME", "user.home")] {
        if variables.iter().any(|(name, _)| *name == variable) {
            for_java.push(format!(" -D{property}=\"{}\"", scratch.path().display()));
        }
    }
    if is_confined {
        for_java.push(" -XX:-UsePerfData");
    }
    variables.extend((!for_java.is_empty()).then_some((JAVA_OPTIONS, for_java)));
    variables
}

/// Has coverage written where the server may write. `wanted` gives the value that a variable would have had.
pub(super) fn for_coverage(
    scratch: &Scratch,
    wanted: impl Fn(&str) -> Option<OsString>,
) -> Vec<(&'static str, OsString)> {
    let redirected = |(name, is_folder): (&'static str, bool)| {
        let value = wanted(name).filter(|value| !value.is_empty())?;
        Some((name, scratch.coverage.redirect(name, is_folder, &value)?))
    };
    coverage::VARIABLES.into_iter().filter_map(redirected).collect()
}

/// Has HTTP requests go to the stand-in backend. `inherited` gives the value that a variable would have had.
pub(super) fn for_backend(
    scratch: &Scratch,
    backend: &Backend,
    inherited: &dyn Fn(&str) -> Option<OsString>,
) -> Result<Vec<(&'static str, OsString)>, FolderError> {
    let hosts = scratch.settings.services.iter().filter_map(|service| match service {
        Service::Network { host, .. } => Some(host.as_str()),
        _ => None,
    });
    let folder = scratch.holder.join("backend");
    routing_variables(backend, &folder, &hosts.collect::<Vec<_>>(), inherited)
        .map_err(FolderError::at(&folder))
}
