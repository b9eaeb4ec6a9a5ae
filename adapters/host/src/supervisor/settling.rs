//! Finds out what became of the agents that an earlier run left.

use super::family::Identity;
use super::remote::{self, Remote};
use crate::agents::Claude;
use crate::command::{Evidence, WaitEnd};
use crate::*;

/// A `process` for an agent that the host has spawned itself, in the form that [`probe_local`] reads.
pub fn identify(pid: u32) -> Data {
    Identity::unmarked().with_pid(pid).to_data()
}

/// A probe for [`Host::relaunch`]. It knows a process by its boot, pid and start time, so a reused
/// pid is never taken for the agent. A survivor is orphaned. It signals nothing.
pub fn probe_local(agent: &UnsettledAgent) -> Found {
    let local = Identity::from_data(&agent.process).filter(|identity| identity.far.is_none());
    local.map_or(Found::Unknown, |identity| identity.probe())
}

/// [`Host::relaunch`] with [`probe_local`], which also ends what dead agents left running, and the
/// transports of agents on other machines.
pub fn relaunch(host: &Host) -> Result<(), Error> {
    let mut gone = Vec::new();
    host.relaunch(|agent| {
        let found = probe_local(agent);
        let identity = Identity::from_data(&agent.process);
        if let Some(identity) = identity.filter(|it| found == Found::Absent || it.far.is_some()) {
            identity.end();
            gone.push(agent.session.clone());
        }
        found
    })?;
    gone.iter().try_for_each(|session| host.call(timer_ended(session)).map(drop))
}

/// Ends the agents that [`relaunch`] found orphaned, for a host that starts no supervisor.
pub fn end_orphans(host: &Host) -> Result<(), Error> {
    let mut proofs = host.views(None).flat_map(|view| end_orphan(&view));
    proofs.try_for_each(|command| host.call(command).map(drop))
}

/// Probes the agents that [`relaunch`] left lost on that machine, once, and ends any survivor.
/// A supervisor does so by itself, for as long as it takes.
pub fn settle_remote(host: &Host, remote: &dyn Remote) -> Result<(), Error> {
    // The first round finds the orphans, and the second ends them.
    for state in [AgentState::Lost, AgentState::Orphaned] {
        for view in host.views(None) {
            if let Some(agent) = view.agent.filter(|agent| agent.state == state)
                && let Some(found) = remote::settle(remote, &agent)
            {
                let proof = proof(&view.session, agent.number, found);
                host.submit_all(proof.into_iter().map(Request::new)).wait()?;
            }
        }
    }
    Ok(())
}

/// Ends the session's agent if it is an orphan on this machine, and returns what that proves.
pub(super) fn end_orphan(view: &View) -> Vec<Command> {
    let orphan = view.agent.as_ref().filter(|agent| agent.state == AgentState::Orphaned);
    let end = |identity: Identity| identity.far.is_none() && identity.end();
    let ended = orphan.filter(|it| Identity::from_data(&it.process).is_some_and(end));
    // Absent, not exited: its turn ended with its host, not at this moment.
    ended.map(|it| proof(&view.session, it.number, Found::Absent)).unwrap_or_default()
}

pub(super) fn proof(session: &SessionId, agent: AgentNumber, found: Found) -> Vec<Command> {
    let timer = (found == Found::Absent).then(|| timer_ended(session));
    [Evidence::new(session, agent, found).into()].into_iter().chain(timer).collect()
}

/// Claude's timer lives in its process.
pub(super) fn timer_ended(session: &SessionId) -> Command {
    WaitEnd::new(session, Claude::TIMER_WAIT).into()
}
