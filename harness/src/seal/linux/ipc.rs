//! System V's message queues, semaphores and shared memory, which Landlock does not see.
//!
//! The kernel does not say who made one. Those that are there when the server first asks for any are not its own.

use std::collections::HashMap;

use libc::{EACCES, IPC_PRIVATE, c_int};

use super::caller::read_text;
use super::watcher::Answer;
use crate::seal::Refusal;

#[derive(Default)]
pub(super) struct SharedObjects {
    /// The key and the id of each, by the name of its table.
    foreign: HashMap<&'static str, Vec<(c_int, c_int)>>,
}

impl SharedObjects {
    pub(super) fn get(&mut self, table: &'static str, key: c_int) -> Answer {
        self.unless_foreign(table, |(foreign, _)| key != IPC_PRIVATE && key == foreign)
    }

    pub(super) fn access(&mut self, table: &'static str, id: c_int) -> Answer {
        self.unless_foreign(table, |(_, foreign)| id == foreign)
    }

    fn unless_foreign(
        &mut self,
        table: &'static str,
        is_meant: impl Fn((c_int, c_int)) -> bool,
    ) -> Answer {
        let foreign = self.foreign.entry(table).or_insert_with(|| {
            let key_and_id = |row: &str| {
                let mut numbers = row.split_whitespace().map(str::parse);
                Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
            };
            read_text(format!("/proc/sysvipc/{table}")).lines().filter_map(key_and_id).collect()
        });
        match foreign.iter().copied().any(is_meant) {
            true => Answer::Fail(EACCES, Some(Refusal::SharedObject)),
            false => Answer::Allow,
        }
    }
}
