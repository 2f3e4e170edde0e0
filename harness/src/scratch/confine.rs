//! Having the kernel refuse a server's writes outside its scratch folder.

#[cfg(target_os = "linux")]
pub(crate) use self::landlocked::{can_confine, confined};

#[cfg(target_os = "linux")]
mod landlocked {
    use std::panic::resume_unwind;
    use std::path::{Path, PathBuf};
    use std::sync::LazyLock;
    use std::{io, thread};

    use landlock::{
        ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
        RulesetCreatedAttr, RulesetError, path_beneath_rules,
    };

    /// Earlier versions let a server truncate any file, or do not let it rename across folders.
    const VERSION: ABI = ABI::V3;
    /// Programs write to these as a matter of course, and some fail in silence if they cannot.
    const DEVICES: [&str; 7] =
        ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/shm", "/dev/ptmx", "/dev/pts"];

    fn ruleset() -> Result<RulesetCreated, RulesetError> {
        let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        strict.handle_access(AccessFs::from_write(VERSION))?.create()
    }

    pub(crate) fn can_confine() -> bool {
        static ANSWER: LazyLock<bool> = LazyLock::new(|| ruleset().is_ok());
        *ANSWER
    }

    /// Runs `start` so that the processes which it starts can write only to `writable`.
    ///
    /// Landlock binds a thread and its children for good, so `start` gets a thread of its own.
    pub(crate) fn confined<T: Send>(
        writable: &[PathBuf],
        start: impl FnOnce() -> io::Result<T> + Send,
    ) -> io::Result<T> {
        let restrict = || {
            let paths = writable.iter().map(PathBuf::as_path).chain(DEVICES.map(Path::new));
            ruleset()?
                .add_rules(path_beneath_rules(paths, AccessFs::from_write(VERSION)))?
                .restrict_self()
        };
        let joined = thread::scope(|scope| {
            scope.spawn(|| restrict().map_err(io::Error::other).and_then(|_| start())).join()
        });
        joined.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn can_confine() -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn confined<T>(
    _: &[std::path::PathBuf],
    _: impl FnOnce() -> std::io::Result<T>,
) -> std::io::Result<T> {
    Err(std::io::ErrorKind::Unsupported.into())
}
