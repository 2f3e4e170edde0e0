//! Reading server-sent events.

use std::io::{self, BufRead};
use std::time::Duration;

use mcp_verdict_core::json;

use crate::session::message::LARGEST_MESSAGE;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const LONGEST_LINE: usize = 2 * LARGEST_MESSAGE;

#[derive(Default)]
pub(super) struct Event {
    pub(super) name: Vec<u8>,
    pub(super) data: Vec<u8>,
    /// Whether the stream ended before the blank line that closes it.
    pub(super) is_unclosed: bool,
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
    /// The last line was cut at the size limit, and the rest of it is still to be passed over.
    is_in_cut_line: bool,
    /// The same for the last event.
    is_in_cut_event: bool,
    pub(super) resume_point: ResumePoint,
}

impl<R: BufRead> Events<R> {
    pub(super) fn new(stream: R, resume_point: ResumePoint) -> Self {
        Self {
            stream,
            follows_return: false,
            is_in_cut_line: false,
            is_in_cut_event: false,
            resume_point,
        }
    }

    /// The next event, which may have no data, or `None` at the end. Data past the size limit is cut
    /// just after it.
    pub(super) fn next(&mut self) -> io::Result<Option<Event>> {
        while self.is_in_cut_event {
            self.is_in_cut_event = self.line()?.is_some_and(|line| !line.is_empty());
        }
        let (mut event, mut id) = (Event::default(), None);
        while event.data.len() <= LARGEST_MESSAGE {
            let Some(line) = self.line()? else {
                // Servers that close the stream after their reply often leave out the blank line.
                return Ok(json::parse_bytes(&event.data)
                    .ok()
                    .map(|_| Event { is_unclosed: true, ..event }));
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
        self.is_in_cut_event = event.data.len() > LARGEST_MESSAGE;
        // Only a whole event counts as received.
        if let Some(id) = id {
            self.resume_point.last_id = Some(id).filter(|id| !id.is_empty());
        }
        Ok(Some(event))
    }

    /// Lines end with CR, LF or both.
    fn line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            let buffer = self.stream.fill_buf()?;
            if buffer.is_empty() {
                return Ok(Some(line).filter(|line| !line.is_empty()));
            }
            if std::mem::take(&mut self.follows_return) && buffer[0] == b'\n' {
                self.stream.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let (length, room) = (end.unwrap_or(buffer.len()), LONGEST_LINE - line.len());
            if !self.is_in_cut_line {
                line.extend_from_slice(&buffer[..length.min(room)]);
                // The line may never end, so the caller gets it now.
                if length > room {
                    self.is_in_cut_line = true;
                    break;
                }
            }
            self.follows_return = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.stream.consume(used);
            if end.is_some() && !std::mem::take(&mut self.is_in_cut_line) {
                break;
            }
        }
        Ok(Some(line))
    }
}

impl Event {
    pub(super) fn has_usual_name(&self) -> bool {
        matches!(&self.name[..], b"" | b"message")
    }

    /// Under another name than the usual one, only what looks like JSON-RPC is meant for us.
    pub(super) fn is_message(&self) -> bool {
        !self.data.trim_ascii().is_empty()
            && (self.has_usual_name() || memchr::memmem::find(&self.data, b"\"jsonrpc\"").is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::{Events, LARGEST_MESSAGE, LONGEST_LINE, ResumePoint};

    #[test]
    fn what_follows_a_cut_at_the_size_limit_is_not_read_as_a_field_or_an_event() {
        let long = "x".repeat(LONGEST_LINE);
        let comment = format!(":{long}data: 1\ndata: 2\n\n");
        let event = format!("data:{}\ndata: 3\n\ndata: 4\n\n", &long[..LARGEST_MESSAGE]);
        let stream = comment + &event;
        // One piece ends right before the `data` in the comment.
        let pieces = std::io::BufReader::with_capacity(LONGEST_LINE + 1, stream.as_bytes());
        let mut events = Events::new(pieces, ResumePoint::default());
        let mut next = || events.next().unwrap().map(|event| event.data);
        assert_eq!(next().unwrap(), b"2\n");
        assert!(next().unwrap().len() > LARGEST_MESSAGE);
        assert_eq!(next().unwrap(), b"4\n");
        assert_eq!(next(), None);
    }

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
