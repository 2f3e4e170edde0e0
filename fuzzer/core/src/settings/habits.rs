//! The departures from a schema that break no client, and that `tolerate` lets pass.

use crate::{Error, text};

/// Users write the names into `verdict.toml`, so they stay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
    /// Null for an optional property is accepted.
    NullAsAbsent,
    /// An extra property is refused, though the schema is open.
    UnknownArgumentsRefused,
    /// `maxLength` counts UTF-16 units.
    Utf16Lengths,
}

impl Habit {
    pub(super) const ALL: [Self; 3] =
        [Self::NullAsAbsent, Self::UnknownArgumentsRefused, Self::Utf16Lengths];

    pub(super) fn named(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|habit| habit.name() == name.replace('_', "-"));
        found.ok_or_else(|| Error::new(text::unknown("habit", name, Self::ALL.map(Self::name))))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::NullAsAbsent => "null-as-absent",
            Self::UnknownArgumentsRefused => "unknown-arguments-refused",
            Self::Utf16Lengths => "utf16-lengths",
        }
    }
}
