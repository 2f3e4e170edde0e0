//! The sizes past which input is refused or a rule is left untested. `docs/reference/limits.md` states them.

pub(crate) const FILE_BYTES: usize = 32 << 20;
/// How many `[steps]` one settings file may have.
pub(crate) const STEPS: usize = 1_000;
/// Subschemas inside one another, with each `$ref` followed once.
pub(crate) const SCHEMA_DEPTH: usize = 2_000;
/// Subschemas that one `$ref` may apply to a single value, unless the schema itself is larger.
pub(crate) const REF_EXPANSION: usize = 4_096;

pub const STRING_CHARS: usize = 100_000;
/// This is enough for the usual embedding vectors.
pub const ARRAY_ITEMS: usize = 5_000;
pub const OBJECT_PROPERTIES: usize = 1_000;
/// A minimum such as `minItems` is still met up to this many times the three sizes above.
pub const ROOM_FOR_MINIMUM: usize = 10;
pub const VALUE_DEPTH: usize = 64;
pub const ENUM_MEMBERS: usize = 64;

pub const TOOL_CASES: usize = 50_000;
pub const TOOL_BYTES: usize = 128 << 20;
/// What a tool may spend on definitions that it has already tested in another place.
pub const REPEAT_CASES: usize = 10_000;
pub const REPEAT_BYTES: usize = 8 << 20;

// Work is counted in steps rather than time, so that the plan is the same on every machine.
pub(crate) const VALUE_STEPS: u64 = 1_500_000;
pub(crate) const TOOL_STEPS: u64 = 10_000_000;
/// Steps earned per byte of cases, so that only fruitless work uses up a tool's allowance.
pub(crate) const STEPS_PER_BYTE: u64 = 4;
/// What each argument gets even after another has used up the allowance.
pub(crate) const ARGUMENT_STEPS: u64 = 20_000;
/// For checking one result against its `outputSchema`.
pub(crate) const RESULT_STEPS: u64 = 20_000_000;
/// What one match of a pattern may take beyond the share that grows with its text.
pub(crate) const MATCH_STEPS: u64 = 1_000_000;
pub(crate) const MATCH_STEPS_PER_BYTE: u64 = 100;
