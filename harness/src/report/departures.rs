//! Departures from the specification, in words.

use super::advice::{Advice, plain};
use crate::outcome::Departure;
use crate::reply::Channel;
use crate::session::HttpProbe;

pub(super) fn text(departure: &Departure) -> String {
    match departure {
        Departure::WrongError { request, wanted, got } => {
            let got = match got {
                Some(Channel::JsonRpcError(code)) => format!("the error {code}"),
                Some(_) => "a result".to_owned(),
                None => "an HTTP server error".to_owned(),
            };
            format!("{request} gets {got}, where the specification has the error {wanted}")
        }
        Departure::Unanswered { request: "`ping`" } => "`ping` gets no result".to_owned(),
        Departure::Unanswered { request } => format!("{request} gets no answer"),
        Departure::EndsOnBadInput { request } => format!("after {request}, the server ends or stops answering"),
        Departure::Undeclared(what) => {
            format!("the server has {what}, and does not declare them, so clients will not ask")
        }
        Departure::AgreesToUnknownVersion => {
            "`initialize` agrees to a protocol version that does not exist; answer with one that the server speaks".to_owned()
        }
        Departure::NoTextBesideStructure => {
            "a result has `structuredContent` and no text, which is all that many hosts show a model".to_owned()
        }
        Departure::OneStreamAtATime => "of several requests at once, not all get a result".to_owned(),
        Departure::Http { probe, status } => {
            let (request, wanted) = match probe {
                HttpProbe::ForeignOrigin => ("a request from a foreign `Origin`", "403, against DNS rebinding"),
                HttpProbe::BadVersionHeader => ("an invalid `MCP-Protocol-Version`", "400"),
                HttpProbe::WrongMethodHeader => ("an `Mcp-Method` that differs from the body", "400"),
                HttpProbe::Notification => ("a notification", "202"),
                HttpProbe::Get => ("a GET", "an event stream or 405"),
                HttpProbe::AfterDelete => ("a request in a deleted session", "404"),
            };
            format!("{request} gets HTTP {status}, where the specification has {wanted}")
        }
    }
}

pub(super) fn advice(departure: &Departure) -> Option<Advice> {
    matches!(departure, Departure::EndsOnBadInput { .. }).then_some(plain(
        "An SDK reads the input before your code does, so only a newer one can mend this. No correct client \
         sends such input.",
    ))
}
