//! Everything that a driver has sent and received, in order.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use mcp_verdict_core::text::printable;

use super::{Exchange, Label, Sent};
use crate::secrets;
use crate::words::{SHOWN_NAME, answer_text, requests_text, seal, shown};

#[derive(Debug, Clone)]
pub(crate) enum Entry {
    Exchange(Arc<Exchange>),
    /// A step made this file or folder.
    Made {
        step: String,
        path: String,
    },
    /// This call was not sent, since an earlier reply to it was at hand.
    Reused(Sent),
    /// Why a request is sent again.
    Retry(Cow<'static, str>),
    Disconnected,
}

pub(crate) fn transcript_text(entries: &[Entry]) -> String {
    entries.iter().map(entry_text).collect::<Vec<_>>().join("\n")
}

fn entry_text(entry: &Entry) -> String {
    match entry {
        Entry::Exchange(exchange) => {
            let refused = match &exchange.refused()[..] {
                [] => String::new(),
                refused => format!("\n  {}", seal::headline(refused)),
            };
            let lead = if exchange.answer.is_ok() { "got " } else { "" };
            let sent: String = requests_text(&exchange.requests)
                .lines()
                .flat_map(|line| ["\n  sent ", line])
                .collect();
            format!("{}{sent}{refused}\n  {lead}{}", exchange.sent, answer_text(&exchange.answer))
        }
        Entry::Made { step, path } => format!("[step {}] made {}", printable(step), shown(path)),
        Entry::Reused(sent) => format!("{sent}\n  not sent, since its last reply is known"),
        Entry::Retry(why) => why.to_string(),
        Entry::Disconnected => "the connection is ended".to_owned(),
    }
}

impl fmt::Display for Sent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.label {
            Label::None => Ok(()),
            Label::Control => out.write_str("[to compare] "),
            Label::Step(step) => write!(out, "[step {}] ", printable(step)),
            Label::Together => out.write_str("[in parallel] "),
            Label::Suspect => out.write_str("[the call before, alone] "),
        }?;
        let arguments = shown(self.arguments.as_deref().unwrap_or("(no arguments)"));
        write!(out, "{} {arguments}", secrets::excerpt(&self.name, SHOWN_NAME))
    }
}
