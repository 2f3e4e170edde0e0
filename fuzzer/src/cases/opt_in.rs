//! The kinds that are planned only on request.

use serde_json::{Value, json};

use super::Walker;
use super::cursor::Demand;
use super::record::CaseDraft;
use crate::number::{HIGHEST, Number};
use crate::schema::{NodeId, Types};
use crate::solve::{Fact, Hint};
use crate::{Kind, Verdict, format};

const LONG_STRING: usize = 10_000;
/// The largest integer that JavaScript holds exactly.
const HUGE: i64 = (1 << 53) - 1;

impl Walker<'_> {
    pub(super) fn opt_in_cases(&mut self, id: NodeId) {
        let node = &self.schema.nodes[id];
        let types = node.types();
        if types.meets(Types::STRING)
            && let Some(name) = node.format.filter(|name| format::is_known(name))
        {
            self.format_case(id, name);
        }
        if types == Types::ALL {
            return;
        }
        if self.cursor.depth() == 1 {
            self.stringified_case(id, types);
        }
        if types.meets(Types::NUMBER) {
            self.number_spelling_cases(id, types);
            self.integer_width_cases(id);
        }
        if self.settings.plans(Kind::UndeclaredLimit) && self.cursor.depth() > 0 {
            self.undeclared_limit_cases(id, types);
        }
    }

    /// Adds a case for `value` if the schema gives it the verdict that the kind expects.
    fn case_if_so(&mut self, kind: Kind, id: NodeId, label: &str, what: &str, value: Value) {
        let (expected, demand) = if kind == Kind::NumericString {
            (Verdict::Reject, Demand::Invalid)
        } else {
            (Verdict::Accept, Demand::Valid)
        };
        if let Some(draft) = self.draft(kind, expected, self.pointer(id), what)
            && let Ok(edit) = self.cursor.first_of([value], demand)
        {
            self.record(draft.suffixed(label), Ok(edit));
        }
    }

    /// Clients do this to whole arguments only. Where a string is valid anyway, there is nothing to test.
    fn stringified_case(&mut self, id: NodeId, types: Types) {
        let what = "is sent as its JSON text, as some clients do";
        if let Some(draft) = self.draft(Kind::Stringified, Verdict::Accept, self.pointer(id), what)
            && let Some(value) = self.cursor.value()
            && (value.is_array() || value.is_object())
            && types.meets(Types::of(value))
            && let Ok(edit) =
                self.cursor.first_of([crate::json::compact(value).into()], Demand::Invalid)
        {
            let controls = Some(vec![self.current_call()]);
            self.record(CaseDraft { controls, ..draft }, Ok(edit));
        }
    }

    fn number_spelling_cases(&mut self, id: NodeId, types: Types) {
        if !self.settings.plans(Kind::WholeFloat) && !self.settings.plans(Kind::NumericString) {
            return;
        }
        let goal = [self.cursor.goal(), vec![Fact::Is(Types::NUMBER)]].concat();
        let Some(number) = self
            .solver
            .solve(&goal, Hint::keep(self.cursor.value()))
            .ok()
            .as_ref()
            .and_then(Number::of)
        else {
            return;
        };
        if !types.meets(Types::FRACTION) {
            self.case_if_so(
                Kind::WholeFloat,
                id,
                "",
                "is an integer written with a decimal point",
                number.to_float().into(),
            );
        }
        if !types.meets(Types::STRING) {
            self.case_if_so(
                Kind::NumericString,
                id,
                "",
                "is a number in quotes",
                number.to_string().into(),
            );
        }
    }

    fn integer_width_cases(&mut self, id: NodeId) {
        let Some(largest) = self.schema.nodes[id].format.and_then(format::largest_integer) else {
            return;
        };
        let past = if largest < HIGHEST {
            Number::Whole(largest + 1)
        } else {
            Number::Float(largest as f64)
        };
        self.case_if_so(
            Kind::IntegerWidth,
            id,
            "=largest",
            "is the largest value of its format",
            Number::Whole(largest).to_value(),
        );
        self.case_if_so(
            Kind::IntegerWidth,
            id,
            "=past",
            "is too wide for its format, which no bound says",
            past.to_value(),
        );
    }

    fn undeclared_limit_cases(&mut self, id: NodeId, types: Types) {
        let has_format = self.schema.nodes[id].format.is_some_and(format::is_known);
        let extremes = [
            ("empty", json!("")),
            ("long", format::word(0, LONG_STRING).into()),
            ("zero", json!(0)),
            ("negative", json!(-1)),
            ("huge", json!(HUGE)),
            ("no-items", json!([])),
        ];
        for (label, value) in
            extremes.into_iter().filter(|(_, value)| types.meets(Types::of(value)) && !has_format)
        {
            let what = format!("is an extreme that nothing forbids: {label}");
            self.case_if_so(Kind::UndeclaredLimit, id, &format!("={label}"), &what, value);
        }
    }

    fn format_case(&mut self, id: NodeId, name: &str) {
        let schema_path = crate::json::pointer(&self.pointer(id), "format");
        let Some(draft) = self.draft(
            Kind::FormatViolation,
            Verdict::Reject,
            schema_path,
            &format!("is not a valid {name}"),
        ) else {
            return;
        };
        // Spoiling the valid value keeps its length, for a schema that bounds that too.
        let spoiled = self.cursor.value().and_then(Value::as_str).map(|valid| {
            let length = valid.chars().count();
            [
                "9".repeat(length),
                format::word(0, length),
                " ".to_owned() + &format::word(0, length.saturating_sub(1)),
            ]
        });
        let texts = ["not valid (".to_owned()].into_iter().chain(spoiled.into_iter().flatten());
        let edit = self.cursor.first_of(
            texts.filter(|text| !format::honours(name, text)).map(Value::from),
            Demand::Valid,
        );
        self.record(draft, edit.map_err(|why| why.max(crate::budget::NoValue::NotFound)));
    }
}
