//! Writing a command for the shell that the user will paste it into.

use std::env;

use mcp_verdict_core::text::printable;

/// A family of shells that quote alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "PowerShell is a name")]
pub enum Shell {
    /// sh, bash, zsh and fish, and Git Bash on Windows.
    Posix,
    /// The default on Windows.
    PowerShell,
    /// `cmd.exe`.
    Cmd,
}

impl Shell {
    /// Git Bash sets `MSYSTEM` for its children, and `cmd.exe` sets `PROMPT`.
    pub fn of_user() -> Self {
        match ["MSYSTEM", "PROMPT"].map(|name| env::var_os(name).is_some()) {
            _ if !cfg!(windows) => Self::Posix,
            [true, _] => Self::Posix,
            [_, true] => Self::Cmd,
            _ => Self::PowerShell,
        }
    }

    /// As one word.
    pub(super) fn quoted(self, word: &str) -> String {
        let marks = match self {
            Self::Posix => "_-./:=@%+,",
            Self::PowerShell | Self::Cmd => "_-./:+\\",
        };
        if !word.is_empty()
            && word.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
        {
            return word.to_owned();
        }
        let word = printable(word);
        match self {
            Self::Posix => format!("'{}'", word.replace('\'', r"'\''")),
            // It takes typographic quotes for plain ones.
            Self::PowerShell => {
                let doubled =
                    |word: String, quote: char| word.replace(quote, &format!("{quote}{quote}"));
                format!("'{}'", "'‘’‚‛".chars().fold(word.into_owned(), doubled))
            }
            // Only outside quotes can `%` be escaped, and a backslash before a quote has to be doubled.
            Self::Cmd => {
                let part = |part: &str| {
                    let backslashes = &part[part.trim_end_matches('\\').len()..];
                    format!("\"{}{backslashes}\"", part.replace('"', "\"\""))
                };
                word.split('%').map(part).collect::<Vec<_>>().join("^%")
            }
        }
    }

    /// The command with `MCP_VERDICT` set for it alone.
    pub fn in_mode(self, mode: &str, command: &str) -> String {
        match self {
            Self::Posix => format!("MCP_VERDICT={mode} {command}"),
            Self::PowerShell | Self::Cmd => {
                format!("cmd /C \"set MCP_VERDICT={mode}&& {command}\"")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Shell::{Cmd, Posix, PowerShell};

    #[test]
    fn a_word_is_quoted_as_each_shell_needs() {
        for (word, expected) in [
            ("t::valid_full", ["t::valid_full"; 3]),
            (r"C:\a\b.js", [r"'C:\a\b.js'", r"C:\a\b.js", r"C:\a\b.js"]),
            (
                "${scratch} it's",
                [r"'${scratch} it'\''s'", "'${scratch} it''s'", r#""${scratch} it's""#],
            ),
            ("@a,b", ["@a,b", "'@a,b'", r#""@a,b""#]),
            (r#"a%20"b" c\"#, [r#"'a%20"b" c\'"#, r#"'a%20"b" c\'"#, r#""a"^%"20""b"" c\\""#]),
        ] {
            assert_eq!([Posix, PowerShell, Cmd].map(|shell| shell.quoted(word)), expected);
        }
    }
}
