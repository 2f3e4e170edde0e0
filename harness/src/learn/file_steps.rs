//! The built-in steps that make a file or a folder in the scratch folder.

use std::collections::BTreeMap;

use mcp_verdict_core::recipes::{Action, SampleFormat, Step};

use super::vocabulary::TEXT_FILES;

/// Makes a folder with one file in it.
pub(super) const FOLDER: &str = "sample_folder";
pub(super) const EMPTY_FOLDER: &str = "empty_folder";
const FILE_IN_FOLDER: &str = "file_in_folder";
const FILE_SUFFIX: &str = "_file";
const FOLDER_SUFFIX: &str = "_folder";
const INSIDE_SUFFIX: &str = "_in_folder";

pub(super) fn all() -> BTreeMap<String, Step> {
    let step = |action| Step::new(Vec::new(), action);
    let file = |path: &str, text: &str| step(Action::File { path: path.into(), text: text.into() });
    let folder = |path: &str| step(Action::Folder { path: path.into() });

    let mut steps = BTreeMap::new();
    steps.insert(FILE_IN_FOLDER.into(), file("${unique.in}/sample.txt", "sample"));
    steps.insert(
        FOLDER.into(),
        Step { needs: vec![FILE_IN_FOLDER.into()], ..folder("${unique.in}") },
    );
    steps.insert(EMPTY_FOLDER.into(), folder("${unique.empty}"));
    for (extension, _, text) in TEXT_FILES {
        let path = format!("${{unique.{extension}}}.{extension}");
        steps.insert(for_extension(extension), file(&path, text));
    }
    for (extension, format) in SampleFormat::ALL {
        let path = format!("${{unique.{extension}}}.{extension}");
        steps.insert(for_extension(extension), step(Action::Sample { path, format }));
    }
    let files = steps
        .iter()
        .filter_map(|(name, file)| Some((extension_of(name)?.to_owned(), file.clone())));
    for (extension, mut file) in files.collect::<Vec<_>>() {
        let (own, inner) =
            (format!("${{unique.{extension}s}}"), format!("{extension}{INSIDE_SUFFIX}"));
        if let Action::File { path, .. } | Action::Sample { path, .. } = &mut file.action {
            *path = format!("{own}/sample.{extension}");
        }
        steps.insert(folder_for(&extension), Step { needs: vec![inner.clone()], ..folder(&own) });
        steps.insert(inner, file);
    }
    steps
}

/// The name of the step that makes a folder with such a file in it.
pub(super) fn folder_for(extension: &str) -> String {
    format!("{extension}{FOLDER_SUFFIX}")
}

pub(super) fn contains(step: &str) -> bool {
    [FOLDER, EMPTY_FOLDER, FILE_IN_FOLDER].contains(&step)
        || [FILE_SUFFIX, INSIDE_SUFFIX, FOLDER_SUFFIX]
            .iter()
            .any(|suffix| step.strip_suffix(suffix).is_some_and(can_make))
}

pub(super) fn can_make(extension: &str) -> bool {
    TEXT_FILES.iter().any(|(known, ..)| *known == extension)
        || SampleFormat::named(extension).is_some()
}

/// The name of the step that makes such a file: `md_file` for `md`.
pub(super) fn for_extension(extension: &str) -> String {
    format!("{extension}{FILE_SUFFIX}")
}

pub(super) fn extension_of(step: &str) -> Option<&str> {
    step.strip_suffix(FILE_SUFFIX)
}
