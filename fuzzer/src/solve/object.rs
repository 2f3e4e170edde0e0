//! Building objects.

use serde_json::{Map, Value};

use super::{Fact, Hint, PathStep, Shape, Solver};
use crate::budget::NoValue;
use crate::pattern::Pattern;
use crate::schema::{Measure, Rule, Truth, Types};
use crate::{format, json, limits};

const STEPS_PER_MEMBER: u64 = 12;
const NEW_KEY: &str = "unexpected_field";
/// How many made-up names in a row may turn out to be taken or unusable.
const KEY_TRIES: usize = 16;

impl Solver<'_> {
    pub(super) fn object(&self, shape: &Shape<'_>, hint: Hint<'_>) -> Option<Value> {
        let sizes = shape.sizes(Measure::Properties, limits::OBJECT_PROPERTIES, &self.budget)?;
        let singled_out = shape.children.iter().filter_map(|(step, _)| {
            if let PathStep::Key(key) = step { Some(&**key) } else { None }
        });
        let mut object = Map::new();
        for name in singled_out.chain(shape.required.iter().copied()) {
            if !object.contains_key(name) {
                object.insert(name.to_owned(), self.member(shape, name, hint)?);
            }
        }
        let is_capped = shape.bounds.iter().any(|bound| {
            bound.measure == Measure::Properties && bound.side == crate::schema::Side::Max
        });
        let most = if is_capped { sizes.most } else { usize::MAX };
        if object.len() > most {
            return None;
        }
        let add_up_to = |size: usize,
                         object: &mut Map<String, Value>,
                         names: &mut dyn Iterator<Item = &str>| {
            while object.len() < size
                && let Some(name) = names.next()
            {
                if !object.contains_key(name)
                    && let Some(value) = self.member(shape, name, hint)
                {
                    object.insert(name.to_owned(), value);
                }
            }
        };
        let declared = || shape.members.iter().flat_map(|members| members.named.keys().copied());
        let wanted = sizes.nearest(0);
        let room = if sizes.wanted.is_some() { wanted } else { most };
        // An object that declares nothing has no optional parts to leave out of an example.
        if let Some(Value::Object(like)) = hint.like
            && (hint.whole || declared().next().is_none())
        {
            add_up_to(
                room,
                &mut object,
                &mut json::sorted(like).into_iter().map(|(name, _)| name.as_str()),
            );
        }
        add_up_to(if shape.full > 0 { room } else { wanted }, &mut object, &mut declared());

        let patterns = shape
            .members
            .iter()
            .flat_map(|members| &members.patterned)
            .map(|(pattern, _)| Some(&**pattern));
        for pattern in [None].into_iter().chain(patterns) {
            let (mut nth, mut misses) = (0, 0);
            while object.len() < wanted
                && misses < KEY_TRIES
                && let Some(name) = self.key(shape, pattern, nth)
            {
                let before = object.len();
                add_up_to(wanted, &mut object, &mut [name.as_str()].into_iter());
                (nth, misses) = (nth + 1, if object.len() > before { 0 } else { misses + 1 });
            }
        }
        if object.len() < sizes.least {
            let is_closed = |members: &&crate::schema::Members<'_>| {
                members.patterned.is_empty()
                    && members
                        .additional
                        .is_some_and(|rest| self.schema.nodes[rest].source == false)
            };
            if !shape.members.iter().any(is_closed) {
                self.budget.note(NoValue::NotFound);
            }
            return None;
        }
        Some(Value::Object(object))
    }

    fn member(&self, shape: &Shape<'_>, name: &str, hint: Hint<'_>) -> Option<Value> {
        let name_passes = |names: &_| self.checker().passes(*names, &name.into()) == Truth::Yes;
        if !self.budget.spend(STEPS_PER_MEMBER)
            || shape.absent.contains(&name)
            || !shape.names.iter().all(name_passes)
        {
            return None;
        }
        let step = PathStep::key(name);
        let mut goal = shape.demands_on(
            &step,
            |rule| matches!(rule, Rule::Members(members) if members.covers(name) == Some(true)),
        );
        if !shape.unevaluated.is_empty() {
            // A branch that was not chosen could have covered the name too.
            self.budget.note(NoValue::NotFound);
        }
        for members in &shape.members {
            self.budget.or_give_up(members.for_key(name, |node| goal.push(Fact::Passes(node))))?;
        }
        let mut hint = hint.part(&step);
        if let Some(known) = shape.known.and_then(|known| known.get(name)) {
            let kept = if hint.whole { hint.like } else { None };
            hint = Hint { like: kept.or(Some(known)), whole: true, ..hint };
        }
        self.value(&goal, hint)
    }

    /// Names that meet `wanted`, one for each way in which an object that meets `object` can treat a name:
    /// as declared, by each of its `patternProperties`, and by none of them.
    pub(crate) fn keys_meeting<'g>(
        &'g self,
        object: &[Fact<'g>],
        wanted: &[Fact<'g>],
    ) -> Vec<String> {
        let shape = Shape::new(self.schema, object);
        let declared: Vec<Value> = shape
            .members
            .iter()
            .flat_map(|members| members.named.keys())
            .map(|name| Value::from(*name))
            .collect();
        let patterns = || {
            shape
                .members
                .iter()
                .flat_map(|members| &members.patterned)
                .map(|(pattern, _)| &**pattern)
        };
        let alternatives = (!declared.is_empty())
            .then(|| vec![Fact::Among(&declared)])
            .into_iter()
            .chain(patterns().map(|pattern| vec![Fact::Matches(pattern, true)]))
            .chain([patterns().map(|pattern| Fact::Matches(pattern, false)).collect()]);
        alternatives
            .filter_map(|facts| self.solve(&[wanted, &facts].concat(), Hint::default()).ok())
            .filter_map(|key| key.as_str().map(str::to_owned))
            .collect()
    }

    /// The `nth` undeclared name that matches `pattern`, or else none of the `patternProperties`.
    pub(super) fn key<'g>(
        &self,
        shape: &Shape<'g>,
        pattern: Option<&'g Pattern>,
        nth: usize,
    ) -> Option<String> {
        let mut goal = vec![Fact::Is(Types::STRING)];
        goal.extend(shape.names.iter().copied().map(Fact::Passes));
        let others =
            shape.members.iter().flat_map(|members| &members.patterned).map(|(other, _)| &**other);
        let others =
            others.filter(|other| pattern.is_none_or(|pattern| pattern.source != other.source));
        let mut strict = goal.clone();
        strict.extend(
            others
                .map(|other| Fact::Matches(other, false))
                .chain(pattern.map(|pattern| Fact::Matches(pattern, true))),
        );
        goal.extend(pattern.map(|pattern| Fact::Matches(pattern, true)));

        let is_declared = |name: &str| {
            shape.required.contains(&name)
                || shape.members.iter().any(|members| members.named.contains_key(name))
        };
        let mut goals = [Some(strict), pattern.map(|_| goal)].into_iter().flatten();
        let found = goals.find_map(|goal| {
            let named = |variant| {
                let like = Value::from(if variant == 0 {
                    NEW_KEY.to_owned()
                } else {
                    format!("{NEW_KEY}_{}", format::word(variant, 3))
                });
                let like = Some(&like)
                    .filter(|like| goal.iter().all(|fact| fact.holds(self.checker(), like)));
                self.value(&goal, Hint { like, variant, ..Hint::default() })?
                    .as_str()
                    .map(str::to_owned)
            };
            (nth..nth + KEY_TRIES).map_while(named).find(|name| !is_declared(name))
        });
        self.budget.or_give_up(found)
    }
}
