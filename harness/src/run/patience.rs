//! How long trouble is waited out.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use crate::cause::Trouble;
use crate::lock;

/// The milliseconds before each retry.
const FOR_RATE_LIMIT: &[u64] = &[0, 50, 100, 200, 400, 800, 1_600, 3_200];
const FOR_OUTAGE: &[u64] = &[0, 5, 10, 20, 40, 60, 80, 100, 100, 100, 100, 100, 100, 100, 100, 200];
/// A backend that has never worked is most likely not there at all.
const FOR_OUTAGE_FROM_THE_START: &[u64] = &[0, 20, 80];

/// The troubles that have outlasted a wait, and are not waited for again.
#[derive(Default)]
pub(super) struct Patience(Mutex<Outlasted>);

#[derive(Default)]
struct Outlasted {
    outages: HashSet<String>,
    rate_limit: bool,
}

impl Patience {
    /// How long to wait before the retry with this number, from 0. `None` to give up.
    pub(super) fn wait(
        &self,
        trouble: &Trouble,
        retry: usize,
        has_server_worked: bool,
    ) -> Option<Duration> {
        let mut outlasted = lock(&self.0);
        let waits = match trouble.is_rate_limit {
            true if outlasted.rate_limit => return None,
            true => FOR_RATE_LIMIT,
            false if outlasted.outages.contains(&trouble.sign) => return None,
            false if has_server_worked => FOR_OUTAGE,
            false => FOR_OUTAGE_FROM_THE_START,
        };
        if retry >= waits.len() {
            if trouble.is_rate_limit {
                outlasted.rate_limit = true;
            } else {
                outlasted.outages.insert(trouble.sign.clone());
            }
        }
        waits.get(retry).copied().map(Duration::from_millis)
    }

    /// A call got through, so a rate limit is worth waiting for again.
    pub(super) fn renew(&self) {
        lock(&self.0).rate_limit = false;
    }

    /// The server has worked for the first time, so an outage from its start may have been only slow.
    pub(super) fn forget_outages(&self) {
        lock(&self.0).outages.clear();
    }
}
