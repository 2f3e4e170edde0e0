//! What kind of reply a response is.

use std::sync::LazyLock;

use mcp_verdict_fuzzer::internal::{self, RunSettings};
use regex_automata::meta::Regex;
use serde_json::Value;

/// How the SDKs begin an error about arguments. A handler that fails on its own data can use the
/// same words later in its text, which is why only the start counts.
static SDK_REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    let wordings = [
        "failed to deserialize parameters:", // rmcp
        "Input validation error:",           // TypeScript, Python low-level
        r"Error executing tool [^ ]+: [0-9]+ validation errors? for [^ ]+Arguments", // Python
        r"[0-9]+ validation errors? for call\[", // FastMCP
        r#"(?:invalid params: )?validating "arguments":"#, // go-sdk
        "input schema validation failed:",   // mcp-go
        "failed to bind arguments:",         // mcp-go
        "Invalid arguments for tool ",       // rust-mcp-sdk, older TypeScript
    ];
    Regex::new(&format!("^(?:MCP error -32602: )?(?:{})", wordings.join("|")))
        .expect("the wordings are valid")
});
/// How mcp-go reports a panic that it recovered from.
const RECOVERED_PANIC: [&str; 2] = ["internal panic:", "panic recovered in "];
/// Errors about the request itself: headers, capabilities, versions, its framing or its method.
const PROTOCOL_CODES: [i64; 6] = [-32020, -32021, -32022, -32600, -32601, -32700];

#[derive(Debug, Clone)]
pub(crate) enum Reply {
    Success,
    Refusal(ToolError),
    BusinessError(ToolError),
    Unexplained(ToolError),
    /// An answer from the protocol layer, which says nothing about the arguments.
    NotTheTool,
    Broken,
}

#[derive(Debug, Clone)]
pub(crate) struct ToolError {
    /// `None` for a result with `isError`.
    pub(crate) code: Option<i64>,
    pub(crate) text: String,
}

impl Reply {
    pub(crate) fn of(response: &Value, settings: &RunSettings) -> Self {
        let (result, error) = (&response["result"], &response["error"]);
        let error = if error.is_object() {
            let code = error["code"].as_i64().unwrap_or(0);
            if PROTOCOL_CODES.contains(&code) {
                return Self::NotTheTool;
            }
            let mut text = error["message"].as_str().unwrap_or_default().to_owned();
            if !error["data"].is_null() && error["data"] != "" {
                text = format!("{text} {}", internal::compact(&error["data"]));
            }
            ToolError { code: Some(code), text }
        } else if !result.is_object() {
            return Self::Broken;
        } else if result.get("resultType").is_some_and(|kind| kind != "complete")
            || result["task"]["taskId"].is_string()
        {
            return Self::NotTheTool;
        } else if result["isError"] == true {
            let blocks = result["content"].as_array().into_iter().flatten();
            let text =
                blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
            ToolError {
                code: None,
                text: if text.is_empty() {
                    internal::compact(&result["structuredContent"])
                } else {
                    text
                },
            }
        } else {
            return Self::Success;
        };

        let matches = |regexes: &[Regex]| regexes.iter().any(|regex| regex.is_match(&error.text));
        if RECOVERED_PANIC.iter().any(|wording| error.text.starts_with(wording)) {
            Self::Broken
        } else if SDK_REFUSAL.is_match(&error.text) || matches(&settings.rejections) {
            Self::Refusal(error)
        } else if matches(&settings.business_errors) {
            Self::BusinessError(error)
        } else {
            Self::Unexplained(error)
        }
    }

    pub(crate) fn error(&self) -> Option<&ToolError> {
        match self {
            Self::Refusal(error) | Self::BusinessError(error) | Self::Unexplained(error) => {
                Some(error)
            }
            _ => None,
        }
    }
}
