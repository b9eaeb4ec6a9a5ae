//! The rules with a log in memory, and what a driver reads of them.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use lastword_core::command::ConfigureAgent;
use lastword_core::{
    Answer, Data, Event, Labels, Refusal, Request, Session, SessionId, Settings, State, Timestamp,
    View, decide, evolve,
};

use super::agent::Holding;
use super::wire::Protocol;
use crate::driver::{Context, Plan, Seat};

/// The session that leads a team. Its workers are `lead/NAME`, and theirs `lead/NAME/NAME`.
pub const LEADER: &str = "lead";
/// The names of the agents that a session can have. The last is Claude Code on another machine.
pub const AGENTS: [&str; 4] = ["claude", "codex", "acp", "remote"];

/// What the host needs in order to start a scripted agent.
#[derive(Clone, Debug)]
pub struct Program {
    pub protocol: Protocol,
    pub identity: Data,
    pub is_remote: bool,
    pub holding: Option<Holding>,
}

#[derive(Default)]
pub struct Books {
    pub state: State,
    pub settings: Settings,
    /// What kind of holder the agents on this machine get.
    pub holding: Option<Holding>,
    log: Vec<Event>,
    numbers_drawn: Cell<u128>,
}

impl Books {
    /// Returns the answers, and the sessions that have changed.
    pub fn store(
        &mut self,
        now: Timestamp,
        unit: &[Request],
    ) -> Result<(Vec<Answer>, BTreeSet<SessionId>), Refusal> {
        let decision = decide(&self.state, &self.settings, now, unit)?;
        let changed = decision.events.iter().filter_map(|event| event.session.clone()).collect();
        self.log.extend(decision.events.iter().cloned());
        Ok((decision.apply(&mut self.state), changed))
    }

    /// Rebuilds the state from the log, as a new host does.
    pub fn replay(&mut self) {
        let mut replayed = State::default();
        for event in &self.log {
            evolve(&mut replayed, event);
        }
        assert!(replayed == self.state, "the live state differs from its replay");
        assert!(State::from(replayed.snapshot()) == replayed, "a snapshot loses something");
        self.state = replayed;
    }

    pub fn views(&self) -> Vec<View> {
        self.state.sessions().map(|session| session.view(self.labels())).collect()
    }
}

impl Context<Program> for Books {
    fn session(&self, id: &str) -> Option<Arc<Session>> {
        self.state.session(id).cloned()
    }

    fn labels(&self) -> &Labels {
        &self.settings.labels
    }

    fn workers(&self, orchestrator: &str) -> Vec<View> {
        let below = self.state.sessions().filter(|session| is_below(session.id(), orchestrator));
        below.map(|session| session.view(self.labels())).collect()
    }

    /// A session that the host opened has its agent's name as its annotation.
    fn plan(&self, view: &View) -> Result<Plan<Program>, String> {
        let name = view.team_agent.as_deref().or(view.data.as_deref()).ok_or("it has no agent")?;
        let protocol = match name {
            "codex" => Protocol::Codex,
            "acp" => Protocol::Acp,
            _ => Protocol::Claude,
        };
        let identity = Data::from(format!("{:x}", self.random()));
        let is_remote = name == "remote";
        let holding = self.holding.filter(|_| !is_remote);
        Ok(Plan {
            program: Program { protocol, identity: identity.clone(), is_remote, holding },
            config: ConfigureAgent::new(&view.session, format!("{protocol:?}"), name).folder("/"),
            process: identity,
            start_timeout: Duration::from_secs(20),
            is_remote,
            is_held: holding.is_some(),
            needs_tool_relay: protocol != Protocol::Claude,
        })
    }

    fn seat(&self, view: &View) -> Option<Seat> {
        view.session.starts_with(LEADER).then(|| Seat {
            agents: AGENTS.map(String::from).into(),
            max_workers: 4,
            may_lead: may_lead(&view.session),
        })
    }

    fn random(&self) -> u128 {
        self.numbers_drawn.set(self.numbers_drawn.get() + 1);
        self.numbers_drawn.get().wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835)
    }
}

pub fn may_lead(session: &str) -> bool {
    session.starts_with(LEADER) && session.matches('/').count() < 2
}

pub fn is_below(session: &str, orchestrator: &str) -> bool {
    session.strip_prefix(orchestrator).is_some_and(|rest| rest.starts_with('/'))
}

pub fn parent_of(session: &str) -> Option<&str> {
    session.rsplit_once('/').map(|(parent, _)| parent)
}
