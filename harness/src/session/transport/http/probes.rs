//! Requests that go around the session: for the rules of Streamable HTTP, and for the transport before it.

use std::io::BufReader;
use std::time::Duration;

use ureq::http::Method;

use super::client::{HttpClient, HttpRequest, SESSION, Timeouts};
use super::sse::{Events, ResumePoint};
use super::{SHORT_TIMEOUT, is_event_stream, mirror};
use crate::session::error::CallError;
use crate::session::message::{HttpHead, HttpProbe, MODERN, Outgoing};
use crate::sync::lock;

/// It names no request, so a server has nothing to do about it.
const NOTIFICATION: &str =
    r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"none"}}"#;
/// A server may send the head of a stream only with its first event.
const WAIT_FOR_STREAM: Duration = Duration::from_millis(300);

pub(super) fn send(
    client: &HttpClient,
    probe: HttpProbe,
    message: &Outgoing<'_>,
    timeout: Duration,
) -> Result<Option<HttpHead>, CallError> {
    let mut headers =
        if message.version == Some(MODERN) { mirror::headers(message) } else { Vec::new() };
    let head = |method, headers: &[_], body, timeout| {
        let request =
            HttpRequest { headers, body, ..HttpRequest::new(method, Timeouts::of(timeout)) };
        let response = client.send_for_any_status(&request, None)?;
        Ok(HttpHead {
            status: response.status().as_u16(),
            is_event_stream: is_event_stream(&response),
        })
    };
    let mut set = |name: &str, value: &str| headers.push((name.to_owned(), value.to_owned()));
    match probe {
        HttpProbe::ForeignOrigin => set("origin", "http://foreign.invalid"),
        HttpProbe::BadVersionHeader => set("mcp-protocol-version", "not-a-version"),
        HttpProbe::WrongMethodHeader => set("mcp-method", "prompts/list"),
        HttpProbe::Notification => return head(Method::POST, &[], NOTIFICATION, timeout).map(Some),
        HttpProbe::Get => {
            return match head(Method::GET, &[], "", WAIT_FOR_STREAM) {
                Err(CallError::Timeout { .. }) => Ok(None),
                other => other.map(Some),
            };
        }
        HttpProbe::AfterDelete => {
            let has_session = lock(&client.headers).contains_key(SESSION);
            if !has_session || head(Method::DELETE, &[], "", timeout)?.status >= 300 {
                return Ok(None);
            }
        }
    }
    head(Method::POST, &headers, message.text.trim_end(), timeout).map(Some)
}

/// The path at which the server has the transport of 2024-11-05, which answers a GET with an `endpoint` event.
pub(super) fn old_transport(client: &HttpClient) -> Option<String> {
    let own = client.path();
    let stem = own.trim_end_matches('/');
    let mut paths = vec![own.clone(), format!("{stem}/sse")];
    paths.extend(stem.rsplit_once('/').map(|(parent, _)| format!("{parent}/sse")));
    paths.into_iter().find(|path| {
        let request = HttpRequest::new(Method::GET, Timeouts::of(SHORT_TIMEOUT));
        let other_path = (*path != own).then_some(path.as_str());
        let Ok(response) = client.send_for_any_status(&request, other_path) else { return false };
        let mut events =
            Events::new(BufReader::new(response.into_body().into_reader()), ResumePoint::default());
        let first = std::iter::from_fn(|| events.next().ok().flatten())
            .find(|event| !event.data.is_empty());
        first.is_some_and(|event| event.name == b"endpoint")
    })
}
