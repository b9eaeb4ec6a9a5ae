//! A stopped orchestrator starts no worker, and messages none (W12).

use lastword_core::command::{JoinTeam, Open, SendMessage};
use lastword_core::{Action, By, Command, Hold, Request, SessionId, StopReceipt, TurnId, View};

use super::step::{Step, open_turn};

#[derive(Default)]
pub(super) struct Orders {
    /// The open turn, if a stop was recorded for it that the agent has not turned down.
    stopped_turn: Option<TurnId>,
}

impl Orders {
    pub fn follow(&mut self, step: &Step) {
        if let Some(stop) = step.new_stops().last() {
            self.stopped_turn = stop.turn.clone();
        }
        let is_released = match step.own_command() {
            Some(Command::StopAnswer(said)) => said.answer == StopReceipt::NotRunning,
            command => matches!(command, Some(Command::AgentStarted(_))),
        };
        let open = open_turn(step.after).map(|turn| &turn.turn);
        self.stopped_turn.take_if(|stopped| is_released || open != Some(&*stopped));
    }

    pub fn is_stopped(&self, orchestrator: &View) -> bool {
        let mut actions = orchestrator.effects.iter().map(|effect| &effect.action);
        self.stopped_turn.is_some()
            || matches!(orchestrator.hold, Some(Hold::Stopped | Hold::Closed))
            || actions.any(|action| matches!(action, Action::Interrupt { .. }))
    }
}

/// Whether the command gives a worker new work from its orchestrator.
pub(super) fn is_order(command: &Command) -> bool {
    match command {
        Command::SendMessage(send) => send.by == By::Orchestrator && !send.written,
        Command::StartTask(task) => task.by == By::Orchestrator,
        _ => false,
    }
}

/// The unit by which an orchestrator starts a worker.
pub(super) fn start_worker(orchestrator: &SessionId) -> [Request; 3] {
    [
        Open::new("recruit").parent(orchestrator).into(),
        JoinTeam::new("recruit", "claude").into(),
        SendMessage::new("recruit", "m", By::Orchestrator).into(),
    ]
}
