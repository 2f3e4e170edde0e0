//! Single HTTP requests to the endpoint, with its headers and within its origin.

use std::io::{ErrorKind, Read};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Uri};
use ureq::{Agent, Body};

use super::agent::{agent_for, is_loopback, origin};
use super::oauth::OAuth;
use crate::server::Endpoint;
use crate::session::error::{CallError, Denial, LoginError};
use crate::session::message::LARGEST_MESSAGE;
use crate::sync::lock;

pub(super) const SESSION: &str = "mcp-session-id";
const MOST_REDIRECTS: usize = 3;

pub(super) struct HttpClient {
    agent: Agent,
    uri: Mutex<Uri>,
    oauth: Option<OAuth>,
    /// The caller's, and those that the connection has settled on.
    pub(super) headers: Mutex<HeaderMap>,
}

pub(super) struct HttpRequest<'e> {
    pub(super) method: Method,
    /// Each takes the place of any other of its name.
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

impl HttpRequest<'_> {
    /// With no body, and so of no harm if it is sent twice.
    pub(super) fn new(method: Method, timeouts: Timeouts) -> Self {
        Self {
            method,
            headers: &[],
            body: "",
            timeouts,
            is_idempotent: true,
            wants_new_connection: false,
        }
    }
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
        if !is_loopback(&uri) && !endpoint.allows_remote {
            return Err(CallError::NotLoopback { host: host.to_owned() });
        }
        let mut headers = HeaderMap::new();
        for (position, (name, value)) in endpoint.headers.iter().enumerate() {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) =
                header.ok_or(CallError::InvalidHeader { position: position + 1 })?;
            headers.append(name, value);
        }
        Ok(Self {
            agent: agent_for(&uri),
            oauth: OAuth::new(endpoint, &uri),
            uri: Mutex::new(uri),
            headers: Mutex::new(headers),
        })
    }

    pub(super) fn path(&self) -> String {
        lock(&self.uri).path().to_owned()
    }

    /// Gives the response if it is a 2xx.
    pub(super) fn send(&self, request: &HttpRequest<'_>) -> Result<Response<Body>, CallError> {
        for _ in 0..=MOST_REDIRECTS {
            let response = self.send_for_any_status(request, None)?;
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

    /// Sends it to the endpoint, or to another path of its origin. A 401 has run nothing, so with a new token
    /// any request can be sent again.
    pub(super) fn send_for_any_status(
        &self,
        request: &HttpRequest<'_>,
        path: Option<&str>,
    ) -> Result<Response<Body>, CallError> {
        let send = |token: Option<&str>| {
            match self.send_once(request, path, token) {
                // A server may close a kept-alive connection just as we use it.
                Err(error) if request.is_idempotent && is_hang_up(&error) => {
                    self.send_once(request, path, token)
                }
                response => response,
            }
            .map_err(|error| self.failure(error))
        };
        let Some(oauth) = &self.oauth else { return send(None) };
        let token = oauth.token();
        let mut response = send(token.as_deref())?;
        if response.status() == 401 {
            let challenge = header(&response, "www-authenticate").unwrap_or_default();
            if oauth
                .renew(token.as_deref(), challenge)
                .map_err(|error| denial(&response, Some(error)))?
            {
                response = send(oauth.token().as_deref())?;
            }
        }
        if response.status() != 401 {
            oauth.note_accepted();
        }
        Ok(response)
    }

    fn send_once(
        &self,
        request: &HttpRequest<'_>,
        path: Option<&str>,
        token: Option<&str>,
    ) -> Result<Response<Body>, ureq::Error> {
        let (builder, uri) = (Request::builder().method(&request.method), lock(&self.uri).clone());
        let builder = match path {
            Some(path) => builder.uri(origin(&uri) + path),
            None => builder.uri(uri),
        };
        let mut builder = builder.header("accept", "application/json, text/event-stream");
        if let Some(headers) = builder.headers_mut() {
            headers.extend(lock(&self.headers).clone());
        }
        let bearer = token.map(|token| ("authorization".to_owned(), format!("Bearer {token}")));
        for (name, value) in request.headers.iter().chain(&bearer) {
            builder.headers_mut().map(|headers| headers.remove(name));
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
            401 | 403 => denial(&response, None),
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

fn denial(response: &Response<Body>, login: Option<LoginError>) -> CallError {
    let challenge = header(response, "www-authenticate").map(str::to_owned);
    CallError::Unauthorized(Box::new(Denial {
        status: response.status().as_u16(),
        challenge,
        login,
    }))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(url: &str, allows_remote: bool) -> Option<CallError> {
        HttpClient::new(&Endpoint { url: url.into(), allows_remote, ..Endpoint::default() }).err()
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
