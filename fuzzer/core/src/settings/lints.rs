//! The name, severity and fix of each lint. Users write the names into `verdict.toml`, so they stay.

use crate::{Error, text};

macro_rules! lints {
    ($($variant:ident $name:literal $fix:literal,)*) => {
        /// The errors, then the warnings, then the rules of single clients.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Lint {
            $($variant,)*
        }

        const CATALOG: &[(Lint, &str, &str)] = &[$((Lint::$variant, $name, $fix)),*];
    };
}

lints! {
    InvalidSchema "invalid-schema" "correct the keyword, or name the dialect that it belongs to in `$schema`",
    DanglingRef "dangling-ref" "add the definition to this tool's own schema, or correct the pointer",
    RemoteRef "remote-ref" "copy the definition into `$defs` and refer to it with `#/$defs/…`",
    RootNotObject "root-not-object" "give the schema `\"type\": \"object\"`, with the inputs as its properties",
    Unsatisfiable "unsatisfiable" "loosen or remove one of the rules that contradict each other",
    InvalidDefault "invalid-default" "remove the default, or make it a value that the schema allows",
    InvalidExample "invalid-example" "remove the example, or make it a value that the schema allows",
    InvalidEnumMember "invalid-enum-member" "remove the member, or widen the rule that refuses it",
    InvalidHeader "invalid-x-mcp-header"
        "use a unique HTTP token, on a string, integer or boolean that is reached through `properties` alone",
    MisshapenTool "misshapen-tool" "correct the field, since a client that refuses one tool drops the whole list",
    NullField "null-field"
        "leave the field out: `skip_serializing_if = \"Option::is_none\"` with serde, `undefined` in TypeScript, \
         `exclude_none=True` with pydantic",
    BooleanProperty "boolean-property"
        "write `{}` for `true`, or better a type; with rmcp, use `serde_json::Map` or `#[schemars(schema_with = …)]` \
         for a `serde_json::Value`",
    UnusableOutputSchema "unusable-output-schema"
        "keep to what both JavaScript and Python read, or take the keyword out of the output schema; with zod that \
         is a `.regex()`, and with pydantic a `pattern=`",
    UndeclaredRequired "undeclared-required" "declare it under `properties`, or correct its spelling",
    ToolName "tool-name" "use 1 to 128 letters, digits, `_`, `-` and `.`",
    UnboundedInteger "unbounded-integer" "add a `maximum`; with schemars, `#[schemars(range(max = …))]`",
    Nullable "nullable" "add \"null\" to `type` instead, as in `\"type\": [\"string\", \"null\"]`",
    ArrayWithoutItems "array-without-items" "add `items`, with a `type`",
    RootCombinator "root-combinator" "move it into a property, or merge its branches into one object",
    ForeignPattern "foreign-pattern" "write it as ECMA-262 does, such as `[A-Za-z0-9]` for `[[:alnum:]]` and `\\p{L}` for `\\pL`",
    AssumedDialect "assumed-dialect" "write `prefixItems`, or name draft-07 in `$schema`",
    UnknownDialect "unknown-dialect" "name 2020-12, 2019-09, draft-07, draft-06 or draft-04, or remove `$schema`",
    ToolNameCharacters "tool-name-characters" "use only letters, digits, `_` and `-`, and start with a letter",
    ToolNameLength "tool-name-length" "keep well below the limit, since clients put the server's name in front",
    EmptyDescription "empty-description" "say what the tool does",
    PropertyName "property-name"
        "use 1 to 64 letters, digits, `_`, `-` and `.`, and translate the name inside the server",
    RootWithoutProperties "root-without-properties" "add `properties`, even if only `{}`",
    ItemsList "items-list" "give `items` one schema for all positions, and fix the length with `minItems` and `maxItems`",
    TupleWithoutItems "tuple-without-items" "add `items` with a schema that every position passes, or use an object",
    PatternLookAround "pattern-look-around"
        "write the pattern without it, or check that part in the server; Zod 4's `.email()` has one",
    NonStringEnumMember "non-string-enum-member"
        "make the members strings, or drop the enum and name the values in the description",
    NullEnumMember "null-enum-member" "remove null from the enum and its `type`, and let callers leave the property out",
    EmptyEnumMember "empty-enum-member" "give the member a name, or let callers leave the property out",
    EnumWithoutType "enum-without-type" "add `\"type\": \"string\"` beside the enum",
    OutputDialect "output-dialect" "write the output schema in 2020-12, and declare that or remove `$schema`",
    ClosedOutputTuple "closed-output-tuple" "close the tuple with `maxItems`, and give `items` a schema that every position passes",
    UntypedItems "untyped-items" "give `items` a `type`; with pydantic write `list[str]` for `list`, and with zod avoid `z.any()`",
    BooleanSubschema "boolean-subschema"
        "leave `additionalProperties` out, or write a schema object; `deny_unknown_fields`, `z.strictObject` and \
         `extra=\"forbid\"` write it",
    FalseItems "false-items" "close the tuple with `maxItems`, and give `items` a schema that every position passes",
    NotDraft7 "not-draft-07" "write the keyword so that draft-07 allows it too",
    TooManyTools "too-many-tools" "merge tools, or let users switch groups of them off",
    OutputRoot "output-root" "wrap the output in an object, which clients before protocol 2026-07-28 demand",
    // Only a run finds these, and the harness has their words.
    ErrorWithoutFlag "error-without-flag" "",
    UnrepeatableBreakdown "unrepeatable-breakdown" "",
    AnswersNotification "answers-notification" "",
    LoneSurrogate "lone-surrogate" "",
    UnusableTool "unusable-tool" "",
    UnadvertisedRule "unadvertised-rule" "",
    UnknownReference "unknown-reference" "",
    UnmatchedStep "unmatched-step" "",
    ResentCall "resent-call" "",
    DefaultNotApplied "default-not-applied" "",
    UnstableToolOrder "unstable-tool-order" "",
    UnknownIdAccepted "unknown-id-accepted" "",
    ArgumentWithoutEffect "argument-without-effect" "",
    UpdateDropsField "update-drops-field" "",
    UntrueHint "untrue-hint" "",
    TextCutShort "text-cut-short" "",
    LostWrite "lost-write" "",
    WrongFilter "wrong-filter" "",
    NotRemoved "not-removed" "",
    OverwritesRecord "overwrites-record" "",
    NumberChanged "number-changed" "",
    ResentPost "resent-post" "",
    UndefinedInRequest "undefined-in-request" "",
    OffSpecMessage "off-spec-message" "",
    WrongError "wrong-error" "",
    Unanswered "unanswered" "",
    EndsOnBadInput "ends-on-bad-input" "",
    UndeclaredCapability "undeclared-capability" "",
    HttpRule "http-rule" "",
}

impl Lint {
    pub fn named(name: &str) -> Result<Self, Error> {
        let found = CATALOG.iter().find(|(_, known, _)| *known == name.replace('_', "-"));
        let unknown =
            || Error::new(text::unknown("lint", name, CATALOG.iter().map(|(_, known, _)| *known)));
        found.map(|(lint, ..)| *lint).ok_or_else(unknown)
    }

    pub fn name(self) -> &'static str {
        CATALOG[self as usize].1
    }

    pub fn fix(self) -> &'static str {
        CATALOG[self as usize].2
    }

    pub fn is_error(self) -> bool {
        self < Self::UndeclaredRequired
    }

    /// Whether it is reported only for a client that was asked for.
    pub fn needs_client(self) -> bool {
        (Self::ToolNameCharacters..Self::ErrorWithoutFlag).contains(&self)
    }
}
