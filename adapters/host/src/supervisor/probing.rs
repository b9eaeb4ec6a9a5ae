//! Looks for agents to which this host has no link, here or on another machine, and ends them.

use std::{slice, thread};

use lastword_process::{Identity, end_together};

use super::remote::Remote;
use crate::{Data, Found, UnsettledAgent};

/// By default, sshd starts to refuse connections when ten are logging in.
const MAX_REMOTE_CALLS: usize = 8;

/// A `process` for an agent that the host has spawned itself, in the form that [`probe_local`] reads.
pub fn identify(pid: u32) -> Data {
    Identity::of_process(pid).to_data()
}

/// A probe for [`Host::relaunch`](crate::Host::relaunch). It knows a process by its boot, pid and start time, so a reused
/// pid is never taken for the agent. It signals nothing.
///
/// A survivor is orphaned, unless it has a holder, or the host that started it is another process that
/// still runs, as when this store is a backup. The answer is then [`Found::Unknown`].
pub fn probe_local(agent: &UnsettledAgent) -> Found {
    identity_of(agent.process.as_ref()).map_or(Found::Unknown, |identity| probe(&identity, None))
}

/// Probes an agent, or ends it and then probes. One on a machine other than this or `remote` is
/// unknown. What a dead local agent left running is ended either way.
pub(super) fn look_for(
    process: Option<&Data>,
    remote: Option<&dyn Remote>,
    end_first: bool,
) -> Found {
    let Some(identity) = identity_of(process) else { return Found::Unknown };
    look_for_all(slice::from_ref(&identity), remote, end_first).pop().unwrap_or(Found::Unknown)
}

/// An agent that this ends is absent, not exited: its turn ended with its host, not at this moment.
pub(super) fn look_for_all(
    identities: &[Identity],
    remote: Option<&dyn Remote>,
    end_first: bool,
) -> Vec<Found> {
    if end_first {
        end_together(identities);
        if let Some(remote) = remote {
            end_remotely(identities, remote);
        }
    }
    let findings: Vec<_> = identities.iter().map(|identity| probe(identity, remote)).collect();
    if !end_first {
        let dead = identities.iter().zip(&findings).filter(|(_, found)| **found == Found::Absent);
        end_together(&Vec::from_iter(dead.map(|(identity, _)| identity.clone())));
    }
    findings
}

fn probe(identity: &Identity, remote: Option<&dyn Remote>) -> Found {
    if identity.remote().is_none() {
        return identity.probe();
    }
    match remote.and_then(|remote| Some(remote.probe(mark_on(remote, identity)?))) {
        // Its pipes went with the transport.
        Some(Found::Alive) => Found::Orphaned,
        // The time of its exit is not known.
        Some(Found::Exited) => Found::Absent,
        found => found.unwrap_or(Found::Unknown),
    }
}

/// Each call waits out a grace period, so several run at once.
fn end_remotely(identities: &[Identity], remote: &dyn Remote) {
    let marks: Vec<_> =
        identities.iter().filter_map(|identity| mark_on(remote, identity)).collect();
    for batch in marks.chunks(MAX_REMOTE_CALLS) {
        thread::scope(|scope| {
            for (index, mark) in batch.iter().enumerate() {
                let end = || remote.end(mark);
                let is_last = index + 1 == batch.len();
                if is_last || thread::Builder::new().spawn_scoped(scope, end).is_err() {
                    end();
                }
            }
        });
    }
}

/// The agent's mark on that machine, unless it runs elsewhere or belongs to another live host.
fn mark_on<'a>(remote: &dyn Remote, identity: &'a Identity) -> Option<&'a str> {
    let place = identity.remote().filter(|place| place.machine == remote.name())?;
    (!identity.has_another_host()).then_some(&place.mark)
}

pub(super) fn identity_of(process: Option<&Data>) -> Option<Identity> {
    Identity::from_data(process?)
}
