//! A plan as the static data that `build.rs` generates, and back.
//!
//! A case is one string, its row: compile time follows the number of expressions, and a struct per case
//! takes several times as long.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::{Binding, Case, Plan, ToolPlan, Untested};
use crate::Verdict;

/// What the free text in a row cannot hold. Names and JSON are free of tabs already.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

/// What `mcp-verdict-build` generates.
pub struct Table {
    /// Relative to the package whose `build.rs` planned it.
    pub tools_path: &'static str,
    /// Of the files as the build saw them.
    pub fingerprint: u64,
    /// `None` if they could not be planned.
    pub tools: Option<&'static [ToolRows<'static>]>,
}

/// A [`ToolPlan`] as literals.
#[allow(missing_docs, reason = "the fields are those of `ToolPlan`")]
pub struct ToolRows<'t> {
    pub tool: &'t str,
    pub problem: Option<&'t str>,
    pub cases: &'t [&'t str],
    pub controls: &'t [&'t str],
    pub bound: &'t [BindingRow<'t>],
    /// Schema paths, each with its reason.
    pub untested: &'t [(&'t str, &'t str)],
}

/// The fields of a [`Binding`], in their order.
type BindingRow<'t> = (&'t str, &'t str, &'t str, &'t [&'t str]);

impl Table {
    /// The plan, if the build had one.
    pub fn plan(&self) -> Option<Plan> {
        Some(Plan { plans: self.tools?.iter().map(ToolRows::decode).collect::<Option<_>>()? })
    }
}

impl ToolRows<'_> {
    fn decode(&self) -> Option<ToolPlan> {
        let untested = |&(schema_path, reason): &(&str, &str)| Untested {
            schema_path: schema_path.to_owned(),
            reason: reason.to_owned(),
        };
        let binding = |&(pointer, stand_in, template, except): &BindingRow<'_>| Binding {
            pointer: pointer.to_owned(),
            stand_in: stand_in.to_owned(),
            template: template.to_owned(),
            except: except.iter().map(|&name| name.to_owned()).collect(),
        };
        Some(ToolPlan {
            tool: self.tool.to_owned(),
            problem: self.problem.map(str::to_owned),
            cases: self.cases.iter().map(|row| decode_row(row)).collect::<Option<_>>()?,
            controls: self.controls.iter().map(|&control| control.into()).collect(),
            bound: self.bound.iter().map(binding).collect(),
            untested: self.untested.iter().map(untested).collect(),
        })
    }
}

/// The fields of a case, between tabs. Apart from those, the row is printable.
pub fn encode_row(case: &Case) -> String {
    let Case { name, kind, arguments, expected, description, schema_path, controls } = case;
    let arguments = arguments.as_deref().unwrap_or_default();
    let controls = controls.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
    let [description, schema_path] =
        [description, schema_path].map(|text| utf8_percent_encode(text, ESCAPED));
    format!("{name}\t{expected}\t{arguments}\t{kind}\t{controls}\t{description}\t{schema_path}")
}

/// `None` for a row that another version wrote.
pub fn decode_row(row: &str) -> Option<Case> {
    let fields: Vec<_> = row.split('\t').collect();
    let [name, expected, arguments, kind, controls, description, schema_path] = fields[..] else {
        return None;
    };
    let unescaped = |text: &str| {
        // Few rows have an escape, and test binaries are not optimised.
        if text.contains('%') {
            percent_decode_str(text).decode_utf8_lossy().into_owned()
        } else {
            text.to_owned()
        }
    };
    Some(Case {
        name: name.to_owned(),
        kind: kind.parse().ok()?,
        arguments: (!arguments.is_empty()).then(|| arguments.to_owned()),
        expected: [Verdict::Accept, Verdict::Reject]
            .into_iter()
            .find(|verdict| verdict.as_str() == expected)?,
        description: unescaped(description),
        schema_path: unescaped(schema_path),
        controls: controls
            .split_terminator(',')
            .map(|index| index.parse().ok())
            .collect::<Option<_>>()?,
    })
}

#[cfg(test)]
mod tests {
    use super::decode_row;

    #[test]
    fn a_row_of_another_layout_is_refused() {
        assert!(decode_row("t\taccept\t{}\tvalid-full\t0,1\tfull\t").is_some());
        for row in
            ["t\taccept\t{}", "t\tmaybe\t{}\tvalid-full\t0\t\t", "t\taccept\t{}\tvalid-full\tx\t\t"]
        {
            assert_eq!(decode_row(row), None);
        }
    }
}
