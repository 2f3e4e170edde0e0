//! Single HTTP requests to the endpoint, with its headers and within its origin.

use std::io::{ErrorKind, Read};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::server::Endpoint;
use crate::session::error::CallError;
use crate::session::message::LARGEST_MESSAGE;
use crate::sync::lock;

pub(super) const SESSION: &str = "mcp-session-id";
const MOST_REDIRECTS: usize = 3;

pub(super) struct HttpClient {
    agent: Agent,
    uri: Mutex<Uri>,
    /// The caller's, and those that the connection has settled on.
    pub(super) headers: Mutex<HeaderMap>,
}

pub(super) struct HttpRequest<'e> {
    pub(super) method: Method,
    pub(super) headers: &'e [(String, String)],
    pub(super) body: &'e str,
    pub(super) timeouts: Timeouts,
    /// False for a JSON-RPC request, since only its sender knows whether it may be sent twice.
    pub(super) is_idempotent: bool,
    /// A server may close a kept-alive connection just as we use it. On a new one, a hang-up is its answer.
    pub(super) wants_new_connection: bool,
}

/// When a request is given up and its connection closed. The default is never.
#[derive(Clone, Copy, Default)]
pub(super) struct Timeouts {
    pub(super) total: Option<Duration>,
    pub(super) idle: Option<Duration>,
}

impl Timeouts {
    pub(super) fn of(total: Duration) -> Self {
        Self { total: Some(total), idle: None }
    }
}

impl HttpClient {
    /// It only checks and prepares, and connects to nothing.
    pub(super) fn new(endpoint: &Endpoint) -> Result<Self, CallError> {
        let uri = endpoint.url.parse::<Uri>().ok();
        let uri = uri
            .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")))
            .ok_or(CallError::InvalidUrl)?;
        let host = uri.host().unwrap_or_default();
        if !is_loopback(host) && !endpoint.allows_remote {
            return Err(CallError::NotLoopback { host: host.to_owned() });
        }
        let mut headers = HeaderMap::new();
        for (position, (name, value)) in endpoint.headers.iter().enumerate() {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) =
                header.ok_or(CallError::InvalidHeader { position: position + 1 })?;
            headers.append(name, value);
        }
        #[allow(deprecated, reason = "the other provider takes users a minute of C compilation")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(crypto)
            .build();
        let config =
            Agent::config_builder().http_status_as_error(false).max_redirects(0).tls_config(tls);
        let config = if is_loopback(host) { config.proxy(None) } else { config };
        Ok(Self {
            agent: config.build().new_agent(),
            uri: Mutex::new(uri),
            headers: Mutex::new(headers),
        })
    }

    /// Gives the response if it is a 2xx.
    pub(super) fn send(&self, request: &HttpRequest<'_>) -> Result<Response<Body>, CallError> {
        for _ in 0..=MOST_REDIRECTS {
            let response = match self.send_once(request) {
                // A server may close a kept-alive connection just as we use it.
                Err(error) if request.is_idempotent && is_hang_up(&error) => {
                    self.send_once(request)
                }
                response => response,
            };
            let response = response.map_err(|error| self.failure(error))?;
            if response.status().is_success() {
                return Ok(response);
            }
            if !response.status().is_redirection() {
                return Err(self.refusal(response));
            }
            self.redirect(header(&response, "location").unwrap_or_default())?;
        }
        Err(CallError::TooManyRedirects)
    }

    fn send_once(&self, request: &HttpRequest<'_>) -> Result<Response<Body>, ureq::Error> {
        let mut builder = Request::builder()
            .method(&request.method)
            .uri(&*lock(&self.uri))
            .header("accept", "application/json, text/event-stream");
        if let Some(headers) = builder.headers_mut() {
            headers.extend(lock(&self.headers).clone());
        }
        for (name, value) in request.headers {
            builder = builder.header(name, value);
        }
        if request.method == Method::POST {
            let builder = builder.header("content-type", "application/json");
            self.run(builder.body(request.body)?, request)
        } else {
            self.run(builder.body(())?, request)
        }
    }

    fn run(
        &self,
        built: Request<impl ureq::AsSendBody>,
        request: &HttpRequest<'_>,
    ) -> Result<Response<Body>, ureq::Error> {
        let Timeouts { total, idle } = request.timeouts;
        let config =
            self.agent.configure_request(built).timeout_global(total).timeout_per_read(idle);
        let config =
            if request.wants_new_connection { config.max_idle_age(Duration::ZERO) } else { config };
        self.agent.run(config.build())
    }

    fn refusal(&self, response: Response<Body>) -> CallError {
        match response.status().as_u16() {
            status @ (401 | 403) => CallError::Unauthorized(status),
            404 if lock(&self.headers).contains_key(SESSION) => CallError::SessionEnded,
            status @ (429 | 502..=504) => CallError::Busy {
                status,
                retry_after: header(&response, "retry-after").and_then(retry_after),
            },
            status => match self.read(response.into_body()) {
                Ok(body) => CallError::HttpStatus { status, body },
                Err(error) => error,
            },
        }
    }

    fn redirect(&self, location: &str) -> Result<(), CallError> {
        let mut uri = lock(&self.uri);
        let is_relative = location.starts_with('/') && !location.starts_with("//");
        let absolute = if is_relative { origin(&uri) + location } else { location.to_owned() };
        let target = absolute.parse::<Uri>().ok().filter(|target| origin(target) == origin(&uri));
        let place = location.split(['?', '#']).next().unwrap_or_default();
        *uri = target.ok_or_else(|| CallError::ForeignRedirect(place.to_owned()))?;
        Ok(())
    }

    pub(super) fn read(&self, body: Body) -> Result<Vec<u8>, CallError> {
        let mut bytes = Vec::new();
        let read = body.into_reader().take(LARGEST_MESSAGE as u64 + 1).read_to_end(&mut bytes);
        read.map(|_| bytes).map_err(|error| self.failure(error.into()))
    }

    fn failure(&self, error: ureq::Error) -> CallError {
        match error {
            ureq::Error::Timeout(_) => CallError::TIMEOUT,
            // The rest of a URL can hold credentials.
            other => CallError::ConnectionFailed {
                origin: origin(&lock(&self.uri)),
                cause: other.to_string(),
                is_hang_up: is_hang_up(&other),
            },
        }
    }
}

fn header<'r>(response: &'r Response<Body>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

/// Seconds, or a date.
fn retry_after(text: &str) -> Option<Duration> {
    let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
    let seconds =
        text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| httpdate::parse_http_date(text).ok().map(until))
}

fn is_hang_up(error: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(error, ureq::Error::Io(error) if matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof))
}

/// By spelling alone, since looking a name up is already traffic, and its answer can change.
fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

fn origin(uri: &Uri) -> String {
    let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}://{}{port}", uri.scheme_str().unwrap_or_default(), uri.host().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(url: &str, allows_remote: bool) -> Option<CallError> {
        HttpClient::new(&Endpoint { url: url.into(), allows_remote, headers: Vec::new() }).err()
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(retry_after(" 2 "), Some(Duration::from_secs(2)));
        assert_eq!(retry_after("Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        assert_eq!((retry_after("soon"), retry_after("-1")), (None, None));
    }

    #[test]
    fn only_loopback_is_allowed_by_default() {
        for url in [
            "http://localhost:1/mcp",
            "https://LOCALHOST",
            "http://127.8.0.1",
            "http://[::1]:1",
            "http://[::ffff:127.0.0.1]",
        ] {
            assert_eq!(refusal(url, false), None, "{url}");
        }
        for url in [
            "http://a.invalid",
            "http://localhost.invalid",
            "http://127.0.0.1.invalid",
            "http://localhost@a.invalid",
            "http://0.0.0.0",
        ] {
            assert!(matches!(refusal(url, false), Some(CallError::NotLoopback { .. })), "{url}");
            assert_eq!(refusal(url, true), None, "{url}");
        }
        assert!(refusal("localhost:8000", true) == Some(CallError::InvalidUrl));
    }
}
