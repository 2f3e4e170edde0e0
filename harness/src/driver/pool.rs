//! The connections to the server: made when needed, one per driver, and replaced when broken.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use mcp_verdict_core::recipes::ScratchSettings;
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_core::settings::offer::Capability;

use super::{Entry, Output};
use crate::scratch::{Limits, ScratchFolders};
use crate::server::{Server, ServerKind};
use crate::session::{Call, CallError, KnownFacts, Offer, Session, SessionError, Stage};
use crate::sync::lock;

/// The last server may still hold a port or a lock, so a restart gets one more try after this long.
const BEFORE_SECOND_TRY: Duration = Duration::from_millis(500);
/// A server that has started before gets this long for an answer that may never come, and three times its start.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

/// A session, and what the drivers that held it have done there.
pub(super) struct Connection {
    pub(super) session: Session,
    /// What the `connect` steps gave, by step.
    pub(super) connect_outputs: HashMap<String, Arc<Output>>,
    /// The `connect` steps, as a transcript has them.
    pub(super) connect_entries: Vec<Arc<Entry>>,
    pub(super) was_called: bool,
    /// The names of the tools that have succeeded, and so may have left data behind.
    pub(super) succeeded: BTreeSet<String>,
    /// The last planned call that was answered. If the server turns out to be broken, this is the suspect.
    pub(super) last_call: Option<Call>,
}

/// Dropping it ends the connections.
pub(crate) struct Pool {
    server: Mutex<ServerKind>,
    is_process: bool,
    starts_server: bool,
    pub(crate) scratch: Option<ScratchFolders>,
    offer: Arc<Offer>,
    startup_timeout: Duration,
    /// Under `rate-limit`: the time between two requests, and when the next may start.
    pace: Option<(Duration, Mutex<Instant>)>,
    has_reported_noise: AtomicBool,
    slots: Mutex<Slots>,
    changed: Condvar,
}

#[derive(Default)]
struct Slots {
    idle: Vec<Connection>,
    /// How many connections are idle, held by a driver or being made.
    open: usize,
    /// How many connections the server has turned out to take.
    most: Option<usize>,
    facts: KnownFacts,
    version: &'static str,
    slowest_start: Duration,
    has_connected: bool,
    has_given_up: bool,
}

impl Pool {
    /// Starts nothing yet.
    pub(crate) fn new(Server(server): Server, settings: &RunSettings) -> Self {
        let scratch = settings.state.scratch.clone();
        let scratch = scratch.or_else(|| server.wants_scratch().then(Default::default));
        let offer = Arc::new(Offer::new(settings));
        let only_as_root = || ScratchSettings { keeps_working_folder: true, ..Default::default() };
        let scratch = scratch.or_else(|| offer.has(Capability::Roots).then(only_as_root));
        let facts = KnownFacts { is_stream: server.is_stream(), ..KnownFacts::default() };
        Self {
            is_process: server.is_process(),
            starts_server: server.is_stream(),
            server: Mutex::new(server),
            scratch: scratch.map(ScratchFolders::new),
            offer,
            startup_timeout: settings.startup_timeout,
            pace: settings.call_interval.map(|interval| (interval, Mutex::new(Instant::now()))),
            has_reported_noise: AtomicBool::new(false),
            slots: Mutex::new(Slots { facts, ..Slots::default() }),
            changed: Condvar::new(),
        }
    }

    /// A server that we do not start by a command has none.
    pub(crate) fn limits(&self) -> Limits {
        match &self.scratch {
            Some(scratch) if self.is_process => Limits::of(&scratch.settings),
            _ => Limits::default(),
        }
    }

    /// Whether each connection gets a server of its own.
    pub(crate) fn starts_server(&self) -> bool {
        self.starts_server
    }

    /// Whether `confine` is set, and cannot be enforced.
    pub(crate) fn lacks_confinement(&self) -> bool {
        self.scratch.as_ref().is_some_and(|scratch| scratch.settings.is_confined)
            && !self.limits().is_confined
    }

    pub(crate) fn is_process(&self) -> bool {
        self.is_process
    }

    /// The same server under other settings. This pool is of no more use.
    pub(crate) fn with_settings(&self, settings: &RunSettings) -> Self {
        lock(&self.slots).idle.clear();
        Self::new(Server(std::mem::replace(&mut *lock(&self.server), Server::absent().0)), settings)
    }

    /// Whether the command runs a package that is installed in the current folder, and would fetch it elsewhere.
    pub(crate) fn runs_local_package(&self) -> bool {
        matches!(&*lock(&self.server), ServerKind::Stdio(_, spec) if spec.runs_local_package())
    }

    /// Whether a new connection finds none of the files that an earlier one left.
    pub(super) fn starts_clean(&self) -> bool {
        self.is_process && self.scratch.as_ref().is_some_and(ScratchFolders::are_temporary)
    }

    /// Whether connecting was tried, and has never worked.
    pub(crate) fn is_unreachable(&self) -> bool {
        let slots = lock(&self.slots);
        slots.has_given_up && !slots.has_connected
    }

    /// Whether arguments are repeated in headers, which is known once the server has been reached.
    pub(crate) fn mirrors_arguments(&self) -> bool {
        let facts = lock(&self.slots).facts;
        !facts.is_stream && facts.is_modern == Some(true)
    }

    /// The protocol version, once the server has been reached.
    pub(crate) fn version(&self) -> &'static str {
        lock(&self.slots).version
    }

    pub(super) fn is_first_to_report_noise(&self) -> bool {
        !self.has_reported_noise.swap(true, Ordering::Relaxed)
    }

    /// Sleeps for as long as `rate-limit` demands.
    pub(super) fn wait_for_turn(&self) {
        let Some((interval, next)) = &self.pace else { return };
        let mut next = lock(next);
        let turn = (*next).max(Instant::now());
        *next = turn + *interval;
        drop(next);
        thread::sleep(turn.saturating_duration_since(Instant::now()));
    }

    pub(super) fn take_idle(&self) -> Option<Connection> {
        lock(&self.slots).idle.pop()
    }

    /// An idle connection or a new one. Where the server takes no more, it waits for one to come back.
    pub(super) fn take(&self) -> Result<Connection, SessionError> {
        let mut slots = lock(&self.slots);
        let mut is_second_try = false;
        loop {
            if let Some(connection) = slots.idle.pop() {
                return Ok(connection);
            }
            if slots.has_given_up {
                return Err(self.start_failure(CallError::GivenUp, String::new()));
            }
            // The first connection finds out what the others need to know.
            let most = if slots.has_connected { slots.most.unwrap_or(usize::MAX) } else { 1 };
            if slots.open >= most {
                slots = self.changed.wait(slots).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            slots.open += 1;
            let facts = slots.facts;
            drop(slots);
            if is_second_try {
                thread::sleep(BEFORE_SECOND_TRY);
            }
            let (start, connected) = (Instant::now(), self.connect(facts, self.startup_timeout));
            slots = lock(&self.slots);
            self.changed.notify_all();
            let error = match connected {
                Ok(connection) => {
                    (slots.has_connected, slots.facts) = (true, connection.session.facts());
                    slots.slowest_start = slots.slowest_start.max(start.elapsed());
                    slots.version = connection.session.version.unwrap_or_default();
                    return Ok(connection);
                }
                Err(error) => error,
            };
            slots.open -= 1;
            if slots.open > 0 {
                slots.most = Some(slots.open);
            } else if !slots.has_connected || std::mem::replace(&mut is_second_try, true) {
                slots.has_given_up = true;
                return Err(error);
            }
        }
    }

    /// A new connection, as a client of this older version makes it. It is for its holder alone to use and close.
    pub(super) fn take_as(&self, version: &'static str) -> Result<Connection, SessionError> {
        let mut slots = lock(&self.slots);
        let patience = (LEAST_PATIENCE + 3 * slots.slowest_start).min(self.startup_timeout);
        loop {
            if slots.open >= slots.most.unwrap_or(usize::MAX) {
                if let Some(idle) = slots.idle.pop() {
                    drop(slots);
                    self.close(idle);
                    slots = lock(&self.slots);
                } else {
                    slots = self.changed.wait(slots).unwrap_or_else(PoisonError::into_inner);
                }
                continue;
            }
            slots.open += 1;
            let facts =
                KnownFacts { is_modern: Some(false), asks_for: Some(version), ..slots.facts };
            drop(slots);
            let failed = match self.connect(facts, patience) {
                Ok(connection) => return Ok(connection),
                Err(failed) => failed,
            };
            slots = lock(&self.slots);
            slots.open -= 1;
            self.changed.notify_all();
            // Beside another connection, it may only have lacked a port or a lock.
            if slots.open == 0 || failed.error.is_timeout() {
                return Err(failed);
            }
            slots.most = Some(slots.open);
        }
    }

    fn connect(&self, facts: KnownFacts, timeout: Duration) -> Result<Connection, SessionError> {
        let connect =
            || Session::connect(&self.server, self.scratch.as_ref(), &self.offer, facts, timeout);
        let session = match connect() {
            // A server may end an HTTP session at any time, in its handshake too.
            Err((CallError::SessionEnded, _)) => connect(),
            other => other,
        };
        Ok(Connection {
            session: session.map_err(|(error, stderr)| SessionError {
                timeout,
                ..self.start_failure(error, stderr)
            })?,
            connect_outputs: HashMap::new(),
            connect_entries: Vec::new(),
            was_called: false,
            succeeded: BTreeSet::new(),
            last_call: None,
        })
    }

    fn start_failure(&self, error: CallError, stderr: String) -> SessionError {
        SessionError {
            stage: Stage::Connecting,
            error,
            timeout: self.startup_timeout,
            stderr,
            limits: self.limits(),
        }
    }

    pub(super) fn give_back(&self, connection: Connection) {
        if connection.session.facts().asks_for.is_some() {
            return self.close(connection);
        }
        let mut slots = lock(&self.slots);
        slots.facts = connection.session.facts();
        slots.idle.push(connection);
        if slots.most.is_some() {
            self.changed.notify_all();
        }
    }

    pub(super) fn close(&self, connection: Connection) {
        let facts = connection.session.facts();
        drop(connection);
        let mut slots = lock(&self.slots);
        slots.open -= 1;
        if facts.asks_for.is_none() {
            slots.facts = facts;
        }
        self.changed.notify_all();
    }
}
