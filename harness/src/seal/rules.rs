//! What one start of a server is allowed, with every path and name resolved.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::{self, Path, PathBuf};
use std::{fs, io};

use mcp_verdict_core::settings::scratch::{ScratchSettings, Service};

#[derive(Clone)]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos")), allow(dead_code))]
pub(crate) struct Rules {
    /// All that it may write to. No link is left in these.
    pub(super) writable: Vec<PathBuf>,
    /// All that it may reach beyond itself. `None` if only its files are confined.
    pub(super) services: Option<Services>,
}

#[derive(Clone, Default)]
pub(super) struct Services {
    pub(super) addresses: Vec<SocketAddr>,
    pub(super) sockets: Vec<PathBuf>,
    pub(super) abstract_sockets: Vec<String>,
    /// Whether the server has to look up a service's name.
    pub(super) needs_name_lookup: bool,
}

/// An entry of `[scratch]` that cannot be used on this machine.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct BadEntry {
    pub(crate) key: &'static str,
    pub(crate) entry: String,
    pub(crate) cause: String,
}

impl Rules {
    /// `own` are the folders of this start.
    pub(super) fn new(
        own: Vec<PathBuf>,
        settings: &ScratchSettings,
        is_sealed: bool,
    ) -> Result<Self, BadEntry> {
        let bad = |key, entry, error: io::Error| BadEntry { key, entry, cause: error.to_string() };
        let (mut writable, mut services) = (own, Services::default());
        for path in &settings.writable {
            // A rule needs something to hold on to, and a cache folder may not be there yet.
            let made = if path.exists() { Ok(()) } else { fs::create_dir_all(path) };
            let real = made.and_then(|()| fs::canonicalize(path));
            writable
                .push(real.map_err(|error| bad("writable", path.display().to_string(), error))?);
        }
        for service in settings.services.iter().filter(|_| is_sealed) {
            services.add(service).map_err(|error| bad("services", service.to_string(), error))?;
        }
        Ok(Self { writable, services: is_sealed.then_some(services) })
    }

    pub(super) fn reaching(mut self, backend: Option<SocketAddr>) -> Self {
        self.services.iter_mut().for_each(|services| services.addresses.extend(backend));
        self
    }

    #[cfg(target_os = "linux")]
    pub(super) fn may_write(&self, real_path: &Path) -> bool {
        self.writable.iter().any(|folder| real_path.starts_with(folder))
    }
}

impl Services {
    fn add(&mut self, service: &Service) -> io::Result<()> {
        match service {
            Service::Network { host, port } if host.eq_ignore_ascii_case("localhost") => {
                let both: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
                self.addresses.extend(both.map(|ip| SocketAddr::new(ip, *port)));
            }
            Service::Network { host, port } => {
                self.addresses.extend((host.as_str(), *port).to_socket_addrs()?);
                self.needs_name_lookup |= host.parse::<IpAddr>().is_err();
            }
            Service::Socket(path) if path.is_dir() || path.is_file() => {
                return Err(io::Error::other("it is not a socket"));
            }
            Service::Socket(path) => self.sockets.push(real_path(path)?),
            Service::AbstractSocket(name) => self.abstract_sockets.push(name.clone()),
        }
        Ok(())
    }
}

/// A service that is not running has no socket yet.
fn real_path(socket: &Path) -> io::Result<PathBuf> {
    let socket = path::absolute(socket)?;
    let mut resolved = socket.ancestors().filter_map(|above| {
        Some(fs::canonicalize(above).ok()?.join(socket.strip_prefix(above).ok()?))
    });
    Ok(resolved.next().map_or(socket.clone(), |real| real.components().collect()))
}
