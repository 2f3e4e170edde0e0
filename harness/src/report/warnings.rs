//! Warnings in words.

use mcp_verdict_core::text::{count, excerpt};

use super::advice::{Advice, SET_FLAG, plain};
use super::causes::behaviour::LOCK;
use super::{Renderer, Report, departures};
use crate::outcome::{Sign, Warning};
use crate::secrets;
use crate::session::Quirk;

const UNADVERTISED_RULE: Advice = plain(
    "Put the rule into the tool's schema. If it cannot go there, move the tool's `unadvertised` line from \
     verdict.learned.toml to verdict.toml. If the server no longer has it, learn again.",
);

pub(super) struct ShownWarning {
    pub(super) name: &'static str,
    pub(super) tool: Option<String>,
    pub(super) message: String,
    pub(super) advice: Option<Advice>,
}

impl Report {
    pub(super) fn warnings(&self) -> Vec<ShownWarning> {
        let show = |warning: &Warning| ShownWarning {
            name: warning.name(),
            tool: warning.tool().map(str::to_owned),
            message: self.renderer.warning(warning),
            advice: match warning {
                Warning::ErrorWithoutFlag { .. } => Some(SET_FLAG),
                Warning::UnadvertisedRule { .. } => Some(UNADVERTISED_RULE),
                Warning::Behaviour { sign, .. } => Some(advice_for(sign)),
                Warning::Departure(departure) => departures::advice(departure),
                _ => None,
            },
        };
        self.results.warnings.iter().map(show).collect()
    }
}

impl Renderer {
    pub(crate) fn warning(&self, warning: &Warning) -> String {
        match warning {
            Warning::ErrorWithoutFlag { calls, reply, .. } => {
                let (calls, reply) = (count(*calls, "valid call"), self.quote(&reply.text));
                format!("{calls} got an error without `isError`, such as {reply}")
            }
            Warning::DefaultNotApplied { argument, .. } => {
                format!("the answer changes when `{}` is sent with its own default", excerpt(argument, 100))
            }
            Warning::UnadvertisedRule { rules, .. } => {
                format!("calls work only with {}, which the schema does not say", secrets::excerpt(rules, 200))
            }
            Warning::UnstableToolOrder => {
                "`tools/list` has another order after a restart, which spoils clients' prompt caches; sort it".to_owned()
            }
            Warning::UnrepeatableBreakdown { error, .. } => {
                format!("once, and for no test's own call, {}", self.no_reply(error))
            }
            Warning::UnknownReference { place, reference } => {
                let (place, reference) = (excerpt(place, 100), secrets::excerpt(reference, 100));
                format!("in {place}: `{reference}` names no step, and is sent as text")
            }
            Warning::UnmatchedStep { step, reply } => {
                format!("in [steps.{}]: `match` finds nothing in {}", excerpt(step, 100), self.quote(&reply.text))
            }
            Warning::ResentCall { calls, after, .. } => {
                let (calls, after) = (count(*calls, "call"), self.server_text(after, 100));
                format!("sent {calls} again that the server may have run already, after {after}")
            }
            Warning::Behaviour { sign, .. } => self.server_text(&sign_text(sign), 400),
            Warning::Quirk(Quirk::AnswersNotification) => "the server answers a notification, which JSON-RPC forbids".to_owned(),
            Warning::Quirk(Quirk::LoneSurrogate { .. }) => {
                "a reply has half of a surrogate pair, which clients in Rust refuse; cut text between characters".to_owned()
            }
            Warning::Departure(departure) => departures::text(departure),
            Warning::Quirk(Quirk::OffSpec { flaw, .. }) => self.flaw(flaw),
            Warning::Quirk(Quirk::ProgressDoesNotRise { .. }) => "`progress` does not rise with each notification".to_owned(),
            Warning::Quirk(Quirk::ProgressAfterReply) => "progress is reported for a call that has been answered".to_owned(),
            Warning::Quirk(Quirk::RequestInModernEra) => {
                "the server sends a request, which clients of protocol 2026-07-28 never answer; return `input_required`".to_owned()
            }
            Warning::Quirk(Quirk::UnusableTool(error)) => self.server_text(&error.to_string(), 200),
        }
    }
}

fn sign_text(sign: &Sign) -> String {
    let named = |place: &str| format!("`{}`", place.trim_start_matches('/'));
    match sign {
        Sign::UnknownIdAccepted { place } => {
            format!("a {} that was never made gets the same success as a real one", named(place))
        }
        Sign::QueryIgnored { place } => {
            format!("a record is found for a {} that it does not have", named(place))
        }
        Sign::FlagValueIgnored { place } => format!(
            "{} = false gets the answer of true, and not that of leaving it out",
            named(place)
        ),
        Sign::FormatIgnored { place } => {
            format!("every choice of {} gets the same answer", named(place))
        }
        Sign::NeverShown { place, reader } => format!(
            "`{reader}` shows the other texts of a record, and no reader shows {}",
            named(place)
        ),
        Sign::FieldDropped { place } => {
            format!("an update that leaves out {} erases it", named(place))
        }
        Sign::ReadOnlyStores { place, reader } => format!(
            "it is marked read-only, but `{reader}` then shows what {} was given",
            named(place)
        ),
        Sign::ReadOnlyCounts { line } => format!(
            "it is marked read-only, but a count in its answer goes up with each call: {line}"
        ),
        Sign::NotIdempotent { reader } => {
            format!("it is marked idempotent, but a second call changes what `{reader}` shows")
        }
        Sign::CutShort { place } => format!(
            "a text in {} is taken, and no reader shows its end or says that it is cut",
            named(place)
        ),
        Sign::LostOnce => {
            "in one round of five, calls in parallel were acknowledged and then lost".to_owned()
        }
    }
}

fn advice_for(sign: &Sign) -> Advice {
    plain(match sign {
        Sign::UnknownIdAccepted { .. } => {
            "Answer with an error, or say that nothing matched. Otherwise a model believes that it worked."
        }
        Sign::QueryIgnored { .. }
        | Sign::FlagValueIgnored { .. }
        | Sign::FormatIgnored { .. }
        | Sign::NeverShown { .. } => {
            "Use the argument's value, or take the argument out of the schema."
        }
        Sign::FieldDropped { .. } => {
            "Keep the fields that an update does not name, or say in the description that it replaces all."
        }
        Sign::ReadOnlyStores { .. } | Sign::ReadOnlyCounts { .. } | Sign::NotIdempotent { .. } => {
            "Correct the hint. Clients skip confirmations and repeat calls on its word."
        }
        Sign::CutShort { .. } => {
            "Store all of the text, or refuse what does not fit and advertise the limit."
        }
        Sign::LostOnce => return LOCK,
    })
}
