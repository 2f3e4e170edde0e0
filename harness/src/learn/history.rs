//! The tries of one tool so far, each ranked by how promising it is to go on from.

use super::attempt::Attempt;
use super::diagnosis::Diagnosis;
use super::draft::Draft;
use super::event::Reason;
use super::tool_info::ToolInfo;
use super::weights::{Cost, rank};
use crate::verdict::Grade;

/// A draft that is to be tried.
pub(super) struct Proposal {
    pub(super) draft: Draft,
    pub(super) reason: Reason,
    /// The index in the history of the try that the draft is a change to.
    pub(super) parent: Option<usize>,
}

impl Proposal {
    pub(super) fn new(draft: Draft, reason: Reason) -> Self {
        Self { draft, reason, parent: None }
    }
}

/// A draft that has been tried.
pub(super) struct Tried {
    pub(super) draft: Draft,
    pub(super) attempt: Attempt,
    pub(super) diagnosis: Diagnosis,
    /// A lower rank is more promising.
    pub(super) rank: Cost,
    key: String,
}

#[derive(Default)]
pub(super) struct History {
    pub(super) tries: Vec<Tried>,
}

impl History {
    pub(super) fn record(&mut self, info: &ToolInfo<'_>, proposal: Proposal, attempt: Attempt) {
        let diagnosis = Diagnosis::of(&attempt, &info.slots(&proposal.draft.planned));
        let parent_rank = proposal.parent.map_or(0, |parent| self.tries[parent].rank);
        let rank = parent_rank + self.rank_change(&proposal, &attempt, &diagnosis);
        let key = proposal.draft.key(info);
        self.tries.push(Tried { draft: proposal.draft, attempt, diagnosis, rank, key });
    }

    /// Says whether a change was progress, by the grade if that differs, and otherwise by the error.
    fn rank_change(&self, proposal: &Proposal, attempt: &Attempt, diagnosis: &Diagnosis) -> Cost {
        let parent = proposal.parent.map(|parent| &self.tries[parent]);
        let parent_grade = parent.map_or(Grade::Failed, |parent| parent.attempt.grade);
        if attempt.has_failed_step() {
            return rank::STEP_FAILED;
        } else if attempt.grade > parent_grade {
            return rank::BETTER_GRADE;
        } else if attempt.grade < parent_grade {
            return rank::WORSE_GRADE;
        }
        if self.has_met_error(&diagnosis.signature) {
            return if parent.is_some() { rank::KNOWN_ERROR } else { rank::NO_PARENT };
        }
        match &proposal.reason {
            Reason::AddStep(_) => rank::NEW_ERROR_AFTER_STEP,
            Reason::OtherValue { pointer, .. } if diagnosis.blames(pointer) => {
                rank::NEW_ERROR_ABOUT_CHANGE
            }
            _ => rank::NEW_ERROR_ELSEWHERE,
        }
    }

    /// The grade of the latest try of this draft, or `None` if it has not been tried.
    pub(super) fn grade_of(&self, info: &ToolInfo<'_>, draft: &Draft) -> Option<Grade> {
        let key = draft.key(info);
        self.tries.iter().rfind(|tried| tried.key == key).map(|tried| tried.attempt.grade)
    }

    pub(super) fn has_tried(&self, info: &ToolInfo<'_>, draft: &Draft) -> bool {
        self.grade_of(info, draft).is_some()
    }

    pub(super) fn has_met_error(&self, signature: &[String]) -> bool {
        self.tries.iter().any(|tried| tried.diagnosis.signature == signature)
    }

    /// The try that got furthest. One that reached the tool beats one whose step failed.
    pub(super) fn best(&self) -> Option<&Tried> {
        self.tries.iter().rev().min_by_key(|tried| (tried.attempt.has_failed_step(), tried.rank))
    }
}
