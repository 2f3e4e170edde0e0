//! The committed `tools.json` and `verdict.plan`: checking them, and writing them on request.

mod change;
mod plan_file;

use std::path::{Path, PathBuf};
use std::{fs, io, process};

use mcp_verdict_fuzzer::internal::{self, Diff};

use self::plan_file::Comparison;
use crate::outcome::{Outcome, Status};
use crate::pool::Pool;
use crate::remedy::Remedy;
use crate::table::Tool;

pub(crate) const TOOLS_LIST: &str = "snapshot::tools_list";
pub(crate) const PLAN: &str = "snapshot::plan";
/// A `verdict.toml` with every setting commented out.
pub const SETTINGS_TEMPLATE: &str = include_str!("verdict.template.toml");

#[derive(Clone)]
pub(crate) struct Snapshots {
    pub(crate) tools_path: PathBuf,
}

impl Snapshots {
    fn plan_path(&self) -> PathBuf {
        self.tools_path.with_file_name("verdict.plan")
    }

    pub(crate) fn check_tools(&self, pool: &Pool) -> Outcome {
        let saved = match internal::read_tools(&self.tools_path) {
            Ok(saved) => saved,
            Err(error) => return Outcome::failed(error.to_string(), Remedy::Overwrite),
        };
        let mut lease = pool.lease();
        match lease
            .check_startup()
            .and_then(|()| lease.list_tools())
            .map(|live| Diff::new(&saved, &live))
        {
            Ok(diff) if diff.is_empty() => Outcome::passed(),
            Ok(diff) => {
                let headline = format!(
                    "the server's tools differ from {}\n\n{}",
                    self.tools_path.display(),
                    pool.secrets.hide(&diff.to_string())
                );
                Outcome::failed(headline, Remedy::Overwrite)
            }
            Err(breakage) => breakage.into(),
        }
    }

    pub(crate) fn check_plan(&self, tools: &[Tool]) -> Outcome {
        let path = self.plan_path();
        let headline = match self.compare_plan(&plan_file::render(tools)) {
            Ok(Comparison::Same) => return Outcome::passed(),
            Ok(Comparison::Outdated) => {
                let reason = "an older mcp-verdict wrote verdict.plan; update it with `MCP_VERDICT=overwrite cargo test`";
                return Outcome::new(Status::Ignored, reason, Some(Remedy::Upgrade));
            }
            Ok(Comparison::Differs(lines)) => {
                format!("the plan differs from {}\n\n{lines}\n", path.display())
            }
            Err(cause) => format!("{}: {cause}", path.display()),
        };
        Outcome::failed(headline, Remedy::Overwrite)
    }

    pub(crate) fn is_plan_outdated(&self) -> bool {
        self.compare_plan("") == Ok(Comparison::Outdated)
    }

    fn compare_plan(&self, current: &str) -> Result<Comparison, String> {
        let bytes = fs::read(self.plan_path()).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => "the file does not exist".to_owned(),
            _ => error.to_string(),
        })?;
        plan_file::compare(
            &internal::decode_any_size(&bytes).map_err(|error| error.to_string())?,
            current,
        )
    }

    /// Writes the files that do not say the same already, so that cargo sees no needless change.
    pub(crate) fn overwrite(
        &self,
        live: &mcp_verdict_fuzzer::Tools,
        table: &[Tool],
    ) -> Result<(), String> {
        if internal::read_tools(&self.tools_path).ok().as_ref() != Some(live) {
            write_atomically(&self.tools_path, live.to_json())?;
        }
        let plan = plan_file::render(table);
        if self.compare_plan(&plan) != Ok(Comparison::Same) {
            write_atomically(&self.plan_path(), &plan)?;
        }
        let settings_path = internal::settings_path(&self.tools_path);
        if settings_path.exists() {
            Ok(())
        } else {
            write_atomically(&settings_path, SETTINGS_TEMPLATE)
        }
    }
}

/// Replaces the file in one step, so that a crash leaves the old one or the new one, whole.
pub fn write_atomically(path: &Path, text: impl AsRef<[u8]>) -> Result<(), String> {
    let write = || {
        // Renaming would replace a link or a device such as /dev/stdout rather than write to it.
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return fs::write(path, &text);
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let draft = target.with_extension(format!("{}.tmp", process::id()));
        let written = fs::write(&draft, &text)
            .and_then(|()| {
                existing
                    .map_or(Ok(()), |existing| fs::set_permissions(&draft, existing.permissions()))
            })
            .and_then(|()| fs::rename(&draft, &target));
        written.inspect_err(|_| drop(fs::remove_file(&draft)))
    };
    write().map_err(|error| format!("cannot write {}: {error}", path.display()))
}
