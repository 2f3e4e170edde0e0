//! The one place that works out which tools a run may call.

use mcp_verdict_core::settings::RunSettings;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Access {
    /// The server can harm nothing, so every tool is called.
    Sealed,
    /// The user has said so with `run-destructive`, so every tool is called.
    AllScratch,
    /// Only the tools that are marked read-only are called, and the calls that the user wrote.
    ReadOnly(Unsealed),
}

/// How the server is reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Command,
    InProcess,
    #[cfg_attr(not(feature = "http"), allow(dead_code))]
    Url,
}

/// Why a server is not sealed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Unsealed {
    Url,
    InProcess,
    /// This line of `[scratch]` lets it write to real data.
    Setting(&'static str),
    System(Obstacle),
}

/// What this system lacks.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(dead_code, reason = "each system has only some of these")]
pub(crate) enum Obstacle {
    NoSandbox,
    NoLandlock,
    /// With the kernel's error. Files can be confined all the same.
    NoSeccomp(String),
    /// With what went wrong.
    SelfTest(String),
}

impl Access {
    /// `obstacle` runs the self-test, so it is asked last.
    pub(super) fn of(
        reach: Reach,
        settings: &RunSettings,
        obstacle: impl FnOnce() -> Option<Obstacle>,
    ) -> Self {
        let scratch = &settings.scratch;
        Self::ReadOnly(match reach {
            _ if settings.runs_destructive => return Self::AllScratch,
            Reach::Url => Unsealed::Url,
            Reach::InProcess => Unsealed::InProcess,
            _ if scratch.confine == Some(false) => Unsealed::Setting("confine = false"),
            _ if !scratch.writable.is_empty() => Unsealed::Setting("writable"),
            _ if scratch.folder.is_some() => Unsealed::Setting("folder"),
            Reach::Command => match obstacle() {
                Some(obstacle) => Unsealed::System(obstacle),
                None => return Self::Sealed,
            },
        })
    }

    /// Whether all that the server can change is scratch, so that no call can do harm.
    pub(crate) fn is_harmless(&self) -> bool {
        !matches!(self, Self::ReadOnly(_))
    }
}

#[cfg(test)]
mod tests {
    use mcp_verdict_fuzzer::Settings;

    use super::Access::{AllScratch, ReadOnly, Sealed};
    use super::{Access, Obstacle, Reach, Unsealed};

    #[test]
    fn only_a_command_with_no_opening_on_a_system_that_can_is_sealed() {
        let by_setting = |line| ReadOnly(Unsealed::Setting(line));
        let lacking = ReadOnly(Unsealed::System(Obstacle::NoLandlock));
        for (reach, settings, can_seal, access) in [
            (Reach::Command, "", true, Sealed),
            (Reach::Command, "scratch = { home = true, confine = true }", true, Sealed),
            (Reach::Command, "scratch = { home = false, chdir = false }", true, Sealed),
            (Reach::Command, "scratch.services = ['localhost:1']", true, Sealed),
            (Reach::Command, "", false, lacking),
            (Reach::Command, "scratch.confine = false", true, by_setting("confine = false")),
            (Reach::Command, "scratch.writable = ['a']", true, by_setting("writable")),
            (Reach::Command, "scratch.folder = 'a'", true, by_setting("folder")),
            (Reach::Url, "tools.t.run = true", true, ReadOnly(Unsealed::Url)),
            (Reach::InProcess, "", true, ReadOnly(Unsealed::InProcess)),
            (Reach::Url, "run-destructive = true", true, AllScratch),
            (Reach::Command, "run-destructive = true", false, AllScratch),
        ] {
            let run = Settings::parse(settings).unwrap().run;
            let obstacle = || (!can_seal).then_some(Obstacle::NoLandlock);
            assert_eq!(Access::of(reach, &run, obstacle), access, "{reach:?} {settings}");
        }
    }
}
