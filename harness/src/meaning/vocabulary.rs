//! Every word that `learn` and the rules on harm know, and the values that words suggest.
//!
//! Most lists are compared with the output of [`names::words`](super::names::words), so their words are in
//! lower case and in the singular. Regexes for whole sentences are in `reply/wordings.rs`.

/// Words with a space between them.
pub(crate) type WordList = &'static str;

// English word endings.

/// A plural with one of these drops `es`, as `branches` does.
pub(crate) const ES_PLURAL_ENDINGS: WordList = "ches shes sses xes";
/// A word with one of these is no plural, as `status` is not.
pub(crate) const SINGULAR_ENDINGS: WordList = "ss us is ias";
/// In "Created 41", the word before the id is a verb and does not say what the id is of.
pub(crate) const PAST_TENSE_ENDING: &str = "ed";

// Words in the name of a tool.

pub(crate) const CREATE_VERBS: WordList = "create add new make insert register save store write put init \
    initialize post record log remember upload import generate define plan submit schedule start";
pub(crate) const READ_VERBS: WordList = "get list read search find show describe view fetch query lookup \
    recall inspect count check validate export retrieve browse grep";
pub(crate) const CHANGE_VERBS: WordList = "update edit set modify patch append rename move copy mark \
    complete approve close reopen assign link select use switch open checkout apply replace toggle restore \
    stop run execute";
pub(crate) const REMOVE_VERBS: WordList = "delete remove drop destroy clear purge forget erase reset unlink rm trash prune \
    del rmdir clean cleanup empty wipe truncate flush uninstall unregister unset discard evict expunge kill \
    terminate revoke";
/// Other tools often work only after such a tool has been called.
pub(crate) const SETUP_VERBS: WordList =
    "select use connect login open init initialize activate load switch authenticate";
/// Such a tool takes its object away from where it was.
pub(crate) const MOVE_VERBS: WordList = "move rename";
/// The path of such a tool is a folder to look in.
pub(crate) const BROWSE_VERBS: WordList = "list search find";
/// The path of such a tool exists already, as in `git_add`.
pub(crate) const ADD_VERBS: WordList = "add";
/// A tool that creates one of these makes the file at its path.
pub(crate) const STORED_AS_FILES: WordList = "file note document directory folder";
/// These say nothing about what a tool or a property is for.
pub(crate) const FILLERS: WordList = "a an the of for by in on at with and or is to from all this that be \
    as it if mcp tool multiple many one batch result data item info";

// Words in the name of a property.

pub(crate) const ID_WORDS: WordList =
    "id uuid guid ulid uid identifier key handle slug sha hash ref number";
pub(crate) const NAME_WORDS: WordList = "name title label subject alias";
pub(crate) const PATH_WORDS: WordList = "path file filename filepath dir directory folder cwd root";
pub(crate) const TEXT_WORDS: WordList =
    "content text body message description summary comment detail value markdown";
pub(crate) const QUERY_WORDS: WordList = "query q search term keyword pattern regex";
/// After a word for a path, this still means a path: `file_name`.
pub(crate) const PATH_SUFFIXES: WordList = "name";
/// A name with a word from this list and one from the next is a query: `text_to_find`.
pub(crate) const SEARCH_VERBS: WordList = "find search";
pub(crate) const SEARCHED_TEXT: WordList = "text string";
/// As the last word, these point at something by its position.
pub(crate) const POSITIONS: WordList = "index idx";
/// As the whole name, this is an id that the caller chooses.
pub(crate) const CALLER_CHOSEN_IDS: WordList = "key";
/// These point at something that exists, without saying what it is.
pub(crate) const SOURCE_WORDS: WordList =
    "old from source src parent base child before after existing original other left right";
/// These point at something new in a move or a copy, and at something that exists in a link.
pub(crate) const TARGET_WORDS: WordList = "new to destination dest dst target output out";
/// A property with this word holds new data, whatever the tool does: `new_title`.
pub(crate) const NEW_DATA_WORDS: WordList = "new replacement";
/// These name where a tool works, rather than what it works on.
pub(crate) const WORKSPACES: WordList =
    "repo repository root workspace cwd project vault working workdir";
pub(crate) const FOLDER_WORDS: WordList = "dir directory folder tree";
pub(crate) const FILE_WORDS: WordList = "file filename filepath";
/// A property whose name ends in one of these takes one of a few words.
pub(crate) const CHOICES: WordList = "type kind status state mode action operation format direction priority level order \
    scope style method unit encoding role visibility gender sort theme strategy algorithm severity calendar";
/// A property whose name ends in one of these says how or when, and never which record.
pub(crate) const SETTINGS: WordList = "timezone tz date day due deadline birthday timestamp datetime at since \
    until when time duration interval period ttl timeout cron lang language locale country currency color colour \
    font separator delimiter reason";
/// As the last word, these name something that a server has, though they are no id, name or path.
pub(crate) const CONTAINERS: WordList = "table database db collection bucket branch url uri endpoint host \
    user account channel queue topic sheet namespace cluster environment";
/// A property with one of these never gets a value from the server's text, which could do anything there.
pub(crate) const NEVER_FROM_THE_SERVER: WordList =
    "command cmd script code sql pid process signal port";

// Words in a description.

/// Near the start of a description, these give the property's class: "The name of the entity".
pub(crate) const DESCRIBES_CLASS: WordList = "id uuid name path";
pub(crate) const DESCRIBES_ID: WordList = "id uuid slug";
pub(crate) const DESCRIBES_FILES: WordList = "file directory folder path";
pub(crate) const ABSOLUTE: WordList = "absolute";
pub(crate) const RELATIVE: WordList = "relative";

// Words in a reply.

/// An error with one of these wants one more argument: "give at least one field".
pub(crate) const ASKS_FOR_MORE: WordList = "nothing either least";
/// An error that is JSON has its text at the first of these pointers.
pub(crate) const ERROR_TEXT_POINTERS: [&str; 3] = ["/message", "/error", "/error/message"];
/// Results wrap their records in these.
pub(crate) const ENVELOPES: WordList = "data result item list entry record row value hit match node edge document object response payload";
/// A result has these fields whether or not the tool found anything.
pub(crate) const BOOKKEEPING_FIELDS: WordList =
    "success ok status limit offset page size took ms time elapsed duration mode type";
/// These fields of a result say in words how the call went.
pub(crate) const STATUS_FIELDS: WordList = "status message result";
/// A result that is just one of these, in this case, is empty.
pub(crate) const EMPTY_RESULTS: WordList = "null None false 0";

/// A number after one of these may be a measured time. Whether it is one depends on how long the call took.
pub(crate) const TIMINGS: WordList =
    "ms milli millisecond s sec second time took elapsed duration latency uptime";

// Words about behaviour.

/// Such a tool changes only the fields that it is given. One that sets, saves or replaces need not.
pub(crate) const PATCH_VERBS: WordList = "update edit patch modify change";
/// Such a tool may well make what it does not find.
pub(crate) const UPSERT_VERBS: WordList = "set put save store write upsert ensure";
/// Such a search gives its nearest hits for any query.
pub(crate) const INEXACT_SEARCH: WordList =
    "semantic similar similarity vector embedding fuzzy relevant relevance";
/// An argument with one of these in its name is stored, if at all, where no reader shows it.
pub(crate) const UNSHOWN_ARGUMENTS: WordList =
    "password secret token key passphrase actor by comment message note";
pub(crate) const FORMAT_WORDS: WordList = "format";
/// Such a tool succeeds when it tells of an outage.
pub(crate) const HEALTH_WORDS: WordList = "health healthcheck ping diagnose diagnostic";

// Words about listings.

/// An integer with one of these in its name says how many records are wanted.
pub(crate) const LIMITS: WordList = "limit top per take first count num n k max size";
/// Beside one of those, these make it a bound on something else.
pub(crate) const OTHER_LIMITS: WordList =
    "depth char character token byte length len line word day hour age score distance file context";
pub(crate) const OFFSETS: WordList = "offset skip";
pub(crate) const PAGES: WordList = "page";
pub(crate) const CURSORS: WordList = "cursor next continuation token after bookmark marker";
/// A flag with one of these in its name turns the order round.
pub(crate) const REVERSALS: WordList = "desc descending asc ascending reverse reversed";
/// Each pair are the members of an enum that does so.
pub(crate) const DIRECTIONS: [[&str; 2]; 3] =
    [["asc", "desc"], ["ascending", "descending"], ["oldest", "newest"]];
/// These are no part of the name of the field that a filter is about.
pub(crate) const FILTER_WORDS: WordList = "filter by only with";
pub(crate) const APPEND_VERBS: WordList = "append prepend";
/// A description with one of these says that what is there gives way.
pub(crate) const OVERWRITES: WordList =
    "overwrite overwritten overwriting replace replaced replacing merge merged";

// SQL.

/// The one statement that is about no table.
pub(crate) const PLAIN_SELECT: &str = "SELECT 1 AS one";
pub(crate) const STATEMENT_WORDS: WordList = "sql query statement ddl";
/// A word that contains this speaks of SQL, as `sqlite` and `mysql` do.
pub(crate) const SQL_STEM: &str = "sql";
pub(crate) const OTHER_SQL_DATABASES: WordList = "duckdb";

/// The words in a name, the words in a description, and the values for either, best first.
pub(crate) type Guesses = &'static [(WordList, WordList, &'static [&'static str])];

/// A date with one of these in its name or description lies in the past.
pub(crate) const BIRTH_WORDS: WordList = "birth birthday birthdate born dob";
pub(crate) const YEARS: WordList = "year";
pub(crate) const FUTURE_YEAR: &str = "2030";
pub(crate) const YEAR_OF_BIRTH: u16 = 1990;

/// Guesses at what a server may have already.
pub(crate) const USUAL_NAMES: Guesses = &[
    ("branch", "", &["main", "master", "HEAD"]),
    ("revision rev commit ref sha", "commit revision", &["HEAD", "main"]),
    ("ip", "ipv4", &["127.0.0.1"]),
    ("cell", "cell", &["A1", "F2"]),
    ("range", "range", &["A1:B4", "A1:A4", "D1"]),
    ("glob", "glob wildcard", &["*", "**/*"]),
];

/// Guesses that name nobody's data.
pub(crate) const USUAL_VALUES: Guesses = &[
    ("timezone tz zone", "timezone iana", &["UTC", "Europe/London"]),
    (
        "date day due deadline birthday birthdate birth dob",
        "yyyy",
        &["2030-01-15", "2030-01-15T12:00:00Z"],
    ),
    (
        "timestamp datetime at since until when",
        "8601 rfc3339 3339",
        &["2030-01-15T12:00:00Z", "2030-01-15"],
    ),
    ("time", "hh", &["12:00", "2030-01-15T12:00:00Z", "12:00:00"]),
    ("duration interval period ttl", "duration", &["1h", "60", "PT1H"]),
    ("cron schedule", "cron", &["0 0 1 1 *"]),
    ("email mail", "email", &["${unique}@example.com"]),
    ("url uri link href endpoint", "url", &["https://example.invalid/${unique}"]),
    ("host hostname domain", "hostname", &["example.invalid"]),
    ("phone", "phone", &["+12025550123"]),
    ("lang language locale", "639", &["en", "python", "en-US"]),
    ("country", "3166", &["US"]),
    ("currency", "4217", &["USD"]),
    ("color colour", "color", &["#336699", "red"]),
    ("version semver", "semver", &["1.0.0"]),
    ("expression expr formula equation", "arithmetic mathematical math", &["1 + 1", "=1+1"]),
    ("code script snippet", "", &["1 + 1", "x = 1"]),
    ("command cmd", "", &["echo sample"]),
    ("json", "json", &["{\"name\": \"sample\"}", "[]"]),
    (BASE64, "base64", &["c2FtcGxl"]),
];

pub(crate) const BASE64: WordList = "base64 b64";

/// As a query, this finds nearly any text.
pub(crate) const COMMON_LETTER: &str = "e";
pub(crate) const WILDCARD: &str = "*";

/// Text files that a step can write. Each entry has the extension, the words that ask for it, and the content.
/// A content has the planner's word, "sample", at most once, since a tool that replaces text wants one match.
pub(crate) const TEXT_FILES: &[(&str, WordList, &str)] = &[
    ("txt", "", "first line\nsample\nlast line\n"),
    ("md", "md markdown note", "# sample\n\nSome text.\n"),
    ("json", "json", "{\"name\": \"sample\"}\n"),
    ("csv", "csv", "id,name\n2,sample\n3,pear\n1,fig\n"),
    ("yaml", "yaml yml", "name: sample\n"),
    ("toml", "toml", "name = \"sample\"\n"),
    ("xml", "xml", "<name>sample</name>\n"),
    ("html", "html", "<p>sample</p>\n"),
    ("svg", "svg", "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"1\" height=\"1\"/>\n"),
    ("py", "py python", "def sample():\n    return 1\n"),
    ("js", "javascript", "function sample() { return 1; }\n"),
    ("ts", "typescript", "export function sample(): number { return 1; }\n"),
    ("go", "golang", "package main\n\nfunc sample() int { return 1 }\n"),
    ("java", "java", "class Main { int sample() { return 1; } }\n"),
    ("ipynb", "ipynb jupyter notebook", NOTEBOOK),
    ("rs", "rust", "fn sample() {}\n"),
];
const NOTEBOOK: &str = r#"{"nbformat":4,"nbformat_minor":4,"metadata":{"language_info":{"name":"python"}},"cells":[{"cell_type":"code","execution_count":1,"metadata":{"tags":["first"]},"source":"sample = 1\nprint(1)","outputs":[{"output_type":"stream","name":"stdout","text":"1"}]},{"cell_type":"code","execution_count":null,"metadata":{},"source":"2","outputs":[]}]}"#;
/// A tool that makes one of these makes it empty, so our own file has more for other tools to work on.
pub(crate) const DOCUMENTS: WordList = "docx ipynb pdf png xlsx";
pub(crate) const DEFAULT_EXTENSION: &str = "txt";

/// Each entry has the extension and the words that ask for it. A step can make those that are a `SampleFormat`.
pub(crate) const BINARY_FILES: &[(&str, WordList)] = &[
    ("xlsx", "xlsx excel workbook spreadsheet"),
    ("docx", "docx word"),
    ("pptx", "pptx powerpoint presentation"),
    ("pdf", "pdf"),
    ("zip", "zip"),
    ("png", "png image screenshot picture photo"),
    ("db", "sqlite database"),
];
