//! Why a server is not sealed, and what the seal has refused, in words.

use std::fmt;

use mcp_verdict_core::settings::scratch::Service;
use mcp_verdict_core::text::excerpt;
use serde_json::Value;

use crate::seal::{BadEntry, Obstacle, Refusal, Unsealed};
use crate::secrets;

const MOST_SHOWN: usize = 4;
const SHOWN_CHARS: usize = 200;

pub(crate) const ALL_SCRATCH: &str = "If all data that the server can reach is scratch, set `run-destructive = true` in \
    verdict.toml. Otherwise mark the tools that only read with `readOnlyHint: true`, and write the other calls yourself.";
const FOR_WRITE: &str = "The server can write only to its scratch folder, which is also its home. Point it at `${scratch}`, in its \
     command or its variables. `writable` under [scratch] opens a path, and makes access read-only.";
const FOR_CONNECTION: &str = "A sealed server reaches no service. For an HTTP API, point the server's base URL at `${backend}`. If the service holds only scratch data, list it as \"HOST:PORT\" or by its \
     socket in `services` under [scratch] in verdict.toml. If its data is real, `confine = false` there lifts the \
     seal, and only the tools that are marked read-only are called.";
const FOR_TLS: &str = if cfg!(feature = "tls") {
    "The server's HTTP client does not trust the stand-in backend's CA, which is in SSL_CERT_FILE. Point the \
     server's base URL at `${backend}`, in its command or its variables."
} else {
    "The stand-in backend answers HTTPS only with the feature `tls` of mcp-verdict. Turn that on, or point the \
     server's base URL at `${backend}`, in its command or its variables."
};
const FOR_OTHERS: &str = "A sealed server can write only to its scratch folder, reach only the `services` under [scratch], and \
     signal only its own processes. If the tool needs more, set `run = false` for it in verdict.toml.";
pub(crate) const AT_START: &str = "The server starts sealed: it can write only to its scratch folder, and reach no service. To go on:\n\
     - point it at `${scratch}`, or list a service with scratch data in `services` under [scratch];\n\
     - if the command builds or downloads first, as `npx -y`, `uvx`, `cargo run` and `docker run` do, \
     name the built or installed program;\n\
     - or set `confine = false` under [scratch], and only the tools that are marked read-only are called.";

impl fmt::Display for Unsealed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url => out.write_str("a server at a URL cannot be sealed"),
            Self::InProcess => out.write_str("a server in process cannot be sealed"),
            Self::Setting(line) => write!(out, "`{line}` under [scratch] opens the seal"),
            Self::System(obstacle) => write!(out, "this system cannot seal a server ({obstacle})"),
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSandbox => out.write_str("only Linux and macOS can"),
            Self::NoLandlock => out.write_str("it needs Landlock, as of Linux 6.2"),
            Self::NoSeccomp(error) => write!(out, "it has no seccomp listener to spare: {error}"),
            Self::SelfTest(problem) => write!(out, "the self-test failed: {problem}"),
        }
    }
}

impl fmt::Display for BadEntry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = excerpt(&self.entry, SHOWN_CHARS);
        write!(out, "in `scratch.{}`: cannot use `{entry}`: {}", self.key, self.cause)
    }
}

/// The server chose the path, so it is made safe to print.
impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |text: &str| secrets::excerpt(text, SHOWN_CHARS);
        match self {
            Self::Write(path) => write!(out, "a write to {}", shown(&path.to_string_lossy())),
            Self::Connection(service) => {
                write!(out, "a connection to {}", shown(&service.to_string()))
            }
            Self::Tls(host) if host.is_empty() => out.write_str("an HTTPS connection"),
            Self::Tls(host) => write!(out, "an HTTPS connection to {}", shown(host)),
            Self::NameLookup => out.write_str("looking up a host's name"),
            Self::Process(process) if *process > 0 => {
                write!(out, "a signal or change to process {process}")
            }
            Self::Process(_) => out.write_str("a signal or change to other processes"),
            Self::SharedObject => {
                out.write_str("another program's queue, semaphore or shared memory")
            }
            Self::Untold => {
                out.write_str("something, it seems, though this system does not say what")
            }
        }
    }
}

pub(crate) fn list(refusals: &[Refusal]) -> String {
    let mut texts: Vec<_> = refusals.iter().take(MOST_SHOWN).map(Refusal::to_string).collect();
    texts.extend((refusals.len() > MOST_SHOWN).then(|| "…".to_owned()));
    texts.join(", ")
}

pub(crate) fn headline(refusals: &[Refusal]) -> String {
    format!("the seal refused {}", list(refusals))
}

/// The last refusal is the likeliest to have ended the call.
pub(crate) fn advice(refusals: &[Refusal]) -> &'static str {
    match refusals.last() {
        Some(Refusal::Write(_)) => FOR_WRITE,
        Some(Refusal::Tls(_)) => FOR_TLS,
        Some(Refusal::Connection(_) | Refusal::NameLookup) => FOR_CONNECTION,
        _ => FOR_OTHERS,
    }
}

/// The line of `verdict.toml` that would allow them, if there is one.
pub(crate) fn line_to_allow(refusals: &[Refusal]) -> Option<String> {
    let (mut services, mut folders) = (Vec::new(), Vec::new());
    for refusal in refusals {
        match refusal {
            Refusal::Connection(Service::Network { host, port })
                if ["127.0.0.1", "::1"].contains(&&**host) =>
            {
                services.push(format!("localhost:{port}"))
            }
            Refusal::Connection(service) => services.push(service.to_string()),
            // A database also makes its journal beside its file.
            Refusal::Write(path) => {
                let folder = if path.is_dir() { Some(&**path) } else { path.parent() };
                folders.extend(folder.map(|folder| folder.display().to_string()))
            }
            _ => {}
        }
    }
    let (key, mut entries) =
        if services.is_empty() { ("writable", folders) } else { ("services", services) };
    entries.sort();
    entries.dedup();
    let quoted: Vec<_> = entries
        .iter()
        .map(|entry| Value::from(secrets::excerpt(entry, SHOWN_CHARS)).to_string())
        .collect();
    (!quoted.is_empty()).then(|| format!("{key} = [{}] under [scratch]", quoted.join(", ")))
}

/// For the end of a run or a start: all that was refused, and below it the line that would allow it.
pub(crate) fn paragraph(refusals: &[Refusal]) -> String {
    let line = line_to_allow(refusals).map(|line| format!("\n  to allow: {line}"));
    headline(refusals) + &line.unwrap_or_default()
}
