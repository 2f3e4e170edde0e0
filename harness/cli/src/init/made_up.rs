//! Made-up values for the variables without which a server exits. The stand-in backend takes any.

use std::collections::BTreeSet;
use std::env;

const TOKEN: &str = "made-up-token-for-tests";
const URL: &str = "https://api.example.test";

/// For a variable that stands beside a credential, as `SLACK_TEAM_ID` does beside `SLACK_BOT_TOKEN`.
const PLAIN: &str = "example";
/// A variable with one of these words says where the data is, which is for the user to set.
const PLACES: [&str; 9] = ["URL", "URI", "DSN", "HOST", "PORT", "PATH", "DIR", "FILE", "DATABASE"];

/// How a name ends, and the value that it gets.
const VALUES: [(&[&str], &str); 4] = [
    (&["TOKEN", "KEY", "SECRET", "_PAT", "CLIENT_ID", "ACCOUNT_ID"], TOKEN),
    (&["_BASE_URL", "API_URL", "_ENDPOINT", "INSTANCE_URL", "SITE_URL"], URL),
    (&["_EMAIL"], "tests@example.com"),
    (&["_DOMAIN", "SUBDOMAIN"], PLAIN),
];

/// The variables that the `log` of a failed start names, and that are neither `set` nor in the environment.
pub(super) fn variables_in(log: &str, set: &[(String, String)]) -> Vec<(String, String)> {
    let is_wanted = |name: &&str| {
        let is_variable = name.contains('_')
            && name.starts_with(char::is_uppercase)
            && !name.contains(char::is_lowercase);
        let is_set = env::var_os(name).is_some() || set.iter().any(|(known, _)| known == name);
        is_variable && !is_set && !name.starts_with("ERR_")
    };
    let words = log.split(|mark: char| !mark.is_ascii_alphanumeric() && mark != '_');
    let names: BTreeSet<_> = words.filter(is_wanted).collect();
    let by_ending = |name: &str| {
        let fits = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        VALUES.iter().find(|(endings, _)| fits(endings)).map(|(_, value)| *value)
    };
    let beside_credential = |name: &str| {
        let is_akin = |known: &str| known.split('_').next() == name.split('_').next();
        let has_credential = set.iter().any(|(known, value)| value == TOKEN && is_akin(known));
        (has_credential && !name.split('_').any(|word| PLACES.contains(&word))).then_some(PLAIN)
    };
    let with = |value_of: &dyn Fn(&str) -> Option<&'static str>| -> Vec<_> {
        names.iter().filter_map(|name| Some(((*name).into(), value_of(name)?.into()))).collect()
    };
    // The others may be optional, so they are tried only when the credentials were not enough.
    Some(with(&by_ending))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| with(&beside_credential))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_credential_or_an_api_s_address_is_made_up() {
        let log = "Error: SHOP_API_KEY and SHOP_BASE_URL (or DATABASE_URL, SHOP_TOKEN) are required\nKeyError: 'SHOP_API_KEY'";
        let found = super::variables_in(log, &[("SHOP_TOKEN".to_owned(), "own".to_owned())]);
        assert_eq!(
            found.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            ["SHOP_API_KEY", "SHOP_BASE_URL"]
        );
    }

    #[test]
    fn what_stands_beside_a_credential_is_made_up_second() {
        let log = "Set CHAT_BOT_TOKEN, CHAT_TEAM_ID, CHAT_DATA_DIR and LOG_LEVEL";
        let first = super::variables_in(log, &[]);
        assert_eq!(first, [("CHAT_BOT_TOKEN".to_owned(), super::TOKEN.to_owned())]);
        let second = super::variables_in(log, &first);
        assert_eq!(second, [("CHAT_TEAM_ID".to_owned(), "example".to_owned())]);
    }
}
