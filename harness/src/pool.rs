//! The connections to the server: made when needed, one per running test, and replaced when broken.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mcp_verdict_fuzzer::{Tools, internal};

use crate::Server;
use crate::client::{Client, Era, Response};
use crate::remedy::Remedy;
use crate::secrets::Secrets;
use crate::table::Tool;
use crate::transport::{Fault, LARGEST_MESSAGE};

/// An interpreter or a launcher can take longer to start than a short per-call timeout allows.
const SHORTEST_START: Duration = Duration::from_secs(5);
const SHOWN_CHARS: usize = 400;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Why a request got no response, ready to show.
#[derive(Debug, Clone)]
pub(crate) struct Breakage {
    pub(crate) stage: Stage,
    pub(crate) message: String,
    pub(crate) remedy: Remedy,
    pub(crate) log: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Request,
    /// HTTP turned the request away before the tool could see it.
    Gateway,
    Start,
    /// The server did not start for an earlier test, and that one has said why.
    GivenUp,
}

impl std::fmt::Display for Breakage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)?;
        if !self.log.is_empty() {
            write!(formatter, "\nthe end of its stderr:\n{}", self.log)?;
        }
        Ok(())
    }
}

/// The connections to one server. Dropping it ends them.
pub struct Pool {
    pub(crate) secrets: Secrets,
    timeout: Duration,
    idle: Mutex<Vec<Client>>,
    starter: Mutex<Starter>,
}

struct Starter {
    server: Server,
    era: Option<Era>,
    has_connected: bool,
    has_failed: bool,
    has_reported_noise: bool,
}

impl Pool {
    /// Starts nothing yet.
    pub fn new(server: Server, timeout: Duration) -> Self {
        let secrets = server.secrets();
        let starter = Mutex::new(Starter {
            server,
            era: None,
            has_connected: false,
            has_failed: false,
            has_reported_noise: false,
        });
        Self { secrets, timeout, idle: Mutex::default(), starter }
    }

    /// The server's tools, outside any test.
    pub fn capture(&self) -> Result<Tools, String> {
        self.lease().list_tools().map_err(|breakage| breakage.to_string())
    }

    /// Whether connecting was tried, and has never worked.
    #[cfg(feature = "cli")]
    pub fn is_unreachable(&self) -> bool {
        let starter = lock(&self.starter);
        starter.has_failed && !starter.has_connected
    }

    pub(crate) fn lease(&self) -> Lease<'_> {
        Lease { pool: self, client: lock(&self.idle).pop() }
    }

    fn connect(&self) -> Result<Client, Breakage> {
        let starter = &mut *lock(&self.starter);
        if starter.has_failed {
            let message = "the server did not start".to_owned();
            return Err(Breakage {
                stage: Stage::GivenUp,
                message,
                remedy: Remedy::Start,
                log: String::new(),
            });
        }
        let timeout = self.timeout.max(SHORTEST_START);
        let client = Client::connect(&mut starter.server, &mut starter.era, timeout);
        starter.has_connected |= client.is_ok();
        client.map_err(|(fault, log)| {
            starter.has_failed = true;
            let breakage = self.describe(fault, &log, timeout);
            Breakage {
                stage: Stage::Start,
                message: format!("cannot connect to the server: {}", breakage.message),
                remedy: Remedy::Start,
                ..breakage
            }
        })
    }

    fn describe(&self, fault: Fault, log: &str, timeout: Duration) -> Breakage {
        let show =
            |bytes: &[u8]| self.secrets.excerpt(&String::from_utf8_lossy(bytes), SHOWN_CHARS);
        let after = |partial: &[u8]| {
            if partial.is_empty() {
                String::new()
            } else {
                format!(", after half a line: {}", show(partial))
            }
        };
        let seconds = timeout.as_secs_f64();
        let stage = if matches!(fault, Fault::Status(400..500, _)) {
            Stage::Gateway
        } else {
            Stage::Request
        };
        let (message, remedy) = match fault {
            Fault::Silence(partial) => (
                format!("timed out: no reply within {seconds} s{}", after(&partial)),
                Remedy::Silence,
            ),
            Fault::NotReading => (
                format!("timed out: the server did not read the request within {seconds} s"),
                Remedy::Silence,
            ),
            Fault::Closed(Some(end), partial) => (
                format!("the server exited ({end}) without a reply{}", after(&partial)),
                Remedy::Crash,
            ),
            Fault::Closed(None, partial) => (
                format!("the server closed the connection without a reply{}", after(&partial)),
                Remedy::Crash,
            ),
            Fault::Panic(panic) => {
                (format!("the server panicked: {}", show(panic.as_bytes())), Remedy::Crash)
            }
            Fault::TooLarge => (
                format!("the reply is larger than the limit of {} MiB", LARGEST_MESSAGE >> 20),
                Remedy::Framing,
            ),
            Fault::NotJsonRpc(line) if str::from_utf8(&line).is_err() => {
                (format!("the server sent invalid UTF-8: {}", show(&line)), Remedy::Framing)
            }
            Fault::NotJsonRpc(line) => (
                format!("the server sent something that is not JSON-RPC: {}", show(&line)),
                Remedy::Noise,
            ),
            Fault::WrongId(line) => (
                format!("the server sent a reply with the wrong id: {}", show(&line)),
                Remedy::Framing,
            ),
            Fault::Status(status, body) => {
                (format!("the server answered HTTP {status}: {}", show(&body)), Remedy::Crash)
            }
            Fault::Other(message) => (show(message.as_bytes()), Remedy::Crash),
        };
        Breakage { stage, message, remedy, log: internal::printable_lines(log) }
    }
}

/// One test's hold on a connection.
pub(crate) struct Lease<'p> {
    pool: &'p Pool,
    client: Option<Client>,
}

impl Lease<'_> {
    pub(crate) fn call(
        &mut self,
        tool: &Tool,
        arguments: Option<&str>,
    ) -> Result<Response, Breakage> {
        self.request(|client, timeout| client.call(tool, arguments, timeout))
    }

    pub(crate) fn list_tools(&mut self) -> Result<Tools, Breakage> {
        self.request(Client::list_tools)
    }

    /// Fails for the first test that meets a server which printed to stdout while it started.
    pub(crate) fn check_startup(&mut self) -> Result<(), Breakage> {
        match self.request(|client, _| Ok(client.startup_noise.take()))? {
            Some(line)
                if !std::mem::replace(&mut lock(&self.pool.starter).has_reported_noise, true) =>
            {
                let breakage = self.pool.describe(Fault::NotJsonRpc(line), "", self.pool.timeout);
                Err(Breakage {
                    message: format!("while starting, {}", breakage.message),
                    ..breakage
                })
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn log(&self) -> String {
        internal::printable_lines(&self.client.as_ref().map(Client::log).unwrap_or_default())
    }

    fn request<T>(
        &mut self,
        send: impl FnOnce(&mut Client, Duration) -> Result<T, Fault>,
    ) -> Result<T, Breakage> {
        let mut client = self.client.take().map_or_else(|| self.pool.connect(), Ok)?;
        let answer = send(&mut client, self.pool.timeout)
            .map_err(|fault| self.pool.describe(fault, &client.log(), self.pool.timeout))?;
        self.client = Some(client);
        Ok(answer)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        lock(&self.pool.idle).extend(self.client.take());
    }
}
