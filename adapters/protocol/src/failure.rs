//! JSON-RPC's error object.

use std::fmt::{self, Display};
use std::io::ErrorKind;

use lastword::{Error, Reason};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const REFUSED: i32 = -32000;
const STORE_FAILED: i32 = -32001;

/// A message can quote the input, which can be huge.
const MAX_MESSAGE_CHARS: usize = 4096;

/// The reasons that are not the rules'.
pub const FAULTS: [&str; 15] = [
    "parse_error",
    "invalid_request",
    "unknown_method",
    "invalid_params",
    "outcome_unknown",
    "poisoned",
    "replaced",
    "store_closed",
    "locked",
    "no_store",
    "damaged",
    "needs_newer",
    "database",
    "disk_full",
    "io",
];

/// Why a call failed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// JSON-RPC's code: -32000 for a refusal, and -32001 if the store failed.
    code: i32,
    /// The cause and the way out, for people.
    message: String,
    data: FailureData,
}

/// The cause, for programs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct FailureData {
    #[schemars(extend("$ref" = "#/$defs/ErrorReason"))]
    reason: String,
}

impl Failure {
    fn new(code: i32, reason: impl Display, message: impl Display) -> Self {
        let message = message.to_string().chars().take(MAX_MESSAGE_CHARS).collect();
        Self { code, message, data: FailureData { reason: reason.to_string() } }
    }

    /// For a command that was not stored, where nothing more is known of the cause.
    pub fn not_stored(message: impl Display) -> Self {
        Self::new(STORE_FAILED, "io", message)
    }

    /// The same failure in other words.
    #[must_use]
    pub fn with_message(self, message: impl Display) -> Self {
        Self::new(self.code, self.data.reason, message)
    }

    /// A refusal.
    pub fn refused(reason: Reason, message: impl Display) -> Self {
        Self::new(REFUSED, reason, message)
    }

    /// The reason, if this is a refusal.
    pub fn refusal(&self) -> Option<Reason> {
        let reason = serde_json::from_value(self.data.reason.as_str().into()).ok();
        reason.filter(|_| self.code == REFUSED)
    }

    pub(crate) fn not_json(error: &serde_json::Error) -> Self {
        let message = format!("this line is not JSON ({error}); send one request a line");
        Self::new(PARSE_ERROR, "parse_error", message)
    }

    pub(crate) fn too_long(what: &str, limit: usize) -> Self {
        Self::new(INVALID_REQUEST, "too_large", format!("{what} holds at most {limit} bytes"))
    }

    pub(crate) fn too_large(problem: impl Display) -> Self {
        Self::refused(Reason::TooLarge, problem)
    }

    pub(crate) fn invalid_request(problem: impl Display) -> Self {
        Self::new(INVALID_REQUEST, "invalid_request", problem)
    }

    pub(crate) fn unknown_method(method: &str) -> Self {
        let message = format!("there is no method {method:?}; `hello` lists them");
        Self::new(METHOD_NOT_FOUND, "unknown_method", message)
    }

    pub(crate) fn invalid_params(method: &str, problem: impl Display) -> Self {
        Self::new(INVALID_PARAMS, "invalid_params", format!("`{method}`: {problem}"))
    }

    /// For a request inside another. The outer one is valid, so without an id it gets no reply.
    pub(crate) fn in_params_of(self, method: &str) -> Self {
        if self.code == INVALID_REQUEST { Self::invalid_params(method, self.message) } else { self }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let is_full = |kind| matches!(kind, ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
        let reason = match &error {
            Error::Refused(refusal) => return Self::refused(refusal.reason, refusal),
            Error::EffectsTaken => return Self::refused(Reason::Busy, error),
            Error::OutcomeUnknown(_) => "outcome_unknown",
            Error::Poisoned(_) => "poisoned",
            Error::Replaced { .. } => "replaced",
            Error::Closed => "store_closed",
            Error::Locked { .. } => "locked",
            Error::NoStore { .. } => "no_store",
            Error::Damaged { .. } | Error::Unfinished { .. } => "damaged",
            Error::NeedsNewer { .. } => "needs_newer",
            Error::Database { .. } => "database",
            Error::Io { cause, .. } if is_full(cause.kind()) => "disk_full",
            _ => "io",
        };
        Self::new(STORE_FAILED, reason, error)
    }
}
