//! Checking values at run time: results against `outputSchema`, and calls that the plan does not hold.

use serde_json::Value;

use crate::budget::Budget;
use crate::pattern::Patterns;
use crate::schema::{Checker, Loaded, Rule, SchemaError, SchemaErrorKind, Truth};
use crate::{json, limits, text};

/// A schema, compiled once.
pub struct Validator(Loaded<'static>);

/// How a value stands to its schema.
#[derive(Debug, PartialEq, Eq)]
pub enum Fit {
    /// It keeps every rule.
    Fits,
    /// Validators disagree on it.
    Disputed,
    /// With the field and the rule. The value comes last and whole, for the caller to cut.
    Breaks(String),
    /// Checking it would take more than the limit on work.
    TooLarge,
}

impl Validator {
    /// A run makes one per tool and keeps it to its end, so
    /// the copy of the document that the rules borrow from is never freed.
    pub fn new(document: &Value) -> Result<Self, SchemaError> {
        let mut document = document.clone();
        json::normalize(&mut document)
            .map_err(|error| SchemaError::new(SchemaErrorKind::Invalid, "", &error.to_string()))?;
        let document = Box::leak(Box::new(document));
        let compiled = crate::with_deep_stack(|| Loaded::new(document, &mut Patterns::default()));
        compiled.map(Self)
    }

    /// With the common formats as rules, as the official TypeScript client reads an `outputSchema`.
    #[must_use]
    pub fn asserting_formats(mut self) -> Self {
        self.0.assert_formats();
        self
    }

    /// Checks one value, within a limit on work.
    pub fn check(&self, content: &Value) -> Fit {
        let loaded = &self.0;
        crate::with_deep_stack(|| {
            let budget = Budget::of(limits::RESULT_STEPS);
            let checker = Checker { schema: &loaded.schema, budget: &budget, waived: None };
            match checker.passes(loaded.root, content) {
                Truth::No => Fit::Breaks(describe(loaded, content)),
                Truth::Unsure if budget.is_spent() => Fit::TooLarge,
                Truth::Unsure => Fit::Disputed,
                Truth::Yes => Fit::Fits,
            }
        })
    }
}

fn describe(Loaded { schema, root }: &Loaded<'_>, content: &Value) -> String {
    let budget = Budget::of(limits::RESULT_STEPS);
    let Some(found) = Checker { schema, budget: &budget, waived: None }.violation(*root, content)
    else {
        return "at #: it is too large to say which rule it breaks".to_owned();
    };
    let (keyword, pointer) = (schema.keyword(found.rule), schema.pointer(found.rule));
    match keyword.rule {
        Rule::Required(name) | Rule::Needs { name, .. } => {
            format!("at #{}: `{name}` is missing, which #{pointer} demands", found.place)
        }
        Rule::Never => format!("at #{}: #{pointer} allows no value here", found.place),
        _ => {
            let operand = json::compact(&schema.nodes[found.rule.node].source[keyword.name]);
            let (operand, value) = (text::excerpt(&operand, 100), json::compact(found.value));
            format!("at #{}: #{pointer} = {operand} refuses {value}", found.place)
        }
    }
}
