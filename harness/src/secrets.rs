//! Keeps credentials out of every file and output, even when a server echoes them.
//!
//! The list belongs to the process, as its environment does. So no place that prints can lack it.

use std::cmp::Reverse;
use std::env;
use std::ffi::OsStr;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use mcp_verdict_core::text;
use serde_json::Value;

use crate::sync::lock;

pub(crate) const MASK: &str = "•••";
/// A header or a flag with one of these anywhere in its name holds a credential.
const CREDENTIAL_NAMES: [&str; 9] =
    ["auth", "token", "key", "secret", "pass", "cookie", "credential", "session", "signature"];
/// A variable holds a secret if a word of its name ends in one of these, as `APIKEY` does.
const SECRET_ENDINGS: [&str; 11] = [
    "key",
    "token",
    "secret",
    "pass",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "cookie",
    "auth",
    "authorization",
];
/// The same, but only as a whole word that follows another: `DB_PWD`, and not `PWD`.
const SECRET_LAST_WORDS: [&str; 4] = ["pwd", "pat", "jwt", "bearer"];
/// A variable whose name ends in one of these is only about a secret: `TOKEN_FILE`, `AUTH_MODE`.
const ABOUT_A_SECRET: [&str; 16] = [
    "file", "path", "dir", "sock", "url", "uri", "host", "mode", "type", "method", "name", "user",
    "header", "prefix", "limit", "enabled",
];
/// A word this long in a header value may be the credential itself, as in `Bearer …`.
const SHORTEST_TOKEN: usize = 8;
/// A variable's value that is shorter is a flag or a count.
const SHORTEST_VARIABLE: usize = 6;
/// A value this long, of letters and digits, is taken for a credential under any name.
const SHORTEST_OPAQUE: usize = 20;

static KNOWN: LazyLock<Mutex<Secrets>> = LazyLock::new(|| {
    let mut secrets = Secrets::default();
    env::vars_os().for_each(|(name, value)| secrets.add_variable(&name, &value));
    Mutex::new(secrets)
});

/// Each secret in every spelling that a server might echo, the longest first.
#[derive(Default)]
struct Secrets(Vec<String>);

/// Whether a header or a flag holds a credential.
pub(crate) fn is_credential(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_opaque =
        value.len() >= SHORTEST_OPAQUE && is_random(value) && !value.contains(['/', '\\']);
    let has_scheme = ["Bearer ", "Basic "].iter().any(|scheme| value.starts_with(scheme));
    is_opaque || has_scheme || CREDENTIAL_NAMES.iter().any(|part| name.contains(part))
}

/// Whether a variable, or a word of a command after this flag, is or has a secret.
#[cfg(feature = "cli")]
pub fn holds_secret(name: &str, value: &str) -> bool {
    let mut found = Secrets::default();
    let (name, value) =
        value.split_once('=').filter(|_| !value.contains("://")).unwrap_or((name, value));
    found.add_variable(name.as_ref(), value.as_ref());
    !found.0.is_empty() || value.contains("Bearer ")
}

/// Whether it looks generated, as the password `postgres` does not.
fn is_random(value: &str) -> bool {
    value.contains(|letter: char| letter.is_ascii_alphabetic())
        && value.contains(|digit: char| digit.is_ascii_digit())
        && !value.contains(' ')
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words: Vec<_> = name.split(['_', '-']).filter(|word| !word.is_empty()).collect();
    let says_so = |word: &&str| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending) || singular.ends_with(ending))
    };
    match words[..] {
        [.., last] if ABOUT_A_SECRET.contains(&last) => false,
        [_, .., last] if SECRET_LAST_WORDS.contains(&last) => true,
        _ => words.iter().any(says_so),
    }
}

#[cfg(feature = "http")]
pub(crate) fn note_header(name: &str, value: &str) {
    let value = value.trim();
    if !value.is_empty() && is_credential(name, value) {
        lock(&KNOWN).add_with_parts(value);
    }
}

#[cfg(feature = "http")]
pub(crate) fn note(secret: &str) {
    if !secret.is_empty() {
        lock(&KNOWN).add(secret);
    }
}

#[cfg(feature = "http")]
pub(crate) fn note_url(url: &str) {
    lock(&KNOWN).add_url(url);
}

/// Notes its variables, and arguments such as `API_KEY=…` and `--token …`.
pub(crate) fn note_command(command: &Command) {
    let mut known = lock(&KNOWN);
    for (name, value) in command.get_envs() {
        known.add_variable(name, value.unwrap_or_default());
    }
    let mut flag = "";
    for word in command.get_args().filter_map(OsStr::to_str) {
        known.add_url(word);
        match word.split_once('=') {
            Some((name, value)) => known.add_variable(name.as_ref(), value.as_ref()),
            None if !word.starts_with('-') => known.add_variable(flag.as_ref(), word.as_ref()),
            None => {}
        }
        flag = if word.starts_with("--") && !word.contains('=') { word } else { "" };
    }
}

pub(crate) fn hide(text: &str) -> String {
    lock(&KNOWN).hide(text)
}

pub(crate) fn is_in(text: &str) -> bool {
    hide(text) != text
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
/// is left alone there, since the list would have that word without it too.
pub(crate) fn hide_in_tool(tool: &mut Value) {
    let mut random = lock(&KNOWN).0.clone();
    random.retain(|secret| {
        secret.len() >= SHORTEST_OPAQUE || secret.len() >= SHORTEST_TOKEN && is_random(secret)
    });
    Secrets(random).hide_in(tool);
}

impl Secrets {
    fn add_variable(&mut self, name: &OsStr, value: &OsStr) {
        let (Some(name), Some(value)) = (name.to_str(), value.to_str().map(str::trim)) else {
            return;
        };
        self.add_url(value);
        let is_count =
            value.len() < SHORTEST_TOKEN && value.bytes().all(|byte| byte.is_ascii_digit());
        if names_a_secret(name)
            && value.len() >= SHORTEST_VARIABLE
            && !is_count
            && !value.contains("${scratch}")
        {
            self.add_with_parts(value);
        }
    }

    /// The password of `postgres://ada:…@host`, and the key of `https://host/?api_key=…`.
    fn add_url(&mut self, url: &str) {
        let Some((_, rest)) = url.split_once("://") else { return };
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let login = address.split('/').next().and_then(|authority| authority.rsplit_once('@'));
        if let Some((_, password)) = login.and_then(|(login, _)| login.split_once(':'))
            && password.len() >= SHORTEST_VARIABLE
        {
            self.add(password);
        }
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            self.add_variable(name.as_ref(), value.as_ref());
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
            if !self.0.contains(&spelling) {
                self.0.push(spelling);
            }
        }
        self.0.sort_by_key(|secret| Reverse(secret.len()));
    }

    fn hide(&self, text: &str) -> String {
        let present = self.0.iter().filter(|secret| text.contains(*secret));
        present.fold(text.to_owned(), |text, secret| hide_one(&text, secret))
    }

    fn hide_in(&self, value: &mut Value) {
        match value {
            _ if self.0.is_empty() => {}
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
