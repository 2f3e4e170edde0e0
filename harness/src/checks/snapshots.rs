//! The tests `snapshot::tools_list` and `snapshot::plan`: the server and the cases are those of the committed files.

use super::{Check, Listing, Subject};
use crate::driver::Driver;

pub(crate) const TOOLS_LIST: &str = "snapshot::tools_list";
pub(crate) const PLAN: &str = "snapshot::plan";

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let Some([of_tools, of_plan]) = listing.snapshots.map(|files| [files.clone(), files.clone()])
    else {
        return Vec::new();
    };
    let tools_list = move |driver: &mut Driver| {
        let live = driver.target.take_live_list()?.expect("snapshots come with a saved list");
        driver.check_startup()?;
        of_tools.check_tools(&live.tools)
    };
    vec![
        Check::new(TOOLS_LIST, Subject::Files, tools_list),
        Check::new(PLAN, Subject::Files, move |driver| of_plan.check_plan(&driver.target.suite)),
    ]
}
