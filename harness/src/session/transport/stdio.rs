//! A server in a child process.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::lines::{Lines, Peer};
use super::pipes::Pipes;
use super::process_tree::ProcessTree;
use super::{CallError, Transport, launcher};
use crate::seal::{Rules, Seal};

pub(super) fn open(
    command: &mut Command,
    rules: Option<&Rules>,
) -> Result<Box<dyn Transport>, CallError> {
    if let Some(folder) = command.get_current_dir().filter(|folder| !folder.is_dir()) {
        return Err(CallError::NoWorkingFolder(folder.display().to_string()));
    }
    // Beside a `.cmd`, npm writes a shell script with no extension, which Rust would pick.
    if cfg!(windows) && Path::new(command.get_program()).components().count() > 1 {
        use_launcher(command);
    }
    match Process::start(command, rules) {
        Ok(process) => Ok(Lines::over(process)),
        Err(error)
            if cfg!(windows)
                && error.kind() == io::ErrorKind::NotFound
                && use_launcher(command) =>
        {
            open(command, rules)
        }
        Err(error) => Err(CallError::CannotRun {
            program: command.get_program().display().to_string(),
            cause: error.to_string(),
        }),
    }
}

fn use_launcher(command: &mut Command) -> bool {
    launcher::with_launcher(command).map(|found| *command = found).is_some()
}

struct Process {
    tree: Option<ProcessTree>,
    child: Child,
    pipes: Pipes,
    end: Option<String>,
    /// It has to answer for the server until that has ended.
    seal: Option<Seal>,
}

impl Process {
    fn start(command: &mut Command, rules: Option<&Rules>) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut seal = None;
        let (tree, mut child) = ProcessTree::spawn(command, &mut |command| {
            let Some(rules) = rules else { return command.spawn() };
            let (child, bound) = Seal::around(rules, || command.spawn())?;
            seal = Some(bound);
            Ok(child)
        })?;
        Ok(Self { tree: Some(tree), pipes: Pipes::of(&mut child)?, child, end: None, seal })
    }
}

impl Peer for Process {
    fn read(&mut self, buffer: &mut [u8], until: Instant) -> io::Result<usize> {
        self.pipes.read(buffer, until)
    }

    fn write(&mut self, bytes: &[u8], until: Instant) -> io::Result<usize> {
        self.pipes.write(bytes, until)
    }

    fn watch(&mut self, until: Instant) {
        self.pipes.watch(until);
        self.end = match self.child.try_wait() {
            Ok(status) => status.map(|status| status.to_string()),
            Err(error) => Some(error.to_string()),
        };
    }

    fn close_input(&mut self) {
        self.pipes.close_input();
    }

    fn panic(&self) -> Option<String> {
        self.pipes.stderr.panic()
    }

    fn seal(&self) -> Option<&Seal> {
        self.seal.as_ref()
    }

    fn terminate(&mut self) {
        if let Some(tree) = &mut self.tree {
            tree.terminate();
        }
    }

    /// A launcher can end before the server does, and both hold standard error open.
    fn has_stopped(&self) -> bool {
        self.end.is_some() && self.pipes.is_stderr_closed()
    }

    fn end(&self) -> Option<String> {
        self.end.clone()
    }

    fn stderr(&self) -> String {
        self.pipes.stderr.text()
    }

    fn forget_stderr(&mut self) {
        self.pipes.stderr.clear();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.tree = None;
        let _ = self.child.kill();
        // The next server may need a port or a lock that this one still holds.
        let deadline = Instant::now() + Duration::from_secs(1);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
