//! All that the settings say about where a server lives, worked out once for a run.

use std::sync::atomic::{AtomicBool, Ordering};

use mcp_verdict_core::settings::RunSettings;

use super::{Access, BadEntry, Obstacle, Reach, Rules, obstacle};
use crate::scratch::{Bounds, Scratch, ScratchFolders, Start};

pub(crate) struct World {
    pub(crate) access: Access,
    pub(crate) reach: Reach,
    pub(crate) folders: ScratchFolders,
    pub(crate) bounds: Bounds,
    /// Whether a command that has been started names data outside the project.
    names_outside_data: AtomicBool,
}

impl World {
    pub(crate) fn new(reach: Reach, settings: &RunSettings) -> Self {
        let access = Access::of(reach, settings, || obstacle().cloned());
        let is_wanted = settings.scratch.confine.unwrap_or(access != Access::AllScratch);
        let is_possible = || matches!(obstacle(), None | Some(Obstacle::NoSeccomp(_)));
        let bounds = match access {
            Access::Sealed => Bounds::Sealed,
            _ if reach == Reach::Command && is_wanted && is_possible() => Bounds::Confined,
            _ => Bounds::None,
        };
        Self {
            bounds,
            access,
            reach,
            folders: ScratchFolders::new(settings),
            names_outside_data: AtomicBool::new(false),
        }
    }

    /// For one start of the server. `None` if nothing binds it.
    pub(crate) fn rules(&self, scratch: &Scratch) -> Result<Option<Rules>, BadEntry> {
        let is_sealed = self.access == Access::Sealed;
        let backend = scratch.backend().map(|backend| backend.address);
        let rules = || {
            Rules::new(scratch.own_folders(), &self.folders.settings, is_sealed)
                .map(|rules| rules.reaching(backend))
        };
        (self.bounds != Bounds::None).then(rules).transpose()
    }

    /// Whether `confine = true` is written, and cannot be enforced.
    pub(crate) fn lacks_confinement(&self) -> bool {
        self.folders.settings.confine == Some(true) && self.bounds == Bounds::None
    }

    /// Whether the server may be refused something, and the system would not tell us.
    pub(crate) fn hides_refusals(&self) -> bool {
        self.bounds != Bounds::None && (cfg!(not(target_os = "linux")) || obstacle().is_some())
    }

    /// The ways of starting the server, in the order in which they are tried.
    ///
    /// With `run-destructive`, only the user's word puts it into the project's folder: its tools would work on
    /// the files there, and it could find a real database in a `.env`.
    pub(crate) fn starts(&self) -> &'static [Start] {
        match self.folders.settings.chdir {
            Some(false) => &[Start::InProject],
            None if self.access != Access::AllScratch => {
                &[Start::InScratch, Start::WithNamedFiles, Start::InProject]
            }
            _ => &[Start::InScratch, Start::WithNamedFiles],
        }
    }

    /// Whether data can outlive a server, as in a database. With no service, a sealed one has nowhere to keep it.
    pub(crate) fn may_keep_data(&self) -> bool {
        self.access != Access::Sealed || !self.folders.settings.services.is_empty()
    }

    pub(crate) fn note_outside_data(&self) {
        self.names_outside_data.store(true, Ordering::Relaxed);
    }

    /// Whether replies may hold somebody's real data, which no committed file is to get. It is known once the
    /// server has been started.
    pub(crate) fn has_private_data(&self) -> bool {
        match self.access {
            Access::Sealed => self.names_outside_data.load(Ordering::Relaxed),
            Access::AllScratch => false,
            Access::ReadOnly(_) => true,
        }
    }
}
