//! libtest's command line. A workspace-wide `cargo test` hands every test binary the same flags,
//! and libtest-mimic exits on those that it does not know.

use std::env;

use libtest_mimic::{Arguments, ColorSetting};

use crate::cases::is_under_nextest;

const NO_CAPTURE: [&str; 2] = ["--no-capture", "--nocapture"];
/// These flags choose an order, a timing or an output that this harness has no use for.
const WITHOUT_EFFECT: [&str; 7] = [
    "--show-output",
    "--report-time",
    "--ensure-time",
    "--shuffle",
    "--force-run-in-process",
    "--exclude-should-panic",
    "--fail-fast",
];
const WITH_VALUE: [&str; 7] =
    ["--test-threads", "--logfile", "--skip", "--color", "--format", "--shuffle-seed", "-Z"];

#[derive(Clone)]
pub(crate) struct Flags {
    pub(crate) arguments: Arguments,
    /// libtest takes several filters, and libtest-mimic one.
    filters: Vec<String>,
    pub(crate) shows_transcripts: bool,
    pub(crate) is_nextest: bool,
}

impl Flags {
    pub(crate) fn parse(mut words: impl Iterator<Item = String>) -> Self {
        let (mut known, mut filters): (Vec<_>, _) =
            (words.next().into_iter().collect(), Vec::new());
        let mut shows_transcripts =
            env::var_os("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0");
        while let Some(mut word) = words.next() {
            if WITH_VALUE.contains(&word.as_str()) {
                word = format!("{word}={}", words.next().unwrap_or_default());
            }
            if !word.starts_with('-') {
                filters.push(word);
            } else if word == "--" {
                filters.extend(words.by_ref());
            } else if NO_CAPTURE.contains(&word.as_str()) {
                shows_transcripts = true;
            } else if !(WITHOUT_EFFECT.contains(&word.as_str())
                || ["-Z", "--shuffle-seed", "--format=junit"]
                    .iter()
                    .any(|lead| word.starts_with(lead)))
            {
                known.push(word);
            }
        }
        // libtest lets `--format` win over `--quiet`, which `cargo test -q` adds by itself.
        if known.iter().any(|word| word.starts_with("--format")) {
            known.retain(|word| word != "-q" && word != "--quiet");
        }
        let mut arguments = Arguments::from_iter(known);
        // One server and one call at a time, unless more connections are asked for.
        arguments.test_threads = Some(arguments.test_threads.unwrap_or(1).max(1));
        if arguments.list {
            // A list has no colours, and filtering it for them takes as long as all the rest.
            arguments.color = Some(ColorSetting::Always);
        }
        if let ([only], false) = (&filters[..], arguments.exact) {
            arguments.filter = Some(only.clone());
            filters.clear();
        }
        Self { arguments, filters, shows_transcripts, is_nextest: is_under_nextest() }
    }

    /// Whether a trial is worth making. libtest-mimic then applies the rest of the flags to it.
    pub(crate) fn admits(&self, name: &str) -> bool {
        let is_match = |filter: &String| {
            if self.arguments.exact { name == filter } else { name.contains(filter) }
        };
        self.filters.is_empty() || self.filters.iter().any(is_match)
    }
}
