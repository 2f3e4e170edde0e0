//! A `tools.json` and the settings beside it, as the build, the harness and the CLI read them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{Error, Settings, Tools, limits, text};

/// The settings file that belongs to a tool list.
pub fn settings_path(tools_path: &Path) -> PathBuf {
    tools_path.with_file_name("verdict.toml")
}

/// The file that `learn` writes for a tool list.
pub fn learned_path(tools_path: &Path) -> PathBuf {
    tools_path.with_file_name("verdict.learned.toml")
}

/// Reads to the end, or just far enough to show that the input is past the size limit.
pub fn read_limited(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes of a file, or `None` if there is no such file.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match File::open(path).and_then(read_limited) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::new(format!("cannot read {}: {error}", path.display()))),
    }
}

/// Reads a tool list. Errors name the file.
pub fn read_tools(path: &Path) -> Result<Tools, Error> {
    let file = path.display().to_string();
    let bytes =
        read_if_present(path)?.ok_or_else(|| Error::new(format!("{file} does not exist")))?;
    Tools::parse(bytes).map_err(|error| error.in_file(&file))
}

/// Reads the settings beside a tool list, or gives the defaults. Errors name the file.
pub fn read_settings(tools_path: &Path) -> Result<Settings, Error> {
    let paths = [learned_path(tools_path), settings_path(tools_path)];
    let [learned, own] = paths.each_ref().map(|path| path.display().to_string());
    let mut settings = Settings::default();
    for (path, file) in paths.iter().zip([&learned, &own]) {
        let bytes = read_if_present(path)?.unwrap_or_default();
        settings.read(&bytes).map_err(|error| error.in_file(file))?;
    }
    let state = &mut settings.run.state;
    state.check(&state.own).map_err(|error| error.in_file(&own))?;
    state.check(&state.learned).map_err(|error| error.in_file(&learned))?;
    if let Some(scratch) = &mut state.scratch {
        for folder in [&mut scratch.copy, &mut scratch.folder].into_iter().flatten() {
            *folder = tools_path.parent().unwrap_or(tools_path).join(&folder);
        }
    }
    Ok(settings)
}

/// Changes whenever one of the files does, so that a generated table can be told from a stale one.
pub fn fingerprint(tools_path: &Path) -> u64 {
    let digest =
        |path: &Path| text::digest(&read_if_present(path).ok().flatten().unwrap_or_default());
    digest(tools_path)
        ^ digest(&settings_path(tools_path)).rotate_left(1)
        ^ digest(&learned_path(tools_path)).rotate_left(2)
}
