//! What a tool's valid calls have to meet: its schema, and the rules that it does not advertise.

use crate::budget::NoValue;
use crate::schema::{Loaded, Node, NodeId, Rule, Types};
use crate::solve::{Fact, Hint, Solver};

#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub(super) loaded: &'a Loaded<'a>,
    pub(super) unadvertised: Option<NodeId>,
}

impl<'a> Subject<'a> {
    pub(super) fn valid_call(self) -> Vec<Fact<'a>> {
        let mut goal = vec![Fact::Passes(self.loaded.root), Fact::Is(Types::OBJECT)];
        goal.extend(self.unadvertised.map(Fact::Passes));
        goal
    }

    pub(super) fn find_valid_call(self) -> Result<(), NoValue> {
        Solver::new(&self.loaded.schema).solve(&self.valid_call(), Hint::default()).map(drop)
    }

    /// The names of the arguments.
    pub(super) fn declared(self) -> Vec<&'a str> {
        let mut names = Vec::new();
        for node in self.scope() {
            names.extend(node.members().into_iter().flat_map(|members| members.named.keys()));
            names.extend(node.required());
        }
        names
    }

    pub(super) fn property(self, name: &str) -> Option<NodeId> {
        self.scope().find_map(|node| node.members()?.named.get(name).copied())
    }

    fn scope(self) -> impl Iterator<Item = &'a Node<'a>> {
        let schema = &self.loaded.schema;
        let roots = [self.loaded.root].into_iter().chain(self.unadvertised);
        roots
            .flat_map(|root| schema.in_place(root, |rule| !matches!(rule, Rule::Not(_))))
            .map(|id| &schema.nodes[id])
    }
}
