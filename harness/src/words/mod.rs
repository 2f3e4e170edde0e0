//! What all messages are made of. A server's text is raw until it has been through one of these functions.

mod advice;
mod denial;
mod no_reply;
pub(crate) mod seal;

use crate::backend::Request;
use mcp_verdict_core::text::excerpt;

pub(crate) use self::advice::{Advice, CRASH, PROTOCOL, SET_FLAG, SILENCE};
pub use self::no_reply::no_reply_with_stderr;
pub(crate) use self::no_reply::{advice_without_reply, no_reply, start_in_project};
use crate::reply::wordings::WRAPPER;
use crate::reply::{Channel, Message};
use crate::secrets;
use crate::session::SessionError;

pub(crate) const SHOWN_TEXT: usize = 600;
pub(crate) const SHOWN_NAME: usize = 120;
const SHOWN_QUOTE: usize = 72;
const SHOWN_LOG_LINE: usize = 320;

/// JSON or a path, safe to print.
pub(crate) fn shown(text: &str) -> String {
    secrets::excerpt(text, SHOWN_TEXT)
}

/// A server's text on one line, safe to print.
pub(crate) fn server_text(text: &str, chars: usize) -> String {
    let text = without_colours(&secrets::hide(text));
    excerpt(&text.split_whitespace().collect::<Vec<_>>().join(" "), chars)
}

/// The start of a server's text, between quotes.
pub(crate) fn quote(text: &str) -> String {
    let text = server_text(&WRAPPER.remove_from(text), usize::MAX);
    match text.char_indices().nth(SHOWN_QUOTE) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

pub(crate) fn log_text(text: &str) -> String {
    let text = without_colours(&secrets::hide(text));
    text.lines().map(|line| excerpt(line, SHOWN_LOG_LINE)).collect::<Vec<_>>().join("\n")
}

pub(crate) fn answer_text(answer: &Result<Message, SessionError>) -> String {
    let message = match answer {
        Ok(message) => message,
        Err(error) => return no_reply(error),
    };
    let channel = match message.channel {
        Channel::Result => "no error".to_owned(),
        Channel::IsError => "isError".to_owned(),
        Channel::JsonRpcError(code) => format!("error {code}"),
    };
    match server_text(&message.text, SHOWN_TEXT) {
        text if text.is_empty() => format!("({channel}, and no text)"),
        text => format!("{text} ({channel})"),
    }
}

/// The first requests to the stand-in backend, each with the status of its answer.
pub(crate) fn requests_text(requests: &[Request]) -> String {
    let line = |request: &Request| {
        let answer = request.status.map_or("reset".to_owned(), |status| status.to_string());
        format!("{} → {answer}", server_text(&request.to_string(), 280))
    };
    first_lines(&requests.iter().map(line).collect::<Vec<_>>(), 6)
}

/// The first few names, and "…" for the others.
pub(crate) fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let mut shown: Vec<_> =
        names.iter().take(most).map(|name| excerpt(name.as_ref(), 100)).collect();
    shown.extend((names.len() > most).then(|| "…".to_owned()));
    shown.join(", ")
}

/// Takes out the escape sequences that set colours. Any other is spelled out later.
fn without_colours(text: &str) -> String {
    let mut parts = text.split("\u{1b}[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .trim_start_matches(|code: char| code.is_ascii_digit() || code == ';')
            .strip_prefix('m')
        {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\u{1b}[", part]),
        }
    }
    plain
}

/// Breaks advice into lines that fit a terminal beside a margin. Code in backticks stays whole.
pub(crate) fn wrap(text: &str) -> String {
    text.lines().map(wrap_line).collect::<Vec<_>>().join("\n")
}

fn wrap_line(text: &str) -> String {
    const WIDTH: usize = 80;
    let mut is_code = false;
    let words = text.split(|character| {
        is_code ^= character == '`';
        character == ' ' && !is_code
    });
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => *line = format!("{line} {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join(if text.starts_with("- ") { "\n  " } else { "\n" })
}

/// The start of a diff or a list, safe to print.
pub(crate) fn first_lines(lines: &[String], most: usize) -> String {
    let mut shown: Vec<_> =
        lines.iter().take(most).map(|line| secrets::excerpt(line, 300)).collect();
    shown.extend((lines.len() > most).then(|| format!("and {} more lines", lines.len() - most)));
    shown.join("\n")
}
