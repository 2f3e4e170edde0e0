//! Values that a property's name or description suggests.

use mcp_verdict_core::recipes::{Action, Recipe, State};
use serde_json::{Value, json};

use super::draft::{Candidate, Score};
use super::names::{self, Class, Purpose, Verb};
use super::slot::Slot;

const BY_NAME: Score = 84;
const BY_DESCRIPTION: Score = 62;
const CREATE_TABLE: &str = "CREATE TABLE ${unique} (id INTEGER PRIMARY KEY, name TEXT)";

/// The words of a name, those of a description, and the values for either, best first.
const USUAL: [(&str, &str, &[&str]); 26] = [
    ("timezone tz zone", "timezone iana", &["UTC", "Europe/London"]),
    ("date day due deadline birthday", "yyyy", &["2030-01-15", "2030-01-15T12:00:00Z"]),
    (
        "timestamp datetime at since until when",
        "8601 rfc3339 3339",
        &["2030-01-15T12:00:00Z", "2030-01-15"],
    ),
    ("time", "hh", &["12:00", "2030-01-15T12:00:00Z", "12:00:00"]),
    ("duration interval period ttl", "duration", &["1h", "60", "PT1H"]),
    ("cron schedule", "cron", &["0 0 1 1 *"]),
    ("branch", "", &["main", "master", "HEAD"]),
    ("revision rev commit ref sha", "commit revision", &["HEAD", "main"]),
    ("email mail", "email", &["${unique}@example.com"]),
    ("url uri link href endpoint", "url", &["https://example.invalid/${unique}"]),
    ("host hostname domain", "hostname", &["example.invalid"]),
    ("ip", "ipv4", &["127.0.0.1"]),
    ("phone", "phone", &["+12025550123"]),
    ("lang language locale", "639", &["en", "python", "en-US"]),
    ("country", "3166", &["US"]),
    ("currency", "4217", &["USD"]),
    ("color colour", "color", &["#336699", "red"]),
    ("version semver", "semver", &["1.0.0"]),
    ("cell", "cell", &["A1", "B2"]),
    ("range", "", &["A1:B2"]),
    ("glob", "glob wildcard", &["*", "**/*"]),
    ("expression expr formula equation", "arithmetic mathematical math", &["1 + 1", "=1+1"]),
    ("code script snippet", "", &["1 + 1", "x = 1"]),
    ("command cmd", "", &["echo sample"]),
    ("json", "json", &["{\"name\": \"sample\"}", "[]"]),
    ("base64 b64", "base64", &["c2FtcGxl"]),
];

pub(super) fn candidates(slot: &Slot, purpose: &Purpose, state: &State) -> Vec<Candidate> {
    match &slot.made_up {
        Value::Bool(flag) => return vec![Candidate::new(!flag, 30)],
        Value::Number(_) => {
            let is_first = names::is_position(&slot.words);
            return [(1, 35), (0, if is_first { BY_NAME } else { 30 }), (2, 25)]
                .map(|(number, score)| Candidate::new(number, score))
                .into();
        }
        Value::Object(_) => return vec![Candidate::new(json!({"name": "${unique}"}), 35)],
        _ => {}
    }
    let mut found = statements(slot, purpose, state);
    for (names, about, values) in USUAL {
        let score = match slot.words.iter().rposition(|word| names::is_among(word, names)) {
            // `branch_type` is no branch.
            Some(place)
                if slot.words[place + 1..].iter().all(|word| names::class_of(word).is_some()) =>
            {
                BY_NAME
            }
            _ if names::has_any(&slot.about, about) => BY_DESCRIPTION,
            _ if slot.class == Some(Class::Query)
                && names::has_any(&purpose.description, about) =>
            {
                BY_NAME
            }
            // As the `target` of a tool that "compares branches".
            _ if slot.things.is_empty()
                && slot.class != Some(Class::Text)
                && names::has_any(&purpose.description, &format!("{names} {about}")) =>
            {
                42
            }
            _ => continue,
        };
        found.extend(
            values.iter().zip(0..).map(|(value, nth)| Candidate::new(*value, score - 8 * nth)),
        );
    }
    if slot.class == Some(Class::Query) {
        // Nearly any text has an `e`.
        found.extend([Candidate::new("e", 28), Candidate::new("*", 25)]);
    }
    found
}

/// SQL that touches no table but our own.
fn statements(slot: &Slot, purpose: &Purpose, state: &State) -> Vec<Candidate> {
    let mentions_sql =
        |text: &[String]| text.iter().any(|word| word.contains("sql") || word == "duckdb");
    let takes_statement = names::has_any(&slot.words, "sql query statement ddl");
    if !takes_statement
        || ![&slot.words, &slot.about, &purpose.name, &purpose.description]
            .into_iter()
            .any(|text| mentions_sql(text))
    {
        return Vec::new();
    }
    let score = |words: &str, verb: Verb| {
        let is_named =
            [&slot.about, &purpose.description].iter().any(|text| names::has_any(text, words));
        125 + 10 * Score::from(is_named) + 5 * Score::from(purpose.verb == verb)
    };
    let mut found = vec![Candidate::new("SELECT 1 AS one", score("select", Verb::Read))];
    if purpose.verb != Verb::Read {
        found.push(Candidate::new(CREATE_TABLE, score("create", Verb::Create) + 1));
    }
    for (name, step) in state.learned.steps.iter().filter(|_| purpose.verb != Verb::Read) {
        let own_table = CREATE_TABLE.replace("${unique}", &format!("${{unique.{name}}}"));
        if matches!(&step.action, Action::Call { arguments, .. } if Recipe::texts_of(arguments).contains(&&*own_table))
        {
            let insert = format!("INSERT INTO ${{unique.{name}}} (id, name) VALUES (1, 'sample')");
            found.push(Candidate::new(insert, score("insert", Verb::Create) + 2));
        }
    }
    found
}
