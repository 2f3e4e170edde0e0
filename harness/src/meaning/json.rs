//! Walking and editing JSON values.

pub(crate) use mcp_verdict_core::json::{parse, parse_object, parse_start};
use mcp_verdict_core::json::{pointer, sorted};
use serde_json::{Map, Value};

pub(crate) type Arguments = Map<String, Value>;

/// A scalar or an empty object inside a value.
#[derive(Clone)]
pub(crate) struct Leaf<'v> {
    pub(crate) pointer: String,
    /// The key that the leaf stands under. An item has the key of its array.
    pub(crate) name: &'v str,
    pub(crate) value: &'v Value,
}

pub(crate) fn leaves(value: &Value) -> Vec<Leaf<'_>> {
    leaves_at(String::new(), "", value)
}

/// The leaves of one argument, with pointers from the whole call.
pub(crate) fn leaves_of_argument<'v>(name: &'v str, value: &'v Value) -> Vec<Leaf<'v>> {
    leaves_at(pointer("", name), name, value)
}

fn leaves_at<'v>(at: String, name: &'v str, value: &'v Value) -> Vec<Leaf<'v>> {
    let mut found = Vec::new();
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                found.extend(leaves_at(format!("{at}/{index}"), name, item));
            }
        }
        Value::Object(members) if !members.is_empty() => {
            for (name, member) in sorted(members) {
                found.extend(leaves_at(pointer(&at, name), name, member));
            }
        }
        _ => found.push(Leaf { pointer: at, name, value }),
    }
    found
}

pub(crate) fn has_leaf(value: &Value, wanted: &Value) -> bool {
    leaves(value).iter().any(|leaf| leaf.value == wanted)
}

/// Whether a pointer leads to this argument, or into it.
pub(crate) fn is_in_argument(at: &str, argument: &str) -> bool {
    let rest = at.strip_prefix(&pointer("", argument));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Does nothing if the pointer leads nowhere.
pub(crate) fn set(call: &mut Value, pointer: &str, value: &Value) {
    if let Some(place) = call.pointer_mut(pointer) {
        place.clone_from(value);
    }
}

/// The member of an object, which is null if it is new. Any other value becomes an object first.
pub(crate) fn member<'v>(object: &'v mut Value, name: &str) -> &'v mut Value {
    if !object.is_object() {
        *object = Map::new().into();
    }
    &mut object[name]
}

/// The arguments with another value at one place.
pub(crate) fn with(arguments: &Arguments, pointer: &str, value: &Value) -> Arguments {
    let mut call = arguments.clone().into();
    set(&mut call, pointer, value);
    if let Value::Object(call) = call { call } else { arguments.clone() }
}

/// The call without the property that holds this leaf.
pub(crate) fn without_property(call: &Value, leaf: &Leaf<'_>) -> Value {
    let (mut call, mut at) = (call.clone(), leaf.pointer.as_str());
    while let Some((parent, _)) = at.rsplit_once('/') {
        if let Some(Value::Object(members)) = call.pointer_mut(parent) {
            members.remove(leaf.name);
            break;
        }
        at = parent;
    }
    call
}

/// Replaces a text in each string of a value.
pub(crate) fn replace(value: &Value, old: &str, new: &str) -> Value {
    match value {
        Value::String(text) => text.replace(old, new).into(),
        Value::Array(items) => items.iter().map(|item| replace(item, old, new)).collect(),
        Value::Object(members) => replace_in_arguments(members, old, new).into(),
        other => other.clone(),
    }
}

pub(crate) fn replace_in_arguments(arguments: &Arguments, old: &str, new: &str) -> Arguments {
    arguments.iter().map(|(name, value)| (name.clone(), replace(value, old, new))).collect()
}

/// A string without its quotes, or any other value as JSON.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
