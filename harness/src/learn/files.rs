//! Values for a path: files and folders in the scratch folder, and the steps that make them.

use std::collections::BTreeMap;

use mcp_verdict_core::recipes::{Action, Step};

use super::draft::{Candidate, Score};
use super::names::{self, Purpose, Verb};
use super::slot::Slot;

/// The ending, the words that ask for it, and what such a file holds. The first is the default.
/// Each has the planner's word once, since a tool that replaces text wants one match.
const KINDS: [(&str, &str, &str); 12] = [
    ("txt", "", "sample"),
    ("md", "md markdown note", "# sample\n\nSome text.\n"),
    ("json", "json", "{\"name\": \"sample\"}\n"),
    ("csv", "csv", "id,name\n1,sample\n"),
    ("yaml", "yaml yml", "name: sample\n"),
    ("toml", "toml", "name = \"sample\"\n"),
    ("xml", "xml", "<name>sample</name>\n"),
    ("html", "html", "<p>sample</p>\n"),
    ("svg", "svg", "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"1\" height=\"1\"/>\n"),
    ("py", "py python", "def sample():\n    return 1\n"),
    ("js", "javascript typescript", "function sample() { return 1; }\n"),
    ("rs", "rust", "fn sample() {}\n"),
];
const FOLDERS: &str = "dir directory folder tree";
/// Files that only the server can make, each with the words that ask for it.
const DOCUMENTS: [(&str, &str); 8] = [
    ("xlsx", "xlsx excel workbook spreadsheet"),
    ("docx", "docx word"),
    ("pptx", "pptx powerpoint presentation"),
    ("pdf", "pdf"),
    ("zip", "zip"),
    ("png", "png image screenshot"),
    ("ipynb", "ipynb jupyter"),
    ("db", "sqlite database"),
];
const FOLDER: &str = "sample_folder";
const EMPTY_FOLDER: &str = "empty_folder";
const FILE_IN_FOLDER: &str = "file_in_folder";

/// What there is of a scratch folder.
#[derive(Clone, Copy)]
pub(crate) struct ScratchInfo {
    pub(crate) exists: bool,
    /// Whether the server starts in it.
    pub(crate) is_current: bool,
    /// Its name, if that is the same in every run.
    pub(crate) name: Option<&'static str>,
}

pub(super) fn steps() -> BTreeMap<String, Step> {
    let step = |needs: &[&str], action| Step {
        needs: needs.iter().map(|&need| need.to_owned()).collect(),
        action,
        expectation: None,
    };
    let file = |path, text: &str| step(&[], Action::File { path, text: text.to_owned() });
    let folder = |needs, path: &str| step(needs, Action::Folder { path: path.to_owned() });
    let mut steps = BTreeMap::from([
        (FILE_IN_FOLDER.to_owned(), file("${unique.in}/sample.txt".to_owned(), "sample")),
        (FOLDER.to_owned(), folder(&[FILE_IN_FOLDER], "${unique.in}")),
        (EMPTY_FOLDER.to_owned(), folder(&[], "${unique.empty}")),
    ]);
    for (ending, _, text) in KINDS {
        steps
            .insert(format!("{ending}_file"), file(format!("${{unique.{ending}}}.{ending}"), text));
    }
    steps
}

pub(super) fn is_step(name: &str) -> bool {
    [FOLDER, EMPTY_FOLDER, FILE_IN_FOLDER].contains(&name)
        || KINDS.iter().any(|(ending, ..)| name.strip_suffix("_file") == Some(ending))
}

pub(super) fn is_place(slot: &Slot) -> bool {
    names::has_any(&slot.words, names::PLACES)
}

/// `best` is the score of the likeliest.
pub(super) fn candidates(
    slot: &Slot,
    purpose: &Purpose,
    ground: ScratchInfo,
    best: Score,
) -> Vec<Candidate> {
    let asks = |(_, words, _): &&(&str, &str, &str), text: &[String]| names::has_any(text, words);
    let texts = [&slot.words, &slot.about, &purpose.name, &purpose.description];
    let kind = texts.iter().find_map(|text| KINDS.iter().find(|kind| asks(kind, text)));
    let ending = kind.map_or("txt", |(ending, ..)| ending);
    let is_folder = is_place(slot)
        || names::has_any(&slot.words, FOLDERS)
        || !names::has_any(&slot.words, "file filename filepath")
            && (names::has_any(&purpose.name, FOLDERS)
                || names::has_any(&purpose.name, "list search find"));
    let is_new = names::means_new(&slot.words)
        || purpose.makes_file
            && !is_place(slot)
            && !names::means_old(&slot.words)
            && !purpose.name.contains(&"add".to_owned());
    let fit = |for_folder: bool, for_new: bool| {
        best - if for_folder == is_folder { 0 } else { 25 } - if for_new == is_new { 0 } else { 35 }
    };
    let mut paths = vec![
        (format!("${{unique}}.{ending}"), fit(false, true)),
        ("${unique}".to_owned(), fit(true, true)),
    ];
    let document = texts
        .iter()
        .find_map(|text| DOCUMENTS.iter().find(|(_, words)| names::has_any(text, words)));
    paths.extend(
        document.map(|(ending, _)| (format!("${{unique}}.{ending}"), fit(false, true) + 1)),
    );
    if ground.exists {
        paths.extend([
            (format!("${{{ending}_file}}"), fit(false, false)),
            (format!("${{{FOLDER}}}"), fit(true, false)),
            (format!("${{{EMPTY_FOLDER}}}"), fit(true, false) - 20),
        ]);
    }
    let wants_absolute =
        names::has_any(&slot.about, "absolute") && !names::has_any(&slot.about, "relative");
    let (relative, absolute) = if wants_absolute || !ground.is_current { (12, 0) } else { (0, 12) };
    let mut found = Vec::new();
    for (path, score) in paths {
        found.extend(
            ground.exists.then(|| Candidate::new(format!("${{scratch}}/{path}"), score - absolute)),
        );
        found.push(Candidate::new(path, score - relative));
    }
    let of_root = if is_place(slot) { best + 5 } else { fit(true, false) - 15 };
    found.extend(ground.exists.then(|| Candidate::new("${scratch}", of_root)));
    found.extend(ground.name.filter(|_| is_place(slot)).map(|name| Candidate::new(name, best - 5)));
    found
}

/// The path that was tried, with the ending that an error asks for.
pub(super) fn with_ending(path: &str, error: &[String]) -> Option<String> {
    let endings =
        KINDS.iter().map(|(ending, ..)| ending).chain(DOCUMENTS.iter().map(|(ending, _)| ending));
    let ending = error
        .iter()
        .find(|word| !path.contains(*word) && endings.clone().any(|ending| ending == word))?;
    let folder = if path.starts_with("${scratch}/") { "${scratch}/" } else { "" };
    let step = format!("{ending}_file");
    match is_step(&step) && !path.contains("${unique}") {
        true => Some(format!("{folder}${{{step}}}")),
        false => Some(format!("{folder}${{unique}}.{ending}")),
    }
}

/// The folder may be the user's, so a tool that writes gets the whole of it only as the place to work in.
pub(super) fn may_get_whole_folder(slot: &Slot, purpose: &Purpose) -> bool {
    let takes_away = purpose.verb == Verb::Remove || names::has_any(&purpose.name, "move rename");
    let is_its_object = names::overlap(&slot.words, &purpose.nouns)
        || names::has_any(&purpose.nouns, FOLDERS) && slot.things.is_empty();
    is_place(slot) && !(takes_away && is_its_object)
}
