//! One file for each sort of test. A check is a function from a driver to an outcome.

pub(crate) mod case;
pub(crate) mod credentials;
mod defaults;
mod effects;
pub(crate) mod extremes;
pub(crate) mod faulty_call;
mod habits;
pub(crate) mod in_parallel;
pub(crate) mod leftovers;
pub(crate) mod lint;
mod made_up_value;
pub(crate) mod plan_snapshot;
pub(crate) mod reads_back;
mod recipe;
pub(crate) mod refusals;
pub(crate) mod replies;
pub(crate) mod sequence;
pub(crate) mod server;
pub(crate) mod tools_snapshot;
mod valid_calls;
pub(crate) mod works;

pub(crate) use self::valid_calls::ValidCalls;
