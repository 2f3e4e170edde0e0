//! The tests that are about the server as a whole. Users write the names into `verdict.toml`, so they stay.

use crate::{Error, text};

macro_rules! server_tests {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum ServerTest {
            $($variant,)*
        }

        impl ServerTest {
            /// In the order in which they run. Those that end their connection come last.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("server::", $name),)*
                }
            }
        }
    };
}

server_tests! {
    Handshake "handshake",
    ToolsList "tools_list",
    Capabilities "capabilities",
    Prompts "prompts",
    Resources "resources",
    UnknownTool "unknown_tool",
    MalformedCall "malformed_call",
    InvalidRequests "invalid_requests",
    Http "http",
    OlderClients "older_clients",
    Exits "exits",
}

impl ServerTest {
    pub(super) fn named(name: &str) -> Result<Self, Error> {
        let names = Self::ALL.iter().map(|test| test.name());
        let found = Self::ALL.iter().copied().find(|test| test.name() == name);
        found.ok_or_else(|| Error::new(text::unknown("test", name, names)))
    }
}
