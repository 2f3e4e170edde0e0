//! Why the replies prove nothing.

use super::Description;
use super::server::CORRECT_SCHEMA;
use crate::outcome::Doubt;
use crate::report::advice::{Advice, PROTOCOL, plain};

const KNOWN_GOOD: Advice = plain(
    "Valid calls fail too, so the error proves nothing. Run `learn`, or in a verdict.toml give the tool \
     known-good `arguments`, or class its errors with `business-errors` and `rejections`.",
);

pub(super) fn describe(doubt: &Doubt) -> Description {
    match doubt {
        Doubt::NotTheTool => {
            Description::new("not-the-tool", "the protocol answered, not the tool", PROTOCOL)
        }
        Doubt::Transient(error) if error.is_rate_limit => Description::new(
            "rate-limit",
            "the call met a rate limit, which outlasted the retries",
            plain(
                "Set `rate-limit` in a verdict.toml to the calls per second that the server takes.",
            ),
        ),
        Doubt::Transient(_) => Description::new(
            "outage",
            "the call met an outage, which outlasted the retries",
            plain(
                "Something that the server needs did not answer. Start it, or a stand-in for it.",
            ),
        ),
        Doubt::Unrepeatable => Description::new(
            "unrepeatable",
            "the call got an error, but not the same one each time",
            plain(
                "The same call got different replies. Run the server on data and backends that keep still.",
            ),
        ),
        Doubt::ControlFails => Description::new(
            "control-fails",
            "the call got an error, and a valid control call fails too",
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
        Doubt::SlowOnExtreme => Description::new(
            "slow-on-extreme",
            "a call with an extreme value got no reply in time",
            plain("Give the property a bound in the schema, and enforce it."),
        ),
        Doubt::SilentOnMalformed => Description::new(
            "silent-on-malformed",
            "a call whose `arguments` is no object got no reply",
            plain("Answer a request that cannot be read with the error -32602."),
        ),
    }
}
