//! SQL statements that touch no table but our own.

use mcp_verdict_core::recipes::State;
use serde_json::Value;

use crate::learn::candidate::{Candidate, Origin};
use crate::learn::context::Context;
use crate::learn::names::{self, Purpose, Verb};
use crate::learn::references::{UNIQUE_WORD, unique_word_of};
use crate::learn::slot::Slot;
use crate::learn::vocabulary;
use crate::learn::weights::{Score, sql};

pub(super) fn candidates(context: &Context<'_>, slot: &Slot) -> Vec<Candidate> {
    let purpose = &context.info.purpose;
    if !takes_sql(slot, purpose) {
        return Vec::new();
    }
    let candidate = |statement: String, base: Score, verb: Verb| {
        let score = base + bonus(slot, purpose, &statement, verb);
        Candidate::new(statement, score, Origin::Sql)
    };
    let mut found = vec![candidate(vocabulary::PLAIN_SELECT.to_owned(), sql::SELECT, Verb::Read)];
    if purpose.verb != Verb::Read {
        found.push(candidate(create_table(UNIQUE_WORD), sql::CREATE_TABLE, Verb::Create));
        for table in own_tables(context.state) {
            let insert = format!("INSERT INTO {table} (id, name) VALUES (1, 'sample')");
            found.push(candidate(insert, sql::INSERT, Verb::Create));
        }
    }
    found
}

fn takes_sql(slot: &Slot, purpose: &Purpose) -> bool {
    let texts = [&slot.words, &slot.description_words, &purpose.name, &purpose.description];
    let is_about_sql = |word: &String| {
        word.contains(vocabulary::SQL_STEM)
            || names::is_among(word, vocabulary::OTHER_SQL_DATABASES)
    };
    matches!(slot.planned, Value::String(_) | Value::Null)
        && names::has_any(&slot.words, vocabulary::STATEMENT_WORDS)
        && texts.into_iter().flatten().any(is_about_sql)
}

fn bonus(slot: &Slot, purpose: &Purpose, statement: &str, verb: Verb) -> Score {
    let keyword = &names::words(statement)[0];
    let mut bonus = 0;
    if slot.description_words.contains(keyword) || purpose.description.contains(keyword) {
        bonus += sql::KEYWORD_IN_DESCRIPTION;
    }
    if purpose.verb == verb {
        bonus += sql::SAME_VERB;
    }
    bonus
}

fn create_table(name: &str) -> String {
    format!("CREATE TABLE {name} (id INTEGER PRIMARY KEY, name TEXT)")
}

/// The names of the tables that learned steps create, as references.
fn own_tables(state: &State) -> Vec<String> {
    let mut tables = Vec::new();
    for (name, step) in &state.learned.steps {
        let table = unique_word_of(name);
        if step.call().is_some_and(|call| call.texts().contains(&create_table(&table).as_str())) {
            tables.push(table);
        }
    }
    tables
}
