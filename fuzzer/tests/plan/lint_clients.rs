use mcp_verdict_fuzzer::lint;
use mcp_verdict_fuzzer::{Settings, Tools};
use serde_json::{Value, json};

use crate::lint::findings;
use crate::with_x;

const CLIENTS: [&str; 8] =
    ["anthropic", "bedrock", "copilot", "cursor", "gemini", "openai", "python", "typescript"];

/// A tool with no arguments, and with `fields` set.
fn tool(fields: Value) -> Tools {
    let mut tool = json!({"name": "t", "inputSchema": {"type": "object", "properties": {}}});
    tool.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    Tools::parse(json!([tool]).to_string()).unwrap()
}

fn named(name: &str) -> Tools {
    tool(json!({"name": name}))
}

fn taking(x: Value) -> Tools {
    tool(json!({"inputSchema": with_x(x)}))
}

fn errors(tools: &Tools, client: &str) -> Vec<String> {
    let mut found = findings(tools, &format!("lint.clients = ['{client}']"));
    found.retain(|finding| finding.starts_with("error"));
    found
}

fn printed(tools: &Tools, settings: &str) -> String {
    lint(tools, &Settings::parse(settings).unwrap()).to_string()
}

/// Exactly these clients refuse `faulty`, `lint.allow` lets it through, and none refuses `fixed`.
#[track_caller]
fn assert_rule(name: &str, place: &str, clients: &[&str], faulty: Tools, fixed: Tools) {
    for client in CLIENTS {
        let expected = clients.contains(&client).then(|| format!("error[{name}] {place}"));
        assert_eq!(errors(&faulty, client), Vec::from_iter(expected), "{client}");
    }
    assert!(printed(&faulty, "").contains("0 errors"));
    assert_eq!(findings(&faulty, &format!("[lint]\nclients = 'all'\nallow = '{name}'")), [""; 0]);
    assert_eq!(findings(&fixed, "lint.clients = 'all'"), [""; 0]);
}

#[test]
fn tool_names_keep_to_each_clients_characters() {
    let clients = ["anthropic", "bedrock", "copilot", "openai"];
    assert_rule("tool-name-characters", "/name", &clients, named("a.b"), named("a-b_2"));
    assert_eq!(errors(&named("a:b"), "gemini"), [""; 0]);
    assert_eq!(errors(&named("a/b"), "gemini"), ["error[tool-name-characters] /name"]);
}

#[test]
fn tool_names_keep_to_each_clients_length() {
    let of_length = |length| named(&"n".repeat(length));
    assert_rule("tool-name-length", "/name", &["cursor"], of_length(60), of_length(59));
    for (client, longest) in
        [("anthropic", 64), ("bedrock", 64), ("copilot", 128), ("gemini", 128), ("openai", 64)]
    {
        assert_eq!(errors(&of_length(longest), client), [""; 0]);
        assert_eq!(errors(&of_length(longest + 1), client), ["error[tool-name-length] /name"]);
    }
}

#[test]
fn a_description_is_not_empty() {
    let [faulty, fixed] = ["", "Feeds the cat."].map(|text| tool(json!({"description": text})));
    assert_rule("empty-description", "/description", &["bedrock"], faulty, fixed);
}

#[test]
fn top_level_property_names_are_short_and_plain() {
    let with =
        |name: &str| tool(json!({"inputSchema": {"type": "object", "properties": {name: {}}}}));
    let long = "n".repeat(65);
    for (faulty, fixed) in
        [("$top", "page.top-1"), ("größe", "size"), ("", "_"), (&long, &long[1..])]
    {
        let place = format!("#/properties/{faulty}");
        assert_rule("property-name", &place, &["anthropic"], with(faulty), with(fixed));
    }
}

#[test]
fn the_root_has_properties() {
    let faulty = tool(json!({"inputSchema": {"type": "object"}}));
    assert_rule("root-without-properties", "#", &["openai"], faulty, tool(json!({})));
}

#[test]
fn warnings_become_errors_for_the_clients_that_refuse_them() {
    let either = json!({"type": "object", "properties": {}, "anyOf": [{"minProperties": 1}]});
    let (faulty, fixed) = (tool(json!({"inputSchema": either})), taking(either));
    assert_eq!(findings(&faulty, "lint.clients = 'cursor'"), ["warning[root-combinator] #/anyOf"]);
    assert_rule("root-combinator", "#/anyOf", &["anthropic", "openai"], faulty, fixed);
    assert_rule(
        "array-without-items",
        "#/properties/x",
        &["copilot", "gemini", "openai"],
        taking(json!({"type": "array"})),
        taking(json!({"type": "array", "items": {"type": "string"}})),
    );
}

#[test]
fn items_is_one_schema() {
    let with = |items: Value| {
        let mut schema = with_x(json!({"type": "array", "items": items}));
        schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
        tool(json!({"inputSchema": schema}))
    };
    let (faulty, fixed) = (with(json!([{"type": "number"}])), with(json!({"type": "number"})));
    assert_rule(
        "items-list",
        "#/properties/x/items",
        &["anthropic", "gemini", "openai"],
        faulty,
        fixed,
    );
}

#[test]
fn gemini_takes_no_leading_digit_no_boolean_subschema_and_no_untyped_items() {
    assert_rule("tool-name-characters", "/name", &["gemini"], named("2fa"), named("_2fa"));
    let closed = |rest| taking(json!({"type": "object", "additionalProperties": rest}));
    let place = "#/properties/x/additionalProperties";
    assert_rule("boolean-subschema", place, &["gemini"], closed(json!(false)), closed(json!({})));
    let of = |items| taking(json!({"type": "array", "items": items}));
    let (faulty, fixed) = (of(json!({})), of(json!({"type": "string"})));
    assert_rule("untyped-items", "#/properties/x/items", &["gemini"], faulty, fixed);
}

#[test]
fn copilot_reads_draft_7_and_at_most_128_tools() {
    let of = |members| taking(json!({"type": "string", "enum": members}));
    let (faulty, fixed) = (of(json!(["a", "a"])), of(json!(["a"])));
    assert_rule("not-draft-07", "#/properties/x/enum", &["copilot"], faulty, fixed);
    let mut draft_4 = with_x(json!({"type": "number", "minimum": 0, "exclusiveMinimum": true}));
    draft_4["$schema"] = json!("http://json-schema.org/draft-04/schema#");
    let found = errors(&tool(json!({"inputSchema": draft_4})), "copilot");
    assert_eq!(found, ["error[not-draft-07] #/properties/x/exclusiveMinimum"]);
    let pair = taking(json!({"type": "array", "prefixItems": [{}], "items": false}));
    assert_eq!(errors(&pair, "copilot"), ["error[false-items] #/properties/x/items"]);

    let many = |count| {
        let schema = json!({"type": "object", "properties": {}});
        let tools = (0..count).map(|nth| json!({"name": format!("t{nth}"), "inputSchema": schema}));
        Tools::parse(tools.collect::<Value>().to_string()).unwrap()
    };
    assert_rule("too-many-tools", "/name", &["copilot"], many(129), many(128));
}

#[test]
fn what_an_official_client_refuses_in_any_era_is_always_an_error() {
    for (faulty, expected) in [
        (tool(json!({"description": null})), "error[null-field] /description"),
        (
            tool(json!({"annotations": {"readOnlyHint": 1}})),
            "error[misshapen-tool] /annotations/readOnlyHint",
        ),
        (taking(json!(true)), "error[boolean-property] #/properties/x"),
        (
            tool(json!({"outputSchema": with_x(json!({"pattern": "(?i)a"}))})),
            "error[unusable-output-schema] /outputSchema/properties/x/pattern",
        ),
    ] {
        assert_eq!(findings(&faulty, ""), [expected]);
    }
    assert!(printed(&taking(json!(true)), "").contains("(refused by TypeScript 1)"));
    let [faulty, fixed] =
        ["array", "object"].map(|root| tool(json!({"outputSchema": {"type": root}})));
    assert_rule("output-root", "/outputSchema/type", &["python", "typescript"], faulty, fixed);
}

#[test]
fn a_tuple_has_items_too() {
    let mut pair =
        json!({"type": "array", "prefixItems": [{"type": "number"}, {"type": "number"}]});
    let faulty = taking(pair.clone());
    pair["items"] = json!({"type": "number"});
    let place = "#/properties/x/prefixItems";
    assert_rule("tuple-without-items", place, &["copilot", "gemini"], faulty, taking(pair));
}

#[test]
fn patterns_have_no_look_around() {
    let with = |pattern: &str| taking(json!({"type": "string", "pattern": pattern}));
    for (faulty, fixed) in [
        ("^(?!-)[a-z-]+$", "^[a-z][a-z-]*$"),
        (r"\\(?=a)", r"\(?=a"),
        ("[b](?<=b)", r"[\](?<=b)]"),
        ("é(?<!a)", "(?<word>a)(?:b)"),
    ] {
        let place = "#/properties/x/pattern";
        assert_rule("pattern-look-around", place, &["openai"], with(faulty), with(fixed));
    }
}

#[test]
fn enums_hold_strings_and_say_so() {
    for (name, faulty) in [
        ("non-string-enum-member", json!({"type": "integer", "enum": [90, 180]})),
        ("null-enum-member", json!({"type": ["string", "null"], "enum": ["left", null]})),
        ("empty-enum-member", json!({"type": "string", "enum": ["left", ""]})),
        ("enum-without-type", json!({"enum": ["left", "right"]})),
    ] {
        let fixed = taking(json!({"type": "string", "enum": ["left", "right"]}));
        assert_rule(name, "#/properties/x/enum", &["gemini"], taking(faulty), fixed);
    }
}

#[test]
fn output_schemas_read_the_same_in_both_dialects() {
    let declaring = |uri: &str| tool(json!({"outputSchema": {"$schema": uri, "type": "object"}}));
    assert_rule(
        "output-dialect",
        "/outputSchema/$schema",
        &["anthropic"],
        declaring("http://json-schema.org/draft-07/schema#"),
        declaring("https://json-schema.org/draft/2020-12/schema"),
    );
    let giving = |x: Value| tool(json!({"outputSchema": with_x(x)}));
    assert_rule(
        "closed-output-tuple",
        "/outputSchema/properties/x/items",
        &["cursor"],
        giving(json!({"prefixItems": [{"type": "number"}], "items": false})),
        giving(json!({"prefixItems": [{"type": "number"}], "items": {}, "maxItems": 1})),
    );
}

#[test]
fn rules_follow_references_items_and_branches() {
    let mut schema = with_x(json!({"type": "array", "items": {"$ref": "#/$defs/turn"}}));
    schema["$defs"] = json!({"turn": {"anyOf": [{"enum": ["left"]}, {"pattern": "(?=a)"}]}});
    assert_eq!(
        errors(&tool(json!({"inputSchema": schema})), "all"),
        [
            "error[pattern-look-around] #/$defs/turn/anyOf/1/pattern",
            "error[enum-without-type] #/$defs/turn/anyOf/0/enum"
        ]
    );
}

#[test]
fn rules_look_only_where_the_client_does() {
    let lookalike = json!({"enum": [1, ""], "pattern": "(?=a)", "items": [{}]});
    for x in [
        json!({"type": "object", "default": lookalike, "examples": [lookalike], "x-note": lookalike}),
        json!({"const": lookalike}),
        json!({"properties": {"enum": {}, "pattern": {}, "items": {}, "nested[name]": {}}}),
        json!({"type": "object", "description": ""}),
        json!({"type": "integer", "not": {"enum": [13]}}),
        json!({"propertyNames": {"enum": ["a"]}, "if": {"properties": {"a": {"enum": [1]}}}}),
        json!({"type": "string", "anyOf": [{"enum": ["a"]}, {"minLength": 3}]}),
        json!({"allOf": [{"type": "string"}, {"enum": ["a"]}]}),
        json!({"type": "object", "patternProperties": {"a": false}}),
    ] {
        assert_eq!(findings(&taking(x.clone()), "lint.clients = 'all'"), [""; 0], "{x}");
    }
    let output =
        json!({"type": "object", "properties": {"a b": {"enum": [1]}, "c": {"pattern": "(?=a)"}}});
    assert_eq!(errors(&tool(json!({"outputSchema": output})), "all"), [""; 0]);
}

#[test]
fn a_finding_gives_the_fix_and_a_source_for_each_chosen_client() {
    assert_eq!(
        printed(&named("a\u{1b}"), "[lint]\nclients = ['openai', 'copilot']\nallow = 'tool-name'"),
        "error[tool-name-characters]: the tool's name contains `\\u{1b}`\n   \
         at: a\\u{1b} /name\n  \
         fix: use only letters, digits, `_` and `-`, and start with a letter\n  \
         for: copilot, see https://github.com/github/copilot-cli/issues/1879\n  \
         for: openai, see https://github.com/openai/codex/issues/8174\n\n\
         1 error, 0 warnings (to switch a lint off, list it in `allow` under [lint] in verdict.toml)\n"
    );
}

#[test]
fn with_no_client_chosen_each_that_would_refuse_gets_one_line() {
    let tools = tool(json!({"description": "", "inputSchema": with_x(json!({"enum": [1]}))}));
    let gemini = "note: gemini would refuse 1 tool; `--client gemini` says why\n";
    let bedrock = gemini.replace("gemini", "bedrock");
    let counts = "0 errors, 0 warnings\n";
    assert_eq!(printed(&tools, ""), [&bedrock, gemini, counts].concat());
    assert_eq!(printed(&tools, "lint.allow = 'empty-description'"), [gemini, counts].concat());
    assert_eq!(printed(&tools, "lint.clients = 'openai'"), counts);
}

#[test]
fn an_unknown_client_is_answered_with_the_nearest() {
    for (settings, expected) in [
        ("lint.clients = ['gemeni']", "unknown client `gemeni`; the nearest is `gemini`"),
        ("lint.clients = 'al'", "the nearest is `all`"),
        ("lint.client = 'all'", "the nearest is `clients`"),
        ("lint.clients = true", "`lint.clients` must be a list of strings"),
    ] {
        let error = Settings::parse(settings).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
