//! An orchestrator and the workers that it starts through its tools.

use std::collections::HashSet;
use std::sync::Arc;

use super::agent::{Agent, Roster};
use crate::{Action, BriefingState, Host, SessionId, View};

/// The defaults.
pub(super) const MAX_WORKERS: usize = 8;
pub(super) const MAX_LEVELS: usize = 1;

/// The agents that an orchestrator may start as workers, and how many. Give it to
/// [`Agent::leading`].
///
/// A worker's session is named after its orchestrator's: `lead/tests`, and below it `lead/tests/ui`.
#[derive(Clone, Debug)]
pub struct Team(Roster);

impl Team {
    /// A team whose workers are this agent, unless the orchestrator asks for another by its name.
    pub fn new(name: impl Into<String>, agent: Agent) -> Self {
        Self(Roster {
            agents: vec![(name.into(), agent)],
            max_workers: MAX_WORKERS,
            max_depth: MAX_LEVELS,
        })
    }

    /// Adds another agent to choose from.
    #[must_use]
    pub fn agent(mut self, name: impl Into<String>, agent: Agent) -> Self {
        self.0.agents.push((name.into(), agent));
        self
    }

    /// Caps the workers at all depths together, until they are dismissed. The default is 8.
    #[must_use]
    pub fn max_workers(self, max_workers: usize) -> Self {
        Self(Roster { max_workers, ..self.0 })
    }

    /// Sets how many levels of workers there may be. With the default of 1, workers start none.
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self(Roster { max_depth, ..self.0 })
    }

    /// The workers that this session started through its tools, and theirs, each after its own
    /// orchestrator.
    pub fn workers(host: &Host, orchestrator: &str) -> Vec<View> {
        let prefix = format!("{orchestrator}/");
        let named_so =
            host.views(Some(&prefix)).take_while(|view| view.session.starts_with(&prefix));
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
        let View { effects, briefing, .. } = orchestrator;
        effects.iter().any(|effect| matches!(effect.action, Action::Wake { .. }))
            && briefing.as_ref().is_none_or(|briefing| briefing.state != BriefingState::Unheard)
    }
}

impl Agent {
    /// Makes it an orchestrator: it gets tools with which to start and steer workers, and each
    /// `wake` is carried out by sending it the digest.
    #[must_use]
    pub fn leading(mut self, team: Team) -> Self {
        self.roster = Some(Arc::new(team.0));
        self
    }
}
