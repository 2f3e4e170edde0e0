//! The sizes past which input is refused or a rule is left untested. `docs/limits.md` states them.

pub const FILE_BYTES: usize = 32 << 20;
/// Of one settings file.
pub const STEPS: usize = 1_000;
/// Subschemas inside one another, with each `$ref` followed once.
pub const SCHEMA_DEPTH: usize = 2_000;
/// Subschemas that one `$ref` may apply to a single value, unless the schema itself is larger.
pub const REF_EXPANSION: usize = 4_096;

pub const STRING_CHARS: usize = 100_000;
/// It has room for the usual embeddings.
pub const ARRAY_ITEMS: usize = 5_000;
pub const OBJECT_PROPERTIES: usize = 1_000;
/// How many times these three sizes a minimum may be.
pub const ROOM_FOR_MINIMUM: usize = 10;
pub const VALUE_DEPTH: usize = 64;
pub const ENUM_MEMBERS: usize = 64;

pub const TOOL_CASES: usize = 50_000;
pub const TOOL_BYTES: usize = 128 << 20;
/// What a tool may spend on definitions that it has already tested in another place.
pub const REPEAT_CASES: usize = 10_000;
pub const REPEAT_BYTES: usize = 8 << 20;

// Work is counted in steps rather than time, so that the plan is the same on every machine.
pub const VALUE_STEPS: u64 = 1_500_000;
pub const TOOL_STEPS: u64 = 10_000_000;
/// Steps earned per byte of cases, so that only fruitless work uses up a tool's allowance.
pub const STEPS_PER_BYTE: u64 = 4;
/// What each argument gets even after another has used up the allowance.
pub const ARGUMENT_STEPS: u64 = 20_000;
/// For checking one result against its `outputSchema`.
pub const RESULT_STEPS: u64 = 20_000_000;
/// What one match of a pattern may take beyond the share that grows with its text.
pub const MATCH_STEPS: u64 = 1_000_000;
pub const MATCH_STEPS_PER_BYTE: u64 = 100;
