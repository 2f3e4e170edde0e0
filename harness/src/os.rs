//! The few calls to the system that the standard library lacks.
//!
//! tokio has them behind its features `process` and `signal`. Those would reach the user's server in a test build, and
//! cargo would then compile tokio and all that uses it a second time.

#![allow(unsafe_code)]

use std::ffi::c_int;
#[cfg(unix)]
use std::{io, os::fd::AsRawFd, time::Instant};

/// `handler` runs in the middle of any other code, so it must not allocate or lock.
pub(crate) fn on_interrupt(handler: extern "C" fn(c_int)) {
    // SAFETY: the handler has the type that `signal` expects, and lives as long as the program.
    unsafe { libc::signal(libc::SIGINT, handler as libc::sighandler_t) };
}

/// Ends the process in a way that a signal handler may.
pub(crate) fn exit_at_once(code: u8) -> ! {
    // SAFETY: it takes no pointer.
    unsafe { libc::_exit(code.into()) }
}

#[cfg(unix)]
pub(crate) fn set_nonblocking(pipe: &impl AsRawFd) -> io::Result<()> {
    // SAFETY: `pipe` keeps the descriptor open, and the call takes no pointer.
    match unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// What [`poll`] waits for. With no pipe, it never comes.
#[cfg(unix)]
#[repr(transparent)]
pub(crate) struct Interest(libc::pollfd);

#[cfg(unix)]
impl Interest {
    pub(crate) const NONE: Self = Self(libc::pollfd { fd: -1, events: 0, revents: 0 });

    pub(crate) fn to_read(pipe: &impl AsRawFd) -> Self {
        Self(libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 })
    }

    pub(crate) fn to_write(pipe: &impl AsRawFd) -> Self {
        Self(libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLOUT, revents: 0 })
    }
}

/// Waits for either pipe, and tells which are ready. A closed one is ready too. After a signal, none is.
#[cfg(unix)]
pub(crate) fn poll(mut interests: [Interest; 2], until: Instant) -> [bool; 2] {
    let wait = until.saturating_duration_since(Instant::now()).as_micros().div_ceil(1000);
    // SAFETY: an `Interest` is a `pollfd`, and the array has two.
    unsafe { libc::poll(interests.as_mut_ptr().cast(), 2, wait.try_into().unwrap_or(c_int::MAX)) };
    interests.map(|interest| interest.0.revents != 0)
}

/// Lets a process go on that was started suspended.
#[cfg(windows)]
pub(crate) fn resume(child: &std::process::Child) -> std::io::Result<()> {
    use std::os::windows::io::{AsRawHandle, RawHandle};

    #[link(name = "ntdll")]
    unsafe extern "system" {
        fn NtResumeProcess(process: RawHandle) -> i32;
    }
    // SAFETY: `child` keeps the handle open, and the call touches none of our memory.
    match unsafe { NtResumeProcess(child.as_raw_handle()) } {
        0.. => Ok(()),
        status => {
            Err(std::io::Error::other(format!("cannot resume the process: status {status:#x}")))
        }
    }
}
