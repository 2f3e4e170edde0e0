//! Why a request got no response, in words.

use super::{Advice, CRASH, PROTOCOL, SILENCE, denial, log_text, requests_text, seal, wrap};
use crate::reply::Language::{JavaScript, Python, Rust};
use crate::scratch::Bounds;
use crate::secrets;
use crate::session::{CallError, EXTENSION, LARGEST_MESSAGE, SessionError, Stage};

const SHOWN_CHARS: usize = 400;
const NOISE: Advice = Advice::with(
    "Stdout belongs to the protocol. Log to stderr.",
    &[
        (Rust, "With tracing, that is `.with_writer(std::io::stderr)`."),
        (JavaScript, "That is `console.error`."),
        (Python, "That is `print(…, file=sys.stderr)`."),
    ],
);
const FINDS_NO_FILES: &str = "Check that the command works by itself. Here the server's home and working folder are an empty scratch \
     folder. If it needs files there, put them into a folder, and name that as `copy` under [scratch] in verdict.toml.";

const AFTER_REQUESTS: &str = "The server starts sealed, and a stand-in has answered its requests. To go on:\n\
     - set a variable that it asks for under `server-env` in verdict.toml;\n\
     - give the answer that it needs under [backend] in verdict.toml, as in `\"GET /users/me\" = { id = 1 }`;\n\
     - if the command downloads first, as `npx -y` and `uvx` do, name the installed program.";

/// For an error outside any test.
pub fn no_reply_with_stderr(failed: &SessionError) -> String {
    let mut message = no_reply(failed);
    if !failed.stderr.is_empty() {
        message += &format!("\nthe end of its stderr:\n{}", log_text(&failed.stderr));
    }
    if !failed.refused.is_empty() {
        message += &format!("\n{}", seal::paragraph(&failed.refused));
    }
    if let requests @ [_, ..] = failed.start_requests() {
        message += &format!("\nit sent:\n{}", requests_text(requests));
    }
    message.extend(start_in_project(failed).map(|text| format!("\n{text}")));
    message.extend(advice_on_start(failed).map(|advice| format!("\n{}", wrap(advice))));
    message
}

/// How the start in the project's folder went, if that tells more than the one in the scratch folder.
pub(crate) fn start_in_project(failed: &SessionError) -> Option<String> {
    let again = failed.start.as_ref()?.in_project.as_ref()?;
    let mut text = String::new();
    if again.stderr.lines().last() != failed.stderr.lines().last() {
        text += &format!("\n{}", log_text(&again.stderr));
    }
    if !again.refused.is_empty() && again.refused != failed.refused {
        text += &format!("\n{}", seal::paragraph(&again.refused));
    }
    (!text.is_empty()).then(|| format!("it does not start in this folder either:{text}"))
}

pub(crate) fn no_reply(failed: &SessionError) -> String {
    let lead = match failed.stage {
        Stage::Connecting if failed.error != CallError::GivenUp => "cannot connect to the server: ",
        Stage::Starting => "while starting, ",
        _ => "",
    };
    lead.to_owned() + &call_error(failed)
}

fn call_error(failed: &SessionError) -> String {
    let text = |text: &str| secrets::excerpt(text, SHOWN_CHARS);
    let bytes = |bytes: &[u8]| text(&String::from_utf8_lossy(bytes));
    let after = |partial: &[u8]| {
        if partial.is_empty() {
            String::new()
        } else {
            format!(", after half a line: {}", bytes(partial))
        }
    };
    let seconds = failed.timeout.as_secs_f64();
    match &failed.error {
            CallError::Timeout { partial } if failed.is_start_failure() => {
                format!(
                    "it did not answer within the `startup-timeout` of {seconds} s{}",
                    after(partial)
                )
            }
            CallError::Unfinished => {
                format!(
                    "timed out: the call was still at work after {} s, which is {EXTENSION} times the `timeout`",
                    seconds * f64::from(EXTENSION)
                )
            }
            CallError::TooDeep => {
                "the reply is nested deeper than the limit of 127 levels".to_owned()
            }
            CallError::Timeout { partial } => {
                format!("timed out: no reply within {seconds} s{}", after(partial))
            }
            CallError::Ignored => "no reply, though the next request got one".to_owned(),
            CallError::NotReading => {
                format!("timed out: the server did not read the request within {seconds} s")
            }
            CallError::Closed { end: Some(end), partial } => {
                format!("the server exited ({end}) without a reply{}", after(partial))
            }
            CallError::Closed { end: None, partial } => {
                format!("the server closed the connection without a reply{}", after(partial))
            }
            CallError::Panic(panic) => format!("the server panicked: {}", text(panic)),
            CallError::TooLarge => {
                format!("the reply is larger than the limit of {} MiB", LARGEST_MESSAGE >> 20)
            }
            CallError::NotJsonRpc(line) if str::from_utf8(line).is_err() => {
                format!("the server sent invalid UTF-8: {}", bytes(line))
            }
            CallError::NotJsonRpc(line) => {
                format!("the server sent something that is not JSON-RPC: {}", bytes(line))
            }
            CallError::WrongId(line) => {
                format!("the server sent a reply with the wrong id: {}", bytes(line))
            }

            CallError::GivenUp => "the server did not start".to_owned(),
            CallError::CannotRun { program, cause } => {
                format!("cannot run `{}`: {cause}", text(program))
            }
            CallError::NoWorkingFolder(folder) => {
                format!("its working folder `{}` does not exist", text(folder))
            }
            CallError::NoScratch(error) => format!("in [scratch]: {error}"),
            CallError::BadEntry(entry) => entry.to_string(),
            CallError::SealBroken => "the thread that answers the kernel for the seal has died. The server's writes, \
                 connections and signals have all been refused since, and no further test is run. This is a bug in \
                 mcp-verdict"
                .to_owned(),
            CallError::NotPrepared => "the closure of `Server::stdio_with` panicked".to_owned(),
            CallError::UnknownVersions(versions) => {
                format!(
                    "it speaks only protocol {}, which this version of mcp-verdict does not know",
                    text(&versions.join(", "))
                )
            }
            CallError::CannotStartThreads(cause) => {
                format!("cannot start the server's threads: {cause}")
            }
            CallError::ProtocolChanged => {
                "the server no longer speaks the protocol that it did".to_owned()
            }
            CallError::HandshakeRefused(answer) => format!(
                "the server takes neither `server/discover` nor `initialize`: {}",
                text(answer)
            ),
            CallError::NoToolList(response) => {
                format!("`tools/list` gave no tools: {}", text(response))
            }
            CallError::EndlessPages => {
                "the pages of `tools/list` repeat a cursor or do not end".to_owned()
            }
            CallError::BadToolList(error) => {
                format!("in the server's `tools/list`: {}", text(&error.to_string()))
            }

            CallError::HttpStatus { status, body } => {
                format!("the server answered HTTP {status}: {}", bytes(body))
            }
            CallError::Unauthorized(denial) => denial::text(denial),
            CallError::Busy { status, retry_after: Some(wait) } => {
                format!("the server answered HTTP {status}, and asks to wait {} s", wait.as_secs())
            }
            CallError::Busy { status, .. } => format!("the server answered HTTP {status}"),
            CallError::SessionEnded => {
                "the server answered HTTP 404 in each new session".to_owned()
            }
            CallError::InvalidUrl => "the URL is not a valid http:// or https:// one".to_owned(),
            CallError::NotLoopback { host } => format!(
                "`{}` is not loopback, and the cases really call the tools; to test it anyway, \
                 pass `--allow-remote` or call `.allow_remote()` on the `Server`",
                text(host)
            ),
            CallError::InvalidHeader { position } => {
                format!("header {position} is not a valid HTTP header")
            }
            CallError::ConnectionFailed { origin, cause, .. } => {
                format!("the connection to {origin} failed: {}", text(cause))
            }
            CallError::ForeignRedirect(place) => {
                format!(
                    "the server redirects to `{}`, and redirects to another host are not followed",
                    text(place)
                )
            }
            CallError::TooManyRedirects => "the server redirects again and again".to_owned(),
            CallError::OldTransport(path) => format!(
                "`{}` is an endpoint of the old HTTP+SSE transport, which is not supported; \
                 use the server's Streamable HTTP endpoint if it has one (often /mcp), or stdio",
                text(path)
            ),
        }
}

/// For a command that has run, and has not come up.
fn advice_on_start(failed: &SessionError) -> Option<&'static str> {
    let bounds = failed.start.as_ref()?.bounds;
    let has_ended = matches!(failed.error, CallError::Closed { .. } | CallError::Panic(_));
    match bounds {
        _ if !has_ended && !failed.error.is_timeout() => None,
        _ if !failed.start_requests().is_empty() => Some(AFTER_REQUESTS),
        Bounds::Sealed if failed.may_be_for_seal() => Some(seal::AT_START),
        Bounds::Confined if !failed.refused.is_empty() => Some(seal::advice(&failed.refused)),
        _ => has_ended.then_some(FINDS_NO_FILES),
    }
}

pub(crate) fn advice_without_reply(failed: &SessionError) -> Advice {
    if let Some(advice) = advice_on_start(failed) {
        return advice.into();
    }
    Advice::plain(match &failed.error {
        CallError::GivenUp
        | CallError::NoScratch(_)
        | CallError::BadEntry(_)
        | CallError::SealBroken
        | CallError::TooDeep
        | CallError::NotPrepared => "",
        CallError::Timeout { .. } if failed.is_start_failure() => {
            "If the server is only slow to start, raise `startup-timeout` in a verdict.toml."
        }
        _ if failed.is_start_failure() => {
            "Check the command or the URL, and that the server comes up by itself and speaks MCP there."
        }
        error if error.is_timeout() => SILENCE,
        CallError::Unauthorized(_) => {
            "Give credentials that may use this tool, or set `run = false` for it in a verdict.toml."
        }
        CallError::NotJsonRpc(line) if str::from_utf8(line).is_ok() => return NOISE,
        CallError::NotJsonRpc(_) | CallError::TooLarge | CallError::WrongId(_) => {
            "Answer each request once, with its id, in one message of UTF-8 JSON within the size limit."
        }
        CallError::HttpStatus { .. } => PROTOCOL,
        _ => CRASH,
    })
}
