//! What each keyword's value must look like, as the meta-schemas of the dialects have it.

use oxiri::IriRef;
use serde_json::Value;

use super::Dialect::{self, Draft4, Draft6, Draft7, Draft2019, Draft2020};
use super::{Checker, SchemaError, SchemaErrorKind, Types};
use crate::number::Number;
use crate::{json, text};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Text,
    Flag,
    List,
    Number,
    Positive,
    Count,
    TypeNames,
    Names,
    Members,
    Reference,
    Identifier,
    Anchor,
    Schema,
    /// Draft 4 has no boolean schemas, but a few keywords take a flag in place of one.
    SchemaOrFlag,
    Schemas,
    SchemaOrSchemas,
    SchemaOrNames,
    /// An object whose values all have one form.
    Map(&'static Form),
}

/// How much of a schema is held to its forms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scrutiny {
    /// All that the meta-schema demands.
    Whole,
    /// Only what it takes to read the rules. For places that the meta-schema does not reach, such as
    /// `$defs` in draft-07.
    Rules,
}

/// `None` for a keyword that takes anything, or that the dialect does not have.
fn form_of(keyword: &str, dialect: Dialect) -> Option<Form> {
    let (form, first, last) = match keyword {
        "title" | "description" | "$schema" | "pattern" | "format" => {
            (Form::Text, Draft4, Draft2020)
        }
        "$comment" | "contentEncoding" | "contentMediaType" => (Form::Text, Draft7, Draft2020),
        "uniqueItems" => (Form::Flag, Draft4, Draft2020),
        "readOnly" | "writeOnly" => (Form::Flag, Draft7, Draft2020),
        "deprecated" => (Form::Flag, Draft2019, Draft2020),
        "examples" => (Form::List, Draft6, Draft2020),
        "$vocabulary" => (Form::Map(&Form::Flag), Draft2019, Draft2020),

        "type" => (Form::TypeNames, Draft4, Draft2020),
        "enum" => (Form::Members, Draft4, Draft2020),
        "minimum" | "maximum" => (Form::Number, Draft4, Draft2020),
        "exclusiveMinimum" | "exclusiveMaximum" if dialect == Draft4 => return Some(Form::Flag),
        "exclusiveMinimum" | "exclusiveMaximum" => (Form::Number, Draft6, Draft2020),
        "multipleOf" => (Form::Positive, Draft4, Draft2020),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            (Form::Count, Draft4, Draft2020)
        }
        "minContains" | "maxContains" => (Form::Count, Draft2019, Draft2020),
        "required" => (Form::Names, Draft4, Draft2020),
        "dependentRequired" => (Form::Map(&Form::Names), Draft2019, Draft2020),

        "id" => (Form::Identifier, Draft4, Draft4),
        "$id" => (Form::Identifier, Draft6, Draft2020),
        "$anchor" => (Form::Anchor, Draft2019, Draft2020),
        "$dynamicAnchor" => (Form::Anchor, Draft2020, Draft2020),
        "$recursiveAnchor" if dialect == Draft2019 => return Some(Form::Flag),
        "$recursiveAnchor" => (Form::Anchor, Draft2020, Draft2020),
        "$ref" => (Form::Reference, Draft4, Draft2020),
        "$recursiveRef" => (Form::Reference, Draft2019, Draft2020),
        "$dynamicRef" => (Form::Reference, Draft2020, Draft2020),

        "properties" | "patternProperties" | "definitions" => {
            (Form::Map(&Form::Schema), Draft4, Draft2020)
        }
        "$defs" | "dependentSchemas" => (Form::Map(&Form::Schema), Draft2019, Draft2020),
        "dependencies" => (Form::Map(&Form::SchemaOrNames), Draft4, Draft2020),
        "additionalProperties" => (Form::SchemaOrFlag, Draft4, Draft2020),
        "additionalItems" => (Form::SchemaOrFlag, Draft4, Draft2019),
        "items" if dialect == Draft2020 => return Some(Form::Schema),
        "items" => (Form::SchemaOrSchemas, Draft4, Draft2019),
        "prefixItems" => (Form::Schemas, Draft2020, Draft2020),
        "allOf" | "anyOf" | "oneOf" => (Form::Schemas, Draft4, Draft2020),
        "not" => (Form::Schema, Draft4, Draft2020),
        "contains" | "propertyNames" => (Form::Schema, Draft6, Draft2020),
        "if" | "then" | "else" => (Form::Schema, Draft7, Draft2020),
        "unevaluatedProperties" | "unevaluatedItems" | "contentSchema" => {
            (Form::Schema, Draft2019, Draft2020)
        }
        _ => return None,
    };
    (first..=last).contains(&dialect).then_some(form)
}

/// Finds the first malformed keyword in the schema at `pointer` and in its subschemas.
pub(super) fn check(
    schema: &Value,
    pointer: &str,
    dialect: Dialect,
    scrutiny: Scrutiny,
) -> Result<(), SchemaError> {
    Inspector { dialect, scrutiny }.check(Form::Schema, schema).map_err(|malformed| {
        SchemaError::new(
            SchemaErrorKind::Invalid,
            &[pointer, &malformed.pointer].concat(),
            &malformed.message,
        )
    })
}

/// Its pointer grows on the way out, so that a sound schema costs no allocation.
struct Malformed {
    pointer: String,
    message: String,
}

impl Malformed {
    fn new(found: &Value, wanted: &str) -> Self {
        let found = text::excerpt(&json::compact(found), 100);
        Self { pointer: String::new(), message: format!("{found} is not {wanted}") }
    }

    fn under(self, step: &str) -> Self {
        Self { pointer: json::pointer("", step) + &self.pointer, ..self }
    }
}

#[derive(Clone, Copy)]
struct Inspector {
    dialect: Dialect,
    scrutiny: Scrutiny,
}

impl Inspector {
    fn check(self, form: Form, value: &Value) -> Result<(), Malformed> {
        let demand =
            |holds, wanted| if holds { Ok(()) } else { Err(Malformed::new(value, wanted)) };
        let is_lenient = self.scrutiny == Scrutiny::Rules;
        let number = || Number::of(value).map(Number::to_float);
        match (form, value) {
            (Form::Text, _) => demand(value.is_string(), "a string"),
            (Form::Flag, _) => demand(value.is_boolean(), "true or false"),
            (Form::Number, _) => demand(value.is_number(), "a number"),
            (Form::Positive, _) => demand(number() > Some(0.0), "a number above 0"),
            (Form::Count, _) => demand(
                Types::of(value) == Types::INTEGER && number() >= Some(0.0),
                "a whole number of 0 or more",
            ),
            (Form::Reference, _) => demand(is_reference(value), "a URI reference"),
            (Form::Identifier, _) => {
                demand(is_reference(value), "a URI reference")?;
                let fragment = value.as_str().and_then(|uri| uri.split_once('#'));
                let has_fragment = fragment.is_some_and(|(_, fragment)| !fragment.is_empty());
                demand(self.dialect < Draft2019 || !has_fragment, "a URI without a fragment")
            }
            (Form::Anchor, _) => {
                demand(value.as_str().is_some_and(|name| self.is_anchor(name)), "an anchor's name")
            }

            (Form::TypeNames, Value::Array(names)) => {
                self.each(names, |_, name| type_name(name))?;
                demand(is_lenient || is_filled_set(names), "a list of different types")
            }
            (Form::TypeNames, _) => type_name(value),
            (Form::Names | Form::SchemaOrNames, Value::Array(names)) => {
                self.each(names, |inspector, name| inspector.check(Form::Text, name))?;
                demand(is_lenient || !Checker::has_repeat(names), "a list of different names")?;
                let may_be_empty = is_lenient || self.dialect > Draft4;
                demand(may_be_empty || !names.is_empty(), "a list with at least one name")
            }
            (Form::Names, _) => demand(false, "a list of property names"),
            (Form::Members, Value::Array(members)) if self.dialect == Draft4 => {
                demand(is_lenient || is_filled_set(members), "a list of different values")
            }
            (Form::List | Form::Members, _) => demand(value.is_array(), "a list"),

            (Form::Schemas | Form::SchemaOrSchemas, Value::Array(schemas)) => {
                self.each(schemas, |inspector, schema| inspector.check(Form::Schema, schema))?;
                demand(is_lenient || !schemas.is_empty(), "a list with at least one schema")
            }
            (Form::Schemas, _) => demand(false, "a list of schemas"),
            (Form::Map(form), Value::Object(members)) => {
                members.iter().try_for_each(|(name, member)| {
                    self.check(*form, member).map_err(|malformed| malformed.under(name))
                })
            }
            (Form::Map(_), _) => demand(false, "an object"),
            (_, Value::Object(_)) => self.keywords(value),
            (Form::SchemaOrFlag, Value::Bool(_)) => Ok(()),
            (_, Value::Bool(_)) => {
                demand(is_lenient || self.dialect > Draft4, "a schema in draft-04")
            }
            _ => demand(false, "a schema: an object, true or false"),
        }
    }

    fn each(
        self,
        items: &[Value],
        check: impl Fn(Self, &Value) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        items.iter().enumerate().try_for_each(|(index, item)| {
            check(self, item).map_err(|malformed| malformed.under(&index.to_string()))
        })
    }

    fn keywords(self, schema: &Value) -> Result<(), Malformed> {
        let inner = Self { dialect: self.dialect.within(schema), ..self };
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            if let Some(form) = form_of(keyword, inner.dialect)
                && (self.scrutiny == Scrutiny::Whole || is_rule(keyword, form))
            {
                inner.check(form, value).map_err(|malformed| malformed.under(keyword))?;
            }
        }
        if inner.dialect == Draft4 && self.scrutiny == Scrutiny::Whole {
            for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")]
            {
                if schema.get(flag).is_some() && schema.get(bound).is_none() {
                    let message = format!("in draft-04 this needs a `{bound}` beside it");
                    return Err(Malformed { pointer: String::new(), message }.under(flag));
                }
            }
        }
        Ok(())
    }

    fn is_anchor(self, name: &str) -> bool {
        let (first, later) = if self.dialect == Draft2019 { ("", "-_.:") } else { ("_", "-_.") };
        name.starts_with(|letter: char| letter.is_ascii_alphabetic() || first.contains(letter))
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || later.contains(letter))
    }
}

/// Whether the keyword says something about values, as against naming or describing a schema.
fn is_rule(keyword: &str, form: Form) -> bool {
    match form {
        Form::Text | Form::Flag | Form::List | Form::Identifier | Form::Anchor => {
            matches!(keyword, "pattern" | "exclusiveMinimum" | "exclusiveMaximum")
        }
        _ => !matches!(keyword, "definitions" | "$defs" | "$vocabulary" | "contentSchema"),
    }
}

fn type_name(name: &Value) -> Result<(), Malformed> {
    if name.as_str().is_some_and(|name| Types::named(name) != Types::NONE) {
        return Ok(());
    }
    Err(Malformed::new(name, "a type: string, number, integer, boolean, object, array or null"))
}

fn is_reference(value: &Value) -> bool {
    value.as_str().is_some_and(|text| IriRef::parse(text).is_ok())
}

fn is_filled_set(items: &[Value]) -> bool {
    !items.is_empty() && !Checker::has_repeat(items)
}

impl Dialect {
    /// Holds a schema to this dialect's meta-schema, whichever dialect it names.
    pub fn check(self, schema: &Value) -> Result<(), SchemaError> {
        let mut unnamed = schema.clone();
        unnamed.as_object_mut().map(|keywords| keywords.remove("$schema"));
        check(&unnamed, "", self, Scrutiny::Whole)
    }
}
