//! From JSON to a typed call. A parameter that this release does not know is an error: a misspelt
//! `turn` must not stop the wrong turn.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::params::{MAX_PARAMETER_BYTES, Params, for_the_rules, typed};
use super::{Failure, strings};
use crate::history::Query;
use crate::limits::MAX_ID_BYTES;
use crate::{Command, Request, SessionId, TurnId};

/// Requests in a batch, and commands in an atomic unit.
const MAX_LIST: usize = 1024;
const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

/// What every command takes.
pub const COMMON: &[&str] = &["at", "key"];
/// The methods that are not commands.
pub const OTHER_METHODS: &[(&str, &[&str])] = &[
    ("atomic", &["commands"]),
    ("view", &["session"]),
    ("sessions", &["after", "limit"]),
    ("history", &["session", "topics", "since", "until", "after", "limit"]),
    ("explain", &["session", "turn"]),
    ("unsettled_agents", &[]),
    ("metrics", &[]),
    ("subscribe", &["sessions"]),
    ("unsubscribe", &[]),
    ("subscribe_effects", &[]),
    ("hello", &[]),
];

pub enum Call {
    Command(Request),
    Atomic(Vec<Request>),
    View(SessionId),
    Read(Read),
    Subscription(Subscription),
}

pub enum Read {
    Sessions { after: Option<SessionId>, limit: usize },
    History(Query),
    Explain(SessionId, Option<TurnId>),
    UnsettledAgents,
    Metrics,
    Hello,
}

pub enum Subscription {
    /// To these sessions' changes, or to everyone's.
    Changes(Option<Vec<SessionId>>),
    NoChanges,
    Effects,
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
        Call::of(&self.method()?, self.params)
    }

    fn method(&self) -> Result<String, Failure> {
        let method = self.method.and_then(|json| strings::lossy_start(json.get(), MAX_ID_BYTES));
        method.ok_or_else(|| Failure::invalid_request("a request needs a `method`, as a string"))
    }
}

impl Call {
    /// For a caller that has no envelope.
    pub(super) fn parse(method: &str, params: &str) -> Result<Self, Failure> {
        let params = serde_json::from_str(params).map_err(|it| Failure::invalid_params(method, it));
        Self::of(method, params?)
    }

    fn of(method: &str, json: Option<&RawValue>) -> Result<Self, Failure> {
        let Some((_, known)) = OTHER_METHODS.iter().find(|(name, _)| *name == method) else {
            return command(method, json).map(Self::Command);
        };
        let mut params = Params::parse(method, json, known)?;
        let limit = params.take("limit")?.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
        Ok(match method {
            "atomic" => {
                let commands = list(params.require("commands")?, "`commands`");
                let commands =
                    commands.map_err(|problem| Failure::invalid_params(method, problem))?;
                let request =
                    |it| Envelope::parse(it).and_then(|it| command(&it.method()?, it.params));
                let requests = commands.into_iter().map(request).collect::<Result<_, _>>();
                Self::Atomic(requests.map_err(|it| it.in_params_of(method))?)
            }
            "view" => Self::View(params.require("session")?),
            "sessions" => Self::Read(Read::Sessions { after: params.take("after")?, limit }),
            "history" => Self::Read(Read::History(Query {
                sessions: Vec::from_iter(params.take("session")?),
                topics: params.take("topics")?.unwrap_or_default(),
                since: params.take("since")?,
                until: params.take("until")?,
                after: params.take("after")?.unwrap_or_default(),
                limit,
            })),
            "explain" => {
                Self::Read(Read::Explain(params.require("session")?, params.take("turn")?))
            }
            "unsettled_agents" => Self::Read(Read::UnsettledAgents),
            "metrics" => Self::Read(Read::Metrics),
            "subscribe" => Self::Subscription(Subscription::Changes(params.take("sessions")?)),
            "unsubscribe" => Self::Subscription(Subscription::NoChanges),
            "subscribe_effects" => Self::Subscription(Subscription::Effects),
            _ => Self::Read(Read::Hello),
        })
    }
}

fn command(method: &str, json: Option<&RawValue>) -> Result<Request, Failure> {
    let known = Command::METHODS.iter().find(|(name, _)| *name == method);
    let (_, known) = known.ok_or_else(|| Failure::unknown_method(method))?;
    let mut params = Params::parse(method, json, known)?;
    // The rules would not remember it.
    params.given.retain(|(name, it)| *name != "key" || it.get().len() <= MAX_PARAMETER_BYTES);
    let (at, key) = (params.take("at")?, params.take("key")?);

    let mut text = format!(r#"{{"method":"{method}","params":{{"#);
    for (place, (name, value)) in params.given.iter().enumerate() {
        let comma = if place == 0 { "" } else { "," };
        text.extend([comma, "\"", name, "\":", &for_the_rules(name, value.get())]);
    }
    text.push_str("}}");
    let command = typed::<Command>(&text);
    let mut request = Request::new(command.map_err(|it| Failure::invalid_params(method, it))?);
    (request.at, request.key) = (at, key);
    Ok(request)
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
