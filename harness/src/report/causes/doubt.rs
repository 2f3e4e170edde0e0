//! Why the replies prove nothing.

use super::Description;
use super::server::CORRECT_SCHEMA;
use crate::outcome::Doubt;
use crate::reply::Resend;
use crate::report::advice::{Advice, PROTOCOL, plain};
use crate::report::seal;
use crate::seal::Refusal;
use crate::session::Unmet;

const KNOWN_GOOD: Advice = plain(
    "Valid calls fail too, so the error proves nothing. Run `{learn}`, or in a verdict.toml give the tool \
     known-good `arguments`, or class its errors with `business-errors` and `rejections`.",
);

const AFTER_LEARNING: Advice = plain(
    "Valid calls fail too, so the error proves nothing, and `learn` found no call that works. In a verdict.toml, \
     give the tool known-good `arguments`, or class its errors with `business-errors` and `rejections`.",
);

/// `learn` has been run, so it is no longer the thing to try.
pub(super) fn after_learning(advice: Advice) -> Advice {
    if advice == KNOWN_GOOD { AFTER_LEARNING } else { advice }
}

pub(super) fn describe(doubt: &Doubt) -> Description {
    match doubt {
        Doubt::NotTheTool => {
            Description::new("not-the-tool", "the protocol answered, not the tool", PROTOCOL)
        }
        Doubt::Transient(error) if !error.refused.is_empty() => Description::new(
            if error.refused.iter().all(Refusal::is_write) { "write-refused" } else { "sealed" },
            seal::headline(&error.refused),
            seal::advice(&error.refused),
        ),
        Doubt::Transient(error) if error.is_rate_limit => Description::new(
            "rate-limit",
            "the call met a rate limit, which outlasted the retries",
            plain(
                "Set `rate-limit` in a verdict.toml to the calls per second that the server takes.",
            ),
        ),
        Doubt::Transient(error) if error.resend == Resend::Forbidden => Description::new(
            "not-resent",
            "the reply was lost, and the call was not sent again, since the server may have run it",
            plain(
                "The reply was lost on the way, so the call may have run. It is sent again only to a tool that \
                 is marked read-only or idempotent, or where all data is scratch.",
            ),
        ),
        Doubt::Transient(_) => Description::new(
            "outage",
            "the call met an outage, which outlasted the retries",
            plain("Something that the server needs did not answer. Start it, or a mock of it."),
        ),
        Doubt::Unrepeatable => Description::new(
            "unrepeatable",
            "the call got an error, but not the same one each time",
            plain(
                "The same call got different replies. Run the server on data and backends that keep still.",
            ),
        ),
        Doubt::AboutData => Description::new(
            "about-data",
            "the call got \"not found\" or \"already exists\", which does not show that the rule is enforced",
            plain(
                "A server that checks nothing gives the same answer. Check the arguments before looking \
                 them up. If this is your way of refusing, add its wording to `rejections` in a verdict.toml.",
            ),
        ),
        Doubt::NotAboutTheChange => Description::new(
            "not-about-the-change",
            "the call got an error that seems to be about the server's state, or about a made-up value",
            plain(
                "If the error is right for this call, add it to `business-errors` in a verdict.toml, or give \
                 the tool `arguments` with which the call works.",
            ),
        ),
        Doubt::ControlFails => Description::new(
            "control-fails",
            "the call got an error, and a valid call fails too",
            KNOWN_GOOD,
        ),
        Doubt::SameError => Description::new(
            "same-error",
            "the call got an error, but a valid call gets the same one",
            KNOWN_GOOD,
        ),
        Doubt::ValidCallFails { test } => Description::new(
            "valid-call-fails",
            format!("its valid call fails too; see {test}"),
            None,
        ),
        Doubt::UnclearCrash => {
            let headline = "the tool may have crashed, but a valid call gets no success either";
            Description::new("unclear-crash", headline, KNOWN_GOOD)
        }
        Doubt::CrashOrBinding => Description::new(
            "crash-or-binding",
            "the SDK's error is the same for a crash and for arguments that it cannot bind",
            plain("Check the arguments first, and refuse them with a message of your own."),
        ),
        Doubt::InvalidOutputSchema(error) => Description::new(
            "invalid-output-schema",
            format!("the `outputSchema` is invalid {error}"),
            CORRECT_SCHEMA,
        ),
        Doubt::ResultTooLarge => {
            let headline =
                "checking the result against its `outputSchema` is past the limit on work";
            Description::new("result-too-large", headline, None)
        }
        Doubt::NotShown => Description::new(
            "not-shown",
            "even plain text, in calls one after another, is not stored and read back",
            plain(
                "If the tool's cases pass, run `learn` again, on data that a listing shows in full.",
            ),
        ),
        Doubt::NoParallelCalls => Description::new(
            "no-parallel-calls",
            "calls in parallel were refused, or got no reply in time",
            None,
        ),
        Doubt::SlowOnExtreme => Description::new(
            "slow-on-extreme",
            "a call with an extreme value got no reply in time",
            plain("Give the property a bound in the schema, and enforce it."),
        ),
        Doubt::SilentOnVersion(version) => Description::new(
            "silent-on-version",
            format!(
                "a client that asks for protocol {version} got no answer in three times the server's usual start"
            ),
            plain("Answer `initialize` with the newest version that the server speaks."),
        ),
        Doubt::Unmet(Unmet::NotOffered(Some(capability))) => Description::new(
            "capability-not-offered",
            format!("the server needs the client's `{}`", capability.name()),
            plain("Add it to `capabilities` in a verdict.toml."),
        ),
        Doubt::Unmet(Unmet::NotOffered(None)) => Description::new(
            "capability-not-offered",
            "the server asks the client for something that no test can give, such as a visit to a web page",
            plain(
                "Give the tool `arguments` with which it does not ask, or set `run = false` for it.",
            ),
        ),
        Doubt::Unmet(Unmet::Declined) => Description::new(
            "form-declined",
            "the tool asked the user, and the tests declined",
            plain(
                "If all data is scratch, set `run-destructive = true`. The tests then fill in forms, with the values of [answers].",
            ),
        ),
    }
}
