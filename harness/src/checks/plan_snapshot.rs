//! The test `snapshot::plan`: the cases are those that `verdict.plan` has. It calls no server.

use crate::outcome::{Cause, Outcome, Skip};
use crate::snapshot::Snapshots;
use crate::suite::Suite;

pub(crate) fn check(suite: &Suite, snapshots: &Snapshots) -> Outcome {
    if snapshots.is_plan_outdated() {
        return Skip::OutdatedPlan.into();
    }
    match snapshots.check_plan(suite) {
        Ok(()) => Cause::Proven.into(),
        Err(error) => error.into(),
    }
}
