//! Seeded random schemas and values, over few enough names and numbers that rules collide.

use serde_json::{Map, Value, json};

const NAMES: [&str; 4] = ["a", "b", "c", "x-1"];
const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "object", "array", "null"];
const PATTERNS: [&str; 6] =
    ["^[a-c]+$", "^x-", r"\d", "^(ab)*$", "^(?=.*b)[a-z]{2,4}$", r"^([a-c])\1$"];

pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub(crate) fn several<T, C: FromIterator<T>>(
        &mut self,
        least: usize,
        most: usize,
        mut make: impl FnMut(&mut Self) -> T,
    ) -> C {
        (0..least + self.below(most - least + 1)).map(|_| make(self)).collect()
    }

    fn distinct(&mut self, items: &[&'static str]) -> Value {
        json!(self.several::<_, std::collections::BTreeSet<_>>(1, 2, |random| random.pick(items)))
    }

    pub(crate) fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth == 0 { 5 } else { 7 }) {
            0 => self.pick(&[json!(null), json!(true), json!(false)]),
            1 => json!(self.below(9) as i64 - 2),
            2 => json!(self.pick(&[-0.5, 0.25, 1.5, 2.5])),
            3 | 4 => json!(self.pick(&["", "a", "ab", "bb", "abc", "x-1", "abab"])),
            5 => self.several(0, 3, |random| random.value(depth - 1)),
            _ => self.object(depth),
        }
    }

    pub(crate) fn object(&mut self, depth: usize) -> Value {
        self.several(0, 3, |random| (random.pick(&NAMES), random.value(depth - 1)))
    }

    /// A pattern over `a`, `b` and `-`, in syntax that ECMA-262 and Rust's engines read alike.
    pub(crate) fn pattern(&mut self, depth: usize) -> String {
        self.several(1, 3, |random| {
            let atom = match random.below(if depth == 0 { 5 } else { 9 }) {
                0 => return random.pick(&["^", "$", "(?<=a)", "(?<!b)"]).to_owned(),
                1..5 => random.pick(&["a", "b", "-", "[ab]", "[^a]", "."]).to_owned(),
                5 => {
                    return format!(
                        "({}{})",
                        random.pick(&["?=", "?!"]),
                        random.pattern(depth - 1)
                    );
                }
                6 => format!("(a{})", random.pattern(depth - 1)),
                _ => format!("(?:b{}|{}-)", random.pattern(depth - 1), random.pattern(depth - 1)),
            };
            atom + random.pick(&["", "", "", "*", "+", "?", "{2}", "{1,2}", "{2,}", "+?"])
        })
    }

    /// A tool's schema. Its definition can refer to itself, though only from inside a property.
    pub(crate) fn tool(&mut self) -> Value {
        let mut schema = json!({
            "type": "object",
            "properties": self.properties(2),
            "$defs": {"d": {"type": self.pick(&TYPES), "properties": self.properties(0)}},
        });
        for _ in 0..self.below(3) {
            let (key, value) = self.keyword(2);
            schema.as_object_mut().unwrap().entry(key).or_insert(value);
        }
        schema
    }

    fn properties(&mut self, depth: usize) -> Value {
        self.several(1, 3, |random| (random.pick(&NAMES), random.schema(depth)))
    }

    fn schema(&mut self, depth: usize) -> Value {
        if self.below(25) == 0 {
            return json!(self.below(2) == 0);
        }
        let mut schema: Map<_, _> = self.several(0, 3, |random| random.keyword(depth));
        if self.below(3) > 0 {
            schema.entry("type").or_insert(json!(self.pick(&TYPES[..6])));
        }
        if schema.contains_key("if") {
            schema.insert(self.pick(&["then", "else"]).into(), self.schema(depth - 1));
        }
        if schema.contains_key("contains") && self.below(2) == 0 {
            schema.insert(self.pick(&["minContains", "maxContains"]).into(), json!(self.below(3)));
        }
        schema.into()
    }

    fn keyword(&mut self, depth: usize) -> (String, Value) {
        let inner = depth.saturating_sub(1);
        let (key, value) = match self.below(if depth == 0 { 11 } else { 19 }) {
            0 => ("type", self.distinct(&TYPES)),
            1 => ("enum", self.several(1, 3, |random| random.value(1))),
            2 => (self.pick(&["const", "default"]), self.value(1)),
            3 | 4 => (
                self.pick(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]),
                self.pick(&[json!(-1), json!(0), json!(0.5), json!(3)]),
            ),
            5 => (
                self.pick(&[
                    "minLength",
                    "maxLength",
                    "minItems",
                    "maxItems",
                    "minProperties",
                    "maxProperties",
                ]),
                json!(self.below(4)),
            ),
            6 => self.pick(&[
                ("multipleOf", json!(2)),
                ("multipleOf", json!(0.5)),
                ("uniqueItems", json!(true)),
            ]),
            7 => ("pattern", json!(self.pick(&PATTERNS))),
            8 => ("required", self.distinct(&NAMES)),
            9 => ("dependentRequired", json!({self.pick(&NAMES): self.distinct(&NAMES)})),
            10 => ("$ref", json!("#/$defs/d")),
            11 | 12 => ("properties", self.properties(inner)),
            13 | 14 => (
                self.pick(&["allOf", "anyOf", "oneOf", "prefixItems"]),
                self.several(1, 3, |random| random.schema(inner)),
            ),
            15 => (
                self.pick(&["not", "if", "items", "contains", "propertyNames"]),
                self.schema(inner),
            ),
            16 => (
                self.pick(&["additionalProperties", "unevaluatedProperties", "unevaluatedItems"]),
                json!(false),
            ),
            17 => (
                self.pick(&["additionalProperties", "unevaluatedProperties", "items"]),
                self.schema(inner),
            ),
            _ => (
                self.pick(&["patternProperties", "dependentSchemas"]),
                json!({self.pick(&["a", "x-1"]): self.schema(inner)}),
            ),
        };
        (key.to_owned(), value)
    }
}
