//! The connections to the server: made when needed, one per driver, and replaced when broken.

use std::collections::BTreeSet;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use mcp_verdict_core::settings::RunSettings;

use super::Scope;
use super::refusals::Refusals;
use super::spare::Spare;
use crate::scratch::{Scratch, Start};
use crate::seal::{Reach, World};
use crate::server::{Server, ServerKind};
use crate::session::{CallError, KnownFacts, Offer, Session, SessionError, Stage, ToolCall};
use crate::sync::lock;

/// The last server may still hold a port or a lock, so a restart gets one more try after this long.
const BEFORE_SECOND_TRY: Duration = Duration::from_millis(500);
/// A server that has started before gets this long for an answer that may never come, and three times its start.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
/// A server that takes longer to start has its successor started while it is still in use.
const WORTH_A_SPARE: Duration = Duration::from_millis(200);

/// A session, and what the drivers that held it have done there.
pub(super) struct Connection {
    pub(super) session: Session,
    /// What the `connect` steps gave. Each call's scope starts from it.
    pub(super) connected: Scope,
    pub(super) was_called: bool,
    /// The names of the tools that have succeeded, and so may have left data behind.
    pub(super) succeeded: BTreeSet<String>,
    /// The last planned call that was answered. If the server turns out to be broken, this is the suspect.
    pub(super) last_call: Option<ToolCall>,
}

impl Connection {
    fn new(session: Session) -> Self {
        Self {
            connected: Scope::new(Arc::clone(&session.scratch)),
            session,
            was_called: false,
            succeeded: BTreeSet::new(),
            last_call: None,
        }
    }
}

/// Dropping it ends the connections.
pub(crate) struct Pool {
    server: Arc<Mutex<ServerKind>>,
    pub(crate) world: Arc<World>,
    spare: Spare,
    pub(crate) refusals: Refusals,
    offer: Arc<Offer>,
    startup_timeout: Duration,
    /// Under `rate-limit`: the time between two requests, and when the next may start.
    pace: Option<(Duration, Mutex<Instant>)>,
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
    is_seal_broken: bool,
}

impl Pool {
    /// Starts nothing yet.
    pub(crate) fn new(Server(server): Server, settings: &RunSettings) -> Self {
        let world = World::new(server.reach(), settings);
        let facts = KnownFacts {
            is_stream: world.reach != Reach::Url,
            start: world.starts()[0],
            ..KnownFacts::default()
        };
        Self {
            server: Arc::new(Mutex::new(server)),
            spare: Spare::default(),
            offer: Arc::new(Offer::new(settings, &world.access)),
            world: Arc::new(world),
            refusals: Refusals::default(),
            startup_timeout: settings.startup_timeout,
            pace: settings.call_interval.map(|interval| (interval, Mutex::new(Instant::now()))),
            slots: Mutex::new(Slots { facts, ..Slots::default() }),
            changed: Condvar::new(),
        }
    }

    /// Whether each connection gets a server of its own.
    pub(crate) fn starts_server(&self) -> bool {
        self.world.reach != Reach::Url
    }

    /// Where tests are only listed, as for nextest, the server is taken to be one.
    pub(crate) fn is_process(&self) -> bool {
        self.world.reach == Reach::Command
    }

    /// Whether a relative path leads into the scratch folder, which is known once the server has been reached.
    pub(crate) fn starts_in_scratch(&self) -> bool {
        self.world.reach == Reach::Command && lock(&self.slots).facts.start != Start::InProject
    }

    /// The same server under other settings. This pool is of no more use.
    pub(crate) fn with_settings(&self, settings: &RunSettings) -> Self {
        lock(&self.slots).idle.clear();
        Self::new(
            Server(std::mem::replace(&mut *lock(&self.server), ServerKind::Unknown)),
            settings,
        )
    }

    /// Whether a new connection finds none of the files that an earlier one left.
    pub(crate) fn starts_clean(&self) -> bool {
        self.world.reach == Reach::Command && self.world.folders.are_temporary()
    }

    /// Whether two servers can share neither files nor a database.
    pub(super) fn has_separate_servers(&self) -> bool {
        self.starts_clean() && !self.world.may_keep_data()
    }

    /// No server is started after this, since a run that goes on would hide it.
    pub(super) fn note_broken_seal(&self) {
        lock(&self.slots).is_seal_broken = true;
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

    /// How long the server has taken at most to start.
    pub(crate) fn slowest_start(&self) -> Duration {
        lock(&self.slots).slowest_start
    }

    /// Ends the connections that no driver holds.
    pub(crate) fn close_idle(&self) {
        while let Some(idle) = self.take_idle() {
            self.close(idle);
        }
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
            if slots.has_given_up || slots.is_seal_broken {
                let is_said = std::mem::replace(&mut slots.has_given_up, true);
                let error = if is_said { CallError::GivenUp } else { CallError::SealBroken };
                return Err(SessionError::new(Stage::Connecting, error, self.startup_timeout));
            }
            // The first connection finds out what the others need to know.
            let most = if slots.has_connected { slots.most.unwrap_or(usize::MAX) } else { 1 };
            if slots.open >= most {
                slots = self.changed.wait(slots).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            slots.open += 1;
            let (facts, is_first) = (slots.facts, !slots.has_connected);
            drop(slots);
            if is_second_try {
                thread::sleep(BEFORE_SECOND_TRY);
            }
            let start = Instant::now();
            let connected = match (is_first, self.spare.take(self.world.folders.kind())) {
                (true, _) => self.connect_first(facts),
                (_, Some(session)) => Ok(Connection::new(session)),
                (_, None) => self.connect(facts, self.startup_timeout),
            };
            slots = lock(&self.slots);
            self.changed.notify_all();
            let error = match connected {
                Ok(connection) => {
                    (slots.has_connected, slots.facts) = (true, connection.session.facts());
                    slots.slowest_start = slots.slowest_start.max(start.elapsed());
                    slots.version = connection.session.version.unwrap_or_default();
                    // A run that has needed a second server mostly needs more.
                    if !is_first && slots.slowest_start > WORTH_A_SPARE && slots.most.is_none() {
                        self.start_spare(slots.facts);
                    }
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

    fn start_spare(&self, facts: KnownFacts) {
        if self.has_separate_servers() {
            let (server, world) = (Arc::clone(&self.server), Arc::clone(&self.world));
            let (offer, timeout) = (Arc::clone(&self.offer), self.startup_timeout);
            self.spare.start(self.world.folders.kind(), move || {
                Session::connect(&server, &world, &offer, facts, timeout, None).ok()
            });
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

    /// A server that exits in the scratch folder may only lack the project's files. Trying that costs less than
    /// a setting which the user has to find.
    fn connect_first(&self, facts: KnownFacts) -> Result<Connection, SessionError> {
        let mut failed = match self.connect(facts, self.startup_timeout) {
            Err(failed) if failed.has_exited() => failed,
            other => return other,
        };
        for start in self.world.starts()[1..].iter().copied() {
            if lock(&self.server).can_start(start) {
                match (
                    self.connect(KnownFacts { start, ..facts }, self.startup_timeout),
                    &mut failed.start,
                ) {
                    (Ok(connection), _) => return Ok(connection),
                    (Err(again), Some(first)) if start == Start::InProject => {
                        first.in_project = Some(again)
                    }
                    (Err(again), _) => failed = again,
                }
            }
        }
        Err(failed)
    }

    fn connect(&self, facts: KnownFacts, timeout: Duration) -> Result<Connection, SessionError> {
        self.connect_in(None, facts, timeout)
    }

    /// Ends the server as a client does, and starts it again in the same scratch folder.
    pub(super) fn restart(&self, mut old: Connection) -> Result<Connection, SessionError> {
        let (scratch, facts) = (Arc::clone(&old.session.scratch), old.session.facts());
        old.session.ends_with_input(LEAST_PATIENCE + self.slowest_start());
        drop(old);
        self.connect_in(Some(&scratch), facts, self.startup_timeout).inspect_err(|_| {
            lock(&self.slots).open -= 1;
            self.changed.notify_all();
        })
    }

    fn connect_in(
        &self,
        kept: Option<&Arc<Scratch>>,
        facts: KnownFacts,
        timeout: Duration,
    ) -> Result<Connection, SessionError> {
        let connect =
            || Session::connect(&self.server, &self.world, &self.offer, facts, timeout, kept);
        let session = match connect() {
            // A server may end an HTTP session at any time, in its handshake too.
            Err(failed) if failed.error == CallError::SessionEnded => connect(),
            other => other,
        };
        session.map(Connection::new)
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
