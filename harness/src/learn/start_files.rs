//! Sample files for a server that reads its folder only as it starts, as one that builds an index does.

use std::collections::BTreeMap;

use super::draft::Draft;
use super::history::{History, Proposal};
use super::learner::{Learner, Leftovers};
use super::markers::PLANNERS_WORD;
use super::names::{self, Class, Verb};
use super::vocabulary::TEXT_FILES;
use super::{Reason, Stop};
use crate::sync::lock;
use crate::verdict::Grade;

const USUAL_EXTENSIONS: &str = "txt md py js";
const MOST_READERS: usize = 12;

impl Learner<'_> {
    /// If a reading tool has found nothing so far, sees whether it or a listing shows sample files.
    pub(super) fn try_start_files(&mut self) -> Result<(), Stop> {
        let takes_path = |index: &usize| {
            let info = &self.tools[*index].info;
            info.slots(&info.minimal).iter().any(|slot| slot.class == Some(Class::Path))
        };
        let reads = |index: &usize| {
            self.tools[*index].info.purpose.verb == Verb::Read
                && !self.state.reaches_backend(self.tools[*index].info.name())
        };
        let readers: Vec<_> = (0..self.tools.len()).filter(reads).collect();
        let is_wanted = readers.iter().any(|index| {
            self.tools[*index].grade() < Grade::Worked && !self.tools[*index].is_out_of_reach()
        });
        let may_fill = self.driver.target.pool.starts_clean()
            && self.scratch.copied.is_empty()
            && self.state.learned.start_files.is_empty();
        let witnesses: Vec<_> =
            readers.iter().copied().filter(|index| !takes_path(index)).take(MOST_READERS).collect();
        if !is_wanted || !may_fill || witnesses.is_empty() {
            return Ok(());
        }
        let is_named = |words| {
            self.tools.iter().any(|tool| names::has_any(&tool.info.purpose.description, words))
        };
        let kinds = TEXT_FILES.iter().filter(|(extension, words, _)| {
            names::is_among(extension, USUAL_EXTENSIONS) || is_named(words)
        });
        let files = kinds
            .map(|(extension, _, text)| {
                (format!("{PLANNERS_WORD}.{extension}"), (*text).to_owned())
            })
            .collect();
        self.use_start_files(files);
        let mut is_shown = false;
        for index in witnesses {
            let attempt = self.call(
                index,
                &Draft::minimal(&self.tools[index].info),
                &Reason::WithStartFiles,
            )?;
            let is_in_file = |(_, _, text): &(_, _, &str)| {
                text.lines()
                    .any(|line| line.len() > PLANNERS_WORD.len() && attempt.text.contains(line))
            };
            is_shown |= attempt.grade > Grade::Failed
                && (self.state.learned.start_files.keys().any(|name| attempt.text.contains(name))
                    || TEXT_FILES.iter().any(is_in_file));
        }
        if !is_shown {
            self.use_start_files(BTreeMap::new());
            return Ok(());
        }
        for index in readers {
            let tool = &mut self.tools[index];
            (tool.history, tool.is_idle) = (History::default(), Default::default());
            tool.to_recheck = tool
                .working
                .as_ref()
                .map(|working| Proposal::new(working.draft.clone(), Reason::WithStartFiles));
        }
        Ok(())
    }

    fn use_start_files(&mut self, files: BTreeMap<String, String>) {
        lock(&self.driver.target.pool.world.folders.start_files).clone_from(&files);
        self.state.learned.start_files = files;
        self.driver.disconnect();
        self.driver.target.pool.close_idle();
        self.leftovers = Leftovers::None;
    }
}
