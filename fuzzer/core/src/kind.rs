//! The kinds of case, and the verdict that a case expects.

use std::fmt;
use std::str::FromStr;

use crate::{Error, text};

/// What a server must do with a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// The arguments fit the schema, so the server must take them.
    Accept,
    /// The arguments break the schema, so the server must refuse them.
    Reject,
}

impl Verdict {
    /// `accept` or `reject`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Accept => "accept",
            Self::Reject => "reject",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident $name:literal $snake_case:literal,)*) => {
        /// The change that a case makes to a valid call.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Kind {
            $($(#[$doc])* $variant,)*
        }

        impl Kind {
            /// Every kind, in the order in which a tool's cases run.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in plans and settings, such as `missing-required`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            #[doc(hidden)]
            pub fn in_snake_case(self) -> &'static str {
                match self {
                    $(Self::$variant => $snake_case,)*
                }
            }
        }
    };
}

kinds! {
    /// The required properties and nothing else.
    ValidMinimal "valid-minimal" "valid_minimal",
    /// As many optional properties as fit together.
    ValidFull "valid-full" "valid_full",
    /// One optional property.
    ValidOptional "valid-optional" "valid_optional",
    /// One enum member, union branch or member of a type list, or the other value of a boolean.
    ValidMember "valid-member" "valid_member",
    /// Multi-byte text, of exactly `maxLength` where there is one.
    ValidUnicode "valid-unicode" "valid_unicode",
    /// `arguments` empty, and left out.
    NoArguments "no-arguments" "no_arguments",
    /// A required property left out.
    MissingRequired "missing-required" "missing_required",
    /// A value of a type that no SDK converts.
    WrongType "wrong-type" "wrong_type",
    /// Null where none is allowed.
    NullValue "null-value" "null_value",
    /// A fraction for an integer.
    Fraction "fraction" "fraction",
    /// An undeclared property.
    ExtraField "extra-field" "extra_field",
    /// The smallest value, length or count that a bound allows.
    BoundaryMin "boundary-min" "boundary_min",
    /// The largest value, length or count that a bound allows.
    BoundaryMax "boundary-max" "boundary_max",
    /// One step below a lower bound.
    BoundaryBelowMin "boundary-below-min" "boundary_below_min",
    /// One step above an upper bound.
    BoundaryAboveMax "boundary-above-max" "boundary_above_max",
    /// A value of the right type that `enum` or `const` does not list.
    EnumViolation "enum-violation" "enum_violation",
    /// A string that does not match `pattern`.
    PatternViolation "pattern-violation" "pattern_violation",
    /// A value that breaks any other assertion.
    RuleViolation "rule-violation" "rule_violation",
    /// Opt-in: `5.0` for an integer.
    WholeFloat "whole-float" "whole_float",
    /// Opt-in: `"5"` for a number.
    NumericString "numeric-string" "numeric_string",
    /// Opt-in: a string that does not honour `format`.
    FormatViolation "format-violation" "format_violation",
    /// Opt-in: the largest value of `uint32` and its like, and one past it.
    IntegerWidth "integer-width" "integer_width",
    /// Opt-in: empty, long, zero, negative and huge values that nothing forbids.
    UndeclaredLimit "undeclared-limit" "undeclared_limit",
    /// Opt-in, and no part of `all`: an object or an array sent as its JSON text, as some clients do.
    Stringified "stringified" "stringified",
}

impl Kind {
    /// Whether the kind is planned only when it is asked for.
    pub fn is_opt_in(self) -> bool {
        use Kind::{
            FormatViolation, IntegerWidth, NumericString, Stringified, UndeclaredLimit, WholeFloat,
        };
        matches!(
            self,
            WholeFloat
                | NumericString
                | FormatViolation
                | IntegerWidth
                | UndeclaredLimit
                | Stringified
        )
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl FromStr for Kind {
    type Err = Error;

    /// Takes the name with `-` or with `_`.
    fn from_str(name: &str) -> Result<Self, Error> {
        Self::named(name).or_else(|| Self::named(&name.replace('_', "-"))).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|kind| kind.as_str()).collect();
            let unknown = text::unknown("kind", name, names.iter().copied());
            Error::new(format!("{unknown}\nthe kinds are: {}", names.join(", ")))
        })
    }
}
