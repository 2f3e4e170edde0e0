//! Holding a value to a [`Shape`].

use serde_json::{Map, Value};

use super::shape::{Field, Shape, Variant};
use super::{Flaw, Problem, Sdks, output_schema};
use crate::{format, json};

/// A list of thousands can have the same flaw in each entry.
const MOST_FLAWS: usize = 200;
/// What pydantic turns into a boolean.
const SPELLED_FLAGS: [&str; 12] =
    ["true", "false", "1", "0", "yes", "no", "on", "off", "t", "f", "y", "n"];

pub(super) struct Checker<'v> {
    version: &'v str,
    pub(super) flaws: Vec<Flaw>,
}

/// Where a value is, and which clients read it. The pointer is spelled out only for a flaw.
#[derive(Clone, Copy)]
struct Place<'p> {
    parent: Option<&'p Place<'p>>,
    step: Step<'p>,
    entry: Option<&'p str>,
    readers: Sdks,
}

#[derive(Clone, Copy)]
enum Step<'p> {
    Root(&'p str),
    Key(&'p str),
    Index(usize),
}

impl<'p> Place<'p> {
    fn below(&'p self, step: Step<'p>) -> Self {
        Self { parent: Some(self), step, ..*self }
    }

    fn pointer(&self) -> String {
        let above = self.parent.map(Place::pointer).unwrap_or_default();
        match self.step {
            Step::Root(pointer) => pointer.to_owned(),
            Step::Key(key) => json::pointer(&above, key),
            Step::Index(index) => format!("{above}/{index}"),
        }
    }
}

impl<'v> Checker<'v> {
    pub(super) fn new(version: &'v str) -> Self {
        Self { version, flaws: Vec::new() }
    }

    pub(super) fn check(&mut self, pointer: &str, value: &Value, shape: &Shape) {
        let readers = Sdks::speaking(self.version);
        let place = Place { parent: None, step: Step::Root(pointer), entry: None, readers };
        self.value(&place, value, shape);
    }

    fn refuse(&mut self, place: &Place<'_>, problem: Problem, by: Sdks) {
        if place.readers.meets(by) {
            self.add(place, place.pointer(), problem, by);
        }
    }

    /// A place gets one flaw, however many descriptions it has.
    fn add(&mut self, place: &Place<'_>, pointer: String, problem: Problem, by: Sdks) {
        let refused_by = place.readers.and(by);
        if let Some(earlier) = self.flaws.iter_mut().find(|flaw| flaw.pointer == pointer) {
            earlier.refused_by = earlier.refused_by.or(refused_by);
        } else if self.flaws.len() < MOST_FLAWS
            || !refused_by.is_empty() && self.flaws.iter().all(|flaw| flaw.refused_by.is_empty())
        {
            let entry = place.entry.map(str::to_owned);
            self.flaws.push(Flaw { pointer, entry, problem, refused_by });
        }
    }

    fn value(&mut self, place: &Place<'_>, value: &Value, shape: &Shape) {
        match (shape, value) {
            (Shape::Object(groups), Value::Object(members)) => self.object(place, members, groups),
            (Shape::Closed(fields), Value::Object(members)) => {
                self.object(place, members, &[fields]);
                for key in members.keys().filter(|key| fields.iter().all(|own| own.name != *key)) {
                    self.refuse(
                        &place.below(Step::Key(key)),
                        Problem::Unexpected,
                        Sdks::TYPESCRIPT,
                    );
                }
            }
            (Shape::Map(inner), Value::Object(members)) => {
                for (key, member) in members {
                    self.value(&place.below(Step::Key(key)), member, inner);
                }
            }
            (Shape::List(inner) | Shape::OneOrList(inner), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    let entry = place.entry.or(item["name"].as_str());
                    self.value(&Place { entry, ..place.below(Step::Index(index)) }, item, inner);
                }
            }
            (Shape::OneOrList(inner), _) => self.value(place, value, inner),
            (Shape::Unless(usual, key, other), _) => {
                self.value(place, value, if value[key].is_null() { usual } else { other });
            }
            (Shape::Tagged(variants), Value::Object(_)) => self.tagged(place, value, variants),
            (Shape::PropertySchema, Value::Bool(_)) => {
                self.refuse(place, Problem::BooleanSchema, Sdks::TYPESCRIPT_1);
            }
            (Shape::OutputSchema, Value::Object(_)) => {
                if let Some((below, why, by)) = output_schema::refusal(value)
                    && place.readers.meets(by)
                {
                    self.add(place, place.pointer() + &below, Problem::Uncompilable(why), by);
                }
            }
            _ => {
                if let Some(by) = refusers(shape, value) {
                    self.refuse(place, Problem::MustBe(wanted(shape)), by);
                }
            }
        }
    }

    fn object(&mut self, place: &Place<'_>, members: &Map<String, Value>, groups: &[&[Field]]) {
        let has_snake_case = members.keys().any(|key| key.rfind('_').is_some_and(|at| at > 0));
        for field in groups.iter().copied().flatten().filter(|own| own.readers.meets(place.readers))
        {
            let readers = place.readers.and(field.readers);
            let place = &Place { readers, ..place.below(Step::Key(field.name)) };
            let is_misspelt = |key: &&String| key.replace('_', "").eq_ignore_ascii_case(field.name);
            match members.get(field.name) {
                None => match has_snake_case.then(|| members.keys().find(is_misspelt)).flatten() {
                    Some(key) => {
                        let problem = Problem::Misspelt(key.clone());
                        self.add(place, place.pointer(), problem, field.needed_by);
                    }
                    None => self.refuse(place, Problem::Missing, field.needed_by),
                },
                Some(Value::Null) if field.needed_by == Sdks::ALL => {
                    self.refuse(
                        place,
                        Problem::MustBe(wanted(&field.shape)),
                        field.null_refused_by,
                    );
                }
                Some(Value::Null) => self.refuse(place, Problem::Null, field.null_refused_by),
                Some(value) => self.value(place, value, &field.shape),
            }
        }
    }

    fn tagged(&mut self, place: &Place<'_>, value: &Value, variants: &[Variant]) {
        let of_tag = &place.below(Step::Key("type"));
        let Some(variant) = variants.iter().find(|variant| value["type"] == variant.tag) else {
            let tags: Vec<_> = variants.iter().map(|variant| variant.tag).collect();
            // Python 2 guesses the type from the other fields.
            let guessers = if value.get("type").is_none() {
                Sdks::PYTHON.and(Sdks::MODERN)
            } else {
                Sdks::NONE
            };
            return self.refuse(of_tag, Problem::MustBe(one_of(&tags)), Sdks::ALL.but(guessers));
        };
        if self.version < variant.since {
            self.add(of_tag, of_tag.pointer(), Problem::TooNew(variant.since), Sdks::NONE);
        }
        self.value(place, value, &variant.shape);
    }
}

/// Who refuses a value that has no parts to look into. Pydantic converts much that zod refuses.
fn refusers(shape: &Shape, value: &Value) -> Option<Sdks> {
    let unless = |holds: bool, by| (!holds).then_some(by);
    let text = value.as_str();
    match (shape, text) {
        (Shape::Any | Shape::OutputSchema, _) | (Shape::Text, Some(_)) => None,
        (Shape::Base64, Some(text)) => unless(is_base64(text), Sdks::TYPESCRIPT),
        (Shape::Timestamp, Some(text)) => unless(is_timestamp(text), Sdks::ALL),
        (Shape::AbsoluteUri, Some(text)) => unless(is_absolute_uri(text), Sdks::ALL),
        (Shape::OneOf(allowed), Some(text)) => unless(allowed.contains(&text), Sdks::ALL),
        (Shape::Flag, _) => {
            let spelled = || text.map_or_else(|| value.to_string(), str::to_lowercase);
            (!value.is_boolean()).then(|| match SPELLED_FLAGS.contains(&&*spelled()) {
                true => Sdks::TYPESCRIPT,
                false => Sdks::ALL,
            })
        }
        (Shape::Number | Shape::Integer | Shape::Count | Shape::Share, _) => {
            let converted =
                || text.and_then(|text| text.parse().ok()).or(value.as_bool().map(f64::from));
            let fits = value.as_f64().or_else(converted).is_some_and(|number| match shape {
                Shape::Integer => number.fract() == 0.0,
                Shape::Count => number.fract() == 0.0 && number >= 0.0,
                Shape::Share => (0.0..=1.0).contains(&number),
                _ => true,
            });
            unless(fits, Sdks::ALL).or(unless(value.is_number(), Sdks::TYPESCRIPT))
        }
        (Shape::Opaque | Shape::PropertySchema, _) if !value.is_object() => {
            let by = Sdks::ALL.but(if value.is_array() { Sdks::TYPESCRIPT_1 } else { Sdks::NONE });
            Some(if matches!(shape, Shape::Opaque) { by } else { by.but(Sdks::TYPESCRIPT_2) })
        }
        (Shape::Opaque | Shape::PropertySchema, _) => None,
        _ => Some(Sdks::ALL),
    }
}

fn wanted(shape: &Shape) -> String {
    let text = match shape {
        Shape::OneOf(allowed) => return one_of(allowed),
        Shape::Any => "given",
        Shape::Text => "a string",
        Shape::Base64 => "base64 with `+` and `/`",
        Shape::Timestamp => "a date and time with a zone, such as 2030-01-02T03:04:05Z",
        Shape::AbsoluteUri => "a valid URI with a scheme",
        Shape::Flag => "true or false",
        Shape::Number => "a number",
        Shape::Integer => "an integer",
        Shape::Count => "an integer from 0",
        Shape::Share => "a number from 0 to 1",
        Shape::List(_) => "an array",
        _ => "an object",
    };
    text.to_owned()
}

fn one_of(allowed: &[&str]) -> String {
    match allowed {
        [others @ .., last] if !others.is_empty() => {
            format!("\"{}\" or \"{last}\"", others.join("\", \""))
        }
        _ => format!("\"{}\"", allowed.concat()),
    }
}

/// As `atob` reads it: white space and the padding are optional.
fn is_base64(text: &str) -> bool {
    let mut digits: Vec<_> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    if digits.len() % 4 == 0 {
        let padding = digits.iter().rev().take(2).take_while(|byte| **byte == b'=').count();
        digits.truncate(digits.len() - padding);
    }
    digits.len() % 4 != 1
        && digits.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
}

/// As zod reads it: the letters are capitals, and the seconds are optional.
fn is_timestamp(text: &str) -> bool {
    let with_seconds = text.split_at_checked(16).map(|(start, zone)| format!("{start}:00{zone}"));
    !text.contains(['t', 'z', ' '])
        && [text]
            .into_iter()
            .chain(with_seconds.as_deref())
            .any(|text| format::honours("date-time", text))
}

/// False only for what pydantic surely refuses: no scheme, or a host or a port that cannot be one.
fn is_absolute_uri(text: &str) -> bool {
    let Some((scheme, rest)) = text.trim().split_once(':') else { return false };
    let authority =
        rest.strip_prefix("//").and_then(|rest| rest.split(['/', '\\', '?', '#']).next());
    let address = authority.and_then(|authority| authority.rsplit('@').next()).unwrap_or_default();
    let (host, port) = address.split_once(':').unwrap_or((address, ""));
    let is_sound = !host.contains([' ', '<', '>', '^', '|'])
        && (port.is_empty() || port.parse::<u16>().is_ok());
    format::honours("uri", &format!("{scheme}:a"))
        && (is_sound || scheme.eq_ignore_ascii_case("file") || address.starts_with('['))
}
