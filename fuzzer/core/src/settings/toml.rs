//! TOML as JSON values, which is what the arguments in it have to become.
//!
//! It does without toml's serde support: whatever depends on serde is compiled twice for our users,
//! once for `build.rs` and once with the server's own features.

use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

use crate::Error;
use crate::number::Number;
use crate::text::merge_conflict;

/// The keys come sorted, and each number has one spelling.
pub(super) fn parse(text: &str) -> Result<Map<String, Value>, Error> {
    let table = DeTable::parse(text)
        .map_err(|error| merge_conflict(text).unwrap_or_else(|| Error::new(error.to_string())))?;
    object(table.get_ref(), "")
}

fn object(table: &DeTable<'_>, path: &str) -> Result<Map<String, Value>, Error> {
    let mut members = Map::new();
    for (key, member) in table {
        let key = key.get_ref();
        let path = if path.is_empty() { key.to_string() } else { format!("{path}.{key}") };
        members.insert(key.to_string(), value(member.get_ref(), &path)?);
    }
    members.sort_keys();
    Ok(members)
}

fn value(toml: &DeValue<'_>, path: &str) -> Result<Value, Error> {
    let must_be = |wanted: &str| Error::new(format!("`{path}` must be {wanted}"));
    Ok(match toml {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Integer(whole) => i64::from_str_radix(whole.as_str(), whole.radix())
            .map_err(|_| must_be("within the range of a 64-bit integer"))?
            .into(),
        DeValue::Float(float) => {
            let float = float.as_str().parse().ok().filter(|float: &f64| float.is_finite());
            Number::from_float(float.ok_or_else(|| must_be("finite"))?).to_value()
        }
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(moment) => moment.to_string().into(),
        DeValue::Array(items) => {
            items.iter().map(|item| value(item.get_ref(), path)).collect::<Result<_, _>>()?
        }
        DeValue::Table(table) => object(table, path)?.into(),
    })
}
