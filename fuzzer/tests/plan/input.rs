//! Tool lists as people save them.

use mcp_verdict_fuzzer::{Tools, fuzz};

const A: &str = r#"{"name": "a", "inputSchema": {"type": "object", "properties": {"é": {"maximum": 5}, "b": {}}}}"#;
const B: &str = r#"{"name": "b", "inputSchema": {}}"#;

#[test]
fn every_way_of_saving_gives_the_same_plan() {
    let clean = format!("{{\"tools\": [\n{A},\n{B}\n]}}\n");
    let reordered = r#"{"input_schema": {"properties": {"b": {}, "\u00e9": {"maximum": 5.0}}, "type": "object"}, "x": 1, "name": "a"}"#;
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    for saved in [
        format!("[{A}, {B}]").into_bytes(),
        format!("[{B}, {reordered}]").into_bytes(),
        format!(r#"{{"jsonrpc": "2.0", "id": 1, "result": {{"tools": [{A}, {B}], "nextCursor": null}}}}"#).into_bytes(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        let tools = Tools::parse(&saved).unwrap();
        assert_eq!(fuzz(&tools), fuzz(&Tools::parse(&clean).unwrap()), "{}", String::from_utf8_lossy(&saved));
        assert!(tools.warnings().is_empty());
    }
}

#[test]
fn a_saved_page_gets_a_warning() {
    let tools = Tools::parse(format!(r#"{{"tools": [{A}], "nextCursor": ""}}"#)).unwrap();
    assert!(tools.warnings()[0].contains("nextCursor"));
}

#[test]
fn anything_else_names_the_cause_and_the_place() {
    for (saved, message) in [
        (b" \n".to_vec(), "the file is empty"),
        (b"{\n\"tools\": [,]}".to_vec(), "invalid JSON: expected value at line 2 column 11"),
        (b"[\n\"caf\xe9\"]".to_vec(), "line 2 is not valid UTF-8"),
        (br#"{"tools": []}"#.to_vec(), "the tool list is empty"),
        (br#"{"tools": {}}"#.to_vec(), "`/tools` is not an array"),
        (br#"{"type": "object"}"#.to_vec(), "no tool list here"),
        (
            br#"{"id": 1, "error": {"message": "nope"}}"#.to_vec(),
            r#"saved error response, not a tool list: {"message":"nope"}"#,
        ),
        (format!("[{A}, 7]").into_bytes(), "the tool at /1 is not an object"),
        (br#"[{"inputSchema": {}}]"#.to_vec(), "the tool at /0 has no `name`"),
        (
            br#"{"tools": [{"name": "a\u001b"}]}"#.to_vec(),
            r"the tool `a\u{1b}` at /tools/0 has no `inputSchema`",
        ),
        (format!("[{A}, {B}, {A}]").into_bytes(), "duplicate tool name `a` at /2"),
        (vec![b'['; 500], "deeper than the limit of 127 levels at line 1"),
        (vec![b' '; (32 << 20) + 1], "larger than the limit of 32 MiB"),
    ] {
        let error = Tools::parse(saved).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
