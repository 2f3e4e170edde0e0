//! Which tests `run` runs: by `--filter`, and by `--failed`.

use std::collections::HashSet;
use std::error::Error;
use std::path::Path;

use mcp_verdict::__cli::Runner;
use serde_json::Value;

use crate::input;

/// The names of the tests that failed in a report of `--json`.
pub(crate) fn failed_in(path: &Path) -> Result<HashSet<String>, Box<dyn Error>> {
    let not_a_report =
        |why: &str| format!("{}: this is no report of `run --json`: {why}", path.display());
    let report: Value = serde_json::from_str(&input::text(path)?)
        .map_err(|error| not_a_report(&error.to_string()))?;
    let results =
        report["results"].as_array().ok_or_else(|| not_a_report("it has no `results`"))?;
    let failed = results.iter().filter(|result| result["status"] == "failed");
    Ok(failed.filter_map(|result| result["name"].as_str().map(str::to_owned)).collect())
}

pub(crate) fn indices(
    runner: &Runner,
    filters: &[String],
    failed: Option<&HashSet<String>>,
) -> Result<Vec<usize>, Box<dyn Error>> {
    let mut selected = Vec::new();
    for (index, test) in runner.tests().iter().enumerate() {
        let name = test.name();
        if (filters.is_empty() || filters.iter().any(|filter| name.contains(filter)))
            && failed.is_none_or(|failed| failed.contains(name))
        {
            selected.push(index);
        }
    }
    match (&selected[..], filters, failed) {
        ([], [], None) => Err("the plan has no cases".into()),
        ([], [], Some(_)) => {
            Err("none of the tests that failed in the report exists any more".into())
        }
        ([], _, None) => {
            Err(format!("no test's name contains `{}`", filters.join("` or `")).into())
        }
        ([], _, Some(_)) => {
            Err(format!("no failed test's name contains `{}`", filters.join("` or `")).into())
        }
        _ => Ok(selected),
    }
}
