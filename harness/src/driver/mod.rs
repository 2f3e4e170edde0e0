//! Steps, and the values that they give.

mod bind;
mod exchange;
mod output;
mod scope;
mod step_error;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use self::bind::BoundCall;
pub(crate) use self::exchange::Exchange;
pub(crate) use self::output::Output;
pub(crate) use self::scope::Scope;
pub(crate) use self::step_error::{StepError, StepProblem};
use crate::scratch::Scratch;

/// What belongs to one connection, and ends with it.
#[derive(Default)]
pub(crate) struct Surroundings {
    pub(crate) scratch: Option<Arc<Scratch>>,
    /// What the `connect` steps gave, by step.
    pub(crate) connected: HashMap<String, Arc<Output>>,
    pub(crate) was_called: bool,
    /// Whether a call has succeeded, and so may have left something behind.
    pub(crate) has_history: bool,
    pub(crate) succeeded: Vec<String>,
}
