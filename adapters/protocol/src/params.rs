//! A call's parameters, each checked against its limit before it is parsed. One that this release
//! does not know is an error: a misspelt `turn` must not stop the wrong turn.

pub mod strings;

use std::borrow::Cow;
use std::fmt;

use lastword::limits::{
    MAX_DATA_BYTES, MAX_DETAIL_BYTES, MAX_ID_BYTES, MAX_TEXT_BYTES, MAX_WAITING_BYTES,
};
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use serde_path_to_error::Path;

use crate::failure::Failure;

/// What every command takes.
pub const COMMON: &[&str] = &["at", "key"];
/// Any parameter without a limit of its own, as JSON. Only a list of names comes near it.
pub const MAX_PARAMETER_BYTES: usize = 1 << 20;
/// What is kept of a string that must not be refused: enough for the rules to find it overlong.
const CUT_BYTES: usize = 2 * MAX_DETAIL_BYTES;
/// No limit on a string refuses these.
const NEVER_TOO_LARGE: &[&str] = &["stop", "close", "evict", "turn_end"];
const ANY_JSON: &[&str] = &["data", "process", "input", "description"];
/// In the host's own data. A view that holds it stays within the 128 that JSON parsers often allow.
const MAX_NESTING: usize = 100;

/// A parameter that has passed [`check_size`], as the JSON of its type, unless it is that already.
pub fn for_the_rules(name: &str, json: &RawValue) -> Option<Box<RawValue>> {
    let json = json.get();
    let string = match name {
        // Any JSON, which the rules keep as text.
        _ if ANY_JSON.contains(&name) => Some(json.into()),
        "text" | "evidence" => None,
        // An agent's own words can be cut anywhere, even inside a surrogate pair.
        "detail" => strings::lossy_start(json, CUT_BYTES),
        _ if json.len() > MAX_PARAMETER_BYTES => strings::lossy_start(json, CUT_BYTES),
        _ => None,
    };
    to_raw_value(&string?).ok()
}

/// The limits that have to hold before a value is parsed, since it then takes many times the room.
fn check_size(method: &str, name: &str, json: &str) -> Result<(), Failure> {
    let is_cut = json.starts_with('"') && (name == "detail" || NEVER_TOO_LARGE.contains(&method));
    let (bytes, limit) = match name {
        "data" | "process" => (json.len(), MAX_DATA_BYTES),
        "input" | "description" | "response" => (json.len(), MAX_TEXT_BYTES),
        "attachments" => (json.len(), MAX_WAITING_BYTES),
        // Escapes make the JSON longer than its text.
        "text" if json.len() > MAX_TEXT_BYTES => {
            (strings::length(json).unwrap_or(json.len()), MAX_TEXT_BYTES)
        }
        "text" => return Ok(()),
        "commands" | "evidence" if json.starts_with('[') => return Ok(()),
        _ if is_cut => return Ok(()),
        _ => (json.len(), MAX_PARAMETER_BYTES),
    };
    if bytes > limit {
        let problem = format!("`{name}` has {bytes} bytes; shorten it to {limit}");
        return Err(Failure::too_large(problem));
    }
    let is_any_json = ANY_JSON.contains(&name);
    if is_any_json && serde_json::from_str(json).map_or(true, |value| depth(&value) > MAX_NESTING) {
        let problem =
            format!("nest `{name}` at most {MAX_NESTING} deep, and keep its numbers finite");
        return Err(Failure::too_large(problem));
    }
    Ok(())
}

/// The parser's own limit bounds this recursion.
fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Parses, and words an error by the parameter's name instead of a column.
pub fn typed<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
        .map_err(|error| worded(error.path(), error.inner()))
}

pub fn worded(path: &Path, error: &serde_json::Error) -> String {
    let (problem, path) = (without_place(error), path.to_string());
    match path.strip_prefix("params.").or(path.strip_prefix("options.")) {
        Some(name) => format!("`{name}`: {problem}"),
        None if path.len() > 1 && path != "params" && path != "options" => {
            format!("`{path}`: {problem}")
        }
        None => problem,
    }
}

fn without_place(error: &serde_json::Error) -> String {
    let place = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&place).into()
}

/// A method's parameters, each still as text. A null is as good as none.
pub struct Params<'a, 'm> {
    method: &'m str,
    known: &'static [&'static str],
    pub given: Vec<(&'static str, &'a RawValue)>,
}

impl<'a, 'm> Params<'a, 'm> {
    pub fn parse(
        method: &'m str,
        json: Option<&'a str>,
        known: &'static [&'static str],
    ) -> Result<Self, Failure> {
        let params = Self { method, known, given: Vec::new() };
        let json = json.filter(|json| *json != "[]").unwrap_or("{}");
        // The parser's own message would quote all of it.
        if !json.starts_with('{') {
            return Err(Failure::invalid_params(
                method,
                "give the parameters by name, in an object",
            ));
        }
        let mut input = serde_json::Deserializer::from_str(json);
        let parsed = input.deserialize_map(params).and_then(|params| input.end().map(|()| params));
        let params =
            parsed.map_err(|error| Failure::invalid_params(method, without_place(&error)))?;
        params.given.iter().try_for_each(|(name, value)| check_size(method, name, value.get()))?;
        Ok(params)
    }

    pub fn get<T: Deserialize<'a>>(&self, name: &str) -> Result<Option<T>, Failure> {
        let given = self.given.iter().find(|(given, _)| *given == name);
        let value = given.map(|(_, value)| typed(value.get())).transpose();
        value
            .map_err(|problem| Failure::invalid_params(self.method, format!("`{name}`: {problem}")))
    }

    pub fn require<T: Deserialize<'a>>(&self, name: &str) -> Result<T, Failure> {
        let missing = || Failure::invalid_params(self.method, format!("missing field `{name}`"));
        self.get(name)?.ok_or_else(missing)
    }
}

/// A bare `Cow` would always be copied.
#[derive(Deserialize)]
#[serde(transparent)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Visitor<'a> for Params<'a, '_> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("parameters by name")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((Name(name), value)) = map.next_entry::<Name, &RawValue>()? {
            let known = self.known.iter().chain(COMMON).find(|known| **known == name);
            let start = || String::from_iter(name.chars().take(MAX_ID_BYTES));
            let name = *known.ok_or_else(|| de::Error::unknown_field(&start(), self.known))?;
            if self.given.iter().any(|(given, _)| *given == name) {
                return Err(de::Error::duplicate_field(name));
            }
            if value.get() != "null" || name == "data" && self.method == "annotate" {
                self.given.push((name, value));
            }
        }
        Ok(self)
    }
}
