//! Whether a failure comes down to one of the habits that `tolerate` lets pass.

use mcp_verdict_core::json;
use mcp_verdict_core::settings::habits::Habit;
use mcp_verdict_fuzzer::{Case, Kind};
use serde_json::Value;

use super::passed_on::PASSED_ON;
use crate::driver::{Driver, Template};
use crate::exchange::Label;
use crate::judge::causes::{
    ABOUT_DATA, ACCEPTED_INVALID, ACCEPTED_THEN_FAILED, ONLY_THIS_FAILS, REFUSED_VALID,
};
use crate::suite::Tool;
use crate::verdict::Finding;

/// A character of several bytes that is one UTF-16 unit.
const ONE_UNIT: &str = "界";

pub(super) fn behind(
    finding: &Finding,
    driver: &mut Driver,
    tool: &Tool,
    case: &Case,
) -> Option<Habit> {
    let is_accepted = finding.is(&[ACCEPTED_INVALID, ACCEPTED_THEN_FAILED, ABOUT_DATA, PASSED_ON]);
    let is_refused = finding.is(&[REFUSED_VALID, ONLY_THIS_FAILS]);
    match case.kind {
        Kind::NullValue if is_accepted && is_valid_without_nulls(tool, case) => {
            Some(Habit::NullAsAbsent)
        }
        Kind::ExtraField if is_refused => Some(Habit::UnknownArgumentsRefused),
        Kind::ValidUnicode if is_refused && counts_utf16_units(driver, tool, case) => {
            Some(Habit::Utf16Lengths)
        }
        _ => None,
    }
}

fn is_valid_without_nulls(tool: &Tool, case: &Case) -> bool {
    let parse = |call: &str| json::parse(call).ok();
    let base = case
        .controls
        .first()
        .and_then(|index| parse(&tool.plan.controls[*index]))
        .unwrap_or_default();
    case.arguments.as_deref().and_then(parse).is_some_and(|mut call| {
        drop_new_nulls(&mut call, &base);
        tool.allows(&call)
    })
}

fn drop_new_nulls(value: &mut Value, base: &Value) {
    match value {
        Value::Object(members) => {
            members.retain(|name, member| {
                !member.is_null() || base.get(name).is_some_and(Value::is_null)
            });
            members.iter_mut().for_each(|(name, member)| drop_new_nulls(member, &base[name]));
        }
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .for_each(|(index, item)| drop_new_nulls(item, &base[index])),
        _ => {}
    }
}

/// A server that counts bytes refuses the text with one-unit characters too.
fn counts_utf16_units(driver: &mut Driver, tool: &Tool, case: &Case) -> bool {
    let Some(arguments) = &case.arguments else { return false };
    let with_units = |units: usize| {
        arguments.replace(|letter: char| letter.len_utf16() > 1, &ONE_UNIT.repeat(units))
    };
    let is_valid = |call: &str| json::parse(call).is_ok_and(|call| tool.allows(&call));
    let narrow = with_units(1);
    is_valid(&narrow)
        && !is_valid(&with_units(2))
        && driver
            .attempt(tool, Template::Planned(Some(&narrow)), &Label::Control)
            .is_ok_and(|exchange| exchange.reply.is_accepted() || !exchange.requests.is_empty())
}
