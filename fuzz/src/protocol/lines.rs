//! A client that mostly sends valid requests, and knows what each of its lines is owed.

use arbitrary::{Result, Unstructured};
use lastword_core::{SessionId, Timestamp, plausible_request};
use lastword_store::simulation::later;
use lastword_store::{Engine, Replay};
use serde_json::{Value, json};

use crate::mutate::mutate;
use crate::no_log;

/// Stands in for a parameter's value until the request is text.
const ODD: &str = "ODD";
const ODD_VALUES: &[&str] = &[
    "null",
    "true",
    "-1",
    "0.5",
    "1e999",
    "18446744073709551616",
    "[]",
    "[[]]",
    r#"{"a":{"a":1}}"#,
    r#""""#,
    r#""\ud800""#,
    r#""\u0000\n\"""#,
];

/// The ids are JSON text.
#[derive(Debug)]
pub(super) enum Owed {
    /// A reply with this id, or without an id no reply.
    One(Option<String>),
    /// An array with these ids, or without any no reply.
    Batch(Vec<String>),
    /// A reply of some sort.
    Something,
    /// It may have become a request without an id.
    Unknown,
}

pub(super) struct Client {
    /// Follows the server roughly, so that most commands are taken.
    mirror: Engine,
    now: Timestamp,
    ids: u64,
}

impl Client {
    pub fn new() -> Self {
        Self { mirror: no_log::engine(Replay::default()), now: Timestamp::default(), ids: 0 }
    }

    pub fn line(&mut self, u: &mut Unstructured) -> Result<(Vec<u8>, Owed)> {
        let mut bytes = match u.int_in_range(0..=15)? {
            0..=11 => return self.request(u).map(|(json, id)| (json.into(), Owed::One(id))),
            12 => {
                let batch = (0..u.int_in_range(1..=4)?).map(|_| self.request(u));
                let (batch, ids): (Vec<_>, Vec<_>) = batch.collect::<Result<_>>()?;
                let owed = Owed::Batch(ids.into_iter().flatten().collect());
                return Ok((format!("[{}]", batch.join(",")).into(), owed));
            }
            13..=14 => {
                let mut bytes = self.request(u)?.0.into();
                mutate(u, &mut bytes)?;
                bytes
            }
            _ => u.arbitrary()?,
        };
        bytes.retain(|&byte| byte != b'\n');
        let owed = owed_to_any(&bytes);
        Ok((bytes, owed))
    }

    /// Its envelope is valid, though its parameters may not be. Returns its id too.
    fn request(&mut self, u: &mut Unstructured) -> Result<(String, Option<String>)> {
        let session: SessionId = u.arbitrary()?;
        let call = |method, params| json!({"method": method, "params": params});
        let mut request = match u.int_in_range(0..=31)? {
            0..=21 => self.command(u)?,
            22..=23 => call("atomic", json!({"commands": [self.command(u)?, self.command(u)?]})),
            24..=26 => call("view", json!({"session": session})),
            27 => call("sessions", json!({"after": session, "limit": u.arbitrary::<u8>()?})),
            28 => {
                call("subscribe", json!({"sessions": u.arbitrary::<bool>()?.then_some([session])}))
            }
            29..=30 => call(u.choose(&["unsubscribe", "subscribe_effects", "hello"])?, json!({})),
            _ => call(u.arbitrary()?, json!({})),
        };
        let params = request["params"].as_object_mut().unwrap();
        let mut odd = String::new();
        if !params.is_empty() && u.int_in_range(0..=7)? == 7 {
            let place = u.choose_index(params.len())?;
            *params.values_mut().nth(place).unwrap() = ODD.into();
            odd = odd_value(u)?;
        }

        self.ids += 1;
        request["jsonrpc"] = "2.0".into();
        let id = match u.int_in_range(0..=7)? {
            0..=4 => Some(json!(self.ids)),
            5 => Some(json!(format!("\"{}", self.ids))),
            6 => Some(Value::Null),
            _ => None,
        };
        request.as_object_mut().unwrap().extend(id.clone().map(|id| ("id".into(), id)));
        let mut json = request.to_string();
        if !odd.is_empty() {
            json = json.replace(&json!(ODD).to_string(), &odd);
        }
        Ok((json, id.map(|id| id.to_string())))
    }

    fn command(&mut self, u: &mut Unstructured) -> Result<Value> {
        self.now = later(u, self.now)?;
        let request = plausible_request(u, self.mirror.state(), self.now)?;
        let mut json = json!(request.command);
        json["params"]["at"] = json!(self.now);
        json["params"]["key"] = json!(request.key);
        let _ = self.mirror.submit(self.now, &[request]);
        Ok(json)
    }
}

fn odd_value(u: &mut Unstructured) -> Result<String> {
    Ok(match u.int_in_range(0..=7)? {
        0..=4 => (*u.choose(ODD_VALUES)?).into(),
        5 => json!(u.arbitrary::<&str>()?).to_string(),
        6 => json!("é".repeat(u.int_in_range(500..=5000)?)).to_string(),
        _ => {
            let depth = u.int_in_range(90..=200)?;
            "[".repeat(depth) + &"]".repeat(depth)
        }
    })
}

/// Only a blank line, or JSON with an object that has no id, can go unanswered.
fn owed_to_any(line: &[u8]) -> Owed {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let is_json = serde_json::from_slice::<&serde_json::value::RawValue>(line).is_ok();
    match serde_json::from_slice::<Value>(line) {
        _ if line.is_empty() => Owed::One(None),
        _ if !is_json => Owed::One(Some("null".into())),
        Ok(value) if value.get("id").is_some() || !line.contains(&b'{') => Owed::Something,
        _ => Owed::Unknown,
    }
}
