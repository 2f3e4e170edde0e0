//! How long to wait before each retry of a call that met a rate limit or an outage.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::reply::{Resend, Transient};
use crate::session::LONGEST_RETRY_WAIT;
use crate::sync::lock;

/// The milliseconds before each retry.
const FOR_RATE_LIMIT: &[u64] = &[0, 50, 100, 200, 400, 800, 1_600, 3_200];
const FOR_OUTAGE: &[u64] = &[0, 5, 10, 20, 40, 60, 80, 100, 100, 100, 100, 100, 100, 100, 100, 200];
/// For a call that may run each time.
const FOR_LOST_REPLY: &[u64] = &[0, 100, 400];
/// A backend that has never worked is most likely not there at all.
const FOR_OUTAGE_FROM_THE_START: &[u64] = &[0, 20, 80];
/// The seal does not change its mind.
const FOR_REFUSAL: &[u64] = &[0];

/// All calls of a run share one, so that an error which has outlasted its retries is not waited for again.
#[derive(Default)]
pub(super) struct Backoff(Mutex<History>);

#[derive(Default)]
struct History {
    has_any_call_succeeded: bool,
    /// The outages that have outlasted their retries, by their sign.
    lasting_outages: HashSet<String>,
    has_lasting_rate_limit: bool,
    /// An error whose `Retry-After` is longer than we wait, and when it came.
    ban: Option<(Transient, Instant)>,
}

/// How long one call has been retried.
#[derive(Default)]
pub(super) struct Waited {
    retries: usize,
    time: Duration,
}

impl Backoff {
    /// The error with which the server has asked to be left alone, while that time lasts.
    pub(super) fn ban(&self) -> Option<Transient> {
        let history = lock(&self.0);
        let (error, since) = history.ban.as_ref()?;
        (Some(since.elapsed()) < error.retry_after).then(|| error.clone())
    }

    /// How long to wait before the next retry. `None` to give up.
    pub(super) fn next_wait(&self, error: &Transient, waited: &mut Waited) -> Option<Duration> {
        let mut history = lock(&self.0);
        if let Some(millis) = history.schedule(error).get(waited.retries) {
            let wait = Duration::from_millis(*millis).max(error.retry_after.unwrap_or_default());
            if waited.time.saturating_add(wait) <= LONGEST_RETRY_WAIT {
                *waited = Waited { retries: waited.retries + 1, time: waited.time + wait };
                return Some(wait);
            }
        }
        history.ban = error.retry_after.map(|_| (error.clone(), Instant::now()));
        if error.is_rate_limit {
            history.has_lasting_rate_limit = true;
        } else {
            history.lasting_outages.insert(error.sign.clone());
        }
        None
    }

    /// A call got through, so a rate limit is worth waiting for again. After the first success so is an
    /// outage, since the backend may only have been slow to start.
    pub(super) fn note_reply(&self, is_success: bool) {
        let mut history = lock(&self.0);
        history.has_lasting_rate_limit = false;
        if is_success && !history.has_any_call_succeeded {
            history.has_any_call_succeeded = true;
            history.lasting_outages.clear();
        }
    }
}

impl History {
    fn schedule(&self, error: &Transient) -> &'static [u64] {
        match error.is_rate_limit {
            _ if !error.refused.is_empty() => FOR_REFUSAL,
            true if self.has_lasting_rate_limit => &[],
            true => FOR_RATE_LIMIT,
            false if self.lasting_outages.contains(&error.sign) => &[],
            false if self.has_any_call_succeeded && error.resend != Resend::Harmless => {
                FOR_LOST_REPLY
            }
            false if self.has_any_call_succeeded => FOR_OUTAGE,
            false => FOR_OUTAGE_FROM_THE_START,
        }
    }
}
