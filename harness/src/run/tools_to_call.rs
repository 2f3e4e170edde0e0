//! What a run tells before its first call.

use std::sync::Arc;

use mcp_verdict_core::settings::scratch::Service;

use crate::driver::{Pool, Target};
use crate::seal::{Access, Reach};
use crate::suite::{HeldBack, Tool};

/// How many tools a run will call, and why it may.
#[derive(Clone)]
pub struct ToolsToCall {
    pub(crate) called: usize,
    /// How many more it would call if their data were scratch.
    pub(crate) held_back: usize,
    pub(crate) terms: Terms,
}

/// The terms on which a server is called.
#[derive(Clone)]
pub struct Terms {
    pub(crate) access: Access,
    pub(crate) services: Vec<Service>,
    pub(crate) starts_in_project: bool,
    /// Whether `confine = true` is written, and cannot be enforced.
    pub(crate) lacks_confinement: bool,
}

impl Terms {
    /// Whether the server can harm nothing, and has a stand-in for its backend.
    pub fn is_sealed(&self) -> bool {
        self.access == Access::Sealed
    }

    pub(crate) fn of(pool: &Pool) -> Self {
        let world = &pool.world;
        Self {
            access: world.access.clone(),
            services: world.folders.settings.services.clone(),
            starts_in_project: world.reach == Reach::Command && !pool.starts_in_scratch(),
            lacks_confinement: world.reach == Reach::Command && world.lacks_confinement(),
        }
    }
}

impl ToolsToCall {
    /// Each tool comes with whether the user has written a call to it.
    pub(super) fn among<'t>(
        target: &Arc<Target>,
        tools: impl Iterator<Item = (&'t Tool, bool)>,
    ) -> Self {
        let (mut called, mut held_back) = (0, 0);
        for (tool, is_written) in tools {
            match target.held_back(tool) {
                Some(HeldBack::SwitchedOff) => {}
                Some(HeldBack::MayWrite) if !is_written => held_back += 1,
                _ => called += 1,
            }
        }
        Self { called, held_back, terms: Terms::of(&target.pool) }
    }
}
