//! A view as the protocol gives it: the host's own data in it is JSON again, and not text.

use std::mem::take;

use lastword::view::{EntryView, SendView, StopView, TurnView};
use lastword::{Effect, View};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::results::with_data;

/// A view's JSON. Its long lists are written straight out, which takes a fraction of the time.
pub struct ViewJson {
    /// Every field, with those lists empty.
    fields: Value,
    turns: Vec<TurnView>,
    sends: Vec<SendJson>,
    stops: Vec<StopView>,
    effects: Vec<Effect>,
    digest: Vec<EntryView>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum SendJson {
    Plain(SendView),
    WithData(Value),
}

impl From<View> for ViewJson {
    fn from(mut view: View) -> Self {
        let send_json = |send: SendView| match send.data {
            None => SendJson::Plain(send),
            Some(_) => SendJson::WithData(with_data(json!(send), ["/data"])),
        };
        let lone = ["/data", "/agent/process", "/agent_config/description"];
        let data = lone.into_iter().chain(["/replaced/*/process", "/prompts/*/input"]);
        Self {
            turns: take(&mut view.turns),
            sends: take(&mut view.sends).into_iter().map(send_json).collect(),
            stops: take(&mut view.stops),
            effects: take(&mut view.effects),
            digest: take(&mut view.digest),
            fields: with_data(json!(view), data),
        }
    }
}

impl Serialize for ViewJson {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_map(None)?;
        for (name, value) in self.fields.as_object().into_iter().flatten() {
            match name.as_str() {
                "turns" => object.serialize_entry(name, &self.turns),
                "sends" => object.serialize_entry(name, &self.sends),
                "stops" => object.serialize_entry(name, &self.stops),
                "effects" => object.serialize_entry(name, &self.effects),
                "digest" => object.serialize_entry(name, &self.digest),
                _ => object.serialize_entry(name, value),
            }?;
        }
        object.end()
    }
}

/// A view as the protocol gives it.
pub fn view_json(view: &View) -> Value {
    json!(ViewJson::from(view.clone()))
}
