//! The one table of texts: how SDKs, runtimes and people word each kind of error.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

/// What a server is written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Rust,
    JavaScript,
    Python,
    Go,
}

/// How the SDKs begin an error about arguments. A handler that fails on its own data can use the same
/// words later in its text, which is why only the start counts.
const SDK_REFUSALS: [(&str, Option<Language>); 14] = [
    // rmcp
    ("failed to deserialize parameters:", Some(Language::Rust)),
    // TypeScript, Python low-level, and those who follow our advice
    ("Input validation error:", None),
    // Python, and FastMCP
    (r"Error executing tool \S+: \d+ validation errors? for \S+Arguments", Some(Language::Python)),
    (r"\d+ validation errors? for call\[", Some(Language::Python)),
    // FastMCP for TypeScript
    (r"Tool '[^']+' parameter validation failed:", Some(Language::JavaScript)),
    // zod's issues, passed on by hand. With nothing before them they are an exception, about any data.
    (r#"[A-Za-z][\w :]{0,60}:\s*\[\s*\{[^{}]*"code":[^{}]*"path":"#, Some(Language::JavaScript)),
    // go-sdk, and mcp-go
    (r#"(?:invalid params: )?validating "arguments":"#, Some(Language::Go)),
    ("input schema validation failed:|failed to bind arguments:", Some(Language::Go)),
    (r#"required argument "[^"]+" not found"#, Some(Language::Go)),
    (
        r#"(?:item \d+ in )?argument "[^"]+" (?:is not an?|cannot be converted to) "#,
        Some(Language::Go),
    ),
    // rust-mcp-sdk, and older TypeScript
    ("Invalid arguments for tool ", None),
    // Java, PHP and Ruby, and the Go wrappers that word it as Ruby does
    (r"Tool \([^)]+\) input validation failed:", None),
    ("Invalid parameters for tool '", None),
    ("[Ii]nvalid arguments: |Missing required arguments: ", None),
];

static SDK_REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    compile(&SDK_REFUSALS.map(|(start, _)| format!("^(?:MCP error -32602: )?(?:{start})")))
});

/// `None` if it is no SDK's refusal. Otherwise the language of that SDK, if the wording tells it.
pub(crate) fn sdk_refusal(text: &str) -> Option<Option<Language>> {
    SDK_REFUSAL.find(text).map(|found| SDK_REFUSALS[found.pattern().as_usize()].1)
}

/// A kind of text, compiled when it is first needed.
pub(crate) struct Wording(LazyLock<Regex>);

macro_rules! wording {
    ($($pattern:expr),+ $(,)?) => {
        Wording::new(|| $crate::reply::wordings::compile(&[[$(concat!("(?:", $pattern, ")")),+].join("|")]))
    };
}
pub(crate) use wording;

/// The ways to say that something is not there. It is a macro so that `concat!` can take it.
macro_rules! not_found {
    () => {
        r"(?:not[ _]?found|n[o']t[ _]be (?:found|located)|(?:does ?n[o']t|do not) exist)"
    };
}

/// Without Unicode classes, which an unoptimised test binary is slow to compile.
pub(crate) fn compile(patterns: &[String]) -> Regex {
    let syntax = syntax::Config::new().unicode(false).utf8(false);
    Regex::builder().syntax(syntax).build_many(patterns).expect("the wordings are valid")
}

impl Wording {
    pub(crate) const fn new(compile: fn() -> Regex) -> Self {
        Self(LazyLock::new(compile))
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    pub(crate) fn find<'t>(&self, text: &'t str) -> Option<&'t str> {
        text.get(self.0.find(text)?.range())
    }

    pub(crate) fn places_in<'t>(
        &'t self,
        text: &'t str,
    ) -> impl Iterator<Item = Range<usize>> + 't {
        let places = self.0.find_iter(text).map(|found| found.range());
        places.filter(|place| text.get(place.clone()).is_some())
    }

    /// `text`, with a space in the place of each match.
    pub(crate) fn remove_from(&self, text: &str) -> String {
        self.0.split(text).filter_map(|kept| text.get(kept.range())).collect::<Vec<_>>().join(" ")
    }
}

/// What SDKs put before a handler's own text, whether it raised on purpose or not.
pub(crate) static WRAPPER: Wording = wording![
    r"^(?:MCP error -?\d+: )?(?:Error executing tool \S+|Error calling tool '[^']+'|Tool '[^']+' execution failed|An error occurred invoking '[^']+'): ",
    r"^MCP error -?\d+: ",
];

pub(crate) static OUTPUT_FAULT: Wording = wording![
    r"^(?:MCP error -32602: )?Output validation error:",
    r"^Error executing tool \S+: \d+ validation errors? for \S+Output\b",
    r"^validating tool output:",
    r"^Response missing structured content",
    r"^(?:MCP error -\d+: )?Invalid tools/call result",
    r"^output schema validation failed:",
    r"^Tool \([^)]+\) output validation failed:",
];

pub(crate) static RATE_LIMIT: Wording = wording![
    r"(?i)rate[ -]?limit(?:ed|ing)\b|rate[ _-]?limit[ _](?:\w+ ){0,2}(?:exceeded|reached|hit|error)",
    r"(?i)(?:exceeded|reached|hit) (?:\w+ ){0,3}(?:rate[ -]limit|quota)|quota (?:\w+ ){0,2}(?:exceeded|exhausted)",
    r"(?i)too many (?:requests|calls)|\bthrottl(?:ed|ing)|\bslow down\b|resource[ _]exhausted",
    r"(?i)\b(?:http|status|status code|error)\W{1,3}429\b",
];

/// The network, or something behind the server.
pub(crate) static OUTAGE: Wording = wording![
    r"(?i)connection (?:was )?(?:refused|reset|closed|aborted|failed|error|lost)|all connection attempts failed",
    r"\bE(?:CONN(?:REFUSED|RESET|ABORTED)|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH|PIPE)\b",
    r"(?i)\b(?:failed|unable|cannot|can't|could not|couldn't) (?:to )?(?:connect|reach)\b|error sending request",
    r"(?i)fetch failed|socket hang up|network (?:error|is unreachable)|broken pipe|max retries exceeded",
    r"(?i)no such host|no route to host|name or service not known|in name resolution|getaddrinfo|dns error",
    r"(?i)timed out|deadline exceeded|(?:i/o|gateway|handshake) time-?out|bad gateway",
    r"(?i)\b(?:service|server|backend|upstream|database|host|api) (?:is )?(?:\w+ly )?(?:down|busy|locked|offline|overloaded|unavailable|unreachable)\b",
    r"(?i)temporarily unavailable|(?:try again|retry) (?:later|shortly|after|in \d)",
    r"(?i)\b(?:http|status|status code)\W{1,3}5\d\d\b|\b500\W{1,3}internal server error",
];

/// An outage that came after the request had gone out, so that the work may have been done.
pub(crate) static CUT_OFF: Wording = wording![
    r"(?i)connection (?:was )?(?:reset|closed|aborted|lost)|\bE(?:CONNRESET|CONNABORTED|PIPE)\b|socket hang up|broken pipe",
    r"(?i)(?:read|request|response|operation) timed out|deadline exceeded|gateway time-?out|bad gateway",
    r"(?i)\b(?:http|status|status code)\W{1,3}50[24]\b",
];

/// The server, or something behind it, does not take the credentials.
pub(crate) static CREDENTIALS: Wording = wording![
    r"(?i)\bunauthori[sz]ed\b|\b(?:unauthenticated|not authenticated|not logged in)\b|(?:^|[ (\[:])401\b",
    r"(?i)\bauthentication (?:\w+ )?(?:failed|required|error)|\b(?:invalid|bad|expired|revoked|missing)[ _](?:\w+[ _]){0,2}(?:credentials|api[ _]?key|auth)\b",
    r"(?i)\b(?:token|credentials?|api[ _]?key)[ _](?:\w+ ){0,2}(?:expired|revoked)|\b(?:expired|revoked)[ _]?(?:\w+ )?token|\binvalid[ _](?:access|bearer|auth\w*)[ _]token|\binvalid_(?:token|grant)",
];

/// The arguments were taken, and what they name is not there, is there already, or is not a file but a folder.
pub(crate) static ABOUT_DATA: Wording = wording![
    concat!("(?i)", not_found!(), r"|no such |\bENOENT\b"),
    r"(?i)\bno (?:\w+ ){1,3}(?:found|match|matches|matching|exists|named|with)\b",
    r"(?i)\b(?:cannot|can't|could not|couldn't|unable to|failed to) (?:find|locate)\b",
    r"(?i)\bE(?:ISDIR|NOTDIR|NOTEMPTY)\b|\b(?:is a|not a) directory\b|directory (?:is )?not empty",
    r"(?i)already[ _](?:exists?|in use|taken|registered)|duplicate (?:key|entry)|unique constraint|\bEEXIST\b",
];

/// What is not found is a part of the request.
pub(crate) static NOT_ABOUT_DATA: Wording = wording![
    r"(?i)^\W*(?:tool|method|handler)\b[^:]*not found|no such (?:tool|method|argument|parameter)",
    r"(?i)\b(?:argument|parameter|param)\b[^:]* not found",
];

/// What is not found belongs to the server itself, unless the call has named it.
pub(crate) static OWN_PART_MISSING: Wording = wording![
    r"\bspawn(?:Sync)? \S+ ENOENT|Cannot find (?:module|package) \S+|No module named \S+",
    r"\b(?:ba|da|z)?sh: (?:(?:line )?\d+: )?\S+: (?:command )?not found|\S+: command not found|\S+ executable file not found",
    r#"(?i)no such (?:table|column|function):? \S+|\b(?:relation|column) "[^"]+" does not exist|\btable '[^']+' doesn't exist"#,
];

/// What a program says when the kernel refuses it something.
pub(crate) static REFUSED: Wording = wording![
    r"\bE(?:ACCES|PERM)\b|\[Errno 13?\]|\bos error 13?\b|AccessDeniedException",
    r": (?:[Pp]ermission ?[Dd]enied|[Oo]peration not permitted)",
    r"attempt to write a readonly database|unable to open database file|SQLITE_(?:READONLY|CANTOPEN)",
];

/// The server is in no state for the call, whatever its arguments are.
pub(crate) static STATE: Wording = wording![
    r"(?i)\b(?:has|have) (?:not(?: yet)?|already) been \w+|\balready \w+(?:ed|ing)\b|\bnothing to \w+|\bno (?:active|open|current|pending|running) \w+",
    r"(?i)\b(?:is|are|was) (?:currently |still |already )?(?:archived|locked|closed|frozen|paused|suspended|disabled|read-only|in use|in progress|occupied|not empty)\b",
    r"(?i)\bnot (?:yet |currently )?(?:locked|running|open|started|initiali[sz]ed|connected|active|enabled|configured|installed|loaded|selected)\b",
    r"(?i)\b(?:call|run|use) \S+ first\b",
];

/// A text could not be read as what the tool takes it for.
pub(crate) static UNREADABLE: Wording = wording![
    r"(?i)\b(?:invalid|bad|malformed|not an? valid) (?:\w+ )?(?:regex|regular expression|pattern|glob|json|yaml|xml|base64|expression|syntax|date|url)",
    r"(?i)\b(?:syntax|parse|parsing|regex) ?error|\b(?:cannot|failed to|could not|unable to) (?:parse|decode|compile)\b",
];

/// With one of these words, the other wordings can be trusted to read a text.
pub(crate) static ENGLISH: Wording =
    wording![r"(?i)\b(?:the|that|this|is|are|was|has|have|not|cannot|does|must|with|there)\b"];

/// Something is absent.
pub(crate) static ABSENCE: Wording = wording![
    r"(?i)\b(?:required|requires|missing|mandatory|needed|absent)\b|\b(?:must|please|have to|need to) (?:provide|specify|supply|pass|give|send)",
    r"(?i)\b(?:must be|not) (?:provided|specified|supplied|given|set|present)\b|\bno \w+ (?:given|provided)\b",
    r"(?i)\b(?:cannot|can't|must not|may not) be (?:empty|blank|null|omitted|left out)\b",
];

/// Something is there, and is wrong.
pub(crate) static VALIDATION: Wording = wording![
    r"(?i)\b(?:invalid|validat|malformed|illegal|unsupported|unrecogni[sz]ed|unacceptable|unusable|incorrect|disallowed|forbidden value)",
    r"(?i)\b(?:bad|wrong|unknown|unexpected|expected|expects|must|should|has to|needs to|rejected|refused)\b",
    r"(?i)\bnot (?:an?|of|valid|allowed|permitted|supported|accepted|acceptable|in range|one of)\b",
    r"(?i)\b(?:cannot|can't|may not|failed to|could not|unable to) (?:be|exceed|parse|convert|decode|unmarshal|deserialize)\b",
    r"(?i)\btoo (?:long|short|large|big|small|many|few|high|low)\b|\b(?:out of|outside) (?:\w+ ){0,2}(?:range|bounds)\b|\bexceeds?\b",
    r"(?i)\bat (?:least|most)\b|\b(?:greater|less|more|longer|shorter|fewer) than\b|\b(?:does ?n[o']t|not) match",
    r"(?i)\b(?:above|below) the (?:max|min)|\bviolates\b|\bmismatch",
];

/// An address in an error can hold any word of the request.
pub(crate) static URL: Wording = wording![r"[a-z][a-z0-9+]*://\S+"];

/// How a text without `isError` starts that is an error all the same.
pub(crate) static ERROR_TEXT: Wording = wording![
    r"(?i)^\W*(?:\w+ )?\w*(?:error|exception)[*_]*(?::| -|[ \r]*(?:\n|$))",
    r"(?i)^\W*(?:\w+ ){0,3}(?:error|exception) (?:has )?occurred|^\W*error (?:\w+ing[ :]|(?:in|while|from)\b)",
    r"(?i)^\W*(?:failed(?::| to\b)|(?:\w+ ){1,2}failed: \D|(?:could not|unable to|cannot) \w+|invalid \w+)",
    r"(?i)^\W*(?:unknown|unsupported|no such) \w+(?::| ['`])",
    r"^Traceback \(most recent call last\)|^'\w+' object (?:has no attribute|is not )",
    // The whole text is one short sentence.
    concat!(r"(?i)^[^\n]{1,160} (?:", not_found!(), r"|out of range)(?:\.|: \S+)?$"),
    r"(?i)^\W*(?:(?:you )?must (?:provide|specify)\b[^\n]*|\w+ (?:is|are) required\.?)$",
];

/// The first line of a success that found or changed nothing.
pub(crate) static NOTHING_DONE: Wording = wording![
    r"(?i)^\W*(?:no|nothing|none|zero|empty)\b|^\W*0 \w+|\b(?:\w+ed|found|total):? (?:0|no|nothing)(?:$|[ ,]|\.$)",
];

/// The first line of a success that is a refusal.
pub(crate) static NOT_DONE: Wording = wording![
    concat!("(?i)", not_found!(), r"|no such |\balready[ _]\w+"),
    r"(?i)^\W*(?:\S+ )?(?:error|failed|invalid|unknown|missing|cannot|unable)\b(?:[^/._-]|$)",
];

/// A word, a number or an id.
pub(crate) static TOKEN: Wording = wording![r"[0-9A-Za-z](?:[0-9A-Za-z_./:-]*[0-9A-Za-z])?"];

pub(crate) static UUID: Wording = wording![r"^[0-9A-Fa-f]{8}-[0-9A-Fa-f-]{27}$"];

/// A token that is a date, a time or an amount, and so names nothing.
pub(crate) static MEASURE: Wording =
    wording![r"^\d{4}-\d\d-\d\d(?:$|T)|^\d+:\d\d|^\d+(?:\.\d+)?(?:ms|s|[kKMG]?B)$|^\d+\.\d+$"];

/// What a list of values follows.
pub(crate) static BEFORE_CHOICES: Wording = wording![
    r"(?i)\b(?:one of|either|e\.g\.?|for example|such as)[:,]? ",
    r"(?i)\b(?:available|valid|allowed|supported|known|configured|expected|choose from|options|must be)(?: \w+){0,2}(?::| are:?) ",
];

/// The list that follows has every value that is taken.
pub(crate) static ALL_CHOICES: Wording = wording![
    r"(?i)\b(?:one of|either|valid|allowed|supported|expected|choose from|options|must be)\b"
];

pub(crate) static SOME_CHOICES: Wording =
    wording![r"(?i)\be\.g\b|for example|such as|\betc\b|\.\.\.|\d+ more\b"];

/// A number with a meaning of its own, as in "-1 for the beginning", or one that is given as an example.
pub(crate) static OFFERED_NUMBER: Wording = wording![
    r"(?:^|[ (`])-?\d{1,9}`?(?: (?:for|means|to [a-z]|if|is) ?| ?= ?[A-Za-z])",
    r"(?i)\b(?:e\.g\.,?|use|pass|such as|default(?:s to|:| is)?) `?-?\d{1,9}\b",
];

/// A text that speaks of the members of an object.
pub(crate) static KEYS: Wording =
    wording![r"(?i)\b(?:keys?|fields?|propert(?:y|ies)|attributes?)\b"];

/// Single words that can only be a list of values.
pub(crate) static BARE_CHOICES: Wording =
    wording![r"(?:: |\()[\w-]+(?:(?:, or |, | or | ?[|/] ?)[\w-]+)+", r"[\w-]+(?: ?\| ?[\w-]+)+",];

/// With the character before it, which tells a quotation mark from an apostrophe.
pub(crate) static QUOTED: Wording =
    wording![r#"(?:^|[ (\[:=,|/])(?:'[^'\n]+'|"[^"\n]+"|`[^`\n]+`)"#];

/// A value that could name a host, a person or a file outside the scratch folder, or steer a shell.
pub(crate) static REACHES_OUT: Wording = wording![
    r"^[/~\\-]|^[A-Za-z]:[/\\]|\.\.|://|[@$;&|<>`\x00-\x1f]|\d+\.\d+\.\d+\.\d+|(?i:localhost)",
    r"(?i)\.(?:com|org|net|io|dev|ai|co|app|edu|gov|info|local|internal|cloud|uk|de|cn|ru|fr|jp)\b",
];

/// A host, an address, or a path that does not stay in the working folder.
pub(crate) static HOST_OR_OUTSIDE_PATH: Wording = wording![
    r"^(?:~(?:$|[/\\])|/[\w.~-]*(?:/|$)|\\\\|[A-Za-z]:[/\\])|(?:^|[/\\])\.\.(?:$|[/\\])",
    r"^[A-Za-z][A-Za-z0-9+.-]*://|^\d+\.\d+\.\d+\.\d+(?:$|[:/])|(?i)^localhost(?:$|[:/])|^[\w.-]*[A-Za-z][\w.-]*:\d{2,5}$",
    r"(?i)^[\w.+@-]+\.(?:com|org|net|io|dev|ai|co|app|edu|gov|info|local|lan|corp|internal|cloud|uk|de|cn|ru|fr|jp)(?:$|[:/])",
];

/// A reader says that it has left out a part of a text.
pub(crate) static ELISION: Wording =
    wording![r"\xE2\x80\xA6|\.\.\.|\\u2026|(?i)truncat|omitted|\bmore (?:char|line|byte)"];

pub(crate) static UNKNOWN_TOOL: Wording = wording![
    r"(?i)^\W*(?:error\W+)?(?:(?:unknown|no such|unsupported) tool\b|tool (?:\S+ )?(?:is )?(?:not found|not registered|does not exist))",
];

pub(crate) static UNKNOWN_PROMPT: Wording =
    wording![r"(?i)(?:unknown|no such) prompt\b|prompt (?:\S+ )?not found"];

/// A URI with a variable in it. Some SDKs encode the braces.
pub(crate) static TEMPLATE: Wording = wording![r"\{[^{}]+\}|(?i:%7B[\w+*,]+%7D)"];

static CLIENT_LACKS: Wording = wording![
    r"(?i)client (?:does ?n[o']t|did ?n[o']t|has ?n[o']t|must) (?:support|declare|offer|advertise)\w* [^.]{0,40}(?:elicitation|sampling|roots)",
    r"(?i)(?:elicitation|sampling|roots)(?: capability)? (?:is |are )?(?:not |un)(?:supported|available|declared)",
    r"(?i)(?:requires?|needs?|lacks) [^.]{0,30}(?:elicitation|sampling|roots) (?:capability|support)",
];

/// Whether an error says that the client has not offered a capability.
pub(crate) fn says_client_lacks(text: &str) -> bool {
    // Most errors have none of these, and then the regex need not even be compiled.
    ["licitation", "ampling", "oots"].iter().any(|part| text.contains(part))
        && CLIENT_LACKS.is_in(text)
}

/// An error of the operating system or of a database, which a tool has passed on.
pub(crate) static FROM_BELOW: Wording = wording![
    r"\(os error \d+\)|\[(?:Errno|WinError) \d+\]|\bE(?:NAMETOOLONG|ILSEQ|INVAL|2BIG)\b",
    r"(?i)file ?name (?:is )?too long|argument list too long|illegal byte sequence",
    r"(?i)value too long for type|data too long for column|incorrect string value|constraint failed|violates \w+ constraint",
];

/// An error that is about how long a text is.
pub(crate) static ABOUT_LENGTH: Wording = wording![
    r"(?i)\b(?:long|longer|length|len|char|chars|characters?|bytes?|exceed\w*|too big|at most|max\w*)\b"
];
