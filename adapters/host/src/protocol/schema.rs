//! The protocol as JSON Schema, made from the Rust types.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::options::HostOptions;
use super::pending::{AllAnswered, Answered, Hello, SessionPage, UnsettledAgents};
use super::translation::{Launch, PromptResponse, Step};
use super::{Failure, failure};
use crate::history::{Explanation, Page, Topic};
use crate::{Command, Effect, Metrics, Reason, View};

/// Validates any line of the protocol. `x-methods` gives each method's parameters and result.
pub fn of_protocol() -> Value {
    Builder::new().finish()
}

/// As [`of_protocol`], with the types that only the bindings have.
pub fn of_bindings() -> Value {
    let mut builder = Builder::new();
    builder.taken.subschema_for::<(HostOptions, Launch, PromptResponse)>();
    builder.given.subschema_for::<Step>();
    builder.finish()
}

/// What lastword takes may leave a field out, where what it gives holds a null.
struct Builder {
    taken: SchemaGenerator,
    given: SchemaGenerator,
    own: Map<String, Value>,
    methods: Map<String, Value>,
}

impl Builder {
    fn new() -> Self {
        let settings = SchemaSettings::draft2020_12();
        let (taken, given) = (settings.clone().for_deserialize(), settings.for_serialize());
        let (taken, given) = (taken.into_generator(), given.into_generator());
        Self { taken, given, own: Map::new(), methods: Map::new() }
    }

    fn method<R: JsonSchema>(&mut self, name: &str, about: &str, params: Value) {
        let title = format!("{}Params", pascal_case(name));
        let result = self.given.subschema_for::<R>();
        let method = json!({"description": about, "params": to(&title), "result": result});
        self.methods.insert(name.into(), method);
        self.own.insert(title, params);
    }

    /// Returns the commands' names.
    fn commands(&mut self) -> Vec<String> {
        let all = Command::json_schema(&mut self.taken).to_value();
        for variant in all["oneOf"].as_array().into_iter().flatten() {
            let [name, target] =
                ["/properties/method/const", "/properties/params/$ref"].map(|pointer| {
                    variant.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
                });
            let title = target.trim_start_matches("#/$defs/");
            let mut params = self.taken.definitions().get(title).cloned().unwrap_or_default();
            params["properties"]["at"] =
                optional("integer", "When it happened, in Unix milliseconds, if not now.");
            params["properties"]["key"] =
                optional("string", "Makes a retry safe: a repeat gets the first answer.");
            let about = params["description"].as_str().unwrap_or_default().to_owned();
            self.method::<Answered>(name, &about, params);
        }
        self.methods.keys().cloned().collect()
    }

    fn other_methods(&mut self) {
        let session = || json!({"type": "string", "description": "The session."});
        let limit = || optional("integer", "How many: 100 by default, and at most 1,000.");
        let list_of = |items: Value, about: &str| json!({"type": ["array", "null"], "items": items, "description": about});
        let topic = self.taken.subschema_for::<Topic>().to_value();
        let nothing = || object(json!({}), &[]);

        let commands =
            json!({"type": "array", "items": to("Command"), "description": "From 1 to 1,024."});
        let params = object(json!({"commands": commands}), &["commands"]);
        self.method::<AllAnswered>("atomic", "Stores several commands, all or none.", params);
        let params = object(json!({"session": session()}), &["session"]);
        self.method::<View>("view", "A session after every earlier call.", params);
        let after = optional("string", "The `next` of the page before.");
        let params = object(json!({"after": after, "limit": limit()}), &[]);
        self.method::<SessionPage>("sessions", "A page of the sessions.", params);
        let params = json!({
            "session": optional("string", "Only this session's events."),
            "topics": list_of(topic, "Only these. By default, all but `routine`."),
            "since": optional("integer", "Only events at or after this time."),
            "until": optional("integer", "Only events before this time."),
            "after": optional("integer", "The `next` or `read_to` of the page before."),
            "limit": limit(),
        });
        self.method::<Page>(
            "history",
            "A page of what was stored, oldest first.",
            object(params, &[]),
        );
        let turn = optional("string", "The turn, if not the latest.");
        let params = object(json!({"session": session(), "turn": turn}), &["session"]);
        self.method::<Explanation>(
            "explain",
            "Why a turn reads as it does, and why the queue is held.",
            params,
        );
        self.method::<UnsettledAgents>(
            "unsettled_agents",
            "The agents that are not proven gone.",
            nothing(),
        );
        self.method::<Metrics>("metrics", "The writer's counters.", nothing());
        self.method::<Hello>("hello", "The release, and its methods.", nothing());

        let sessions = list_of(json!({"type": "string"}), "Only these. By default, all.");
        let params = object(json!({"sessions": sessions}), &[]);
        self.method::<Answered>("subscribe", "Starts `changed` notifications.", params);
        self.method::<Answered>("unsubscribe", "Stops `changed` notifications.", nothing());
        self.method::<Answered>("subscribe_effects", "Starts `effect` notifications.", nothing());
    }

    fn finish(mut self) -> Value {
        let commands = self.commands();
        self.other_methods();
        self.given.subschema_for::<(Effect, Failure, Reason)>();
        let call = |name: &String| {
            let fields = json!({"method": {"const": name}, "params": self.methods[name]["params"]});
            json!({"type": "object", "properties": fields, "required": ["method"]})
        };
        let command = json!({"description": "Any command.", "oneOf": Vec::from_iter(commands.iter().map(call))});
        let requests = Vec::from_iter(self.methods.keys().map(call));
        let mut results = Vec::new();
        for result in self.methods.values().map(|it| &it["result"]) {
            results.extend((!results.contains(&result)).then_some(result));
        }

        let mut types = self.given.take_definitions(true);
        types.extend(self.taken.take_definitions(true));
        // The parameters stand for the commands. A relaunch lists `Evidence` without `at` or `key`.
        let is_command = |title: &str| commands.iter().any(|it| pascal_case(it) == title);
        types
            .retain(|title, _| title == "Evidence" || !is_command(title) && title != "SendMessage");
        let faults = json!({"enum": failure::FAULTS});
        let update = json!({"session": {"type": "string"}, "view": {"anyOf": [to("View"), {"type": "null"}]}});
        let id = json!({"type": ["string", "number", "null"]});
        let notification = |name, params| json!({"properties": {"method": {"const": name}, "params": params}, "required": ["method", "params"]});
        let more = json!({
            "Command": command,
            "ErrorReason": {"description": "Why a call failed.", "anyOf": [to("Reason"), faults]},
            "Update": {
                "description": "A session has changed. Its view is null if it was forgotten.",
                "type": "object", "properties": update, "required": ["session", "view"],
            },
            "Request": {"properties": {"id": id}, "oneOf": requests},
            "Response": {
                "properties": {"id": id, "result": {"anyOf": results}, "error": to("Failure")},
                "required": ["id"], "oneOf": [{"required": ["result"]}, {"required": ["error"]}],
            },
            "Notification": {"oneOf": [
                notification("changed", to("Update")),
                notification("effect", to("Effect")),
                notification("lost", to("Failure")),
            ]},
            "Message": {
                "type": "object", "properties": {"jsonrpc": {"const": "2.0"}}, "required": ["jsonrpc"],
                "anyOf": [to("Request"), to("Response"), to("Notification")],
            },
        });
        types.extend(self.own.into_iter().chain(more.as_object().cloned().unwrap_or_default()));
        types.sort_keys();
        let mut schema = json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": "One line of the lastword protocol",
            "anyOf": [to("Message"), {"type": "array", "items": to("Message"), "minItems": 1}],
            "x-methods": self.methods,
            "$defs": types,
        });
        tidy(&mut schema);
        schema
    }
}

/// `turn_start` as `TurnStart`.
pub fn pascal_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn to(title: &str) -> Value {
    json!({"$ref": format!("#/$defs/{title}")})
}

fn optional(kind: &str, about: &str) -> Value {
    json!({"type": [kind, "null"], "description": about})
}

fn object(fields: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": fields, "required": required, "additionalProperties": false})
}

/// Keeps the first paragraph of each doc comment, without Rust's links, and drops Rust's widths.
fn tidy(schema: &mut Value) {
    if let Some(Value::String(about)) = schema.get_mut("description") {
        let first = about.split("\n\n").next().unwrap_or_default();
        *about = first
            .replace('\n', " ")
            .replace("[`", "`")
            .replace("`]", "`")
            .replace("None ", "Null ");
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => {
            fields.retain(|name, value| name != "format" || !value.is_string());
            fields.values_mut().for_each(tidy);
        }
        _ => {}
    }
}
