//! What a driver reads: the host's store, and the host's choice of agents.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use lastword_core::Session;
use lastword_process::holder::Home;
use lastword_process::{Identity, Survey};
use parking_lot::Mutex;

use super::activity::Activity;
use super::agent::Agent;
use super::descriptions::Descriptions;
use super::holder;
use super::narrator::Narrator;
use super::spec::AgentSpec;
use super::team::{MAX_LEVELS, MAX_WORKERS, Team};
use crate::agents::driver::{Context, Plan, Seat};
use crate::limits::MAX_DEPTH;
use crate::{Error, Host, Labels, Reason, Refusal, SessionId, View};

pub(super) type AgentFor = dyn Fn(&View) -> Agent + Send + Sync;
pub(super) type Observer = dyn Fn(&SessionId, Activity) + Send + Sync;

/// An agent, and the identity under which it is about to be spawned.
pub(super) type Program = (Agent, Identity);

pub(super) struct HostContext {
    pub host: Host,
    pub descriptions: Descriptions,
    pub narrator: Arc<Narrator>,
    pub home: Home,
    pub survey: Mutex<Survey>,
    /// The fingerprints of the running agents that an earlier host started.
    pub adopted: Mutex<HashMap<SessionId, u32>>,
    /// The host reads the agents' doings from its observer, and may never open a feed.
    pub has_observer: bool,
    /// Each of its turns ends with its `last_words` (T12).
    pub keeps_answers_of: Option<SessionId>,
    /// Without it, every session needs a description.
    agent_for: Option<Box<AgentFor>>,
    observer: Box<Observer>,
}

impl HostContext {
    pub fn new(
        host: Host,
        descriptions: Descriptions,
        agent_for: Option<Box<AgentFor>>,
        observer: Box<Observer>,
    ) -> Self {
        let (narrator, home) = (Narrator::new(&host).into(), holder::home(&host));
        let (adopted, has_observer) = (Mutex::default(), agent_for.is_some());
        Self {
            host,
            descriptions,
            narrator,
            home,
            survey: Mutex::default(),
            adopted,
            has_observer,
            keeps_answers_of: None,
            agent_for,
            observer,
        }
    }

    pub fn of_one_agent(host: &Host, agent: Agent, observer: Box<Observer>) -> Self {
        let descriptions = Descriptions::new(super::LASTWORD.into(), None);
        Self::new(host.clone(), descriptions, Some(Box::new(move |_| agent.clone())), observer)
    }

    pub fn has_chooser(&self) -> bool {
        self.agent_for.is_some()
    }

    pub fn tell(&self, session: &SessionId, activity: Activity) {
        self.narrate(session, &activity);
        self.tell_observer(session, activity);
    }

    pub fn narrate(&self, session: &SessionId, activity: &Activity) {
        if let Some(kind) = activity.to_event() {
            self.narrator.tell(session, kind);
        }
    }

    pub fn tell_observer(&self, session: &SessionId, activity: Activity) {
        (self.observer)(session, activity);
    }

    /// The host chooses for the sessions that it opened, and a team's leader for all below it.
    pub fn agent(&self, view: &View) -> Result<Agent, String> {
        let (leader, depth) = self.leader(view);
        let Some(agent_for) = self.chooser(view, &leader) else {
            return Ok(self.descriptions.agent(&self.descriptions.startable(view, &leader)?));
        };
        let leaders_agent = ask_host(agent_for, &leader)?;
        let Some(name) = view.team_agent.as_deref().filter(|_| depth > 0) else {
            return Ok(leaders_agent);
        };
        let chosen = leaders_agent.roster.as_ref().and_then(|roster| roster.agent_named(name));
        chosen
            .cloned()
            .ok_or_else(|| format!("this worker's team no longer has an agent named {name:?}"))
    }

    pub fn denies_prompts(&self, session: &SessionId) -> bool {
        let Some(view) = self.view(session) else { return false };
        let (leader, _) = self.leader(&view);
        let denies = |view: &View| self.descriptions.own(view)?.deny_prompts;
        self.chooser(&view, &leader).is_none()
            && denies(&view).or_else(|| denies(&leader)).unwrap_or(false)
    }

    /// The host may have described the agent anew between the plan for this one and its start. The
    /// rules then end it before it gets a message.
    pub fn recheck_description(&self, session: &SessionId, started: &Agent) {
        let described = self.view(session).and_then(|view| self.described_agent(&view));
        if let Some(agent) = described.filter(|agent| !agent.is_described_like(started)) {
            drop(self.host.call(agent.config(session).restart(true)));
        }
    }

    /// Stores a session's description. A change replaces its agent, and those of its `workers` that
    /// it bears on.
    pub fn describe(&self, view: &View, spec: AgentSpec, workers: &[View]) -> Result<(), Error> {
        let invalid = |problem| Refusal::new(Reason::Invalid, problem);
        let (leader, depth) = self.leader(view);
        let team = self.descriptions.own(&leader).and_then(|spec| spec.team);
        // After a restart, the team's description would take the place of this one.
        if depth > 0 && !team.is_some_and(|team| team.placed_by_host) {
            let problem = "a worker's team describes it; set `placed_by_host` to do so yourself";
            return Err(invalid(problem).into());
        }
        let former = view.conversation.as_ref().and_then(|_| self.descriptions.own(view));
        if former.is_some_and(|former| spec.drops_permissions_of(&former)) {
            let problem = "a resumed conversation can keep its `permission_mode` and `sandbox`; \
                name the ones that you want now";
            return Err(invalid(problem).into());
        }

        let agent = self.descriptions.agent(&spec);
        let agents = Vec::from_iter(workers.iter().map(|worker| self.described_agent(worker)));
        // First, since the rules may have the agent replaced as soon as this is stored.
        let before = self.descriptions.replace(&view.session, Some(spec.clone()));
        let outdated = workers.iter().zip(agents).filter_map(|(worker, old)| {
            let new = self.described_agent(worker);
            let Some(old) = old else {
                let new =
                    new.filter(|new| self.is_adopted_as(&worker.session, new) == Some(false))?;
                return Some(new.config(&worker.session).restart(true));
            };
            let is_same = new.as_ref().is_some_and(|new| new.is_described_like(&old));
            (!is_same).then(|| new.unwrap_or(old).config(&worker.session).restart(true))
        });
        let is_same = match &before {
            Some(before) => *before == spec,
            None => self.is_adopted_as(&view.session, &agent) == Some(true),
        };
        let unit = outdated.chain([agent.config(&view.session).restart(!is_same)]).map(Into::into);
        let stored = self.host.submit_all(Vec::from_iter(unit)).wait();
        stored.map(drop).inspect_err(|_| drop(self.descriptions.replace(&view.session, before)))
    }

    /// Whether an earlier host started the session's agent as this one. None if none did.
    fn is_adopted_as(&self, session: &SessionId, agent: &Agent) -> Option<bool> {
        self.adopted.lock().get(session).map(|started_as| *started_as == agent.fingerprint())
    }

    /// None if the host's own function chooses it, or its description is lacking.
    fn described_agent(&self, view: &View) -> Option<Agent> {
        Some(self.descriptions.agent(&self.description(view)?.ok()?))
    }

    /// What to start, or what the session waits for. None if the host's own function chooses.
    fn description(&self, view: &View) -> Option<Result<AgentSpec, &'static str>> {
        let (leader, _) = self.leader(view);
        self.chooser(view, &leader).is_none().then(|| self.descriptions.startable(view, &leader))
    }

    /// The host's own function, unless a description decides.
    fn chooser(&self, view: &View, leader: &View) -> Option<&AgentFor> {
        let is_described = |view| self.descriptions.given(view).is_some();
        self.agent_for.as_deref().filter(|_| !is_described(view) && !is_described(leader))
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
}

fn ask_host(agent_for: &AgentFor, view: &View) -> Result<Agent, String> {
    catch_unwind(AssertUnwindSafe(|| agent_for(view)))
        .map_err(|_| "the host's own code panicked".into())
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
        let mut identity = Identity::for_agent(agent.remote.as_ref().map(|remote| remote.name()));
        if agent.holder().is_some() {
            identity = self.home.holding(identity);
        }
        Ok(Plan {
            config: agent.config(&view.session),
            process: identity.to_data(),
            start_timeout: agent.start_timeout,
            is_remote: agent.remote.is_some(),
            needs_tool_relay: agent.tool_relay.is_some(),
            is_held: identity.is_held(),
            program: (agent, identity),
        })
    }

    fn is_described(&self, view: &View) -> bool {
        let lack = self.description(view).and_then(Result::err);
        self.narrator.note_lack(&view.session, lack);
        lack.is_none()
    }

    fn seat(&self, view: &View) -> Option<Seat> {
        let (leader, depth) = self.leader(view);
        let Some(agent_for) = self.chooser(&leader, &leader) else {
            let team = self.descriptions.own(&leader)?.team?;
            return Some(Seat {
                agents: team.agents.into_iter().map(|agent| agent.name).collect(),
                max_workers: team.max_workers.unwrap_or(MAX_WORKERS as u64),
                may_lead: depth < team.max_depth.unwrap_or(MAX_LEVELS),
            });
        };
        let roster = ask_host(agent_for, &leader).ok()?.roster?;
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
