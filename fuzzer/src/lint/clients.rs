//! What each client refuses although it is valid, and the source or the public report that shows it.

use super::Lint;
use super::client_checks::{self as check, Spot, Tool};
use crate::settings::clients::Client::{
    self, Anthropic, Bedrock, Copilot, Cursor, Gemini, OpenAi, Python, TypeScript,
};

pub(super) struct ClientRule {
    pub(super) lint: Lint,
    /// `None` where the lint is a warning for everyone, which these clients make an error.
    pub(super) check: Option<fn(&Tool<'_>) -> Vec<Spot>>,
    /// Each client, with the path of its source or report on GitHub.
    pub(super) refused_by: &'static [(Client, &'static str)],
}

pub(super) const SOURCE_HOST: &str = "https://github.com";

pub(super) const TYPESCRIPT: (Client, &str) = (TypeScript, "modelcontextprotocol/typescript-sdk");
pub(super) const PYTHON: (Client, &str) = (Python, "modelcontextprotocol/python-sdk");
const GEMINI_TYPES: (Client, &str) =
    (Gemini, "googleapis/python-genai/blob/main/google/genai/types.py");
const GEMINI_ADAPTER: (Client, &str) =
    (Gemini, "googleapis/python-genai/blob/main/google/genai/_mcp_utils.py");
const COPILOT_NORMALIZER: (Client, &str) = (
    Copilot,
    "microsoft/vscode-copilot-chat/blob/main/src/extension/tools/common/toolSchemaNormalizer.ts",
);
const CODEX: (Client, &str) = (OpenAi, "openai/codex/blob/main/codex-rs/tools/src/json_schema.rs");

/// The most tools that a client takes.
pub(super) const MOST_TOOLS: (usize, (Client, &str)) =
    (128, (Copilot, "microsoft/vscode/issues/258890"));

pub(super) const RULES: &[ClientRule] = &[
    ClientRule {
        lint: Lint::ToolNameCharacters,
        check: Some(|tool| check::name_characters(tool, "_-")),
        refused_by: &[
            (Anthropic, "l22-io/orchard-mcp/issues/14"),
            (Bedrock, "RooCodeInc/Roo-Code/pull/10152"),
            (Copilot, "github/copilot-cli/issues/1879"),
            (OpenAi, "openai/codex/issues/8174"),
        ],
    },
    ClientRule {
        lint: Lint::ToolNameCharacters,
        check: Some(|tool| check::name_characters(tool, "_-.:")),
        refused_by: &[GEMINI_TYPES],
    },
    ClientRule {
        lint: Lint::ToolNameCharacters,
        check: Some(check::name_start),
        refused_by: &[GEMINI_TYPES],
    },
    ClientRule {
        lint: Lint::ToolNameLength,
        check: Some(|tool| check::name_length(tool, 64)),
        refused_by: &[
            (Anthropic, "anthropics/claude-code/issues/21136"),
            (Bedrock, "openai/codex/issues/46188"),
            (OpenAi, "openai/codex/issues/1289"),
        ],
    },
    ClientRule {
        lint: Lint::ToolNameLength,
        check: Some(|tool| check::name_length(tool, 128)),
        refused_by: &[(Copilot, "github/copilot-cli/issues/1879"), GEMINI_TYPES],
    },
    // The limit is 60 together with the server's name. Each user picks that, and it may be one letter.
    ClientRule {
        lint: Lint::ToolNameLength,
        check: Some(|tool| check::name_length(tool, 59)),
        refused_by: &[(Cursor, "executeautomation/mcp-playwright/issues/145")],
    },
    ClientRule {
        lint: Lint::EmptyDescription,
        check: Some(check::empty_description),
        refused_by: &[(Bedrock, "Softeria/ms-365-mcp-server/issues/76")],
    },
    ClientRule {
        lint: Lint::PropertyName,
        check: Some(check::property_names),
        refused_by: &[(Anthropic, "beautyfree/appstore-connect-mcp/issues/1")],
    },
    ClientRule {
        lint: Lint::RootWithoutProperties,
        check: Some(check::root_without_properties),
        refused_by: &[(OpenAi, "github/github-mcp-server/issues/1548")],
    },
    ClientRule {
        lint: Lint::RootCombinator,
        check: None,
        refused_by: &[
            (Anthropic, "anthropics/claude-code/issues/40075"),
            (OpenAi, "langchain-ai/langchainjs/issues/9804"),
        ],
    },
    ClientRule {
        lint: Lint::ArrayWithoutItems,
        check: None,
        refused_by: &[
            (Copilot, "microsoft/vscode-copilot-release/issues/7462"),
            (Gemini, "wecode-ai/Wegent/pull/1274"),
            (OpenAi, "digitalocean-labs/mcp-digitalocean/issues/265"),
        ],
    },
    ClientRule {
        lint: Lint::ItemsList,
        check: Some(check::items_lists),
        refused_by: &[(Anthropic, "hyperdxio/hyperdx/pull/2925"), GEMINI_ADAPTER, CODEX],
    },
    ClientRule {
        lint: Lint::UntypedItems,
        check: Some(check::untyped_items),
        refused_by: &[(Gemini, "GongRzhe/Office-Word-MCP-Server/issues/52")],
    },
    ClientRule {
        lint: Lint::BooleanSubschema,
        check: Some(check::boolean_subschemas),
        refused_by: &[GEMINI_ADAPTER],
    },
    ClientRule {
        lint: Lint::FalseItems,
        check: Some(check::false_items),
        refused_by: &[COPILOT_NORMALIZER],
    },
    ClientRule {
        lint: Lint::NotDraft7,
        check: Some(check::not_draft_7),
        refused_by: &[COPILOT_NORMALIZER],
    },
    ClientRule { lint: Lint::RootNotObject, check: None, refused_by: &[PYTHON, TYPESCRIPT] },
    ClientRule {
        lint: Lint::TupleWithoutItems,
        check: Some(check::tuples_without_items),
        refused_by: &[
            (Copilot, "ckreiling/mcp-server-docker/pull/40"),
            (Gemini, "NousResearch/hermes-agent/issues/71804"),
        ],
    },
    ClientRule {
        lint: Lint::PatternLookAround,
        check: Some(check::look_arounds),
        refused_by: &[(OpenAi, "SmartBear/smartbear-mcp/issues/491")],
    },
    ClientRule {
        lint: Lint::NonStringEnumMember,
        check: Some(|tool| {
            check::enum_members(tool, |member| !member.is_string() && !member.is_null())
        }),
        refused_by: &[(Gemini, "google-gemini/gemini-cli/issues/4127")],
    },
    ClientRule {
        lint: Lint::NullEnumMember,
        check: Some(|tool| check::enum_members(tool, |member| member.is_null())),
        refused_by: &[(Gemini, "lobehub/lobehub/pull/15952")],
    },
    ClientRule {
        lint: Lint::EmptyEnumMember,
        check: Some(|tool| check::enum_members(tool, |member| member == "")),
        refused_by: &[(Gemini, "sbroenne/mcp-server-excel/issues/607")],
    },
    ClientRule {
        lint: Lint::EnumWithoutType,
        check: Some(check::enums_without_type),
        refused_by: &[(Gemini, "google-gemini/gemini-cli/issues/4400")],
    },
    ClientRule {
        lint: Lint::OutputDialect,
        check: Some(check::output_dialect),
        refused_by: &[(Anthropic, "DavidFuchs/mcp-uptime-kuma/issues/83")],
    },
    ClientRule {
        lint: Lint::ClosedOutputTuple,
        check: Some(check::closed_output_tuples),
        refused_by: &[(Cursor, "ScriptedAlchemy/agent-bundle/pull/580")],
    },
];
