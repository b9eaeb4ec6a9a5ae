//! K4: what became of a task.

use crate::session::{Cut, Ending, Role, Send, Task, Turn};
use crate::{By, Detail, End, Outcome, ReportState, SendState, Session, TaskOutcome, TaskReport};

/// The outcome, and what it does not say, such as why the message that counts never ran.
pub(super) fn of(task: &Task, session: &Session) -> (TaskOutcome, Option<Detail>) {
    let untold = untold_news(task, session);
    let last_turn = session.latest_turn();
    let last_turn = last_turn.filter(|turn| Some(&turn.id) != task.terms.turn_before.as_ref());
    let stopped_by = last_turn.and_then(|turn| turn.verdict.as_ref()?.by);
    let last_outcome = last_turn.map(|turn| turn.outcome()).filter(|_| untold.is_none());
    let send = untold.or_else(|| session.find_send(&task.terms.send));
    // A turn that never had the message did not do the task, however well it went.
    let was_delivered = send.as_ref().is_none_or(|send| send.state == SendState::Delivered);
    let last_outcome =
        last_outcome.filter(|outcome| was_delivered || *outcome != Outcome::Completed);
    let was_refused = send.as_ref().is_some_and(|send| send.state == SendState::Refused);
    let is_cut_short = last_turn.is_some_and(|last| {
        // A wrap-up that brings no report must not hide why the work ended.
        let mut earlier = session.past_turns.iter().rev().skip_while(|turn| turn.id == last.id);
        let worked = earlier.next().filter(|_| last.role != Role::Ordinary);
        was_cut_short(last) || worked.is_some_and(was_cut_short)
    });
    let reported = task.report.as_ref().filter(|report| report.decides());

    let outcome = match (reported.map(|report| report.state), last_outcome) {
        (Some(ReportState::Done), _) => TaskOutcome::Done,
        (Some(ReportState::Blocked), _) => TaskOutcome::Blocked,
        (Some(ReportState::Question), _) => TaskOutcome::Question,
        // The agent's own verdict stands, even after a stop.
        (_, Some(Outcome::Completed)) if !session.is_worker() && !task.unfinished => {
            if is_cut_short { TaskOutcome::CutShort } else { TaskOutcome::Completed }
        }
        _ if stopped_by == Some(By::Person) => TaskOutcome::Stopped,
        _ if task.was_cut_by(Cut::NextTryStopped) => TaskOutcome::Stopped,
        _ if task.was_cut_by(Cut::Quit) => TaskOutcome::Quit,
        _ if task.was_cut_by(Cut::Timeout) => TaskOutcome::TimedOut,
        (_, Some(Outcome::Failed)) => TaskOutcome::Failed,
        (_, Some(Outcome::Limited)) => TaskOutcome::Limited,
        _ if task.was_cut_by(Cut::PersonsStop) => TaskOutcome::Stopped,
        _ if task.was_cut_by(Cut::OutOfContact) => TaskOutcome::Unconfirmed,
        (_, Some(Outcome::Completed)) if is_cut_short => TaskOutcome::CutShort,
        (_, Some(Outcome::Completed)) => TaskOutcome::NoReport,
        (_, Some(Outcome::Interrupted)) => TaskOutcome::Interrupted,
        (_, None) if was_refused => TaskOutcome::NotRun,
        _ => TaskOutcome::Unconfirmed,
    };
    let detail = match outcome {
        TaskOutcome::NoReport => session.why_it_cannot_report().map(Detail::from),
        TaskOutcome::TimedOut if task.was_cut_by(Cut::Stall) => {
            Some("the agent showed no progress for too long".into())
        }
        _ => None,
    };
    (outcome, send.and_then(why_unrun).or(detail))
}

fn was_cut_short(turn: &Turn) -> bool {
    let ending = turn.verdict.as_ref().map(|verdict| verdict.ending);
    matches!(ending, Some(Ending::Said(End::MaxTurns | End::CutShort)))
}

/// A team's task is not done until its leader has heard the news, so a last message that could not
/// tell it counts in place of the leader's last turn.
fn untold_news(task: &Task, session: &Session) -> Option<Send> {
    let last =
        session.past_sends.latest().filter(|_| task.terms.team && !session.digest.is_empty());
    last.filter(|send| matches!(send.state, SendState::Refused | SendState::InDoubt))
        .map(Send::from)
}

fn why_unrun(send: Send) -> Option<Detail> {
    const IN_DOUBT: &str = "the agent ended before it began the turn";
    match (send.state, send.detail) {
        (SendState::Refused, detail) => detail.or(Some("the agent refused the message".into())),
        (SendState::InDoubt, Some(why)) => {
            Some(Detail::from(format!("{IN_DOUBT}: {why}")).clipped())
        }
        (SendState::InDoubt, None) => Some(IN_DOUBT.into()),
        _ => None,
    }
}

impl TaskReport {
    pub(super) fn decides(&self) -> bool {
        self.state.stands() && !self.late
    }
}
