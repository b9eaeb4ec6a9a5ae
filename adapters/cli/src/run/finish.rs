//! When a run has its answer.

use std::time::{Duration, Instant};

use anyhow::Result;
use lastword::supervisor::Team;
use lastword::view::WaitView;
use lastword::{AgentState, News, View, WaitKind};

use super::Run;
use super::stops::Stopper;

/// How long an agent that has more to do may take to open its next turn.
const NEXT_TURN: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Finish {
    pub agent_is_active: bool,
    /// Set while nothing is left but the agent's word that it has more to do.
    next_turn_by: Option<Instant>,
    /// Set while the agent is out of contact.
    settled_by: Option<Instant>,
}

impl Finish {
    /// When to look again if nothing happens.
    pub fn deadline(&self) -> Option<Instant> {
        self.settled_by.or(self.next_turn_by)
    }

    pub fn is_reached(&mut self, run: &Run, stopper: &Stopper) -> Result<bool> {
        let (views, stopped) = (run.views()?, stopper.so_far());
        if stopped.gave_up || stopped.by_person && views.iter().all(|view| !view.working) {
            return Ok(true);
        }
        let out_of_reach = [AgentState::Lost, AgentState::Orphaned];
        let is_away = views[0].agent.as_ref().is_some_and(|it| out_of_reach.contains(&it.state));
        // With no work left, contact would settle nothing that the run waits for.
        if is_away && views[0].busy {
            let patience = run.grace.min(Duration::from_secs(u32::MAX.into()));
            return Ok(*self.settled_by.get_or_insert(Instant::now() + patience) <= Instant::now());
        }
        self.settled_by = None;
        // A worker's wait may never end, as with a server that it left running.
        let (digest, earlier) = run.digest()?;
        if !run.is_team && digest[earlier..].iter().any(|entry| entry.kind == News::Waiting) {
            stopper.call_time();
        }
        // A team's views are read one after another, so only a second look shows that they were
        // all at rest at once.
        if has_more_to_come(run, &views) || run.is_team && views != run.views()? {
            self.next_turn_by = None;
            return Ok(false);
        }
        // A task that ended late in a turn opens another, which quitting now would fail.
        let deadline = *self.next_turn_by.get_or_insert_with(|| Instant::now() + NEXT_TURN);
        Ok(!self.agent_is_active || stopped.timed_out_at.is_some() || deadline <= Instant::now())
    }
}

pub fn has_more_to_come(run: &Run, views: &[View]) -> bool {
    // The real answer comes after them. Background shells are not awaited: they may be servers.
    let is_subagent = |it: &WaitView| matches!(it.kind, WaitKind::Subagent | WaitKind::Workflow);
    views.iter().any(|view| {
        view.busy
            || run.is_team && Team::has_news_due(view)
            || view.parent.is_none() && view.waits.iter().any(is_subagent)
    })
}
