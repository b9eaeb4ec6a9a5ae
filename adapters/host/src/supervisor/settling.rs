//! Finds out what became of the agents that the last host left, and ends what is left of them.

use lastword_process::{Identity, end_regardless, end_together};

use super::context::HostContext;
use super::descriptions::Descriptions;
use super::migration::migrate;
use super::probing::{identity_of, look_for_all, probe_local};
use super::pumps::Pumps;
use super::remote::Remote;
use super::unstored::store_left_stops;
use crate::command::{Evidence, Relaunch};
use crate::{AgentState, Error, Found, Host, Reason, Refusal, SessionId};

/// [`Host::relaunch`] with what the agents' holders have kept, and with [`probe_local`] for the rest.
/// It also ends what dead agents left running, and the transports that have lost their host.
///
/// An agent that is kept alive goes on running, and its holder goes on waiting for a supervisor.
pub fn relaunch(host: &Host) -> Result<(), Error> {
    visit(host, |pumps| relaunch_with(pumps, |_| false).map(drop))
}

/// Ends the agents that [`relaunch`] found orphaned, all in one grace period, for a host that
/// starts no supervisor.
pub fn end_orphans(host: &Host) -> Result<(), Error> {
    visit(host, |pumps| {
        let attached = pumps.attach(held_sessions(host), |_| false);
        let held = Vec::from_iter(attached.found.keys().cloned());
        drop(attached);
        end_orphans_with(pumps, held)
    })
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
    let result = visit(host, |pumps| {
        let held = relaunch_with(pumps, |_| false)?;
        let result = between();
        end_orphans_with(pumps, held).map(|()| result)
    })?;
    if let Some(remote) = remote {
        settle_remote(host, remote)?;
    }
    Ok(result)
}

/// Runs `work` with pumps that get no effects, and so start no agent and deliver no message.
fn visit<T>(host: &Host, work: impl FnOnce(&Pumps) -> T) -> T {
    let descriptions = Descriptions::new("".into(), None);
    let pumps =
        Pumps::new(HostContext::new(host.clone(), descriptions, None, Box::new(|_, _| {})).into());
    let result = work(&pumps);
    pumps.leave();
    pumps.join();
    result
}

/// Returns the sessions whose agents the pumps have taken up. `is_own` says which they are to run.
pub(super) fn relaunch_with(
    pumps: &Pumps,
    is_own: impl Fn(&SessionId) -> bool,
) -> Result<Vec<SessionId>, Error> {
    let host = &pumps.context.host;
    // Opening has done these already, unless the disk was full then.
    store_left_stops(host)?;
    migrate(host)?;
    let attached = pumps.attach(held_sessions(host), is_own);
    let (mut evidence, mut leftovers, mut unsettled) = (Vec::new(), Vec::new(), Vec::new());
    let mut orphans = Vec::new();
    for agent in host.unsettled_agents() {
        let identity = identity_of(agent.process.as_ref());
        let is_current =
            |state: &_| agent.process.as_ref() == lastword_core::Session::agent_process(state);
        let by_holder = attached.found.get(&agent.session).copied();
        let by_holder =
            by_holder.filter(|_| host.state(&agent.session).as_deref().is_some_and(is_current));
        let found = by_holder.unwrap_or_else(|| probe_local(&agent));
        evidence.push(Evidence::new(&agent.session, agent.agent, found));
        let is_left_over = |identity: &Identity| {
            found == Found::Absent || identity.remote().is_some() && !identity.has_another_host()
        };
        leftovers.extend(identity.clone().filter(is_left_over));
        orphans.extend(identity.clone().filter(|_| found == Found::Orphaned));
        unsettled.extend(identity.filter(|_| found != Found::Absent));
    }
    // Nobody looks again for an agent whose death is stored, so its leftovers are ended first.
    end_together(&leftovers);
    // An orphan may be what has filled the disk.
    host.call(Relaunch::new().evidence(evidence)).inspect_err(|_| end_regardless(&orphans))?;
    pumps.context.home.remove_all_but(unsettled.iter());
    Ok(attached.found.keys().cloned().collect())
}

/// Of the `held` sessions, whose agents the pumps have, it also ends those that a stop waits for.
pub(super) fn end_orphans_with(pumps: &Pumps, held: Vec<SessionId>) -> Result<(), Error> {
    let host = &pumps.context.host;
    let must_end = |session: &SessionId| {
        let agent = host.view(session).ok().and_then(|view| view.agent);
        agent.is_some_and(|agent| agent.state == AgentState::Orphaned)
            || host.state(session).is_some_and(|state| state.outstanding_stop().1)
    };
    pumps.end_and_wait(held.into_iter().filter(must_end));
    settle_each(host, AgentState::Orphaned, None)
}

/// The holders would refuse this process, so it could neither attach to their agents nor stop them.
pub(super) fn require_outside_of_held_agents(host: &Host) -> Result<(), Error> {
    let mut agents =
        host.unsettled_agents().into_iter().filter_map(|agent| identity_of(agent.process.as_ref()));
    if agents.any(|agent| agent.is_held() && agent.has_marked_this_process()) {
        let problem =
            "one of this store's own agents has started this host; start it from outside of them";
        return Err(Refusal::new(Reason::Invalid, problem).into());
    }
    Ok(())
}

fn held_sessions(host: &Host) -> Vec<SessionId> {
    let is_held = |process| identity_of(process).is_some_and(|identity| identity.is_held());
    let states = Vec::from_iter(host.states(None).filter(|state| state.agent_process().is_some()));
    states
        .iter()
        .filter(|state| is_held(state.agent_process()))
        .map(|state| state.id().clone())
        .collect()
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
