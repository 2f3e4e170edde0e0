//! The cases that are about a call as a whole.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::cursor::{Demand, Edit, Start};
use super::{CaseDraft, Walker};
use crate::budget::NoValue;
use crate::schema::NodeId;
use crate::solve::Fact;
use crate::{Kind, Verdict};

/// How many levels of optional properties `valid-full` fills, with the fallbacks for huge schemas.
const FULL_DEPTHS: [u8; 3] = [8, 3, 1];

impl Walker<'_> {
    pub(super) fn whole_calls(&mut self, root: NodeId) {
        let minimal = self.current_call();
        let mut filled = |depth, variant| {
            self.cursor.find_from(Start::Fresh(variant), &[Fact::Full(depth)], Demand::Valid)
        };
        let deepest = FULL_DEPTHS
            .into_iter()
            .find_map(|depth| Some((Ok(filled(depth, 0).ok()?), filled(depth, 1))));
        let (full, other_full) =
            deepest.unwrap_or((Err(NoValue::TooMuchWork), Err(NoValue::TooMuchWork)));
        let mut text = |edit: &Result<Edit, NoValue>| {
            self.cursor.text_after(&mut edit.clone().ok()?).map(Arc::<str>::from)
        };
        let full_text = text(&full).unwrap_or_else(|| Arc::clone(&minimal));
        let other_text = text(&other_full);
        self.solver.budget.top_up();

        if let Some(draft) = self.draft(
            Kind::ValidMinimal,
            Verdict::Accept,
            String::new(),
            "has only what is required",
        ) {
            self.record_current(CaseDraft {
                controls: Some(vec![Arc::clone(&full_text)]),
                ..draft
            });
        }
        if let Some(draft) = self.draft(
            Kind::ValidFull,
            Verdict::Accept,
            String::new(),
            "has every property that fits",
        ) {
            let controls = [Arc::clone(&minimal)].into_iter().chain(other_text).collect();
            self.record(CaseDraft { controls: Some(controls), ..draft }, full);
        }
        self.no_arguments_cases(root, [full_text, minimal]);
    }

    fn no_arguments_cases(&mut self, root: NodeId, controls_if_valid: [Arc<str>; 2]) {
        let empty = Value::Object(Map::new());
        let accepted = self.cursor.first_of([empty.clone()], Demand::Valid);
        let is_valid = accepted.is_ok();
        let expected = if is_valid { Verdict::Accept } else { Verdict::Reject };
        let checked = accepted.or_else(|_| self.cursor.first_of([empty], Demand::Invalid));
        let schema_path =
            if self.schema.nodes[root].required().next().is_some() { "/required" } else { "" };
        for ((path, what), control) in
            [("empty", "is empty"), ("omitted", "is left out")].into_iter().zip(controls_if_valid)
        {
            let Some(draft) = self.draft(Kind::NoArguments, expected, schema_path.to_owned(), what)
            else {
                return;
            };
            let draft = CaseDraft {
                path: path.to_owned(),
                controls: is_valid.then(|| vec![control]),
                ..draft
            };
            if path == "omitted" && checked.is_ok() {
                self.add(draft, None);
            } else {
                self.record(draft, checked.clone());
            }
        }
    }
}
