//! Which answer a request gets, and the answer that is made up where none is given.

use mcp_verdict_core::recipes::Routes;
use serde_json::{Value, json};

use super::{Request, Script, graphql};

/// In an answer, this stands for the answer's own record, less the members that hold this.
pub(crate) const RECORD: &str = "${record}";
pub(crate) const RESET: &str = "reset";
pub(crate) const STATUS: &str = "http-status";
/// Where APIs put a list.
const LISTS: [&str; 4] = ["data", "items", "results", "values"];

pub(super) struct Response {
    pub(super) status: u16,
    pub(super) content_type: &'static str,
    pub(super) body: String,
}

/// The answer as the settings would write it, and whether we have made it up.
pub(super) fn choose(Script { state, tool, own, .. }: &Script, request: &Request) -> (Value, bool) {
    let [given, learned] =
        [&state.own, &state.learned].map(|file| file.tools.get(tool).map(|recipe| &recipe.backend));
    let matching = |routes: &'_ Routes| {
        let fitting = routes.iter().filter(|(route, _)| is_for(route, request));
        fitting
            .min_by_key(|(route, _)| route.matches('*').count())
            .map(|(_, answer)| answer.clone())
    };
    if let Some(answer) =
        [Some(own), given, Some(&state.own.backend)].into_iter().flatten().find_map(matching)
    {
        let is_invented = answer == true;
        return (answer, is_invented);
    }
    let of_tool = learned.and_then(|routes| {
        matching(routes).or_else(|| Some(routes[nearest(routes, request)?].clone()))
    });
    (of_tool.or_else(|| matching(&state.learned.backend)).unwrap_or(Value::Bool(true)), true)
}

/// A route may leave out the start of the path, such as `/api/v2`. A `*` stands for one part of it.
fn is_for(route: &str, request: &Request) -> bool {
    let (method, path) = route.split_once(' ').unwrap_or_default();
    let mut parts = request.path().trim_end_matches('/').rsplit('/');
    (method == "*" || method == request.method)
        && path
            .split('/')
            .rev()
            .filter(|part| !part.is_empty())
            .all(|wanted| parts.next().is_some_and(|part| wanted == "*" || wanted == part))
}

/// A case may put a slash into a value, or leave it empty. That still asks for the same thing.
fn nearest<'r>(routes: &'r Routes, request: &Request) -> Option<&'r String> {
    let has_all_parts = |route: &&String| {
        let (method, path) = route.split_once(' ').unwrap_or_default();
        let mut parts = request.path().split('/');
        method == request.method
            && path
                .split('/')
                .filter(|part| *part != "*")
                .all(|wanted| parts.any(|part| part == wanted))
    };
    routes.keys().filter(has_all_parts).max_by_key(|route| route.len())
}

/// The route of a request, with a `*` for each part that is an id or holds one of the call's `values`.
pub(crate) fn route_of(request: &Request, values: &[String]) -> String {
    let varies = |part: &str| {
        let part = percent_encoding::percent_decode_str(part).decode_utf8_lossy();
        part.bytes().all(|byte| byte.is_ascii_digit())
            || part.contains(crate::secrets::MASK)
            || crate::unique::has_unique_word(&part)
            || values.iter().any(|value| part == **value || value.len() > 4 && part.contains(value))
    };
    let parts: Vec<_> = request
        .path()
        .split('/')
        .map(|part| if !part.is_empty() && varies(part) { "*" } else { part })
        .collect();
    format!("{} {}", request.method, parts.join("/"))
}

/// What `true` stands for: a record, and the same again in each place where an API might put it.
pub(crate) fn usual(request: &Request) -> Value {
    if request.is_graphql() {
        return json!({});
    }
    let mut answer = json!({"id": "1", "name": "sample", "ok": true, "success": true, "status": "OK", "total": 1});
    LISTS.iter().for_each(|list| answer[list] = json!([RECORD]));
    let is_noun = |part: &&str| {
        part.len() > 2
            && part.ends_with('s')
            && part.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
    };
    if let Some(plural) =
        request.path().rsplit('/').find(is_noun).filter(|noun| answer.get(noun).is_none())
    {
        answer[plural] = json!([RECORD]);
        answer[plural
            .strip_suffix("ies")
            .map_or(plural[..plural.len() - 1].to_owned(), |stem| format!("{stem}y"))] =
            RECORD.into();
    }
    answer
}

pub(crate) fn holds_record(member: &Value) -> bool {
    *member == RECORD || member[0] == RECORD
}

fn expanded(mut answer: Value) -> Value {
    let Some(members) = (if answer.is_array() { answer.get_mut(0) } else { Some(&mut answer) })
        .and_then(Value::as_object_mut)
    else {
        return answer;
    };
    let mut record = members.clone();
    record.retain(|_, member| !holds_record(member));
    for member in members.values_mut().filter(|member| holds_record(member)) {
        *member = if member.is_array() { json!([record]) } else { json!(record) };
    }
    answer
}

impl Response {
    pub(super) fn of_status(status: u16) -> Self {
        // Some clients look for the one member, and some for the other.
        let text = format!("the stand-in backend answered {status}");
        let body = if status < 400 {
            String::new()
        } else {
            json!({"error": text, "message": text}).to_string()
        };
        Self { status, content_type: "application/json", body }
    }

    /// `None` for a reset.
    pub(super) fn of(answer: &Value, request: &Request, has_empty_lists: bool) -> Option<Self> {
        let status = |status: &Value| {
            status.as_u64().and_then(|status| status.try_into().ok()).unwrap_or(200)
        };
        let mut body = match answer {
            Value::String(text) => {
                return (text != RESET).then(|| Self {
                    status: 200,
                    content_type: "text/plain",
                    body: text.clone(),
                });
            }
            Value::Number(_) => return Some(Self::of_status(status(answer))),
            Value::Bool(_) => expanded(usual(request)),
            json => expanded(json.clone()),
        };
        let is_whole =
            body.is_array() || ["data", "errors", STATUS].iter().any(|key| body.get(key).is_some());
        if let Some(document) = request.document().filter(|_| !is_whole) {
            body = graphql::answer(&document, &body);
        }
        let own_status =
            body.as_object_mut().and_then(|members| members.remove(STATUS)).unwrap_or_default();
        if has_empty_lists {
            let lists = match &mut body {
                Value::Object(members) => members.values_mut().collect(),
                list => vec![list],
            };
            lists.into_iter().filter_map(Value::as_array_mut).for_each(Vec::clear);
        }
        Some(Self {
            status: status(&own_status),
            content_type: "application/json",
            body: body.to_string(),
        })
    }
}

/// A plausible value for a field, going by its name.
pub(crate) fn value_for(name: &str) -> Value {
    let lower = name.to_ascii_lowercase();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| lower.ends_with(ending));
    let starts_with_word = |word: &str| {
        name.strip_prefix(word)
            .is_some_and(|rest| rest.starts_with(|next: char| next == '_' || next.is_uppercase()))
    };
    match name {
        "success" | "ok" => true.into(),
        _ if ["is", "has", "can"].into_iter().any(starts_with_word) => false.into(),
        _ if name.ends_with("At") || ends_in(&["_at", "date", "time", "timestamp"]) => {
            "2020-02-03T04:05:06Z".into()
        }
        _ if name.ends_with("Ids") || ends_in(&["_ids"]) => json!(["1"]),
        _ if name.ends_with("Id") || lower == "id" || ends_in(&["_id"]) => "1".into(),
        _ if ends_in(&["count", "total", "number", "size", "order"]) => 1.into(),
        _ if ends_in(&["url", "uri", "link", "href"]) => "https://example.invalid/1".into(),
        _ if ends_in(&["email"]) => "sample@example.com".into(),
        _ => "sample".into(),
    }
}
