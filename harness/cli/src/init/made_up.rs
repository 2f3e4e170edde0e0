//! Made-up values for the variables without which a server exits. The stand-in backend takes any.

use std::env;

const TOKEN: &str = "made-up-token-for-tests";
const URL: &str = "https://api.example.test";

/// How a name ends, and the value that it gets. Any other variable, such as `DATABASE_URL`, is the user's to set.
const VALUES: [(&[&str], &str); 4] = [
    (&["TOKEN", "KEY", "SECRET", "_PAT", "CLIENT_ID", "ACCOUNT_ID"], TOKEN),
    (&["_BASE_URL", "API_URL", "_ENDPOINT", "INSTANCE_URL", "SITE_URL"], URL),
    (&["_EMAIL"], "tests@example.com"),
    (&["_DOMAIN", "SUBDOMAIN"], "example"),
];

/// The variables that the `log` of a failed start names, and that are neither `set` nor in the environment.
pub(super) fn variables_in(log: &str, set: &[(String, String)]) -> Vec<(String, String)> {
    let mut found: Vec<(String, String)> = Vec::new();
    for name in log.split(|mark: char| !mark.is_ascii_alphanumeric() && mark != '_') {
        let is_variable = name.contains('_')
            && name.starts_with(char::is_uppercase)
            && !name.contains(char::is_lowercase);
        let is_new = || {
            env::var_os(name).is_none() && set.iter().chain(&found).all(|(known, _)| known != name)
        };
        let value =
            VALUES.iter().find(|(endings, _)| endings.iter().any(|ending| name.ends_with(ending)));
        if let Some((_, value)) =
            value.filter(|_| is_variable && !name.starts_with("ERR_") && is_new())
        {
            found.push((name.to_owned(), (*value).to_owned()));
        }
    }
    found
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
}
