//! Letting `cargo`, `python`, `npx` and `uv` find what is installed, from another home and another folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use mcp_verdict_core::json;

use super::{Bounds, Start};

/// Where launchers keep programs and packages, below the real home. None holds a server's data. Where a variable has
/// several, the last one that exists counts.
const INSTALLED: &[(&str, &str)] = &[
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
    ("PLAYWRIGHT_BROWSERS_PATH", "Library/Caches/ms-playwright"),
    ("PLAYWRIGHT_BROWSERS_PATH", "AppData/Local/ms-playwright"),
    ("PYTHONUSERBASE", "AppData/Roaming/Python"),
    ("UV_PYTHON_INSTALL_DIR", "AppData/Roaming/uv/python"),
    ("UV_TOOL_DIR", "AppData/Roaming/uv/tools"),
];
/// The caches from which `npx` and `uvx` run a package.
const CACHES: &[(&str, &str)] = &[
    ("npm_config_cache", ".npm"),
    ("npm_config_cache", "AppData/Local/npm-cache"),
    ("UV_CACHE_DIR", ".cache/uv"),
    ("UV_CACHE_DIR", "AppData/Local/uv/cache"),
];
/// With no network, a launcher would try for a minute before it uses what it has, or gives up.
const OFFLINE: [(&str, &str); 4] = [
    ("npm_config_offline", "true"),
    ("npm_config_update_notifier", "false"),
    ("UV_OFFLINE", "1"),
    ("CARGO_NET_OFFLINE", "true"),
];

/// Whether this is what npm, uv or cargo says when it lacks a package, and may not download it.
pub(crate) fn is_offline_launcher(stderr: &str) -> bool {
    ["ENOTCACHED", "network was disabled", "--offline"].iter().any(|words| stderr.contains(words))
}

pub(super) struct Launcher<'l> {
    pub(super) words: &'l [OsString],
    pub(super) start: Start,
    pub(super) bounds: Bounds,
}

impl Launcher<'_> {
    fn program(&self) -> &str {
        Path::new(&self.words[0]).file_stem().and_then(|name| name.to_str()).unwrap_or_default()
    }

    fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own.to_string_lossy().split('=').next() == Some(word))
    }

    /// What goes after the program. From another folder, `npx` would not see a package of the project, and would
    /// fetch one of that name.
    pub(super) fn options(&self) -> Vec<OsString> {
        match self.local_package() {
            Some(folder) if self.program() == "npx" && !self.has("--prefix") => {
                vec!["--prefix".into(), folder.into()]
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn variables(&self, keeps_home: bool) -> Vec<(&'static str, OsString)> {
        let mut variables = Vec::new();
        let (is_uv_run, local_package) =
            (self.program() == "uv" && self.has("run"), self.local_package());
        let is_confined = self.bounds >= Bounds::Confined;
        if let (Some(home), false) = (env::home_dir(), keeps_home) {
            // What runs from the project needs nothing from a cache, and stops if it cannot write there.
            let needs_cache = !is_confined || !is_uv_run && local_package.is_none();
            for (name, below) in INSTALLED.iter().chain(CACHES.iter().filter(|_| needs_cache)) {
                if env::var_os(name).is_none() && home.join(below).exists() {
                    variables.push((*name, home.join(below).into()));
                }
            }
            // A framework build on macOS has a folder for each version. The one that was last added to counts.
            let bases = fs::read_dir(home.join("Library/Python")).into_iter().flatten().flatten();
            let base =
                bases.max_by_key(|base| base.metadata().and_then(|about| about.modified()).ok());
            let base = base.filter(|_| env::var_os("PYTHONUSERBASE").is_none());
            variables.extend(base.map(|base| ("PYTHONUSERBASE", base.path().into())));
        }
        if is_uv_run && is_confined {
            variables.push(("UV_NO_SYNC", "1".into()));
        }
        if self.bounds == Bounds::Sealed {
            variables.extend(OFFLINE.map(|(name, value)| (name, value.into())));
        }
        if let (Ok(project), false) = (env::current_dir(), self.start == Start::InProject) {
            // pyenv looks there for `.python-version`.
            variables.push(("PYENV_DIR", project.clone().into()));
            if is_uv_run && project.join("pyproject.toml").is_file() && !self.has("--directory") {
                variables.push(("UV_PROJECT", project.clone().into()));
            }
            // `python -m` looks for the module in the working folder.
            if (self.program().starts_with("python") || is_uv_run) && self.has("-m") {
                variables.extend(with_first("PYTHONPATH", &project, &project));
            }
            if let Some(folder) = local_package.filter(|_| self.program() == "bunx") {
                variables.extend(with_first("PATH", &folder.join("node_modules/.bin"), &project));
            }
        }
        variables
    }

    /// The folder of the project that has the package which `npx` or `bunx` is to run, or is that package.
    fn local_package(&self) -> Option<PathBuf> {
        if !["npx", "bunx"].contains(&self.program()) {
            return None;
        }
        let package = self.words[1..]
            .iter()
            .filter_map(|word| word.to_str())
            .find(|word| !word.starts_with('-'))?;
        let is_installed = |folder: &Path| {
            ["node_modules", "node_modules/.bin"]
                .iter()
                .any(|place| folder.join(place).join(package).exists())
        };
        let is_own = |folder: &Path| {
            let manifest = fs::read(folder.join("package.json")).unwrap_or_default();
            let manifest = json::parse_bytes(&manifest).unwrap_or_default();
            manifest["bin"][package].is_string()
                || manifest["name"] == package && !manifest["bin"].is_null()
        };
        let project = env::current_dir().ok()?;
        project
            .ancestors()
            .find(|folder| is_installed(folder) || is_own(folder))
            .map(Path::to_owned)
    }
}

/// A list of folders with one more at its start. Relative ones count from the project.
fn with_first(
    name: &'static str,
    first: &Path,
    project: &Path,
) -> Option<(&'static str, OsString)> {
    let old = env::var_os(name);
    let others = old.iter().flat_map(env::split_paths).map(|path| project.join(path));
    Some((name, env::join_paths([first.to_owned()].into_iter().chain(others)).ok()?))
}
