//! The JSON Schema, in the few shapes that both languages need.

use lastword_protocol::schema::{self, pascal_case};
use serde_json::Value;

/// JSON-RPC's own, which a binding's user never sees.
const ENVELOPES: [&str; 4] = ["Message", "Notification", "Request", "Response"];

pub enum Type {
    Any,
    Boolean,
    Integer,
    Null,
    Number,
    String,
    Word(String),
    Named(String),
    List(Box<Type>),
    Map(Box<Type>),
    Either(Vec<Type>),
}

pub struct Field {
    pub name: String,
    pub about: String,
    pub kind: Type,
    pub is_required: bool,
}

pub struct Record {
    pub name: String,
    pub about: String,
    pub fields: Vec<Field>,
}

pub struct Alias {
    pub name: String,
    pub about: String,
    pub kind: Type,
}

pub struct Method {
    /// In the protocol.
    pub wire: String,
    /// In the bindings, as Python spells it.
    pub name: String,
    pub about: String,
    pub params: String,
    pub result: String,
}

#[derive(Default)]
pub struct Model {
    pub records: Vec<Record>,
    /// Each comes after those that it names.
    pub aliases: Vec<Alias>,
    pub methods: Vec<Method>,
}

impl Model {
    pub fn read() -> Self {
        let (schema, mut model) = (schema::of_bindings(), Self::default());
        for (name, it) in schema["$defs"].as_object().unwrap() {
            if !ENVELOPES.contains(&name.as_str()) && !name.to_lowercase().contains("subscribe") {
                model.define(name, it);
            }
        }
        model.aliases.sort_by_key(|it| {
            matches!(&it.kind, Type::Either(all) if all.iter().any(|it| matches!(it, Type::Named(_))))
        });
        for (wire, it) in schema["x-methods"].as_object().unwrap() {
            let name = match wire.as_str() {
                // The bindings have iterators, and a `relaunch` that takes a probe.
                "subscribe" | "unsubscribe" | "subscribe_effects" | "relaunch" | "watch" => {
                    continue;
                }
                // These are the supervisor's, whose classes are written by hand.
                "session" | "answer" | "result" | "run_task" | "detach" | "subscribe_events" => {
                    continue;
                }
                // On a host, those words mean the store.
                "open" | "close" => format!("{wire}_session"),
                _ => wire.clone(),
            };
            let [params, result] = ["params", "result"].map(|part| target(&it[part]).unwrap());
            model.methods.push(Method {
                wire: wire.clone(),
                name,
                about: about(it),
                params,
                result,
            });
        }
        model
    }

    pub fn fields(&self, record: &str) -> &[Field] {
        &self.records.iter().find(|it| it.name == record).unwrap().fields
    }

    fn define(&mut self, name: &str, schema: &Value) {
        let tagged = schema["oneOf"].as_array().filter(|all| all[0]["type"] == "object");
        let kind = match tagged {
            Some(all) => {
                Type::Either(all.iter().map(|it| self.variant(name, schema, it)).collect())
            }
            None if schema["type"] == "object" => {
                let record =
                    Record { name: name.into(), about: about(schema), fields: fields(schema) };
                return self.records.push(record);
            }
            None => kind(schema),
        };
        self.aliases.push(Alias { name: name.into(), about: about(schema), kind });
    }

    fn variant(&mut self, union: &str, shared: &Value, own: &Value) -> Type {
        let mut fields = fields(own);
        fields.sort_by_key(|it| !matches!(it.kind, Type::Word(_)));
        let Type::Word(tag) = &fields[0].kind else { panic!("{union} has no tag") };
        let name = pascal_case(tag) + union;
        fields.extend(self::fields(shared));
        self.records.push(Record { name: name.clone(), about: about(own), fields });
        Type::Named(name)
    }
}

fn about(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().into()
}

fn target(schema: &Value) -> Option<String> {
    Some(schema["$ref"].as_str()?.trim_start_matches("#/$defs/").into())
}

fn fields(schema: &Value) -> Vec<Field> {
    let field = |(name, it): (&String, &Value)| {
        let is_required =
            schema["required"].as_array().is_some_and(|all| all.contains(&name.as_str().into()));
        Field { name: name.clone(), about: about(it), kind: kind(it), is_required }
    };
    schema["properties"].as_object().into_iter().flatten().map(field).collect()
}

fn kind(schema: &Value) -> Type {
    let word = |it: &Value| Type::Word(it.as_str().unwrap().into());
    let simple = |name: &Value| match name.as_str().unwrap() {
        "array" => Type::List(kind(&schema["items"]).into()),
        "boolean" => Type::Boolean,
        "integer" => Type::Integer,
        "null" => Type::Null,
        "number" => Type::Number,
        "object" => Type::Map(kind(&schema["additionalProperties"]).into()),
        "string" => Type::String,
        other => panic!("no binding has a type for {other}"),
    };
    let choices = schema["oneOf"].as_array().or(schema["anyOf"].as_array());
    match (target(schema), choices, schema["enum"].as_array(), &schema["type"]) {
        (Some(name), ..) => Type::Named(name),
        (_, Some(all), ..) => Type::Either(all.iter().map(kind).collect()),
        (_, _, Some(all), _) => Type::Either(all.iter().map(word).collect()),
        _ if schema["const"].is_string() => word(&schema["const"]),
        (.., Value::Array(names)) => Type::Either(names.iter().map(simple).collect()),
        (.., Value::Null) => Type::Any,
        (.., name) => simple(name),
    }
}
