//! Keeps header values out of the output, even when a server echoes them.

use mcp_verdict_fuzzer::internal;

/// A word this long in a header value may be the credential itself, as in `Bearer …`.
const SHORTEST_TOKEN: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn new<'v>(values: impl Iterator<Item = &'v str>) -> Self {
        let mut secrets = Vec::new();
        for value in values.map(str::trim).filter(|value| !value.is_empty()) {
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

    pub(crate) fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "•••"))
    }

    /// The start of a server's text, safe to print. It is cut last, so no half of a secret is left.
    pub(crate) fn excerpt(&self, text: &str, chars: usize) -> String {
        internal::excerpt(&self.hide(text.trim_end()), chars)
    }
}
