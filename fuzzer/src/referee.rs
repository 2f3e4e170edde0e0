//! The `jsonschema` crate, which shares no logic with the generator, as the last word on each verdict.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use jsonschema::{Draft, Keyword, ValidationError, Validator};
use serde_json::Value;

use crate::pattern::{Pattern, Patterns};
use crate::schema::{Flaw, FlawKind, NodeId, Rule, Schema};
use crate::solve::{Fact, Solver};

/// The dialect that `$schema` names, however its scheme and fragment are spelled. MCP's default is 2020-12.
pub(crate) fn draft_of(document: &Value) -> Draft {
    let declared = document["$schema"].as_str().unwrap_or_default();
    let older = [
        ("draft-04", Draft::Draft4),
        ("draft-06", Draft::Draft6),
        ("draft-07", Draft::Draft7),
        ("2019-09", Draft::Draft201909),
    ];
    older
        .into_iter()
        .find(|(name, _)| declared.contains(name))
        .map_or(Draft::Draft202012, |(_, draft)| draft)
}

/// A valid schema, read both ways.
pub(crate) struct Loaded<'s> {
    pub(crate) schema: Schema<'s>,
    pub(crate) root: NodeId,
    pub(crate) referee: Validator,
}

impl<'s> Loaded<'s> {
    pub(crate) fn new(document: &'s Value, patterns: &mut Patterns) -> Result<Self, Flaw> {
        let mut schema = Schema::default();
        let root = schema.add(document, patterns)?;
        let referee = build(document, &schema)?;
        Ok(Self { schema, root, referee })
    }

    /// Whether both validators are sure that the call is invalid.
    pub(crate) fn refuses(&self, call: &Value) -> bool {
        let solver = Solver::new(&self.schema);
        Fact::Fails(self.root).holds(solver.checker(), call) && !self.referee.is_valid(call)
    }
}

fn build(document: &Value, schema: &Schema<'_>) -> Result<Validator, Flaw> {
    let mut edited = Cow::Borrowed(document);
    let mut compiled = HashMap::new();
    for node in &schema.nodes {
        for keyword in &node.keywords {
            match &keyword.rule {
                // The crate refuses some spellings that servers use, and beside look-around it keeps
                // Rust's meaning of `\w`. So it gets a stand-in, which leads to our own matcher.
                Rule::Pattern(pattern) => {
                    let stand_in = format!("compiled-{}", compiled.len());
                    if let Some(place) = edited.to_mut().pointer_mut(&node.pointer) {
                        place["pattern"] = stand_in.as_str().into();
                    }
                    compiled.insert(stand_in, Arc::clone(pattern));
                }
                // No verdict rests on these, and following them would take the referee forever.
                Rule::Unexplored => {
                    if let Some(Value::Object(place)) = edited.to_mut().pointer_mut(&node.pointer) {
                        place.remove(keyword.name);
                    }
                }
                _ => {}
            }
        }
    }
    let options = jsonschema::options().with_keyword("pattern", move |_, stand_in, _| {
        let pattern = stand_in.as_str().and_then(|stand_in| compiled.get(stand_in)).cloned();
        Ok(Box::new(EcmaPattern(pattern)) as Box<dyn for<'i> Keyword<'i>>)
    });
    let options = options.with_draft(draft_of(document)).should_validate_formats(false).offline();
    options.build(&edited).map_err(|error| {
        Flaw::new(FlawKind::Invalid, error.instance_path().as_str(), &error.to_string())
    })
}

struct EcmaPattern(Option<Arc<Pattern>>);

impl<'i> Keyword<'i> for EcmaPattern {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        match &self.0 {
            Some(pattern) if !self.is_valid(instance) => Err(ValidationError::custom(format!(
                "{instance} does not match \"{}\"",
                pattern.source
            ))),
            _ => Ok(()),
        }
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        self.0
            .as_ref()
            .zip(instance.as_str())
            .is_none_or(|(pattern, text)| pattern.matches(text) != Some(false))
    }
}

/// Checks the results of a tool against its `outputSchema`.
pub struct OutputSchema(Validator);

impl OutputSchema {
    /// The error says what is wrong with the schema.
    pub fn new(document: &Value) -> Result<Self, String> {
        let loaded = crate::with_deep_stack(|| {
            Loaded::new(document, &mut Patterns::default()).map(|loaded| loaded.referee)
        });
        loaded.map(Self).map_err(|flaw| flaw.to_string())
    }

    /// The first rule that `value` breaks.
    pub fn violation(&self, value: &Value) -> Option<String> {
        let error = self.0.validate(value).err()?;
        Some(format!("at #{}: {error}", error.instance_path()))
    }
}
