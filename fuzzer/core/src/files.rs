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

/// The snapshot of the tools' replies.
pub fn replies_path(tools_path: &Path) -> PathBuf {
    tools_path.with_file_name("verdict.replies")
}

/// Reads to the end, or just far enough to show that the input is past the size limit.
pub fn read_limited(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes of a file, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match File::open(path).and_then(read_limited) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::new(format!("cannot read {}: {error}", path.display()))),
    }
}

/// Reads a tool list. Errors name the file.
pub fn read_tools(path: &Path) -> Result<Tools, Error> {
    Ok(read_tools_with_bytes(path)?.0)
}

/// The same, with what the file holds.
pub fn read_tools_with_bytes(path: &Path) -> Result<(Tools, Vec<u8>), Error> {
    let file = path.display().to_string();
    let bytes =
        read_if_present(path)?.ok_or_else(|| Error::new(format!("{file} does not exist")))?;
    Ok((Tools::parse(&bytes).map_err(|error| error.in_file(&file))?, bytes))
}

/// Reads the settings beside a tool list, or gives the defaults. Errors name the file.
pub fn read_settings(tools_path: &Path) -> Result<Settings, Error> {
    if let Some(conflict) = conflict_in_learned_file(tools_path) {
        let file = learned_path(tools_path).display().to_string();
        return Err(Error::new(format!("{conflict}; `learn` replaces the file")).in_file(&file));
    }
    settings_with(&read_if_present(&learned_path(tools_path))?.unwrap_or_default(), tools_path)
}

/// Like [`read_settings`], but a learned file with a merge conflict counts as empty.
pub fn read_settings_for_learning(tools_path: &Path) -> Result<Settings, Error> {
    match conflict_in_learned_file(tools_path) {
        Some(_) => settings_with(&[], tools_path),
        None => read_settings(tools_path),
    }
}

/// `learn` writes no string over several lines, so in its file a marker is never a part of one.
pub fn conflict_in_learned_file(tools_path: &Path) -> Option<Error> {
    let bytes = read_if_present(&learned_path(tools_path)).ok()??;
    text::merge_conflict(&text::decode(&bytes).ok()?)
}

fn settings_with(learned_bytes: &[u8], tools_path: &Path) -> Result<Settings, Error> {
    let own_path = settings_path(tools_path);
    let [learned, own] =
        [&learned_path(tools_path), &own_path].map(|path| path.display().to_string());
    let mut settings = Settings::default();
    settings.read_learned(learned_bytes).map_err(|error| error.in_file(&learned))?;
    settings
        .read(&read_if_present(&own_path)?.unwrap_or_default())
        .map_err(|error| error.in_file(&own))?;
    let state = &settings.run.state;
    state.check(&state.own).map_err(|error| error.in_file(&own))?;
    state.check(&state.learned).map_err(|error| error.in_file(&learned))?;
    settings.run.scratch.anchor_paths(tools_path.parent().unwrap_or(tools_path));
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
