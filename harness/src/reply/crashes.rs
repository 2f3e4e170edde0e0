//! How runtimes and database drivers word a programming error, by family.

use super::wordings::{Wording, wording};

/// A runtime's own message for a programming error.
pub(crate) static CRASH: Wording = wording![
    // Python. A `KeyError` is only its key.
    r"^(?:Error executing tool \S+: |Error calling tool '[^']+': )?'[^'\n]+'$",
    r"\b(?:Key|Index|Attribute|ZeroDivision|UnboundLocal|Recursion)Error\b",
    r"object (?:has no attribute|is not (?:subscriptable|callable|iterable|a mapping|reversible)|cannot be interpreted as|does not support item)",
    r"(?:type object|module) '[^']+' has no attribute",
    r"(?:list|tuple|string|assignment|pop) index out of range|pop from empty|indices must be integers",
    r"[Uu]nsupported operand type|bad operand type|not supported between instances of|can only concatenate",
    r"can't multiply sequence|unhashable type|object of type '\w+' has no len|cannot unpack non-",
    r"(?:not enough|too many) values to unpack|maximum recursion depth|not '?NoneType",
    r"cannot access local variable|referenced before assignment|expected string or bytes-like object",
    r"missing \d+ required (?:positional|keyword-only) argument|got an unexpected keyword argument",
    r"(?:^|: )(?:float |integer |complex )?(?:floor )?(?:division|modulo|division or modulo) by zero\s*$",
    r"\w\(\) (?:first |second )?argument (?:\S+ )?must be [^\n]{1,80}, not '?\w+|a bytes-like object is required",
    r"expected str, bytes or os\.PathLike object, not |must be real number, not |the JSON object must be str",
    r"Traceback \(most recent call last\):\s+File [^\n]+\n(?s:.*)\nTypeError: ",
    r"\b(?:Assertion|NotImplemented|StopIteration|Overflow)Error\b|(?:^|: )(?:NameError|ReferenceError): ",
    r"is not JSON serializable|changed size during iteration|generator raised StopIteration|Event loop is closed",
    r"can't (?:compare|subtract) offset-naive and offset-aware|object \w+ can't be used in 'await' expression",
    r"cannot be called from a running event loop|\(\) takes [^\n]{1,40} but \d+ (?:was|were) given|got multiple values for argument",
    r"not (?:all|enough) arguments (?:converted during string formatting|for format string)|argument of type '\w+' is not",
    // JavaScript
    r#"ERR_INVALID_ARG_TYPE|The (?:"[^"]+"|first) (?:argument|property) must be (?:of type|an instance of) .*Received "#,
    r"Cannot (?:read|set) propert(?:y|ies) .*of (?:undefined|null)|Cannot destructure property",
    r"is not (?:a function|iterable|a constructor|async iterable)\b|(?:undefined|null) is not an object",
    r"Cannot convert undefined or null to object|Cannot use 'in' operator|Cannot create property",
    r"Maximum call stack size exceeded|Invalid array length|Reduce of empty array",
    r"Cannot access '\w+' before initialization|Assignment to constant variable|Cannot mix BigInt",
    r"Converting circular structure to JSON|Do not know how to serialize a BigInt|Cannot convert object to primitive value",
    r"Cannot assign to read only property|Invalid string length|Invalid count value|\brequire is not defined in ES module",
    // The JVM and .NET
    r"ConcurrentModificationException|No(?:ClassDefFound|SuchMethod)Error|Collection was modified; enumeration",
    r"(?:NullPointer|ClassCast|IndexOutOfBounds|Arithmetic|NoSuchElement|NegativeArraySize|ArrayStore)Exception|StackOverflowError",
    r#"because (?:the return value of )?".*" is null|cannot be cast to (?:class |non-null type |[a-z]+\.)"#,
    r"[Ii]ndex -?\d+ out of bounds for length|(?:^|: )/ by zero|is missing in the map|lateinit property",
    r"(?:NullReference|KeyNotFound|InvalidCast|DivideByZero|IndexOutOfRange)Exception",
    r"Object reference not set to an instance|Index was (?:outside the bounds|out of range)",
    r"was not present in the dictionary|Attempted to divide by zero|Unable to cast object of type",
    r"Sequence contains no|Nullable object must have a value",
    // Go, and how mcp-go reports a panic
    r"^internal panic:|^panic recovered in |runtime error: (?:invalid memory|index|slice|integer|makeslice|hash)",
    r"nil pointer dereference|interface conversion:|assignment to entry in nil map|index out of range \[",
    r"fatal error: concurrent map|(?:send on|close of) closed channel|reflect: call of ",
    // Ruby, PHP and Rust
    r"undefined method .* for |NoMethodError|can't be coerced into|no implicit conversion of|(?:^|: )divided by 0",
    r"Undefined (?:array key|index|offset)|Call to (?:a member function|undefined)|DivisionByZeroError",
    r"called `\w+::unwrap\(\)`|\bpanicked (?:at|with)\b|task \d+ panicked|index out of bounds: the len",
    r"attempt to (?:divide by zero|\w+ with overflow)|is not a char boundary|\bPoisonError\b|\bBorrow(?:Mut)?Error\b",
    // The drivers of SQLite, PostgreSQL and MySQL, about how they are used
    r"Error binding parameter|SQLite3 can only bind|SQLite objects created in a thread|Cannot operate on a closed (?:database|cursor)",
    r"The database connection is not open|Recursive use of cursors not allowed|can't adapt type|cursor already closed",
    r"current transaction is aborted|another operation is in progress|Commands out of sync|Bind parameters must not contain undefined",
];

/// A crash that could as well be a backend that is down, or an error in code that the tool was given.
pub(crate) static UNCLEAR_CRASH: Wording = wording![
    r"^Error executing tool \S*[^\s:]\s*$",
    r"^Error calling tool '[^']+'\.?\s*$",
    r"^(?:Internal error calling tool \S+|Error while executing tool\.?)\s*$",
    r"(?i)^(?:MCP error -32603: )?internal (?:server )?error\.?\s*$",
    r"(?:^|: )(?:name '\w+'|\w+) is not defined\s*$",
];

pub(crate) static NAME_ERROR: Wording = wording![r"name '\w+' is not defined"];

/// C# says this for a crash, and also when it cannot bind the arguments.
pub(crate) static CRASH_OR_BINDING: Wording =
    wording![r"^An error occurred invoking '[^']+'\.?\s*$"];

/// The JSON parsers of V8, Python, serde and Go, whatever language the server wraps their words in.
pub(crate) static UNPARSED_JSON: Wording = wording![
    r"Unexpected token [^\n]+ (?:is not valid JSON|in JSON at position)|Expecting value: line \d+ column",
    r"expected (?:value|ident) at line \d+ column|looking for beginning of value",
];

/// A database cannot read a statement. That is a fault where the call has only given it text to store.
pub(crate) static BROKEN_STATEMENT: Wording = wording![
    // SQLite
    r#"near "[^\n]*": syntax error|unrecognized token: |incomplete input|Incorrect number of bindings|Too few parameter values"#,
    // PostgreSQL and DuckDB
    r"syntax error at (?:or near|end of input)|unterminated (?:quoted|dollar-quoted) (?:string|identifier)|there is no parameter \$\d",
    // MySQL, SQL Server, Oracle and Neo4j
    r"You have an error in your SQL syntax|Incorrect syntax near|Unclosed quotation mark|ORA-0(?:1756|0917|0933)",
    r"Neo\.ClientError\.Statement\.SyntaxError",
];

/// A full-text index cannot read a query, or a table does not take a row.
pub(crate) static BROKEN_QUERY: Wording = wording![
    r"fts5: syntax error|no such column: |malformed MATCH expression|unterminated string|syntax error in tsquery",
    r"UNIQUE constraint failed|duplicate key value violates|Duplicate entry '",
];
