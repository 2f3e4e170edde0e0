//! The clients whose rules `lint` knows. Users write the names into `verdict.toml`, so they stay.

use crate::{Error, text};

const EVERY_CLIENT: &str = "all";

/// A model API, an application or an official SDK that is handed a server's tools.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Client {
    Anthropic,
    Bedrock,
    Copilot,
    Cursor,
    Gemini,
    OpenAi,
    Python,
    TypeScript,
}

impl Client {
    pub const ALL: [Self; 8] = [
        Self::Anthropic,
        Self::Bedrock,
        Self::Copilot,
        Self::Cursor,
        Self::Gemini,
        Self::OpenAi,
        Self::Python,
        Self::TypeScript,
    ];

    /// The client with this name, or every one for `"all"`.
    pub fn named(name: &str) -> Result<Vec<Self>, Error> {
        if name == EVERY_CLIENT {
            return Ok(Self::ALL.to_vec());
        }
        match Self::ALL.into_iter().find(|client| client.name() == name) {
            Some(client) => Ok(vec![client]),
            None => {
                let valid = Self::ALL.map(Self::name).into_iter().chain([EVERY_CLIENT]);
                Err(Error::new(text::unknown("client", name, valid)))
            }
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::Bedrock => "bedrock",
            Self::Copilot => "copilot",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
            Self::OpenAi => "openai",
            Self::Python => "python",
            Self::TypeScript => "typescript",
        }
    }
}
