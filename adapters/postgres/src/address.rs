//! Which database, and which store in it. Only a host, a port and a name are ever shown.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use lastword_core::limits::MAX_ID_BYTES;
use lastword_store::Error;

use crate::connection::{Connection, column};
use crate::fault::Fault;
use crate::schema;
use crate::servers::Servers;
use crate::settings::{SWITCH, Settings, TRUSTS_FSYNC_OFF};

/// A PostgreSQL database. Making one connects to nothing.
#[derive(Clone)]
pub struct Database {
    pub(crate) servers: Arc<Servers>,
    /// The user vouches that commits are durable although the server reports `fsync=off`.
    pub(crate) trusts_fsync_off: bool,
}

/// A named store in a [`Database`].
#[derive(Clone, Debug)]
pub struct Address {
    pub(crate) database: Database,
    pub(crate) store: String,
}

impl Database {
    /// Takes a URL or `key=value` pairs. Of the environment it reads only `PGPASSWORD`, unless they
    /// have `lastword_env=on`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_in(text, &|variable| std::env::var(variable).ok())
    }

    fn parse_in(text: &str, environment: &dyn Fn(&str) -> Option<String>) -> Result<Self, Error> {
        let mut settings = Settings::read(text, environment)?;
        let trusts_fsync_off = settings.choose(TRUSTS_FSYNC_OFF, &SWITCH)?.unwrap_or(false);
        let servers = Arc::new(Servers::take_from(&mut settings)?);
        settings.finish()?;
        Ok(Self { servers, trusts_fsync_off })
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
            let connection = &mut Connection::to_read(self, Connection::LONG_TIMEOUT)?;
            if !schema::exists(connection)? {
                return Ok(Vec::new());
            }
            let rows = connection.query("SELECT name FROM lastword.stores ORDER BY name", ())?;
            rows.iter().map(|row| column(row, 0)).collect()
        };
        list().map_err(|fault: Fault| fault.to_error(self))
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.servers.fmt(f)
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
    use std::time::Duration;

    use super::*;

    fn parse(text: &str, variables: &[(&str, &str)]) -> Result<Database, Error> {
        let found = |name: &str| variables.iter().find(|(own, _)| *own == name);
        Database::parse_in(text, &|name| found(name).map(|(_, value)| value.to_string()))
    }

    fn refusal(text: &str, variables: &[(&str, &str)]) -> String {
        parse(text, variables).unwrap_err().to_string()
    }

    #[test]
    fn both_forms_name_the_same_database() {
        for text in [
            "postgres://app:s%40cret@db:6432/books?sslmode=verify-full&connect_timeout=9",
            "postgresql://db/books?port=6432&gssencmode=disable&sslcert=&user=app&password=s@cret&connect_timeout=9&sslmode=require",
            "postgres://db:6432?password=s@cret&dbname=books&connect_timeout=9",
            r" host=db port = 6432 sslrootcert='/a b/\'c' sslmode=verify-ca dbname=books user=app password='s@cret' connect_timeout=9",
        ] {
            let database = parse(text, &[]).unwrap();
            let config = &database.servers.login.config;
            assert_eq!(format!("{database:?}"), "postgres://db:6432/books");
            assert_eq!(config.get_password(), Some(&b"s@cret"[..]));
            assert_eq!(config.get_connect_timeout(), Some(&Duration::from_secs(9)));
        }
    }

    #[test]
    fn the_settings_of_the_socket_reach_the_driver() {
        let text = "host=db keepalives_idle=7 keepalives_interval=3 keepalives_count=4 tcp_user_timeout=1500";
        let database = parse(text, &[]).unwrap();
        let config = &database.servers.login.config;
        assert_eq!(config.get_keepalives_idle(), Duration::from_secs(7));
        assert_eq!(config.get_keepalives_interval(), Some(Duration::from_secs(3)));
        assert_eq!(config.get_keepalives_retries(), Some(4));
        assert_eq!(config.get_tcp_user_timeout(), Some(&Duration::from_millis(1500)));
        assert!(!parse("host=db keepalives=0", &[]).unwrap().servers.login.config.get_keepalives());
    }

    #[test]
    fn the_environment_is_read_only_on_request_and_the_string_comes_first() {
        let variables = [("PGHOST", "far"), ("PGPORT", "7"), ("PGDATABASE", "other")];
        let shown = |text| parse(text, &variables).unwrap().to_string();
        assert_eq!(shown("postgres://app@db"), "postgres://db:5432/app");
        assert_eq!(shown("postgres://app@db?lastword_env=on"), "postgres://db:7/other");
        assert_eq!(shown("lastword_env=on dbname=books"), "postgres://far:7/books");
        assert!(refusal("postgres:///books", &variables).contains("PGHOST is not read"));
        let error = refusal("host=db lastword_env=on", &[("PGSERVICE", "books")]);
        assert!(error.contains("`service` (from PGSERVICE)"), "{error}");
    }

    #[test]
    fn a_setting_that_cannot_be_honoured_is_refused_by_name() {
        for setting in [
            "client_encoding=LATIN1",
            "connect_timeout=soon",
            "gssencmode=require",
            "hostaddr=db",
            "hostaddr=127.0.0.1,127.0.0.2",
            "min_protocol_version=3.2",
            "port=1,2",
            "port=0",
            "replication=database",
            "require_auth=scram-sha-256",
            "requirepeer=postgres",
            "service=books",
            "ssl=false",
            "ssl_max_protocol_version=TLSv1.1",
            "sslcertmode=require",
            "sslcrldir=lists",
            "sslMode=require",
            "sslnegotiation=direct",
            "sslpassword=x",
            "target_session_attrs=leader",
        ] {
            let error = refusal(&format!("postgres://app:hunter@db/books?{setting}"), &[]);
            let (key, _) = setting.split_once('=').unwrap();
            assert!(error.contains(&format!("`{key}`")), "{setting}: {error}");
        }
    }

    #[test]
    fn no_mistake_shows_a_piece_of_the_password() {
        for text in [
            "postgres://app:hunter@zebra@db/books",
            "postgres://app:hunter/x?zebra=@db/books",
            "postgres://db/books?password=hunter&zebra=1",
            "postgres://app:hunter/books",
            "postgres://app:hunter@db/books?sslmode=zebra",
            "host=db password=hunter zebra=1",
            "host=db password='hunter zebra",
            "postgres://app:hunter/zebra@db/books",
            "postgres://db/books&password=hunter",
            "host=db dbname= password=hunter",
        ] {
            let error = format!("{:?}", parse(text, &[]).unwrap_err());
            assert!(!error.contains("hunter") && !error.contains("zebra"), "{error}");
        }
    }
}
