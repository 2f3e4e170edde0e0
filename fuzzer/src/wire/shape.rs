//! The terms in which `messages` describes a message.

use super::Sdks;

pub(super) enum Shape {
    Any,
    Text,
    Base64,
    /// A date and a time with a zone.
    Timestamp,
    AbsoluteUri,
    OneOf(&'static [&'static str]),
    Flag,
    Number,
    Integer,
    /// An integer from 0.
    Count,
    /// A number from 0 to 1.
    Share,
    /// An object with the fields of all these groups, and any others.
    Object(&'static [&'static [Field]]),
    /// An object with these fields, beside which TypeScript takes no other.
    Closed(&'static [Field]),
    /// Any object. TypeScript 1 asks only for `typeof`, and so takes an array too.
    Opaque,
    Map(&'static Shape),
    List(&'static Shape),
    OneOrList(&'static Shape),
    /// An object whose `type` says which of these it is.
    Tagged(&'static [Variant]),
    /// The second shape for an object that has this field, and else the first.
    Unless(&'static Shape, &'static str, &'static Shape),
    PropertySchema,
    /// A schema that clients compile, to check results with it.
    OutputSchema,
}

pub(super) struct Variant {
    pub(super) tag: &'static str,
    /// The first protocol version that has it.
    pub(super) since: &'static str,
    pub(super) shape: Shape,
}

/// A name can have several of these, where clients read it in different ways.
pub(super) struct Field {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    /// The others pass over it.
    pub(super) readers: Sdks,
    pub(super) needed_by: Sdks,
    pub(super) null_refused_by: Sdks,
}

pub(super) const fn required(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, readers: Sdks::ALL, needed_by: Sdks::ALL, null_refused_by: Sdks::ALL }
}

/// Python takes null for an optional field, and TypeScript does not.
pub(super) const fn optional(name: &'static str, shape: Shape) -> Field {
    required(name, shape).needed_by(Sdks::NONE).null_refused_by(Sdks::TYPESCRIPT)
}

pub(super) const fn variant(tag: &'static str, shape: Shape) -> Variant {
    Variant { tag, since: "", shape }
}

impl Field {
    pub(super) const fn read_by(self, readers: Sdks) -> Self {
        Self { readers, ..self }
    }

    pub(super) const fn needed_by(self, needed_by: Sdks) -> Self {
        Self { needed_by, ..self }
    }

    pub(super) const fn null_refused_by(self, null_refused_by: Sdks) -> Self {
        Self { null_refused_by, ..self }
    }
}

impl Variant {
    pub(super) const fn since(self, since: &'static str) -> Self {
        Self { since, ..self }
    }
}
