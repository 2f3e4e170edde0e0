//! Keeps credentials out of the output, even when a server echoes them.

use mcp_verdict_core::text::excerpt;

pub(super) const MASK: &str = "•••";
const CREDENTIAL_NAMES: [&str; 9] =
    ["auth", "token", "key", "secret", "pass", "cookie", "credential", "session", "signature"];
/// A word this long in a header value may be the credential itself, as in `Bearer …`.
const SHORTEST_TOKEN: usize = 8;
/// A value this long, of letters and digits, is taken for a credential under any name.
const SHORTEST_OPAQUE: usize = 20;

#[derive(Clone, Default)]
pub(super) struct Secrets(Vec<String>);

/// Whether a header, a flag or a variable holds a credential.
pub(super) fn is_credential(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_opaque = value.len() >= SHORTEST_OPAQUE
        && value.contains(|letter: char| letter.is_ascii_alphabetic())
        && value.contains(|digit: char| digit.is_ascii_digit())
        && !value.contains([' ', '/', '\\']);
    let has_scheme = ["Bearer ", "Basic "].iter().any(|scheme| value.starts_with(scheme));
    is_opaque || has_scheme || CREDENTIAL_NAMES.iter().any(|part| name.contains(part))
}

impl Secrets {
    pub(super) fn of_headers(headers: &[(String, String)]) -> Self {
        let mut secrets = Vec::new();
        for (name, value) in headers {
            let value = value.trim();
            if value.is_empty() || !is_credential(name, value) {
                continue;
            }
            let credential = value.split_once(' ').map(|(_scheme, rest)| rest.trim());
            let tokens =
                value.split([' ', ';', '=', ',']).filter(|word| word.len() >= SHORTEST_TOKEN);
            for secret in [value].into_iter().chain(credential).chain(tokens) {
                let escaped = secret.replace('\\', "\\\\").replace('"', "\\\"");
                secrets.extend([escaped.replace('/', "\\/"), escaped, secret.to_owned()]);
            }
        }
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(secrets)
    }

    pub(super) fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| hide_one(&text, secret))
    }

    /// The start of a server's text, safe to print. It is cut last, so no half of a secret is left.
    pub(super) fn excerpt(&self, text: &str, chars: usize) -> String {
        excerpt(&self.hide(text.trim_end()), chars)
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
