//! `host`, `hostaddr` and `port`: the hosts of a connection string, and each one's addresses.

use std::fmt;
use std::net::{IpAddr, ToSocketAddrs};
use std::path::Path;
use std::time::Duration;

use lastword_store::Error;

use crate::fault::Fault;
use crate::reply::{self, Reply};
use crate::settings::Settings;

const DEFAULT_PORT: u16 = 5432;

/// A host, or one address of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Endpoint {
    /// A name, an address or a socket's folder, as the user wrote it.
    pub host: String,
    pub address: Option<IpAddr>,
    pub port: u16,
}

/// At least one.
pub(crate) fn take_from(settings: &mut Settings) -> Result<Vec<Endpoint>, Error> {
    let lists = ["host", "hostaddr", "port"].map(|key| settings.take(key));
    let [hosts, addresses, ports] =
        lists.each_ref().map(|list| Vec::from_iter(list.iter().flat_map(|list| list.split(','))));
    let count = hosts.len().max(addresses.len()).max(1);
    if !hosts.is_empty() && !addresses.is_empty() && hosts.len() != addresses.len() {
        return Err(settings.refuse("hostaddr", "must have one address for each host"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(settings.refuse("port", "must have one port for all hosts, or one for each"));
    }
    let endpoint = |place: usize| {
        let given = |value: &&&str| !value.is_empty();
        let port = match ports.get(place).or(ports.first()).filter(given) {
            Some(port) => port.trim().parse().ok().filter(|port| *port > 0).ok_or_else(|| {
                let problem = "must be a number from 1 to 65535; in a URL, see that any special \
                               character in the password is percent-encoded";
                settings.refuse("port", problem)
            })?,
            None => DEFAULT_PORT,
        };
        let numeric = addresses.get(place).filter(given);
        let address = numeric.map(|address| address.parse()).transpose();
        let address = address.map_err(|_| {
            settings.refuse("hostaddr", "must be an IP address; give a name as `host`")
        })?;
        let host = hosts.get(place).filter(given).or(numeric).copied().unwrap_or(default_host());
        Ok(Endpoint { host: host.into(), address, port })
    };
    (0..count).map(endpoint).collect()
}

/// libpq's is chosen when it is built: Linux distributions take the first folder, and others `/tmp`.
fn default_host() -> &'static str {
    const DISTRIBUTIONS: &str = "/var/run/postgresql";
    match cfg!(unix) {
        true if cfg!(target_os = "linux") || Path::new(DISTRIBUTIONS).is_dir() => DISTRIBUTIONS,
        true => "/tmp",
        false => "localhost",
    }
}

impl Endpoint {
    pub fn names_socket(&self) -> bool {
        cfg!(unix) && self.host.starts_with(['/', '@'])
    }

    pub fn name_in_passfile(&self) -> &str {
        if self.host == default_host() { "localhost" } else { &self.host }
    }

    /// Whether `other` is this, or one of its addresses.
    pub fn covers(&self, other: &Self) -> bool {
        (&self.host, self.port) == (&other.host, other.port)
            && self.address.is_none_or(|own| Some(own) == other.address)
    }

    /// A name is looked up each time, since a failover may have moved it.
    pub fn resolve(&self, timeout: Duration) -> Result<Vec<Self>, Fault> {
        let at = |address| Self { address: Some(address), ..self.clone() };
        if self.address.is_some() || self.names_socket() {
            return Ok(vec![self.clone()]);
        }
        if let Ok(address) = self.host.parse() {
            return Ok(vec![at(address)]);
        }
        let reply = Reply::new();
        let (name, found) = ((self.host.clone(), self.port), reply.clone());
        // The system's resolver takes no timeout.
        reply::spawn(move || {
            let to_fault = |cause| Fault::retryable(format!("cannot find its address: {cause}"));
            found.give(name.to_socket_addrs().map_err(to_fault));
        })?;
        Ok(reply.take(timeout)?.map(|found| at(found.ip())).collect())
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)?;
        match self.address.filter(|address| self.host.parse() != Ok(*address)) {
            Some(address) => write!(f, " ({address})"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts(text: &str) -> Vec<String> {
        let all = take_from(&mut Settings::read(text, &|_| None).unwrap()).unwrap();
        all.iter().map(Endpoint::to_string).collect()
    }

    #[test]
    fn each_host_has_its_own_port_and_address() {
        assert_eq!(hosts("postgres://[::1]:1,b,%2Frun:3/x"), ["::1:1", "b:5432", "/run:3"]);
        assert_eq!(hosts("host=a,b hostaddr=,10.0.0.2 port=7"), ["a:7", "b:7 (10.0.0.2)"]);
        assert_eq!(hosts("hostaddr=10.0.0.1,10.0.0.2"), ["10.0.0.1:5432", "10.0.0.2:5432"]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn no_host_means_the_local_socket() {
        assert_eq!(hosts("postgres:///books"), ["/var/run/postgresql:5432"]);
    }
}
