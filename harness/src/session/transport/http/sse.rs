//! Reading server-sent events.

use std::io::{self, BufRead};
use std::time::Duration;

use crate::session::message::LARGEST_MESSAGE;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Default)]
pub(super) struct Event {
    pub(super) name: Vec<u8>,
    pub(super) data: Vec<u8>,
}

/// What it takes to go on with a stream that was cut.
#[derive(Default, Clone)]
pub(super) struct ResumePoint {
    pub(super) last_id: Option<Vec<u8>>,
    /// How long the server wants us to wait first.
    pub(super) retry: Option<Duration>,
}

pub(super) struct Events<R> {
    stream: R,
    /// The last line ended with a CR, so an LF right after it belongs to that.
    follows_return: bool,
    pub(super) resume_point: ResumePoint,
}

impl<R: BufRead> Events<R> {
    pub(super) fn new(stream: R, resume_point: ResumePoint) -> Self {
        Self { stream, follows_return: false, resume_point }
    }

    /// The next event, which may have no data, or `None` at the end. Data past the size limit is cut
    /// just after it.
    pub(super) fn next(&mut self) -> io::Result<Option<Event>> {
        let (mut event, mut id) = (Event::default(), None);
        while event.data.len() <= LARGEST_MESSAGE {
            let Some(line) = self.line()? else {
                // Servers that close the stream after their reply often leave out the blank line.
                return Ok(serde_json::from_slice::<serde_json::Value>(&event.data)
                    .ok()
                    .map(|_| event));
            };
            let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line);
            if line.is_empty() {
                break;
            }
            let (field, value) = line.split_at(memchr::memchr(b':', line).unwrap_or(line.len()));
            let value = value.get(1..).unwrap_or_default().trim_ascii_start();
            match field {
                b"data" => event.data.extend(value.iter().chain(b"\n")),
                b"event" => event.name = value.to_vec(),
                b"id" => id = Some(value.to_vec()),
                b"retry" => {
                    let milliseconds =
                        str::from_utf8(value).ok().and_then(|text| text.parse().ok());
                    self.resume_point.retry =
                        milliseconds.map(Duration::from_millis).or(self.resume_point.retry);
                }
                _ => {}
            }
        }
        // Only a whole event counts as received.
        if let Some(id) = id {
            self.resume_point.last_id = Some(id).filter(|id| !id.is_empty());
        }
        Ok(Some(event))
    }

    /// Lines end with CR, LF or both.
    fn line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        while line.len() <= 2 * LARGEST_MESSAGE {
            let buffer = self.stream.fill_buf()?;
            if buffer.is_empty() {
                return Ok(Some(line).filter(|line| !line.is_empty()));
            }
            if std::mem::take(&mut self.follows_return) && buffer[0] == b'\n' {
                self.stream.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            self.follows_return = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.stream.consume(used);
            if end.is_some() {
                break;
            }
        }
        Ok(Some(line))
    }
}

impl Event {
    /// Under another name than the usual one, only what looks like JSON-RPC is meant for us.
    pub(super) fn is_message(&self) -> bool {
        let is_usual = matches!(&self.name[..], b"" | b"message");
        !self.data.trim_ascii().is_empty()
            && (is_usual || memchr::memmem::find(&self.data, b"\"jsonrpc\"").is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::{Events, ResumePoint};

    #[test]
    fn every_way_of_writing_events_gives_the_same_messages() {
        let stream = "\u{feff}id: 1\nretry: 20\ndata: [1,\ndata:2]\n\n: hi\n\nevent: beat\ndata: tick\n\n\
                      event: reply\ndata: {\"jsonrpc\":3}\n\nid: 2\ndata: {\"cut";
        for line_end in ["\n", "\r", "\r\n"] {
            let stream = stream.replace('\n', line_end);
            let mut events = Events::new(
                std::io::BufReader::with_capacity(1, stream.as_bytes()),
                ResumePoint::default(),
            );
            let all = std::iter::from_fn(|| events.next().unwrap());
            let messages: Vec<_> =
                all.filter(|event| event.is_message()).map(|event| event.data).collect();
            assert_eq!(messages, [&b"[1,\n2]\n"[..], b"{\"jsonrpc\":3}\n"]);
            assert_eq!(events.resume_point.last_id.as_deref(), Some(&b"1"[..]));
            assert_eq!(events.resume_point.retry.unwrap().as_millis(), 20);
        }
    }
}
