//! One connection to the stand-in. It is a proxy, an HTTP server and an HTTPS server on one port.

use std::io::{BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Mutex;

use super::answers::Response;
use super::http::{self, Message, Unread};
use super::{Desk, PLACEHOLDER, Request};
use crate::sync::lock;

/// The first byte of a TLS handshake.
const HANDSHAKE: u8 = 0x16;

/// `origin` is the stand-in's own URL.
pub(super) fn serve(mut stream: TcpStream, desk: &Mutex<Desk>, origin: &str) {
    let _ = stream.set_nodelay(true);
    let mut host = String::new();
    loop {
        let mut first = [0];
        if stream.peek(&mut first).is_ok() && first == [HANDSHAKE] {
            return serve_tls(stream, host, desk, origin);
        }
        match serve_requests(&mut stream, "http", desk, origin) {
            Some(tunnel) if host.is_empty() => host = tunnel,
            _ => return,
        }
    }
}

/// A client that does not trust our CA breaks the handshake off. The host is noted first, since the server may
/// report that before we see it.
fn serve_tls(stream: TcpStream, host: String, desk: &Mutex<Desk>, origin: &str) {
    lock(desk).traffic.without_tls.push(host.clone());
    #[cfg(feature = "tls")]
    if let Some(mut stream) = super::tls::accept(stream, &host) {
        lock(desk).traffic.without_tls.retain(|pending| *pending != host);
        serve_requests(&mut stream, "https", desk, origin);
    }
    #[cfg(not(feature = "tls"))]
    let _ = (stream, origin);
}

/// Answers until the connection ends. After a `CONNECT`, it gives the host of that tunnel.
fn serve_requests(
    stream: &mut (impl Read + Write),
    scheme: &str,
    desk: &Mutex<Desk>,
    origin: &str,
) -> Option<String> {
    let mut stream = BufReader::new(stream);
    loop {
        let message = match http::read(&mut stream) {
            Ok(message) => message,
            Err(Unread::Closed) => return None,
            Err(Unread::Refused(status)) => {
                let url = "(a request that is malformed or too large)".to_owned();
                lock(desk).note(Request {
                    method: "?".to_owned(),
                    url,
                    status: Some(status),
                    is_answer_invented: true,
                    ..Request::default()
                });
                http::write(stream.get_mut(), &Response::of_status(status), true).ok()?;
                return None;
            }
        };
        if message.method == "CONNECT" {
            stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
            return Some(
                message
                    .target
                    .rsplit_once(':')
                    .map_or(&*message.target, |(host, _)| host)
                    .to_owned(),
            );
        }
        let response = lock(desk).answer(request_of(&message, scheme, origin))?;
        http::write(stream.get_mut(), &response, message.method != "HEAD").ok()?;
        if message.header("connection").eq_ignore_ascii_case("close") {
            return None;
        }
    }
}

fn request_of(message: &Message, scheme: &str, origin: &str) -> Request {
    let (host, kind) = (message.header("host"), message.header("content-type"));
    let host = host.strip_suffix(if scheme == "https" { ":443" } else { ":80" }).unwrap_or(host);
    let url = if message.target.starts_with('/') {
        format!("{scheme}://{host}{}", message.target)
    } else {
        message.target.clone()
    };
    let mut body = match str::from_utf8(&message.body) {
        Ok(text) => text.to_owned(),
        Err(_) if kind.starts_with("multipart/") => {
            String::from_utf8_lossy(&message.body).into_owned()
        }
        Err(_) => "(not text)".to_owned(),
    };
    // A boundary is new for each request.
    if let Some((_, boundary)) =
        kind.split_once("boundary=").filter(|(_, boundary)| boundary.len() > 2)
    {
        body = body.replace(boundary.trim_matches('"'), "boundary");
    }
    Request {
        method: message.method.clone(),
        url: url.replacen(origin, PLACEHOLDER, 1),
        is_form: kind.starts_with("application/x-www-form-urlencoded")
            && !body.starts_with(['{', '[']),
        body,
        has_idempotency_key: message.headers_with("idempotency").next().is_some(),
        credentials: ["authorization", "api-key", "apikey", "auth-token", "access-token"]
            .into_iter()
            .flat_map(|name| message.headers_with(name))
            .filter_map(|value| Some(value.rsplit(' ').next()?.to_owned()))
            .collect(),
        ..Request::default()
    }
}
