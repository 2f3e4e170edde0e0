//! A server in a child process.

use std::path::Path;
use std::pin::{Pin, pin};
use std::process::Stdio;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use std::{io, thread};

use tokio::io::{AsyncRead, ReadBuf};
use tokio::process::{Child, ChildStderr, Command};
use tokio::runtime::Handle;

use super::lines::{Lines, Monitor};
use super::process_tree::ProcessTree;
use super::stderr::Stderr;
use super::{CallError, Transport, launcher};
use crate::seal::{Rules, Seal};

pub(super) fn open(
    command: &mut Command,
    rules: Option<&Rules>,
) -> Result<Box<dyn Transport>, CallError> {
    if let Some(folder) = command.as_std().get_current_dir().filter(|folder| !folder.is_dir()) {
        return Err(CallError::NoWorkingFolder(folder.display().to_string()));
    }
    // Beside a `.cmd`, npm writes a shell script with no extension, which Rust would pick.
    if cfg!(windows) && Path::new(command.as_std().get_program()).components().count() > 1 {
        use_launcher(command);
    }
    let lines = Lines::open(|| {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut seal = None;
        let (tree, mut child) = ProcessTree::spawn(command, &mut |command| {
            let Some(rules) = rules else { return command.spawn() };
            let runtime = Handle::current();
            let (child, bound) = Seal::around(rules, || {
                let _entered = runtime.enter();
                command.spawn()
            })?;
            seal = Some(bound);
            Ok(child)
        })?;
        let (stdout, stdin) =
            child.stdout.take().zip(child.stdin.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = child.stderr.take();
        Ok((
            stdout,
            stdin,
            Process {
                tree: Some(tree),
                child,
                stderr,
                chunk: vec![0; 64 << 10],
                log: Stderr::default(),
                end: None,
                seal,
            },
        ))
    });
    match lines {
        Ok(lines) => Ok(Box::new(lines)),
        Err(error)
            if cfg!(windows)
                && error.kind() == io::ErrorKind::NotFound
                && use_launcher(command) =>
        {
            open(command, rules)
        }
        Err(error) => Err(CallError::CannotRun {
            program: command.as_std().get_program().display().to_string(),
            cause: error.to_string(),
        }),
    }
}

fn use_launcher(command: &mut Command) -> bool {
    launcher::with_launcher(command.as_std_mut()).map(|found| *command = found).is_some()
}

struct Process {
    tree: Option<ProcessTree>,
    child: Child,
    stderr: Option<ChildStderr>,
    chunk: Vec<u8>,
    log: Stderr,
    end: Option<String>,
    /// It has to answer for the server until that has ended.
    seal: Option<Seal>,
}

impl Monitor for Process {
    fn poll(&mut self, context: &mut Context<'_>) {
        // A few reads at a time, so that a flood on stderr cannot starve the replies.
        for reads_left in (0..4).rev() {
            let Some(stderr) = &mut self.stderr else { break };
            let mut chunk = ReadBuf::new(&mut self.chunk);
            match Pin::new(stderr).poll_read(context, &mut chunk) {
                Poll::Pending => break,
                Poll::Ready(_) if chunk.filled().is_empty() => self.stderr = None,
                Poll::Ready(_) => self.log.push(chunk.filled()),
            }
            if reads_left == 0 {
                context.waker().wake_by_ref();
            }
        }
        if self.end.is_none()
            && let Poll::Ready(status) = pin!(self.child.wait()).poll(context)
        {
            self.end =
                Some(status.map_or_else(|error| error.to_string(), |status| status.to_string()));
        }
    }

    fn panic(&self) -> Option<String> {
        self.log.panic()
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
        self.end.is_some() && self.stderr.is_none()
    }

    fn end(&self) -> Option<String> {
        self.end.clone()
    }

    fn stderr(&self) -> String {
        self.log.text()
    }

    fn forget_stderr(&mut self) {
        self.log.clear();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.tree = None;
        let _ = self.child.start_kill();
        // The next server may need a port or a lock that this one still holds.
        let deadline = Instant::now() + Duration::from_secs(1);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
