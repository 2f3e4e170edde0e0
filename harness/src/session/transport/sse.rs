//! Reading server-sent events.

use std::io::{self, BufRead, Read};

use super::LARGEST_MESSAGE;

#[derive(Default)]
pub(super) struct Event {
    pub(super) name: Vec<u8>,
    pub(super) data: Vec<u8>,
}

/// The next event that has data, or `None` at the end. Data past the size limit is cut just after it.
pub(super) fn next_event(stream: &mut impl BufRead) -> io::Result<Option<Event>> {
    let mut event = Event::default();
    let mut line = Vec::new();
    while event.data.len() <= LARGEST_MESSAGE {
        line.clear();
        let is_end =
            stream.by_ref().take(2 * LARGEST_MESSAGE as u64).read_until(b'\n', &mut line)? == 0;
        let text = line.trim_ascii_end();
        if let Some(data) = text.strip_prefix(b"data:") {
            event.data.extend(data.trim_ascii_start().iter().chain(b"\n"));
        } else if let Some(name) = text.strip_prefix(b"event:") {
            event.name = name.trim_ascii_start().to_vec();
        } else if text.is_empty() && !event.data.trim_ascii().is_empty() {
            break;
        } else if is_end {
            return Ok(None);
        } else if text.is_empty() {
            event = Event::default();
        }
    }
    Ok(Some(event))
}
