//! What a driver reads: the host's store, and the host's choice of agents.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use lastword_core::Session;
use lastword_process::Identity;

use super::activity::Activity;
use super::agent::Agent;
use super::team::Team;
use crate::agents::driver::{Context, Plan, Seat};
use crate::limits::MAX_DEPTH;
use crate::{Host, Labels, SessionId, View};

pub(super) type AgentFor = dyn Fn(&View) -> Agent + Send + Sync;
pub(super) type Observer = dyn Fn(&SessionId, Activity) + Send + Sync;

/// An agent, and the identity under which it is about to be spawned.
pub(super) type Program = (Agent, Identity);

pub(super) struct HostContext {
    pub host: Host,
    agent_for: Box<AgentFor>,
    observer: Box<Observer>,
}

impl HostContext {
    pub fn new(host: Host, agent_for: Box<AgentFor>, observer: Box<Observer>) -> Self {
        Self { host, agent_for, observer }
    }

    pub fn tell(&self, session: &SessionId, activity: Activity) {
        (self.observer)(session, activity);
    }

    /// The host chooses for the sessions that it opened, and a team's leader for all below it.
    pub fn agent(&self, view: &View) -> Result<Agent, String> {
        let (leader, depth) = self.leader(view);
        let leaders_agent = self.ask_host(&leader)?;
        let Some(name) = view.team_agent.as_deref().filter(|_| depth > 0) else {
            return Ok(leaders_agent);
        };
        let chosen = leaders_agent.roster.as_ref().and_then(|roster| roster.agent_named(name));
        chosen
            .cloned()
            .ok_or_else(|| format!("this worker's team no longer has an agent named {name:?}"))
    }

    pub fn is_in_team_of(&self, session: &SessionId, leader: &SessionId) -> bool {
        session == leader
            || self.view(session).is_some_and(|view| self.leader(&view).0.session == *leader)
    }

    pub fn is_below(&self, session: &SessionId, orchestrator: &SessionId) -> bool {
        let parent = |id: &SessionId| self.view(id)?.parent;
        // In a salvaged store, parents can form a ring.
        let mut above = std::iter::successors(parent(session), parent).take(MAX_DEPTH);
        above.any(|id| id == *orchestrator)
    }

    /// The nearest session, from this one upwards, that the host opened itself, and how far up it is.
    fn leader(&self, view: &View) -> (View, usize) {
        let (mut view, mut depth) = (view.clone(), 0);
        while depth < MAX_DEPTH
            && view.team_agent.is_some()
            && let Some(parent) = view.parent.as_ref().and_then(|parent| self.view(parent))
        {
            (view, depth) = (parent, depth + 1);
        }
        (view, depth)
    }

    fn ask_host(&self, view: &View) -> Result<Agent, String> {
        catch_unwind(AssertUnwindSafe(|| (self.agent_for)(view)))
            .map_err(|_| "the host's own code panicked".into())
    }
}

impl Context<Program> for HostContext {
    fn session(&self, id: &str) -> Option<Arc<Session>> {
        self.host.state(id)
    }

    fn labels(&self) -> &Labels {
        self.host.labels()
    }

    fn workers(&self, orchestrator: &str) -> Vec<View> {
        Team::workers(&self.host, orchestrator)
    }

    fn plan(&self, view: &View) -> Result<Plan<Program>, String> {
        let agent = self.agent(view)?;
        let identity = Identity::for_agent(agent.remote.as_ref().map(|remote| remote.name()));
        Ok(Plan {
            config: agent.config(&view.session),
            process: identity.to_data(),
            start_timeout: agent.start_timeout,
            is_remote: agent.remote.is_some(),
            needs_tool_relay: agent.tool_relay.is_some(),
            program: (agent, identity),
        })
    }

    fn seat(&self, view: &View) -> Option<Seat> {
        let (leader, depth) = self.leader(view);
        let roster = self.ask_host(&leader).ok()?.roster?;
        Some(Seat {
            agents: roster.agents.iter().map(|(name, _)| name.clone()).collect(),
            max_workers: roster.max_workers as u64,
            may_lead: depth < roster.max_depth,
        })
    }

    fn random(&self) -> u128 {
        lastword_process::random()
    }
}
