//! The table of system calls as a seccomp program.

use std::io;

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, ENOSYS,
    SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO, c_int, sock_filter,
};

use super::system_calls::{Request, Rule, When, rules};

/// As the kernel's audit numbers it. The table has the calls of no other processor.
const OWN_ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(target_arch = "aarch64") {
    Some(0xc000_00b7)
} else {
    None
};
/// The calls of x32 start here.
const FIRST_FOREIGN_NUMBER: u32 = 0x4000_0000;
const ASK_LISTENER: u32 = 0x7fc0_0000;

/// Offsets in the kernel's `seccomp_data`.
const NUMBER: usize = 0;
const ARCHITECTURE: usize = 4;
const ARGUMENTS: usize = 16;

/// A 32-bit program numbers its calls otherwise, so all of those fail.
pub(super) fn program(is_sealed: bool) -> io::Result<Vec<sock_filter>> {
    let mut program = vec![
        load(ARCHITECTURE),
        jump(BPF_JEQ, OWN_ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?, 0, 2),
        load(NUMBER),
        jump(BPF_JGE, FIRST_FOREIGN_NUMBER, 0, 1),
        fail(ENOSYS),
    ];
    for rule in rules(is_sealed) {
        let steps = steps_of(rule);
        program.push(jump(BPF_JEQ, rule.number as u32, 0, steps.len()));
        program.extend(steps);
    }
    program.push(give(SECCOMP_RET_ALLOW));
    Ok(program)
}

/// If its condition does not hold, the next rule finds the call's number loaded again.
fn steps_of(rule: &Rule) -> Vec<sock_filter> {
    let action = match rule.request {
        Request::Unavailable(error) => fail(error),
        _ => give(ASK_LISTENER),
    };
    let each = |values: &[c_int], test: fn(u32, usize) -> sock_filter| {
        values
            .iter()
            .zip((0..values.len()).rev())
            .map(|(value, left)| test(*value as u32, left))
            .collect()
    };
    let (argument, tests): (_, Vec<_>) = match rule.when {
        When::Always => return vec![action],
        When::HasBits(argument, bits) => (argument, vec![jump(BPF_JSET, bits as u32, 0, 1)]),
        When::IsOneOf(argument, values) => {
            (argument, each(values, |value, left| jump(BPF_JEQ, value, left, (left == 0).into())))
        }
        When::IsNoneOf(argument, values) => {
            (argument, each(values, |value, left| jump(BPF_JEQ, value, left + 1, 0)))
        }
    };
    [vec![load(ARGUMENTS + 8 * argument)], tests, vec![action, load(NUMBER)]].concat()
}

fn load(offset: usize) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 }
}

/// The last two say how many steps are skipped.
fn jump(test: u32, k: u32, if_true: usize, if_false: usize) -> sock_filter {
    sock_filter { code: (BPF_JMP | test) as u16, jt: if_true as u8, jf: if_false as u8, k }
}

fn give(action: u32) -> sock_filter {
    sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k: action }
}

fn fail(error: c_int) -> sock_filter {
    give(SECCOMP_RET_ERRNO | error as u32)
}
