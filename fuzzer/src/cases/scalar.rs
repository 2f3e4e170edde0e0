//! The cases for types, enums, bounds and text.

use std::slice;

use serde_json::{Value, json};

use super::cursor::{Demand, Start};
use super::{CaseDraft, Walker, name};
use crate::budget::NoValue;
use crate::number::Number;
use crate::pattern::Pattern;
use crate::schema::{Bound, Measure, NodeId, Rule, RuleId, Side, Types};
use crate::solve::Fact;
use crate::{Kind, Verdict, format, json, limits, text};

/// From this number on, a 32-bit float cannot hold `n + 0.5`.
const SINGLE_PRECISION: f64 = 8_388_608.0;

/// Values of each type that no SDK converts to another, as some do with `"5"`, `1` and `true`.
fn wrong_typed_values() -> impl Iterator<Item = Value> {
    let makers: [fn() -> Value; 5] =
        [|| json!("five"), || json!(42), || json!({"five": 5}), || json!(["five"]), || json!(true)];
    makers.into_iter().map(|make| make())
}

impl Walker<'_> {
    /// A draft whose name leaves out the branch, since such a case is about the union as a whole.
    pub(super) fn unbranched_draft(
        &self,
        kind: Kind,
        schema_path: String,
        what: &str,
    ) -> Option<CaseDraft> {
        let mut draft = self.draft(kind, Verdict::Reject, schema_path, what)?;
        draft.path.truncate(self.place.unbranched);
        Some(draft)
    }

    pub(super) fn type_cases(&mut self, id: RuleId, types: Types) {
        // The protocol, not the tool, makes the arguments an object.
        if self.cursor.depth() == 0 {
            return;
        }
        if types.or(Types::NULL) != Types::ALL
            && let Some(draft) = self.unbranched_draft(
                Kind::WrongType,
                self.schema.pointer(id),
                "has the wrong type",
            )
        {
            // pydantic accepts 42 for a date or a duration, so a number is not sent as the wrong type there.
            let is_time = matches!(
                self.schema.nodes[id.node].format,
                Some("date" | "date-time" | "time" | "duration")
            );
            let wrong_typed_values = || {
                wrong_typed_values().filter(|value| {
                    !(types.meets(Types::of(value)) || is_time && value.is_number())
                })
            };
            // A property's null and an integer's fraction have cases of their own.
            let null = if self.cursor.is_at_item() { Types::NONE } else { Types::NULL };
            let fraction = if types.meets(Types::INTEGER) { Types::FRACTION } else { Types::NONE };
            let wrong = types.or(null).or(fraction).complement();
            let edit =
                self.cursor.first_of(wrong_typed_values().take(1), Demand::BreaksOnly(id)).or_else(|_| {
                    // Beside an `enum`, only a member can break the type alone.
                    let rules_out = |rule: &Rule<'_>| {
                        matches!(rule, Rule::Among(members) if !Types::of_all(members).meets(wrong))
                    };
                    if self.schema.nodes[id.node].rules().any(rules_out) {
                        return Err(NoValue::Impossible);
                    }
                    self.cursor
                        .first_of(wrong_typed_values().skip(1), Demand::BreaksOnly(id))
                        .or_else(|_| self.cursor.find(&[Fact::Breaks(id), Fact::Is(wrong)], Demand::BreaksOnly(id)))
                });
            let edit = edit.or_else(|why| self.break_with_others(id, why, wrong_typed_values()));
            self.record(draft, edit);
        }
        if types.and(Types::NUMBER) == Types::INTEGER
            && let Some(draft) =
                self.unbranched_draft(Kind::Fraction, self.schema.pointer(id), "is a fraction")
        {
            let edit = self
                .cursor
                .find(&[Fact::Breaks(id), Fact::Is(Types::FRACTION)], Demand::BreaksOnly(id));
            // Where another branch takes any number, there is no rule against fractions.
            match edit.or_else(|why| self.break_with_others(id, why, [json!(1.5)])) {
                Err(NoValue::Impossible) => {}
                edit => self.record(draft, edit),
            }
        }
        self.other_boolean_case(id);
        let listed =
            self.schema.nodes[id.node].source["type"].as_array().map_or(&[][..], Vec::as_slice);
        if listed.len() < 2 {
            return;
        }
        for name in listed.iter().filter_map(Value::as_str) {
            let Some(draft) = self.draft(
                Kind::ValidMember,
                Verdict::Accept,
                self.schema.pointer(id),
                &format!("is of type {name}"),
            ) else {
                break;
            };
            let mut of_type = |types| self.cursor.find(&[Fact::Is(types)], Demand::Valid);
            let beside_integer = name == "number" && listed.iter().any(|other| other == "integer");
            let edit = of_type(if beside_integer { Types::FRACTION } else { Types::named(name) });
            // With `["string", "number"]`, each type gets its case even where `valid-optional` makes that call.
            let optional = self
                .place
                .optional
                .take_if(|_| self.schema.nodes[id.node].type_in_string.is_some());
            self.record(draft.suffixed(&format!("@{name}")), edit);
            self.place.optional = self.place.optional.take().or(optional);
        }
    }

    /// Sends `true` where every other case sends `false`, or the reverse.
    fn other_boolean_case(&mut self, id: RuleId) {
        let is_listed =
            self.schema.nodes[id.node].rules().any(|rule| matches!(rule, Rule::Among(_)));
        if is_listed {
            return;
        }
        let Some(&Value::Bool(flag)) = self.cursor.value() else { return };
        static FLAGS: [Value; 2] = [Value::Bool(true), Value::Bool(false)];
        let other = &FLAGS[usize::from(flag)];
        let what = format!("is {other}");
        if let Some(draft) =
            self.draft(Kind::ValidMember, Verdict::Accept, self.schema.pointer(id), &what)
        {
            match self.cursor.find(&[Fact::Among(slice::from_ref(other))], Demand::Valid) {
                Err(NoValue::Impossible) => {}
                edit => self.record(draft.suffixed(&format!("@{other}")), edit),
            }
        }
    }

    pub(super) fn null_case(&mut self, node: NodeId) {
        let Some(draft) =
            self.draft(Kind::NullValue, Verdict::Reject, self.pointer(node), "is null")
        else {
            return;
        };
        let is_refused =
            || Fact::Fails(node).holds(self.solver.checker(), &Value::Null).then_some(());
        if self.solver.budget.attempt(is_refused).is_ok()
            && let Ok(edit) = self.cursor.first_of([Value::Null], Demand::Invalid)
        {
            self.record(draft, Ok(edit));
        }
    }

    pub(super) fn enum_cases(&mut self, id: RuleId, members: &[Value]) {
        if let Some(draft) = self.unbranched_draft(
            Kind::EnumViolation,
            self.schema.pointer(id),
            "is not one of the listed values",
        ) {
            let mut types = Types::of_all(members).and(Types::NULL.complement());
            if types.meets(Types::FRACTION) {
                types = types.or(Types::INTEGER);
            }
            let edit = self
                .break_rule(id, &[Fact::Is(types)])
                .or_else(|_| self.cursor.find(&[Fact::Breaks(id)], Demand::BreaksOnly(id)));
            self.record(draft, edit);
        }
        if self.schema.keyword(id).name != "enum" {
            return;
        }
        for member in members.iter().take(limits::ENUM_MEMBERS) {
            let what = format!("is {}", text::excerpt(&json::compact(member), 80));
            let Some(draft) =
                self.draft(Kind::ValidMember, Verdict::Accept, self.schema.pointer(id), &what)
            else {
                return;
            };
            if self.cursor.value() == Some(member) && self.place.optional == self.place.current {
                self.place.optional = None;
            }
            let edit = self.cursor.first_of([member.clone()], Demand::Valid);
            let edit = edit.or_else(|_| {
                self.cursor.find(&[Fact::Among(slice::from_ref(member))], Demand::Valid)
            });
            self.record(draft.suffixed(&format!("={}", name::member(member))), edit);
        }
        if members.len() > limits::ENUM_MEMBERS {
            let reason = format!(
                "no valid-member case for the members past the limit of {}",
                limits::ENUM_MEMBERS
            );
            self.collector.leave_untested(self.schema.pointer(id), reason);
        }
    }

    pub(super) fn bound_cases(&mut self, id: RuleId, bound: &Bound) {
        let (inside, outside) = match bound.side {
            Side::Min => (Kind::BoundaryMin, Kind::BoundaryBelowMin),
            Side::Max => (Kind::BoundaryMax, Kind::BoundaryAboveMax),
        };
        let named = format!("its {} of {}", self.schema.keyword(id).name, bound.limit);
        let exactly = |size| {
            [Side::Min, Side::Max]
                .map(|side| Fact::Within(Bound { limit: size, side, exclusive: false, ..*bound }))
        };
        let is_size = bound.measure != Measure::Value;

        if let Some(draft) = self.draft(
            inside,
            Verdict::Accept,
            self.schema.pointer(id),
            &format!("is just within {named}"),
        ) {
            let near = Fact::Near(bound.limit);
            let edit = if is_size {
                self.cursor.find(
                    &[&exactly(bound.limit)[..], &[near, Fact::Formatted]].concat(),
                    Demand::Valid,
                )
            } else {
                // Half a step inside an exclusive bound tells "above 0" from "at least 1".
                let mut closest =
                    |types| self.cursor.find(&[near.clone(), Fact::Is(types)], Demand::Valid);
                (bound.exclusive && bound.limit.to_float().abs() < SINGLE_PRECISION)
                    .then(|| closest(Types::FRACTION).ok())
                    .flatten()
                    .map_or_else(|| closest(Types::NUMBER), Ok)
            };
            self.record(draft, edit);
        }

        let can_be_broken = !is_size || bound.opposite().edge() >= 0;
        if can_be_broken
            && let Some(draft) = self.draft(
                outside,
                Verdict::Reject,
                self.schema.pointer(id),
                &format!("is just past {named}"),
            )
        {
            let near =
                if is_size { Number::Whole(bound.opposite().edge().into()) } else { bound.limit };
            // One past the bound matters more than the format, or a bound that is off by one would pass.
            let exact = is_size.then(|| {
                self.cursor
                    .find(
                        &[&exactly(near)[..], &[Fact::Breaks(id), Fact::Near(near)]].concat(),
                        Demand::BreaksOnly(id),
                    )
                    .ok()
            });
            let edit = exact.flatten().map_or_else(|| self.break_rule(id, &[Fact::Near(near)]), Ok);
            self.record(draft, edit);
        }

        if (bound.measure, bound.side) == (Measure::Length, Side::Max) {
            self.unicode_case(id.node, Some(id), &exactly(bound.limit));
        }
    }

    pub(super) fn pattern_case(&mut self, id: RuleId, pattern: &Pattern) {
        if let Some(draft) = self.draft(
            Kind::PatternViolation,
            Verdict::Reject,
            self.schema.pointer(id),
            "does not match the pattern",
        ) {
            let edit = self.break_rule(id, &[Fact::Matches(pattern, false)]);
            self.record(draft, edit);
        }
    }

    /// A `valid-unicode` case for a string that may be any text. The tool's first has no path in its name.
    pub(super) fn free_string_case(&mut self, id: NodeId) {
        let node = &self.schema.nodes[id];
        let is_max_length = |rule: &Rule<'_>| {
            matches!(rule, Rule::Bound(Bound { measure: Measure::Length, side: Side::Max, .. }))
        };
        // A `maxLength` has a case of its own, under the name that this one would get.
        let has_case = self.has_unicode_case && node.rules().any(is_max_length);
        if !has_case && node.types().and(Types::NULL.complement()) == Types::STRING {
            self.has_unicode_case |= self.unicode_case(id, None, &[]);
        }
    }

    /// Whether the string could be given text outside ASCII.
    fn unicode_case(
        &mut self,
        node: NodeId,
        max_length: Option<RuleId>,
        length: &[Fact<'_>],
    ) -> bool {
        let schema_path =
            max_length.map_or_else(|| self.pointer(node), |id| self.schema.pointer(id));
        let Some(mut draft) =
            self.draft(Kind::ValidUnicode, Verdict::Accept, schema_path, "is multi-byte text")
        else {
            return true;
        };
        if max_length.is_none() && !self.has_unicode_case {
            draft.path.clear();
        }
        if self.schema.nodes[node].format.is_some_and(format::is_known) {
            return false;
        }
        let wanted = [length, &[Fact::Wide, Fact::Formatted, Fact::Is(Types::STRING)]].concat();
        let Ok(mut edit) = self.cursor.find_from(Start::Fresh(0), &wanted, Demand::Valid) else {
            return false;
        };
        let is_wide =
            self.cursor.peek(&mut edit, |cursor| cursor.value()?.as_str().map(str::is_ascii))
                == Some(false);
        if is_wide {
            self.record(draft, Ok(edit));
        }
        is_wide
    }
}
