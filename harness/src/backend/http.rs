//! Reading a request and writing a response, in HTTP/1.1.

use std::io::{self, BufRead, BufReader, Read, Write};

use super::answers::Response;

const LONGEST_HEAD: u64 = 1 << 20;
const LONGEST_BODY: u64 = 16 << 20;
const MOST_HEADERS: usize = 128;

pub(super) struct Message {
    pub(super) method: String,
    /// A path, a whole URL, or for `CONNECT` a host with its port.
    pub(super) target: String,
    /// The names are in lower case.
    headers: Vec<(String, String)>,
    pub(super) body: Vec<u8>,
}

/// Why there is no request to answer.
pub(super) enum Unread {
    Closed,
    /// With the status to send before the connection is closed.
    Refused(u16),
}

impl From<io::Error> for Unread {
    fn from(_: io::Error) -> Self {
        Self::Closed
    }
}

impl Message {
    /// Empty if it has none.
    pub(super) fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value)
    }

    /// The values of the headers that have this in their name.
    pub(super) fn headers_with<'m>(&'m self, part: &'m str) -> impl Iterator<Item = &'m str> {
        self.headers.iter().filter(move |(name, _)| name.contains(part)).map(|(_, value)| &**value)
    }
}

pub(super) fn read(stream: &mut BufReader<impl Read + Write>) -> Result<Message, Unread> {
    let mut head = Vec::new();
    // Another protocol may send no line break at all, and wait for an answer.
    if stream
        .fill_buf()?
        .first()
        .is_some_and(|first| !first.is_ascii_uppercase() && !first.is_ascii_whitespace())
    {
        return Err(Unread::Refused(400));
    }
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if stream.take(LONGEST_HEAD - head.len() as u64).read_until(b'\n', &mut head)? == 0 {
            return Err(if head.len() as u64 == LONGEST_HEAD {
                Unread::Refused(431)
            } else {
                Unread::Closed
            });
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut parsed = httparse::Request::new(&mut headers);
    if !parsed.parse(&head).is_ok_and(|status| status.is_complete()) {
        return Err(Unread::Refused(400));
    }
    let header = |header: &httparse::Header<'_>| {
        (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned())
    };
    let mut message = Message {
        method: parsed.method.unwrap_or_default().to_owned(),
        target: parsed.path.unwrap_or_default().to_owned(),
        headers: parsed.headers.iter().map(header).collect(),
        body: Vec::new(),
    };
    if message.header("expect").eq_ignore_ascii_case("100-continue") {
        stream.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }
    if message.header("transfer-encoding").contains("chunked") {
        read_chunks(stream, &mut message.body)?;
    } else if !message.header("content-length").is_empty() {
        let length =
            message.header("content-length").trim().parse().map_err(|_| Unread::Refused(400))?;
        read_more(stream, &mut message.body, length)?;
    }
    Ok(message)
}

fn read_more(stream: &mut impl Read, body: &mut Vec<u8>, length: u64) -> Result<(), Unread> {
    if length > LONGEST_BODY - body.len() as u64 {
        return Err(Unread::Refused(413));
    }
    if stream.take(length).read_to_end(body)? as u64 == length {
        Ok(())
    } else {
        Err(Unread::Closed)
    }
}

fn read_chunks(stream: &mut impl BufRead, body: &mut Vec<u8>) -> Result<(), Unread> {
    let line = |stream: &mut dyn BufRead| {
        let mut line = Vec::new();
        stream.take(LONGEST_HEAD).read_until(b'\n', &mut line).map(|_| line)
    };
    loop {
        match httparse::parse_chunk_size(&line(stream)?) {
            Ok(httparse::Status::Complete((_, 0))) => break,
            Ok(httparse::Status::Complete((_, length))) => read_more(stream, body, length)?,
            _ => return Err(Unread::Refused(400)),
        }
        line(stream)?;
    }
    // Trailers end with an empty line.
    while !line(stream)?.trim_ascii().is_empty() {}
    Ok(())
}

/// In one write, so that no packet waits for another.
pub(super) fn write(
    stream: &mut impl Write,
    response: &Response,
    has_body: bool,
) -> io::Result<()> {
    let Response { status, content_type, body } = response;
    let reason = if *status < 400 { "OK" } else { "Error" };
    let head = format!(
        "HTTP/1.1 {status} {reason}\r\nContent-Type: {content_type}\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all((head + if has_body { body } else { "" }).as_bytes())?;
    stream.flush()
}
