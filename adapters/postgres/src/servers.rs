//! Chooses among a database's servers: `target_session_attrs` and `load_balance_hosts`.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use lastword_store::Error;
use parking_lot::Mutex;

use crate::fault::Fault;
use crate::hosts::{self, Endpoint};
use crate::login::Login;
use crate::settings::Settings;

pub(crate) struct Servers {
    hosts: Vec<Endpoint>,
    pub login: Login,
    target: Target,
    is_shuffled: bool,
    /// The primary that answered last. It is tried first, so that a dead host costs one wait only.
    last_primary: Mutex<Option<Endpoint>>,
    /// From then on reads go where writes go, since a replica may not have them yet.
    has_written: AtomicBool,
    shown: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Read,
    Write,
}

/// What a server says of itself, and of this session.
#[derive(Clone, Copy)]
pub(crate) struct Role {
    pub is_replica: bool,
    pub is_read_only: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

const TARGETS: [(&str, Target); 6] = [
    ("any", Target::Any),
    ("read-write", Target::ReadWrite),
    ("read-only", Target::ReadOnly),
    ("primary", Target::Primary),
    ("standby", Target::Standby),
    ("prefer-standby", Target::PreferStandby),
];

impl Target {
    /// Why a server is not what is wanted. With `Any` a primary is, since a replica may lag.
    fn objection(self, role: Role) -> Option<&'static str> {
        match self {
            Self::Any | Self::Primary | Self::ReadWrite if role.is_replica => {
                Some("it is a replica, and takes no writes")
            }
            Self::ReadWrite if role.is_read_only => Some("it is read-only for this role"),
            Self::ReadOnly if !role.is_read_only => Some("it is not read-only"),
            Self::Standby | Self::PreferStandby if !role.is_replica => Some("it is not a replica"),
            _ => None,
        }
    }

    fn takes_second_best(self) -> bool {
        matches!(self, Self::Any | Self::PreferStandby)
    }

    fn wants_primary(self) -> bool {
        matches!(self, Self::Any | Self::Primary | Self::ReadWrite)
    }
}

impl Servers {
    pub fn take_from(settings: &mut Settings) -> Result<Self, Error> {
        let (hosts, login) = (hosts::take_from(settings)?, Login::take_from(settings)?);
        let target = settings.choose("target_session_attrs", &TARGETS)?.unwrap_or(Target::Any);
        let orders = [("disable", false), ("random", true)];
        let is_shuffled = settings.choose("load_balance_hosts", &orders)?.unwrap_or(false);
        let name = login.config.get_dbname().or(login.config.get_user()).unwrap_or_default();
        let first = hosts.first().map(|first| format!("{}:{}", first.host, first.port));
        let shown = format!("postgres://{}/{name}", first.unwrap_or_default());
        let (last_primary, has_written) = Default::default();
        Ok(Self { hosts, login, target, is_shuffled, last_primary, has_written, shown })
    }

    /// Tries each address of each host. As in libpq, one that refuses the login ends the search.
    pub fn connect<T>(
        &self,
        purpose: Purpose,
        open: impl Fn(&Endpoint) -> Result<(T, Role), Fault>,
    ) -> Result<T, Fault> {
        self.search(purpose, |host| host.resolve(self.login.timeout()), open)
    }

    fn search<T>(
        &self,
        purpose: Purpose,
        resolve: impl Fn(&Endpoint) -> Result<Vec<Endpoint>, Fault>,
        open: impl Fn(&Endpoint) -> Result<(T, Role), Fault>,
    ) -> Result<T, Fault> {
        let target = self.target_for(purpose)?;
        let known = self.last_primary.lock().clone().filter(|_| target.wants_primary());
        let (mut second_best, mut faults) = (None, Vec::new());
        'search: for host in self.in_order(self.hosts.clone(), known.as_ref()) {
            let addresses = resolve(&host).unwrap_or_else(|fault| {
                faults.push((host, fault));
                Vec::new()
            });
            for endpoint in self.in_order(addresses, known.as_ref()) {
                match open(&endpoint).map(|(opened, role)| (opened, target.objection(role))) {
                    Ok((opened, None)) => {
                        self.note(purpose, target, endpoint);
                        return Ok(opened);
                    }
                    Ok((opened, Some(_))) if target.takes_second_best() => {
                        second_best.get_or_insert(opened);
                    }
                    Ok((_, Some(objection))) => faults.push((endpoint, unfit(objection, purpose))),
                    Err(fault) if fault.is_retryable => faults.push((endpoint, fault)),
                    Err(refusal) => {
                        faults.push((endpoint, refusal));
                        break 'search;
                    }
                }
            }
        }
        second_best.ok_or_else(|| summary(faults, known.as_ref()))
    }

    fn target_for(&self, purpose: Purpose) -> Result<Target, Fault> {
        match (purpose, self.target) {
            (Purpose::Write, Target::ReadOnly | Target::Standby) => Err(Fault::permanent(
                "`target_session_attrs` asks for a server that takes no writes; leave it out to write",
            )),
            (Purpose::Read, own) if !self.has_written.load(Ordering::Relaxed) => Ok(own),
            _ => Ok(Target::ReadWrite),
        }
    }

    fn in_order(&self, mut all: Vec<Endpoint>, first: Option<&Endpoint>) -> Vec<Endpoint> {
        if self.is_shuffled {
            fastrand::shuffle(&mut all);
        }
        all.sort_by_key(|endpoint| !first.is_some_and(|first| endpoint.covers(first)));
        all
    }

    fn note(&self, purpose: Purpose, target: Target, chosen: Endpoint) {
        self.has_written.fetch_or(purpose == Purpose::Write, Ordering::Relaxed);
        if target.wants_primary() {
            *self.last_primary.lock() = Some(chosen);
        }
    }
}

/// A promotion can change it, so a standby waits.
fn unfit(objection: &str, purpose: Purpose) -> Fault {
    Fault::retryable(objection).with_way_out(match purpose {
        Purpose::Write => "name a server and a role that can write",
        Purpose::Read => "name a server that fits `target_session_attrs`",
    })
}

/// One fault that tells of every attempt.
fn summary(mut faults: Vec<(Endpoint, Fault)>, known: Option<&Endpoint>) -> Fault {
    // A replica's refusal must not end an owner whose own server is only restarting.
    let may_return = faults.iter().any(|(tried, fault)| Some(tried) == known && fault.is_retryable);
    let each = Vec::from_iter(faults.iter().map(|(tried, fault)| format!("at {tried}, {fault}")));
    let Some((_, mut last)) = faults.pop() else { return Fault::retryable("it has no address") };
    last.is_retryable |= may_return;
    if faults.is_empty() { last } else { last.reworded(|_| each.join("; ")) }
}

impl fmt::Display for Servers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::collections::BTreeSet;
    use std::net::IpAddr;

    use super::*;

    #[derive(Clone, Copy)]
    enum Server {
        Silent,
        Refusing,
        Replica,
        Primary,
    }
    use Server::{Primary, Refusing, Replica, Silent};

    fn servers(text: &str) -> Servers {
        Servers::take_from(&mut Settings::read(text, &|_| None).unwrap()).unwrap()
    }

    /// The host's name has an address for each server. Returns the chosen one, and those tried.
    fn search(
        servers: &Servers,
        purpose: Purpose,
        all: &[Server],
    ) -> (Result<usize, Fault>, Vec<usize>) {
        let addresses = Vec::from_iter((0..all.len() as u8).map(|n| IpAddr::from([127, 0, 1, n])));
        let resolve = |host: &Endpoint| {
            Ok(addresses
                .iter()
                .map(|own| Endpoint { address: Some(*own), ..host.clone() })
                .collect())
        };
        let tried = RefCell::new(Vec::new());
        let chosen = servers.search(purpose, resolve, |to| {
            let place = addresses.iter().position(|own| Some(*own) == to.address).unwrap();
            tried.borrow_mut().push(place);
            match all[place] {
                Silent => Err(Fault::retryable("no answer")),
                Refusing => Err(Fault::permanent("refused")),
                Replica => Ok((place, Role { is_replica: true, is_read_only: true })),
                Primary => Ok((place, Role { is_replica: false, is_read_only: false })),
            }
        });
        (chosen, tried.into_inner())
    }

    #[test]
    fn each_address_of_a_name_gets_its_try_and_the_last_primary_the_first() {
        let (servers, all) = (servers("host=db"), [Silent, Replica, Primary]);
        let (chosen, tried) = search(&servers, Purpose::Write, &all);
        assert_eq!((chosen.unwrap(), tried), (2, vec![0, 1, 2]));
        assert_eq!(search(&servers, Purpose::Write, &all).1, [2]);
    }

    #[test]
    fn a_replica_serves_a_reader_unless_that_has_written() {
        let servers = servers("host=db");
        assert_eq!(search(&servers, Purpose::Read, &[Replica, Silent]).0.unwrap(), 0);
        assert_eq!(search(&servers, Purpose::Write, &[Replica, Primary]).0.unwrap(), 1);
        let fault = search(&servers, Purpose::Read, &[Replica, Silent]).0.unwrap_err();
        let each = "at db:5432 (127.0.1.1), no answer; \
                    at db:5432 (127.0.1.0), it is a replica, and takes no writes";
        assert_eq!(fault.to_string(), each);
    }

    #[test]
    fn a_refusal_is_final_unless_the_last_primary_may_return() {
        let servers = servers("host=db");
        let (chosen, tried) = search(&servers, Purpose::Write, &[Silent, Refusing, Primary]);
        assert_eq!((chosen.unwrap_err().is_retryable, tried), (false, vec![0, 1]));
        search(&servers, Purpose::Write, &[Primary, Refusing]).0.unwrap();
        assert!(search(&servers, Purpose::Write, &[Silent, Refusing]).0.unwrap_err().is_retryable);
    }

    #[test]
    fn load_balancing_spreads_readers_over_the_replicas() {
        fastrand::seed(1);
        for (order, expected) in [("disable", &[1][..]), ("random", &[1, 2])] {
            let servers = servers(&format!(
                "host=db target_session_attrs=standby load_balance_hosts={order}"
            ));
            let choose =
                |_| search(&servers, Purpose::Read, &[Primary, Replica, Replica]).0.unwrap();
            assert!(BTreeSet::from_iter((0..64).map(choose)).iter().eq(expected), "{order}");
        }
    }
}
