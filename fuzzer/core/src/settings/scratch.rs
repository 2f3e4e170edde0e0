//! The table `[scratch]`: where the server lives, and what it may reach.

use std::fmt;
use std::net::Ipv6Addr;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fields::{expect, flag, string, strings, table, unknown_key};
use crate::{Error, text};

const KEYS: [&str; 8] =
    ["services", "copy", "fresh", "home", "chdir", "confine", "writable", "folder"];

#[derive(Debug, Clone, Default)]
pub struct ScratchSettings {
    /// What a sealed server may connect to.
    pub services: Vec<Service>,
    /// The folder that the scratch folder is filled from.
    pub copy: Option<PathBuf>,
    /// Whether each call gets a new one, rather than each connection.
    pub is_fresh_for_calls: bool,
    /// Whether the server has the user's home, and not the scratch folder.
    pub keeps_home: bool,
    /// Whether the server starts in the scratch folder, if that is written.
    pub chdir: Option<bool>,
    /// Whether the kernel refuses the server's writes elsewhere, if that is written.
    pub confine: Option<bool>,
    /// What a confined server may write to as well.
    pub writable: Vec<PathBuf>,
    /// The user's own folder, in the place of a temporary one.
    pub folder: Option<PathBuf>,
}

/// Something outside the seal that holds only scratch data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Service {
    Network {
        host: String,
        port: u16,
    },
    Socket(PathBuf),
    /// A Unix socket in Linux's abstract namespace, less the `@`.
    AbstractSocket(String),
}

impl ScratchSettings {
    pub(super) fn read(entry: &Value) -> Result<Self, Error> {
        let mut scratch = Self::default();
        for (key, value) in table("scratch", entry)? {
            let path = format!("scratch.{key}");
            match key.as_str() {
                "services" => {
                    let services = strings(&path, value)?.into_iter().map(Service::parse);
                    scratch.services = services.collect::<Result<_, _>>()?
                }
                "copy" => scratch.copy = Some(string(&path, value)?.into()),
                "folder" => scratch.folder = Some(string(&path, value)?.into()),
                "home" => scratch.keeps_home = !flag(&path, value)?,
                "chdir" => scratch.chdir = Some(flag(&path, value)?),
                "confine" => scratch.confine = Some(flag(&path, value)?),
                "writable" => {
                    scratch.writable = strings(&path, value)?.into_iter().map(Into::into).collect()
                }
                "fresh" => {
                    let fresh =
                        value.as_str().filter(|fresh| ["call", "connection"].contains(fresh));
                    scratch.is_fresh_for_calls =
                        expect(&path, "\"call\" or \"connection\"", fresh)? == "call";
                }
                _ => return Err(unknown_key("[scratch]", key, &KEYS)),
            }
        }
        Ok(scratch)
    }

    /// Has each path count from the folder of the settings, or with a `~` from the user's home.
    pub(crate) fn anchor_paths(&mut self, folder: &Path) {
        let sockets = self.services.iter_mut().filter_map(|service| match service {
            Service::Socket(path) => Some(path),
            _ => None,
        });
        for path in sockets.chain(&mut self.writable).chain(&mut self.copy).chain(&mut self.folder)
        {
            *path = match (path.strip_prefix("~"), std::env::home_dir()) {
                (Ok(below), Some(home)) => home.join(below),
                _ => folder.join(&path),
            };
        }
    }
}

impl Service {
    fn parse(entry: &str) -> Result<Self, Error> {
        let service = match entry.strip_prefix('@') {
            Some(name) => (!name.is_empty()).then(|| Self::AbstractSocket(name.to_owned())),
            None if entry.starts_with(['/', '.', '~']) => {
                (!entry.ends_with('/') && entry.contains('/')).then(|| Self::Socket(entry.into()))
            }
            None => Self::on_network(entry),
        };
        // A URL may have a password in it.
        let shown = match entry.split_once("://").zip(entry.rsplit_once('@')) {
            Some(((scheme, _), (_, host))) => format!("{scheme}://…@{host}"),
            None => entry.to_owned(),
        };
        service.ok_or_else(|| {
            Error::new(format!(
                "in `scratch.services`: `{}` is neither a host with a port, such as \"localhost:5432\", \
                 nor the path of a socket, such as \"/run/db.sock\" or \"./db.sock\"",
                text::excerpt(&shown, 200)
            ))
        })
    }

    fn on_network(entry: &str) -> Option<Self> {
        let (host, port) = entry.rsplit_once(':')?;
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
        let host = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(address) => address.parse::<Ipv6Addr>().is_ok().then_some(address),
            None => (!host.is_empty() && host.bytes().all(is_in_name)).then_some(host),
        };
        let port = port.parse().ok().filter(|port| *port > 0)?;
        Some(Self::Network { host: host?.to_owned(), port })
    }
}

/// As `services` spells it.
impl fmt::Display for Service {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Network { host, port } if host.contains(':') => write!(out, "[{host}]:{port}"),
            Self::Network { host, port } => write!(out, "{host}:{port}"),
            Self::Socket(path) => path.display().fmt(out),
            Self::AbstractSocket(name) => write!(out, "@{name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Service;

    #[test]
    fn a_service_is_spelled_as_it_was_read() {
        for entry in ["localhost:5432", "db_1.lan:1", "[::1]:6379", "/run/a.sock", "./a", "@a"] {
            assert_eq!(Service::parse(entry).unwrap().to_string(), entry);
        }
    }

    #[test]
    fn a_bad_entry_is_named_without_its_password() {
        let bad =
            ["", "localhost", "5432", ":1", "a:0", "a:65536", "a:*", "*:1", "::1:80", "/run/", "@"];
        for entry in bad.into_iter().chain(["postgres://db:5432", "db:5432/shop", "a b:1"]) {
            let error = Service::parse(entry).unwrap_err().to_string();
            assert!(error.contains(&format!("`{entry}`")), "{error}");
        }
        let error = Service::parse("postgres://ada:hunter2@db:5432").unwrap_err().to_string();
        assert!(error.contains("`postgres://…@db:5432`"), "{error}");
    }
}
