use serde_json::{Value, json};

use super::{Guard, Permissions, removal};
use crate::meaning::slot::Slot;

#[test]
fn a_tool_removes_things_by_its_name_or_description_unless_a_hint_says_otherwise() {
    for (name, description, removes) in [
        ("deleteUser", "", true),
        ("cache_flush", "", true),
        ("find_and_remove", "", true),
        ("zap", "Permanently deletes a row.", true),
        ("tidy", "Looks for old files and removes them.", true),
        ("list_trash", "Lists what was removed.", false),
        ("create_empty_file", "Makes a new, empty file.", false),
        ("get_user", "Gets a user, who may then delete notes.", false),
        ("update_user", "Changes a user. To delete one, see delete_user.", false),
    ] {
        let mut tool = json!({"name": name, "description": description});
        assert_eq!(removal::removes(&tool), removes, "{name}");
        tool["annotations"] = json!({"destructiveHint": false});
        assert!(!removal::removes(&tool), "{name}");
    }
}

fn allows(argument: &str, schema: &Value, value: &Value, permissions: Permissions) -> bool {
    let tool = json!({"name": "update_task", "inputSchema": {"properties": {argument: schema}}});
    let slot = &Slot::all_in(&tool, argument, value)[0];
    Guard::new(&tool).allows_literal(slot, value, permissions)
}

#[test]
fn a_value_is_judged_by_its_place_and_by_what_the_settings_allow() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let example = |value: &str| json!({"type": "string", "examples": [value]});
    // Whether it is sent with no settings, and whether it is when all data is scratch.
    for (argument, schema, value, expected) in [
        ("limit", &number, json!(1), [true, true]),
        ("body", &text, json!("sample"), [true, true]),
        ("timezone", &text, json!("UTC"), [true, true]),
        ("task_id", &number, json!(1_234_567_890), [true, true]),
        ("task_id", &number, json!(2), [false, true]),
        ("row_index", &number, json!(0), [false, true]),
        ("pattern", &text, json!("*"), [false, true]),
        ("table", &example("users"), json!("users"), [false, true]),
        ("action", &json!({"enum": ["add", "purge"]}), json!("add"), [true, true]),
        ("action", &json!({"enum": ["add", "purge"]}), json!("purge"), [false, true]),
        ("delete_source", &json!({"type": "boolean"}), json!(true), [false, true]),
        ("log", &example("/var/log/a"), json!("/var/log/a"), [false, false]),
        ("hook", &example("https://a.example"), json!("https://a.example"), [false, false]),
    ] {
        let found = [false, true].map(|is_scratch| {
            let permissions = Permissions { may_remove: is_scratch, may_name_data: is_scratch };
            allows(argument, schema, &value, permissions)
        });
        assert_eq!(found, expected, "{argument} = {value}");
    }
}
