//! Ends a server together with every process that it started, however the test run itself ends.
//!
//! Launchers such as `npx` make the real server a grandchild, and Ctrl-C or a kill by the test runner
//! runs no destructor here. So the cleanup hangs on a handle that the operating system closes for us.

use std::io;
use std::process::{Child, Command};

/// Starts the server's own process.
type Start<'s> = &'s mut dyn FnMut(&mut Command) -> io::Result<Child>;

#[cfg(unix)]
const SUPERVISOR: &str = "trap '' HUP INT TERM
    if read -r line; then kill -s TERM 0; read -r line; else kill -s TERM 0; sleep 1; fi
    kill -s KILL 0";

/// A shell that leads the server's process group, and is steered through a pipe. A line has it send TERM,
/// and the end of the pipe KILL. If this process dies first, the server still gets a second between them.
#[cfg(unix)]
pub(super) struct ProcessTree {
    supervisor: Child,
    is_terminated: bool,
}

#[cfg(unix)]
impl ProcessTree {
    pub(super) fn spawn(server: &mut Command, start: Start<'_>) -> io::Result<(Self, Child)> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut supervisor = Command::new("/bin/sh");
        supervisor.args(["-c", SUPERVISOR]).process_group(0);
        let tree = Self {
            supervisor: supervisor
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()?,
            is_terminated: false,
        };
        let child = start(server.process_group(tree.supervisor.id().cast_signed()))?;
        Ok((tree, child))
    }

    /// Asks every process to end.
    pub(super) fn terminate(&mut self) {
        if let (Some(pipe), false) =
            (&mut self.supervisor.stdin, std::mem::replace(&mut self.is_terminated, true))
        {
            let _ = io::Write::write_all(pipe, b"\n");
        }
    }
}

#[cfg(unix)]
impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.terminate();
        // Waiting closes the pipe first.
        let _ = self.supervisor.wait();
    }
}

/// A job object, whose processes Windows ends when its last handle closes.
#[cfg(windows)]
pub(super) struct ProcessTree {
    _job: win32job::Job,
}

#[cfg(windows)]
impl ProcessTree {
    pub(super) fn spawn(server: &mut Command, start: Start<'_>) -> io::Result<(Self, Child)> {
        use std::os::windows::io::AsRawHandle;
        use std::os::windows::process::CommandExt;

        let mut limits = win32job::ExtendedLimitInfo::new();
        let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close())
            .map_err(io::Error::other)?;
        const CREATE_SUSPENDED: u32 = 4;
        // A launcher that ran before it is in the job could start the real server outside it.
        let mut child = start(server.creation_flags(CREATE_SUSPENDED))?;
        let joined = job.assign_process(child.as_raw_handle() as isize).map_err(io::Error::other);
        joined.and_then(|()| crate::os::resume(&child)).inspect_err(|_| drop(child.kill()))?;
        Ok((Self { _job: job }, child))
    }

    /// Windows has no way to ask.
    pub(super) fn terminate(&mut self) {}
}
