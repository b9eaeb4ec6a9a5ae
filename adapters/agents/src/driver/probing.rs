//! The effects `probe` and `end_agent`, for an agent to which there is no link.

use std::time::Duration;

use lastword_core::command::Evidence;
use lastword_core::{AgentNumber, AgentState, Found};

use super::interface::{Context, Output};
use super::{Awaited, Driver};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

impl<Program> Driver<Program> {
    /// Probes a lost agent, or ends an orphan and then probes.
    pub(super) fn probe(&mut self, context: &impl Context<Program>) {
        match self
            .view(context)
            .and_then(|view| view.agent)
            .map(|agent| (agent.number, agent.state))
        {
            Some((agent, AgentState::Lost)) => self.look_for(agent, false, context),
            Some((agent, AgentState::Orphaned)) => self.look_for(agent, true, context),
            _ => self.next_probe = None,
        }
    }

    /// Says whether it was time for that.
    pub(super) fn probe_again(&mut self, context: &impl Context<Program>) -> bool {
        let is_due = self.next_probe.is_some_and(|(due, _)| due <= self.now.uptime);
        if is_due {
            self.probe(context);
        }
        is_due
    }

    pub(super) fn look_for(
        &mut self,
        agent: AgentNumber,
        end_first: bool,
        context: &impl Context<Program>,
    ) {
        let process = self.view(context).and_then(|view| view.agent?.process);
        self.request(Output::Probe { process, end_first }, Awaited::Probe { agent });
    }

    pub(super) fn probed(
        &mut self,
        agent: AgentNumber,
        found: Found,
        context: &impl Context<Program>,
    ) {
        let mut evidence = Evidence::new(&self.session, agent, found);
        let failure =
            self.transport_failure.take_if(|(lost, _)| *lost == agent && found == Found::Absent);
        evidence.detail = failure.map(|(_, detail)| detail);
        self.record(evidence);
        // Another machine may answer later. This one has said all that it knows.
        let plan = self.view(context).and_then(|view| context.plan(&view).ok());
        let may_change = found != Found::Absent && plan.is_some_and(|plan| plan.is_remote);
        let pause = self.next_probe.map_or(FIRST_PAUSE, |(_, last)| LONGEST_PAUSE.min(last * 2));
        self.next_probe = (may_change && !self.quitting).then(|| (self.now.uptime + pause, pause));
    }
}
