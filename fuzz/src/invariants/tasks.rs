//! A task gets one outcome, which never changes and which the views bear out (K).

use lastword_core::view::TaskView;
use lastword_core::{By, Command, Outcome, ReportState, SendState, TaskOutcome, View};

use super::step::{Step, is_with_agent, live_agent, open_turn, send};

/// What has happened since the session's latest task began.
#[derive(Default)]
pub(super) struct Tasks {
    /// The worker's latest final report before its time ran out.
    final_report: Option<ReportState>,
    /// The current agent has begun a turn. An open turn can otherwise be a replaced agent's.
    has_begun_turn: bool,
}

impl Tasks {
    pub fn check(&mut self, step: &Step) {
        match step.own_command() {
            Some(Command::AgentStarted(_)) => self.has_begun_turn = false,
            Some(Command::TurnStart(_)) => self.has_begun_turn = true,
            _ => {}
        }
        let (before, after) = (&step.before.task, &step.after.task);
        if let Some(Command::StartTask(start)) = step.own_command() {
            let is_shown = after.as_ref().is_some_and(|task| task.send == start.send);
            step.require(is_shown, "a task that was started is shown");
            self.final_report = None;
        } else if let Some(open) = open_task(step.before) {
            let is_kept = after.as_ref().is_some_and(|task| task.send == open.send);
            step.require(is_kept, "only a new task takes the place of an open one");
            if let Some(Command::Report(report)) = step.own_command()
                && report.state != ReportState::Progress
                && step.before.parent.is_some()
                && !open.timed_out
                && self.has_taken_up(step.before, open)
            {
                self.final_report = Some(report.state);
            }
        } else {
            return step.require(before == after, "a task that has an outcome never changes");
        }
        if let Some(task) = after.as_ref().filter(|task| task.outcome.is_some()) {
            self.check_outcome(step, task);
        }
    }

    /// W1: a report can come before the turn shows, but one in an earlier turn is about other work.
    fn has_taken_up(&self, view: &View, task: &TaskView) -> bool {
        let is_in_turn = self.has_begun_turn && open_turn(view).is_some();
        was_delivered(view, task)
            || !is_in_turn && send(view, &task.send).is_some_and(is_with_agent)
    }

    fn check_outcome(&self, step: &Step, task: &TaskView) {
        let is_running = live_agent(step.after).is_some()
            && open_turn(step.after).is_some_and(|turn| turn.outcome == Outcome::Running);
        step.require(!is_running, "a task does not end while its turn runs");

        let reported = self.final_report.map(|state| match state {
            ReportState::Done => TaskOutcome::Done,
            ReportState::Blocked => TaskOutcome::Blocked,
            _ => TaskOutcome::Question,
        });
        let last_turn = step.after.turns.last();
        let last_outcome = last_turn.map(|turn| turn.outcome);
        let is_borne_out = match task.outcome {
            _ if reported.is_some() => task.outcome == reported,
            Some(TaskOutcome::Done | TaskOutcome::Blocked | TaskOutcome::Question) => false,
            Some(TaskOutcome::Completed | TaskOutcome::NoReport | TaskOutcome::CutShort) => {
                last_outcome == Some(Outcome::Completed) && was_delivered(step.after, task)
            }
            Some(TaskOutcome::Failed) => last_outcome == Some(Outcome::Failed),
            Some(TaskOutcome::Limited) => last_outcome == Some(Outcome::Limited),
            Some(TaskOutcome::Interrupted) => last_outcome == Some(Outcome::Interrupted),
            Some(TaskOutcome::TimedOut) => task.timed_out,
            Some(TaskOutcome::Stopped) => {
                task.stopped || last_turn.is_some_and(|turn| turn.by == Some(By::Person))
            }
            _ => true,
        };
        step.require(is_borne_out, "a task's outcome is what happened");
    }
}

/// A message that has left its window counts as delivered.
fn was_delivered(view: &View, task: &TaskView) -> bool {
    send(view, &task.send).is_none_or(|send| send.state == SendState::Delivered)
}

/// A wait can keep a task open, but not one that was cut short (K3).
pub(super) fn check_at_rest(view: &View) {
    let was_cut = open_task(view).is_some_and(|task| task.stopped || task.timed_out);
    assert!(!was_cut, "its task was cut short, and gets no outcome: {view:#?}");
}

pub(super) fn open_task(view: &View) -> Option<&TaskView> {
    view.task.as_ref().filter(|task| task.outcome.is_none())
}
