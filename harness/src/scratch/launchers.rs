//! Letting `cargo`, `python`, `npx` and `uv` find what is installed, from another home and another folder.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use mcp_verdict_core::recipes::ScratchSettings;

/// Where launchers keep programs and packages, below the real home. None holds a server's data.
const INSTALLED: [(&str, &str); 13] = [
    ("RUSTUP_HOME", ".rustup"),
    ("CARGO_HOME", ".cargo"),
    ("PYTHONUSERBASE", ".local"),
    ("PYENV_ROOT", ".pyenv"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
    ("UV_TOOL_DIR", ".local/share/uv/tools"),
    ("npm_config_userconfig", ".npmrc"),
    ("VOLTA_HOME", ".volta"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("RBENV_ROOT", ".rbenv"),
    ("GOPATH", "go"),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright"),
];
/// The caches from which `npx` and `uvx` run a package. Both write there on each start.
const CACHES: [(&str, &str); 2] = [("npm_config_cache", ".npm"), ("UV_CACHE_DIR", ".cache/uv")];

fn program(words: &[OsString]) -> &str {
    Path::new(&words[0]).file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}

/// `moves` says whether the server starts in the scratch folder.
pub(super) fn variables(
    words: &[OsString],
    settings: &ScratchSettings,
    moves: bool,
) -> Vec<(&'static str, OsString)> {
    let mut variables = Vec::new();
    let is_uv_run = program(words) == "uv" && words.iter().any(|word| word == "run");
    if let (Some(home), true) = (env::home_dir(), settings.is_home) {
        // `uv run` needs nothing from its cache, and stops if it cannot write there.
        let caches = CACHES
            .iter()
            .filter(|(name, _)| !(is_uv_run && settings.is_confined && name.starts_with("UV")));
        for (name, below) in INSTALLED.iter().chain(caches) {
            if env::var_os(name).is_none() && home.join(below).exists() {
                variables.push((*name, home.join(below).into()));
            }
        }
    }
    if is_uv_run && settings.is_confined {
        variables.push(("UV_NO_SYNC", "1".into()));
    }
    if let (Ok(project), true) = (env::current_dir(), moves) {
        if is_uv_run
            && project.join("pyproject.toml").is_file()
            && !words.iter().any(|word| word.to_string_lossy().starts_with("--directory"))
        {
            variables.push(("UV_PROJECT", project.clone().into()));
        }
        // `python -m` looks for the module in the working folder.
        if (program(words).starts_with("python") || is_uv_run)
            && words.iter().any(|word| word == "-m")
        {
            let others = env::var_os("PYTHONPATH")
                .map(|paths| env::split_paths(&paths).map(|path| project.join(path)).collect());
            let paths = [vec![project.clone()], others.unwrap_or_default()].concat();
            variables.extend(env::join_paths(paths).ok().map(|paths| ("PYTHONPATH", paths)));
        }
    }
    variables
}

/// From another folder, `npx` would not see such a package, and would fetch one of that name.
pub(super) fn runs_local_package(words: &[OsString]) -> bool {
    let package = words[1..].iter().find(|word| !word.to_string_lossy().starts_with('-'));
    let (Some(package), Ok(project)) = (package, env::current_dir()) else { return false };
    let has_it = |folder: &Path| {
        ["node_modules", "node_modules/.bin"]
            .iter()
            .any(|place| folder.join(place).join(package).exists())
    };
    ["npx", "bunx"].contains(&program(words)) && project.ancestors().any(has_it)
}
