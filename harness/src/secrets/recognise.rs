//! Finding the secrets in a name and its value.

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
pub(super) const SHORTEST_TOKEN: usize = 8;
/// A variable's value that is shorter is a flag or a count.
pub(super) const SHORTEST_VARIABLE: usize = 6;
/// A value this long, of letters and digits, is taken for a credential under any name.
pub(super) const SHORTEST_OPAQUE: usize = 20;

/// A run of letters and digits this long can be told from a word.
const SHORTEST_GENERATED: usize = 16;
/// In `npm:server@1.2`, what looks like a login is a package.
const NOT_USERS: [&str; 4] = ["npm", "jsr", "github", "mailto"];

/// Whether a header or a flag holds a credential.
pub(crate) fn is_credential(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_opaque =
        value.len() >= SHORTEST_OPAQUE && is_random(value) && !value.contains(['/', '\\']);
    let has_scheme = ["Bearer ", "Basic "].iter().any(|scheme| value.starts_with(scheme));
    is_opaque || has_scheme || CREDENTIAL_NAMES.iter().any(|part| name.contains(part))
}

/// Whether it looks generated, as the password `postgres` does not.
pub(super) fn is_random(value: &str) -> bool {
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

/// Whether a variable, or a word of a command after this flag, may be or have a secret. When in doubt, it does.
#[cfg(feature = "cli")]
pub fn may_hold_secret(name: &str, value: &str) -> bool {
    let is_header =
        (name == "-H" || name.to_ascii_lowercase().contains("header")) && value.contains(':');
    // A path of this machine may have any name, and what follows an `@` may be a commit or a digest.
    let generated = value.split('@').next().filter(|text| !std::path::Path::new(text).exists());
    is_header
        || !secrets_in(name, value).is_empty()
        || generated.is_some_and(has_generated_part)
        || ["Bearer ", "Basic ", "-----BEGIN"].iter().any(|start| value.contains(start))
}

/// The value if its name says that it is a secret, and those inside it: in a URL, a connection string or JSON.
pub(super) fn secrets_in<'v>(name: &str, value: &'v str) -> Vec<&'v str> {
    let is_token = value.len() >= SHORTEST_OPAQUE
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && has_generated_part(value);
    let mut found = Vec::from_iter((is_token || is_named_secret(name, value)).then_some(value));
    for (at, _) in value.match_indices(['=', ':']) {
        let key = value[..at].trim_end_matches(['"', '\'', '\\', ' ']);
        let key =
            key.rsplit(|mark: char| !mark.is_ascii_alphanumeric() && !"-_".contains(mark)).next();
        let (key, inner) = (key.unwrap_or_default(), value_after(&value[at + 1..]));
        // In a connection string, a password is one however short it is.
        let is_password = ["password", "pwd"].iter().any(|known| key.eq_ignore_ascii_case(known));
        let is_url_or_path = inner.starts_with('/');
        if !is_url_or_path && (is_named_secret(key, inner) || is_password && !inner.is_empty()) {
            found.push(inner);
        }
    }
    found.extend(value.split([' ', '"', '\'', ',']).filter_map(secret_in_login));
    found
}

fn is_named_secret(name: &str, value: &str) -> bool {
    let is_count = value.len() < SHORTEST_TOKEN && value.bytes().all(|byte| byte.is_ascii_digit());
    names_a_secret(name) && value.len() >= SHORTEST_VARIABLE && !is_count && !value.contains("${")
}

/// What stands between quotes, or else before the next mark that ends a value.
fn value_after(text: &str) -> &str {
    let text = text.trim_start_matches([' ', '\\']);
    match text.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split(&text[..1]).next().unwrap_or_default().trim_end_matches('\\'),
        None => {
            let scheme =
                ["Bearer ", "Basic "].into_iter().find_map(|scheme| text.strip_prefix(scheme));
            scheme.unwrap_or(text).split([' ', ';', '&', ',', '}', '\n']).next().unwrap_or_default()
        }
    }
}

/// The password of `postgres://ada:…@db` or `ada:…@tcp(db)`, or the token of `https://…@host`.
fn secret_in_login(word: &str) -> Option<&str> {
    let (is_url, rest) = word.split_once("://").map_or((false, word), |(_, rest)| (true, rest));
    let before_path = if is_url { rest.split('/').next()? } else { rest };
    let (login, _) = before_path.rsplit_once('@')?;
    match login.split_once(':') {
        Some((user, _)) if !is_url && (NOT_USERS.contains(&user) || user.contains('/')) => None,
        Some((user, "")) => Some(user),
        Some((_, password)) => Some(password),
        None => Some(login).filter(|login| is_url && login.len() >= SHORTEST_GENERATED),
    }
    .filter(|secret| !secret.is_empty() && !secret.contains("${"))
}

/// Whether it has a UUID, or a long run that changes between digits, small letters and capitals as no name does.
fn has_generated_part(text: &str) -> bool {
    let is_generated = |run: &str| {
        let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        // A capital before small letters starts a word.
        let changes = run.as_bytes().windows(2).filter(|pair| {
            kind(pair[0]) != kind(pair[1])
                && !(pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase())
        });
        run.len() >= SHORTEST_GENERATED && changes.count() * 4 >= run.len()
    };
    let is_uuid = |run: &str| {
        run.split('-').map(str::len).eq([8, 4, 4, 4, 12])
            && run.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
    };
    text.split(|mark: char| !mark.is_ascii_alphanumeric()).any(is_generated)
        || text.split(|mark: char| !mark.is_ascii_alphanumeric() && mark != '-').any(is_uuid)
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use super::may_hold_secret;

    #[test]
    fn a_secret_is_seen_in_whatever_carries_it() {
        for (name, value) in [
            ("DB", "Data Source=db;UID=sa;Pwd=abc"),
            ("DB", "host=db password='two words'"),
            ("DB", "jdbc:mysql://db/shop?user=ada&password=hunter2"),
            ("DB", "ada:hunter2@tcp(db:3306)/shop"),
            ("DB", "redis://:pw@cache"),
            ("STORE", "AccountName=a;AccountKey=bm90IGEga2V5"),
            ("HOOK", "https://hooks.example/services/T01/B02/a8Zk3Lq9Xw2Rv7Tn4Ym6"),
            ("REPO", "https://abcdefghijklmnopqrst@git.example/a.git"),
            ("UPSTREAM", "pk_test_4fQ7zK2mX9bL5wR8"),
            ("ACCOUNT", "3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c"),
            ("--config", r#"{"db": {"clientSecret": "open sesame"}}"#),
            ("-H", "X-Tenant: acme"),
            ("", "--token=hunter22"),
            ("", "SERVICE_KEY=hunter22"),
        ] {
            assert!(may_hold_secret(name, value), "{name} {value}");
        }
    }

    #[test]
    fn an_ordinary_value_is_not_taken_for_one() {
        for (name, value) in [
            ("DB", "postgres://ada@localhost:5432/shop"),
            ("DB", "sqlite:///${scratch}/a.db"),
            ("KEY_FILE", "${scratch}/key.pem"),
            ("MAX_TOKENS", "100000"),
            ("", "npm:weather-server@1.2"),
            ("", "@modelcontextprotocol/server-filesystem@2025.8.21"),
            ("--from", "git+https://git.example/a@9f8e7d6c5b4a39281706f5e4d3c2b1a098765432"),
            ("", "org.example.WeatherForecastServerMain"),
            ("--config", r#"{"port": 8080, "auth": false}"#),
            ("--region", "eu-central-1"),
        ] {
            assert!(!may_hold_secret(name, value), "{name} {value}");
        }
    }
}
