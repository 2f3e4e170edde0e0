//! The whole search, against small in-memory servers.

mod fake;

use serde_json::{Value, json};

use self::fake::{Data, Handler, Setup};
use super::learner::CALLS_PER_TOOL;
use super::{Origin, Reason};
use crate::verdict::Grade;

type Answer = Result<String, String>;

fn text<'a>(arguments: &'a Value, name: &str) -> &'a str {
    arguments[name].as_str().unwrap_or_default()
}

fn done_if(condition: bool, error: &str) -> Answer {
    if condition { Ok("done".to_owned()) } else { Err(error.to_owned()) }
}

fn create(data: &mut Data) -> String {
    let id = format!("T{}", 501 + data.len());
    data.push(id.clone());
    id
}

/// A task must be finished before it is archived, and an edit must change the title.
fn tasks(data: &mut Data, tool: &str, arguments: &Value) -> Answer {
    let id = text(arguments, "task_id").to_owned();
    match tool {
        "create_task" => Ok(json!({"task": {"id": create(data)}}).to_string()),
        "add_task" => Ok(format!("Saved as task {}.", create(data))),
        _ if !data.contains(&id) => Err(format!("no task {id}")),
        "finish_task" => {
            data.push(format!("finished {id}"));
            Ok("done".to_owned())
        }
        "archive_task" => done_if(data.contains(&format!("finished {id}")), "it is not finished"),
        "edit_task" => done_if(arguments["title"].is_string(), "give at least one field"),
        _ => Ok("done".to_owned()),
    }
}

/// The same server, but nothing works before a `login`.
fn tasks_with_login(data: &mut Data, tool: &str, arguments: &Value) -> Answer {
    if tool == "login" {
        data.push("session".to_owned());
        return Ok("done".to_owned());
    }
    done_if(data.iter().any(|entry| entry == "session"), "call login first")?;
    tasks(data, tool, arguments)
}

/// It has one member from the start, and no tool that adds another.
fn members(_: &mut Data, tool: &str, arguments: &Value) -> Answer {
    match tool {
        "list_members" => Ok(json!({"members": [{"id": "m-4711"}]}).to_string()),
        _ => done_if(arguments["member_id"] == "m-4711", "no such member"),
    }
}

fn shapes(_: &mut Data, _: &str, arguments: &Value) -> Answer {
    done_if(arguments["shape"] == "oval", "bad shape; must be one of: oval, dot")
}

fn clock(_: &mut Data, _: &str, arguments: &Value) -> Answer {
    done_if(["UTC", "Asia/Tokyo"].contains(&text(arguments, "timezone")), "unknown timezone")
}

const CREATE: &str = "create_task title";
const TASK_ID: &str = r#"arguments = { task_id = "${create_task.task.id}" }"#;

#[test]
fn an_id_is_taken_from_the_json_of_another_tool() {
    let outcome = Setup::new(&[CREATE, "get_task task_id"], tasks).learn();
    assert_eq!(outcome.recipe("get_task"), [TASK_ID]);
    assert!(outcome.unsolved().is_empty());
}

#[test]
fn an_id_is_taken_from_prose() {
    let outcome = Setup::new(&["add_task title", "get_task task_id"], tasks).learn();
    assert_eq!(outcome.recipe("get_task"), [r#"arguments = { task_id = "${add_task.task_id}" }"#]);
    assert!(outcome.file().contains(r#"match = "task (?<task_id>"#), "{}", outcome.file());
}

#[test]
fn a_chain_of_steps_is_found_and_only_its_steps_are_saved() {
    let tools = [CREATE, "finish_task task_id", "archive_task task_id", "get_task task_id"];
    let outcome = Setup::new(&tools, tasks).learn();
    assert_eq!(outcome.recipe("archive_task"), [r#"needs = ["finish_task"]"#, TASK_ID]);
    let steps: Vec<_> = outcome.learned.recipes.steps.keys().collect();
    assert_eq!(steps, ["create_task", "finish_task"]);
    assert!(outcome.has_tried("archive_task", Reason::AddStep("finish_task".into())));
}

#[test]
fn the_two_ends_of_a_link_get_different_ids() {
    let outcome = Setup::new(&[CREATE, "link_tasks from_id to_id"], |data, tool, arguments| {
        let [from, to] = ["from_id", "to_id"].map(|name| text(arguments, name).to_owned());
        match tool {
            "link_tasks" => {
                done_if(from != to && data.contains(&from) && data.contains(&to), "bad link")
            }
            _ => tasks(data, tool, arguments),
        }
    })
    .learn();
    let expected =
        r#"arguments = { from_id = "${create_task.task.id}", to_id = "${create_task-2.task.id}" }"#;
    assert_eq!(outcome.recipe("link_tasks"), [expected]);
}

#[test]
fn the_part_of_an_example_that_an_error_quotes_gives_way_to_a_name_of_ours() {
    let setup =
        Setup::new(&["get_rows shelf source", "create_shelf shelf"], |data, tool, arguments| {
            let shelf = text(arguments, "shelf").to_owned();
            if tool == "create_shelf" {
                data.push(shelf);
                return Ok("done".to_owned());
            }
            done_if(data.contains(&shelf), &format!("no shelf {shelf}"))?;
            let (named, _) = text(arguments, "source").split_once(':').ok_or("bad source")?;
            done_if(data.iter().any(|known| known == named), &format!("'{named}' is unknown"))
        });
    let source = json!({"type": "string", "description": "Such as 'kitchen:1-9'"});
    let recipe = setup.with_schema("source", source).learn().recipe("get_rows").join("");
    assert!(recipe.contains(r#"source = "${unique.create_shelf}:1-9""#), "{recipe}");
}

#[test]
fn a_tool_that_refuses_a_file_that_is_there_gets_a_new_path() {
    let setup = Setup::new(&["import_pdf path overwrite?"], |_, _, arguments| {
        let is_free = !std::path::Path::new(text(arguments, "path")).exists();
        done_if(
            is_free || arguments["overwrite"] == true,
            "the path already exists; pass overwrite",
        )
    });
    let recipe =
        setup.with_schema("overwrite", json!({"type": "boolean"})).learn().recipe("import_pdf");
    assert_eq!(recipe, [r#"arguments = { path = "${scratch}/${unique}.pdf" }"#]);
}

#[test]
fn an_argument_that_turns_out_to_be_a_path_gets_a_file() {
    let outcome = Setup::new(&["paint wall_picture"], |_, _, arguments| {
        let path = text(arguments, "wall_picture");
        let bytes = std::fs::read(path).map_err(|_| format!("file not found: {path}"))?;
        done_if(bytes.starts_with(b"\x89PNG"), "cannot open it")
    })
    .learn();
    assert_eq!(
        outcome.recipe("paint"),
        [r#"arguments = { wall_picture = "${scratch}/${png_file}" }"#]
    );
}

#[test]
fn an_upload_gets_a_file_of_its_kind() {
    let outcome = Setup::new(&["scan_picture data_base64"], |_, _, arguments| {
        done_if(text(arguments, "data_base64").starts_with("iVBORw0KGgo"), "cannot open it")
    })
    .learn();
    let expected = r#"arguments = { data_base64 = "${png_file.base64}" }"#;
    assert_eq!(outcome.recipe("scan_picture"), [expected]);
}

#[test]
fn a_value_is_taken_from_a_list_in_an_error() {
    let outcome = Setup::new(&["get_area shape"], shapes).learn();
    let rule = r#"unadvertised = { properties = { shape = { enum = ["oval", "dot"] } } }"#;
    assert_eq!(outcome.recipe("get_area"), [r#"arguments = { shape = "oval" }"#, rule]);
}

#[test]
fn an_optional_argument_that_is_really_required_becomes_an_unadvertised_rule() {
    let outcome = Setup::new(&[CREATE, "edit_task task_id color? title?"], tasks).learn();
    assert_eq!(
        outcome.learned.recipes.tools["edit_task"].unadvertised,
        Some(json!({"required": ["title"]}))
    );
    assert!(outcome.unsolved().is_empty());
}

#[test]
fn an_unadvertised_rule_stays_only_while_the_server_has_it() {
    let picky = |data: &mut Data, tool: &str, arguments: &Value| match tool {
        "get_color" if arguments["shape"].is_null() => Ok("red".to_owned()),
        _ => shapes(data, tool, arguments),
    };
    for tool in ["get_area shape", "get_color shape?", "get_edge shape?"] {
        let first = Setup::new(&[tool], picky).learn().file();
        assert!(first.contains("unadvertised"), "{first}");
        assert_eq!(Setup::new(&[tool], picky).with_old_file(&first).learn().file(), first);
        let mended = Setup::new(&[tool], |_, _, _| Ok("done".to_owned())).with_old_file(&first);
        assert!(!mended.learn().file().contains("unadvertised"), "{tool}");
    }
}

#[test]
fn an_optional_argument_gets_a_value_where_the_planners_is_refused() {
    let outcome = Setup::new(&["get_time timezone?"], |data, tool, arguments| {
        if arguments["timezone"].is_null() {
            Ok("noon".to_owned())
        } else {
            clock(data, tool, arguments)
        }
    })
    .learn();
    assert_eq!(outcome.recipe("get_time"), [r#"arguments = { timezone = "UTC" }"#]);
}

#[test]
fn a_position_starts_at_zero() {
    for name in ["index", "idx", "row_idx"] {
        let setup = Setup::new(&[&format!("get_row {name}")], |_, _, _| Ok("a row".to_owned()));
        let outcome = setup.with_schema(name, json!({"type": "integer"})).learn();
        assert_eq!(outcome.calls[0].1, json!({name: 0}));
        assert_eq!(outcome.tries("get_row")[0].1, [Origin::GuessFromName], "{name}");
    }
}

#[test]
fn a_first_call_that_several_tools_need_becomes_connect() {
    let outcome = Setup::new(&["login", CREATE, "get_task task_id"], tasks_with_login).learn();
    assert_eq!(outcome.learned.recipes.connect, Some(vec!["login".to_owned()]));
    assert_eq!(outcome.recipe("get_task"), [TASK_ID]);
    assert!(!outcome.file().contains("needs"), "{}", outcome.file());
}

#[test]
fn a_first_call_that_one_tool_needs_stays_its_prerequisite() {
    let outcome = Setup::new(&["login", CREATE], tasks_with_login).learn();
    assert_eq!(outcome.learned.recipes.connect, None);
    assert_eq!(outcome.recipe("create_task")[0], r#"needs = ["login"]"#);
}

#[test]
fn a_connect_step_does_not_make_a_failing_tool_restart_the_server() {
    let logins = |tools: &[&str]| {
        let old = "connect = ['login']\nsteps.login = { call = 'login' }";
        let outcome = Setup::new(tools, tasks_with_login).with_old_file(old).learn();
        outcome.calls.iter().filter(|(tool, _)| tool == "login").count()
    };
    // The last tool never works, so it has a turn in each round. It may cost one start after `login` is learned.
    assert!(logins(&["login", "get_task task_id date email"]) <= logins(&["login"]) + 1);
}

#[test]
fn a_listing_is_referred_to_even_where_data_is_private() {
    let setup = Setup::new(&["list_members", "get_member member_id"], members).with_private_data();
    assert_eq!(
        setup.learn().recipe("get_member"),
        [r#"arguments = { member_id = "${list_members.members.0.id}" }"#]
    );
}

#[test]
fn where_data_is_private_no_word_of_a_reply_is_saved_from_an_error_a_key_or_prose() {
    let patients: Handler = |_, tool, arguments| match tool {
        "list_by_key" => Ok(r#"{"Varrowby": {"id": "p-4471"}}"#.to_owned()),
        "list_in_prose" => Ok("Patient Varrowby #4471".to_owned()),
        _ if ["Varrowby", "p-4471", "4471"].iter().any(|id| arguments["id"] == *id) => {
            Ok("asthma".to_owned())
        }
        _ if tool == "get_by_name" => Err("no such id; use one of: Varrowby, Quill".to_owned()),
        _ => Err("not found".to_owned()),
    };
    for tools in [&["get_by_name id"][..], &["list_by_key", "get id"], &["list_in_prose", "get id"]]
    {
        let setup = Setup::new(tools, patients);
        assert!(setup.learn().file().contains("Varrowby"), "{tools:?}");
        assert!(!setup.with_private_data().learn().file().to_lowercase().contains("varrowby"));
    }
}

#[test]
fn an_old_recipe_is_kept_while_it_works_and_replaced_when_it_does_not() {
    let learn_after = |zone: &str| {
        let old = format!("tools.get_time.arguments.timezone = '{zone}'");
        Setup::new(&["get_time timezone"], clock).with_old_file(&old).learn()
    };
    let kept = learn_after("Asia/Tokyo");
    assert_eq!(kept.recipe("get_time"), [r#"arguments = { timezone = "Asia/Tokyo" }"#]);
    assert_eq!(kept.learned.calls, 2);

    let replaced = learn_after("Mars");
    assert_eq!(replaced.tries("get_time")[0], (Reason::OldRecipe, vec![], Grade::Failed));
    assert_eq!(replaced.recipe("get_time"), [r#"arguments = { timezone = "UTC" }"#]);
}

#[test]
fn an_old_connect_that_fails_is_dropped() {
    let old =
        "connect = ['gone']\nsteps.gone = { call = 'get_time', arguments = { timezone = 'Mars' } }";
    let outcome = Setup::new(&["get_time timezone"], clock).with_old_file(old).learn();
    assert_eq!(outcome.learned.recipes.connect, None);
    assert!(outcome.unsolved().is_empty());
}

#[test]
fn a_recipe_is_lost_only_if_that_is_accepted_and_never_in_an_outage() {
    let old = "tools.get_time.arguments.timezone = 'Asia/Tokyo'";
    let learn_with = |handler, accepts_losses| {
        let mut setup = Setup::new(&["get_time timezone"], handler).with_old_file(old);
        setup.accepts_losses = accepts_losses;
        setup.learn()
    };
    let down = learn_with(|_, _, _| Err("connection refused".to_owned()), true);
    assert_eq!(down.recipe("get_time"), [r#"arguments = { timezone = "Asia/Tokyo" }"#]);
    assert!(down.learned.met_outage);
    let refusing: Handler = |_, _, _| Err("unknown timezone".to_owned());
    assert_eq!(learn_with(refusing, false).learned.kept, ["get_time"]);
    assert!(learn_with(refusing, true).learned.recipes.tools.is_empty());
}

#[test]
fn the_search_ends_at_the_call_limit() {
    // Each try of an `open` tool costs several calls, so the tries alone would go far past the limit.
    let tools = [CREATE, "open_a task_id from_id date email", "open_b task_id from_id date email"];
    let outcome = Setup::new(&tools, |data, tool, arguments| match tool {
        "create_task" => tasks(data, tool, arguments),
        _ => Err("no".to_owned()),
    })
    .learn();
    assert_eq!(outcome.unsolved(), ["open_a", "open_b"]);
    let limit = CALLS_PER_TOOL * tools.len();
    assert!((limit * 3 / 4..=limit).contains(&outcome.calls.len()), "{}", outcome.calls.len());
}

#[test]
fn a_second_learn_changes_nothing_and_costs_fewer_calls() {
    let tools = [
        "login",
        CREATE,
        "edit_task task_id title?",
        "finish_task task_id",
        "archive_task task_id",
    ];
    let setup = Setup::new(&tools, tasks_with_login);
    let first = setup.learn();
    assert!(first.unsolved().is_empty());
    let second = setup.with_old_file(&first.file()).learn();
    assert_eq!(second.file(), first.file());
    assert!(second.learned.calls < first.learned.calls);
}

#[test]
fn each_try_says_why_it_was_made_and_where_its_values_came_from() {
    let blamed = Reason::OtherValue { pointer: "/shape".into(), is_blamed: true };
    assert_eq!(
        Setup::new(&["get_area shape"], shapes).learn().tries("get_area"),
        [
            (Reason::FirstTry, vec![Origin::Planner], Grade::Failed),
            (blamed, vec![Origin::ErrorMessage], Grade::Worked),
            (Reason::Confirm, vec![], Grade::Worked),
            (Reason::Repeat, vec![], Grade::Worked),
        ]
    );

    let tries = Setup::new(&[CREATE, "edit_task task_id title?"], tasks).learn().tries("edit_task");
    assert_eq!(
        tries[0],
        (Reason::FirstTry, vec![Origin::StepResult("create_task".into())], Grade::Failed)
    );
    assert_eq!((&tries[1].0, tries[1].2), (&Reason::AddArgument("title".into()), Grade::Worked));
}

#[test]
fn a_tool_that_is_only_partly_learned_keeps_the_values_that_got_further() {
    let outcome = Setup::new(&[CREATE, "seal_task task_id wax"], |data, tool, arguments| {
        tasks(data, tool, arguments).and_then(|made| {
            if tool == "seal_task" { Err("that wax is too cold".to_owned()) } else { Ok(made) }
        })
    })
    .learn();
    assert_eq!(outcome.unsolved(), ["seal_task"]);
    assert_eq!(
        outcome.recipe("seal_task"),
        [r#"arguments = { task_id = "${create_task.task.id}" }"#, "partial = true"]
    );
}

#[test]
fn a_value_with_which_the_effect_reads_back_beats_one_that_only_succeeds() {
    // The page is known by its slug, and `edit_page` says "done" for any other name.
    let outcome = Setup::new(
        &["create_page title", "get_page slug", "edit_page page content"],
        |data, tool, arguments| match tool {
            "create_page" => {
                let id = create(data);
                Ok(json!({"page_id": id, "slug": format!("{id}-slug")}).to_string())
            }
            "get_page" => Ok(json!(
                data.iter()
                    .filter(|entry| entry
                        .starts_with(text(arguments, "slug").trim_end_matches("-slug")))
                    .collect::<Vec<_>>()
            )
            .to_string()),
            _ => {
                data.extend(
                    text(arguments, "page")
                        .strip_suffix("-slug")
                        .map(|id| format!("{id} {}", text(arguments, "content"))),
                );
                Ok("done".to_owned())
            }
        },
    )
    .learn();
    assert_eq!(
        outcome.recipe("edit_page"),
        [r#"arguments = { content = "${unique}", page = "${create_page.slug}" }"#]
    );
    assert!(outcome.has_tried("edit_page", Reason::VisibleEffect("/page".into())));
}
