//! Talking to the server. It takes an owned call, and knows nothing of plans.

mod client;
mod error;
mod message;
mod pool;
mod transport;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_fuzzer::Tools;
use serde_json::Value;

use self::client::Client;
pub use self::error::SessionError;
pub(crate) use self::error::{CallError, Quirk, Stage};
pub(crate) use self::message::{Call, EXTENSION, LARGEST_MESSAGE, LONGEST_RETRY_WAIT};
use self::pool::Pool;
use crate::driver::Surroundings;
use crate::scratch::ScratchFolders;
use crate::{Server, lock};

/// How often one request gets a new session because the last has ended.
const MOST_RENEWALS: usize = 2;

/// The connections to one server. Dropping it ends them.
pub struct Session {
    pool: Pool,
    pub(crate) has_scratch: bool,
    pub(crate) starts_in_scratch: bool,
    /// Whether a new connection finds none of the files that an earlier one left.
    pub(crate) forgets: bool,
    timeout: Duration,
    /// Under `rate-limit`: the time between two requests, and when the next may start.
    pace: Option<(Duration, Mutex<Instant>)>,
    has_reported_noise: AtomicBool,
    quirks: Mutex<Vec<Quirk>>,
}

impl Session {
    /// Starts nothing yet.
    pub fn new(server: Server, settings: &RunSettings) -> Self {
        let (kind, state) = (server.0, &settings.state);
        let scratch = state.scratch.clone().or_else(|| kind.wants_scratch().then(Default::default));
        let folders = scratch.map(ScratchFolders::new);
        Self {
            has_scratch: folders.is_some(),
            starts_in_scratch: kind.is_process() && folders.is_some(),
            forgets: kind.is_process()
                && folders.as_ref().is_some_and(ScratchFolders::are_temporary),
            pool: Pool::new(kind, folders, settings.startup_timeout),
            timeout: settings.timeout,
            pace: settings.call_interval.map(|interval| (interval, Mutex::new(Instant::now()))),
            has_reported_noise: AtomicBool::new(false),
            quirks: Mutex::default(),
        }
    }

    /// The server's tools, outside any test.
    pub fn capture(&self) -> Result<Tools, SessionError> {
        self.lease().request(true, Client::list_tools)
    }

    /// Whether connecting was tried, and has never worked.
    #[cfg(feature = "cli")]
    pub fn is_unreachable(&self) -> bool {
        let state = self.pool.state();
        state.has_given_up && !state.has_connected
    }

    /// Whether arguments are repeated in headers, which is known once the server has been reached.
    pub(crate) fn mirrors_arguments(&self) -> bool {
        let facts = self.pool.state().facts;
        !facts.is_stream && facts.is_modern == Some(true)
    }

    /// The protocol version, once the server has been reached.
    pub(crate) fn version(&self) -> &'static str {
        self.pool.state().version
    }

    /// The name of the scratch folder, if it is the same in every run.
    pub(crate) fn scratch_name(&self) -> Option<&'static str> {
        self.pool.folders.as_ref()?.lasting_name()
    }

    /// What the server has got slightly wrong, each thing once.
    pub(crate) fn quirks(&self) -> Vec<Quirk> {
        lock(&self.quirks).clone()
    }

    pub(crate) fn lease(&self) -> Lease<'_> {
        Lease { session: self, client: None, kept_stderr: String::new() }
    }

    /// A hold on each connection that no test is using.
    pub(crate) fn idle_leases(&self) -> Vec<Lease<'_>> {
        let clients = std::iter::from_fn(|| self.pool.take_idle());
        clients
            .map(|client| Lease { session: self, client: Some(client), kept_stderr: String::new() })
            .collect()
    }

    fn wait_for_turn(&self) {
        let Some((interval, next)) = &self.pace else { return };
        let mut next = lock(next);
        let turn = (*next).max(Instant::now());
        *next = turn + *interval;
        drop(next);
        thread::sleep(turn.saturating_duration_since(Instant::now()));
    }

    fn collect_quirks(&self, client: &mut Client) {
        for quirk in client.quirks.drain(..) {
            let mut known = lock(&self.quirks);
            if !known.contains(&quirk) {
                known.push(quirk);
            }
        }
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
    /// Gives the JSON-RPC response: an object with a `result` or an `error`. If the call `renews` a session
    /// that has ended, it is sent again in a new one.
    pub(crate) fn call(&mut self, call: &Call, renews: bool) -> Result<Value, SessionError> {
        self.request(renews, |client, timeout| client.call(call, timeout))
    }

    /// Any other request. `name` is what it is about, if anything, which HTTP repeats in a header.
    pub(crate) fn ask(
        &mut self,
        method: &str,
        name: &str,
        params: &Value,
    ) -> Result<Value, SessionError> {
        self.request(true, |client, timeout| client.ask(method, name, params, timeout))
    }

    /// Whether the server has this capability.
    pub(crate) fn declares(&mut self, capability: &str) -> Result<bool, SessionError> {
        Ok(self.connect()?.capabilities[capability].is_object())
    }

    /// Connects.
    pub(crate) fn surroundings(&mut self) -> Result<&mut Surroundings, SessionError> {
        Ok(&mut self.connect()?.surroundings)
    }

    pub(crate) fn note_use(&mut self, has_changed_things: bool) {
        if let Some(client) = &mut self.client {
            client.surroundings.was_called = true;
            client.surroundings.has_history |= has_changed_things;
        }
    }

    pub(crate) fn note_call(&mut self, call: Call) {
        if let Some(client) = &mut self.client {
            client.last_call = Some(call);
        }
    }

    /// The last call that this connection answered, whichever test made it.
    pub(crate) fn take_last_call(&mut self) -> Option<Call> {
        self.client.as_mut()?.last_call.take()
    }

    /// Waits for `linger`, and then makes a request that calls no tool.
    pub(crate) fn check_alive(&mut self, linger: Duration) -> Result<(), SessionError> {
        thread::sleep(linger);
        self.request(false, Client::check_alive)
    }

    /// Ends the connection, and gives the standard error of its last call.
    pub(crate) fn hang_up(&mut self) -> String {
        let stderr = self.stderr();
        if let Some(client) = self.client.take() {
            self.session.pool.close(client);
        }
        stderr
    }

    /// The Rust panic that came with the last reply.
    pub(crate) fn panic(&self) -> Option<String> {
        self.client.as_ref()?.panic()
    }

    /// Connects. It fails for the first test that meets a server which printed to stdout while it started.
    pub(crate) fn check_startup(&mut self) -> Result<(), SessionError> {
        let Some(line) = self.connect()?.startup_noise.take() else { return Ok(()) };
        if self.session.has_reported_noise.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        let (error, timeout) = (CallError::NotJsonRpc(line), self.session.timeout);
        Err(SessionError { stage: Stage::Starting, error, timeout, stderr: String::new() })
    }

    pub(crate) fn stderr(&self) -> String {
        self.client.as_ref().map_or_else(|| self.kept_stderr.clone(), Client::stderr)
    }

    fn connect(&mut self) -> Result<&mut Client, SessionError> {
        Ok(match &mut self.client {
            Some(client) => client,
            empty => empty.insert(self.session.pool.take()?),
        })
    }

    fn request<T>(
        &mut self,
        renews: bool,
        mut send: impl FnMut(&mut Client, Duration) -> Result<T, CallError>,
    ) -> Result<T, SessionError> {
        let (session, mut renewals) = (self.session, 0);
        loop {
            let client = self.connect()?;
            session.wait_for_turn();
            let answer = send(client, session.timeout);
            session.collect_quirks(client);
            let error = match answer {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            let stderr = if error.spoils_connection() { self.hang_up() } else { self.stderr() };
            if error != CallError::SessionEnded || !renews || renewals == MOST_RENEWALS {
                return Err(SessionError {
                    stage: Stage::Request,
                    error,
                    timeout: session.timeout,
                    stderr,
                });
            }
            renewals += 1;
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if let Some(client) = self.client.take() {
            self.session.pool.give_back(client);
        }
    }
}
