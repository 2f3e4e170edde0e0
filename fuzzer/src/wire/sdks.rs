//! Sets of the official SDKs' clients.

use std::fmt;

/// The first protocol version without a handshake. Only the second major of each SDK speaks it.
const MODERN: &str = "2026-07-28";

/// A client counts once for each era that it speaks, since it reads some fields otherwise in each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sdks(u8);

impl Sdks {
    pub const NONE: Self = Self(0);
    pub const TYPESCRIPT_1: Self = Self(0b00_0001);
    pub const PYTHON_1: Self = Self(0b00_0010);
    pub const TYPESCRIPT_2: Self = Self(0b01_0100);
    pub const PYTHON_2: Self = Self(0b10_1000);
    pub const TYPESCRIPT: Self = Self::TYPESCRIPT_1.or(Self::TYPESCRIPT_2);
    pub const PYTHON: Self = Self::PYTHON_1.or(Self::PYTHON_2);
    pub const LEGACY: Self = Self(0b00_1111);
    pub const MODERN: Self = Self(0b11_0000);
    pub const ALL: Self = Self::LEGACY.or(Self::MODERN);

    /// The clients that speak this protocol version.
    pub fn speaking(version: &str) -> Self {
        if version >= MODERN { Self::MODERN } else { Self::LEGACY }
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn but(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn meets(self, other: Self) -> bool {
        !self.and(other).is_empty()
    }
}

/// Such as "TypeScript 1 and 2, Python 2".
impl fmt::Display for Sdks {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let families = [
            ("TypeScript", Self::TYPESCRIPT_1, Self::TYPESCRIPT_2),
            ("Python", Self::PYTHON_1, Self::PYTHON_2),
        ];
        let names = families.into_iter().filter_map(|(language, first, second)| {
            match (self.meets(first), self.meets(second)) {
                (true, true) => Some(format!("{language} 1 and 2")),
                (true, false) => Some(format!("{language} 1")),
                (false, true) => Some(format!("{language} 2")),
                (false, false) => None,
            }
        });
        formatter.write_str(&names.collect::<Vec<_>>().join(", "))
    }
}
