//! What the stand-in backend answers: `[backend]`, `[tools.NAME.backend]`, and the `backend` of a step.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::settings::fields::table;
use crate::{Error, text};

/// Answers by route, such as `GET /users/*`.
pub type Routes = BTreeMap<String, Value>;

pub(super) fn read(key: &str, value: &Value) -> Result<Routes, Error> {
    let check = |(route, answer): (&String, &Value)| {
        check_route(route, answer)
            .map_err(|problem| Error::new(format!("in `{key}`: {problem}")))?;
        Ok((route.clone(), answer.clone()))
    };
    table(key, value)?.iter().map(check).collect()
}

/// Says what is wrong with a route or its answer.
pub fn check_route(route: &str, answer: &Value) -> Result<(), String> {
    let is_method = |word: &str| {
        word == "*" || !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_uppercase())
    };
    let is_status =
        |status: &Value| status.as_u64().is_some_and(|status| (200..600).contains(&status));
    let shown = text::excerpt(route, 200);
    if !route
        .split_once(' ')
        .is_some_and(|(method, path)| is_method(method) && path.starts_with('/'))
    {
        return Err(format!("`{shown}` is no method with a path, such as \"GET /users/*\""));
    }
    match answer.get("http-status").unwrap_or(answer) {
        status if is_status(status) => Ok(()),
        Value::Object(_) | Value::Array(_) | Value::String(_) | Value::Bool(true)
            if answer.get("http-status").is_none() =>
        {
            Ok(())
        }
        _ => Err(format!(
            "the answer to `{shown}` must be a table, an array, a text, \"reset\", or a status from 200 to 599"
        )),
    }
}
