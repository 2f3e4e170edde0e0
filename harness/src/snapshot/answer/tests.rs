use std::time::Duration;

use serde_json::{Value, json};

use super::{Answer, Context, Names, Sample, changes, merge};

/// 15 January 2030, at noon.
const NOW: i64 = 1_894_708_800;

fn sample(body: &Value) -> Sample {
    let text = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
    Sample {
        answer: Answer::of_response(
            &json!({"result": {"content": [{"type": "text", "text": text}]}}),
        ),
        context: Context::at(NOW, Duration::from_millis(20), Names::default()),
    }
}

fn saved(recordings: &[Value]) -> Answer {
    merge(&Vec::from_iter(&recordings.iter().map(sample).collect::<Vec<_>>()))
}

fn fits(saved: &Answer, new: Value) -> bool {
    changes(saved, &sample(&new)).is_empty()
}

#[test]
fn a_mask_needs_evidence() {
    for (recordings, expected) in [
        (["made 2030-01-15T12:00:00Z"; 2], "made <date>"),
        (["born 1999-06-02T08:30:00Z"; 2], "born 1999-06-02T08:30:00Z"),
        (["took 12 ms"; 2], "took <duration>"),
        (["boil for 600 s"; 2], "boil for 600 s"),
        (["at 1894708801"; 2], "at <time>"),
        (["size: 4294967254"; 2], "size: 4294967254"),
        (["request 17 done", "request 4 done"], "request <number> done"),
        (["id k3x9 done", "id p0aa1 done"], "id <id> done"),
    ] {
        assert_eq!(saved(&recordings.map(Value::from)).inner_lines(), [format!("| {expected}")]);
    }
}

#[test]
fn a_mask_takes_only_its_own_type() {
    let with = |id: &str, made: &str| json!({"id": id, "made": made});
    let [one, other] =
        ["0b9e2c1a-7c1d-4a55-9a0e-3f1f6c1d2e3f", "1c0e2c1a-7c1d-4a55-9a0e-3f1f6c1d2e40"];
    let saved = saved(&[with(one, "2030-01-15"), with(other, "2030-01-15")]);
    assert!(fits(&saved, with(other, "2041-07-01")));
    assert!(!fits(&saved, with("undefined", "2041-07-01")));
    assert!(!fits(&saved, with(one, "Invalid Date")));
}

#[test]
fn a_value_keeps_its_type_its_place_and_its_order() {
    let rows =
        |ada: Value, bob: Value| json!([{"name": "ada", "has": ada}, {"name": "bob", "has": bob}]);
    let saved = saved(&[rows(json!(10), json!(99)), rows(json!(10), json!(99))]);
    assert!(fits(&saved, rows(json!(10), json!(99))));
    assert!(!fits(&saved, rows(json!(99), json!(10))));
    assert!(!fits(&saved, rows(json!("10"), json!(99))));
    assert!(!fits(&saved, json!([{"name": "bob", "has": 99}, {"name": "ada", "has": 10}])));
}

#[test]
fn order_is_ignored_only_where_the_recordings_differ_in_it() {
    let saved = saved(&[json!(["a", "b", "c"]), json!(["c", "a", "b"])]);
    assert!(fits(&saved, json!(["b", "c", "a"])));
    assert!(!fits(&saved, json!(["b", "c"])));
    assert!(!fits(&saved, json!(["b", "c", "c"])));
}

#[test]
fn a_long_answer_keeps_its_count_and_a_digest() {
    let rows = |request: u8, rows: usize, last: &str| -> Value {
        format!("request {request}\n{}{last}", "row\n".repeat(rows)).into()
    };
    let saved = saved(&[rows(1, 500, "end"), rows(2, 500, "end")]);
    assert!(saved.inner_lines().len() < 60);
    assert!(fits(&saved, rows(3, 500, "end")));
    assert!(!fits(&saved, rows(3, 499, "end")));
    assert!(!fits(&saved, rows(3, 500, "END")));
}

#[test]
fn an_answer_of_which_nothing_lasts_keeps_nothing() {
    assert!(!saved(&[json!("a cat, maybe"), json!("¡hola!")]).keeps_anything());
    assert!(saved(&[json!("roll: 1"), json!("roll: 6")]).keeps_anything());
}

#[test]
fn a_fraction_is_masked_only_beside_a_number_that_varies() {
    let status =
        |pid: u8, load: f64, workers: u8| json!({"pid": pid, "load": load, "workers": workers});
    let varying = saved(&[status(7, 1.5, 4), status(9, 1.5, 4)]);
    assert!(fits(&varying, status(8, 0.25, 4)) && !fits(&varying, status(8, 1.5, 3)));
    assert!(!fits(&saved(&[status(7, 1.5, 4), status(7, 1.5, 4)]), status(7, 0.25, 4)));
}

#[test]
fn an_error_s_text_is_shown_in_the_place_of_a_list_that_may_go_on() {
    let saved = saved(&["ada\nbob\ncy".into(), "ada\nbob\ncy\ndee".into()]);
    assert!(fits(&saved, "ada\nbob\ncy\neve\nflo".into()));
    let result = json!({"isError": true, "content": [{"type": "text", "text": "no exporter"}]});
    let answer = Answer::of_response(&json!({"result": result}));
    let found = changes(&saved, &Sample { answer, ..sample(&"".into()) });
    assert!(found.iter().any(|change| change.new.as_deref() == Some("no exporter")), "{found:?}");
}
