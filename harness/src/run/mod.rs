//! Which tests there are, and running them. [`Project`] is the way in, for `cargo test` and the command line.

mod attempts;
mod baseline;
mod credentials;
mod known_failures;
mod learning;
mod project;
mod recording;
mod results;
mod runner;
mod set_up;
mod settle;
mod test_result;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod tools_to_call;

pub use self::learning::{LearnError, LearnSummary};
pub use self::project::{LoadError, Project, ToolSource};
pub use self::recording::Update;
pub use self::results::Results;
pub use self::runner::Runner;
pub(crate) use self::set_up::NO_REPLIES;
pub use self::test_result::TestResult;
pub use self::tools_to_call::{Terms, ToolsToCall};
