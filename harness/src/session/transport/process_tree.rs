//! Ends a server together with every process that it started, however the test run itself ends.
//!
//! Launchers such as `npx` make the real server a grandchild, and Ctrl-C or a kill by the test runner
//! runs no destructor here. So the cleanup hangs on a handle that the operating system closes for us.

use std::io;

use tokio::process::{Child, Command};

/// A shell that leads the server's process group, and kills it when the pipe from this process closes.
#[cfg(unix)]
pub(super) struct ProcessTree(std::process::Child);

#[cfg(unix)]
impl ProcessTree {
    pub(super) fn spawn(server: &mut Command) -> io::Result<(Self, Child)> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut keeper = std::process::Command::new("/bin/sh");
        keeper.args(["-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0"]).process_group(0);
        let tree =
            Self(keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        let child = server.process_group(tree.0.id().cast_signed()).spawn()?;
        Ok((tree, child))
    }
}

#[cfg(unix)]
impl Drop for ProcessTree {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}

/// A job object, whose processes Windows ends when its last handle closes.
#[cfg(windows)]
pub(super) struct ProcessTree {
    _job: win32job::Job,
}

#[cfg(windows)]
impl ProcessTree {
    pub(super) fn spawn(server: &mut Command) -> io::Result<(Self, Child)> {
        let mut limits = win32job::ExtendedLimitInfo::new();
        let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close())
            .map_err(io::Error::other)?;
        let child = server.kill_on_drop(true).spawn()?;
        if let Some(handle) = child.raw_handle() {
            job.assign_process(handle as isize).map_err(io::Error::other)?;
        }
        Ok((Self { _job: job }, child))
    }
}
