//! OAuth's client-credentials grant, with the authorization server found from a 401.

use std::env;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mcp_verdict_core::json;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::Body;
use ureq::http::{Request, Response, Uri};

use super::agent::{agent_for, is_loopback, origin};
use crate::secrets;
use crate::server::{AccessToken, Endpoint};
use crate::session::LoginError;
use crate::sync::lock;

const CLIENT_ID: &str = "MCP_VERDICT_CLIENT_ID";
const CLIENT_SECRET: &str = "MCP_VERDICT_CLIENT_SECRET";
const ISSUER: &str = "MCP_VERDICT_ISSUER";
const SCOPE: &str = "MCP_VERDICT_SCOPE";
const TIMEOUT: Duration = Duration::from_secs(20);
const LARGEST_BODY: u64 = 1 << 20;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) struct OAuth {
    resource: Uri,
    allows_remote: bool,
    /// All connections to the server share it.
    token: Arc<Mutex<Option<AccessToken>>>,
}

/// CI systems set a secret that is not defined to the empty string.
fn variable(name: &'static str) -> Result<String, LoginError> {
    let value = env::var(name).map(|value| value.trim().to_owned());
    value.ok().filter(|value| !value.is_empty()).ok_or(LoginError::MissingVariable(name))
}

impl OAuth {
    /// `None` unless the environment has credentials, and the user sends no `Authorization` of their own.
    pub(super) fn new(endpoint: &Endpoint, resource: &Uri) -> Option<Self> {
        let has_own =
            endpoint.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        (!has_own && variable(CLIENT_ID).or(variable(CLIENT_SECRET)).is_ok()).then(|| Self {
            resource: resource.clone(),
            allows_remote: endpoint.allows_remote,
            token: Arc::clone(&endpoint.token),
        })
    }

    /// The token to send, once a 401 has asked for one. One that is about to expire is renewed first.
    pub(super) fn token(&self) -> Option<String> {
        let mut held = lock(&self.token);
        let token = held.as_mut()?;
        if token.renew_at.take_if(|due| *due <= Instant::now()).is_some()
            && let Ok(new) = self.log_in(&token.challenge, Some(&token.issuer))
        {
            *token = new;
        }
        Some(token.value.clone())
    }

    pub(super) fn note_accepted(&self) {
        lock(&self.token).iter_mut().for_each(|token| token.was_accepted = true);
    }

    /// After a 401 for the token `sent`. Gives whether there is another to try.
    pub(super) fn renew(&self, sent: Option<&str>, challenge: &str) -> Result<bool, LoginError> {
        let mut held = lock(&self.token);
        match &*held {
            Some(token) if Some(&*token.value) != sent => {}
            // The next would fare no better.
            Some(token) if !token.was_accepted => return Ok(false),
            old => *held = Some(self.log_in(challenge, old.as_ref().map(|old| &*old.issuer))?),
        }
        Ok(true)
    }

    /// `earlier` is the authorization server that has been given the secret before.
    fn log_in(&self, challenge: &str, earlier: Option<&str>) -> Result<AccessToken, LoginError> {
        let (id, secret) = (variable(CLIENT_ID)?, variable(CLIENT_SECRET)?);
        secrets::note(&secret);
        let protected = self.resource_metadata(challenge)?;
        let own = origin(&self.resource);
        let listed = match &protected {
            Some(metadata) => strings(&metadata["authorization_servers"]),
            // Under 2025-03-26, the server is its own authorization server.
            None => vec![&*own],
        };
        let issuer = &self.trusted(&listed, earlier)?.to_owned();
        let server = match self.server_metadata(issuer) {
            Err(LoginError::NoTokenEndpoint { .. }) if protected.is_none() => {
                Err(LoginError::NoAuthorizationServer)
            }
            other => other,
        }?;
        let protected = protected.unwrap_or_default();

        let own_address = origin(&self.resource) + self.resource.path();
        let resource = protected["resource"].as_str().unwrap_or(&own_address);
        let mut form = vec![("grant_type", "client_credentials"), ("resource", resource)];
        let supported = strings(&protected["scopes_supported"]).join(" ");
        let scope =
            variable(SCOPE).ok().or_else(|| parameter(challenge, "scope")).unwrap_or(supported);
        form.extend((!scope.is_empty()).then_some(("scope", &*scope)));

        let endpoint = server["token_endpoint"].as_str().unwrap_or_default();
        let mut request =
            Request::post(endpoint).header("content-type", "application/x-www-form-urlencoded");
        let methods = strings(&server["token_endpoint_auth_methods_supported"]);
        if methods.contains(&"client_secret_post") && !methods.contains(&"client_secret_basic") {
            form.extend([("client_id", &*id), ("client_secret", &*secret)]);
        } else {
            let login = format!("{}:{}", encoded(&id), encoded(&secret));
            let login = data_encoding::BASE64.encode(login.as_bytes());
            secrets::note(&login);
            request = request.header("authorization", format!("Basic {login}"));
        }
        let pairs: Vec<_> =
            form.iter().map(|(name, value)| format!("{name}={}", encoded(value))).collect();
        let (status, body) = self.fetch(request.body(pairs.join("&")))?;

        let granted = json::parse(&body).unwrap_or_default();
        let value = granted["access_token"].as_str().ok_or(LoginError::NoToken { status, body })?;
        secrets::note(value);
        let lifetime = granted["expires_in"]
            .as_f64()
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Ok(AccessToken {
            value: value.to_owned(),
            renew_at: lifetime
                .and_then(|lifetime| Instant::now().checked_add(lifetime - lifetime / 10)),
            was_accepted: false,
            challenge: challenge.to_owned(),
            issuer: issuer.to_owned(),
        })
    }

    /// Credentials belong to one authorization server. The server under test may choose it only from its own
    /// origin or this machine, and only once.
    fn trusted<'l>(
        &self,
        listed: &[&'l str],
        earlier: Option<&str>,
    ) -> Result<&'l str, LoginError> {
        let first = *listed.first().ok_or(LoginError::NoAuthorizationServer)?;
        let is_near = |issuer: &&str| {
            issuer
                .parse()
                .is_ok_and(|uri| is_loopback(&uri) || origin(&uri) == origin(&self.resource))
        };
        let mut listed = listed.iter().copied();
        match earlier.map(str::to_owned).or(variable(ISSUER).ok()) {
            Some(wanted) => listed
                .find(|issuer| is_same_issuer(issuer, &wanted))
                .ok_or(LoginError::OtherIssuer { wanted, named: first.to_owned() }),
            None => listed.find(is_near).ok_or(LoginError::UnnamedIssuer(first.to_owned())),
        }
    }

    /// RFC 9728: at the address in the challenge, or else at the well-known ones.
    fn resource_metadata(&self, challenge: &str) -> Result<Option<Value>, LoginError> {
        let (root, path) = (origin(&self.resource), self.resource.path().trim_end_matches('/'));
        let known = format!("{root}/.well-known/oauth-protected-resource");
        let places = parameter(challenge, "resource_metadata")
            .into_iter()
            .chain([format!("{known}{path}"), known]);
        let Some(metadata) = self.first_document(places, "authorization_servers")? else {
            return Ok(None);
        };
        let named = metadata["resource"].as_str().unwrap_or(&root).trim_end_matches('/');
        let covers = format!("{root}{path}/")
            .to_lowercase()
            .starts_with(&format!("{named}/").to_lowercase());
        if covers { Ok(Some(metadata)) } else { Err(LoginError::OtherResource(named.to_owned())) }
    }

    /// RFC 8414, and then OpenID Connect's two places.
    fn server_metadata(&self, issuer: &str) -> Result<Value, LoginError> {
        let missing = || LoginError::NoTokenEndpoint { issuer: issuer.to_owned() };
        let uri = issuer.parse::<Uri>().map_err(|_| missing())?;
        let (root, path) = (origin(&uri), uri.path().trim_end_matches('/'));
        let places = [
            format!("{root}/.well-known/oauth-authorization-server{path}"),
            format!("{root}/.well-known/openid-configuration{path}"),
            format!("{root}{path}/.well-known/openid-configuration"),
        ];
        let metadata = self.first_document(places, "token_endpoint")?.ok_or_else(missing)?;
        match metadata["issuer"].as_str().unwrap_or_default() {
            named if is_same_issuer(named, issuer) => Ok(metadata),
            named => Err(LoginError::OtherIssuer { wanted: issuer.into(), named: named.into() }),
        }
    }

    fn first_document(
        &self,
        places: impl IntoIterator<Item = String>,
        key: &str,
    ) -> Result<Option<Value>, LoginError> {
        for place in places {
            let (_, body) = self.fetch(Request::get(place).body(()))?;
            let document = json::parse(&body).ok();
            if let Some(document) = document.filter(|document| document.get(key).is_some()) {
                return Ok(Some(document));
            }
        }
        Ok(None)
    }

    /// The server under test names these addresses, so they are held to the rule for its own.
    fn fetch(
        &self,
        request: ureq::http::Result<Request<impl ureq::AsSendBody>>,
    ) -> Result<(u16, String), LoginError> {
        let request = request.map_err(|_| LoginError::NoAuthorizationServer)?;
        let (uri, origin) = (request.uri(), origin(request.uri()));
        if !is_loopback(uri) && !self.allows_remote {
            return Err(LoginError::Remote(origin));
        } else if !is_loopback(uri) && uri.scheme_str() != Some("https") {
            return Err(LoginError::Unencrypted(origin));
        }
        let agent = agent_for(uri);
        let read = |mut response: Response<Body>| {
            Ok((
                response.status().as_u16(),
                response.body_mut().with_config().limit(LARGEST_BODY).read_to_string()?,
            ))
        };
        let response =
            agent.run(agent.configure_request(request).timeout_global(Some(TIMEOUT)).build());
        response
            .and_then(read)
            .map_err(|error| LoginError::Unreachable { origin, cause: error.to_string() })
    }
}

/// Libraries for URLs add a slash to one that has no path.
fn is_same_issuer(one: &str, other: &str) -> bool {
    one.trim_end_matches('/') == other.trim_end_matches('/')
}

fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

/// The value of `name=…` in a challenge, with or without quotes.
fn parameter(challenge: &str, name: &str) -> Option<String> {
    let key = format!("{name}=");
    let (at, _) =
        challenge.match_indices(&key).find(|(at, _)| challenge[..*at].ends_with([' ', ',']))?;
    let value = &challenge[at + key.len()..];
    match value.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => value.split([',', ' ']).next(),
    }
    .map(str::to_owned)
}
