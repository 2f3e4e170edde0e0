//! The planning command.

use std::collections::BTreeMap;
use std::io::{self, Write};

use mcp_verdict::__cli::to_stderr;
use mcp_verdict::__cli::write_atomically;
use mcp_verdict_core::text::{count, excerpt, printable};
use mcp_verdict_fuzzer::plan_files;
use mcp_verdict_fuzzer::{Case, Plan, Verdict};

use crate::args::PlanArgs;
use crate::{Exit, exit_with, input, print};

pub(crate) fn plan(args: &PlanArgs) -> Exit {
    let path = args.tools.clone().unwrap_or_default();
    let mut settings = input::settings(&path)?;
    args.skip.iter().try_for_each(|kind| settings.skip(kind.trim()))?;
    args.include.iter().try_for_each(|kind| settings.include(kind.trim()))?;
    let tools = input::tools(&path)?;
    let plan = plan_files(&tools, &settings, &path)?;
    for tool in &plan.plans {
        if let Some(problem) = &tool.problem {
            to_stderr(format_args!(
                "warning: the tool `{}` has no cases: {problem}\n",
                printable(&tool.tool)
            ));
        }
    }
    if let Some(out) = &args.out {
        let mut text = Vec::new();
        plan.write_json(&mut text)?;
        write_atomically(out, text)?;
    }
    if args.summary {
        print(|out| write_summary(out, &plan))?;
    } else if args.out.is_none() {
        print(|out| plan.write_json(out))?;
    }
    // The process is about to end, so freeing every string of the plan would be wasted work.
    std::mem::forget((tools, plan));
    exit_with(false)
}

fn write_summary(out: &mut dyn Write, plan: &Plan) -> io::Result<()> {
    let mut kinds: BTreeMap<_, Vec<&Case>> = BTreeMap::new();
    plan.plans
        .iter()
        .flat_map(|tool| &tool.cases)
        .for_each(|case| kinds.entry(case.kind).or_default().push(case));
    let names: Vec<_> = plan.plans.iter().map(|tool| excerpt(&tool.tool, 128)).collect();
    let width = names
        .iter()
        .map(|name| name.chars().count())
        .chain(kinds.keys().map(|kind| kind.as_str().len()))
        .max()
        .unwrap_or(0);
    let verdicts = |cases: &mut dyn Iterator<Item = &Case>| {
        cases.fold((0, 0), |(accept, reject), case| {
            if case.expected == Verdict::Accept {
                (accept + 1, reject)
            } else {
                (accept, reject + 1)
            }
        })
    };

    writeln!(out, "{:width$}  accept  reject  untested", "tool")?;
    for (tool, name) in plan.plans.iter().zip(&names) {
        let (accept, reject) = verdicts(&mut tool.cases.iter());
        writeln!(out, "{name:width$}  {accept:6}  {reject:6}  {:8}", tool.untested.len())?;
    }
    writeln!(out, "\n{:width$}  accept  reject", "kind")?;
    for (kind, cases) in &kinds {
        let (accept, reject) = verdicts(&mut cases.iter().copied());
        writeln!(out, "{kind:width$}  {accept:6}  {reject:6}")?;
    }
    let (accept, reject) = verdicts(&mut kinds.values().flatten().copied());
    let [tools, cases] = [count(plan.plans.len(), "tool"), count(accept + reject, "case")];
    let untested = plan.plans.iter().map(|tool| tool.untested.len()).sum();
    let hint = if untested > 0 { " (the plan's `untested` lists say why)" } else { "" };
    writeln!(
        out,
        "\n{tools}, {cases}: {accept} accept, {reject} reject; {} untested{hint}",
        count(untested, "rule")
    )
}
