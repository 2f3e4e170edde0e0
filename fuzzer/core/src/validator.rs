//! Checking values at run time: results against `outputSchema`, and calls that the plan does not hold.

use serde_json::Value;

use crate::budget::Budget;
use crate::pattern::Patterns;
use crate::schema::{Checker, Loaded, Rule, SchemaError, SchemaErrorKind, Truth};
use crate::{json, limits, text};

/// How many subschemas deep a check may recurse on the caller's stack. Each takes a few kB when unoptimised.
const SHALLOW_RECURSION: usize = 64;
/// The same on the stack of [`crate::with_deep_stack`].
const DEEPEST_RECURSION: usize = 16_384;
/// Matching one group of a pattern takes as much stack as this many subschemas.
const RECURSION_PER_GROUP: usize = 3;
/// A document this flat is compiled on the caller's stack, unless it has a reference or a pattern.
const PLAIN_LEVELS: usize = 6;

self_cell::self_cell!(
    /// A document, and the rules that borrow from it.
    struct Compiled {
        owner: Value,
        #[covariant]
        dependent: Loaded,
    }
);

/// A schema, compiled once.
pub struct Validator {
    compiled: Compiled,
    /// See [`crate::schema::Schema::longest_chain`].
    longest_chain: usize,
    /// What matching a pattern can add to the recursion.
    pattern_recursion: usize,
}

/// How a value stands to its schema.
#[derive(Debug, PartialEq, Eq)]
pub enum Fit {
    /// It keeps every rule.
    Fits,
    /// Validators disagree on it.
    Disputed,
    /// It breaks a rule. The text names the field and the rule, and ends with the whole value, which the
    /// caller may shorten.
    Breaks(String),
    /// Checking it would take more than the limit on work, or on recursion.
    TooLarge,
}

impl Validator {
    /// Compiles a copy of the document.
    pub fn new(document: &Value) -> Result<Self, SchemaError> {
        let mut document = document.clone();
        json::normalize(&mut document)
            .map_err(|error| SchemaError::new(SchemaErrorKind::Invalid, "", &error.to_string()))?;
        let is_plain = levels(&document) <= PLAIN_LEVELS && !has_reference_or_pattern(&document);
        let compile = || {
            let mut patterns = Patterns::default();
            let compiled =
                Compiled::try_new(document, |document| Loaded::new(document, &mut patterns))?;
            Ok(Self {
                longest_chain: compiled.borrow_dependent().schema.longest_chain(),
                pattern_recursion: patterns.deepest_nesting() * RECURSION_PER_GROUP,
                compiled,
            })
        };
        // Starting a thread costs more than compiling such a schema does.
        if is_plain { compile() } else { crate::with_deep_stack(compile) }
    }

    /// With the common formats as rules, as the official TypeScript client reads an `outputSchema`.
    #[must_use]
    pub fn asserting_formats(mut self) -> Self {
        self.compiled.with_dependent_mut(|_, loaded| loaded.assert_formats());
        self
    }

    /// Checks one value, within a limit on work.
    pub fn check(&self, content: &Value) -> Fit {
        let loaded = self.compiled.borrow_dependent();
        // Starting a thread costs more than most checks do.
        match self.longest_chain * levels(content) + self.pattern_recursion {
            ..=SHALLOW_RECURSION => fit(loaded, content),
            recursion if recursion <= DEEPEST_RECURSION => {
                crate::with_deep_stack(|| fit(loaded, content))
            }
            _ => Fit::TooLarge,
        }
    }
}

/// 1 for a scalar, and one more for each array or object around the innermost value.
fn levels(value: &Value) -> usize {
    let inner = match value {
        Value::Array(items) => items.iter().map(levels).max(),
        Value::Object(members) => members.values().map(levels).max(),
        _ => None,
    };
    1 + inner.unwrap_or(0)
}

fn has_reference_or_pattern(value: &Value) -> bool {
    let recurses = |key: &str| key.starts_with("pattern") || key.ends_with("Ref") || key == "$ref";
    match value {
        Value::Array(items) => items.iter().any(has_reference_or_pattern),
        Value::Object(members) => {
            members.iter().any(|(key, member)| recurses(key) || has_reference_or_pattern(member))
        }
        _ => false,
    }
}

fn fit(loaded: &Loaded<'_>, content: &Value) -> Fit {
    let budget = Budget::of(limits::RESULT_STEPS);
    let checker = Checker { schema: &loaded.schema, budget: &budget, waived: None };
    match checker.passes(loaded.root, content) {
        Truth::No => Fit::Breaks(describe(loaded, content)),
        Truth::Unsure if budget.is_spent() => Fit::TooLarge,
        Truth::Unsure => Fit::Disputed,
        Truth::Yes => Fit::Fits,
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{DEEPEST_RECURSION, Fit, SHALLOW_RECURSION, Validator};

    /// Checks `leaf`, inside objects that give it `levels` levels, on a thread with a small stack.
    ///
    /// Each level meets a chain of `chain` subschemas, and the leaf a pattern of `groups` nested groups.
    fn check_on_small_stack([chain, levels, groups]: [usize; 3], leaf: &str) -> Fit {
        let pattern = format!("^{}a{}$", "(b|".repeat(groups), ")+".repeat(groups));
        let mut schema = json!({"$ref": "#/$defs/1"});
        for link in 1..chain {
            schema["$defs"][link.to_string()] = json!({"$ref": format!("#/$defs/{}", link + 1)});
        }
        schema["$defs"][(chain - 1).to_string()] =
            json!({"pattern": pattern, "unevaluatedProperties": {"$ref": "#/$defs/1"}});
        let value = (1..levels).fold(Value::from(leaf), |inner, _| json!({"a": inner}));
        let check = move || Validator::new(&schema).unwrap().check(&value);
        std::thread::Builder::new().stack_size(384 << 10).spawn(check).unwrap().join().unwrap()
    }

    #[test]
    fn a_check_needs_no_large_stack_however_deep_the_schema_and_the_value_are() {
        let shallow = [[2, SHALLOW_RECURSION / 2, 0], [SHALLOW_RECURSION, 1, 0], [2, 1, 20]];
        let deep = [[2, 1, 60], [2, 128, 0], [1_900, 2, 0], [DEEPEST_RECURSION / 128, 128, 0]];
        for sizes in shallow.into_iter().chain(deep) {
            assert_eq!(check_on_small_stack(sizes, "a"), Fit::Fits, "{sizes:?}");
        }
        for sizes in shallow.into_iter().chain([[20, 60, 60]]) {
            let fit = check_on_small_stack(sizes, "c");
            assert!(matches!(&fit, Fit::Breaks(why) if why.ends_with(r#"refuses "c""#)), "{fit:?}");
        }
    }

    #[test]
    fn a_check_that_could_overflow_even_the_large_stack_is_too_large() {
        assert_eq!(check_on_small_stack([1_900, 128, 0], "a"), Fit::TooLarge);
    }
}
