//! From a call's JSON to a command of the rules.

use std::borrow::Cow;

use lastword::{Command, Request};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::value::RawValue;
use serde_path_to_error::Track;

use crate::envelope::{Envelope, list};
use crate::failure::Failure;
use crate::params::{COMMON, MAX_PARAMETER_BYTES, Params, for_the_rules, worded};

pub fn parse(method: &str, params: Option<&RawValue>) -> Result<Request, Failure> {
    parse_text(method, params.map(RawValue::get))
}

pub fn parse_text(method: &str, params: Option<&str>) -> Result<Request, Failure> {
    let known = Command::METHODS.iter().find(|(name, _)| *name == method);
    let (_, known) = known.ok_or_else(|| Failure::unknown_method(method))?;
    let mut params = Params::parse(method, params, known)?;
    // An overlong key must not refuse a Stop, and the rules would not remember it anyway.
    params.given.retain(|(name, value)| *name != "key" || value.get().len() <= MAX_PARAMETER_BYTES);
    let (at, key) = (params.get("at")?, params.get("key")?);

    params.given.retain(|(name, _)| !COMMON.contains(name));
    let rewritten = Vec::from_iter(
        params.given.iter().filter_map(|&(name, value)| Some((name, for_the_rules(name, value)?))),
    );
    let final_form = |&(name, value): &(&'static str, _)| {
        (name, rewritten.iter().find(|(own, _)| *own == name).map_or(value, |(_, value)| &**value))
    };
    let own = || MapDeserializer::new(params.given.iter().map(final_form));
    // Keeping track of the place in the input costs as much again, and only an error needs it.
    let command = Command::from_params(method, own()).or_else(|_| {
        let mut track = Track::new();
        let tracked = serde_path_to_error::Deserializer::new(own(), &mut track);
        let parsed = Command::from_params(method, tracked);
        parsed.map_err(|error| Failure::invalid_params(method, worded(&track.path(), &error)))
    })?;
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
            let envelope = Envelope::parse(item.get())?;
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
