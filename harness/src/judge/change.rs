//! What a case changed in its valid call, and whether an error is about that.

use mcp_verdict_core::recipes::strings_in;
use mcp_verdict_fuzzer::{Case, ToolPlan};
use serde_json::Value;

use crate::meaning::json::{self, Leaf};
use crate::reply::Message;
use crate::reply::wordings::{ABSENCE, URL, VALIDATION, WRAPPER};

/// A shorter value could be in an error by chance.
const SHORTEST_ECHO: usize = 4;

#[derive(Default)]
pub(crate) struct Change {
    /// The properties that changed, and those around them.
    names: Vec<String>,
    /// The old and the new value at each place that differs.
    values: Vec<(Option<Value>, Option<Value>)>,
}

impl Change {
    pub(super) fn between(base: &str, changed: &str) -> Self {
        let [base, changed] = [base, changed].map(|call| json::parse(call).unwrap_or_default());
        let mut change = Self::default();
        change.collect(Some(&base), Some(&changed));
        change
    }

    pub(crate) fn of(plan: &ToolPlan, case: &Case) -> Self {
        let base = case.controls.first().map_or("{}", |index| &plan.controls[*index]);
        Self::between(base, case.arguments.as_deref().unwrap_or("{}"))
    }

    fn collect(&mut self, old: Option<&Value>, new: Option<&Value>) {
        match (old, new) {
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
                    if old.get(name) != new.get(name) {
                        self.names.push(name.clone());
                        self.collect(old.get(name), new.get(name));
                    }
                }
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() == new.len() => {
                for (old, new) in old.iter().zip(new).filter(|(old, new)| old != new) {
                    self.collect(Some(old), Some(new));
                }
            }
            _ => {
                self.add_names_within(new.unwrap_or(&Value::Null));
                self.values.push((old.cloned(), new.cloned()));
            }
        }
    }

    fn add_names_within(&mut self, value: &Value) {
        match value {
            Value::Object(members) => {
                for (name, member) in members {
                    self.names.push(name.clone());
                    self.add_names_within(member);
                }
            }
            // The items of an array are alike.
            Value::Array(items) => self.add_names_within(items.first().unwrap_or(&Value::Null)),
            _ => {}
        }
    }

    /// The argument that has changed.
    pub(super) fn argument(&self) -> Option<&str> {
        self.names.first().map(String::as_str)
    }

    pub(super) fn names_in(property: &str, error: &Message) -> bool {
        Self { names: vec![property.to_owned()], ..Self::default() }.is_named_in(&own_words(error))
    }

    /// The argument in which a value of the valid call has been replaced or taken out.
    pub(super) fn replaced_argument(&self) -> Option<&str> {
        let replaces = self.values.iter().any(|(old, _)| old.is_some());
        if replaces { self.argument() } else { None }
    }

    pub(crate) fn sends_null(&self) -> bool {
        self.values.iter().any(|(_, new)| new.as_ref().is_some_and(Value::is_null))
    }

    /// Whether a value is gone or has another type, so that binding it to a typed parameter could fail.
    pub(super) fn upsets_types(&self) -> bool {
        self.values.iter().any(|pair| match pair {
            (_, None | Some(Value::Null)) => true,
            (Some(Value::Number(old)), Some(Value::Number(new))) => !old.is_f64() && new.is_f64(),
            (Some(old), Some(new)) => std::mem::discriminant(old) != std::mem::discriminant(new),
            (None, Some(_)) => false,
        })
    }

    /// Whether a server could take a value for absent. Many do so with any that is empty or zero.
    fn looks_absent(&self) -> bool {
        self.upsets_types() || self.measures().any(|measure| measure == 0.0)
    }

    /// Each new number, or the size of each new string and container.
    fn measures(&self) -> impl Iterator<Item = f64> {
        self.values.iter().filter_map(|(_, new)| match new.as_ref()? {
            Value::String(text) => Some(text.chars().count() as f64),
            Value::Array(items) => Some(items.len() as f64),
            Value::Object(members) => Some(members.len() as f64),
            other => other.as_f64(),
        })
    }

    pub(crate) fn new_strings(&self) -> impl Iterator<Item = &str> {
        self.values
            .iter()
            .filter_map(|(_, new)| new.as_ref()?.as_str())
            .filter(|text| !text.is_empty())
    }

    pub(super) fn is_echoed_in(&self, error: &Message) -> bool {
        self.new_strings().any(|text| error.text.contains(text))
    }

    /// The texts of the call that the change has left alone, and that the error repeats.
    pub(super) fn other_texts_echoed_in(&self, arguments: &str, error: &Message) -> Vec<String> {
        let call = json::parse(arguments).unwrap_or_default();
        let texts = strings_in(&call).into_iter().map(|(_, text)| text);
        let is_echoed = |text: &&str| {
            text.len() >= SHORTEST_ECHO
                && error.text.contains(text)
                && self.new_strings().all(|new| new != *text)
        };
        texts.filter(is_echoed).map(str::to_owned).collect()
    }

    /// The leaves of the call that the change has left alone, and whose property the error names.
    pub(super) fn others_named_in<'c>(&self, call: &'c Value, error: &Message) -> Vec<Leaf<'c>> {
        let mut leaves = json::leaves(call);
        leaves.retain(|leaf| {
            self.names.iter().all(|name| name != leaf.name) && Self::names_in(leaf.name, error)
        });
        leaves
    }

    /// Whether the error is worded as validation, and names a changed property.
    pub(crate) fn is_refused_by_name_in(&self, error: &Message) -> bool {
        let text = own_words(error);
        if !self.is_named_in(&text) {
            return false;
        }
        // Our own values have words such as `.invalid` in them.
        let long_strings = self.new_strings().filter(|sent| sent.len() > 8);
        let text = long_strings.fold(text, |text, sent| text.replace(sent, " "));
        VALIDATION.is_in(&ABSENCE.remove_from(&text)) || ABSENCE.is_in(&text) && self.looks_absent()
    }

    /// A weaker tie: the error names a changed property, or a number next to the one that was sent.
    pub(super) fn is_hinted_at_in(&self, error: &Message) -> bool {
        let text = own_words(error);
        let is_bound = |word: &str| {
            word.parse::<f64>()
                .is_ok_and(|number| self.measures().any(|sent| (sent - number).abs() <= 1.0))
        };
        let is_tied =
            self.is_named_in(&text) || text.split([' ', ',', ':', '(', ')']).any(is_bound);
        is_tied && (self.looks_absent() || !ABSENCE.is_in(&text))
    }

    /// `maxItems` is also named by `max_items`, `MaxItems` and "max items".
    fn is_named_in(&self, text: &str) -> bool {
        let words: Vec<_> = text
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .map(squeezed)
            .collect();
        self.names.iter().any(|name| {
            let squeezed = squeezed(name);
            let starts_at = |start: usize| {
                let mut rest = squeezed.as_str();
                words[start..]
                    .iter()
                    .map_while(|word| {
                        rest = rest.strip_prefix(word.as_str())?;
                        Some(rest.is_empty())
                    })
                    .any(|is_whole| is_whole)
            };
            // Not every script puts spaces around a name.
            !name.is_ascii() && text.contains(name)
                || !squeezed.is_empty() && (0..words.len()).any(starts_at)
        })
    }
}

/// Whether the error says that arguments are wrong, whichever they are.
pub(super) fn is_worded_as_validation(error: &Message) -> bool {
    let text = own_words(error);
    VALIDATION.is_in(&text) || ABSENCE.is_in(&text)
}

fn own_words(error: &Message) -> String {
    URL.remove_from(&WRAPPER.remove_from(&error.text))
}

fn squeezed(word: &str) -> String {
    word.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
