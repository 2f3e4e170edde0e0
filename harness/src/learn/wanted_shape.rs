//! Reading from a server's error what it wants in an answer. zod, pydantic, serde and Go name the place and the type.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use regex_automata::util::captures::Captures;
use serde_json::{Value, json};

use crate::backend::MISSED;
use crate::backend::answers::{RECORD, holds_record, value_for};
use crate::meaning::json::{self, member};
use crate::reply::wordings::compile;

/// A place in the answer, and what is to stand there. `None` takes it out.
type Wish = (Vec<String>, Option<Value>);

const MOST_WISHES: usize = 200;
/// Members of JavaScript's arrays, and of its strings.
const OF_LISTS: [&str; 13] = [
    "0", "length", "map", "flatMap", "filter", "forEach", "slice", "find", "some", "every", "join",
    "reduce", "sort",
];
const OF_TEXTS: [&str; 8] =
    ["split", "substring", "replace", "trim", "startsWith", "endsWith", "includes", "match"];

/// Each has the groups `place` and `wanted`, or one of them.
static COMPLAINTS: LazyLock<[Regex; 7]> = LazyLock::new(|| {
    [
        // pydantic
        r"(?m)^(?:(?<place>[\w.\[\]-]+)\n)?  (?<wanted>[A-Z][^\n]*?) \[type=",
        // zod, in a list with commas and as `prettifyError` has it
        r"(?:^|[ ,;])(?<place>[\w.\[\]]*): (?<wanted>Required|(?:Invalid (?:input|option): e|Invalid (?:enum|literal) value[.,] [eE]|E)xpected [^,\n]+|Invalid (?:url|email|date))",
        r"(?<wanted>Invalid (?:input|option)[^\n]*?|Required|Expected [^\n]+?)(?:\n +\xE2\x86\x92)? at (?<place>[\w.\[\]]+)",
        // Go's encoding/json, and serde
        r"cannot unmarshal \w+ into Go (?:struct field [^. ]*\.(?<place>\S+)|value) of type (?<wanted>\S+)",
        r"missing field `(?<place>\w+)`|invalid type: [^\n]*, (?<wanted>expected a sequence)",
        // JavaScript
        r"(?:\w\??\.(?<place>\w+)\??|^\w+|[ :]\w+)(?<wanted>(?:\.(?:map|filter|forEach|slice|find|some|join|reduce) is not a function| is not iterable))",
        // Python's KeyError, and a check for a key by hand
        r#"(?m)(?:KeyError: |^|: |\b(?:key|field|property),? )['"](?<place>\w+)['"](?:$|[,. ])"#,
    ]
    .map(|source| compile(&[source.to_owned()]))
});

/// The answers that the error may want, with the likeliest first. With `by_name`, as for GraphQL, an answer has each
/// field at its top.
pub(super) fn mended(answer: &Value, error: &str, by_name: bool) -> Vec<Value> {
    let mut wishes = zod_issues(error);
    for regex in &*COMPLAINTS {
        wishes = if wishes.is_empty() { complaints(regex, error) } else { wishes };
    }
    // A key that is only named may hold the record, or a list of them.
    let named = complaints(&COMPLAINTS[6], error)
        .into_iter()
        .take(1)
        .filter(|_| answer.is_object() && !by_name);
    let as_record = named.flat_map(|(place, _)| {
        let mut kinds = [json!(RECORD), json!([RECORD])];
        kinds.rotate_left(usize::from(place[0].ends_with('s')));
        kinds.map(|value| vec![(place.clone(), Some(value))])
    });
    let granted = |wishes: Vec<Wish>| {
        let mut mended = answer.clone();
        for (mut place, value) in wishes.into_iter().take(MOST_WISHES) {
            if by_name {
                place = Vec::from_iter(
                    place.into_iter().rfind(|step| !is_index(step) && step != "data"),
                );
            }
            if !by_name || !place.is_empty() {
                grant(&mut mended, (place, value));
            }
        }
        mended
    };
    as_record
        .chain([wishes])
        .chain(missed_members(error).into_iter().map(|wish| vec![wish]))
        .map(granted)
        .collect()
}

fn is_index(step: &str) -> bool {
    step.parse::<usize>().is_ok()
}

fn complaints(regex: &Regex, error: &str) -> Vec<Wish> {
    let wish = |found: Captures| {
        let group = |name| {
            found
                .get_group_by_name(name)
                .and_then(|span| error.get(span.range()))
                .unwrap_or_default()
        };
        // pydantic names the branch of a union by its class.
        let steps = group("place")
            .split(['.', '[', ']'])
            .filter(|step| !step.is_empty() && !step.starts_with(char::is_uppercase));
        let place: Vec<_> = steps.map(str::to_owned).collect();
        let value = value_like(group("wanted"), place.last().map_or("", String::as_str));
        (place, value)
    };
    regex
        .captures_iter(error)
        .take(MOST_WISHES)
        .map(wish)
        .filter(|(place, value)| {
            !place.is_empty() || value.as_ref().is_some_and(|value| !value.is_string())
        })
        .collect()
}

/// The members that a Node server has looked for in vain. After a `TypeError` the last one is the cause. Any other
/// error has to name its member.
fn missed_members(log: &str) -> Vec<Wish> {
    let (missed, error): (Vec<_>, Vec<_>) = log.lines().partition(|line| line.starts_with(MISSED));
    let error = error.concat();
    let read = error.split_once("(reading '").and_then(|(_, rest)| rest.split('\'').next());
    let is_type_error =
        ["undefined", "not iterable", "Invalid time"].iter().any(|words| error.contains(words));
    let mut wishes = Vec::new();
    for (nth, line) in missed.iter().rev().enumerate().take(MOST_WISHES) {
        let place: Vec<_> = line[MISSED.len()..].split('.').map(str::to_owned).collect();
        let name = place.last().map_or("", String::as_str);
        if !(nth == 0 && is_type_error || error.contains(name)) || name.contains("rror") {
            continue;
        }
        let (list, plain) = (json!([{}]), value_for(name));
        let kinds = match read.filter(|_| nth == 0) {
            Some(method) if OF_LISTS.contains(&method) => vec![list],
            Some("toFixed" | "toLocaleString") => vec![json!(1)],
            Some(method) if method.starts_with("to") || OF_TEXTS.contains(&method) => vec![plain],
            Some(_) => vec![json!({})],
            None if plain != "sample" => vec![plain],
            None if name.ends_with('s') || error.contains("not iterable") => vec![list, json!({})],
            None => vec![json!({}), plain],
        };
        wishes.extend(kinds.into_iter().map(|value| (place.clone(), Some(value))));
    }
    wishes
}

/// zod's own message is its issues as JSON.
fn zod_issues(error: &str) -> Vec<Wish> {
    fn add(issue: &Value, base: &[String], wishes: &mut Vec<Wish>) {
        let place: Vec<_> = base
            .iter()
            .cloned()
            .chain(issue["path"].as_array().into_iter().flatten().map(json::plain))
            .collect();
        // The branches of a union have whole paths in zod 3, and relative ones in zod 4.
        if let Some(inner) = issue["unionErrors"][0]["issues"].as_array() {
            return inner.iter().for_each(|issue| add(issue, &[], wishes));
        } else if let Some(inner) = issue["errors"][0].as_array() {
            return inner.iter().for_each(|issue| add(issue, &place, wishes));
        }
        let member = [&issue["options"][0], &issue["values"][0]]
            .into_iter()
            .find(|member| !member.is_null());
        let literal = Some(&issue["expected"]).filter(|_| issue["code"] == "invalid_literal");
        let wanted = [&issue["expected"], &issue["validation"], &issue["format"]]
            .into_iter()
            .find_map(Value::as_str);
        let value = member.or(literal).cloned().or_else(|| {
            value_like(wanted.unwrap_or_default(), place.last().map_or("", String::as_str))
        });
        wishes.push((place, value));
    }
    let issues = error.match_indices('[').take(8).find_map(|(start, _)| {
        let issues: Vec<Value> = json::parse_start(&error[start..])?.0.as_array()?.clone();
        issues.first().is_some_and(|issue| issue["path"].is_array()).then_some(issues)
    });
    let mut wishes = Vec::new();
    issues.iter().flatten().for_each(|issue| add(issue, &[], &mut wishes));
    wishes
}

/// A value of the type that these words name, for the field `name`.
pub(super) fn value_like(wanted: &str, name: &str) -> Option<Value> {
    let (wanted_type, _) = wanted.split_once(", received").unwrap_or((wanted, ""));
    let lower = wanted_type.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    if let Some(member) = wanted_type.split(['\'', '"']).nth(1) {
        return Some(member.into());
    }
    Some(match () {
        _ if has(&["extra inputs", "null"]) => return None,
        _ if has(&["[]", "array", "list", "sequence", "iterable", "not a function"]) => json!([]),
        _ if has(&["datetime", "time.time", "date"]) => value_for("date"),
        _ if has(&["map[", "object", "dictionary", "record", "struct"])
            || lower.contains('.') && !lower.contains(' ') =>
        {
            json!({})
        }
        _ if has(&["url"]) => value_for("url"),
        _ if has(&["email"]) => value_for("email"),
        _ if has(&["uuid"]) => json!("0badc0de-0000-4000-8000-000000000001"),
        _ if has(&["number", "int", "float"]) => json!(1),
        _ if has(&["bool"]) => json!(false),
        _ if has(&["string"]) => {
            Some(value_for(name)).filter(Value::is_string).unwrap_or("sample".into())
        }
        _ => value_for(name),
    })
}

/// The record stands in several places of an answer, so a wish for any of those is one for the record.
fn grant(answer: &mut Value, (place, value): Wish) {
    if place.is_empty() {
        return match (value, &mut *answer) {
            (Some(Value::Array(_)), Value::Object(members)) => {
                members.retain(|_, member| !holds_record(member));
                *answer = json!([members]);
            }
            (Some(Value::Object(_)), Value::Array(items)) => {
                *answer = items.first().cloned().unwrap_or(json!({}))
            }
            _ => {}
        };
    }
    let mut at = if answer.is_array() { first_item(answer) } else { answer };
    // Each name, and whether an index follows it.
    let is_list = |nth: usize| place.get(nth + 1).is_some_and(|next| is_index(next));
    let mut steps: Vec<_> = place
        .iter()
        .enumerate()
        .filter(|(_, step)| !is_index(step))
        .map(|(nth, step)| (step, is_list(nth)))
        .collect();
    if steps.len() > 1 && holds_record(&at[steps[0].0]) {
        steps.remove(0);
    }
    let Some(((last, is_item), above)) = steps.split_last() else { return };
    for (step, is_list) in above {
        at = member(at, step);
        if *is_list || at.is_array() {
            at = first_item(at);
        }
    }
    match (value, member(at, last)) {
        (None, _) => drop(at.as_object_mut().and_then(|members| members.remove(*last))),
        (Some(value), list) if *is_item => *list = json!([value]),
        (Some(Value::Object(_)), own) if own[0] == RECORD => *own = RECORD.into(),
        (Some(Value::Array(_)), own) if *own == RECORD => *own = json!([RECORD]),
        (Some(value), own) => *own = value,
    }
}

fn first_item(list: &mut Value) -> &mut Value {
    if list.get(0).is_none() {
        *list = json!([{}]);
    }
    &mut list[0]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn each_library_s_complaint_mends_the_answer() {
        let lacks = super::MISSED;
        for (error, wanted) in [
            (
                r#"Error: [{"code": "invalid_type", "expected": "number", "path": ["owner", "id"]}]"#,
                json!({"owner": {"id": 1}}),
            ),
            (
                "Invalid input: expected boolean, received undefined at rows[0].open",
                json!({"rows": [{"open": false}]}),
            ),
            (
                "1 validation error for Team\nsize\n  Input should be a valid integer [type=int_type]",
                json!({"size": 1}),
            ),
            (
                "json: cannot unmarshal string into Go struct field Team.size of type int64",
                json!({"size": 1}),
            ),
            ("missing field `created_at` at line 1", json!({"created_at": "2020-02-03T04:05:06Z"})),
            ("KeyError: 'members'", json!({"members": ["${record}"]})),
            ("data.map is not a function", json!([{}])),
            (
                &format!("(reading 'map') of undefined\n{lacks}error\n{lacks}routes"),
                json!({"routes": [{}]}),
            ),
            (&format!("No web results\n{lacks}web\n{lacks}news"), json!({"web": {}})),
        ] {
            assert!(
                super::mended(&json!({}), error, false).contains(&wanted),
                "{error}: {:?}",
                super::mended(&json!({}), error, false)
            );
        }
    }
}
