//! JSON-RPC's request object, and arrays of them.

use std::borrow::Cow;
use std::fmt;

use lastword::limits::MAX_ID_BYTES;
use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::failure::Failure;
use crate::params::strings;

/// Requests in a batch, and commands in an atomic unit.
const MAX_LIST: usize = 1024;

/// Its fields are checked one by one, so that an error can still carry the id.
#[derive(Deserialize)]
pub struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    pub id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
}

fn even_null<'a, D: Deserializer<'a>>(input: D) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

impl<'a> Envelope<'a> {
    pub fn parse(json: &'a str) -> Result<Self, Failure> {
        if !json.starts_with('{') {
            return Err(Failure::invalid_request("a request is a JSON object"));
        }
        let envelope: Self = serde_json::from_str(json).map_err(Failure::invalid_request)?;
        if envelope.id.is_some_and(|id| id.get().starts_with(['{', '[', 't', 'f'])) {
            return Err(Failure::invalid_request("`id` must be a string or a number"));
        }
        // The id is kept until the reply is written.
        if envelope.id.is_some_and(|id| id.get().len() > MAX_ID_BYTES) {
            return Err(Failure::too_long("`id`", MAX_ID_BYTES));
        }
        Ok(envelope)
    }

    pub fn check_version(&self) -> Result<(), Failure> {
        if self.jsonrpc.is_none_or(|version| version.get() != r#""2.0""#) {
            return Err(Failure::invalid_request(r#"a request needs "jsonrpc": "2.0""#));
        }
        Ok(())
    }

    pub fn method(&self) -> Result<Cow<'a, str>, Failure> {
        let method = self.method.map(RawValue::get).and_then(|json| {
            let plain = json.strip_prefix('"')?.strip_suffix('"');
            let plain = plain.filter(|it| it.len() <= MAX_ID_BYTES && !it.contains('\\'));
            plain.map(Cow::from).or_else(|| Some(strings::lossy_start(json, MAX_ID_BYTES)?.into()))
        });
        method.ok_or_else(|| Failure::invalid_request("a request needs a `method`, as a string"))
    }
}

/// The items of a JSON array that is neither empty nor past the limit.
pub fn list<'a>(json: &'a RawValue, what: &str) -> Result<Vec<&'a RawValue>, String> {
    struct Items;
    impl<'a> Visitor<'a> for Items {
        type Value = Vec<&'a RawValue>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an array")
        }

        /// It stops at the limit, and the parser then objects to what is left.
        fn visit_seq<S: SeqAccess<'a>>(self, mut items: S) -> Result<Self::Value, S::Error> {
            std::iter::from_fn(|| items.next_element().transpose()).take(MAX_LIST).collect()
        }
    }
    let items = serde_json::Deserializer::from_str(json.get()).deserialize_seq(Items).ok();
    let problem = || format!("{what} is an array of 1 to {MAX_LIST} objects");
    items.filter(|items| !items.is_empty()).ok_or_else(problem)
}
