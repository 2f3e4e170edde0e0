//! Listing tools and calling them, through pages, tasks and further rounds.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::thread;
use std::time::{Duration, Instant};

use mcp_verdict_fuzzer::Tools;
use serde_json::{Value, json};

use super::Session;
use crate::secrets;
use crate::session::error::{CallError, Quirk};
use crate::session::message::{EXTENSION, LARGEST_MESSAGE, ToolCall};

const MOST_PAGES: usize = 10_000;
const POLL_INTERVALS: [Duration; 2] = [Duration::from_millis(10), Duration::from_secs(5)];

/// Digests of the names in a tool list: as they came, and sorted.
#[derive(Clone, Copy)]
pub(crate) struct Order([u64; 2]);

impl Order {
    pub(crate) fn of(tools: &[Value]) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut names: Vec<_> = tools.iter().map(|tool| tool["name"].as_str()).collect();
        let as_listed = hasher.hash_one(&names);
        names.sort_unstable();
        Self([as_listed, hasher.hash_one(&names)])
    }

    /// Whether the other list has the same tools in another order.
    pub(crate) fn differs_from(self, Self(other): Self) -> bool {
        self.0[0] != other[0] && self.0[1] == other[1]
    }
}

impl Session {
    /// The order in which the tools came in an earlier session, if that is known.
    pub(crate) fn earlier_order(&self) -> Option<Order> {
        self.facts.first_order.filter(|_| !self.has_first_list)
    }

    /// Every page of `tools/list`.
    pub(crate) fn list_tools(&mut self, timeout: Duration) -> Result<Tools, CallError> {
        let (mut tools, mut cursors, mut bytes) = (Vec::new(), HashSet::new(), 0);
        let mut params = String::new();
        loop {
            let start = Instant::now();
            let mut response = self.housekeeping_request("tools/list", &params, timeout)?;
            self.facts.time_to_list = start.elapsed().min(timeout / 4);
            bytes += response.to_string().len();
            match response.pointer_mut("/result/tools") {
                Some(Value::Array(page)) => tools.append(page),
                _ => return Err(CallError::NoToolList(response.to_string())),
            }
            let Some(cursor) =
                response["result"].get("nextCursor").filter(|cursor| !cursor.is_null())
            else {
                break;
            };
            params = format!("\"cursor\":{cursor}");
            if !cursors.insert(params.clone())
                || cursors.len() > MOST_PAGES
                || bytes > LARGEST_MESSAGE
            {
                return Err(CallError::EndlessPages);
            }
        }
        self.has_first_list |= self.facts.first_order.is_none();
        self.facts.first_order.get_or_insert_with(|| Order::of(&tools));
        // A list that names the folder would differ from its snapshot in every run.
        if let Some(folder) = self.scratch.path().to_str() {
            tools.iter_mut().for_each(|tool| name_scratch(tool, folder));
        }
        tools.iter_mut().for_each(secrets::hide_in_tool);
        let tools = Tools::of_server(tools).map_err(CallError::BadToolList)?;
        self.quirks.extend(tools.left_out().iter().cloned().map(Quirk::UnusableTool));
        Ok(tools)
    }

    /// Any response will do. Not every server answers `ping`, and 2026-07-28 has none.
    pub(crate) fn check_alive(&mut self, timeout: Duration) -> Result<(), CallError> {
        self.request("tools/list", "", None, timeout).map(drop)
    }

    pub(crate) fn call(&mut self, call: &ToolCall, timeout: Duration) -> Result<Value, CallError> {
        self.begin();
        let params = params_of(call);
        let response = if call.needs_task && self.takes_tasks {
            let created =
                self.request("tools/call", &(params + ",\"task\":{}"), Some(call), timeout)?;
            self.await_task(created, timeout)?
        } else {
            self.request_to_end("tools/call", &params, Some(call), timeout)?
        };
        self.observe("tools/call", Some(&call.tool), &response);
        Ok(response)
    }

    /// Sends all the calls before it waits for any response. Gives the responses in the order of the calls.
    pub(crate) fn call_together(
        &mut self,
        calls: &[ToolCall],
        timeout: Duration,
    ) -> Result<Vec<Value>, CallError> {
        self.begin();
        let requests: Vec<_> = calls.iter().map(|call| (params_of(call), Some(call))).collect();
        self.request_together("tools/call", &requests, timeout)
    }

    /// Gives `created` back if it holds no task, as when the arguments were refused.
    fn await_task(&mut self, mut created: Value, timeout: Duration) -> Result<Value, CallError> {
        if !created["result"]["task"]["taskId"].is_string() {
            return Ok(created);
        }
        let mut task = created["result"]["task"].take();
        let params = format!("\"taskId\":{}", task["taskId"]);
        let deadline = Instant::now() + timeout * EXTENSION;
        while task["status"] == "working" {
            let asked = task["pollInterval"].as_u64().map_or(Duration::ZERO, Duration::from_millis);
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                self.request("tasks/cancel", &params, None, timeout)?;
                return Err(CallError::Unfinished);
            };
            thread::sleep(asked.clamp(POLL_INTERVALS[0], POLL_INTERVALS[1]).min(left));
            task = self.housekeeping_request("tasks/get", &params, timeout)?["result"].take();
        }
        self.housekeeping_request("tasks/result", &params, timeout)
    }
}

fn params_of(call: &ToolCall) -> String {
    let mut params = format!("\"name\":{}", json!(call.tool));
    if let Some(arguments) = &call.arguments {
        params.extend([",\"arguments\":", arguments]);
    }
    params
}

fn name_scratch(value: &mut Value, folder: &str) {
    match value {
        Value::String(text) if text.contains(folder) => *text = text.replace(folder, "${scratch}"),
        Value::Array(items) => items.iter_mut().for_each(|item| name_scratch(item, folder)),
        Value::Object(members) => members.values_mut().for_each(|part| name_scratch(part, folder)),
        _ => {}
    }
}
