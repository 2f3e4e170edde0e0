//! Starting a server's command in a scratch folder.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::launchers::Launcher;
use super::{FolderError, Scratch, environment, named_paths};
use crate::backend::{self, Backend};
use crate::secrets;

const PLACEHOLDER: &str = "${scratch}";

/// Where a server is started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Start {
    #[default]
    InScratch,
    /// There too, with copies of the project's files that its command names, such as its configuration.
    WithNamedFiles,
    /// In our own working folder, as `npm start` needs.
    InProject,
}

/// What a server is kept from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Bounds {
    None,
    /// It can write only to its scratch folder.
    Confined,
    /// It has no network either.
    Sealed,
}

/// A command as the user wrote it.
pub(crate) struct CommandSpec {
    /// The program, and then its arguments.
    words: Vec<OsString>,
    environment: Vec<(OsString, Option<OsString>)>,
    folder: Option<PathBuf>,
}

impl CommandSpec {
    pub(crate) fn of(command: &Command) -> Self {
        secrets::note_command(command);
        let variables = command.get_envs();
        Self {
            words: words(command).map(OsStr::to_owned).collect(),
            environment: variables
                .map(|(name, value)| (name.to_owned(), value.map(OsStr::to_owned)))
                .collect(),
            folder: command.get_current_dir().map(Path::to_owned),
        }
    }

    /// Whether starting it so is another thing than starting it in the plain scratch folder.
    pub(crate) fn can_start(&self, start: Start) -> bool {
        match start {
            Start::InScratch => true,
            _ if self.folder.is_some() => false,
            Start::WithNamedFiles => !self.named_files().is_empty(),
            Start::InProject => true,
        }
    }

    /// Whether it names a file or a folder outside the project, other than its program and its script.
    pub(crate) fn names_outside_data(&self, scratch: &Scratch) -> bool {
        let mut named = named_paths::data_in(&self.words, &self.environment);
        named.extend(self.folder.clone());
        named.iter().any(|path| named_paths::is_outside(path, scratch))
    }

    fn named_files(&self) -> Vec<PathBuf> {
        let mut named = named_paths::data_in(&self.words, &self.environment);
        named.retain(|path| mcp_verdict_core::recipes::stays_inside(path) && path.is_file());
        named
    }

    /// Prepares the command for one start. What the user has set wins.
    pub(crate) fn apply(
        &self,
        command: &mut Command,
        scratch: &Scratch,
        start: Start,
        bounds: Bounds,
    ) -> Result<(), FolderError> {
        let start = if self.folder.is_some() { Start::InProject } else { start };
        if start == Start::WithNamedFiles {
            for file in self.named_files().iter().filter(|file| !scratch.path().join(file).exists())
            {
                scratch.make(file, |place| fs::copy(file, place).map(drop))?;
            }
        }
        let is_routed = bounds == Bounds::Sealed && Backend::is_possible();
        let values = self.words.iter().chain(self.environment.iter().flat_map(|(_, value)| value));
        let names_backend =
            values.into_iter().any(|value| value.to_string_lossy().contains(backend::PLACEHOLDER));
        let backend = (is_routed || names_backend).then(|| scratch.start_backend()).transpose()?;
        let mut placed: Vec<_> = self.words.iter().map(|word| filled(word, scratch)).collect();
        if start != Start::InProject {
            placed.iter_mut().enumerate().for_each(|(nth, word)| anchor(word, nth == 0));
        }
        let launcher = Launcher { words: &self.words, start, bounds };
        placed.splice(1..1, launcher.options());
        // Only a new command can have other arguments or no folder, and it lacks what cannot be read from the old.
        let has_stale_folder = self.folder.is_none() && start == Start::InProject;
        if !words(command).eq(&placed) || has_stale_folder && command.get_current_dir().is_some() {
            *command = like(command, &placed);
        }

        for name in environment::kept_back() {
            command.env_remove(name);
        }
        command.envs(environment::defaults(scratch, start, bounds >= Bounds::Confined));
        command.envs(launcher.variables(scratch.settings.keeps_home));
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, filled(value, scratch)),
                None => command.env_remove(name),
            };
        }
        let is_cleared = has_cleared_environment(command);
        command.envs(environment::for_coverage(scratch, |wanted| {
            match self.environment.iter().find(|(name, _)| name == wanted) {
                Some((_, value)) => value.clone().filter(|value| *value == filled(value, scratch)),
                None => env::var_os(wanted).filter(|_| !is_cleared),
            }
        }));
        if let Some(backend) = backend.filter(|_| is_routed) {
            let inherited =
                |wanted: &str| match self.environment.iter().find(|(name, _)| name == wanted) {
                    Some((_, value)) => value.as_ref().map(|value| filled(value, scratch)),
                    None => env::var_os(wanted).filter(|_| !is_cleared),
                };
            command.envs(environment::for_backend(scratch, backend, &inherited)?);
        }
        match &self.folder {
            Some(folder) => command.current_dir(filled(folder.as_os_str(), scratch)),
            None if start == Start::InProject => command,
            None => command.current_dir(scratch.path()),
        };
        Ok(())
    }
}

/// The same command with other words, as when another program is to start it.
pub(crate) fn with_words(command: &mut Command, words: &[OsString]) -> Command {
    let mut new = like(command, words);
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => new.env(name, value),
            None => new.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        new.current_dir(folder);
    }
    new
}

/// A command that inherits variables only if the old one does.
fn like(old: &mut Command, words: &[OsString]) -> Command {
    let mut new = Command::new(&words[0]);
    new.args(&words[1..]);
    if has_cleared_environment(old) {
        new.env_clear();
    }
    new
}

pub(crate) fn words(command: &Command) -> impl Iterator<Item = &OsStr> {
    [command.get_program()].into_iter().chain(command.get_args())
}

fn filled(word: &OsStr, scratch: &Scratch) -> OsString {
    let Some(text) = word.to_str() else { return word.to_owned() };
    let text = scratch
        .backend()
        .map_or(text.to_owned(), |backend| text.replace(backend::PLACEHOLDER, &backend.url()));
    text.split(PLACEHOLDER).map(OsStr::new).collect::<Vec<_>>().join(scratch.path().as_os_str())
}

/// Makes a path to the server's code absolute, since the server will start in another folder.
fn anchor(word: &mut OsString, is_program: bool) {
    let path = Path::new(word);
    let is_code =
        if is_program { path.components().count() > 1 } else { named_paths::is_script(path) };
    if is_code
        && path.is_relative()
        && let Ok(absolute) = path::absolute(path)
    {
        *word = absolute.into();
    }
}

/// After `env_clear`, a command keeps no record of a variable that is removed.
fn has_cleared_environment(command: &mut Command) -> bool {
    const PROBE: &str = "MCP_VERDICT_PROBE";
    command.env_remove(PROBE).get_envs().all(|(name, _)| name != PROBE)
}
