//! From the generated table and the files beside it to a list of tests.

use std::env;
use std::path::{Path, PathBuf};

use mcp_verdict_core::files;
use mcp_verdict_core::plan::table::Table;
use mcp_verdict_fuzzer::plan_files;
use mcp_verdict_fuzzer::{Error, Settings, Tools};

use crate::cause::Cause;
use crate::learn::Stop;
use crate::report::LearnProgress;
use crate::report::{Renderer, to_stderr};
use crate::run::{LearnError, Learning};
use crate::run::{TOOLS_LIST, Test};
use crate::session::Session;
use crate::snapshot::{SnapshotError, Snapshots};
use crate::suite::Suite;

/// The generated table, and the folder of the crate that holds it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Cases {
    pub table: &'static Table,
    pub built_in: &'static str,
}

/// Where `tools.json` is now. A nextest archive runs in another folder than it was built in, so the way
/// to the cases is taken from the test's own package.
pub(super) fn tools_path(cases: Cases, built_in: &Path, is_nextest: bool) -> PathBuf {
    let mut path = PathBuf::new();
    let mut way = Path::new(cases.built_in);
    for ancestor in built_in.ancestors() {
        if let Ok(below) = way.strip_prefix(ancestor) {
            way = below;
            break;
        }
        path.push("..");
    }
    path.extend([way, Path::new(cases.table.tools_path)]);
    let moved_to = env::var_os("CARGO_MANIFEST_DIR").filter(|_| is_nextest);
    let package = moved_to.map_or_else(|| built_in.to_owned(), PathBuf::from);
    if env::current_dir().is_ok_and(|folder| folder == package) { path } else { package.join(path) }
}

/// Takes the generated table, unless the files have changed in a way that cargo does not watch for.
pub(super) fn saved(
    table: &Table,
    snapshots: &Snapshots,
    settings: &Settings,
) -> Result<(Tools, Suite), Test> {
    let tools = snapshots.read_tools().map_err(snapshot_failure)?;
    let is_current = table.fingerprint == files::fingerprint(&snapshots.tools_path);
    let plan = match is_current.then(|| table.plan()).flatten() {
        Some(plan) => plan,
        None => plan_files(&tools, settings, &snapshots.tools_path).map_err(settings_failure)?,
    };
    let suite = Suite::new(&tools, plan);
    Ok((tools, suite))
}

/// Writes `verdict.learned.toml` for the server's own list.
pub(super) fn learned(
    session: Session,
    renderer: &Renderer,
    snapshots: &Snapshots,
    settings: &Settings,
) -> Result<Session, LearnError> {
    let live = session.capture().map_err(|error| LearnError::Stop(Stop::NoServer(error.into())))?;
    let course = Learning::new(session, &live, false, settings, &snapshots.tools_path)?;
    to_stderr(Renderer::announcement(course.tools_to_call()));
    let mut progress = LearnProgress::new(renderer, false);
    let summary = course.run(&mut move |event| progress.show(event))?;
    to_stderr(renderer.learn_summary(&summary));
    Ok(course.into_session())
}

/// Plans from the server's own list, and saves both.
pub(super) fn overwritten(
    session: &Session,
    snapshots: &Snapshots,
    settings: &Settings,
) -> Result<(Tools, Suite), Test> {
    let live = session.capture().map_err(SnapshotError::NotCaptured).map_err(snapshot_failure)?;
    let plan = plan_files(&live, settings, &snapshots.tools_path).map_err(settings_failure)?;
    let suite = Suite::new(&live, plan);
    snapshots
        .overwrite(&live, &suite)
        .map_err(SnapshotError::NotWritten)
        .map_err(snapshot_failure)?;
    Ok((live, suite))
}

pub(super) fn settings_failure(error: Error) -> Test {
    Test::failing("verdict::settings", Cause::Settings(error))
}

fn snapshot_failure(error: SnapshotError) -> Test {
    Test::failing(TOOLS_LIST, error.into())
}
