//! Finding `npx` and other launchers on Windows, where they are `.cmd` files and Rust looks only for `.exe`.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::scratch::with_words;

/// The same command with its launcher spelled out, if there is one.
pub(super) fn with_launcher(command: &mut Command) -> Option<Command> {
    let own_path = command.get_envs().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let path = own_path.map_or_else(|| env::var_os("PATH"), |(_, path)| path.map(OsStr::to_owned));
    let found = find(Path::new(command.get_program()), &path.unwrap_or_default())?;
    let words: Vec<_> =
        [found.into()].into_iter().chain(command.get_args().map(OsStr::to_owned)).collect();
    Some(with_words(command, &words))
}

fn find(program: &Path, path: &OsStr) -> Option<PathBuf> {
    let has_folder = program.components().count() > 1;
    let folders = if has_folder { vec![PathBuf::new()] } else { env::split_paths(path).collect() };
    let mut candidates = folders.iter().flat_map(|folder| {
        [".cmd", ".bat"].map(|extension| {
            let mut file = folder.join(program).into_os_string();
            file.push(extension);
            PathBuf::from(file)
        })
    });
    candidates.find(|file| file.is_file())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn a_launcher_on_the_path_is_found_and_the_rest_of_the_command_is_kept() {
        let folder =
            std::env::temp_dir().join(format!("mcp-verdict-launcher-{}", std::process::id()));
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("npx.cmd"), "").unwrap();
        let [found, absent] = ["npx", "uvx"].map(|program| {
            super::with_launcher(Command::new(program).arg("-y").env("PATH", &folder))
        });
        std::fs::remove_dir_all(&folder).unwrap();

        let found = found.unwrap();
        assert_eq!(found.get_program(), folder.join("npx.cmd"));
        assert!(
            found.get_args().eq(["-y"])
                && found.get_envs().filter(|(_, value)| value.is_some()).count() == 1
                && absent.is_none()
        );
    }
}
