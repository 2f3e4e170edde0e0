//! A value to try in a slot, and where it came from.

use serde_json::Value;

use super::weights::Score;

#[derive(Clone)]
pub(super) struct Candidate {
    /// The value as a recipe would have it, with references.
    pub(super) value: Value,
    pub(super) score: Score,
    pub(super) origin: Origin,
    /// All the values that an error has listed for the slot, if this is one of them.
    pub(super) choices: Vec<String>,
}

/// Where a value came from.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Origin {
    /// The planner made it up from the schema.
    Planner,
    UniqueWord,
    /// It is a usual value for a slot with this name or description, such as `UTC` for a time zone.
    GuessFromName,
    /// It is a usual value for this JSON type, such as 1 for a number.
    GuessFromType,
    Sql,
    /// It is a path of our own, for a file or a folder.
    Path,
    /// The schema has it under `examples` or `default`.
    SchemaExample,
    Description,
    ErrorMessage,
    /// This step sends it.
    StepArgument(String),
    /// This step's result has it.
    StepResult(String),
    /// The last `learn` saved it.
    OldRecipe,
}

impl Candidate {
    pub(super) fn new(value: impl Into<Value>, score: Score, origin: Origin) -> Self {
        Self { value: value.into(), score, origin, choices: Vec::new() }
    }
}
