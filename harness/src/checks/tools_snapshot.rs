//! The test `snapshot::tools_list`: the server still lists what `tools.json` has.

use crate::driver::Driver;
use crate::outcome::{Cause, Outcome};
use crate::snapshot::Snapshots;

pub(crate) fn check(driver: &mut Driver, snapshots: &Snapshots) -> Outcome {
    compare(driver, snapshots).err().unwrap_or(Cause::Proven).into()
}

fn compare(driver: &mut Driver, snapshots: &Snapshots) -> Result<(), Cause> {
    let live = driver.target().take_live_list()?.expect("snapshots come with a saved list");
    driver.check_startup()?;
    Ok(snapshots.check_tools(&live.tools)?)
}
