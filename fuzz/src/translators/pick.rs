//! Choices that the frames of every protocol are made from.

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};

/// Puts any value in the place of one field, at any depth.
pub(super) fn spoil(u: &mut Unstructured, value: &mut Value) -> Result<()> {
    let mut parts: Vec<_> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    if !parts.is_empty() && u.ratio(3, 4)? {
        let part = parts.swap_remove(u.choose_index(parts.len())?);
        return spoil(u, part);
    }
    *value = match u.int_in_range(0..=5)? {
        0 => Value::Null,
        1 => json!(u.arbitrary::<bool>()?),
        2 => json!(u.arbitrary::<f64>()?),
        3 => json!(u.arbitrary::<[char; 2]>().map(String::from_iter)?),
        4 => json!([value.take()]),
        _ => json!({}),
    };
    Ok(())
}

/// One of these words, or none.
pub(super) fn word<'w>(u: &mut Unstructured, words: &'w str) -> Result<Option<&'w str>> {
    Ok(words.split(' ').nth(u.int_in_range(0..=words.split(' ').count())?))
}

pub(super) fn number(u: &mut Unstructured) -> Result<Value> {
    Ok(u.choose(&[Value::Null, json!(0), json!(1800), json!(-1), json!(u64::MAX)])?.clone())
}

pub(super) fn recent<'i>(u: &mut Unstructured, ids: &'i [String]) -> Result<Option<&'i String>> {
    Ok(ids.iter().rev().nth(u.int_in_range(0..=2)?))
}

/// Now and then gives a JSON-RPC frame an unknown method, or spoils it.
pub(super) fn roughen(u: &mut Unstructured, mut frame: Value) -> Result<Value> {
    match u.int_in_range(0..=15)? {
        14 => frame["method"] = json!(super::UNKNOWN),
        15 => spoil(u, &mut frame)?,
        _ => {}
    }
    Ok(frame)
}
