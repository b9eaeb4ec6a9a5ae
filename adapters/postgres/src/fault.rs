//! Why a connection or a statement failed, and whether to try again.

use std::error::Error as _;
use std::{fmt, io};

use lastword_store::Error;
use postgres::error::{DbError, Severity, SqlState};

use crate::pooler;

/// A lost connection, a rollback, a shutdown, a full disk, too many connections, and a demoted primary.
const RETRYABLE_CODES: [&str; 6] = ["08", "40", "57", "53100", "53300", "25006"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Fault {
    text: String,
    /// What a person can do, if the text does not say.
    way_out: Option<&'static str>,
    /// A later attempt may do better.
    pub is_retryable: bool,
    /// A pooler has no server for this client, and does not say whether that is down or refuses it.
    pub may_be_refusal: bool,
    pub is_disk_full: bool,
    /// The server rolled the statement back for lack of room, and the connection can go on.
    pub is_undone: bool,
}

impl Fault {
    pub fn retryable(text: impl Into<String>) -> Self {
        let way_out = Some("check that the server runs and can be reached");
        Self { text: text.into(), way_out, is_retryable: true, ..Self::default() }
    }

    pub fn permanent(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn with_way_out(self, way_out: &'static str) -> Self {
        Self { way_out: Some(way_out), ..self }
    }

    pub fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { text: reword(&self.text), ..self }
    }

    /// For a connection's first statement. A pooler admits a client before it has a server for it.
    pub fn after_login(self) -> Self {
        if !self.is_retryable {
            return self;
        }
        self.reworded(|text| format!("the login was accepted, but then: {text}")).behind_pooler()
    }

    fn behind_pooler(self) -> Self {
        let way_out = "check that the server runs, and that any pooler can log in to it and has a \
                       connection free";
        Self { may_be_refusal: true, ..self.with_way_out(way_out) }
    }

    pub fn to_error(&self, what: &dyn fmt::Display) -> Error {
        let way_out = self.way_out.map(|way_out| format!("; {way_out}")).unwrap_or_default();
        Error::database_with_retry(self.is_retryable, format!("cannot use {what}: {self}{way_out}"))
    }

    fn from_server(said: &DbError) -> Self {
        let (code, text) = (said.code(), format!("the server says: {}", said.message()));
        if pooler::is_refusal(said) {
            return Self::permanent(text);
        }
        if pooler::has_no_server(said) {
            return Self::retryable(text).behind_pooler();
        }
        if pooler::is_sign_of_sharing(said) {
            return pooler::transaction_mode().reworded(|cause| format!("{cause} ({text})"));
        }
        if *code == SqlState::DISK_FULL {
            let fault = Self::retryable(format!("the server's disk is full ({})", said.message()));
            let is_undone = said.parsed_severity() == Some(Severity::Error);
            return Self { is_disk_full: true, is_undone, ..fault.with_way_out("make room on it") };
        }
        match RETRYABLE_CODES.iter().any(|start| code.code().starts_with(start)) {
            true => Self::retryable(text),
            false => Self::permanent(text),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<postgres::Error> for Fault {
    fn from(error: postgres::Error) -> Self {
        if let Some(said) = error.as_db_error() {
            return Self::from_server(said);
        }
        let cause = error.source();
        let text = cause.map_or(error.to_string(), |cause| format!("{error}: {cause}"));
        let io_error = cause.and_then(|cause| cause.downcast_ref::<io::Error>());
        let tls_error = io_error.and_then(|cause| cause.get_ref()?.downcast_ref::<rustls::Error>());
        if let Some(way_out) = tls_error.and_then(crate::tls::way_out) {
            return Self::permanent(text).with_way_out(way_out);
        }
        // rustls reports a certificate that it refuses as invalid data.
        let is_broken = io_error.is_some_and(|cause| cause.kind() != io::ErrorKind::InvalidData);
        if error.is_closed() || is_broken { Self::retryable(text) } else { Self::permanent(text) }
    }
}
