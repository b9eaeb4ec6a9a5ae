//! Connection strings. No part of one is ever shown but its host, port and database.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use lastword_core::limits::MAX_ID_BYTES;
use lastword_store::Error;
use percent_encoding::percent_decode_str;
use postgres::Config;
use postgres::config::{Host, TargetSessionAttrs};

use crate::link::{Fault, Link, column};
use crate::schema;
use crate::tls::Tls;

const SCHEMES: [&str; 2] = ["postgres://", "postgresql://"];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// A PostgreSQL database. Making one connects to nothing.
#[derive(Clone)]
pub struct Database(Arc<(Config, Tls)>);

/// A named store in a [`Database`].
#[derive(Clone, Debug)]
pub struct Address {
    pub(crate) database: Database,
    pub(crate) store: String,
}

impl Database {
    /// Takes a URL or `key=value` pairs. Without a password there, it takes `PGPASSWORD`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        // The parser's own message can quote a piece of a password.
        let malformed = || {
            Error::database(
                "this is not a connection string that lastword can read; use \
                 postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE, with any @ or other \
                 special character in a value percent-encoded",
            )
        };
        let mut tls = Tls::default();
        let rest = match SCHEMES.iter().any(|scheme| text.starts_with(scheme)) {
            true => url_without_tls(text, &mut tls),
            false => pairs_without_tls(text, &mut tls),
        };
        let mut config: Config = rest.ok_or_else(malformed)?.parse().map_err(|_| malformed())?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err(Error::database("the connection string names no host; add one"));
        }
        config.ssl_mode(tls.negotiation()?).target_session_attrs(TargetSessionAttrs::ReadWrite);
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("lastword");
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        Ok(Self(Arc::new((config, tls))))
    }

    /// One of its stores, which need not exist yet.
    pub fn store(&self, name: &str) -> Result<Address, Error> {
        if name.is_empty() || name.len() > MAX_ID_BYTES || name.contains(char::is_control) {
            let limits = format!("1 to {MAX_ID_BYTES} bytes, and no control character");
            return Err(Error::database(format!("a store's name has {limits}; choose another")));
        }
        Ok(Address { database: self.clone(), store: name.into() })
    }

    /// The names of its stores, in order.
    pub fn stores(&self) -> Result<Vec<String>, Error> {
        let list = || {
            let link = &mut Link::open(self, Link::PATIENT)?;
            if !schema::exists(link)? {
                return Ok(Vec::new());
            }
            let rows = link.query("SELECT name FROM lastword.stores ORDER BY name", ())?;
            rows.iter().map(|row| column(row, 0)).collect()
        };
        list().map_err(|fault: Fault| fault.about(self))
    }

    pub(crate) fn config(&self) -> &Config {
        &self.0.0
    }

    pub(crate) fn tls(&self) -> &Tls {
        &self.0.1
    }
}

/// The `postgres` crate refuses libpq's settings for certificates, so they are taken out first.
fn url_without_tls(url: &str, tls: &mut Tls) -> Option<String> {
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    // Anywhere else, an `@` would make part of a password pass for a host or a user.
    if base.matches('@').count() > 1 || query.contains('@') {
        return None;
    }
    let mut kept = Vec::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=')?;
        if !tls.take(key, &percent_decode_str(value).decode_utf8().ok()?) {
            kept.push(pair);
        }
    }
    Some(format!("{base}?{}", kept.join("&")))
}

fn pairs_without_tls(text: &str, tls: &mut Tls) -> Option<String> {
    let (mut rest, mut kept) = (text.trim_start(), String::new());
    while !rest.is_empty() {
        let (key, after) = rest.split_once('=')?;
        let (value, after) = pair_value(after.trim_start())?;
        if !tls.take(key.trim_end(), &value) {
            kept.extend([&rest[..rest.len() - after.len()], " "]);
        }
        rest = after.trim_start();
    }
    Some(kept)
}

/// A word or a quotation, with backslash escapes, and what follows it.
fn pair_value(text: &str) -> Option<(String, &str)> {
    let is_quoted = text.starts_with('\'');
    let (mut value, mut chars) = (String::new(), text[usize::from(is_quoted)..].chars());
    loop {
        match chars.next() {
            Some('\\') => value.extend(chars.next()),
            Some('\'') if is_quoted => break,
            Some(space) if space.is_whitespace() && !is_quoted => break,
            Some(other) => value.push(other),
            None if is_quoted => return None,
            None => break,
        }
    }
    Some((value, chars.as_str()))
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = self.config();
        let host = match config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(_) => "socket".into(),
            None => config.get_hostaddrs().first().map(|it| it.to_string()).unwrap_or_default(),
        };
        let port = config.get_ports().first().unwrap_or(&5432);
        let name = config.get_dbname().or(config.get_user()).unwrap_or_default();
        write!(f, "postgres://{host}:{port}/{name}")
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Address {
    pub(crate) fn name(&self) -> PathBuf {
        self.to_string().into()
    }

    pub(crate) fn damaged(&self, problem: impl fmt::Display) -> Error {
        Error::database(format!("{self} is damaged: {problem}; restore a backup of the database"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.database, self.store)
    }
}

#[cfg(test)]
mod tests {
    use postgres::config::SslMode;

    use super::*;

    #[test]
    fn both_forms_name_the_same_database() {
        for text in [
            "postgres://app:s%40cret@db:6432/books?sslmode=verify-full&connect_timeout=9",
            "postgresql://db:6432/books?user=app&password=s%40cret&connect_timeout=9&sslmode=require",
            r" host=db port = 6432 sslrootcert='/a b/\'c' sslmode=verify-ca dbname=books user=app password='s@cret' connect_timeout=9",
        ] {
            let database = Database::parse(text).unwrap();
            let config = database.config();
            assert_eq!(format!("{database:?}"), "postgres://db:6432/books");
            assert_eq!(config.get_password(), Some(&b"s@cret"[..]));
            assert_eq!(config.get_ssl_mode(), SslMode::Require);
            assert_eq!(config.get_connect_timeout(), Some(&Duration::from_secs(9)));
        }
    }

    #[test]
    fn no_mistake_shows_a_piece_of_the_password() {
        for text in [
            "postgres://app:hunter@zebra@db/books",
            "postgres://app:hunter?zebra=@db/books",
            "postgres://db/books?password=hunter@zebra",
            "postgres://db/books?password=hunter&zebra=1",
            "postgres://app:hunter/books",
            "postgres://app:hunter@db/books?sslmode=zebra",
            "host=db password=hunter zebra=1",
            "host=db password='hunter zebra",
            "password=hunter",
        ] {
            let error = format!("{:?}", Database::parse(text).unwrap_err());
            assert!(!error.contains("hunter") && !error.contains("zebra"), "{error}");
        }
    }
}
