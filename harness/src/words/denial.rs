//! An HTTP 401 or 403 in words, and why OAuth did not get past it.

use crate::secrets;
use crate::session::{Denial, LoginError};

const SHOWN_CHARS: usize = 300;

pub(super) fn text(Denial { status, challenge, login }: &Denial) -> String {
    let name = if *status == 401 { "Unauthorized" } else { "Forbidden" };
    let asks = challenge.as_ref().map(|challenge| format!(", and asks for `{}`", shown(challenge)));
    let next = match login {
        Some(error) => format!("OAuth gave no token: {}", login_error(error)),
        None => "it wants credentials, or refuses those that were sent; pass them with `--header` or \
                 `.header(name, value)`, or for OAuth set MCP_VERDICT_CLIENT_ID and MCP_VERDICT_CLIENT_SECRET"
            .to_owned(),
    };
    format!("the server answered HTTP {status} {name}{}: {next}", asks.unwrap_or_default())
}

fn login_error(error: &LoginError) -> String {
    match error {
        LoginError::MissingVariable(name) => format!("{name} is not set"),
        LoginError::NoAuthorizationServer => {
            "the server names no usable authorization server".to_owned()
        }
        LoginError::NoTokenEndpoint { issuer } => {
            format!("`{}` has no metadata with a `token_endpoint`", shown(issuer))
        }
        LoginError::OtherResource(resource) => {
            format!("the server's metadata is for another address, `{}`", shown(resource))
        }
        LoginError::OtherIssuer { wanted, named } => format!(
            "the secret is for the authorization server `{}`, and the issuer that is named is `{}`",
            shown(wanted),
            shown(named)
        ),
        LoginError::UnnamedIssuer(issuer) => format!(
            "the server names the authorization server `{}`; if the secret is for that, set MCP_VERDICT_ISSUER to it",
            shown(issuer)
        ),
        LoginError::Remote(origin) => format!(
            "the server names `{}`, which is not loopback; to trust it with the secret, pass `--allow-remote` \
             or call `.allow_remote()`",
            shown(origin)
        ),
        LoginError::Unencrypted(origin) => {
            format!("the server names `{}`, which has no TLS", shown(origin))
        }
        LoginError::Unreachable { origin, cause } => {
            format!("the connection to {} failed: {}", shown(origin), shown(cause))
        }
        LoginError::NoToken { status, body } => {
            format!("the token endpoint answered HTTP {status}: {}", shown(body))
        }
    }
}

fn shown(text: &str) -> String {
    secrets::excerpt(text, SHOWN_CHARS)
}
