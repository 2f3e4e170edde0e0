//! Paths for files and folders: new ones, and ones that a file step has made.

use mcp_verdict_core::recipes::SampleFormat;

use crate::learn::candidate::{Candidate, Origin};
use crate::learn::context::Context;
use crate::learn::draft::Draft;
use crate::learn::names::{self, Class, Purpose, Verb};
use crate::learn::references::{SCRATCH_FOLDER, UNIQUE_WORD};
use crate::learn::slot::Slot;
use crate::learn::vocabulary::{self, BINARY_FILES, TEXT_FILES};
use crate::learn::weights::{self, Score, path};
use crate::learn::{ScratchInfo, file_steps, role};
use crate::reply::wordings::ABOUT_DATA;

const MOST_COPIED: usize = 2;

/// What a path leads to, or what a slot seems to want.
#[derive(Clone, Copy)]
struct Entry {
    is_folder: bool,
    exists: bool,
}

const NEW_FILE: Entry = Entry { is_folder: false, exists: false };
const NEW_FOLDER: Entry = Entry { is_folder: true, exists: false };
const EXISTING_FILE: Entry = Entry { is_folder: false, exists: true };
const EXISTING_FOLDER: Entry = Entry { is_folder: true, exists: true };

impl Entry {
    fn wanted_by(slot: &Slot, purpose: &Purpose) -> Self {
        let tool_takes_folder = names::has_any(&purpose.name, vocabulary::FOLDER_WORDS)
            || names::has_any(&purpose.name, vocabulary::BROWSE_VERBS);
        let is_folder = slot.is_workspace()
            || names::has_any(&slot.words, vocabulary::FOLDER_WORDS)
            || tool_takes_folder && !names::has_any(&slot.words, vocabulary::FILE_WORDS);
        let tool_creates_it = purpose.creates_file
            && !names::has_any(&purpose.name, vocabulary::ADD_VERBS)
            && !slot.is_workspace()
            && !slot.is_source();
        Self { is_folder, exists: !(slot.is_target() || tool_creates_it) }
    }

    /// What is added to the score of a path to `offered`, where `self` is wanted.
    fn mismatch(self, offered: Self) -> Score {
        let mut score = 0;
        if offered.is_folder != self.is_folder {
            score += path::WRONG_FILE_TYPE;
        }
        if offered.exists != self.exists {
            score += path::WRONG_EXISTENCE;
        }
        score
    }
}

/// A relative path is tried first, so an absolute one in a step means that the server has insisted.
fn needs_absolute_paths(context: &Context<'_>) -> bool {
    let mut values = context.usable_steps().flat_map(|(_, step)| &step.values);
    values.any(|value| {
        value
            .value
            .as_str()
            .and_then(|path| path.strip_prefix(SCRATCH_FOLDER))
            .is_some_and(|rest| rest.starts_with("/${"))
    })
}

pub(super) fn candidates(context: &Context<'_>, slot: &Slot) -> Vec<Candidate> {
    let (purpose, scratch) = (&context.info.purpose, context.scratch);
    let Some(base) = base_score(slot, purpose) else { return Vec::new() };
    let (wanted, is_absolute) = (Entry::wanted_by(slot, purpose), needs_absolute_paths(context));
    let (if_relative, if_absolute) = if is_absolute || wants_absolute_path(slot, scratch) {
        (path::WRONG_STYLE, 0)
    } else {
        (0, path::WRONG_STYLE)
    };

    let mut found = Vec::new();
    let mut add = |path: &str, score| found.push(Candidate::new(path, base + score, Origin::Path));
    for (relative, score) in relative_paths(slot, purpose, wanted) {
        add(&format!("{SCRATCH_FOLDER}/{relative}"), score + if_absolute);
        add(&relative, score + if_relative);
    }
    // The folder has one copy for all calls, so a tool must not take a file away from it.
    if !wanted.is_folder
        && wanted.exists
        && purpose.verb != Verb::Remove
        && !names::has_any(&purpose.name, vocabulary::MOVE_VERBS)
    {
        let extension = wanted_extension(slot, purpose);
        let fits = |path: &&String| {
            extension.is_none_or(|extension| path.ends_with(&format!(".{extension}")))
        };
        // A file of any kind is tried only after our own.
        let score = if extension.is_some() { path::COPIED_FILE } else { path::ANY_COPIED_FILE };
        scratch
            .copied
            .iter()
            .filter(fits)
            .take(MOST_COPIED)
            .for_each(|file| add(&format!("{SCRATCH_FOLDER}/{file}"), score));
    }
    if slot.is_workspace() {
        add(SCRATCH_FOLDER, path::SCRATCH_AS_WORKSPACE);
    } else {
        add(SCRATCH_FOLDER, wanted.mismatch(EXISTING_FOLDER) + path::SCRATCH_AS_FOLDER);
    }
    if let Some(name) = scratch.name
        && slot.is_workspace()
    {
        add(name, path::SCRATCH_NAME_AS_WORKSPACE);
    }
    found
}

/// How surely the slot takes a path. Gives `None` if nothing suggests that it does.
fn base_score(slot: &Slot, purpose: &Purpose) -> Option<Score> {
    let is_about_files = |text: &[String]| names::has_any(text, vocabulary::DESCRIBES_FILES);
    let is_bare_source_or_target = slot.nouns.is_empty() && slot.is_source_or_target();
    Some(match slot.class {
        Some(Class::Path) if role::holds_new_data(slot, purpose) => path::NEW_FILE_SLOT,
        Some(Class::Path) => path::PATH_SLOT,
        Some(Class::Name) if slot.is_workspace() => path::WORKSPACE_NAME_SLOT,
        None if is_bare_source_or_target && is_about_files(&purpose.name) => {
            path::SOURCE_OR_TARGET_SLOT
        }
        None if slot.is_workspace() => path::WORKSPACE_SLOT,
        None if is_about_files(&slot.description_words) => path::SLOT_DESCRIBED_AS_PATH,
        _ => return None,
    })
}

fn wants_absolute_path(slot: &Slot, scratch: ScratchInfo<'_>) -> bool {
    let says = |list| names::has_any(&slot.description_words, list);
    !scratch.is_current || says(vocabulary::ABSOLUTE) && !says(vocabulary::RELATIVE)
}

/// Each path comes with what is added to its score.
fn relative_paths(slot: &Slot, purpose: &Purpose, wanted: Entry) -> Vec<(String, Score)> {
    let mut paths = Vec::new();
    let mut add_files = |extension: &str, score: Score| {
        paths.push((new_file(extension), wanted.mismatch(NEW_FILE) + score));
        if file_steps::can_make(extension) {
            paths.push((
                made_by(&file_steps::for_extension(extension)),
                wanted.mismatch(EXISTING_FILE) + score,
            ));
        }
    };
    let extension = wanted_extension(slot, purpose);
    add_files(extension.unwrap_or(vocabulary::DEFAULT_EXTENSION), 0);
    if extension.is_some() {
        add_files(vocabulary::DEFAULT_EXTENSION, path::PLAIN_TEXT_INSTEAD);
    }
    paths.push((UNIQUE_WORD.to_owned(), wanted.mismatch(NEW_FOLDER)));
    let as_folder = wanted.mismatch(EXISTING_FOLDER);
    let with_kind =
        extension.filter(|extension| file_steps::can_make(extension)).map(file_steps::folder_for);
    paths.extend(with_kind.map(|step| (made_by(&step), as_folder)));
    paths.push((made_by(file_steps::FOLDER), as_folder));
    paths.push((made_by(file_steps::EMPTY_FOLDER), as_folder + path::EMPTY_FOLDER));
    paths
}

/// What the slot says about the type of file wins over what the tool says.
fn wanted_extension(slot: &Slot, purpose: &Purpose) -> Option<&'static str> {
    let kinds = || {
        BINARY_FILES
            .iter()
            .copied()
            .chain(TEXT_FILES.iter().map(|(extension, words, _)| (*extension, *words)))
    };
    let texts = [&slot.words, &slot.description_words, &purpose.name, &purpose.description];
    let mut words = texts.into_iter().flatten();
    words
        .find_map(|word| kinds().find(|(_, words)| names::is_among(word, words)))
        .map(|(extension, _)| extension)
}

/// For a slot that takes base64: the bytes of our own file of the kind that it speaks of.
pub(super) fn as_base64(slot: &Slot, purpose: &Purpose) -> Option<Candidate> {
    let says_so = [&slot.words, &slot.description_words]
        .into_iter()
        .any(|words| names::has_any(words, vocabulary::BASE64));
    let extension = wanted_extension(slot, purpose)
        .filter(|extension| says_so && SampleFormat::named(extension).is_some())?;
    let value = made_by(&format!("{}.base64", file_steps::for_extension(extension)));
    Some(Candidate::new(value, path::AS_BASE64, Origin::GuessFromName))
}

/// For the path of a document that another tool has made: our own file of that kind, which has content.
pub(super) fn with_content(slot: &Slot, purpose: &Purpose, made: &Candidate) -> Option<Candidate> {
    let (path, wanted) = (made.value.as_str()?, Entry::wanted_by(slot, purpose));
    let (_, extension) = path
        .rsplit_once('.')
        .filter(|(_, extension)| names::is_among(extension, vocabulary::DOCUMENTS))?;
    let own = in_style_of(path, made_by(&file_steps::for_extension(extension)));
    wanted.exists.then(|| Candidate::new(own, made.score + path::FILE_WITH_CONTENT, Origin::Path))
}

/// For the path of one of our files: that of a text file if it is a document, and of a picture if it is not.
pub(crate) fn of_another_kind(path: &str) -> Option<String> {
    let extension = file_steps::extension_of(file_step_in(path)?)?;
    let is_document = names::is_among(extension, vocabulary::DOCUMENTS);
    Some(in_style_of(
        path,
        made_by(&file_steps::for_extension(if is_document {
            vocabulary::DEFAULT_EXTENSION
        } else {
            "png"
        })),
    ))
}

/// Makes a relative path absolute if the model is.
fn in_style_of(model: &str, path: String) -> String {
    if model.starts_with(&format!("{SCRATCH_FOLDER}/")) {
        format!("{SCRATCH_FOLDER}/{path}")
    } else {
        path
    }
}

fn new_file(extension: &str) -> String {
    format!("{UNIQUE_WORD}.{extension}")
}

fn made_by(step: &str) -> String {
    format!("${{{step}}}")
}

/// After an error such as "must be a .csv file", proposes a path like the one that was tried, but to such a file.
pub(super) fn with_extension_in_error(
    slot: &Slot,
    draft: &Draft,
    error: &str,
) -> Option<Candidate> {
    if slot.class != Some(Class::Path) {
        return None;
    }
    let tried = draft.chosen.get(&slot.pointer)?.value.as_str()?;
    let extension =
        names::words(error).into_iter().find(|word| is_extension(word) && !tried.contains(word))?;
    let step = file_steps::for_extension(&extension);
    let should_exist = file_steps::contains(&step) && !tried.contains(UNIQUE_WORD);
    let path = in_style_of(tried, if should_exist { made_by(&step) } else { new_file(&extension) });
    Some(Candidate::new(path, weights::hint::EXTENSION_IN_ERROR, Origin::ErrorMessage))
}

/// After an error about what is there, such as "already exists": for one of our files, a new path of its kind.
pub(super) fn new_after_error(slot: &Slot, draft: &Draft, error: &str) -> Option<Candidate> {
    let tried = draft.chosen.get(&slot.pointer)?.value.as_str()?;
    let extension = file_steps::extension_of(file_step_in(tried)?)?;
    let path = in_style_of(tried, new_file(extension));
    ABOUT_DATA
        .is_in(error)
        .then(|| Candidate::new(path, weights::hint::PATH_AFTER_ERROR, Origin::Path))
}

/// After an error such as "file not found", for a slot whose name did not say that it takes a path: one of our files.
pub(super) fn file_after_error(slot: &Slot, purpose: &Purpose, error: &str) -> Option<Candidate> {
    let lacks_file =
        ABOUT_DATA.is_in(error) && names::has_any(&names::words(error), vocabulary::FILE_WORDS);
    let extension = wanted_extension(slot, purpose).filter(|kind| file_steps::can_make(kind));
    let step = file_steps::for_extension(extension.unwrap_or(vocabulary::DEFAULT_EXTENSION));
    let path = format!("{SCRATCH_FOLDER}/{}", made_by(&step));
    (lacks_file && slot.planned.is_string() && base_score(slot, purpose).is_none())
        .then(|| Candidate::new(path, weights::hint::PATH_AFTER_ERROR, Origin::Path))
}

fn file_step_in(path: &str) -> Option<&str> {
    Some(path.strip_suffix('}')?.rsplit_once("${")?.1).filter(|step| file_steps::contains(step))
}

fn is_extension(word: &str) -> bool {
    TEXT_FILES.iter().any(|(extension, ..)| *extension == word)
        || BINARY_FILES.iter().any(|(extension, _)| *extension == word)
}
