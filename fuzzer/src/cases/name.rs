//! Test names. They depend only on the place that a case is about, so they outlast other changes.

pub(crate) use mcp_verdict_core::test_name::{member, tool_prefix, word};
use serde_json::Value;

use crate::schema::{NodeId, Schema, Types};

/// A name for each branch of a union: its constant, definition, tag or type, and else its index.
pub(crate) fn branch_labels(schema: &Schema<'_>, branches: &[NodeId]) -> Vec<String> {
    let tag_name = common_tag(schema, branches);
    let label = |branch: &NodeId| {
        let node = &schema.nodes[*branch];
        let definition = || {
            node.source["$ref"].as_str()?.rsplit('/').next().filter(|name| *name != "#").map(word)
        };
        let tag = || tag(schema, *branch, tag_name?).map(member);
        let of_type = || {
            Some(node.types())
                .filter(|types| *types != Types::ALL)
                .map(|types| types.names().join("-"))
        };
        schema.constant(*branch).map(member).or_else(definition).or_else(tag).or_else(of_type)
    };
    let labels: Vec<_> = branches.iter().map(label).collect();
    let unique = |(index, label): (usize, &Option<String>)| match label {
        Some(name) if labels.iter().filter(|other| *other == label).count() == 1 => name.clone(),
        _ => index.to_string(),
    };
    labels.iter().enumerate().map(unique).collect()
}

/// The property to which every branch that is an object gives a constant.
pub(super) fn common_tag<'s>(schema: &Schema<'s>, branches: &[NodeId]) -> Option<&'s str> {
    let is_object =
        |branch: &&NodeId| schema.conjuncts(**branch).any(|node| node.members().is_some());
    let objects: Vec<NodeId> = branches.iter().filter(is_object).copied().collect();
    let mut names = schema
        .conjuncts(*objects.first()?)
        .filter_map(|node| node.members())
        .flat_map(|members| members.named.keys().copied());
    names.find(|name| {
        let tags: Option<Vec<_>> =
            objects.iter().map(|branch| tag(schema, *branch, name)).collect();
        tags.is_some_and(|tags| tags.len() > 1 && tags[0] != tags[1])
    })
}

pub(super) fn tag<'s>(schema: &Schema<'s>, branch: NodeId, name: &str) -> Option<&'s Value> {
    schema.conjuncts(branch).find_map(|node| schema.constant(*node.members()?.named.get(name)?))
}
