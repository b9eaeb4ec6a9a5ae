//! Logs in at one address, with TLS and without in the order that `sslmode` gives.

use std::error::Error as _;
use std::sync::atomic::Ordering;
use std::time::Duration;

use lastword_store::Error;
use postgres::config::{ChannelBinding, SslMode, SslNegotiation};
use postgres::error::{DbError, SqlState};
use postgres::{Client, Config, NoTls};

use crate::connection::Connection;
use crate::fault::Fault;
use crate::hosts::Endpoint;
use crate::passfile::Passfile;
use crate::settings::Settings;
use crate::tls::{Mode, Tls};

const CONNECT_TIMEOUT_SECONDS: i32 = 4;
// So that a connection that was given up ends soon, if its server has gone.
const KEEPALIVES_IDLE_SECONDS: i32 = 20;
const KEEPALIVES_INTERVAL_SECONDS: i32 = 5;

pub(crate) struct Login {
    /// All but the host.
    pub config: Config,
    passfile: Passfile,
    tls: Tls,
}

/// An attempt that failed.
struct Failure {
    fault: Fault,
    /// The same address may take a connection with the other choice about TLS.
    has_alternative: bool,
}

impl Login {
    pub fn take_from(settings: &mut Settings) -> Result<Self, Error> {
        let mut config = Config::new();
        take_names(settings, &mut config);
        take_timeouts(settings, &mut config)?;
        let bindings = [
            ("disable", ChannelBinding::Disable),
            ("prefer", ChannelBinding::Prefer),
            ("require", ChannelBinding::Require),
        ];
        let binding = settings.choose("channel_binding", &bindings)?;
        config.channel_binding(binding.unwrap_or(ChannelBinding::Prefer));

        settings.allow("client_encoding", &["UTF8", "UTF-8", "UNICODE", "auto"])?;
        // Without Kerberos credentials, libpq's `prefer` does not use GSSAPI either.
        settings.allow("gssencmode", &["disable", "prefer"])?;
        settings.allow("gssdelegation", &["0"])?;
        settings.allow("min_protocol_version", &["3.0"])?;
        settings.allow("max_protocol_version", &["3.0", "3.2", "latest"])?;
        settings.allow("replication", &["0", "false", "no", "off"])?;

        let passfile = Passfile::take_from(settings);
        let tls = Tls::take_from(settings, binding == Some(ChannelBinding::Require))?;
        Ok(Self { config, passfile, tls })
    }

    /// How long each address may take. "No limit" would keep a command waiting for ever.
    pub fn timeout(&self) -> Duration {
        self.config.get_connect_timeout().copied().unwrap_or(Connection::LONG_TIMEOUT)
    }

    pub fn connect(
        &self,
        to: &Endpoint,
        on_notice: impl Fn(DbError) + Send + Sync + 'static,
    ) -> Result<Client, Fault> {
        let mut config = self.config.clone();
        config.notice_callback(on_notice);
        aim(&mut config, to);
        let password_note = self.find_password(&mut config, to);
        let attempt = |mode| self.attempt(config.clone(), mode, password_note.as_deref());

        let (first, second) = match self.tls.mode {
            _ if to.address.is_none() => (SslMode::Disable, None),
            Mode::Disable => (SslMode::Disable, None),
            Mode::Allow => (SslMode::Disable, Some(SslMode::Require)),
            Mode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => (SslMode::Require, None),
        };
        if (first, second) != (SslMode::Disable, None) {
            self.tls.check_named_files().map_err(Fault::permanent)?;
        }
        let failure = match attempt(first) {
            Ok(client) => return Ok(client),
            Err(failure) => failure,
        };
        let Some(second) = second.filter(|_| failure.has_alternative) else {
            return Err(failure.fault);
        };
        tracing::debug!(%to, fault = %failure.fault, "trying the other choice about TLS");
        attempt(second).map_err(|Failure { fault: later, .. }| {
            let way = if second == SslMode::Disable { "without" } else { "with" };
            let mut both = failure.fault.reworded(|text| match text == later.to_string() {
                true => text.into(),
                false => format!("{text}; and {way} TLS, {later}"),
            });
            both.is_retryable |= later.is_retryable;
            both
        })
    }

    fn attempt(
        &self,
        mut config: Config,
        mode: SslMode,
        note: Option<&str>,
    ) -> Result<Client, Failure> {
        config.ssl_mode(mode);
        if mode == SslMode::Disable {
            return config.connect(NoTls).map_err(|error| {
                let is_answer = error.as_db_error().is_some();
                let fault = explain(error, note);
                Failure { has_alternative: is_answer && !fault.is_retryable, fault }
            });
        }
        let connector = self.tls.connector().map_err(|cause| Failure {
            fault: Fault::permanent(cause.to_string()),
            has_alternative: true,
        })?;
        if self.tls.is_direct {
            config.ssl_negotiation(SslNegotiation::Direct);
        }
        let has_begun = connector.has_begun.clone();
        config.connect(connector).map_err(|error| {
            let is_answer = error.as_db_error().is_some();
            let fault = explain(error, note);
            let is_busy = is_answer && fault.is_retryable;
            Failure { has_alternative: has_begun.load(Ordering::Relaxed) && !is_busy, fault }
        })
    }

    /// Returns what to tell a person if the password turns out to be wrong or missing.
    fn find_password(&self, config: &mut Config, to: &Endpoint) -> Option<String> {
        if config.get_password().is_some() {
            return None;
        }
        let user = config.get_user().map(String::from).or_else(|| whoami::username().ok())?;
        let (name, port) = (config.get_dbname().unwrap_or(&user), to.port.to_string());
        Some(match self.passfile.find([to.name_in_passfile(), &port, name, &user]) {
            Ok((password, file)) => {
                config.password(password);
                format!("the password came from {file:?}")
            }
            Err(why) => format!("{why}; put the password there, or in PGPASSWORD"),
        })
    }
}

fn explain(error: postgres::Error, password_note: Option<&str>) -> Fault {
    // The driver has no code for a password that it lacks.
    let is_missing = error.source().is_some_and(|cause| cause.to_string() == "password missing");
    let is_wrong = error.code() == Some(&SqlState::INVALID_PASSWORD);
    let fault = if is_missing { Fault::permanent("it asks for a password") } else { error.into() };
    match password_note.filter(|_| is_missing || is_wrong) {
        Some(note) => fault.reworded(|text| format!("{text}, and {note}")),
        None => fault,
    }
}

fn aim(config: &mut Config, to: &Endpoint) {
    config.port(to.port);
    match to.address {
        Some(address) if to.names_socket() => config.hostaddr(address).host(&address.to_string()),
        Some(address) => config.hostaddr(address).host(&to.host),
        // A name in Linux's abstract namespace begins with a zero byte, and every slash in it counts.
        #[cfg(unix)]
        None if to.host.starts_with('@') => config.host_path(to.host.replacen('@', "\0", 1) + "/"),
        None => config.host(&to.host),
    };
}

fn take_names(settings: &mut Settings, config: &mut Config) {
    if let Some(user) = settings.take("user") {
        config.user(&user);
    }
    if let Some(password) = settings.take("password") {
        config.password(password);
    }
    if let Some(name) = settings.take("dbname") {
        config.dbname(&name);
    }
    if let Some(options) = settings.take("options") {
        config.options(&options);
    }
    let fallback = settings.take("fallback_application_name");
    let name = settings.take("application_name").or(fallback);
    config.application_name(name.as_deref().unwrap_or("lastword"));
}

/// Zero or less leaves each to the system.
fn take_timeouts(settings: &mut Settings, config: &mut Config) -> Result<(), Error> {
    config.keepalives(settings.integer("keepalives")? != Some(0));
    let mut positive = |key, default| {
        let value = settings.integer(key)?.unwrap_or(default);
        Ok::<_, Error>(u32::try_from(value).ok().filter(|value| *value > 0))
    };
    if let Some(seconds) = positive("connect_timeout", CONNECT_TIMEOUT_SECONDS)? {
        config.connect_timeout(Duration::from_secs(seconds.into()));
    }
    if let Some(seconds) = positive("keepalives_idle", KEEPALIVES_IDLE_SECONDS)? {
        config.keepalives_idle(Duration::from_secs(seconds.into()));
    }
    if let Some(seconds) = positive("keepalives_interval", KEEPALIVES_INTERVAL_SECONDS)? {
        config.keepalives_interval(Duration::from_secs(seconds.into()));
    }
    if let Some(count) = positive("keepalives_count", 0)? {
        config.keepalives_retries(count);
    }
    if let Some(millis) = positive("tcp_user_timeout", 0)? {
        config.tcp_user_timeout(Duration::from_millis(millis.into()));
    }
    Ok(())
}
