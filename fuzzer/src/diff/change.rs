//! One line of the report, and what it means for callers.

/// The two versions, as indices of the pairs that a comparison works on.
pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;

/// What a schema describes, which decides the direction in which a change does harm.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Call,
    Result,
}

impl Role {
    /// The version that the sender of a value follows. An old caller sends calls, and a new server sends results.
    pub(super) fn sender(self) -> usize {
        match self {
            Self::Call => OLD,
            Self::Result => NEW,
        }
    }

    /// The version that the receiver checks the value against.
    pub(super) fn receiver(self) -> usize {
        1 - self.sender()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    Removed,
    Tightened,
    Changed,
    Loosened,
    Added,
    Wording,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Harm {
    NoneFound,
    /// No value proves it, for this reason.
    Possible(String),
    /// With a witness: a value that the sender's schema allows and the receiver's refuses.
    Breaking(Role, String),
    /// An optional argument now has this other name, so calls with the old one are valid and lose their value.
    Renamed(String),
}

impl Harm {
    pub(super) fn is_breaking(&self) -> bool {
        matches!(self, Self::Breaking(..) | Self::Renamed(_))
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Change {
    pub(super) effect: Effect,
    pub(super) what: String,
    pub(super) harm: Harm,
}

impl Change {
    pub(super) fn new(effect: Effect, what: impl Into<String>) -> Self {
        Self { effect, what: what.into(), harm: Harm::NoneFound }
    }

    /// A change inside a schema names its path first, between backticks.
    pub(super) fn path(&self) -> Option<&str> {
        self.what.split('`').nth(1)
    }

    pub(super) fn with_harm(self, harm: Harm) -> Self {
        Self { harm, ..self }
    }
}
