//! Finds out what became of agents to which this host has no link, and ends what is left of them.

use std::{slice, thread};

use lastword_process::{Identity, end_together};

use super::migration::migrate;
use super::remote::Remote;
use crate::command::{Evidence, Relaunch};
use crate::{AgentState, Data, Error, Found, Host, UnsettledAgent};

/// By default, sshd starts to refuse connections when ten are logging in.
const MAX_REMOTE_CALLS: usize = 8;

/// A `process` for an agent that the host has spawned itself, in the form that [`probe_local`] reads.
pub fn identify(pid: u32) -> Data {
    Identity::of_process(pid).to_data()
}

/// A probe for [`Host::relaunch`]. It knows a process by its boot, pid and start time, so a reused
/// pid is never taken for the agent. It signals nothing.
///
/// A survivor is orphaned, unless the host that started it is another process that still runs, as
/// when this store is a backup. The answer is then [`Found::Unknown`].
pub fn probe_local(agent: &UnsettledAgent) -> Found {
    identity_of(agent.process.as_ref()).map_or(Found::Unknown, |identity| probe(&identity, None))
}

/// [`Host::relaunch`] with [`probe_local`], which also ends what dead agents left running, and the
/// transports of agents on other machines.
pub fn relaunch(host: &Host) -> Result<(), Error> {
    // Opening has done this already, unless the disk was full then.
    migrate(host)?;
    let (mut evidence, mut leftovers) = (Vec::new(), Vec::new());
    for agent in host.unsettled_agents() {
        let found = probe_local(&agent);
        evidence.push(Evidence::new(&agent.session, agent.agent, found));
        if let Some(identity) = identity_of(agent.process.as_ref())
            && (found == Found::Absent
                || identity.remote().is_some() && !identity.has_another_host())
        {
            leftovers.push(identity);
        }
    }
    // Nobody looks again for an agent whose death is stored, so its leftovers are ended first.
    end_together(&leftovers);
    host.call(Relaunch::new().evidence(evidence)).map(drop)
}

/// Ends the agents that [`relaunch`] found orphaned, all in one grace period, for a host that
/// starts no supervisor.
pub fn end_orphans(host: &Host) -> Result<(), Error> {
    settle_each(host, AgentState::Orphaned, None)
}

/// Probes the agents that [`relaunch`] left lost on that machine, once, and ends any survivor.
/// A supervisor does so by itself, for as long as it takes.
pub fn settle_remote(host: &Host, remote: &dyn Remote) -> Result<(), Error> {
    settle_each(host, AgentState::Lost, Some(remote))?;
    settle_each(host, AgentState::Orphaned, Some(remote))
}

/// Settles all that a dead host left, here and on `remote`. `between` runs once it is stored which
/// agents have died, and before any survivor is ended, so a Stop that it stores counts for those.
#[doc(hidden)]
pub fn settle<T>(
    host: &Host,
    remote: Option<&dyn Remote>,
    between: impl FnOnce() -> T,
) -> Result<T, Error> {
    relaunch(host)?;
    let result = between();
    end_orphans(host)?;
    if let Some(remote) = remote {
        settle_remote(host, remote)?;
    }
    Ok(result)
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

/// Looks for the agents in this state on `remote`, or else on this machine, and stores what it
/// finds. Orphans are ended first.
fn settle_each(host: &Host, state: AgentState, remote: Option<&dyn Remote>) -> Result<(), Error> {
    let machine = remote.map(Remote::name);
    let (mut agents, mut identities) = (Vec::new(), Vec::new());
    for view in host.views(None) {
        if let Some(agent) = view.agent.filter(|agent| agent.state == state)
            && let Some(identity) = identity_of(agent.process.as_ref())
            && identity.remote().map(|place| &place.machine) == machine.as_ref()
        {
            agents.push((view.session, agent.number));
            identities.push(identity);
        }
    }
    let findings = look_for_all(&identities, remote, state == AgentState::Orphaned);
    for ((session, number), found) in agents.into_iter().zip(findings) {
        host.call(Evidence::new(session, number, found))?;
    }
    Ok(())
}

/// An agent that this ends is absent, not exited: its turn ended with its host, not at this moment.
fn look_for_all(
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

fn identity_of(process: Option<&Data>) -> Option<Identity> {
    Identity::from_data(process?)
}
