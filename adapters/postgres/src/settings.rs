//! Which of libpq's settings there are. Each is taken by the code that acts on it, and one that
//! nothing has taken is refused, so none can be ignored.

use std::collections::BTreeMap;

use lastword_store::Error;

use crate::connection_string;

/// libpq's settings as of PostgreSQL 18, each with its environment variable, if it has one.
const LIBPQ: [(&str, &str); 50] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("client_encoding", "PGCLIENTENCODING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("fallback_application_name", ""),
    ("gssdelegation", "PGGSSDELEGATION"),
    ("gssencmode", "PGGSSENCMODE"),
    ("gsslib", "PGGSSLIB"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("keepalives", ""),
    ("keepalives_count", ""),
    ("keepalives_idle", ""),
    ("keepalives_interval", ""),
    ("krbsrvname", "PGKRBSRVNAME"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("max_protocol_version", "PGMAXPROTOCOLVERSION"),
    ("min_protocol_version", "PGMINPROTOCOLVERSION"),
    ("oauth_client_id", ""),
    ("oauth_client_secret", ""),
    ("oauth_issuer", ""),
    ("oauth_scope", ""),
    ("options", "PGOPTIONS"),
    ("passfile", "PGPASSFILE"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("replication", ""),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("scram_client_key", ""),
    ("scram_server_key", ""),
    ("service", "PGSERVICE"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("sslcert", "PGSSLCERT"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcompression", "PGSSLCOMPRESSION"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslkey", "PGSSLKEY"),
    ("sslkeylogfile", ""),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslpassword", ""),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslsni", "PGSSLSNI"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("tcp_user_timeout", ""),
    ("user", "PGUSER"),
];
const READS_ENVIRONMENT: &str = "lastword_env";
pub(crate) const TRUSTS_FSYNC_OFF: &str = "lastword_trust_fsync_off";
pub(crate) const SWITCH: [(&str, bool); 2] = [("on", true), ("off", false)];

/// The settings that nothing has taken yet.
#[derive(Default)]
pub(crate) struct Settings {
    values: BTreeMap<String, String>,
    /// The variable that each came from, if it is not in the connection string.
    variables: BTreeMap<&'static str, &'static str>,
}

impl Settings {
    pub fn read(text: &str, environment: &dyn Fn(&str) -> Option<String>) -> Result<Self, Error> {
        let pairs = connection_string::parse(text, is_known).ok_or_else(malformed)?;
        if let Some(place) = pairs.iter().position(|(key, _)| !is_known(key)) {
            return Err(unknown(text, &pairs, place));
        }
        let values = pairs.into_iter().map(current_spelling).collect::<Result<_, _>>()?;
        let mut settings = Self { values, ..Self::default() };

        // A stray variable must not move a program to another database, so they are read on request.
        let reads_all = settings.choose(READS_ENVIRONMENT, &SWITCH)?.unwrap_or(false);
        for (key, variable) in LIBPQ {
            let is_read = !variable.is_empty() && (reads_all || key == "password");
            // An empty setting hides its variable, but the first release took it for no password.
            let is_set = settings.values.get(key).is_some_and(|set| reads_all || !set.is_empty());
            if is_read
                && !is_set
                && let Some(value) = environment(variable)
            {
                settings.values.insert(key.into(), value);
                settings.variables.insert(key, variable);
            }
        }
        if reads_all && environment("PGREQUIRESSL").is_some_and(|value| value.starts_with('1')) {
            settings.values.entry("sslmode".into()).or_insert("require".into());
        }
        // As from an unset variable. libpq refuses these, and the default could be less safe.
        let needs_value = |key: &str| {
            key.ends_with("mode")
                || ["channel_binding", "sslnegotiation", "target_session_attrs"].contains(&key)
        };
        settings.values.retain(|key, value| !value.is_empty() || needs_value(key));

        let has_host = ["host", "hostaddr"].iter().any(|key| settings.values.contains_key(*key));
        let unread = ["PGHOST", "PGHOSTADDR", "PGPORT", "PGSERVICE"]
            .into_iter()
            .find(|variable| !has_host && !reads_all && environment(variable).is_some());
        match unread {
            Some(variable) => Err(Error::database(format!(
                "the connection string names no host, and {variable} is not read unasked; add a \
                 host, or `{READS_ENVIRONMENT}=on`"
            ))),
            None => Ok(settings),
        }
    }

    pub fn take(&mut self, key: &str) -> Option<String> {
        self.values.remove(key)
    }

    /// Takes a setting that has one of these words for its value.
    pub fn choose<T: Copy>(&mut self, key: &str, words: &[(&str, T)]) -> Result<Option<T>, Error> {
        let Some(value) = self.take(key) else { return Ok(None) };
        let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(&value));
        found.map(|(_, meaning)| Some(*meaning)).ok_or_else(|| {
            let words = Vec::from_iter(words.iter().map(|(word, _)| *word)).join(", ");
            self.refuse(key, &format!("has a value that lastword cannot use; give one of: {words}"))
        })
    }

    /// Takes a setting for which only these values describe what lastword does.
    pub fn allow(&mut self, key: &str, words: &[&str]) -> Result<(), Error> {
        self.choose(key, &Vec::from_iter(words.iter().map(|word| (*word, ())))).map(drop)
    }

    pub fn integer(&mut self, key: &str) -> Result<Option<i32>, Error> {
        let parsed = self.take(key).map(|value| value.trim().parse()).transpose();
        parsed.map_err(|_| self.refuse(key, "must be a whole number"))
    }

    /// It never shows the value, which may be a piece of a password.
    pub fn refuse(&self, key: &str, problem: &str) -> Error {
        let source = self.variables.get(key).map(|variable| format!(" (from {variable})"));
        Error::database(format!("`{key}`{} {problem}", source.unwrap_or_default()))
    }

    /// Refuses whatever nothing has taken.
    pub fn finish(self) -> Result<(), Error> {
        let Some(key) = self.values.keys().next() else { return Ok(()) };
        Err(self.refuse(key, "is a setting that lastword does not support; leave it out"))
    }
}

fn is_known(key: &str) -> bool {
    LIBPQ.iter().any(|(known, _)| *known == key)
        || [READS_ENVIRONMENT, TRUSTS_FSYNC_OFF, "ssl", "requiressl", "keepalives_retries"]
            .contains(&key)
}

fn current_spelling((key, value): (String, String)) -> Result<(String, String), Error> {
    let (key, value) = match (key.as_str(), value.as_str()) {
        ("ssl", "true") => ("sslmode", "require"),
        ("ssl", _) => return Err(Error::database("`ssl` can only be `true`; use `sslmode`")),
        ("requiressl", on) if on.starts_with('1') => ("sslmode", "require"),
        ("requiressl", _) => ("sslmode", "prefer"),
        // The `postgres` crate's name, which the first release took.
        ("keepalives_retries", count) => ("keepalives_count", count),
        same => same,
    };
    Ok((key.into(), value.into()))
}

/// The key is named unless it could be a piece of a password that was not quoted.
fn unknown(text: &str, pairs: &[(String, String)], place: usize) -> Error {
    let (before, rest) = pairs.split_at(place);
    // A password before a URL's `@` is not spelled as a setting, and ends at that `@`.
    let is_secret =
        |key: &str| (key.contains("password") || key.contains("secret")) && text.contains(key);
    let follows_secret = before.iter().any(|(key, _)| is_secret(key));
    match rest.first() {
        Some((key, _)) if !follows_secret && !rest.iter().any(|(_, value)| value.contains('@')) => {
            Error::database(format!(
                "`{key}` is not a setting of libpq; correct it, or leave it out"
            ))
        }
        _ => malformed(),
    }
}

pub(crate) fn malformed() -> Error {
    Error::database(
        "this connection string is malformed, or has an unknown setting; use \
         postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE, with any @ or other special \
         character in a value percent-encoded",
    )
}
