//! Starting a server's command in a scratch folder.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use super::{Scratch, launchers};
use crate::secrets;

const PLACEHOLDER: &str = "${scratch}";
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
/// A relative path to one of these is the server itself. Any other is its data, which is to be scratch.
const SCRIPTS: [&str; 14] =
    ["js", "mjs", "cjs", "ts", "mts", "py", "pyz", "rb", "php", "pl", "sh", "jar", "dll", "exs"];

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

    pub(crate) fn names_scratch(&self) -> bool {
        let values = self.environment.iter().filter_map(|(_, value)| value.as_ref());
        self.words.iter().chain(values).any(|word| word.to_string_lossy().contains(PLACEHOLDER))
    }

    pub(crate) fn runs_local_package(&self) -> bool {
        self.folder.is_none() && launchers::runs_local_package(&self.words)
    }

    /// Prepares the command for one start, in a scratch folder or with none. What the user has set wins.
    pub(crate) fn apply(&self, command: &mut Command, scratch: Option<&Scratch>) {
        let moves = self.folder.is_none()
            && scratch.is_some_and(|scratch| !scratch.settings.keeps_working_folder);
        let mut placed: Vec<_> = self.words.iter().map(|word| filled(word, scratch)).collect();
        if moves {
            placed.iter_mut().enumerate().for_each(|(nth, word)| anchor(word, nth == 0));
        }
        let variables = scratch.map(|scratch| self.variables(scratch, moves)).unwrap_or_default();
        let is_wanted = |name: &OsStr| {
            variables.iter().any(|(ours, _)| name == *ours)
                || self.environment.iter().any(|(users, _)| name == users)
        };
        let has_other_settings =
            command.get_envs().any(|(name, value)| value.is_some() && !is_wanted(name))
                || self.folder.is_none() && !moves && command.get_current_dir().is_some();
        // Only a new command can have other arguments, and it lacks whatever cannot be read from the old.
        if has_other_settings || !words(command).eq(&placed) {
            let is_cleared = has_cleared_environment(command);
            *command = Command::new(&placed[0]);
            command.args(&placed[1..]);
            if is_cleared {
                command.env_clear();
            }
        }
        command.envs(variables);
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, filled(value, scratch)),
                None => command.env_remove(name),
            };
        }
        match (&self.folder, scratch) {
            (Some(folder), _) => command.current_dir(filled(folder.as_os_str(), scratch)),
            (None, Some(scratch)) if moves => command.current_dir(scratch.path()),
            _ => command,
        };
    }

    fn variables(&self, scratch: &Scratch, moves: bool) -> Vec<(&'static str, OsString)> {
        let (settings, mut variables) = (&scratch.settings, Vec::new());
        let below = |name, below| (name, scratch.path().join(below).components().as_path().into());
        // A confined server could not write to the usual temporary folder.
        if settings.is_home || settings.is_confined {
            variables.extend(TEMP_VARIABLES.map(|name| below(name, "")));
        }
        if settings.is_home {
            variables.extend(HOME_VARIABLES.map(|(name, place)| below(name, place)));
        }
        if moves {
            variables.push(below("PWD", ""));
        }
        variables.extend(launchers::variables(&self.words, settings, moves));
        variables
    }
}

fn words(command: &Command) -> impl Iterator<Item = &OsStr> {
    [command.get_program()].into_iter().chain(command.get_args())
}

fn filled(word: &OsStr, scratch: Option<&Scratch>) -> OsString {
    let Some((text, scratch)) = word.to_str().zip(scratch) else { return word.to_owned() };
    text.split(PLACEHOLDER).map(OsStr::new).collect::<Vec<_>>().join(scratch.path().as_os_str())
}

/// Makes a path to the server's code absolute, since the server will start in another folder.
fn anchor(word: &mut OsString, is_program: bool) {
    let path = Path::new(word);
    let is_code = match is_program {
        true => path.components().count() > 1,
        false => {
            SCRIPTS.iter().any(|ending| path.extension() == Some(OsStr::new(ending)))
                && path.is_file()
        }
    };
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
