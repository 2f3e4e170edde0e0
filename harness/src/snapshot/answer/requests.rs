//! A call's requests to the stand-in backend, as the first part of its answer.

use mcp_verdict_core::json;
use serde_json::json;

use super::{Answer, Form};
use crate::backend::{PLACEHOLDER, Request};
use crate::exchange::Exchange;

const MOST_REQUESTS: usize = 8;
const ECHO: &str = "(the API's answer)";

impl Answer {
    /// The reply to a request only passes on what we made up. So unless it is wanted, it is left out but for
    /// whether it is an error.
    pub(crate) fn of_exchange(exchange: &Exchange, is_reply_wanted: bool) -> Self {
        let mut answer = Self::of_response(&exchange.response);
        if exchange.has_invented_answer() && (!is_reply_wanted || answer.is_error()) {
            answer.items.truncate(answer.is_error().into());
        }
        for given in
            exchange.requests.iter().filter_map(|request| json::parse(&request.answer).ok())
        {
            shorten_echoes(&mut answer, &Self::of_json(&given).items);
        }
        let mut requests: Vec<_> = exchange.requests.iter().collect();
        // Reads may be sent together, and then come in any order.
        requests
            .chunk_by_mut(|one, other| !one.is_write() && !other.is_write())
            .for_each(|reads| reads.sort_by_key(|read| read.to_string()));
        let place = usize::from(answer.is_error());
        answer
            .items
            .splice(place..place, requests.into_iter().take(MOST_REQUESTS).flat_map(of_request));
        answer
    }
}

fn shorten_echoes(answer: &mut Answer, members: &[Answer]) {
    let form = if answer.form == Form::Lines { Form::Line } else { Form::String };
    for item in &mut answer.items {
        if !members.is_empty() && item.items == members {
            let form = if item.key.is_some() { Form::String } else { form };
            *item = Answer { key: item.key.take(), ..Answer::leaf(form, ECHO) };
        } else {
            shorten_echoes(item, members);
        }
    }
}

fn of_request(request: &Request) -> Vec<Answer> {
    let line =
        format!("> {} {}", request.method, request.address().trim_start_matches(PLACEHOLDER));
    let body = Some(request.json())
        .filter(|json| !json.is_null())
        .unwrap_or_else(|| request.body.as_str().into());
    let parts = [("query", request.query().into()), ("body", body)];
    let parts = parts.into_iter().filter(|(_, part)| *part != "" && *part != json!({}));
    let parts =
        parts.map(|(name, part)| Answer { key: Some(name.to_owned()), ..Answer::of_json(&part) });
    [Answer::leaf(Form::Line, &line)].into_iter().chain(parts).collect()
}
