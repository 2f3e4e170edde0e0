//! How long trouble is waited out.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::lock;
use crate::reply::Transient;
use crate::session::LONGEST_RETRY_WAIT;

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
    /// A `Retry-After` past our bound, and when it was heard.
    ban: Option<(Transient, Instant)>,
}

/// How long one call has been retried.
#[derive(Default)]
pub(super) struct Retries {
    count: usize,
    waited: Duration,
}

impl Patience {
    /// The trouble for which the server has asked to be left alone for longer than we wait.
    pub(super) fn ban(&self) -> Option<Transient> {
        let outlasted = lock(&self.0);
        let (transient, since) = outlasted.ban.as_ref()?;
        (Some(since.elapsed()) < transient.retry_after).then(|| transient.clone())
    }

    /// How long to wait before the next retry. `None` to give up.
    pub(super) fn wait(
        &self,
        transient: &Transient,
        retries: &mut Retries,
        has_server_worked: bool,
    ) -> Option<Duration> {
        let mut outlasted = lock(&self.0);
        let (is_outlasted, waits) = match transient.is_rate_limit {
            true => (outlasted.rate_limit, FOR_RATE_LIMIT),
            false if has_server_worked => (outlasted.outages.contains(&transient.sign), FOR_OUTAGE),
            false => (outlasted.outages.contains(&transient.sign), FOR_OUTAGE_FROM_THE_START),
        };
        let wait = waits.get(retries.count).filter(|_| !is_outlasted);
        let wait = wait.map(|wait| {
            Duration::from_millis(*wait).max(transient.retry_after.unwrap_or_default())
        });
        if let Some(wait) =
            wait.filter(|wait| retries.waited.saturating_add(*wait) <= LONGEST_RETRY_WAIT)
        {
            *retries = Retries { count: retries.count + 1, waited: retries.waited + wait };
            return Some(wait);
        }
        outlasted.ban = transient.retry_after.map(|_| (transient.clone(), Instant::now()));
        if transient.is_rate_limit {
            outlasted.rate_limit = true;
        } else {
            outlasted.outages.insert(transient.sign.clone());
        }
        None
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
