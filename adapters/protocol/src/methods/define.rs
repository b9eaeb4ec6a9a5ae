//! What a row of the table becomes.

use lastword::{Error, Host, SessionId};
use schemars::{Schema, SchemaGenerator};
use serde_json::value::RawValue;

use crate::commands;
use crate::failure::Failure;
use crate::params::{COMMON, Params};
use crate::pending::Pending;
use crate::served::Served;

#[derive(Clone, Copy)]
pub struct Method {
    pub name: &'static str,
    /// Its own, without those that every command takes.
    pub params: &'static [&'static str],
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// The rules define it, and its result is their answer.
    Command,
    Other {
        signature: &'static Signature,
        handler: Handler,
    },
}

type Handler = fn(Context, Params) -> Result<Pending, Failure>;

/// What the schema says of a method.
pub struct Signature {
    pub doc: &'static str,
    pub params: &'static [Param],
    pub result: fn(&mut SchemaGenerator) -> Schema,
}

pub struct Param {
    pub name: &'static str,
    pub doc: &'static str,
    pub is_required: bool,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

/// What a handler acts on.
pub struct Context<'a> {
    pub served: &'a Served,
    /// Only a server has them.
    pub subscriptions: Option<&'a mut dyn Subscriptions>,
}

/// The notifications that one client has asked for.
pub trait Subscriptions {
    /// To these sessions' changes, or to everyone's. It replaces the last subscription.
    fn subscribe(&mut self, host: &Host, sessions: Option<Vec<SessionId>>) -> Result<(), Error>;
    /// As `subscribe` for all, beginning with every session and leaving out the changes that no view shows.
    fn watch(&mut self, host: &Host) -> Result<(), Error>;
    fn unsubscribe(&mut self);
    fn subscribe_events(&mut self, events: lastword::supervisor::Events) -> Result<(), Error>;
    fn subscribe_effects(&mut self, host: &Host) -> Result<(), Error>;
}

impl<'a> Context<'a> {
    pub fn host(&self) -> &'a Host {
        &self.served.host
    }

    pub fn subscriptions(self) -> Result<&'a mut dyn Subscriptions, Failure> {
        let way_out = "iterate over `changes`, `watch`, `events` or `effects` instead";
        self.subscriptions.ok_or_else(|| Failure::invalid_request(way_out))
    }
}

impl Method {
    pub fn command(name: &'static str, params: &'static [&'static str]) -> Self {
        Self { name, params, kind: Kind::Command }
    }

    pub fn param_names(&self) -> Vec<&'static str> {
        match self.kind {
            Kind::Command => [self.params, COMMON].concat(),
            Kind::Other { .. } => self.params.to_vec(),
        }
    }

    /// Blocks only while the writer's queue is full.
    pub fn begin(&self, context: Context, params: Option<&RawValue>) -> Result<Pending, Failure> {
        match self.kind {
            Kind::Command => {
                let request = commands::parse(self.name, params)?;
                Ok(context.served.submit(request)?.untyped())
            }
            Kind::Other { handler, .. } => {
                handler(context, Params::parse(self.name, params.map(RawValue::get), self.params)?)
            }
        }
    }
}

/// `name(required) [optional] -> Result = |context| handler;`
///
/// The handler sees each parameter as a variable, and gives a `Pending<Result>`.
macro_rules! methods {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident
        ($($(#[doc = $required_doc:literal])+ $required:ident: $required_type:ty,)*)
        $([$($(#[doc = $optional_doc:literal])+ $optional:ident: $optional_type:ty,)*])?
        -> $result:ty = |$context:pat_param| $handler:expr;
    )*) => {{
        use schemars::SchemaGenerator;
        use $crate::methods::define::{Kind, Method, Param, Signature};

        &[$(Method {
            name: stringify!($name),
            params: &[$(stringify!($required),)* $($(stringify!($optional),)*)?],
            kind: Kind::Other {
                signature: &Signature {
                    doc: concat!($($doc),+),
                    params: &[
                        $(Param {
                            name: stringify!($required),
                            doc: concat!($($required_doc),+),
                            is_required: true,
                            schema: SchemaGenerator::subschema_for::<$required_type>,
                        },)*
                        $($(Param {
                            name: stringify!($optional),
                            doc: concat!($($optional_doc),+),
                            is_required: false,
                            schema: SchemaGenerator::subschema_for::<Option<$optional_type>>,
                        },)*)?
                    ],
                    result: SchemaGenerator::subschema_for::<$result>,
                },
                handler: |$context, _params| {
                    $(let $required: $required_type = _params.require(stringify!($required))?;)*
                    $($(let $optional = _params.get::<$optional_type>(stringify!($optional))?;)*)?
                    let pending: $crate::pending::Pending<$result> = $handler;
                    Ok(pending.untyped())
                },
            },
        },)*]
    }};
}
pub(super) use methods;
