//! Connections and datagrams. They may go to the server's own sockets, and to the `services`.
//!
//! A refused one fails as it would if nothing were there, which is a case that servers are written for.

use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};

use libc::{
    AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, AF_UNSPEC, AT_FDCWD, EACCES, ECONNREFUSED, ENETUNREACH,
    c_int,
};
use mcp_verdict_core::settings::scratch::Service;

use super::caller::{Caller, read_text, until_nul};
use super::watcher::Answer;
use crate::seal::rules::Services;
use crate::seal::{Refusal, Rules};

const LONGEST_ADDRESS: usize = 128;
/// The size of an `mmsghdr`. Like a `msghdr`, it starts with the address and its length.
const HEADER_BYTES: u64 = 64;
const MOST_MESSAGES: c_int = 1024;
const DNS_PORT: u16 = 53;
/// A C library aims a datagram socket at one of these only to choose among a host's addresses.
const PORTS_OF_NO_SERVICE: [u16; 2] = [0, u16::MAX];
const RESOLVER_SOCKETS: &str = "/run/systemd/resolve";
/// The C library tries these by itself, and does without.
const ROUTINE_SOCKETS: [&str; 4] =
    ["/run/nscd", "/run/systemd/userdb", "/run/systemd/journal", "/dev/log"];
/// The state of a listening socket in `/proc/net/tcp`.
const LISTENING: &str = "0A";

#[derive(Default)]
pub(super) struct Sockets {
    /// The inodes of the sockets that the server has given an address, or has sent from.
    own: HashSet<u64>,
    /// Whether it has bound a socket itself. Until then, the kernel's long tables need not be read.
    has_bound: bool,
}

enum Address {
    Network(SocketAddr),
    Path(PathBuf),
    Abstract(String),
    /// The kernel, which tells the routes and the interfaces, or none at all.
    Harmless,
    Unknown,
}

impl Sockets {
    pub(super) fn adopt(&mut self, caller: &Caller) -> Answer {
        self.own.extend(caller.socket(caller.int(0)));
        self.has_bound = true;
        Answer::Allow
    }

    pub(super) fn connect(&mut self, caller: &Caller, rules: &Rules) -> Answer {
        match read_address(caller, caller.arguments[1], caller.int(2)) {
            // That dissolves a datagram socket's connection.
            Some(bytes) if family(&bytes) == Some(AF_UNSPEC) => Answer::Allow,
            bytes => self.reach(caller, bytes, rules),
        }
    }

    pub(super) fn send_to(&mut self, caller: &Caller, rules: &Rules) -> Answer {
        self.reach(caller, read_address(caller, caller.arguments[4], caller.int(5)), rules)
    }

    /// If one of the messages may not be sent, none is.
    pub(super) fn send_messages(&mut self, caller: &Caller, count: c_int, rules: &Rules) -> Answer {
        let mut answer = Answer::Allow;
        for nth in 0..count.cast_unsigned().min(MOST_MESSAGES as u32) {
            let start = caller.arguments[1].wrapping_add(u64::from(nth) * HEADER_BYTES);
            let address = caller.read(start, 12).ok().and_then(|header| {
                let pointer = u64::from_ne_bytes(*header.first_chunk()?);
                read_address(caller, pointer, c_int::from_ne_bytes(*header.last_chunk()?))
            });
            answer = self.reach(caller, address, rules);
            if matches!(answer, Answer::Fail(..)) {
                break;
            }
        }
        answer
    }

    fn reach(&mut self, caller: &Caller, address: Option<Vec<u8>>, rules: &Rules) -> Answer {
        let Some(services) = &rules.services else { return Answer::Allow };
        let answer = match address.as_deref().and_then(parse).unwrap_or(Address::Unknown) {
            Address::Harmless => return Answer::Allow,
            Address::Unknown => Answer::Fail(EACCES, None),
            Address::Network(address) => self.reach_network(caller, address, services),
            Address::Path(path) => reach_path(&caller.locate(AT_FDCWD, &path), services, rules),
            Address::Abstract(name) => self.reach_abstract(caller, name, services),
        };
        // The socket now gets a port, to which an answer may be sent.
        if !matches!(answer, Answer::Fail(..)) {
            self.own.extend(caller.socket(caller.int(0)));
        }
        answer
    }

    fn reach_network(&self, caller: &Caller, address: SocketAddr, services: &Services) -> Answer {
        let (ip, port) = (as_destination(address.ip()), address.port());
        let is_service =
            |service: &SocketAddr| (as_destination(service.ip()), service.port()) == (ip, port);
        if services.addresses.iter().any(is_service) || self.is_own_port(caller, ip, port) {
            return Answer::AllowLocal(port);
        }
        let refusal = match port {
            DNS_PORT if services.needs_name_lookup => return Answer::Allow,
            DNS_PORT => Some(Refusal::NameLookup),
            _ if PORTS_OF_NO_SERVICE.contains(&port) => None,
            _ => Some(Refusal::Connection(Service::Network { host: ip.to_string(), port })),
        };
        Answer::Fail(if ip.is_loopback() { ECONNREFUSED } else { ENETUNREACH }, refusal)
    }

    /// Whether something of the server's would get what is sent there, and nothing else could. That is looked
    /// up each time, since a port that the server has closed may now be another program's.
    fn is_own_port(&self, caller: &Caller, ip: IpAddr, port: u16) -> bool {
        let is_local =
            || ip.is_loopback() || !ip.is_multicast() && UdpSocket::bind((ip, 0)).is_ok();
        if !self.has_bound || !is_local() {
            return false;
        }
        let mut receivers = Vec::new();
        for table in ["tcp", "tcp6", "udp", "udp6"] {
            let text = read_text(caller.in_proc(&format!("net/{table}")));
            receivers.extend(text.lines().filter_map(|line| {
                let (bound, inode) = receiver(line, table.starts_with("tcp"))?;
                let takes_any = bound.ip().is_unspecified() && (bound.is_ipv6() || ip.is_ipv4());
                (bound.port() == port && (bound.ip() == ip || takes_any)).then_some(inode)
            }));
        }
        self.are_all_own(&receivers)
    }

    fn reach_abstract(&self, caller: &Caller, name: String, services: &Services) -> Answer {
        let is_own = || {
            let (table, ending) = (read_text(caller.in_proc("net/unix")), format!(" @{name}"));
            // A connection that has been accepted has the name of its listener, and a state of 03.
            let rows = table.lines().filter(|line| line.ends_with(&ending));
            let receivers =
                rows.filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
                    [_, _, _, _, kind, state, inode, ..] if kind == "0002" || state == "01" => {
                        inode.parse().ok()
                    }
                    _ => None,
                });
            self.are_all_own(&receivers.collect::<Vec<_>>())
        };
        if services.abstract_sockets.contains(&name) || self.has_bound && is_own() {
            return Answer::Allow;
        }
        Answer::Fail(ECONNREFUSED, Some(Refusal::Connection(Service::AbstractSocket(name))))
    }

    fn are_all_own(&self, inodes: &[u64]) -> bool {
        !inodes.is_empty() && inodes.iter().all(|inode| self.own.contains(inode))
    }
}

/// A socket in the scratch folder is the server's own, since it can make one nowhere else.
fn reach_path(path: &Path, services: &Services, rules: &Rules) -> Answer {
    let real = match fs::canonicalize(path) {
        Ok(real) => real,
        Err(error) => return Answer::Fail(error.raw_os_error().unwrap_or(EACCES), None),
    };
    let is_resolver = real.starts_with(RESOLVER_SOCKETS);
    if rules.may_write(&real)
        || services.sockets.contains(&real)
        || is_resolver && services.needs_name_lookup
    {
        return Answer::Allow;
    }
    let refusal = match ROUTINE_SOCKETS.iter().any(|routine| real.starts_with(routine)) {
        true => None,
        false if is_resolver => Some(Refusal::NameLookup),
        false => Some(Refusal::Connection(Service::Socket(real))),
    };
    Answer::Fail(ECONNREFUSED, refusal)
}

/// It is empty if the call has no address, and `None` if that cannot be read.
fn read_address(caller: &Caller, pointer: u64, length: c_int) -> Option<Vec<u8>> {
    if pointer == 0 || length == 0 {
        return Some(Vec::new());
    }
    caller.read(pointer, usize::try_from(length).ok()?.min(LONGEST_ADDRESS)).ok()
}

fn family(address: &[u8]) -> Option<c_int> {
    Some(u16::from_ne_bytes(*address.first_chunk()?).into())
}

fn parse(bytes: &[u8]) -> Option<Address> {
    if bytes.is_empty() {
        return Some(Address::Harmless);
    }
    let rest = bytes.get(2..)?;
    let on_network =
        |ip: IpAddr| Some(Address::Network((ip, u16::from_be_bytes(*rest.first_chunk()?)).into()));
    match (family(bytes)?, rest) {
        (AF_INET, _) => on_network((*bytes.get(4..)?.first_chunk::<4>()?).into()),
        (AF_INET6, _) => on_network((*bytes.get(8..)?.first_chunk::<16>()?).into()),
        // The kernel's table spells a zero byte so, too.
        (AF_UNIX, [0, name @ ..]) => {
            Some(Address::Abstract(String::from_utf8_lossy(name).replace('\0', "@")))
        }
        (AF_UNIX, path) => Some(Address::Path(until_nul(path))),
        // Neither a process nor a group is named.
        (AF_NETLINK, [_, _, 0, 0, 0, 0, 0, 0, 0, 0, ..]) => Some(Address::Harmless),
        _ => None,
    }
}

/// Where the kernel sends what is addressed to `ip`.
fn as_destination(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        other => other,
    }
}

/// The address and the inode in a row of `/proc/net/tcp` or its like, if that socket takes new peers.
fn receiver(row: &str, is_tcp: bool) -> Option<(SocketAddr, u64)> {
    let columns: Vec<_> = row.split_whitespace().collect();
    let ((address, port), inode) =
        (columns.get(1)?.split_once(':')?, columns.get(9)?.parse().ok()?);
    // An address is printed as 32-bit words in the processor's byte order.
    let mut bytes = Vec::new();
    for start in (0..address.len()).step_by(8) {
        bytes.extend(u32::from_str_radix(address.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    }
    let ip = match <[u8; 16]>::try_from(&bytes[..]) {
        Ok(wide) => IpAddr::from(wide).to_canonical(),
        Err(_) => IpAddr::from(*bytes.first_chunk::<4>()?),
    };
    let port = u16::from_str_radix(port, 16).ok()?;
    (!is_tcp || columns[3] == LISTENING).then_some(((ip, port).into(), inode))
}
