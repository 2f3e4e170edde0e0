//! The connections to the server: made when needed, one per running test, and replaced when broken.

mod client;
mod error;
mod message;
mod transport;

use std::sync::Mutex;
use std::time::Duration;

use mcp_verdict_fuzzer::Tools;
use serde_json::Value;

use self::client::{Client, Era};
pub use self::error::SessionError;
pub(crate) use self::error::{CallError, Stage};
pub(crate) use self::message::{Call, LARGEST_MESSAGE};
use crate::server::Way;
use crate::{Server, lock};

/// An interpreter or a launcher can take longer to start than a short per-call timeout allows.
const SHORTEST_START: Duration = Duration::from_secs(5);

/// The connections to one server. Dropping it ends them.
pub struct Session {
    timeout: Duration,
    idle: Mutex<Vec<Client>>,
    starter: Mutex<Starter>,
}

struct Starter {
    way: Way,
    era: Option<Era>,
    has_connected: bool,
    has_failed: bool,
    has_reported_noise: bool,
}

impl Session {
    /// Starts nothing yet.
    pub fn new(server: Server, timeout: Duration) -> Self {
        let starter = Starter {
            way: server.0,
            era: None,
            has_connected: false,
            has_failed: false,
            has_reported_noise: false,
        };
        Self { timeout, idle: Mutex::default(), starter: Mutex::new(starter) }
    }

    /// The server's tools, outside any test.
    pub fn capture(&self) -> Result<Tools, SessionError> {
        self.lease().list_tools()
    }

    /// Whether connecting was tried, and has never worked.
    #[cfg(feature = "cli")]
    pub fn is_unreachable(&self) -> bool {
        let starter = lock(&self.starter);
        starter.has_failed && !starter.has_connected
    }

    pub(crate) fn idle_connections(&self) -> usize {
        lock(&self.idle).len()
    }

    pub(crate) fn lease(&self) -> Lease<'_> {
        Lease { session: self, client: lock(&self.idle).pop(), kept_stderr: String::new() }
    }

    fn connect(&self) -> Result<Client, SessionError> {
        let starter = &mut *lock(&self.starter);
        let timeout = self.timeout.max(SHORTEST_START);
        let client = if starter.has_failed {
            Err((CallError::GivenUp, String::new()))
        } else {
            Client::connect(&mut starter.way, &mut starter.era, timeout)
        };
        starter.has_connected |= client.is_ok();
        starter.has_failed |= client.is_err();
        client.map_err(|(error, stderr)| SessionError {
            stage: Stage::Connecting,
            error,
            timeout,
            stderr,
        })
    }
}

/// One test's hold on a connection.
pub(crate) struct Lease<'s> {
    session: &'s Session,
    client: Option<Client>,
    /// Stands for the last call's standard error while there is no connection.
    pub(crate) kept_stderr: String,
}

impl Lease<'_> {
    /// Gives the JSON-RPC response: an object with a `result` or an `error`.
    pub(crate) fn call(&mut self, call: Call) -> Result<Value, SessionError> {
        self.request(|client, timeout| {
            let response = client.call(&call, timeout)?;
            client.last_call = Some(call);
            Ok(response)
        })
    }

    /// The last call that this connection answered, whichever test made it.
    pub(crate) fn take_last_call(&mut self) -> Option<Call> {
        self.client.as_mut()?.last_call.take()
    }

    /// Waits for `linger`, and then makes a request that calls no tool.
    pub(crate) fn check_alive(&mut self, linger: Duration) -> Result<(), SessionError> {
        std::thread::sleep(linger);
        self.request(Client::check_alive)
    }

    /// Ends the connection, and gives the standard error of its last call.
    pub(crate) fn hang_up(&mut self) -> String {
        let stderr = self.stderr();
        self.client = None;
        stderr
    }

    /// The Rust panic that came with the last reply.
    pub(crate) fn panic(&self) -> Option<String> {
        self.client.as_ref()?.panic()
    }

    pub(crate) fn list_tools(&mut self) -> Result<Tools, SessionError> {
        self.request(Client::list_tools)
    }

    /// Fails for the first test that meets a server which printed to stdout while it started.
    pub(crate) fn check_startup(&mut self) -> Result<(), SessionError> {
        let Some(line) = self.request(|client, _| Ok(client.startup_noise.take()))? else {
            return Ok(());
        };
        if std::mem::replace(&mut lock(&self.session.starter).has_reported_noise, true) {
            return Ok(());
        }
        let (error, timeout) = (CallError::NotJsonRpc(line), self.session.timeout);
        Err(SessionError { stage: Stage::Starting, error, timeout, stderr: String::new() })
    }

    pub(crate) fn stderr(&self) -> String {
        self.client.as_ref().map_or_else(|| self.kept_stderr.clone(), Client::stderr)
    }

    fn request<T>(
        &mut self,
        send: impl FnOnce(&mut Client, Duration) -> Result<T, CallError>,
    ) -> Result<T, SessionError> {
        let mut client = self.client.take().map_or_else(|| self.session.connect(), Ok)?;
        let timeout = self.session.timeout;
        let answer = send(&mut client, timeout).map_err(|error| SessionError {
            stage: Stage::Request,
            error,
            timeout,
            stderr: client.stderr(),
        })?;
        self.client = Some(client);
        Ok(answer)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        lock(&self.session.idle).extend(self.client.take());
    }
}
