//! What the seal has kept a server from doing.

use std::path::{Path, PathBuf};

use mcp_verdict_core::settings::scratch::Service;

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) enum Refusal {
    /// Any change to a file or a folder.
    Write(PathBuf),
    /// A connection or a datagram.
    Connection(Service),
    NameLookup,
    /// The stand-in backend got no TLS handshake done with a client that asked for this host.
    Tls(String),
    /// A signal, or a change of priority or limits. The number is as `kill` takes it.
    Process(i32),
    /// A message queue, a semaphore or shared memory of another program.
    SharedObject,
    /// The system does not tell, and the server's own error reads like a refusal.
    Untold,
}

impl Refusal {
    /// Whether both are for one purpose. A log or a draft often has a new name each time.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let kind_of = |path: &Path| {
            (path.parent().map(Path::to_owned), path.extension().map(ToOwned::to_owned))
        };
        match (self, other) {
            (Self::Write(one), Self::Write(other)) => kind_of(one) == kind_of(other),
            _ => self == other,
        }
    }

    pub(crate) fn is_write(&self) -> bool {
        matches!(self, Self::Write(_))
    }
}
