//! Checks each parameter against its type's limit, before any rule looks at it.

use crate::limits::{MAX_DATA_BYTES, MAX_ID_BYTES, MAX_TEXT_BYTES};
use crate::reply::refuse;
use crate::*;

pub(crate) trait Bounded {
    fn check(&self, _parameter: &str) -> Result<(), Refusal> {
        Ok(())
    }
}

fn at_most(limit: usize, text: &[u8], parameter: &str) -> Result<(), Refusal> {
    if text.len() > limit {
        refuse!(TooLarge, "`{parameter}` has {} bytes; shorten it to {limit}", text.len());
    }
    Ok(())
}

fn id(text: &[u8], parameter: &str) -> Result<(), Refusal> {
    if text.is_empty() {
        refuse!(Invalid, "`{parameter}` is empty; give it a name");
    }
    at_most(MAX_ID_BYTES, text, parameter)
}

macro_rules! bounded {
    (ids: $($id:ty),*; any_value: $($free:ty),*) => {
        $(impl Bounded for $id {
            fn check(&self, parameter: &str) -> Result<(), Refusal> {
                id(self.as_bytes(), parameter)
            }
        })*
        $(impl Bounded for $free {})*
    };
}

bounded! {
    ids: SessionId, SendId, TurnId, WaitId, Group, Key;
    any_value: bool, u64, PromptAnswer, AgentNumber, Cursor, Timestamp, Detail, By, Found, Receipt, TurnKind, End,
        StopReceipt, ReportState, WaitKind, Filing
}

impl Bounded for Text {
    fn check(&self, parameter: &str) -> Result<(), Refusal> {
        at_most(MAX_TEXT_BYTES, self.as_bytes(), parameter)
    }
}

impl Bounded for Json {
    fn check(&self, parameter: &str) -> Result<(), Refusal> {
        at_most(MAX_TEXT_BYTES, self.as_bytes(), parameter)
    }
}

impl Bounded for Data {
    fn check(&self, parameter: &str) -> Result<(), Refusal> {
        at_most(MAX_DATA_BYTES, self.as_bytes(), parameter)
    }
}

impl Bounded for Attachment {
    fn check(&self, parameter: &str) -> Result<(), Refusal> {
        id(self.mime_type.as_bytes(), "mime_type").and(self.data.check(parameter))
    }
}

impl Bounded for PromptQuestion {
    fn check(&self, parameter: &str) -> Result<(), Refusal> {
        self.text.check(parameter).and(self.options.check(parameter))
    }
}

impl<T: Bounded> Bounded for Option<T> {
    fn check(&self, parameter: &str) -> Result<(), Refusal> {
        self.iter().try_for_each(|value| value.check(parameter))
    }
}

impl<T: Bounded> Bounded for Vec<T> {
    fn check(&self, parameter: &str) -> Result<(), Refusal> {
        self.iter().try_for_each(|value| value.check(parameter))
    }
}
