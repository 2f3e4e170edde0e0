//! Signals, and other changes to a process. They may go only to the server and what it has started.
//!
//! A process can get into another group only through a call that we see. So the server's processes are those
//! in the groups that we have seen, even a daemon whose parent is gone.

use std::fs;
use std::sync::LazyLock;

use libc::{EPERM, c_int};

use super::caller::{Caller, field, read_text};
use super::kernel;
use super::watcher::Answer;
use crate::seal::Refusal;

const EVERY_PROCESS: i32 = -1;

#[derive(Default)]
pub(super) struct Processes {
    /// The first is the one that the server was started in.
    groups: Vec<i32>,
}

impl Processes {
    /// A 0 stands for the caller, and then for a new group with that process's number.
    pub(super) fn join_group(&mut self, caller: &Caller, process: i32, group: i32) -> Answer {
        let group = match (process, group) {
            _ if has_own_numbers(caller) && (process, group) != (0, 0) => None,
            (0, 0) => field(&status(caller.thread), "Tgid"),
            (process, 0) => Some(process),
            (_, group) => Some(group),
        };
        self.groups.extend(group.filter(|group| !self.groups.contains(group)));
        Answer::Allow
    }

    /// `target` is as `kill` takes it. If there is no such process, the kernel says so.
    pub(super) fn affect(&self, caller: &Caller, target: i32) -> Answer {
        let is_allowed = match target {
            0 => true,
            1.. => self.may_affect(target),
            _ => target != EVERY_PROCESS && self.groups.contains(&target.wrapping_neg()),
        };
        answer(is_allowed || has_own_numbers(caller), target)
    }

    pub(super) fn prioritise(&self, caller: &Caller, for_process: c_int) -> Answer {
        match caller.int(0).wrapping_sub(for_process) {
            0 => self.affect(caller, caller.int(1)),
            1 => self.affect(caller, caller.int(1).wrapping_neg()),
            _ => answer(false, EVERY_PROCESS),
        }
    }

    /// The descriptor is a pidfd, or the process's folder in `/proc`.
    pub(super) fn signal_descriptor(&self, caller: &Caller) -> Answer {
        let descriptor = caller.int(0);
        let of_pidfd = field(&read_text(caller.in_proc(&format!("fdinfo/{descriptor}"))), "Pid");
        let of_folder =
            || field(&read_text(caller.in_proc(&format!("fd/{descriptor}/status"))), "Pid");
        match of_pidfd.or_else(of_folder) {
            Some(process) => answer(self.may_affect(process), process),
            None => Answer::Fail(EPERM, None),
        }
    }

    fn may_affect(&self, process: i32) -> bool {
        let is_gone = || fs::exists(format!("/proc/{process}")).is_ok_and(|exists| !exists);
        self.is_own(process) || is_gone()
    }

    /// The number of a group that has ended is used again, but hardly by a process with one more filter than ours.
    fn is_own(&self, process: i32) -> bool {
        static OUR_FILTERS: LazyLock<Option<i32>> =
            LazyLock::new(|| field(&read_text("/proc/thread-self/status"), "Seccomp_filters"));
        let status = status(process);
        field(&status, "NSpgid").is_some_and(|group| self.groups.contains(&group))
            && field(&status, "Seccomp_filters") > *OUR_FILTERS
    }
}

/// The first group is ended with the server. A daemon would outlive it.
impl Drop for Processes {
    fn drop(&mut self) {
        if self.groups.len() > 1 {
            let names = fs::read_dir("/proc").into_iter().flatten().flatten();
            let processes = names.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
            processes.filter(|process| self.is_own(*process)).for_each(kernel::kill);
        }
    }
}

fn answer(is_allowed: bool, target: i32) -> Answer {
    if is_allowed { Answer::Allow } else { Answer::Fail(EPERM, Some(Refusal::Process(target))) }
}

fn status(process: i32) -> String {
    read_text(format!("/proc/{process}/status"))
}

/// Whether it is in a PID namespace of its own, as in a browser's sandbox. It can then name no other process.
fn has_own_numbers(caller: &Caller) -> bool {
    let namespaces = [caller.in_proc("ns/pid"), "/proc/self/ns/pid".into()].map(fs::read_link);
    matches!(namespaces, [Ok(theirs), Ok(ours)] if theirs != ours)
}
