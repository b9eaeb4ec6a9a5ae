//! The JSON Schema of the types that do not derive it. Ids are plain strings and numbers.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::*;

macro_rules! described {
    ($($($name:ident),* => $schema:tt;)*) => {$($(
        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*)*};
}

described! {
    SessionId, SendId, TurnId, WaitId, Group, Key, Text, Detail => {"type": "string"};
    AgentNumber, Cursor, EffectId, Timestamp => {"type": "integer", "minimum": 0};
    // The protocol takes and gives the host's data as JSON, not as the text that the rules keep.
    Data, Json, Change => {};
}
