//! A temporary folder that is removed however the run ends.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::FolderError;
use crate::unique::unique_word;

/// A kill by the test runner runs no destructor here, so a shell waits for our end of a pipe to close. With
/// no line before that, the server is given the time that its own supervisor takes to end it.
#[cfg(unix)]
const SCRIPT: &str = r#"trap '' HUP INT TERM
    read -r line || sleep 2
    rm -rf -- "$0" || { find "$0" -type d -exec chmod u+rwx {} \; ; rm -rf -- "$0"; }"#;

const PREFIX: &str = "mcpv-";
#[cfg(windows)]
const OWNER: &str = "mcp-verdict.lock";

pub(super) struct TempRoot {
    folder: PathBuf,
    #[cfg(unix)]
    shell: std::process::Child,
    /// The file [`OWNER`], open for as long as the folder is in use.
    #[cfg(windows)]
    owner: Option<fs::File>,
}

impl TempRoot {
    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }
}

/// It is short, since the whole path of a Unix socket has about 100 bytes. The temporary folder of a user of
/// macOS would take half of those.
fn new_path() -> PathBuf {
    let parent = env::temp_dir();
    let is_users_on_macos = cfg!(target_os = "macos") && parent.starts_with("/var/folders");
    if is_users_on_macos { "/tmp".into() } else { parent }
        .join(format!("{PREFIX}{}", unique_word()))
}

#[cfg(unix)]
impl TempRoot {
    pub(super) fn new() -> Result<Self, FolderError> {
        use std::os::unix::fs::DirBuilderExt;
        use std::os::unix::process::CommandExt;
        use std::process::{Command, Stdio};

        let path = new_path();
        fs::DirBuilder::new().mode(0o700).create(&path).map_err(FolderError::at(&path))?;
        // Servers answer with real paths, and compare ours with them.
        let started = fs::canonicalize(&path).and_then(|folder| {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", SCRIPT]).arg(&folder).process_group(0);
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            Ok(Self { shell: shell.spawn()?, folder })
        });
        started.inspect_err(|_| drop(fs::remove_dir(&path))).map_err(FolderError::at(&path))
    }
}

/// Nothing here outlives a killed run to remove its folder, so the next run does that. Windows closes a killed
/// process's files, and until then lets nobody else open one that is not shared.
#[cfg(windows)]
impl TempRoot {
    pub(super) fn new() -> Result<Self, FolderError> {
        use std::os::windows::fs::OpenOptionsExt;

        let open = |folder: &Path, is_new| {
            fs::File::options()
                .write(true)
                .create_new(is_new)
                .share_mode(0)
                .open(folder.join(OWNER))
        };
        for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX)
                && open(&entry.path(), false).is_ok()
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let folder = new_path();
        let owner = fs::create_dir(&folder).and_then(|()| open(&folder, true));
        let owner = Some(owner.map_err(FolderError::at(&folder))?);
        // `TEMP` may have a short name such as `RUNNER~1`, and servers answer with the long one.
        let long = fs::canonicalize(&folder).map_err(FolderError::at(&folder))?;
        let plain = long.to_str().and_then(|long| long.strip_prefix(r"\\?\"));
        let plain = plain.map(PathBuf::from).filter(|plain| plain.is_absolute());
        Ok(Self { owner, folder: plain.unwrap_or(folder) })
    }
}

impl Drop for TempRoot {
    fn drop(&mut self) {
        #[cfg(windows)]
        drop(self.owner.take());
        let _ = fs::remove_dir_all(&self.folder);
        #[cfg(unix)]
        {
            if let Some(pipe) = &mut self.shell.stdin {
                let _ = std::io::Write::write_all(pipe, b"\n");
            }
            let _ = self.shell.wait();
        }
    }
}
