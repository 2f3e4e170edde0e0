//! The rulings on a case that are no proof.

use mcp_verdict_fuzzer::Case;

use crate::verdict::{Cause, Finding};
use crate::words::{Advice, SET_FLAG};

const KNOWN_GOOD: Advice = Advice::until_learned(
    "Valid calls fail too, so the error proves nothing. Run `{learn}`, or in a verdict.toml give the tool \
     known-good `arguments`, or class its errors with `business-errors` and `rejections`.",
    "The valid call that it is compared with fails too, so the error proves nothing. In a verdict.toml, \
     give the tool known-good `arguments`, or class its errors with `business-errors` and `rejections`.",
);

pub(crate) const ACCEPTED_INVALID: Cause =
    Cause::failure("accepted-invalid", "the server accepted a call that breaks its schema", "");
pub(crate) const ACCEPTED_THEN_FAILED: Cause = Cause::failure(
    "accepted-then-failed",
    "the server accepted a call that breaks its schema, and then met another error",
    "",
);
pub(crate) const REFUSED_WITHOUT_FLAG: Cause = Cause::failure(
    "refused-without-flag",
    "a call that breaks its schema got an error, but without `isError`",
    "",
)
.advising(SET_FLAG);
pub(crate) const INTERNAL_ERROR: Cause = Cause::failure(
    "internal-error",
    "the server met an internal error instead of refusing the call",
    "Code -32603 says that the server failed. Check the arguments first and answer with `isError` or \
     -32602. If this is your way of refusing, add its wording to `rejections` in a verdict.toml.",
)
.of_own_error();
pub(crate) const REFUSED_VALID: Cause = Cause::failure(
    "refused-valid",
    "the server refused a call that its schema allows",
    "The schema allows this call. Take it, or put the rule that the server applies into the schema.",
)
.quoting();
pub(crate) const ONLY_THIS_FAILS: Cause = Cause::failure(
    "only-this-fails",
    "the server refused a valid call, in words of its own",
    "Take the call, or put the rule that the server applies into the schema. If the error is about the data \
     and not the arguments, add it to `business-errors` in a verdict.toml.",
)
.of_own_error();

pub(crate) const UNREPEATABLE: Cause = Cause::doubt(
    "unrepeatable",
    "the call got an error, but not the same one each time",
    "The same call got different replies. Run the server on data and backends that keep still.",
)
.of_own_error();
pub(crate) const ABOUT_DATA: Cause = Cause::doubt(
    "about-data",
    "the call got \"not found\" or \"already exists\", which does not show that the rule is enforced",
    "A server that checks nothing gives the same answer. Check the arguments before looking \
     them up. If this is your way of refusing, add its wording to `rejections` in a verdict.toml.",
)
.quoting();
pub(crate) const NOT_ABOUT_THE_CHANGE: Cause = Cause::doubt(
    "not-about-the-change",
    "the call got an error that seems to be about the server's state, or about a made-up value",
    "If the error is right for this call, add it to `business-errors` in a verdict.toml, or give \
     the tool `arguments` with which the call works.",
)
.of_own_error();
pub(crate) const CONTROL_FAILS: Cause = no_valid_call("control-fails");
pub(crate) const SAME_ERROR: Cause = no_valid_call("same-error");
pub(crate) const UNCLEAR_CRASH: Cause = no_valid_call("unclear-crash");
pub(crate) const CRASH_OR_BINDING: Cause = Cause::doubt(
    "crash-or-binding",
    "the SDK's error is the same for a crash and for arguments that it cannot bind",
    "Check the arguments first, and refuse them with a message of your own.",
);
pub(crate) const VALID_CALL_FAILS: Cause = Cause::doubt("valid-call-fails", "", "");

const fn no_valid_call(name: &'static str) -> Cause {
    let cause =
        Cause::doubt(name, "the call got an error, and a valid call gets no success either", "");
    cause.advising(KNOWN_GOOD).of_own_error()
}

/// The valid call goes wrong in the same way, and `test` fails for that.
pub(crate) fn valid_call_fails(test: &Case) -> Finding {
    VALID_CALL_FAILS.saying(format!("its valid call fails too; see {}", test.name))
}
