//! What a call finds when it arrives: the scratch folder, and the values that steps have made.

mod bind;
mod error;
mod janitor;
mod output;
mod placement;
mod scope;
mod scratch;
mod seed;
mod unique;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use self::bind::Bound;
pub(crate) use self::error::{FolderError, Problem, StepError};
pub(crate) use self::output::Output;
pub(crate) use self::placement::Placement;
pub(crate) use self::scope::Scope;
pub(crate) use self::scratch::{Scratch, Scratches};
pub(crate) use self::unique::has_unique_word;

/// What belongs to one connection, and ends with it.
#[derive(Default)]
pub(crate) struct Surroundings {
    pub(crate) scratch: Option<Arc<Scratch>>,
    /// What the `connect` steps gave, by step.
    pub(crate) connected: HashMap<String, Arc<Output>>,
    pub(crate) was_called: bool,
    /// Whether a call has succeeded, and so may have left something behind.
    pub(crate) has_history: bool,
}
