//! `capabilities` and `[answers]`: what the client offers a server, and what it fills into forms.

use serde_json::{Map, Value};

use super::fields::{expect, table};
use crate::{Error, text};

/// Something that a server may ask of its client. Users write the names into `verdict.toml`, so they stay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Capability {
    Elicitation,
    Roots,
    Sampling,
}

impl Capability {
    pub const ALL: [Self; 3] = [Self::Elicitation, Self::Roots, Self::Sampling];

    pub(super) fn named(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|capability| capability.name() == name);
        found
            .ok_or_else(|| Error::new(text::unknown("capability", name, Self::ALL.map(Self::name))))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Elicitation => "elicitation",
            Self::Roots => "roots",
            Self::Sampling => "sampling",
        }
    }
}

/// Reads `[answers]`, which holds only what a form can.
pub(super) fn answers(value: &Value) -> Result<Map<String, Value>, Error> {
    let answers = table("answers", value)?;
    for (field, answer) in answers {
        let fits = match answer {
            Value::Array(choices) => choices.iter().all(Value::is_string),
            other => !other.is_object(),
        };
        let wanted = "a string, a number, true or false, or a list of strings";
        expect(&format!("answers.{field}"), wanted, fits.then_some(()))?;
    }
    Ok(answers.clone())
}
