//! Telling an error that the seal has caused from one that only came with a refusal.
//!
//! A server may try to log or to send telemetry in every call. A tool that has succeeded beside such a refusal
//! does not need what it was refused.

use std::collections::HashMap;
use std::sync::Mutex;

use super::Pool;
use crate::exchange::{Effect, Exchange};
use crate::reply::wordings::REFUSED;
use crate::reply::{Reply, Resend, Transient};
use crate::seal::Refusal;
use crate::session::CallError;
use crate::sync::lock;

const MOST_KEPT: usize = 32;

/// What the seal has refused in a whole run.
#[derive(Default)]
pub(crate) struct Refusals(Mutex<Log>);

#[derive(Default)]
struct Log {
    all: Vec<Refusal>,
    /// By tool or method, those that came with a success.
    needless: HashMap<String, Vec<Refusal>>,
}

impl Refusals {
    pub(super) fn note(&self, refusals: &[Refusal]) {
        if !refusals.is_empty() {
            add(&mut lock(&self.0).all, refusals);
        }
    }

    /// Those that no tool has done without.
    pub(crate) fn in_doubt(&self) -> Vec<Refusal> {
        let log = lock(&self.0);
        let needless: Vec<_> = log.needless.values().flatten().cloned().collect();
        without(&log.all, &needless)
    }

    /// Those of `refusals` that this tool has not done without.
    pub(crate) fn needed_by(&self, name: &str, refusals: &[Refusal]) -> Vec<Refusal> {
        without(refusals, lock(&self.0).needless.get(name).map_or(&[], Vec::as_slice))
    }
}

fn add(known: &mut Vec<Refusal>, refusals: &[Refusal]) {
    known.extend(without(refusals, known));
    known.truncate(MOST_KEPT);
}

fn without(refusals: &[Refusal], others: &[Refusal]) -> Vec<Refusal> {
    let is_new = |refusal: &&Refusal| !others.iter().any(|other| other.is_like(refusal));
    refusals.iter().filter(is_new).cloned().collect()
}

/// Has an error that the seal may have caused count as an outage, which says nothing about the call.
pub(super) fn weigh(pool: &Pool, exchange: &mut Exchange, is_repeatable: bool) {
    let failed = exchange.answer.as_ref().err();
    if pool.world.hides_refusals() {
        let text = exchange.reply.error().map(|error| &*error.text);
        let text = text.or(failed.map(|failed| &*failed.stderr)).filter(|text| REFUSED.is_in(text));
        exchange.effects.extend(text.map(|_| Effect::Refused(Refusal::Untold)));
    }
    let (name, refused) = (&exchange.sent.name, exchange.refused());
    if refused.is_empty()
        || failed.is_some_and(|failed| {
            failed.is_start_failure() || failed.error == CallError::SealBroken
        })
    {
        return;
    }
    match exchange.reply {
        Reply::Success => {
            add(lock(&pool.refusals.0).needless.entry(name.clone()).or_default(), &refused)
        }
        // An SDK's refusal comes before the tool runs, and the other two are no errors of the tool.
        Reply::Refusal(..) | Reply::NotTheTool | Reply::Malformed => {}
        // The user has said what this error means.
        Reply::BusinessError(_) => {}
        _ => {
            let refused = pool.refusals.needed_by(name, &refused);
            // A second try shows whether the refusal was the call's, and not that of a timer.
            let is_worth_a_repeat = is_repeatable && !exchange.has_timed_out();
            let resend = if is_worth_a_repeat { Resend::Harmless } else { Resend::Forbidden };
            if !refused.is_empty() {
                exchange.reply = Reply::Transient(Transient::of_seal(refused, resend));
            }
        }
    }
}
