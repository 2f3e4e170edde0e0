//! The messages of a server, as the official clients read them: TypeScript 1.32 and 2.6, Python 1.30 and 2.4.

use super::Sdks;
use super::shape::Shape::{
    self, AbsoluteUri, Any, Base64, Closed, Count, Flag, Integer, List, Map, Number, Object, OneOf,
    OneOrList, Opaque, OutputSchema, PropertySchema, Share, Tagged, Text, Timestamp, Unless,
};
use super::shape::{Field, optional, required, variant};

const TYPESCRIPT: Sdks = Sdks::TYPESCRIPT;
const LEGACY: Sdks = Sdks::LEGACY;
const MODERN: Sdks = Sdks::MODERN;
const NOT_PYTHON_1: Sdks = Sdks::ALL.but(Sdks::PYTHON_1);
const MODERN_PYTHON: Sdks = Sdks::PYTHON.and(MODERN);

// The envelope.

const JSONRPC: Field = required("jsonrpc", OneOf(&["2.0"]));
pub(super) const RESULT_RESPONSE: Shape =
    Closed(&[JSONRPC, required("id", Any), required("result", OBJECT)]);
pub(super) const ERROR_RESPONSE: Shape = Closed(&[
    JSONRPC,
    required("id", Any),
    required("error", Object(&[&[required("code", Integer), required("message", Text)]])),
]);

// What several messages share.

const OBJECT: Shape = Object(&[]);
const META: &[Field] = &[optional("_meta", OBJECT)];
const ROLE: Shape = OneOf(&["user", "assistant"]);
const ICON: Shape = Object(&[&[
    required("src", Text),
    optional("mimeType", Text),
    optional("sizes", List(&Text)),
    optional("theme", OneOf(&["light", "dark"])).read_by(NOT_PYTHON_1),
]]);
const NAMED: &[Field] =
    &[required("name", Text), optional("title", Text), optional("icons", List(&ICON))];
const DESCRIBED: &[Field] = &[optional("description", Text)];
const ANNOTATED: &[Field] = &[optional(
    "annotations",
    Object(&[&[
        optional("audience", List(&ROLE)),
        optional("priority", Share),
        optional("lastModified", Timestamp).read_by(TYPESCRIPT),
        optional("lastModified", Text).read_by(Sdks::PYTHON_2),
    ]]),
)];
const ADDRESSED: &[Field] = &[
    required("uri", Text),
    required("uri", AbsoluteUri).read_by(Sdks::PYTHON_1),
    optional("mimeType", Text),
];
const FINISHED: &[Field] =
    &[optional("_meta", OBJECT), required("resultType", OneOf(&["complete"])).read_by(MODERN)];
const CACHED: &[Field] = &[
    required("ttlMs", Count).read_by(MODERN),
    required("cacheScope", OneOf(&["public", "private"])).read_by(MODERN),
];
const PAGED: &[Field] = &[optional("nextCursor", Text)];

// The handshake.

const LIST_CHANGED: &[Field] = &[optional("listChanged", Flag)];
const CAPABILITIES: Field = required(
    "capabilities",
    Object(&[&[
        // Without it, TypeScript 2 does not ask for the tools.
        optional("tools", Object(&[LIST_CHANGED])).needed_by(Sdks::TYPESCRIPT_2),
        optional("prompts", Object(&[LIST_CHANGED])),
        optional("resources", Object(&[LIST_CHANGED, &[optional("subscribe", Flag)]])),
        optional("logging", Opaque),
        optional("completions", Opaque),
        optional("experimental", Map(&Opaque)),
        optional("extensions", Map(&Opaque)).read_by(NOT_PYTHON_1),
        optional("tasks", OBJECT).read_by(LEGACY),
    ]]),
);
const SERVER_INFO: Shape = Object(&[
    NAMED,
    &[
        required("version", Text),
        optional("websiteUrl", Text),
        optional("description", Text).read_by(NOT_PYTHON_1),
    ],
]);
const INITIALIZE: Shape = Object(&[
    META,
    &[
        required("protocolVersion", Text),
        CAPABILITIES,
        required("serverInfo", SERVER_INFO),
        optional("instructions", Text),
    ],
]);
/// Clients are lenient here, as they do not know the era yet.
const DISCOVER: Shape = Object(&[
    META,
    &[
        required("supportedVersions", List(&Text)),
        CAPABILITIES,
        optional("instructions", Text),
        required("resultType", Text).read_by(MODERN_PYTHON).needed_by(Sdks::NONE),
        required("ttlMs", Count).read_by(MODERN_PYTHON).needed_by(Sdks::NONE),
        required("cacheScope", OneOf(&["public", "private"]))
            .read_by(MODERN_PYTHON)
            .needed_by(Sdks::NONE),
    ],
]);

// The lists.

const OBJECT_ROOT: Field = required("type", OneOf(&["object"])).read_by(NOT_PYTHON_1);
const SCHEMA_ROOT: &[Field] = &[
    optional("properties", Map(&PropertySchema)).read_by(NOT_PYTHON_1.and(LEGACY)),
    optional("required", List(&Text)).read_by(NOT_PYTHON_1.and(LEGACY)),
    optional("$schema", Text).read_by(MODERN.or(Sdks::PYTHON_2)),
];
const HINTS: Shape = Object(&[&[
    optional("title", Text),
    optional("readOnlyHint", Flag),
    optional("destructiveHint", Flag),
    optional("idempotentHint", Flag),
    optional("openWorldHint", Flag),
]]);
const EXECUTION: Shape =
    Object(&[&[optional("taskSupport", OneOf(&["required", "optional", "forbidden"]))]]);
pub(super) const TOOL: Shape = Object(&[
    NAMED,
    DESCRIBED,
    META,
    &[
        required("inputSchema", Object(&[&[OBJECT_ROOT], SCHEMA_ROOT])),
        optional(
            "outputSchema",
            Object(&[&[OBJECT_ROOT.read_by(NOT_PYTHON_1.and(LEGACY))], SCHEMA_ROOT]),
        ),
        optional("outputSchema", OutputSchema),
        optional("annotations", HINTS),
        optional("execution", EXECUTION).read_by(LEGACY.or(Sdks::PYTHON)),
    ],
]);
const PROMPT_ARGUMENT: Shape = Object(&[
    DESCRIBED,
    &[
        required("name", Text),
        optional("title", Text).read_by(Sdks::PYTHON_2),
        optional("required", Flag),
    ],
]);
const PROMPT: Shape =
    Object(&[NAMED, DESCRIBED, META, &[optional("arguments", List(&PROMPT_ARGUMENT))]]);
const RESOURCE: Shape = Object(&[
    NAMED,
    DESCRIBED,
    ADDRESSED,
    ANNOTATED,
    META,
    &[optional("size", Number), optional("size", Integer).read_by(Sdks::PYTHON)],
]);
const TEMPLATE: Shape = Object(&[
    NAMED,
    DESCRIBED,
    ANNOTATED,
    META,
    &[required("uriTemplate", Text), optional("mimeType", Text)],
]);

// Content.

const CONTENTS: Shape = Unless(
    &Object(&[ADDRESSED, META, &[required("blob", Base64)]]),
    "text",
    &Object(&[ADDRESSED, META, &[required("text", Text)]]),
);
const TEXT: Shape = Object(&[&[required("text", Text)], ANNOTATED, META]);
const MEDIA: Shape =
    Object(&[&[required("data", Base64), required("mimeType", Text)], ANNOTATED, META]);
const BLOCK: Shape = Tagged(&[
    variant("text", TEXT),
    variant("image", MEDIA),
    variant("audio", MEDIA).since("2025-03-26"),
    variant("resource", Object(&[&[required("resource", CONTENTS)], ANNOTATED, META])),
    variant("resource_link", RESOURCE).since("2025-06-18"),
]);
const TOOL_RESULT: Shape = Object(&[
    FINISHED,
    &[
        required("content", List(&BLOCK)).needed_by(Sdks::PYTHON.or(MODERN)),
        optional("structuredContent", OBJECT).read_by(LEGACY),
        optional("isError", Flag).null_refused_by(Sdks::ALL),
    ],
]);
const PROMPT_MESSAGE: Shape = Object(&[&[required("role", ROLE), required("content", BLOCK)]]);
pub(super) const INPUT_REQUIRED: Shape =
    Object(&[META, &[optional("inputRequests", Map(&OBJECT)), optional("requestState", Text)]]);

pub(super) fn result_of(method: &str) -> &'static Shape {
    macro_rules! page {
        ($key:literal, $entry:expr) => {
            &const { Object(&[FINISHED, CACHED, PAGED, const { &[required($key, List(&$entry))] }]) }
        };
    }
    const READ: Shape = Object(&[FINISHED, CACHED, &[required("contents", List(&CONTENTS))]]);
    const GIVEN_PROMPT: Shape =
        Object(&[FINISHED, DESCRIBED, &[required("messages", List(&PROMPT_MESSAGE))]]);
    const COMPLETION: Shape = Object(&[
        FINISHED,
        &[required(
            "completion",
            Object(&[&[
                required("values", List(&Text)),
                optional("total", Integer),
                optional("hasMore", Flag),
            ]]),
        )],
    ]);
    const EMPTY: Shape = Closed(META);
    match method {
        "initialize" => &INITIALIZE,
        "server/discover" => &DISCOVER,
        "tools/list" => page!("tools", TOOL),
        "prompts/list" => page!("prompts", PROMPT),
        "resources/list" => page!("resources", RESOURCE),
        "resources/templates/list" => page!("resourceTemplates", TEMPLATE),
        "tools/call" => &TOOL_RESULT,
        "prompts/get" => &GIVEN_PROMPT,
        "resources/read" => &READ,
        "completion/complete" => &COMPLETION,
        "ping" | "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe" => &EMPTY,
        _ => &Any,
    }
}

// What a server asks of a client, or tells it.

const LABELLED: &[Field] = &[optional("title", Text), optional("description", Text)];
const FREE_TEXT_FIELD: Shape = Object(&[
    LABELLED,
    &[
        optional("default", Text),
        optional("minLength", Number),
        optional("maxLength", Number),
        optional("format", OneOf(&["email", "uri", "date", "date-time"])),
    ],
]);
const CHOICE_FIELD: Shape =
    Object(&[LABELLED, &[required("enum", List(&Text)), optional("default", Text)]]);
const NUMBER_FIELD: Shape = Object(&[
    LABELLED,
    &[optional("default", Number), optional("minimum", Number), optional("maximum", Number)],
]);
const TITLED_CHOICE: Shape = Object(&[&[required("const", Text), required("title", Text)]]);
const CHOICES: Shape = Unless(
    &Object(&[&[required("type", OneOf(&["string"])), required("enum", List(&Text))]]),
    "anyOf",
    &Object(&[&[required("anyOf", List(&TITLED_CHOICE))]]),
);
const FORM_FIELD: Shape = Tagged(&[
    variant("string", Unless(&FREE_TEXT_FIELD, "enum", &CHOICE_FIELD)),
    variant("number", NUMBER_FIELD),
    variant("integer", NUMBER_FIELD),
    variant("boolean", Object(&[LABELLED, &[optional("default", Flag)]])),
    variant(
        "array",
        Object(&[LABELLED, &[required("items", CHOICES), optional("default", List(&Text))]]),
    ),
]);
const FORM: Shape = Object(&[&[
    required("type", OneOf(&["object"])).read_by(TYPESCRIPT),
    required("properties", Map(&FORM_FIELD)).read_by(TYPESCRIPT),
    optional("required", List(&Text)).read_by(TYPESCRIPT),
]]);
const ELICITATION: Shape = Unless(
    &Object(&[&[required("message", Text), required("requestedSchema", FORM)]]),
    "url",
    &Object(&[&[required("message", Text), required("url", Text)]]),
);
const SAMPLING_BLOCK: Shape = Tagged(&[
    variant("text", TEXT),
    variant("image", MEDIA),
    variant("audio", MEDIA),
    variant("tool_use", OBJECT),
    variant("tool_result", OBJECT),
]);
const SAMPLING_MESSAGE: Shape =
    Object(&[&[required("role", ROLE), required("content", OneOrList(&SAMPLING_BLOCK))]]);
const MODEL_PREFERENCES: Shape = Object(&[&[
    optional("hints", List(&Object(&[&[optional("name", Text)]]))),
    optional("costPriority", Share),
    optional("speedPriority", Share),
    optional("intelligencePriority", Share),
]]);
const SAMPLING: Shape = Object(&[&[
    required("messages", List(&SAMPLING_MESSAGE)),
    required("maxTokens", Integer),
    optional("systemPrompt", Text),
    optional("temperature", Number),
    optional("includeContext", OneOf(&["none", "thisServer", "allServers"])),
    optional("stopSequences", List(&Text)),
    optional("modelPreferences", MODEL_PREFERENCES),
    optional("metadata", Opaque),
]]);
const PROGRESS: Shape = Object(&[&[
    required("progressToken", Any),
    required("progress", Number),
    optional("total", Number),
    optional("message", Text),
]]);
const LEVELS: &[&str] =
    &["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];
const LOG_MESSAGE: Shape = Object(&[&[required("level", OneOf(LEVELS)), optional("logger", Text)]]);

pub(super) fn params_of(method: &str) -> Option<&'static Shape> {
    match method {
        "elicitation/create" => Some(&ELICITATION),
        "sampling/createMessage" => Some(&SAMPLING),
        "notifications/progress" => Some(&PROGRESS),
        "notifications/message" => Some(&LOG_MESSAGE),
        _ => None,
    }
}
