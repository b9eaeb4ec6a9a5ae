//! From a call's JSON to a command of the rules.

use std::borrow::Cow;

use lastword::{Command, Request};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::envelope::{Envelope, list};
use crate::failure::Failure;
use crate::params::{COMMON, MAX_PARAMETER_BYTES, Params, for_the_rules, typed};

pub fn parse(method: &str, params: Option<&RawValue>) -> Result<Request, Failure> {
    let known = Command::METHODS.iter().find(|(name, _)| *name == method);
    let (_, known) = known.ok_or_else(|| Failure::unknown_method(method))?;
    let mut params = Params::parse(method, params, known)?;
    // An overlong key must not refuse a Stop, and the rules would not remember it anyway.
    params.given.retain(|(name, value)| *name != "key" || value.get().len() <= MAX_PARAMETER_BYTES);
    let (at, key) = (params.get("at")?, params.get("key")?);

    let mut text = format!(r#"{{"method":"{method}","params":{{"#);
    let own = params.given.iter().filter(|(name, _)| !COMMON.contains(name));
    for (place, (name, value)) in own.enumerate() {
        let comma = if place == 0 { "" } else { "," };
        text.extend([comma, "\"", name, "\":", &for_the_rules(name, value.get())]);
    }
    text.push_str("}}");
    let command: Command =
        typed(&text).map_err(|problem| Failure::invalid_params(method, problem))?;
    let mut request = Request::new(command);
    (request.at, request.key) = (at, key);
    Ok(request)
}

/// A parameter that lists commands. It stays text until each has been checked against its limits.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Commands<'a>(#[serde(borrow)] &'a RawValue);

impl Commands<'_> {
    /// `method` is the one whose parameter this is.
    pub fn parse(&self, method: &str) -> Result<Vec<Request>, Failure> {
        let items = list(self.0, "`commands`")
            .map_err(|problem| Failure::invalid_params(method, problem))?;
        let requests = items.into_iter().map(|item| {
            let envelope = Envelope::parse(item)?;
            parse(&envelope.method()?, envelope.params)
        });
        requests.collect::<Result<_, _>>().map_err(|failure| failure.in_params_of(method))
    }
}

impl JsonSchema for Commands<'_> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Commands".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "array", "items": {"$ref": "#/$defs/Command"}})
    }
}
