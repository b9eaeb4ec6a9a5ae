//! An orchestrator and the workers that it starts through its tools.

pub(super) mod briefing;
mod tools;

use std::collections::HashSet;
use std::sync::Arc;

use super::Agent;
use super::notes::{Membership, Note};
use crate::limits::MAX_DEPTH;
use crate::{Host, SessionId, View};
pub(super) use tools::{call, tools};

/// The agents that an orchestrator may start as workers, and how many. Give it to
/// [`Agent::leading`].
///
/// A worker's session is named after its orchestrator's: `lead/tests`, and below it `lead/tests/ui`.
#[derive(Clone, Debug)]
pub struct Team {
    agents: Vec<(String, Agent)>,
    max_workers: usize,
    max_depth: usize,
}

impl Team {
    /// A team whose workers are this agent, unless the orchestrator asks for another by its name.
    pub fn new(name: impl Into<String>, agent: Agent) -> Self {
        Self { agents: vec![(name.into(), agent)], max_workers: 8, max_depth: 1 }
    }

    /// Adds another agent to choose from.
    #[must_use]
    pub fn agent(mut self, name: impl Into<String>, agent: Agent) -> Self {
        self.agents.push((name.into(), agent));
        self
    }

    /// Caps the workers at all depths together, until they are dismissed. The default is 8.
    #[must_use]
    pub fn max_workers(self, max_workers: usize) -> Self {
        Self { max_workers, ..self }
    }

    /// Sets how many levels of workers there may be. With the default of 1, workers start none.
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// The workers that this session started through its tools, and theirs, each after its own
    /// orchestrator.
    pub fn workers(host: &Host, orchestrator: &str) -> Vec<View> {
        let prefix = format!("{orchestrator}/");
        let named_so = host.views(Some(&prefix)).take_while(|it| it.session.starts_with(&prefix));
        let mut workers = Vec::new();
        let mut members = HashSet::from([SessionId::from(orchestrator)]);
        for view in named_so {
            if view.parent.as_ref().is_some_and(|parent| members.contains(parent)) {
                members.insert(view.session.clone());
                workers.push(view);
            }
        }
        workers
    }

    /// Whether this orchestrator has news that its supervisor has yet to send it. News that could
    /// not be told stays in its digest, and is not due again until something else happens.
    pub fn has_news_due(orchestrator: &View) -> bool {
        briefing::is_due(orchestrator)
    }

    pub(super) fn agent_named(&self, name: &str) -> Option<&Agent> {
        self.agents.iter().find(|(it, _)| it == name).map(|(_, agent)| agent)
    }
}

/// A session's place in a team.
#[derive(Clone)]
pub(super) struct Seat {
    pub team: Arc<Team>,
    pub leader: SessionId,
    /// The leader's is 0.
    pub depth: usize,
}

/// The nearest session, from this one upwards, that the host opened itself, and how far up it is.
pub(super) fn leader(host: &Host, mut view: View) -> (View, usize) {
    let mut depth = 0;
    while depth < MAX_DEPTH
        && Membership::of(&view).is_some()
        && let Some(Ok(parent)) = view.parent.as_ref().map(|parent| host.view(parent))
    {
        (view, depth) = (parent, depth + 1);
    }
    (view, depth)
}

/// What an orchestrator calls its worker.
fn short_name<'a>(orchestrator: &str, worker: &'a str) -> &'a str {
    worker.strip_prefix(orchestrator).and_then(|rest| rest.strip_prefix('/')).unwrap_or(worker)
}
