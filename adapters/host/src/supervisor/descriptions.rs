//! Which description holds for a session: one that the host has given, or the stored one.

use std::collections::HashMap;
use std::path::PathBuf;

use parking_lot::Mutex;

use super::agent::Agent;
use super::holder::Holder;
use super::spec::AgentSpec;
use crate::{SessionId, View};

const UNDESCRIBED: &str = "no agent is described for this session; give it one";
const UNPLACED: &str = "this worker waits for the host to describe its agent";
const DROPPED: &str = "the team no longer has this worker's agent; describe the leader again";
pub(super) const INCOMPLETE: &str = "the agent's environment, headers or SDK client were not stored; \
    describe the agent again";

pub(super) struct Descriptions {
    /// Those that this host has given, which have their secrets.
    given: Mutex<HashMap<SessionId, AgentSpec>>,
    lastword: PathBuf,
    pub holder: Option<Holder>,
}

impl Descriptions {
    pub fn new(lastword: PathBuf, holder: Option<Holder>) -> Self {
        Self { given: Mutex::default(), lastword, holder }
    }

    /// Returns the one before.
    pub fn replace(&self, session: &SessionId, spec: Option<AgentSpec>) -> Option<AgentSpec> {
        let mut given = self.given.lock();
        match spec {
            Some(spec) => given.insert(session.clone(), spec),
            None => given.remove(session),
        }
    }

    /// A session that was forgotten and opened again has no stored description, and so loses the
    /// given one too.
    pub fn given(&self, view: &View) -> Option<AgentSpec> {
        view.agent_config.as_ref().and(self.given.lock().get(&view.session).cloned())
    }

    /// The session's own, whether or not it has its secrets.
    pub fn own(&self, view: &View) -> Option<AgentSpec> {
        self.given(view).or_else(|| AgentSpec::stored(view))
    }

    /// What to start for a session, or what it waits for. `leader` is the session itself, unless it
    /// is a team's worker.
    pub fn startable(&self, view: &View, leader: &View) -> Result<AgentSpec, &'static str> {
        if let Some(spec) = self.given(view) {
            return Ok(spec);
        }
        let team = self.own(leader).and_then(|spec| spec.team);
        let (spec, is_whole) = match team.filter(|_| view.session != leader.session) {
            None => (AgentSpec::stored(view).ok_or(UNDESCRIBED)?, false),
            Some(team) if team.placed_by_host => (AgentSpec::stored(view).ok_or(UNPLACED)?, false),
            Some(team) => {
                let mut agents = team.agents.into_iter();
                let chosen = agents.find(|agent| view.team_agent.as_deref() == Some(&agent.name));
                (chosen.ok_or(DROPPED)?.agent, self.given(leader).is_some())
            }
        };
        if is_whole || !spec.has_unstored_parts() { Ok(spec) } else { Err(INCOMPLETE) }
    }

    pub fn agent(&self, spec: &AgentSpec) -> Agent {
        let agent = spec.to_agent(&self.lastword);
        match self.holder.clone() {
            // The SDK's client lives in the host, so no other host could take its place.
            Some(holder) if spec.sdk => agent.held_by(holder.keep_alive(None)),
            Some(holder) => agent.held_by(holder),
            None => agent,
        }
    }
}
