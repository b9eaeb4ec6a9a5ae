//! Every task gets an outcome, and one for which there are grounds.

use lastword_core::{ReportState, SessionId, TaskOutcome};

use crate::simulation::tally::Situation;
use crate::simulation::truth::{Ending, Stopper, Truth};
use crate::simulation::wire::Verdict;

pub fn check(session: &SessionId, truth: &Truth, reached: &mut Vec<Situation>) {
    let history = &truth.sessions[session];
    for task in &history.tasks {
        let Some(outcome) = task.outcome else { panic!("{session}'s {task:?} has no outcome") };
        let during = task.started_at..=task.ended_at;
        let reported = |wanted| {
            let mut stored = history.reports.iter().filter_map(|report| report.stored);
            stored.any(|(state, at)| state == wanted && during.contains(&at))
        };
        let said = |verdict| {
            let mut turns = truth.turns.iter().filter(|turn| turn.session == *session);
            turns.any(|turn| turn.ending == Some(Ending::Said(verdict)))
        };
        let has_grounds = match outcome {
            TaskOutcome::Done => reported(ReportState::Done),
            TaskOutcome::Blocked => reported(ReportState::Blocked),
            TaskOutcome::Question => reported(ReportState::Question),
            TaskOutcome::Completed | TaskOutcome::NoReport => said(Verdict::Completed),
            TaskOutcome::Limited => said(Verdict::UsageLimit),
            TaskOutcome::TimedOut => task.timed_out_at().is_some(),
            TaskOutcome::Stopped => history.stops.iter().any(|stop| stop.by == Stopper::Person),
            TaskOutcome::Quit => truth.has_quit,
            _ => true,
        };
        assert!(has_grounds, "there are no grounds for the outcome of {session}'s {task:?}");
        reached.extend(match outcome {
            TaskOutcome::Completed => Some(Situation::TaskCompleted),
            TaskOutcome::Done => Some(Situation::TaskDone),
            TaskOutcome::Stopped => Some(Situation::TaskStopped),
            TaskOutcome::TimedOut => Some(Situation::TaskTimedOut),
            TaskOutcome::NotRun => Some(Situation::TaskNotRun),
            _ => None,
        });
    }
}
