//! Every number that orders the search.
//!
//! No weight makes a value safe or a call work. Weights only decide what is tried first, and so what is
//! reached before the calls run out. There are three scales:
//!
//! - A [`Score`] says how well a value suits a slot. The highest is tried first.
//! - A [`Cost`] says how unlikely a change to a draft is to help. The lowest is tried first.
//! - The rank of a try is a [`Cost`] too. It is added to the cost of each change to that try.

/// From 0 to about 150. For the `task_id` of `finish_task`, the `id` in the result of `create_task` scores
/// about 110, the title that the task was given about 70, the planner's value 30 and a unique word 15.
pub(super) type Score = i32;
pub(super) type Cost = i32;

/// Scores for the value that the planner made up.
pub(super) mod planned {
    use super::Score;

    /// The slot names something that must exist, which a made-up value will not.
    pub(crate) const REFERENCE: Score = 30;
    /// The planner followed a format, a pattern or a default.
    pub(crate) const WITH_FORMAT: Score = 88;
    pub(crate) const FREE_TEXT: Score = 70;
    pub(crate) const OTHER_STRING: Score = 45;
    /// The query of a tool that also takes a path. Our files have the planner's word in them.
    pub(crate) const QUERY_IN_FILE: Score = 90;
    pub(crate) const NOT_A_STRING: Score = 60;
}

/// Scores for `${unique}`.
pub(super) mod unique_word {
    use super::Score;

    /// The slot names what the call creates, and a name can often be used only once.
    pub(crate) const NEW_NAME: Score = 120;
    /// Below `guess::BY_NAME`, so that the `email` of a new user gets an address first.
    pub(crate) const OTHER_NEW_DATA: Score = 80;
    pub(crate) const IN_CREATING_TOOL: Score = 50;
    /// Just above the planner's word, where data outlives the server: later calls would find that word there.
    pub(crate) const LASTING_KEY: Score = 31;
    pub(crate) const LASTING_VALUE: Score = 46;
    pub(crate) const UNLIKELY: Score = 15;
}

/// Scores for the values that the server spells out.
pub(super) mod hint {
    use super::Score;

    /// An example for a slot that takes one of a few words, such as `status`.
    pub(crate) const EXAMPLE_OF_CHOICE: Score = 95;
    /// An example of an id, a name or a path, which seldom exists.
    pub(crate) const EXAMPLE_OF_DATA: Score = 30;
    pub(crate) const OTHER_EXAMPLE: Score = 60;
    /// Each example scores this much less than the one before it.
    pub(crate) const LATER_EXAMPLE: Score = 3;

    /// Below the usual first numbers, since it is often a special value.
    pub(crate) const OFFERED_NUMBER: Score = 58;
    /// A free-form object as its description has it. An empty one seldom does anything.
    pub(crate) const EXAMPLE_OBJECT: Score = 80;
    /// Above any guess from a name, since no other text parses.
    pub(crate) const JSON_TEXT: Score = 96;
    pub(crate) const OBJECT_WITH_KEYS: Score = 70;

    pub(crate) const IN_ERROR: Score = 100;
    /// Each value in an error scores this much less than the one before it.
    pub(crate) const LATER_IN_ERROR: Score = 5;
    /// Above a whole value from the error, which would lose the form of the one that it refused a part of.
    pub(crate) const OTHER_PART: Score = 110;
    /// The slot's own example, once an error has refused what we thought better.
    pub(crate) const EXAMPLE_AFTER_ERROR: Score = 90;
    pub(crate) const PATH_AFTER_ERROR: Score = 110;
    /// A path with the extension that an error asks for.
    pub(crate) const EXTENSION_IN_ERROR: Score = 100;
}

/// Scores for guesses from a slot's name, description or type.
pub(super) mod guess {
    use super::Score;

    pub(crate) const BY_NAME: Score = 84;
    pub(crate) const BY_DESCRIPTION: Score = 62;
    pub(crate) const QUERY_BY_TOOL_DESCRIPTION: Score = 84;
    pub(crate) const BY_TOOL_DESCRIPTION: Score = 42;
    /// Each value of one list scores this much less than the one before it.
    pub(crate) const LATER_VALUE: Score = 8;

    pub(crate) const OPPOSITE_BOOLEAN: Score = 30;
    pub(crate) const ZERO_AS_POSITION: Score = 84;
    pub(crate) const ZERO: Score = 30;
    pub(crate) const ONE: Score = 35;
    pub(crate) const TWO: Score = 25;
    pub(crate) const OBJECT_WITH_NAME: Score = 35;
    /// Above the planner's empty object, with which a write would change nothing.
    pub(crate) const OBJECT_TO_STORE: Score = 65;
    pub(crate) const QUERY_COMMON_LETTER: Score = 28;
    pub(crate) const QUERY_WILDCARD: Score = 25;
}

/// Scores for SQL statements. They are high, since no other value parses as SQL.
pub(super) mod sql {
    use super::Score;

    pub(crate) const SELECT: Score = 125;
    pub(crate) const CREATE_TABLE: Score = 126;
    pub(crate) const INSERT: Score = 127;
    /// Added if a description has the statement's keyword.
    pub(crate) const KEYWORD_IN_DESCRIPTION: Score = 10;
    /// Added if the tool's verb is the statement's, as in a `SELECT` for `read_query`.
    pub(crate) const SAME_VERB: Score = 5;
}

/// Scores for files and folders.
pub(super) mod path {
    use super::Score;

    // The base score says how surely the slot takes a path.
    pub(crate) const NEW_FILE_SLOT: Score = 120;
    pub(crate) const PATH_SLOT: Score = 100;
    /// The `source` or `destination` of a tool such as `move_file`.
    pub(crate) const SOURCE_OR_TARGET_SLOT: Score = 100;
    /// A slot such as `repo`.
    pub(crate) const WORKSPACE_SLOT: Score = 55;
    /// A slot such as `project_name`.
    pub(crate) const WORKSPACE_NAME_SLOT: Score = 42;
    pub(crate) const SLOT_DESCRIBED_AS_PATH: Score = 55;

    // These are added to the base score.
    /// A file where a folder seems to be wanted, or the reverse.
    pub(crate) const WRONG_FILE_TYPE: Score = -25;
    /// A path that exists where a new one seems to be wanted, or the reverse.
    pub(crate) const WRONG_EXISTENCE: Score = -35;
    /// A relative path where an absolute one seems to be wanted, or the reverse.
    pub(crate) const WRONG_STYLE: Score = -12;
    /// A `.txt` file, for a tool that speaks of another kind.
    pub(crate) const PLAIN_TEXT_INSTEAD: Score = -14;
    /// A file of the right kind from the user's `copy` folder.
    pub(crate) const COPIED_FILE: Score = 45;
    pub(crate) const ANY_COPIED_FILE: Score = -13;
    /// Added to the score of a document that another tool makes, for our own file of that kind.
    pub(crate) const FILE_WITH_CONTENT: Score = 2;
    /// Any other file than the one that most tools have worked on.
    pub(crate) const NOT_THE_USUAL: Score = -90;
    /// Not added: the whole score of one of our files in base64. It is above the guess from the slot's name.
    pub(crate) const AS_BASE64: Score = 90;
    pub(crate) const EMPTY_FOLDER: Score = -20;
    pub(crate) const SCRATCH_AS_WORKSPACE: Score = 5;
    pub(crate) const SCRATCH_NAME_AS_WORKSPACE: Score = -5;
    pub(crate) const SCRATCH_AS_FOLDER: Score = -15;
}

/// Scores for a value from another step: the sum of one entry from each of the first three groups.
pub(super) mod step_value {
    use super::Score;

    // The class of the slot against that of the value. A "new name" is a unique word that the step sent.
    pub(crate) const SAME_CLASS: Score = 55;
    /// Two different ones of id, name and path.
    pub(crate) const RELATED_CLASS: Score = 22;
    pub(crate) const DIFFERENT_CLASS: Score = -20;
    pub(crate) const NEW_NAME_AS_QUERY: Score = 62;
    pub(crate) const NEW_ID_OR_PATH_AS_QUERY: Score = 45;
    pub(crate) const OTHER_AS_QUERY: Score = 0;
    pub(crate) const TEXT_AS_TEXT: Score = 10;
    pub(crate) const ID_OR_NAME_AS_UNCLASSED: Score = 25;
    pub(crate) const PATH_AS_UNCLASSED: Score = 15;
    pub(crate) const NEW_NAME_AS_UNCLASSED: Score = 20;
    pub(crate) const BOTH_UNCLASSED: Score = -15;

    // What the slot is about against what the value is about: `task` for a `task_id`.
    pub(crate) const SAME_NOUN: Score = 45;
    /// The `label_text` that `create_task` was given may identify a task.
    pub(crate) const NOUN_OF_STEP: Score = 25;
    pub(crate) const NOUN_IN_DESCRIPTION: Score = 10;
    pub(crate) const NO_NOUN: Score = -12;
    pub(crate) const DIFFERENT_NOUN: Score = -25;
    /// For a slot with no noun, such as `id`. It can get this and the next.
    pub(crate) const BARE_SLOT_NOUN_OF_TOOL: Score = 25;
    pub(crate) const BARE_SLOT_NOUN_IN_DESCRIPTION: Score = 15;

    // Where the value comes from.
    pub(crate) const ARGUMENT_OF_RELATED_TOOL: Score = 35;
    pub(crate) const ARGUMENT_OF_OTHER_TOOL: Score = 5;
    pub(crate) const FROM_CREATING_TOOL: Score = 10;
    pub(crate) const FROM_REMOVING_TOOL: Score = -40;

    /// Added if the slot and the value have the same name.
    pub(crate) const SAME_NAME: Score = 20;

    // These replace the sum.
    /// An argument such as `repo_path` that has worked under the same name for another tool.
    pub(crate) const ARGUMENT_WITH_SAME_NAME_AND_NOUN: Score = 118;
    pub(crate) const ARGUMENT_WITH_OTHER_NAME: Score = 0;
    /// New data should be new, rather than a copy of what another step made.
    pub(crate) const MOST_FOR_NEW_DATA: Score = 60;
    /// Above `path::PATH_SLOT`, since another tool has needed a file that the server made.
    pub(crate) const LEAST_FOR_SERVER_MADE_FILE: Score = 108;
    pub(crate) const LEAST_FOR_USUAL_PATH: Score = 108;
    /// Below `path::PATH_SLOT`, since a file step costs no call.
    pub(crate) const MOST_FOR_UNRELATED_PATH: Score = 90;

    /// A value must score more than this to be a candidate. The next two are added after that check.
    pub(crate) const THRESHOLD: Score = 20;
    pub(crate) const PER_STEP: Score = -4;
    pub(crate) const FOREIGN: Score = -25;

    /// The value that a slot has now, taken from a second run of its step.
    pub(crate) const SECOND_INSTANCE: Score = 40;
}

/// Scores that decide whether a working value is kept.
pub(super) mod keep {
    use super::Score;

    /// No candidate beats a value from the last `learn`, so a second `learn` changes nothing.
    pub(crate) const OLD_RECIPE: Score = Score::MAX / 2;
    /// A tool with no working call keeps a step's value that suits its slot this well.
    pub(crate) const LEAST_FOR_PARTIAL: Score = 90;
    /// A new candidate must beat a working value by more than this to be tried.
    pub(crate) const MARGIN: Score = 20;
}

/// Costs of putting another value in a slot.
pub(super) mod change_value {
    use super::{Cost, Score};

    pub(crate) const ERROR_BLAMES_SLOT: Cost = 0;
    pub(crate) const ERROR_BLAMES_NOTHING: Cost = 8;
    pub(crate) const ERROR_BLAMES_OTHER_SLOT: Cost = 35;
    /// Giving up a value that is not blamed costs its score, up to this limit, divided by the next.
    pub(crate) const OLD_SCORE_LIMIT: Score = 120;
    pub(crate) const OLD_SCORE_DIVISOR: Score = 8;
    /// The new value costs what its score lacks of this, divided by the next.
    pub(crate) const FREE_SCORE: Score = 110;
    pub(crate) const NEW_SCORE_DIVISOR: Score = 2;
    /// Added if an earlier error blamed this value in this slot, and nothing else.
    pub(crate) const ALREADY_REFUSED: Cost = 25;
}

/// Costs of adding an optional argument, or of taking another enum member or branch.
pub(super) mod change_variant {
    use super::Cost;

    pub(crate) const ERROR_NAMES_MISSING_OPTIONAL: Cost = -5;
    pub(crate) const LONGER_LIST: Cost = -4;
    pub(crate) const ERROR_NAMES_ARGUMENT: Cost = 18;
    /// Another member or branch of an argument that the draft does not have yet.
    pub(crate) const MEMBER_OF_ABSENT_ARGUMENT: Cost = 70;
    pub(crate) const ERROR_SAYS_SOMETHING_IS_MISSING: Cost = 16;
    /// One more argument is often one more filter, which will not turn no hits into some.
    pub(crate) const OPTIONAL_AFTER_EMPTY_RESULT: Cost = 60;
    pub(crate) const OTHER: Cost = 42;
    /// Each variant costs one more than the one before it, up to this much.
    pub(crate) const MOST_FOR_POSITION: Cost = 20;
}

/// Costs of taking one more step before the call. A step is related if it shares data or a noun with it.
pub(super) mod add_step {
    use super::Cost;

    pub(crate) const NAMED_IN_ERROR: Cost = -10;
    /// A step such as `open_desk`, after an error such as "no desk".
    pub(crate) const SETUP_WITH_WORD_IN_ERROR: Cost = 15;
    pub(crate) const MAKES_WHAT_IS_REMOVED: Cost = 5;
    pub(crate) const RELATED_AND_NAMED_IN_DESCRIPTION: Cost = 20;
    pub(crate) const RELATED_AND_CREATES: Cost = 28;
    pub(crate) const RELATED: Cost = 34;
    pub(crate) const SETUP_OR_NAMED_IN_DESCRIPTION: Cost = 40;
    pub(crate) const CREATES: Cost = 44;
    pub(crate) const OTHER: Cost = 52;
    pub(crate) const REMOVES: Cost = 70;

    // These are added.
    pub(crate) const PER_CALL: Cost = 1;
    /// For each word of the step's name that starts a word of the error: `finish` in "not finished".
    pub(crate) const PER_WORD_IN_ERROR: Cost = -4;
    pub(crate) const PER_EARLIER_PREREQUISITE: Cost = 10;
}

/// What a try's outcome adds to the rank of the try that it was changed from.
pub(super) mod rank {
    use super::Cost;

    pub(crate) const BETTER_GRADE: Cost = -30;
    /// The change seems to have mended one thing, and shown the next.
    pub(crate) const NEW_ERROR_ELSEWHERE: Cost = -10;
    pub(crate) const NO_PARENT: Cost = 0;
    /// The step may have helped, or may have broken something.
    pub(crate) const NEW_ERROR_AFTER_STEP: Cost = 2;
    pub(crate) const NEW_ERROR_ABOUT_CHANGE: Cost = 12;
    pub(crate) const KNOWN_ERROR: Cost = 24;
    pub(crate) const WORSE_GRADE: Cost = 60;
    pub(crate) const STEP_FAILED: Cost = 60;
}
