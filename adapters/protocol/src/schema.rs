//! The protocol as JSON Schema, made from the table of methods and the Rust types.

use std::collections::HashMap;

use lastword::{Command, Effect, Reason};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::bridge::offline::{Compacted, Salvaged, Verified};
use crate::bridge::translation::{Launch, Step};
use crate::failure::{FAULTS, Failure};
use crate::methods;
use crate::methods::define::{Kind, Method, Signature};
use crate::options::HostOptions;
use crate::responses::PromptResponse;
use crate::results::Answered;

/// Validates any line of the protocol. `x-methods` gives each method's parameters and result.
pub fn of_protocol() -> Value {
    Types::new().into_schema()
}

/// As [`of_protocol`], with the types that only the bindings have.
pub fn of_bindings() -> Value {
    let mut types = Types::new();
    types.taken.subschema_for::<(HostOptions, Launch, PromptResponse)>();
    types.given.subschema_for::<(Step, Compacted, Salvaged, Verified)>();
    types.into_schema()
}

/// `turn_start` as `TurnStart`.
pub fn pascal_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

/// What lastword takes may leave a field out, where what it gives holds a null.
struct Types {
    taken: SchemaGenerator,
    given: SchemaGenerator,
}

struct Description {
    doc: Value,
    params: Value,
    result: Value,
}

impl Types {
    fn new() -> Self {
        let settings = SchemaSettings::draft2020_12();
        Self {
            taken: settings.clone().for_deserialize().into_generator(),
            given: settings.for_serialize().into_generator(),
        }
    }

    fn into_schema(mut self) -> Value {
        let command_types = self.command_types();
        let (mut methods, mut params_types) = (Map::new(), Map::new());
        for method in methods::all() {
            let Description { doc, params, result } = match method.kind {
                Kind::Command => self.describe_command(command_types.get(method.name)),
                Kind::Other { signature, .. } => self.describe(signature),
            };
            let title = params_title(&method);
            let entry = json!({"description": doc, "params": reference(&title), "result": result});
            methods.insert(method.name.into(), entry);
            params_types.insert(title, params);
        }

        self.given.subschema_for::<(Effect, Failure, Reason)>();
        self.given.subschema_for::<lastword::supervisor::Event>();
        let mut types = self.given.take_definitions(true);
        types.extend(self.taken.take_definitions(true));
        types.extend(params_types);
        types.extend(message_types(&methods));
        // A command's parameters stand for its type, unless another type names it, as a relaunch
        // names `Evidence`.
        let all_text = json!([types, methods]).to_string();
        let is_command = |title: &str| command_types.values().any(|command| command == title);
        types.retain(|title, _| !is_command(title) || all_text.contains(&format!("/{title}\"")));
        types.sort_keys();

        let message = reference("Message");
        let mut schema = json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": "One line of the lastword protocol",
            "anyOf": [message, {"type": "array", "items": message, "minItems": 1}],
            "x-methods": methods,
            "$defs": types,
        });
        tidy(&mut schema);
        schema
    }

    /// The name of each command's type, by its method.
    fn command_types(&mut self) -> HashMap<String, String> {
        let command = Command::json_schema(&mut self.taken).to_value();
        let entries = command["oneOf"].as_array().into_iter().flatten().filter_map(|variant| {
            let method = variant["properties"]["method"]["const"].as_str()?;
            let target = variant["properties"]["params"]["$ref"].as_str()?;
            Some((method.into(), target.trim_start_matches("#/$defs/").into()))
        });
        entries.collect()
    }

    fn describe_command(&mut self, title: Option<&String>) -> Description {
        let definition = title.and_then(|title| self.taken.definitions().get(title));
        let mut params = definition.cloned().unwrap_or_default();
        params["properties"]["at"] = json!({
            "type": ["integer", "null"],
            "description": "When it happened, in Unix milliseconds, if not now.",
        });
        params["properties"]["key"] = json!({
            "type": ["string", "null"],
            "description": "Makes a retry safe: a repeat gets the first answer.",
        });
        let result = self.given.subschema_for::<Answered>().to_value();
        Description { doc: params["description"].clone(), params, result }
    }

    fn describe(&mut self, signature: &Signature) -> Description {
        let mut properties = Map::new();
        for param in signature.params {
            let mut schema = (param.schema)(&mut self.taken);
            // The released schema gives these numbers no bound, and it may only grow.
            schema.ensure_object().shift_remove("minimum");
            schema.insert("description".into(), param.doc.trim().into());
            properties.insert(param.name.into(), schema.to_value());
        }
        let required = signature.params.iter().filter(|param| param.is_required);
        let params = json!({
            "type": "object",
            "properties": properties,
            "required": Vec::from_iter(required.map(|param| param.name)),
            "additionalProperties": false,
        });
        let result = (signature.result)(&mut self.given).to_value();
        Description { doc: signature.doc.trim().into(), params, result }
    }
}

/// JSON-RPC's messages, and their parts that have no Rust type.
fn message_types(described: &Map<String, Value>) -> Map<String, Value> {
    let call = |method: Method| {
        let params = reference(&params_title(&method));
        let properties = json!({"method": {"const": method.name}, "params": params});
        json!({"type": "object", "properties": properties, "required": ["method"]})
    };
    let notification = |name: &str, params: &str| {
        let properties = json!({"method": {"const": name}, "params": reference(params)});
        json!({"properties": properties, "required": ["method", "params"]})
    };
    let notifications =
        [("changed", "Update"), ("effect", "Effect"), ("lost", "Failure"), ("event", "Event")];
    let notifications =
        Vec::from_iter(notifications.map(|(name, params)| notification(name, params)));
    let commands = methods::all().filter(|method| matches!(method.kind, Kind::Command));
    let mut results = Vec::new();
    for method in described.values() {
        if !results.contains(&method["result"]) {
            results.push(method["result"].clone());
        }
    }
    let id = json!({"type": ["string", "number", "null"]});

    let types = json!({
        "Command": {"description": "Any command.", "oneOf": Vec::from_iter(commands.map(call))},
        "ErrorReason": {
            "description": "Why a call failed.",
            "anyOf": [reference("Reason"), {"enum": FAULTS}],
        },
        "Update": {
            "description": "A session has changed. Its view is null if it was forgotten.",
            "type": "object",
            "properties": {
                "session": {"type": "string"},
                "view": {"anyOf": [reference("View"), {"type": "null"}]},
            },
            "required": ["session", "view"],
        },
        "Request": {"properties": {"id": id}, "oneOf": Vec::from_iter(methods::all().map(call))},
        "Response": {
            "properties": {"id": id, "result": {"anyOf": results}, "error": reference("Failure")},
            "required": ["id"],
            "oneOf": [{"required": ["result"]}, {"required": ["error"]}],
        },
        "Notification": {"oneOf": notifications},
        "Message": {
            "type": "object",
            "properties": {"jsonrpc": {"const": "2.0"}},
            "required": ["jsonrpc"],
            "anyOf": [reference("Request"), reference("Response"), reference("Notification")],
        },
    });
    types.as_object().cloned().unwrap_or_default()
}

fn params_title(method: &Method) -> String {
    format!("{}Params", pascal_case(method.name))
}

fn reference(title: &str) -> Value {
    json!({"$ref": format!("#/$defs/{title}")})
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
