//! Streamable HTTP.

use std::io::{self, BufReader, Read};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, BodyReader};

use super::{CallError, LARGEST_MESSAGE, Outgoing, Transport, mirror, sse};
use crate::server::Endpoint;
use crate::session::message::MODERN;

const SESSION: &str = "mcp-session-id";
const MOST_REDIRECTS: usize = 3;
/// For requests that only tidy up, or only improve an error message.
const ERRAND: Duration = Duration::from_secs(1);

enum Incoming {
    Whole(Vec<u8>),
    Events(BufReader<BodyReader<'static>>),
}

struct Http {
    agent: Agent,
    uri: Uri,
    /// The caller's, and those that the connection has settled on.
    headers: HeaderMap,
    reply: Option<Incoming>,
}

pub(super) fn open(endpoint: &Endpoint) -> Result<Box<dyn Transport>, CallError> {
    let uri = endpoint
        .url
        .parse::<Uri>()
        .ok()
        .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    let uri = uri.ok_or(CallError::InvalidUrl)?;
    let host = uri.host().unwrap_or_default();
    if !is_loopback(host) && !endpoint.allows_remote {
        return Err(CallError::NotLoopback { host: host.to_owned() });
    }
    let mut headers = HeaderMap::new();
    for (position, (name, value)) in endpoint.headers.iter().enumerate() {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, value) = header.ok_or(CallError::InvalidHeader { position: position + 1 })?;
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
    Ok(Box::new(Http { agent: config.build().new_agent(), uri, headers, reply: None }))
}

/// By spelling alone, since looking a name up is already traffic, and its answer can change.
fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

impl Http {
    fn request(
        &self,
        method: Method,
        extra: &[(String, String)],
        body: &str,
        deadline: Instant,
    ) -> Result<Response<Body>, CallError> {
        let mut request = Request::builder()
            .method(&method)
            .uri(&self.uri)
            .header("accept", "application/json, text/event-stream");
        request.headers_mut().into_iter().for_each(|headers| headers.extend(self.headers.clone()));
        let request =
            extra.iter().fold(request, |request, (name, value)| request.header(name, value));
        let patience = Some(deadline.saturating_duration_since(Instant::now()));
        let invalid = |error: ureq::http::Error| self.failure(error.into());
        let response = if method == Method::POST {
            let request =
                request.header("content-type", "application/json").body(body).map_err(invalid)?;
            self.agent.run(self.agent.configure_request(request).timeout_global(patience).build())
        } else {
            self.agent.run(
                self.agent
                    .configure_request(request.body(()).map_err(invalid)?)
                    .timeout_global(patience)
                    .build(),
            )
        };
        response.map_err(|error| self.failure(error))
    }

    fn failure(&self, error: ureq::Error) -> CallError {
        match error {
            ureq::Error::Timeout(_) => CallError::TIMEOUT,
            // The rest of a URL can hold credentials.
            other => {
                CallError::ConnectionFailed { origin: origin(&self.uri), cause: other.to_string() }
            }
        }
    }

    fn post(
        &mut self,
        message: &Outgoing<'_>,
        deadline: Instant,
    ) -> Result<Response<Body>, CallError> {
        let extra =
            if message.version == Some(MODERN) { mirror::headers(message) } else { Vec::new() };
        for _ in 0..=MOST_REDIRECTS {
            let response = self.request(Method::POST, &extra, message.text.trim_end(), deadline)?;
            if !response.status().is_redirection() {
                return Ok(response);
            }
            let location = response
                .headers()
                .get("location")
                .and_then(|location| location.to_str().ok())
                .unwrap_or_default();
            let absolute = if location.starts_with('/') && !location.starts_with("//") {
                origin(&self.uri) + location
            } else {
                location.to_owned()
            };
            let target =
                absolute.parse::<Uri>().ok().filter(|target| origin(target) == origin(&self.uri));
            self.uri = target.ok_or_else(|| {
                let place = location.split(['?', '#']).next().unwrap_or_default();
                CallError::ForeignRedirect(place.to_owned())
            })?;
        }
        Err(CallError::TooManyRedirects)
    }

    fn read(&self, body: Body) -> Result<Vec<u8>, CallError> {
        let mut bytes = Vec::new();
        body.into_reader()
            .take(LARGEST_MESSAGE as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| self.failure(error.into()))?;
        Ok(bytes)
    }

    /// The transport of 2024-11-05 answers a GET with an `endpoint` event.
    fn is_old_transport(&self) -> bool {
        let first_event = |response: Response<Body>| {
            sse::next_event(&mut BufReader::new(response.into_body().into_reader()))
        };
        let event = self.request(Method::GET, &[], "", Instant::now() + ERRAND).map(first_event);
        matches!(event, Ok(Ok(Some(event))) if event.name == b"endpoint")
    }
}

fn origin(uri: &Uri) -> String {
    let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}://{}{port}", uri.scheme_str().unwrap_or_default(), uri.host().unwrap_or_default())
}

impl Transport for Http {
    fn send(&mut self, message: &Outgoing<'_>, deadline: Instant) -> Result<(), CallError> {
        match message.version.and_then(|version| HeaderValue::try_from(version).ok()) {
            Some(version) => self.headers.insert("mcp-protocol-version", version),
            None => self.headers.remove("mcp-protocol-version"),
        };
        let (head, body) = self.post(message, deadline)?.into_parts();
        let status = head.status.as_u16();
        match (status, message.request) {
            (401 | 403, _) => Err(CallError::Unauthorized(status)),
            (400 | 404 | 405, Some("initialize")) if self.is_old_transport() => {
                Err(CallError::OldTransport)
            }
            (200..300, None) => Ok(()),
            (200..300, Some(method)) => {
                if let Some(session) = head.headers.get(SESSION).filter(|_| method == "initialize")
                {
                    self.headers.insert(SESSION, session.clone());
                }
                let is_stream = body
                    .mime_type()
                    .is_some_and(|mime| mime.eq_ignore_ascii_case("text/event-stream"));
                self.reply = Some(if is_stream {
                    Incoming::Events(BufReader::new(body.into_reader()))
                } else {
                    Incoming::Whole(self.read(body)?)
                });
                Ok(())
            }
            _ => Err(CallError::HttpStatus { status, body: self.read(body)? }),
        }
    }

    fn receive(&mut self, _: Instant) -> Result<Vec<u8>, CallError> {
        // The deadline of the request covers its body.
        let message: io::Result<_> = match &mut self.reply {
            Some(Incoming::Events(stream)) => {
                sse::next_event(stream).map(|event| event.map(|event| event.data))
            }
            Some(Incoming::Whole(bytes)) if !bytes.is_empty() => Ok(Some(std::mem::take(bytes))),
            _ => Ok(None),
        };
        match message.map_err(|error| self.failure(error.into()))? {
            Some(bytes) if bytes.len() > LARGEST_MESSAGE => Err(CallError::TooLarge),
            Some(bytes) => Ok(bytes),
            None => Err(CallError::CLOSED),
        }
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        self.reply = None;
        if self.headers.contains_key(SESSION) {
            let _ = self.request(Method::DELETE, &[], "", Instant::now() + ERRAND);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `open` only checks and prepares. It connects to nothing.
    fn refusal(url: &str, allows_remote: bool) -> Option<CallError> {
        open(&Endpoint { url: url.into(), allows_remote, headers: Vec::new() }).err()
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
