//! Starting a server's command in a scratch folder.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use super::Scratch;

const PLACEHOLDER: &str = "${scratch}";
/// With the place of each below a home folder.
const HOME_VARIABLES: [(&str, &str); 12] = [
    ("HOME", ""),
    ("USERPROFILE", ""),
    ("TMPDIR", ""),
    ("TMP", ""),
    ("TEMP", ""),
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

    /// What the user has set on the command wins.
    pub(crate) fn apply(&self, command: &mut Command, scratch: &Scratch) {
        let mut placed: Vec<_> = self.words.iter().map(|word| filled(word, scratch)).collect();
        if self.folder.is_none() {
            for (nth, word) in placed.iter_mut().enumerate() {
                anchor(word, nth == 0);
            }
        }
        // Only a new command can have other arguments, and it lacks whatever cannot be read from the old.
        if !words(command).eq(&placed) {
            let is_cleared = has_cleared_environment(command);
            *command = Command::new(&placed[0]);
            command.args(&placed[1..]);
            if is_cleared {
                command.env_clear();
            }
        }
        if scratch.is_home {
            for (name, below) in HOME_VARIABLES {
                command.env(name, scratch.path().join(below).components().as_path());
            }
        }
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, filled(value, scratch)),
                None => command.env_remove(name),
            };
        }
        match &self.folder {
            Some(folder) => command.current_dir(filled(folder.as_os_str(), scratch)),
            None => command.current_dir(scratch.path()),
        };
    }
}

fn words(command: &Command) -> impl Iterator<Item = &OsStr> {
    [command.get_program()].into_iter().chain(command.get_args())
}

fn filled(word: &OsStr, scratch: &Scratch) -> OsString {
    let Some(text) = word.to_str() else { return word.to_owned() };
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
