//! Signs that a tool does not do what it says. They are likely but unproven, so they are warnings.

mod arguments;
mod hints;
mod unknown_id;
mod update;

use std::sync::Arc;

use crate::behaviour::{Answered, call, call_in, smallest_call};
use crate::driver::{Driver, Scope, Target};
use crate::meaning::json::Arguments;
use crate::outcome::{Sign, Warning};
use crate::snapshot::replies::Answer;
use crate::suite::Tool;

/// `None` if there is no such sign, or a call that would show it goes wrong.
type Probe = fn(&mut Subject<'_>) -> Option<Sign>;

const PROBES: [Probe; 9] = [
    unknown_id::accepted,
    arguments::ignored_query,
    arguments::ignored_flag_value,
    arguments::ignored_format,
    arguments::never_shown,
    update::dropped_field,
    hints::read_only_stores,
    hints::read_only_counts,
    hints::not_idempotent,
];

/// The tool under test.
struct Subject<'s> {
    driver: &'s mut Driver,
    target: &'s Arc<Target>,
    tool: &'s Tool,
    smallest: Arguments,
}

/// For a tool that `learn` has got to work. A sign has to show twice.
pub(super) fn check(driver: &mut Driver, tool: &Tool) -> Vec<Warning> {
    let target = &Arc::clone(driver.target());
    let (true, Some(smallest)) = (target.state.has_learned(tool.name()), smallest_call(tool))
    else {
        return Vec::new();
    };
    driver.check_last_call();
    let mut subject = Subject { driver, target, tool, smallest };
    let signs = PROBES
        .into_iter()
        .filter_map(|probe| probe(&mut subject).filter(|_| probe(&mut subject).is_some()));
    signs.map(|sign| sign.of(tool.name())).collect()
}

impl Subject<'_> {
    /// The call with the tool's markers, if it succeeds.
    fn write_markers(&mut self) -> Option<Answered> {
        let markers = self.target.state.markers(self.tool.name())?;
        call(self.driver, self.tool, &markers.arguments).ok().filter(Answered::has_succeeded)
    }

    /// The answer to a call after the steps that the scope has, if it succeeds.
    fn answer(&mut self, arguments: &Arguments, scope: &Scope) -> Option<Answer> {
        let answered = call_in(self.driver, self.tool, arguments, scope.clone()).ok()?;
        (answered.has_succeeded() && answered.scope.replaced.is_none())
            .then(|| answered.answer(&self.target.settings))
    }
}
