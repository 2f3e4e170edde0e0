//! The seal on macOS: a profile for `sandbox-exec`.
//!
//! A profile cannot tell the server's own ports from the user's, so a helper has to use a Unix socket. It
//! knows no host but `localhost`, so for any other service it opens that port on every host.

use std::ffi::OsString;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use super::rules::Services;
use super::{Obstacle, Rules};
use crate::unique::unique_word;

/// Not from `PATH`, where a project could have another.
const PROGRAM: &str = "/usr/bin/sandbox-exec";
/// Of two rules that fit, the later wins.
const FILES: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (regex #"^/dev/fd/") (regex #"^/dev/ttys[0-9]+$"))
"#;
/// Other apps and the preferences daemon would act for the server, outside the sandbox.
const THE_REST: &str = "(deny network-outbound)
(deny signal)
(allow signal (target same-sandbox))
(deny appleevent-send lsopen user-preference-write)
";
const RESOLVER: &str = "/private/var/run/mDNSResponder";
/// It exits with 0 only if it could write to `$0`, and could neither write to `$1` nor connect to port `$2`.
const SELF_TEST: &str = r#"echo > "$0" && ! (echo > "$1") && ! (echo > "/dev/tcp/127.0.0.1/$2")"#;

/// The words that go before the server's command. Paths are parameters, so that none is read as a rule.
pub(crate) fn wrapper(rules: &Rules) -> Vec<OsString> {
    let (mut words, mut profile) = (vec![OsString::from(PROGRAM)], FILES.to_owned());
    let mut parameter = |path: &Path| {
        let name = format!("PATH_{}", words.len());
        let mut definition = OsString::from(format!("-D{name}="));
        definition.push(path);
        words.push(definition);
        format!("(param \"{name}\")")
    };
    let folders: Vec<_> = rules.writable.iter().map(|folder| parameter(folder)).collect();
    for folder in &folders {
        profile += &format!("(allow file-write* (subpath {folder}))\n");
    }
    if let Some(services) = &rules.services {
        let resolver = services.needs_name_lookup.then(|| PathBuf::from(RESOLVER));
        let own = folders.iter().map(|folder| format!("unix-socket (subpath {folder})"));
        let sockets = (services.sockets.iter().chain(&resolver))
            .map(|socket| format!("unix-socket (path-literal {})", parameter(socket)));
        let ports = services.addresses.iter().map(|address| {
            let host = if address.ip().is_loopback() { "localhost" } else { "*" };
            format!("ip \"{host}:{}\"", address.port())
        });
        profile += THE_REST;
        for remote in own.chain(sockets).chain(ports) {
            profile += &format!("(allow network-outbound (remote {remote}))\n");
        }
    }
    words.extend(["-p".into(), profile.into(), "--".into()]);
    words
}

pub(crate) fn self_test() -> Result<(), Obstacle> {
    let folder = env::temp_dir().join(format!("mcpv-{}", unique_word()));
    let has_held = try_in(&folder);
    let _ = fs::remove_dir_all(&folder);
    match has_held {
        Ok(true) => Ok(()),
        Ok(false) => Err(Obstacle::SelfTest("sandbox-exec did not apply the rules".to_owned())),
        Err(error) => Err(Obstacle::SelfTest(error.to_string())),
    }
}

/// The profile has every kind of rule, so one that this macOS does not know fails here and not later.
fn try_in(folder: &Path) -> io::Result<bool> {
    fs::create_dir_all(folder.join("inside"))?;
    let (folder, listener) = (fs::canonicalize(folder)?, TcpListener::bind("127.0.0.1:0")?);
    let services = Services {
        addresses: vec![([127, 0, 0, 1], 1).into(), ([192, 0, 2, 1], 2).into()],
        needs_name_lookup: true,
        ..Services::default()
    };
    let words = wrapper(&Rules { writable: vec![folder.join("inside")], services: Some(services) });
    let mut shell = Command::new(&words[0]);
    shell.args(&words[1..]).args(["/bin/bash", "-c", SELF_TEST]);
    shell.args([folder.join("inside/file"), folder.join("file")]);
    shell.arg(listener.local_addr()?.port().to_string());
    Ok(shell.stdin(Stdio::null()).output()?.status.success())
}

#[cfg(test)]
mod tests {
    use super::{Rules, Services};

    #[test]
    fn a_path_is_never_part_of_the_profile_and_only_a_sealed_server_loses_the_network() {
        let services = Services {
            addresses: vec![([127, 0, 0, 1], 5432).into()],
            sockets: vec!["/run/db.sock".into()],
            ..Services::default()
        };
        let words = |services| {
            let words = super::wrapper(&Rules { writable: vec!["/a\") (b".into()], services });
            words.into_iter().map(|word| word.into_string().unwrap()).collect::<Vec<_>>()
        };
        let sealed = words(Some(services));
        assert_eq!(sealed[1..4], ["-DPATH_1=/a\") (b", "-DPATH_2=/run/db.sock", "-p"]);
        let allowed: Vec<_> = sealed[4]
            .lines()
            .skip_while(|line| *line != "(deny network-outbound)")
            .skip(4)
            .collect();
        assert_eq!(
            allowed,
            [
                r#"(allow network-outbound (remote unix-socket (subpath (param "PATH_1"))))"#,
                r#"(allow network-outbound (remote unix-socket (path-literal (param "PATH_2"))))"#,
                r#"(allow network-outbound (remote ip "localhost:5432"))"#,
            ]
        );
        assert!(words(None)[3].ends_with("(allow file-write* (subpath (param \"PATH_1\")))\n"));
    }
}
