//! One call as its differences from another: `qty = 11, lines[0].sku removed`.

use mcp_verdict_core::json::{compact, write_string};
use mcp_verdict_core::text::digest;
use serde_json::{Map, Value};

const LONGEST_STRING: usize = 100;
const MOST_ITEMS: usize = 10;
const MOST_PROPERTIES: usize = 40;

/// Empty if the calls are the same.
pub(super) fn between(base: &Value, changed: &Value) -> Vec<String> {
    let mut changes = Vec::new();
    collect("", base, changed, &mut changes);
    changes
}

/// A whole call. Its long values are shortened, but every argument is there.
pub(super) fn whole(call: &Value) -> String {
    compact(&call.as_object().map_or_else(|| call.clone(), shorten_members))
}

fn collect(path: &str, base: &Value, changed: &Value, changes: &mut Vec<String>) {
    match (base, changed) {
        _ if base == changed => {}
        (Value::Object(old), Value::Object(new))
            if path.is_empty() || new.len() <= old.len() + MOST_PROPERTIES =>
        {
            let mut keys: Vec<_> =
                old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))).collect();
            keys.sort_unstable();
            for key in keys {
                let path = with_key(path, key);
                match (old.get(key), new.get(key)) {
                    (Some(old), Some(new)) => collect(&path, old, new, changes),
                    (_, Some(new)) => changes.push(assignment(&path, new)),
                    _ => changes.push(format!("{path} removed")),
                }
            }
        }
        (Value::Array(old), Value::Array(new))
            if old.len() == new.len() && new.len() <= MOST_ITEMS =>
        {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                collect(&format!("{path}[{index}]"), old, new, changes);
            }
        }
        _ => changes.push(assignment(path, changed)),
    }
}

fn with_key(path: &str, key: &str) -> String {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_-$".contains(&byte);
    let mut path = if path.is_empty() { String::new() } else { format!("{path}.") };
    if !key.is_empty() && key.bytes().all(is_word) {
        path.push_str(key);
    } else {
        write_string(&mut path, key);
    }
    path
}

fn assignment(path: &str, value: &Value) -> String {
    format!("{path} = {}", compact(&shorten(value)))
}

fn shorten(value: &Value) -> Value {
    let digest = |size: usize, unit: &str| {
        let digest = digest(compact(value).as_bytes());
        Value::from(format!("<{size} {unit}, digest {digest:016x}>"))
    };
    match value {
        Value::String(text) if text.chars().count() > LONGEST_STRING => {
            digest(text.chars().count(), "characters")
        }
        Value::Array(items) if items.len() > MOST_ITEMS => digest(items.len(), "items"),
        Value::Object(members) if members.len() > MOST_PROPERTIES => {
            digest(members.len(), "properties")
        }
        Value::Array(items) => items.iter().map(shorten).collect(),
        Value::Object(members) => shorten_members(members),
        short => short.clone(),
    }
}

fn shorten_members(members: &Map<String, Value>) -> Value {
    members.iter().map(|(key, member)| (key, shorten(member))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_change_names_each_place_that_differs() {
        let base = json!({"n": 5, "lines": [{"sku": "a", "qty": 1}]});
        for (changed, expected) in [
            (base.clone(), ""),
            (json!({"n": 5.0, "lines": [{"qty": 1}]}), "lines[0].sku removed, n = 5.0"),
            (json!({"n": 5, "lines": [], "a.b\n": {}}), r#""a.b\n" = {}, lines = []"#),
            (json!({"n": null, "lines": [7]}), "lines[0] = 7, n = null"),
            (
                json!({"n": 5, "lines": vec![0; 11]}),
                r#"lines = "<11 items, digest 2e7ad99529260839>""#,
            ),
        ] {
            assert_eq!(super::between(&base, &changed).join(", "), expected);
        }
    }
}
