//! Newtypes for names, texts, numbers and times.

use std::borrow::Borrow;
use std::fmt;
use std::ops::{Add, Deref};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::limits::MAX_DETAIL_BYTES;
use crate::name::Name;

/// All are cheap to copy, because a session is copied whenever it changes.
macro_rules! strings {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name($inner);

        impl $name {
            /// The string itself.
            pub fn as_str(&self) -> &str {
                &self.0
            }

            /// Its bytes, in UTF-8.
            pub fn as_bytes(&self) -> &[u8] {
                self.0.as_bytes()
            }
        }

        impl Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl From<&$name> for $name {
            fn from(same: &Self) -> Self {
                same.clone()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self.as_str(), f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self.as_str(), f)
            }
        }
    )*};
}

strings! {
    /// Names a conversation within a store.
    SessionId(Name);
    /// Names a message within its session. Ids that begin with `lastword:` are reserved.
    SendId(Name);
    /// Names a turn within its session, across all of its agents.
    TurnId(Name);
    /// Names a wait within its session.
    WaitId(Name);
    /// Names a set of sessions that are paused together, such as a workspace.
    Group(Name);
    /// Makes a command safe to retry: a repeat gets the first answer.
    Key(Name);
    /// A message or a report.
    Text(Arc<str>);
    /// What went wrong, in the agent's or the host's words.
    Detail(Arc<str>);
    /// The host's own data, which the rules never read. JSON text, by convention.
    Data(Arc<str>);
    /// JSON text that may be as long as a [`Text`]. The rules never read it.
    Json(Arc<str>);
}

impl Detail {
    pub(crate) fn clipped(&self) -> Self {
        clip(self, MAX_DETAIL_BYTES).into()
    }
}

/// The whole characters within this many bytes.
pub(crate) fn clip(text: &str, bytes: usize) -> &str {
    &text[..(0..=bytes).rev().find(|&end| text.is_char_boundary(end)).unwrap_or_default()]
}

macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(u64);

        impl $name {
            /// The number itself.
            pub const fn get(self) -> u64 {
                self.0
            }
        }

        impl From<u64> for $name {
            fn from(number: u64) -> Self {
                Self(number)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

numbers! {
    /// Tells the processes that served one session apart. It only grows.
    AgentNumber;
    /// A place in an orchestrator's digest.
    Cursor;
    /// Tells the listings of a session's effects apart. It is the same after a restart.
    EffectId;
    /// Milliseconds since the Unix epoch.
    Timestamp;
    /// The place of an event among its session's. "Afterwards" always compares these (G2).
    Ordinal;
    /// Counts a session's recorded stops, from 1.
    StopNumber;
}

impl Ordinal {
    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

impl StopNumber {
    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

impl Timestamp {
    /// The time since `earlier`, or zero if the clock stepped back.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;
    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.as_millis().try_into().unwrap_or(u64::MAX)))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(0) + time.duration_since(UNIX_EPOCH).unwrap_or_default()
    }
}
