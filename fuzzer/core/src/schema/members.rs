//! Looking a value up in a long `enum`, so that trying each member takes no more than linear time.

use std::collections::HashMap;

use serde_json::Value;

use super::{Rule, Schema};
use crate::{json, text};

/// A shorter list is searched faster than it is indexed.
const FEWEST_INDEXED: usize = 32;

/// The places of the members with each hash, by the address and the length of their list.
pub(super) type MemberIndex = HashMap<(usize, usize), HashMap<u64, Vec<usize>>>;

/// Equal values have equal hashes.
fn hash(value: &Value) -> u64 {
    match value {
        Value::String(string) => text::digest(string.as_bytes()),
        // Adding zero turns -0 into 0.
        Value::Number(number) => (number.as_f64().unwrap_or_default() + 0.0).to_bits(),
        Value::Array(items) => {
            items.iter().fold(0, |sum: u64, item| sum.rotate_left(5) ^ hash(item))
        }
        Value::Object(members) => {
            members.values().fold(0, |sum, member| sum.wrapping_add(hash(member)))
        }
        Value::Null | Value::Bool(_) => 0,
    }
}

fn key(members: &[Value]) -> (usize, usize) {
    (members.as_ptr() as usize, members.len())
}

impl Schema<'_> {
    /// Whether the list has the value. It is fast for the lists of this schema's own rules.
    pub fn is_among(&self, members: &[Value], value: &Value) -> bool {
        let index = (members.len() >= FEWEST_INDEXED)
            .then(|| self.members.get_or_init(|| self.index_members()));
        match index.and_then(|index| index.get(&key(members))) {
            Some(places) => places
                .get(&hash(value))
                .into_iter()
                .flatten()
                .any(|place| json::equal(&members[*place], value)),
            None => members.iter().any(|member| json::equal(member, value)),
        }
    }

    fn index_members(&self) -> MemberIndex {
        let mut index = MemberIndex::new();
        for rule in self.nodes.iter().flat_map(|node| node.rules()) {
            if let Rule::Among(members) = rule
                && members.len() >= FEWEST_INDEXED
            {
                let mut places: HashMap<_, Vec<_>> = HashMap::new();
                members.iter().enumerate().for_each(|(place, member)| {
                    places.entry(hash(member)).or_default().push(place)
                });
                index.insert(key(members), places);
            }
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::validator::{Fit, Validator};

    #[test]
    fn a_long_enum_has_the_members_that_a_short_one_has() {
        let members = (0..50).map(Value::from).chain([json!("a"), json!({"b": [1, 2.5]})]);
        let validator = Validator::new(&json!({"enum": members.collect::<Value>()})).unwrap();
        for member in [json!(-0.0), json!(7.0), json!("a"), json!({"b": [1.0, 2.5]})] {
            assert_eq!(validator.check(&member), Fit::Fits, "{member}");
        }
        for other in [json!(50), json!("7"), json!({"c": [1, 2.5]})] {
            assert_ne!(validator.check(&other), Fit::Fits, "{other}");
        }
    }
}
