//! Which database, and which store in it. Only a host, a port and a name are ever shown.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use lastword_core::limits::MAX_ID_BYTES;
use lastword_store::Error;
use postgres::Config;
use postgres::config::TargetSessionAttrs;

use crate::connection::{Connection, Fault, column};
use crate::connection_string::{self, Settings};
use crate::schema;
use crate::tls::Tls;

const DEFAULTS: [(&str, &str); 4] = [
    ("application_name", "lastword"),
    ("connect_timeout", "4"),
    // So that a connection that was given up ends soon, if its server has gone.
    ("keepalives_idle", "20"),
    ("keepalives_interval", "5"),
];
/// They make no difference here, or lastword sets them itself.
const IGNORED: [&str; 9] = [
    "client_encoding",
    "fallback_application_name",
    "gssencmode",
    "keepalives_count",
    "load_balance_hosts",
    "sslcompression",
    "sslsni",
    "ssl_min_protocol_version",
    "target_session_attrs",
];
/// Any other unknown key may be a piece of a password, and so is not named.
const UNSUPPORTED: [&str; 8] = [
    "gsslib",
    "krbsrvname",
    "passfile",
    "require_auth",
    "requirepeer",
    "service",
    "sslcrl",
    "sslpassword",
];

/// A PostgreSQL database. Making one connects to nothing.
#[derive(Clone)]
pub struct Database(Arc<Servers>);

struct Servers {
    each: Vec<Config>,
    /// The one that answered last, and so is tried first.
    preferred: AtomicUsize,
    tls: Tls,
    shown: String,
}

/// A named store in a [`Database`].
#[derive(Clone, Debug)]
pub struct Address {
    pub(crate) database: Database,
    pub(crate) store: String,
}

impl Database {
    /// Takes a URL or `key=value` pairs. Without a password there, it takes `PGPASSWORD`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut settings = connection_string::parse(text).ok_or_else(malformed)?;
        if let Some(key) = UNSUPPORTED.iter().find(|key| settings.contains_key(**key)) {
            return Err(Error::database(format!(
                "lastword does not support `{key}`; leave it out"
            )));
        }
        settings.retain(|key, _| !IGNORED.contains(&key.as_str()));
        let password = std::env::var("PGPASSWORD").ok();
        for (key, value) in
            DEFAULTS.into_iter().chain(password.as_deref().map(|password| ("password", password)))
        {
            settings.entry(key.into()).or_insert(value.into());
        }
        let tls = Tls::take_from(&mut settings)?;
        let places = split_hosts(settings)?;
        let configure = |place: &Settings| {
            let mut config: Config =
                connection_string::spell(place).parse().map_err(|_| malformed())?;
            config.ssl_mode(tls.negotiation(&place["host"]));
            if places.len() > 1 {
                config.target_session_attrs(TargetSessionAttrs::ReadWrite);
            }
            Ok(config)
        };
        let each = places.iter().map(configure).collect::<Result<_, Error>>()?;
        let first = &places[0];
        let name = first.get("dbname").or(first.get("user")).map_or("", String::as_str);
        let shown = format!("postgres://{}:{}/{name}", first["host"], first["port"]);
        Ok(Self(Arc::new(Servers { each, preferred: AtomicUsize::new(0), tls, shown })))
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
            let connection = &mut Connection::open(self, Connection::LONG_TIMEOUT)?;
            if !schema::exists(connection)? {
                return Ok(Vec::new());
            }
            let rows = connection.query("SELECT name FROM lastword.stores ORDER BY name", ())?;
            rows.iter().map(|row| column(row, 0)).collect()
        };
        list().map_err(|fault: Fault| fault.to_error(self))
    }

    /// Tries each server in turn. The fault is the first's, if none will do.
    pub(crate) fn connect<T>(
        &self,
        attempt: impl Fn(&Config) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let Servers { each, preferred, .. } = &*self.0;
        let (first, mut fault) = (preferred.load(Ordering::Relaxed), None);
        for (place, config) in each.iter().enumerate().cycle().skip(first).take(each.len()) {
            match attempt(config) {
                Ok(connected) => {
                    preferred.store(place, Ordering::Relaxed);
                    return Ok(connected);
                }
                Err(own) => fault = fault.or(Some(own)),
            }
        }
        Err(fault.unwrap_or(Fault::permanent("it has no host")))
    }

    pub(crate) fn tls(&self) -> &Tls {
        &self.0.tls
    }
}

/// The parser's own message can quote a piece of a password.
fn malformed() -> Error {
    Error::database(
        "this connection string is malformed, or has an unknown setting; use \
         postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE, with any @ or other special \
         character in a value percent-encoded",
    )
}

/// At least one, and each with a `host` and a `port`.
fn split_hosts(mut shared: Settings) -> Result<Vec<Settings>, Error> {
    let [hosts, addresses, ports] = ["host", "hostaddr", "port"].map(|key| shared.remove(key));
    let Some(hosts) = hosts.or(addresses.clone()) else {
        return Err(Error::database("the connection string names no host; add one"));
    };
    let ports = Vec::from_iter(ports.as_deref().unwrap_or_default().split(','));
    let own = |(place, host): (usize, &str)| {
        let port =
            ports.get(place).or(ports.first()).filter(|port| !port.is_empty()).unwrap_or(&"5432");
        let address =
            addresses.as_ref().and_then(|all| Some(("hostaddr", all.split(',').nth(place)?)));
        let own = [("host", host), ("port", port)].into_iter().chain(address);
        shared
            .clone()
            .into_iter()
            .chain(own.map(|(key, value)| (key.into(), value.into())))
            .collect()
    };
    Ok(hosts.split(',').enumerate().map(own).collect())
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.shown)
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

    use postgres::config::SslMode;

    use super::*;

    #[test]
    fn both_forms_name_the_same_database() {
        for text in [
            "postgres://app:s%40cret@db:6432/books?sslmode=verify-full&connect_timeout=9",
            "postgresql://db/books?port=6432&gssencmode=disable&sslcert=&user=app&password=s@cret&connect_timeout=9&sslmode=require",
            r" host=db port = 6432 sslrootcert='/a b/\'c' sslmode=verify-ca dbname=books user=app password='s@cret' connect_timeout=9",
        ] {
            let database = Database::parse(text).unwrap();
            let config = &database.0.each[0];
            assert_eq!(format!("{database:?}"), "postgres://db:6432/books");
            assert_eq!(config.get_password(), Some(&b"s@cret"[..]));
            assert_eq!(config.get_ssl_mode(), SslMode::Require);
            assert_eq!(config.get_connect_timeout(), Some(&Duration::from_secs(9)));
        }
    }

    #[test]
    fn each_host_has_its_own_port_and_a_socket_has_no_tls() {
        let Database(all) =
            Database::parse("postgres://[::1]:1,b,%2Frun:3/x?sslmode=require").unwrap();
        let found = all.each.iter().map(|config| (config.get_ports()[0], config.get_ssl_mode()));
        assert!(found.eq([(1, SslMode::Require), (5432, SslMode::Require), (3, SslMode::Disable)]));
    }

    #[test]
    fn no_mistake_shows_a_piece_of_the_password() {
        for text in [
            "postgres://app:hunter@zebra@db/books",
            "postgres://app:hunter?zebra=@db/books",
            "postgres://db/books?password=hunter&zebra=1",
            "postgres://app:hunter/books",
            "postgres://app:hunter@db/books?sslmode=zebra",
            "host=db password=hunter zebra=1",
            "host=db password='hunter zebra",
            "password=hunter",
            "postgres://app:hunter/zebra@db/books",
            "postgres://db/books&password=hunter",
            "host=db dbname= password=hunter",
        ] {
            let error = format!("{:?}", Database::parse(text).unwrap_err());
            assert!(!error.contains("hunter") && !error.contains("zebra"), "{error}");
        }
    }
}
