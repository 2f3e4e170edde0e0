//! Each test aims only at files, sockets and processes that it has made itself.

use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};
use std::{env, fs, thread};

use mcp_verdict_core::settings::scratch::{ScratchSettings, Service};

use super::Seal;
use crate::seal::{Refusal, Rules};
use crate::unique::unique_word;

/// A write to a file of this name kills the thread that answers the kernel.
pub(crate) const FATAL_FILE: &str = "kills-the-watcher";

pub(super) fn die_if_asked(refusal: Option<&Refusal>) {
    assert!(
        !matches!(refusal, Some(Refusal::Write(path)) if path.ends_with(FATAL_FILE)),
        "as asked"
    );
}

/// A scratch folder, and beside it one that stands for the user's, with a `file`.
struct Folders {
    inside: PathBuf,
    outside: PathBuf,
    services: Vec<Service>,
}

impl Folders {
    fn new() -> Self {
        let root =
            fs::canonicalize(env::temp_dir()).unwrap().join(format!("mcpv-{}", unique_word()));
        let [inside, outside] = ["inside", "outside"].map(|name| root.join(name));
        [&inside, &outside].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        fs::write(outside.join("file"), "mine").unwrap();
        Self { inside, outside, services: Vec::new() }
    }

    fn seal<T: Send>(&self, work: impl FnOnce() -> T + Send) -> (T, Seal) {
        let settings = ScratchSettings { services: self.services.clone(), ..Default::default() };
        let rules = Rules::new(vec![self.inside.clone()], &settings, true).unwrap();
        Seal::around(&rules, || Ok(work())).unwrap()
    }

    /// Whether `work` succeeds, and what it is refused.
    fn attempt<T>(&self, work: impl FnOnce() -> std::io::Result<T> + Send) -> (bool, Vec<Refusal>) {
        let (has_succeeded, seal) = self.seal(|| work().is_ok());
        (has_succeeded, seal.take_refusals())
    }

    /// Whether a shell's line succeeds. `$0` is the user's folder.
    fn shell(&self, line: &str) -> (bool, Seal) {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", line]).arg(&self.outside).current_dir(&self.inside).process_group(0);
        self.seal(|| shell.output().unwrap().status.success())
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        fs::remove_dir_all(self.inside.parent().unwrap()).unwrap();
    }
}

#[test]
fn only_a_program_outside_can_be_made_executable() {
    let folders = Folders::new();
    fs::write(folders.outside.join("program"), "\x7fELF").unwrap();
    for (line, is_allowed) in [
        ("chmod +x $0/file", false),
        ("chmod 777 $0/program", false),
        ("chmod +x $0/program", true),
        ("chmod -x $0/program", false),
    ] {
        assert_eq!(folders.shell(line).0, is_allowed, "{line}");
    }
}

fn to_port(port: u16) -> Vec<Refusal> {
    vec![Refusal::Connection(Service::Network { host: "127.0.0.1".to_owned(), port })]
}

#[test]
fn the_self_test_passes() {
    assert_eq!(super::self_test(), Ok(()));
}

#[test]
fn no_change_to_a_file_outside_goes_through_and_each_is_named() {
    let folders = Folders::new();
    let file = folders.outside.join("file");
    let state = || {
        let metadata = fs::metadata(&file).unwrap();
        let entries = fs::read_dir(&folders.outside).unwrap().count();
        (fs::read(&file).unwrap(), metadata.permissions(), metadata.modified().unwrap(), entries)
    };
    let before = state();
    symlink(&file, folders.inside.join("link")).unwrap();
    for (line, named) in [
        ("echo a >> $0/file", "file"),
        ("echo a > link", "file"),
        ("echo a > ../outside/new", "new"),
        ("mkdir -p $0/new/deeper", "new"),
        ("rm $0/file", "file"),
        ("mv $0/file $0/other", "file"),
        ("ln -s a $0/new", "new"),
        ("truncate -s 0 $0/file", "file"),
        ("chmod 000 $0/file", "file"),
        ("chmod 000 link", "file"),
        ("chmod 000 /proc/self/fd/3 3< $0/file", "file"),
        ("touch -c -d 2001-01-01 $0/file", "file"),
    ] {
        let (has_succeeded, seal) = folders.shell(line);
        let wanted = vec![Refusal::Write(folders.outside.join(named))];
        assert_eq!((has_succeeded, seal.take_refusals()), (false, wanted), "{line}");
    }
    let opened = fs::File::open(&file).unwrap();
    assert!(!folders.attempt(|| opened.set_permissions(PermissionsExt::from_mode(0o000))).0);
    assert!(!folders.attempt(|| opened.set_modified(SystemTime::UNIX_EPOCH)).0);
    assert!(!folders.shell("ln $0/file own && chmod 000 own").0);
    assert_eq!(state(), before);
}

#[test]
fn the_scratch_folder_and_the_usual_devices_take_any_change() {
    let line = "mkdir -p $PWD/a/b && cp -p $0/file a/b && mv a/b/file c && chmod 600 c && touch -d 2001-01-01 c . \
                && ln -s $0/file link && touch -h link && rm -r a link && echo a > /dev/null && echo a > /dev/stderr";
    let (has_succeeded, seal) = Folders::new().shell(line);
    assert_eq!((has_succeeded, seal.take_refusals()), (true, vec![]));
}

#[test]
fn shared_memory_is_the_servers_only_if_it_made_it_and_then_does_not_outlive_it() {
    let [mine, its] = [(); 2].map(|()| PathBuf::from(format!("/dev/shm/mcpv-{}", unique_word())));
    fs::write(&mine, "mine").unwrap();
    let folders = Folders::new();
    let harm =
        [folders.attempt(|| fs::write(&mine, "a")).0, folders.attempt(|| fs::remove_file(&mine)).0];
    fs::remove_file(&mine).unwrap();
    assert_eq!(harm, [false; 2]);
    assert!(folders.attempt(|| fs::write(&its, "a").and_then(|()| fs::write(&its, "b"))).0);
    assert!(!its.exists());
}

#[test]
fn a_socket_is_reached_only_if_it_is_a_service() {
    let mut folders = Folders::new();
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let [tcp_port, udp_port] =
        [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().port());
    let (path, name) = (folders.outside.join("socket"), unique_word());
    let address = SocketAddr::from_abstract_name(&name).unwrap();
    let _unix = (UnixDatagram::bind(&path).unwrap(), UnixListener::bind_addr(&address).unwrap());
    symlink(&path, folders.inside.join("link")).unwrap();
    let attempts = |folders: &Folders| {
        [
            folders.attempt(|| TcpStream::connect(("0.0.0.0", tcp_port))),
            folders
                .attempt(|| UdpSocket::bind("127.0.0.1:0")?.send_to(b"a", ("127.0.0.1", udp_port))),
            folders.attempt(|| UnixDatagram::unbound()?.send_to(b"a", folders.inside.join("link"))),
            folders.attempt(|| UnixStream::connect_addr(&address)),
        ]
    };
    let on_unix = [Service::Socket(path.clone()), Service::AbstractSocket(name.clone())];
    let [by_path, by_name] = on_unix.clone().map(|service| vec![Refusal::Connection(service)]);
    assert_eq!(
        attempts(&folders),
        [to_port(tcp_port), to_port(udp_port), by_path, by_name].map(|refused| (false, refused))
    );

    let on_network =
        [tcp_port, udp_port].map(|port| Service::Network { host: "localhost".to_owned(), port });
    folders.services = [on_network, on_unix].concat();
    assert_eq!(attempts(&folders), [const { (true, Vec::new()) }; 4]);
}

#[test]
fn its_own_sockets_are_reached_and_a_wait_for_one_is_no_refusal() {
    let folders = Folders::new();
    let own = || {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
        let _listener = TcpListener::bind(("0.0.0.0", port))?;
        TcpStream::connect(("127.0.0.1", port))?;
        let [one, other] = [UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?];
        one.send_to(b"a", other.local_addr()?)?;
        let address = SocketAddr::from_abstract_name(unique_word())?;
        let _named = UnixListener::bind_addr(&address)?;
        let _first = UnixStream::connect_addr(&address)?;
        UnixStream::connect_addr(&address)
    };
    assert_eq!(folders.attempt(own), (true, vec![]));
}

#[test]
fn a_port_of_its_own_does_not_open_the_same_port_at_another_address() {
    let users = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = users.local_addr().unwrap().port();
    let attempt = Folders::new().attempt(|| {
        let _own = TcpListener::bind(("127.0.0.2", port))?;
        TcpStream::connect(("127.0.0.1", port))
    });
    assert_eq!(attempt, (false, to_port(port)));
}

#[test]
fn signals_go_only_to_its_own_processes_and_a_daemon_ends_with_it() {
    let folders = Folders::new();
    let mut users = Command::new("sleep").arg("60").process_group(0).spawn().unwrap();
    let id = users.id().cast_signed();
    for (line, target) in [
        (format!("kill {id}"), id),
        (format!("kill -s TERM -- -{id}"), -id),
        (format!("renice -n 5 -p {id}"), id),
    ] {
        let (has_succeeded, seal) = folders.shell(&line);
        assert_eq!(
            (has_succeeded, seal.take_refusals()),
            (false, vec![Refusal::Process(target)]),
            "{line}"
        );
    }
    assert!(folders.shell(&format!("kill -0 {id}")).0 && users.try_wait().unwrap().is_none());
    users.kill().and_then(|()| users.wait()).unwrap();

    let daemon = "(setsid sh -c 'echo $$ > pid; exec sleep 60' > /dev/null 2>&1 &); until [ -s pid ]; do sleep 0.01; done";
    assert!(folders.shell(&format!("{daemon}; kill $(cat pid) && rm pid")).0);
    let (_, seal) = folders.shell(daemon);
    let status =
        format!("/proc/{}/status", fs::read_to_string(folders.inside.join("pid")).unwrap().trim());
    let is_alive = || fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie"));
    assert!(is_alive());
    drop(seal);
    assert!((0..1000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        !is_alive()
    }));
}

#[test]
fn once_the_watcher_has_died_nothing_that_it_would_have_seen_goes_through() {
    let folders = Folders::new();
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let (outcomes, seal) = folders.seal(|| {
        let fatal = fs::write(folders.outside.join(FATAL_FILE), "");
        [fatal.is_ok(), TcpStream::connect(service.local_addr().unwrap()).is_ok()]
    });
    assert_eq!((outcomes, seal.is_broken()), ([false; 2], true));
}
