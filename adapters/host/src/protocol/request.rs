//! From JSON to a typed call. A parameter that this release does not know is an error: a misspelt
//! `turn` must not stop the wrong turn.

use std::borrow::Cow;
use std::fmt;

use lastword::limits::{MAX_DATA_BYTES, MAX_DETAIL_BYTES, MAX_ID_BYTES, MAX_TEXT_BYTES};
use lastword::{Command, Request, SessionId};
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Failure, strings};

/// Requests in a batch, and commands in an atomic unit.
const MAX_LIST: usize = 1024;
/// Any parameter without a limit of its own, as JSON. Only a list of names comes near it.
const MAX_PARAMETER_BYTES: usize = 1 << 20;
/// What is kept of a string that must not be refused: enough for the rules to find it overlong.
const CUT_BYTES: usize = 2 * MAX_DETAIL_BYTES;
/// No limit on a string refuses these.
const NEVER_TOO_LARGE: &[&str] = &["stop", "close", "evict", "turn_end"];
/// In the host's own data. A view that holds it stays within the 128 that JSON parsers often allow.
const MAX_NESTING: usize = 100;
const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

/// What every command takes.
pub const COMMON: &[&str] = &["at", "key"];
/// The methods that are not commands.
pub const OTHER_METHODS: &[(&str, &[&str])] = &[
    ("atomic", &["commands"]),
    ("view", &["session"]),
    ("sessions", &["after", "limit"]),
    ("subscribe", &["sessions"]),
    ("unsubscribe", &[]),
    ("subscribe_effects", &[]),
    ("hello", &[]),
];

pub enum Call {
    Command(Request),
    Atomic(Vec<Request>),
    View(SessionId),
    Sessions(Page),
    Subscribe(Option<Vec<SessionId>>),
    Unsubscribe,
    SubscribeEffects,
    Hello,
}

pub struct Page {
    pub after: Option<SessionId>,
    pub limit: usize,
}

/// Its fields are checked one by one, so that an error can still carry the id.
#[derive(Deserialize)]
pub struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

fn even_null<'a, D: Deserializer<'a>>(input: D) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

impl<'a> Envelope<'a> {
    pub fn parse(json: &'a RawValue) -> Result<Self, Failure> {
        if !json.get().starts_with('{') {
            return Err(Failure::invalid_request("a request is a JSON object"));
        }
        let envelope: Self = serde_json::from_str(json.get()).map_err(Failure::invalid_request)?;
        if envelope.id.is_some_and(|id| id.get().starts_with(['{', '[', 't', 'f'])) {
            return Err(Failure::invalid_request("`id` must be a string or a number"));
        }
        // It is kept until the reply is written.
        if envelope.id.is_some_and(|id| id.get().len() > MAX_ID_BYTES) {
            return Err(Failure::too_long("`id`", MAX_ID_BYTES));
        }
        Ok(envelope)
    }

    pub fn id(&self) -> Option<Box<RawValue>> {
        self.id.map(ToOwned::to_owned)
    }

    pub fn call(&self) -> Result<Call, Failure> {
        if self.jsonrpc.is_none_or(|version| version.get() != r#""2.0""#) {
            return Err(Failure::invalid_request(r#"a request needs "jsonrpc": "2.0""#));
        }
        let method = self.method()?;
        let Some((_, known)) = OTHER_METHODS.iter().find(|(name, _)| *name == method) else {
            return self.command().map(Call::Command);
        };
        let mut params = Params::parse(&method, self.params, known)?;
        Ok(match &*method {
            "atomic" => {
                let commands = list(params.require("commands")?, "`commands`");
                let commands =
                    commands.map_err(|problem| Failure::invalid_params(&method, problem))?;
                let requests = commands.into_iter().map(|it| Envelope::parse(it)?.command());
                let requests = requests.collect::<Result<_, _>>();
                Call::Atomic(requests.map_err(|it| it.in_params_of(&method))?)
            }
            "view" => Call::View(params.require("session")?),
            "sessions" => {
                let limit = params.take("limit")?.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
                Call::Sessions(Page { after: params.take("after")?, limit })
            }
            "subscribe" => Call::Subscribe(params.take("sessions")?),
            "unsubscribe" => Call::Unsubscribe,
            "subscribe_effects" => Call::SubscribeEffects,
            _ => Call::Hello,
        })
    }

    fn method(&self) -> Result<String, Failure> {
        let method = self.method.and_then(|json| strings::lossy_start(json.get(), MAX_ID_BYTES));
        method.ok_or_else(|| Failure::invalid_request("a request needs a `method`, as a string"))
    }

    fn command(&self) -> Result<Request, Failure> {
        let method = self.method()?;
        let known = Command::METHODS.iter().find(|(name, _)| *name == method);
        let (_, known) = known.ok_or_else(|| Failure::unknown_method(&method))?;
        let mut params = Params::parse(&method, self.params, known)?;
        // The rules would not remember it.
        params.given.retain(|(name, it)| *name != "key" || it.get().len() <= MAX_PARAMETER_BYTES);
        let (at, key) = (params.take("at")?, params.take("key")?);

        let mut json = format!(r#"{{"method":"{method}","params":{{"#);
        for (place, (name, value)) in params.given.iter().enumerate() {
            let comma = if place == 0 { "" } else { "," };
            json.extend([comma, "\"", name, "\":", &for_the_rules(name, value.get())]);
        }
        json.push_str("}}");
        let command = typed::<Command>(&json);
        let mut request = Request::new(command.map_err(|it| Failure::invalid_params(&method, it))?);
        (request.at, request.key) = (at, key);
        Ok(request)
    }
}

/// A parameter that has passed [`check_size`], as the JSON of its type.
fn for_the_rules<'j>(name: &str, json: &'j str) -> Cow<'j, str> {
    let string = match name {
        // Any JSON, which the rules keep as text.
        "data" | "process" => Some(json.into()),
        "text" | "evidence" => None,
        // An agent's own words can be cut anywhere, even inside a surrogate pair.
        "detail" => strings::lossy_start(json, CUT_BYTES),
        _ if json.len() > MAX_PARAMETER_BYTES => strings::lossy_start(json, CUT_BYTES),
        _ => None,
    };
    string.map_or(json.into(), |string| json!(string).to_string().into())
}

/// The limits that have to hold before a value is parsed, since it then takes many times the room.
fn check_size(method: &str, name: &str, json: &str) -> Result<(), Failure> {
    let is_cut = json.starts_with('"') && (name == "detail" || NEVER_TOO_LARGE.contains(&method));
    let (bytes, limit) = match name {
        "data" | "process" => (json.len(), MAX_DATA_BYTES),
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
    let is_any_json = matches!(name, "data" | "process");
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
fn typed<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(
        |error| {
            let problem = without_place(error.inner());
            match error.path().to_string().strip_prefix("params.") {
                Some(name) => format!("`{name}`: {problem}"),
                None => problem,
            }
        },
    )
}

fn without_place(error: &serde_json::Error) -> String {
    let place = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&place).into()
}

/// A method's parameters, each still as text. A null is as good as none.
struct Params<'a, 'm> {
    method: &'m str,
    known: &'static [&'static str],
    given: Vec<(&'static str, &'a RawValue)>,
}

impl<'a, 'm> Params<'a, 'm> {
    fn parse(
        method: &'m str,
        json: Option<&'a RawValue>,
        known: &'static [&'static str],
    ) -> Result<Self, Failure> {
        let params = Self { method, known, given: Vec::new() };
        let json = json.map(RawValue::get).filter(|json| *json != "[]").unwrap_or("{}");
        // The parser's own message would quote all of it.
        if !json.starts_with('{') {
            return Err(Failure::invalid_params(
                method,
                "give the parameters by name, in an object",
            ));
        }
        let parsed = serde_json::Deserializer::from_str(json).deserialize_map(params);
        let params =
            parsed.map_err(|error| Failure::invalid_params(method, without_place(&error)))?;
        params.given.iter().try_for_each(|(name, value)| check_size(method, name, value.get()))?;
        Ok(params)
    }

    fn take<T: Deserialize<'a>>(&mut self, name: &str) -> Result<Option<T>, Failure> {
        let given = self.given.extract_if(.., |(given, _)| *given == name).next();
        let value = given.map(|(_, value)| typed(value.get())).transpose();
        value
            .map_err(|problem| Failure::invalid_params(self.method, format!("`{name}`: {problem}")))
    }

    fn require<T: Deserialize<'a>>(&mut self, name: &str) -> Result<T, Failure> {
        let missing = || Failure::invalid_params(self.method, format!("missing field `{name}`"));
        self.take(name)?.ok_or_else(missing)
    }
}

impl<'a> Visitor<'a> for Params<'a, '_> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("parameters by name")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((name, value)) = map.next_entry::<Cow<str>, &RawValue>()? {
            let known = self.known.iter().chain(COMMON).find(|known| **known == name);
            let start = || String::from_iter(name.chars().take(MAX_ID_BYTES));
            let name = *known.ok_or_else(|| de::Error::unknown_field(&start(), self.known))?;
            if self.given.iter().any(|(given, _)| *given == name) {
                return Err(de::Error::duplicate_field(name));
            }
            if value.get() != "null" || name == "data" {
                self.given.push((name, value));
            }
        }
        Ok(self)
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
