//! Keeps credentials out of every file and output, even when a server echoes them.
//!
//! The list belongs to the process, as its environment does. So no place that prints can lack it.

mod dotenv;
mod recognise;

use std::cmp::Reverse;
use std::env;
use std::ffi::OsStr;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use mcp_verdict_core::text;
use serde_json::Value;

#[cfg(feature = "http")]
pub(crate) use self::recognise::is_credential;
#[cfg(feature = "cli")]
pub use self::recognise::may_hold_secret;
use self::recognise::{SHORTEST_OPAQUE, SHORTEST_TOKEN, SHORTEST_VARIABLE, is_random, secrets_in};
use crate::sync::lock;

pub(crate) const MASK: &str = "•••";
/// These are in any `.env` file, and in our own messages.
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "0.0.0.0"];

static KNOWN: LazyLock<Mutex<Secrets>> = LazyLock::new(|| {
    let mut secrets = Secrets::default();
    env::vars_os().for_each(|(name, value)| secrets.add_variable(&name, &value));
    dotenv::variables().iter().for_each(|(name, value)| secrets.add_from_file(name, value));
    Mutex::new(secrets)
});

#[derive(Default)]
struct Secrets {
    /// Each secret in every spelling that a server might echo, the longest first.
    spellings: Vec<String>,
    /// Those that count only for being in a `.env` file, such as `production`.
    plain: Vec<String>,
}

#[cfg(feature = "http")]
pub(crate) fn note_header(name: &str, value: &str) {
    let value = value.trim();
    if !value.is_empty() && is_credential(name, value) {
        lock(&KNOWN).add_with_parts(value);
    }
}

pub(crate) fn note(secret: &str) {
    if !secret.is_empty() {
        lock(&KNOWN).add(secret);
    }
}

#[cfg(feature = "http")]
pub(crate) fn note_url(url: &str) {
    lock(&KNOWN).add_variable("".as_ref(), url.as_ref());
}

/// Notes its variables, and arguments such as `API_KEY=…` and `--token …`.
pub(crate) fn note_command(command: &Command) {
    let mut known = lock(&KNOWN);
    for (name, value) in command.get_envs() {
        known.add_variable(name, value.unwrap_or_default());
    }
    let mut flag = "";
    for word in command.get_args().filter_map(OsStr::to_str) {
        known.add_variable(if word.starts_with('-') { "" } else { flag }.as_ref(), word.as_ref());
        flag = if word.starts_with("--") && !word.contains('=') { word } else { "" };
    }
}

pub(crate) fn hide(text: &str) -> String {
    lock(&KNOWN).hide(text)
}

pub(crate) fn is_in(text: &str) -> bool {
    hide(text) != text
}

/// Whether the text has a secret that is more than a plain value of a `.env` file, such as a host.
pub(crate) fn has_credential(text: &str) -> bool {
    let known = lock(&KNOWN);
    let is_plain = |secret: &String| known.plain.contains(secret) || secret.len() < SHORTEST_TOKEN;
    known.spellings.iter().any(|secret| !is_plain(secret) && text.contains(secret))
}

/// The start of a server's text, safe to print. It is cut last, so no half of a secret is left.
pub(crate) fn excerpt(text: &str, chars: usize) -> String {
    text::excerpt(&hide(text.trim_end()), chars)
}

/// Hides the secrets in each string of a value.
pub(crate) fn hide_in(value: &mut Value) {
    lock(&KNOWN).hide_in(value);
}

/// The same for a tool list, which has to be the same on every machine. A password that is a common word
/// is left alone there, since the list would have that word without it too. A plain value of a `.env` file
/// that the list has is public from then on, or it could not be sent as a member of an enum.
pub(crate) fn hide_in_tool(tool: &mut Value) {
    let mut known = lock(&KNOWN);
    let mut spellings = known.spellings.clone();
    spellings.retain(|secret| {
        let is_long = secret.len() >= SHORTEST_OPAQUE && !known.plain.contains(secret);
        is_long || secret.len() >= SHORTEST_TOKEN && is_random(secret)
    });
    Secrets { spellings, plain: Vec::new() }.hide_in(tool);
    if !known.plain.is_empty() {
        let (text, Secrets { spellings, plain }) = (tool.to_string(), &mut *known);
        spellings.retain(|secret| !plain.contains(secret) || !text.contains(secret));
    }
}

impl Secrets {
    fn add_variable(&mut self, name: &OsStr, value: &OsStr) {
        let (Some(name), Some(value)) = (name.to_str(), value.to_str().map(str::trim)) else {
            return;
        };
        let secrets = secrets_in(name, value).into_iter();
        secrets
            .filter(|secret| secret.len() >= SHORTEST_VARIABLE)
            .for_each(|secret| self.add_with_parts(secret));
    }

    /// A shorter value is a flag or a port.
    fn add_from_file(&mut self, name: &str, value: &str) {
        self.add_variable(name.as_ref(), value.as_ref());
        for line in value.lines().map(str::trim) {
            let is_known = self.spellings.iter().any(|secret| secret == line);
            if line.len() >= SHORTEST_VARIABLE && !is_known && !LOOPBACK.contains(&line) {
                self.plain.push(line.to_owned());
                self.add(line);
            }
        }
    }

    /// A server may echo only the token of `Bearer TOKEN`, or one cookie of several.
    fn add_with_parts(&mut self, value: &str) {
        let after_scheme = value.split_once(' ').map(|(_scheme, rest)| rest.trim());
        let tokens =
            value.split([' ', ';', '=', ',', '\n']).filter(|word| word.len() >= SHORTEST_TOKEN);
        for secret in [value].into_iter().chain(after_scheme).chain(tokens) {
            self.add(secret);
        }
    }

    fn add(&mut self, secret: &str) {
        let in_json = secret.replace('\\', "\\\\").replace('"', "\\\"");
        let in_url = |byte: u8| match byte {
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'-' | b'.' | b'_' | b'~' => {
                char::from(byte).to_string()
            }
            _ => format!("%{byte:02X}"),
        };
        for spelling in [
            in_json.replace('/', "\\/"),
            in_json,
            secret.bytes().map(in_url).collect(),
            secret.to_owned(),
        ] {
            if !self.spellings.contains(&spelling) {
                self.spellings.push(spelling);
            }
        }
        self.spellings.sort_by_key(|secret| Reverse(secret.len()));
    }

    fn hide(&self, text: &str) -> String {
        let present = self.spellings.iter().filter(|secret| text.contains(*secret));
        present.fold(text.to_owned(), |text, secret| hide_one(&text, secret))
    }

    fn hide_in(&self, value: &mut Value) {
        match value {
            _ if self.spellings.is_empty() => {}
            Value::String(text) => *text = self.hide(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.hide_in(member)),
            _ => {}
        }
    }
}

/// A short one is hidden only where it is a word of its own, or it would blank parts of any text.
fn hide_one(text: &str, secret: &str) -> String {
    let (mut hidden, mut shown_to) = (String::new(), 0);
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        let is_inside_word = text[..start].ends_with(char::is_alphanumeric)
            || text[end..].starts_with(char::is_alphanumeric);
        if secret.len() >= SHORTEST_TOKEN || !is_inside_word {
            hidden.extend([&text[shown_to..start], MASK]);
            shown_to = end;
        }
    }
    hidden + &text[shown_to..]
}

#[cfg(test)]
mod tests {
    use super::Secrets;

    #[test]
    fn a_variable_is_secret_by_its_name_or_as_a_login() {
        for (name, value, echo, shown) in [
            ("SERVICE_API_KEY", "k/4+x9Qz", "?key=k%2F4%2Bx9Qz, k\\/4+x9Qz", "?key=•••, •••"),
            ("PGPASSWORD", "hunter2", "bad hunter2", "bad •••"),
            ("GITHUB_PAT", "abcdefgh", "abcdefgh", "•••"),
            ("AUTH", "Bearer abcdefgh", "token abcdefgh", "token •••"),
            ("DATABASE_URL", "postgres://ada:s3cret@db/x", "ada:s3cret@db", "ada:•••@db"),
            ("DB", "Server=db;Password=hunter22;", "Password=hunter22;", "Password=•••;"),
            ("UPSTREAM", "pk_test_4fQ7zK2mX9bL5wR8", "bad pk_test_4fQ7zK2mX9bL5wR8", "bad •••"),
            ("PWD", "/srv/project", "/srv/project", "/srv/project"),
            ("TOKEN_FILE", "token.json", "token.json", "token.json"),
            ("MAX_TOKENS", "100000", "100000", "100000"),
            ("GIT_AUTHOR_EMAIL", "ada@example.com", "ada@example.com", "ada@example.com"),
            ("USE_AUTH", "false", "false", "false"),
        ] {
            let mut secrets = Secrets::default();
            secrets.add_variable(name.as_ref(), value.as_ref());
            assert_eq!(secrets.hide(echo), shown, "{name}");
        }
    }
}
