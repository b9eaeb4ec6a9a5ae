//! The effects `probe` and `end_agent`, for an agent to which this keeper has no pipes.

use std::time::{Duration, Instant};

use super::Keeper;
use crate::supervisor::role::Role;
use crate::supervisor::settling::{look_for, proof};
use crate::*;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(super) struct Probing {
    last: Instant,
    pause: Duration,
}

impl Keeper {
    pub(super) fn probe(&mut self, view: &View) {
        let pause = self.probing.take().map_or(FIRST_PAUSE, |it| LONGEST_PAUSE.min(it.pause * 2));
        let out_of_reach = [AgentState::Lost, AgentState::Orphaned];
        let Some(agent) = view.agent.as_ref().filter(|it| out_of_reach.contains(&it.state)) else {
            return;
        };
        let remote = Role::of(&self.shared, view).ok().and_then(|role| role.agent.remote);
        let is_orphan = agent.state == AgentState::Orphaned;
        let found = look_for(agent.process.as_ref(), remote.as_deref(), is_orphan);
        proof(&self.session, agent.number, found).into_iter().for_each(|it| self.record(it));
        self.probing = (found != Found::Absent).then(|| Probing { last: Instant::now(), pause });
    }

    pub(super) fn probe_again(&mut self) {
        if self.probing.as_ref().is_some_and(|it| it.last.elapsed() >= it.pause) {
            match self.view().filter(|_| !self.is_quitting()) {
                Some(view) => self.probe(&view),
                None => self.probing = None,
            }
        }
    }
}
