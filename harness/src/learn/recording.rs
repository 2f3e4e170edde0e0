//! Which scripts `verdict.replies` gets, and how they differ from those that it had.

use crate::snapshot::answer::Answer;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use mcp_verdict_core::recipes::{Call, State};

use super::script::choose;
use super::takes::{Company, Takes, record};
use super::{Event, Readers, Replayed, is_direct, make, replay};
use crate::driver::{Answered, Driver, STEP, Target};
use crate::interrupt::is_interrupted;
use crate::meaning::names::Class;
use crate::meaning::slot::Slot;
use crate::meaning::vocabulary;
use crate::seal::Access;
use crate::secrets;
use crate::snapshot::answer::ANY_TEXT;
use crate::snapshot::replies::{Owner, Recorded, Request};
use crate::suite::Tool;
use crate::verdict::Finding;

/// How many tools' records are looked for after a restart.
const MOST_WITNESSES: usize = 6;

/// The scripts for `verdict.replies`, and how they differ from the old ones.
#[derive(Default)]
pub(crate) struct Recording {
    pub(crate) scripts: BTreeMap<Owner, Vec<Recorded>>,
    pub(crate) changes: Vec<(Owner, Replayed)>,
    /// The old scripts that are kept though they no longer hold, each with why.
    pub(crate) losses: Vec<(Owner, String)>,
    /// Those that could have a script, and of whose answers nothing is kept.
    pub(crate) unkept: Vec<Owner>,
}

/// Whether the tool's replies are to be kept. What comes from the open world can change on any day.
pub(crate) fn is_recorded(target: &Target, tool: &str) -> bool {
    let is_open = |tool: &Arc<Tool>| tool.definition["annotations"]["openWorldHint"] == true;
    !target.settings.unrecorded.iter().any(|name| name == tool)
        && (*target.access() == Access::Sealed
            || target.state.reaches_backend(tool)
            || !target.suite.tool(tool).is_some_and(is_open))
}

/// What still holds of the `old` stays as it is. `may_lose` says whose script may get worse. `None` after Ctrl-C.
pub(crate) fn record_all(
    driver: &mut Driver,
    old: &BTreeMap<Owner, Vec<Recorded>>,
    may_lose: &dyn Fn(&Owner) -> bool,
    show: &mut dyn FnMut(Event<'_>),
) -> Option<Recording> {
    let (target, mut recording, mut pending) =
        (Arc::clone(&driver.target), Recording::default(), Vec::new());
    let (readers, fillers, keeps_data) =
        (Readers::of(&target), fillers(&target.state), keeps_data(driver));
    let tools = target.suite.tools.iter().filter(|tool| {
        target.state.has_learned(tool.name()) || target.state.reaches_backend(tool.name())
    });
    let tools =
        tools.filter(|tool| !target.settings.unrecorded.iter().any(|name| name == tool.name()));
    let tests = target.state.own.tests.keys().map(|name| (Owner::Test(name.clone()), None));
    let owners: Vec<_> =
        tools.map(|tool| (Owner::Tool(tool.name().to_owned()), Some(tool))).chain(tests).collect();
    let total = owners.len();
    for (done, (owner, tool)) in owners.into_iter().enumerate() {
        show(Event::Step { what: "tools have their calls chosen", done, total });
        driver.transcript.clear();
        let saved = old.get(&owner);
        if is_interrupted() || tool.is_some_and(|tool| !target.may_call(tool)) {
            recording.scripts.extend(saved.map(|saved| (owner, saved.clone())));
            continue;
        } else if tool.is_some_and(|tool| !is_recorded(&target, tool.name())) {
            recording.unkept.push(owner);
            continue;
        }
        let mut script = match (tool, &owner) {
            (Some(tool), _) => choose(driver, tool, &readers, fillers.get(tool.name()).copied())
                .unwrap_or_default(),
            (None, Owner::Test(name) | Owner::Tool(name)) => {
                target.state.own.tests[name].iter().cloned().map(Request::Step).collect()
            }
        };
        if let Some(tool) =
            tool.filter(|tool| keeps_data && !target.state.reaches_backend(tool.name()))
        {
            keep_to_own_records(&mut script, &target.state, tool);
        }
        // A call with a secret in it cannot be written down.
        if script.iter().any(|request| secrets::is_in(&request.to_line())) {
            script.clear();
        }
        match saved
            .is_some_and(|saved| recording.keeps(driver, &owner, saved, &script, may_lose(&owner)))
        {
            true => recording.scripts.extend(saved.map(|saved| (owner, saved.clone()))),
            false => {
                let reaches_backend =
                    tool.is_some_and(|tool| target.state.reaches_backend(tool.name()));
                let company = Company::Any;
                let mut takes =
                    Takes { owner, script, servers: Vec::new(), reaches_backend, company };
                if tool.is_none() || !keeps_data && !reaches_backend {
                    takes.company = takes.company_for(&target);
                }
                pending.push(takes)
            }
        }
    }

    let (alone, shared): (Vec<_>, Vec<_>) =
        pending.iter_mut().partition(|takes| takes.company == Company::None);
    let groups = [shared].into_iter().chain(alone.into_iter().map(|takes| vec![takes]));
    record(driver, groups.collect(), show);
    // Where the answers have varied on the shared servers, other scripts may have been the cause.
    let mut again = Vec::new();
    for takes in pending.iter_mut().filter(|takes| takes.company == Company::Any && !keeps_data) {
        if takes.of_shared_servers(keeps_data).is_none() {
            takes.company = Company::None;
            again.push(vec![takes]);
        }
    }
    record(driver, again, show);
    for takes in pending {
        let shared = (takes.company == Company::Any).then(|| takes.of_shared_servers(keeps_data));
        let answers = shared.flatten().or_else(|| takes.of_own_servers());
        let (new, saved) =
            (answers.and_then(|answers| takes.finish(answers)), old.get(&takes.owner));
        let kept = saved.filter(|_| new.is_none() && !may_lose(&takes.owner));
        recording.losses.extend(
            kept.map(|_| (takes.owner.clone(), "its replies can no longer be recorded".to_owned())),
        );
        match new.or(kept.cloned()) {
            Some(script) => drop(recording.scripts.insert(takes.owner, script)),
            None => recording.unkept.push(takes.owner),
        }
    }
    (!is_interrupted()).then_some(recording)
}

impl Recording {
    /// Plays a saved script, and notes what has changed. Gives whether it is to stay as it is.
    fn keeps(
        &mut self,
        driver: &mut Driver,
        owner: &Owner,
        saved: &[Recorded],
        script: &[Request],
        may_lose: bool,
    ) -> bool {
        let mut replayed = replay(driver, saved);
        if !replayed.as_ref().is_ok_and(|replayed| replayed.changes.is_empty()) {
            replayed =
                driver.start_afresh().map_err(Finding::from).and_then(|()| replay(driver, saved));
        }
        let (is_unchanged, loss) = match replayed {
            Ok(replayed) => {
                let loss = replayed
                    .has_new_error
                    .then(|| "a call that had a success now gets an error".to_owned());
                let is_unchanged = replayed.changes.is_empty();
                self.changes.extend((!is_unchanged).then(|| (owner.clone(), replayed)));
                (is_unchanged, loss)
            }
            // Its steps or its readers may have other names by now.
            Err(finding) if finding.is(&[STEP]) && finding.reply.is_none() => (false, None),
            Err(finding) => (false, Some(finding.headline)),
        };
        let loss = loss.filter(|_| !may_lose);
        self.losses.extend(loss.clone().map(|why| (owner.clone(), why)));
        // A `mask` that has been taken out, or a value that has come to rest, is to count again.
        let is_tight = |saved: &Recorded| {
            let looseness = saved.answer.looseness();
            !saved.request.has_answer()
                || !looseness.contains(ANY_TEXT) && !looseness.contains(Answer::OPEN)
        };
        loss.is_some()
            || is_unchanged
                && saved.iter().map(|saved| &saved.request).eq(script)
                && saved.iter().all(is_tight)
    }
}

/// For each listing, a call whose markers it shows.
fn fillers(state: &State) -> HashMap<&str, &Call> {
    let mut fillers = HashMap::new();
    for markers in state.learned.tools.values().filter_map(|recipe| recipe.markers.as_ref()) {
        for reader in markers.readers.iter().filter(|reader| !is_direct(state, &reader.call)) {
            fillers.entry(reader.call.name()).or_insert(&markers.call);
        }
    }
    fillers
}

/// Whether a record that is made now is still there after a restart.
fn keeps_data(driver: &mut Driver) -> bool {
    let target = Arc::clone(&driver.target);
    let all = target.state.learned.tools.values().filter_map(|recipe| recipe.markers.as_ref());
    let witnesses = all.filter(|_| target.pool.world.may_keep_data()).take(MOST_WITNESSES);
    let written: Vec<_> = witnesses
        .filter_map(|markers| Some((make(driver, &markers.call).ok()?, markers.readers.first()?)))
        .collect();
    !written.is_empty()
        && driver.start_afresh().is_ok()
        && written.iter().any(|(write, reader)| {
            let shows_ours =
                |read: Answered| write.scope.unique_words().any(|word| read.shows_word(word));
            write.read(driver, &reader.call).is_ok_and(shows_ours)
        })
}

/// Where data stays, an answer about any other record depends on what else is there. A tool that only works
/// something out from its arguments reads no record at all.
fn keep_to_own_records(script: &mut Vec<Request>, state: &State, tool: &Tool) {
    let is_pure = |call: &Call| {
        let slots = Slot::all_in_call(&tool.definition, &call.arguments);
        let names_data = |slot: &Slot| {
            slot.class.is_some_and(|class| class != Class::Text)
                || slot.ends_in(vocabulary::CONTAINERS)
        };
        tool.smallest() != Some("{}") && !slots.iter().any(names_data)
    };
    let mut has_call = false;
    script.retain(|request| match request {
        Request::First(_) => {
            has_call = false;
            false
        }
        Request::Call(call) => {
            has_call = is_direct(state, call) || is_pure(call);
            has_call
        }
        Request::Then(read) => has_call && is_direct(state, read),
        Request::Also(_) | Request::Which { .. } => false,
        Request::Step(_) => true,
    });
}
