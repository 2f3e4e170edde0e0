//! The system calls that the seal looks at, as data. A `usize` here is the position of an argument.

use libc::*;

use self::Request::*;
use self::When::{Always, HasBits, IsNoneOf, IsOneOf};

pub(super) struct Rule {
    pub(super) number: c_long,
    pub(super) when: When,
    pub(super) request: Request,
}

/// A condition on the low half of an argument, which the filter checks by itself.
#[derive(Clone, Copy)]
pub(super) enum When {
    Always,
    HasBits(usize, c_int),
    IsOneOf(usize, &'static [c_int]),
    IsNoneOf(usize, &'static [c_int]),
}

/// What a call asks for.
#[derive(Clone, Copy)]
pub(super) enum Request {
    /// The filter has it fail with this error, from which programs fall back to other calls.
    Unavailable(c_int),

    Open(Place, OpenFlags),
    Create(Place),
    Remove(Place),
    Rename(Place, Place),
    /// A change to a file's size, mode, owner, times or attributes. Landlock sees only the first.
    Alter(Place, Links),
    /// The same for its mode, which follows the place.
    SetMode(Place, Links),

    /// The socket is the first argument of each of these.
    Bind,
    Connect,
    SendTo,
    SendMessage,
    SendMessages,

    NewSession,
    JoinGroup,
    /// A signal, or another change to the process with this number, as `kill` reads it.
    Affect(usize),
    /// The second argument is a process, a group or a user, as the first is this number or one of the next two.
    Prioritise(c_int),
    SetLimit,
    SignalDescriptor,

    /// The first argument is a key, for the table of `/proc/sysvipc` with this name.
    GetShared(&'static str),
    /// The first argument is an id in that table.
    UseShared(&'static str),
    OpenQueue,
}

/// Where a call has its file. With no folder a path counts from the working one, and with no path the
/// descriptor is the file itself.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) descriptor: Option<usize>,
    pub(super) path: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum OpenFlags {
    Argument(usize),
    /// They are the first member of the structure that this points to.
    Behind(usize),
    #[cfg(target_arch = "x86_64")]
    Fixed(c_int),
}

/// What a call does with a symbolic link at the end of its path.
#[derive(Clone, Copy)]
pub(super) enum Links {
    Followed,
    Kept,
    /// It is kept if these flags have `AT_SYMLINK_NOFOLLOW`.
    AsFlagged(usize),
}

pub(super) const WRITING: c_int = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
/// Signal 0 only asks whether a process is there. Go sends itself `SIGURG` all the time, and others ignore it.
const IDLE_SIGNALS: &[c_int] = &[0, SIGURG];
const FAMILIES: &[c_int] = &[AF_UNIX, AF_INET, AF_INET6, AF_NETLINK];
/// `FS_IOC_SETFLAGS` and `FS_IOC_FSSETXATTR`, which `chattr` uses.
const SET_ATTRIBUTES: &[c_int] = &[0x4008_6602, 0x401c_5820];
/// These have one number on all processors, and the libc crate may not have it yet.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;

const DESCRIPTOR: Place = Place { descriptor: Some(0), path: None };

const fn path(path: usize) -> Place {
    Place { descriptor: None, path: Some(path) }
}

/// The path follows its folder.
const fn at(folder: usize) -> Place {
    Place { descriptor: Some(folder), path: Some(folder + 1) }
}

const fn rule(number: c_long, when: When, request: Request) -> Rule {
    Rule { number, when, request }
}

/// For any server whose files are confined.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
const FILES: &[Rule] = &[
    rule(SYS_openat, HasBits(2, WRITING), Open(at(0), OpenFlags::Argument(2))),
    rule(SYS_openat2, Always, Open(at(0), OpenFlags::Behind(2))),
    rule(SYS_mkdirat, Always, Create(at(0))),
    rule(SYS_mknodat, Always, Create(at(0))),
    rule(SYS_symlinkat, Always, Create(at(1))),
    rule(SYS_linkat, Always, Create(at(2))),
    rule(SYS_unlinkat, Always, Remove(at(0))),
    rule(SYS_renameat2, Always, Rename(at(0), at(2))),
    rule(SYS_truncate, Always, Alter(path(0), Links::Followed)),
    rule(SYS_fchmod, Always, SetMode(DESCRIPTOR, Links::Followed)),
    rule(SYS_fchmodat, Always, SetMode(at(0), Links::Followed)),
    rule(FCHMODAT2, Always, SetMode(at(0), Links::AsFlagged(3))),
    rule(SYS_fchown, Always, Alter(DESCRIPTOR, Links::Followed)),
    rule(SYS_fchownat, Always, Alter(at(0), Links::AsFlagged(4))),
    rule(SYS_utimensat, Always, Alter(at(0), Links::AsFlagged(3))),
    rule(SYS_setxattr, Always, Alter(path(0), Links::Followed)),
    rule(SYS_lsetxattr, Always, Alter(path(0), Links::Kept)),
    rule(SYS_fsetxattr, Always, Alter(DESCRIPTOR, Links::Followed)),
    rule(SETXATTRAT, Always, Alter(at(0), Links::AsFlagged(2))),
    rule(SYS_removexattr, Always, Alter(path(0), Links::Followed)),
    rule(SYS_lremovexattr, Always, Alter(path(0), Links::Kept)),
    rule(SYS_fremovexattr, Always, Alter(DESCRIPTOR, Links::Followed)),
    rule(REMOVEXATTRAT, Always, Alter(at(0), Links::AsFlagged(2))),
    rule(FILE_SETATTR, Always, Alter(at(0), Links::AsFlagged(4))),
    rule(SYS_ioctl, IsOneOf(1, SET_ATTRIBUTES), Alter(DESCRIPTOR, Links::Followed)),
    // What it does passes no filter.
    rule(SYS_io_uring_setup, Always, Unavailable(ENOSYS)),
    rule(SYS_setsid, Always, NewSession),
    rule(SYS_setpgid, Always, JoinGroup),
];

/// Newer processors have only the calls above.
#[cfg(target_arch = "x86_64")]
const OLDER_FILES: &[Rule] = &[
    rule(SYS_open, HasBits(1, WRITING), Open(path(0), OpenFlags::Argument(1))),
    rule(SYS_creat, Always, Open(path(0), OpenFlags::Fixed(O_WRONLY | O_CREAT))),
    rule(SYS_mkdir, Always, Create(path(0))),
    rule(SYS_mknod, Always, Create(path(0))),
    rule(SYS_symlink, Always, Create(path(1))),
    rule(SYS_link, Always, Create(path(1))),
    rule(SYS_unlink, Always, Remove(path(0))),
    rule(SYS_rmdir, Always, Remove(path(0))),
    rule(SYS_rename, Always, Rename(path(0), path(1))),
    rule(SYS_renameat, Always, Rename(at(0), at(2))),
    rule(SYS_chmod, Always, SetMode(path(0), Links::Followed)),
    rule(SYS_chown, Always, Alter(path(0), Links::Followed)),
    rule(SYS_lchown, Always, Alter(path(0), Links::Kept)),
    rule(SYS_utime, Always, Alter(path(0), Links::Followed)),
    rule(SYS_utimes, Always, Alter(path(0), Links::Followed)),
    rule(SYS_futimesat, Always, Alter(at(0), Links::Followed)),
];
/// `renameat`, for which the libc crate has no name here.
#[cfg(target_arch = "aarch64")]
const OLDER_FILES: &[Rule] = &[rule(38, Always, Rename(at(0), at(2)))];

/// For a sealed server.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
const THE_REST: &[Rule] = &[
    rule(SYS_socket, IsNoneOf(0, FAMILIES), Unavailable(EAFNOSUPPORT)),
    // It connects through `setsockopt`.
    rule(SYS_socket, IsOneOf(2, &[IPPROTO_SCTP]), Unavailable(EPROTONOSUPPORT)),
    rule(SYS_bind, Always, Bind),
    rule(SYS_listen, Always, Bind),
    rule(SYS_connect, Always, Connect),
    rule(SYS_sendto, IsNoneOf(5, &[0]), SendTo),
    rule(SYS_sendmsg, Always, SendMessage),
    rule(SYS_sendmmsg, Always, SendMessages),
    rule(SYS_kill, IsNoneOf(1, IDLE_SIGNALS), Affect(0)),
    rule(SYS_tkill, IsNoneOf(1, IDLE_SIGNALS), Affect(0)),
    rule(SYS_tgkill, IsNoneOf(2, IDLE_SIGNALS), Affect(0)),
    rule(SYS_rt_sigqueueinfo, IsNoneOf(1, IDLE_SIGNALS), Affect(0)),
    rule(SYS_rt_tgsigqueueinfo, IsNoneOf(2, IDLE_SIGNALS), Affect(0)),
    rule(SYS_pidfd_send_signal, IsNoneOf(1, IDLE_SIGNALS), SignalDescriptor),
    rule(SYS_fcntl, IsOneOf(1, &[F_SETOWN]), Affect(2)),
    rule(SYS_sched_setaffinity, IsNoneOf(0, &[0]), Affect(0)),
    rule(SYS_sched_setscheduler, IsNoneOf(0, &[0]), Affect(0)),
    rule(SYS_sched_setparam, IsNoneOf(0, &[0]), Affect(0)),
    rule(SYS_sched_setattr, IsNoneOf(0, &[0]), Affect(0)),
    rule(SYS_setpriority, Always, Prioritise(0)),
    rule(SYS_ioprio_set, Always, Prioritise(1)),
    rule(SYS_prlimit64, IsNoneOf(0, &[0]), SetLimit),
    // It types into the user's terminal.
    rule(SYS_ioctl, IsOneOf(1, &[TIOCSTI as c_int]), Unavailable(EPERM)),
    rule(SYS_add_key, Always, Unavailable(ENOSYS)),
    rule(SYS_keyctl, Always, Unavailable(ENOSYS)),
    rule(SYS_msgget, Always, GetShared("msg")),
    rule(SYS_msgsnd, Always, UseShared("msg")),
    rule(SYS_msgrcv, Always, UseShared("msg")),
    rule(SYS_msgctl, Always, UseShared("msg")),
    rule(SYS_semget, Always, GetShared("sem")),
    rule(SYS_semop, Always, UseShared("sem")),
    rule(SYS_semtimedop, Always, UseShared("sem")),
    rule(SYS_semctl, Always, UseShared("sem")),
    rule(SYS_shmget, Always, GetShared("shm")),
    rule(SYS_shmat, Always, UseShared("shm")),
    rule(SYS_shmctl, Always, UseShared("shm")),
    rule(SYS_mq_open, Always, OpenQueue),
    rule(SYS_mq_unlink, Always, OpenQueue),
];

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) fn rules(is_sealed: bool) -> Vec<&'static Rule> {
    FILES.iter().chain(OLDER_FILES).chain(if is_sealed { THE_REST } else { &[] }).collect()
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(super) fn rules(_: bool) -> Vec<&'static Rule> {
    Vec::new()
}

/// What a call asks for that the filter has passed on to us.
pub(super) fn request_of(number: c_int) -> Option<Request> {
    let requests = rules(true).into_iter().filter(|rule| rule.number == c_long::from(number));
    requests.map(|rule| rule.request).find(|request| !matches!(request, Unavailable(_)))
}
