//! The system calls for which the standard library has no function.
#![allow(unsafe_code)]

use std::io::{self, PipeReader};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::{c_int, c_long, c_ulong, seccomp_notif, seccomp_notif_resp, sock_filter, sock_fprog};

/// `SECCOMP_IOCTL_NOTIF_RECV`, `_SEND` and `_SET_FLAGS`, which older versions of the libc crate lack.
const RECEIVE: c_ulong = 0xc050_2100;
const SEND: c_ulong = 0xc018_2101;
const SET_FLAGS: c_ulong = 0x4008_2104;
/// The caller and we then take turns on one core, which is several times as fast.
const SYNCHRONOUS_WAKE_UP: c_ulong = 1;
/// Once we have a call, no signal makes it fail with `EINTR`.
const WAIT_KILLABLE: c_ulong = 1 << 5;
const CAPABILITY_VERSION: u32 = 0x2008_0522;
/// From `CAP_CHOWN` to `CAP_SETUID`, and `CAP_NET_BIND_SERVICE`. The seal checks what is done with these.
const KEPT_CAPABILITIES: u32 = 0xff | 1 << 10;

/// Where the kernel asks about the calls of one filter. Once it is closed, those fail with `ENOSYS`.
pub(super) struct Listener(OwnedFd);

fn checked(result: c_long) -> io::Result<c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Binds this thread, which Landlock has already barred from gaining privileges.
pub(super) fn install_filter(program: &[sock_filter]) -> io::Result<Listener> {
    let program = sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
        | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW
        | WAIT_KILLABLE;
    let operation = c_ulong::from(libc::SECCOMP_SET_MODE_FILTER);
    // SAFETY: the kernel only reads the program, and the descriptor that it gives is new.
    let listener = unsafe {
        let descriptor = checked(libc::syscall(libc::SYS_seccomp, operation, flags, &program))?;
        OwnedFd::from_raw_fd(descriptor as c_int)
    };
    // SAFETY: it takes no pointer. Before Linux 6.6 it fails, and answers are only slower.
    unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS as _, SYNCHRONOUS_WAKE_UP) };
    Ok(Listener(listener))
}

/// Keeps a server that is run by root, as in a container, from raw sockets, the clock, the routes and the like.
pub(super) fn drop_system_capabilities() -> io::Result<()> {
    // The effective, permitted and inheritable sets of this thread, first their low halves.
    let (mut header, mut sets) = ([CAPABILITY_VERSION, 0], [[0u32; 3]; 2]);
    // SAFETY: both arrays have the layout and the size that this version of the calls takes.
    unsafe {
        checked(libc::syscall(libc::SYS_capget, &mut header, &mut sets))?;
        sets = [sets[0].map(|set| set & KEPT_CAPABILITIES), [0; 3]];
        checked(libc::syscall(libc::SYS_capset, &mut header, &sets)).map(drop)
    }
}

pub(super) fn kill(process: i32) {
    // SAFETY: it takes no pointer.
    unsafe { libc::kill(process, libc::SIGKILL) };
}

impl Listener {
    /// Waits for the next call. `None` once `stop` can be read, or no process is left under the filter.
    pub(super) fn next(&self, stop: &PipeReader) -> io::Result<Option<seccomp_notif>> {
        loop {
            let mut waits = [self.0.as_raw_fd(), stop.as_raw_fd()].map(|fd| libc::pollfd {
                fd,
                events: libc::POLLIN,
                revents: 0,
            });
            // SAFETY: the count is that of the array. The kernel wants the call zeroed, and fills it.
            let received = unsafe {
                let mut call: seccomp_notif = std::mem::zeroed();
                checked(libc::poll(waits.as_mut_ptr(), 2, -1).into()).and_then(|_| {
                    if waits[1].revents != 0 || waits[0].revents & libc::POLLIN == 0 {
                        return Ok(None);
                    }
                    checked(libc::ioctl(waits[0].fd, RECEIVE as _, &mut call).into())?;
                    Ok(Some(call))
                })
            };
            match received {
                // A signal has reached us, or the caller.
                Err(error) if matches!(error.raw_os_error(), Some(libc::EINTR | libc::ENOENT)) => {}
                other => return other,
            }
        }
    }

    /// Has the call fail with this error number, or else go ahead.
    pub(super) fn answer(&self, call: &seccomp_notif, error: Option<c_int>) -> io::Result<()> {
        let flags = if error.is_none() { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 } else { 0 };
        let answer = seccomp_notif_resp { id: call.id, val: 0, error: -error.unwrap_or(0), flags };
        loop {
            // SAFETY: the kernel only reads the answer.
            let sent =
                checked(unsafe { libc::ioctl(self.0.as_raw_fd(), SEND as _, &answer) }.into());
            match sent.as_ref().err().and_then(io::Error::raw_os_error) {
                Some(libc::EINTR) => {}
                // The caller has been killed meanwhile.
                Some(libc::ENOENT) => return Ok(()),
                _ => return sent.map(drop),
            }
        }
    }
}
