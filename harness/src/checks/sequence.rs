//! Calls that a user has put in order: the test `tests::NAME`, and the steps that a `Client` takes.

use super::{Check, Listing, Subject};
use crate::driver::{Driver, STEP, Scope};
use crate::snapshot::replies::Owner;
use crate::verdict::{Finding, Proof, failure};

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let of_test = |(name, steps): (String, Vec<String>)| {
        Check::new(Owner::Test(name.clone()).prefix(), Subject::Steps(name), move |driver| {
            let mut scope = Scope::for_user(driver)?;
            let calls: Result<_, _> =
                steps.iter().map(|step| take_step(driver, step, &mut scope)).sum();
            // No later test is to meet what these steps have done.
            driver.disconnect();
            Proof::of_matches(calls?)
        })
    };
    listing.target.state.own.tests.clone().into_iter().map(of_test).collect()
}

/// Gives how many calls have got the reply that they expect.
///
/// Before a case, a step that gets the wrong reply proves nothing. Here it is the very thing under test.
pub(crate) fn take_step(
    driver: &mut Driver,
    name: &str,
    scope: &mut Scope,
) -> Result<usize, Finding> {
    scope.take_in_sequence(driver, name).map(|answers| answers.len()).map_err(|finding| {
        match finding.reply {
            Some(_) if finding.is(&[STEP]) => {
                failure("unexpected-reply", &finding.headline, "").in_place_of(&finding)
            }
            _ => finding,
        }
    })
}
