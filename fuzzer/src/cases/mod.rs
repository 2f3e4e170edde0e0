//! Walks a tool's schema with a valid call in hand, and makes the cases for each rule on the way.
//!
//! Take `{"properties": {"page": {"properties": {"size": {"maximum": 9}}}}}`. The smallest valid call is
//! `{}`. The cursor moves to `page` and puts a valid value there, and then does the same for `size`,
//! which gives `{"page":{"size":1}}`. At `maximum` it asks the solver for a value that breaks that rule
//! alone, records `{"page":{"size":10}}`, and takes the edit back. On the way out it removes `size` and
//! `page` again, so each case is as small as it can be.

mod array;
mod branch;
mod call;
mod collector;
mod cursor;
pub(crate) mod known;
pub(crate) mod name;
mod object;
mod opt_in;
mod property_names;
mod record;
mod reference;
mod scalar;
mod subject;
mod tool;
mod with_known;

use std::slice;
use std::sync::Arc;

use serde_json::{Map, Value};

use self::collector::Collector;
use self::cursor::{Cursor, Demand, Edit, Start};
use self::record::CaseDraft;
use self::reference::Recursion;
use self::subject::Subject;
pub(crate) use self::tool::Planner;
use self::with_known::Places;
use crate::budget::NoValue;
use crate::schema::{Loaded, NodeId, Rule, Schema};
use crate::solve::{Fact, Hint, PathStep, Solver};
use crate::{Settings, ToolPlan, limits};

/// The default cases of a schema. Fails if not even one valid call is found.
pub(crate) fn plan_with_defaults(loaded: &Loaded<'_>) -> Result<ToolPlan, NoValue> {
    let subject = Subject { loaded, unadvertised: None };
    walk("", subject, &Settings::default(), &Map::new(), false).map(|(plan, _)| plan)
}

/// The cases that start from these known-good values, and if asked the place that each one changes.
fn walk(
    tool: &str,
    subject: Subject<'_>,
    settings: &Settings,
    known: &Map<String, Value>,
    notes_places: bool,
) -> Result<(ToolPlan, Places), NoValue> {
    let loaded = subject.loaded;
    let solver = Solver::new(&loaded.schema);
    let mut goal = subject.valid_call();
    goal.push(Fact::Known(known));
    let minimal = solver.solve(&goal, Hint::default())?;
    let mut cursor = Cursor::new(&solver, loaded.root, goal, minimal);
    // Valid calls must meet the unadvertised rules too. Only the schema decides what is invalid.
    cursor.level().choices.extend(subject.unadvertised.map(Fact::Passes));
    let mut walker = Walker {
        schema: &loaded.schema,
        solver: &solver,
        settings,
        known,
        prefix: name::tool_prefix(tool),
        cursor,
        place: Place::default(),
        open_refs: vec![loaded.root],
        recursion: Recursion::default(),
        walked: vec![false; loaded.schema.nodes.len()],
        has_unicode_case: false,
        collector: Collector::default(),
        notes_places,
    };
    walker.whole_calls(loaded.root);
    walker.walk(loaded.root);
    Ok(walker.collector.finish(tool))
}

struct Walker<'a> {
    schema: &'a Schema<'a>,
    solver: &'a Solver<'a>,
    settings: &'a Settings,
    known: &'a Map<String, Value>,
    prefix: String,
    cursor: Cursor<'a>,
    place: Place,
    /// The definitions that the cursor is inside of.
    open_refs: Vec<NodeId>,
    recursion: Recursion,
    walked: Vec<bool>,
    /// Whether a free string of the tool has had its `valid-unicode` case.
    has_unicode_case: bool,
    collector: Collector,
    notes_places: bool,
}

/// How the cursor's place is named, and the valid calls that its cases are judged against.
#[derive(Default)]
struct Place {
    path: String,
    /// The length of `path` without the branches taken at this value.
    unbranched: usize,
    /// The call as it was before this place was added to it, or this branch was taken.
    before: Option<Arc<str>>,
    current: Option<Arc<str>>,
    /// The valid call with another value at this place. It is worked out when the first case needs it.
    other: Option<Option<Arc<str>>>,
    /// The call of this place's `valid-optional` case. No call is planned twice: an enum member's case
    /// with the same call replaces that case, and a branch's case with the same call is left out.
    optional: Option<Arc<str>>,
}

impl<'a> Walker<'a> {
    fn walk(&mut self, node: NodeId) {
        if self.collector.is_full() {
            return self.give_up_on(node, "the tool is past the limit on cases");
        }
        self.walked[node] = true;
        let schema = self.schema;
        for (id, keyword) in schema.rules_of(node) {
            if keyword.name == "discriminator" {
                continue;
            }
            if keyword.disputed {
                let reason =
                    "the schema's dialect ignores this keyword here, and validators differ on it";
                self.collector.leave_untested(schema.pointer(id), reason.to_owned());
                continue;
            }
            match &keyword.rule {
                Rule::Never | Rule::Format(_) => {}
                Rule::Unexplored => self
                    .collector
                    .leave_untested(schema.pointer(id), NoValue::TooMuchWork.reason().to_owned()),
                Rule::Type(types) => self.type_cases(id, *types),
                Rule::Among(members) => self.enum_cases(id, members),
                Rule::Bound(bound) => self.bound_cases(id, bound),
                Rule::Pattern(pattern) => self.pattern_case(id, pattern),
                Rule::MultipleOf(step) => {
                    self.violation(id, "", &format!("is no multiple of {step}"))
                }

                Rule::Members(members) => self.member_cases(node, members),
                Rule::Required(name) => self.undeclared_required_case(id, name),
                Rule::Names(names) => self.name_cases(id, *names),
                Rule::Needs { trigger, name } => self.dependency_case(id, trigger, name),
                Rule::When { trigger, then } => {
                    self.walk_condition(*then, &name::word(trigger), Fact::has(trigger))
                }
                Rule::UnevaluatedMembers(rest) => self.extra_field_cases(node, Some(*rest)),

                Rule::Items(items) => self.item_cases(items),
                Rule::Contains { node, count } => self.contains_cases(id, *node, count),
                Rule::Unique => self.violation(id, "", "repeats an item"),
                Rule::UnevaluatedItems(rest) => self.unevaluated_item_cases(node, *rest),

                Rule::Ref(target) => self.walk_reference(id, *target),
                Rule::All(part) => self.walk(*part),
                Rule::Union { branches, exclusive } => self.walk_union(id, branches, *exclusive),
                Rule::Not(_) => self.violation(id, "", "is what `not` forbids"),
                Rule::If { test, then, otherwise } => {
                    then.inspect(|then| self.walk_condition(*then, "then", Fact::Passes(*test)));
                    otherwise.inspect(|otherwise| {
                        self.walk_condition(*otherwise, "else", Fact::Fails(*test))
                    });
                }
            }
        }
        self.open_object_case(node);
        self.free_string_case(node);
        self.opt_in_cases(node);
    }

    /// Moves the cursor to a part of the value, which the call may not have yet.
    fn at_part(
        &mut self,
        step: PathStep,
        node: Option<NodeId>,
        label: &str,
        visit: impl FnOnce(&mut Self),
    ) {
        let dot = if self.place.path.is_empty() || label.starts_with('[') { "" } else { "." };
        let path = [&self.place.path, dot, label].concat();
        let current = Some(self.current_call());
        let inner = Place {
            unbranched: path.len(),
            path,
            before: current.clone(),
            current,
            ..Place::default()
        };
        let outer = std::mem::replace(&mut self.place, inner);
        self.cursor.descend(step, node);
        visit(self);
        self.cursor.ascend();
        if self.cursor.depth() == 0 {
            self.solver.budget.top_up();
            self.recursion.end_argument();
        }
        self.place = outer;
    }

    /// An edit that gives the part at the cursor a valid value, or `None` if it has one.
    fn fill(&mut self) -> Result<Option<Edit>, NoValue> {
        if self.cursor.depth() > limits::VALUE_DEPTH {
            return Err(NoValue::TooLarge);
        }
        let (checker, goal) = (self.solver.checker(), self.cursor.goal());
        let fits = |value: &&Value| {
            self.solver
                .budget
                .attempt(|| goal.iter().all(|fact| fact.holds(checker, value)).then_some(()))
                .is_ok()
        };
        // Null may be there only to keep the call small, and has no parts to test.
        if self.cursor.value().filter(|value| !value.is_null()).filter(fits).is_some() {
            return Ok(None);
        }
        let known = match self.cursor.argument() {
            Some(name) if self.cursor.depth() == 1 => self.known.get(name),
            _ => None,
        };
        match known {
            Some(known) => self
                .cursor
                .find(&[Fact::Among(slice::from_ref(known))], Demand::Valid)
                .or_else(|_| self.cursor.find(&[], Demand::Valid)),
            None => self.cursor.find_from(Start::Fresh(0), &[], Demand::Valid),
        }
        .map(Some)
    }

    /// Runs `visit` with the edit made, as the valid call that further cases start from.
    fn with_edit(&mut self, edit: Option<Edit>, visit: impl FnOnce(&mut Self)) {
        let Some(mut edit) = edit else { return visit(self) };
        let outer = (self.place.current.take(), self.place.other.take());
        self.cursor.swap(&mut edit);
        visit(self);
        self.cursor.swap(&mut edit);
        (self.place.current, self.place.other) = outer;
    }

    fn is_in_known_value(&self) -> bool {
        self.cursor.argument().is_some_and(|name| self.known.contains_key(name))
    }
}
