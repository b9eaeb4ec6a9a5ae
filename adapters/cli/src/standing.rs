//! Where a session's work stands, as a word and as an exit code. It reads what the rules have stored.

use lastword::view::TurnView;
use lastword::{
    AgentState, By, Cause, Filing, Found, Hold, Outcome, ReportState, SendState, TaskOutcome,
    Timestamp, View,
};
use lastword_process::Identity;
use serde::{Serialize, Serializer};

use crate::memory::Memory;
use crate::past::{Report, Reports, Told};
use crate::screen::request;
use crate::{runner, terminal};

pub const EXIT_CODES: &str = "\
Exit codes:
    0  the turn completed; with --worker, it reported done
    1  the agent could not be run
    2  the arguments are wrong
    3  the turn failed
    4  it met a usage limit
    5  its end could not be confirmed
    6  it was interrupted, by neither a person nor the timeout
    7  the worker reported that it is blocked
    8  the worker reported a question
    9  the worker gave no final report
   10  the agent cut the turn short, as when a hook or a cap on steps says so
  124  the time ran out, or with --stall it made no progress
  130  a person stopped it
  129, 143  this program got SIGHUP or SIGTERM";

const UNCONFIRMED: u8 = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// A request waits for a person.
    Asking,
    Working,
    /// It will carry on by itself.
    Paused,
    /// It has had no work.
    New,
    Over(TaskOutcome),
}

pub struct Standing {
    pub state: State,
    pub report: Option<Report>,
    /// It has work, and no program has its store open to see to that.
    pub lacks_host: bool,
}

impl State {
    pub fn is_running(self) -> bool {
        matches!(self, Self::Asking | Self::Working | Self::Paused)
    }

    /// None if the latest turn's label says it as well.
    pub fn words(self) -> Option<&'static str> {
        Some(match self {
            Self::Asking => "Needs an answer",
            Self::Over(TaskOutcome::Done) => "Done",
            Self::Over(TaskOutcome::Blocked) => "Blocked",
            Self::Over(TaskOutcome::Question) => "Has a question",
            Self::Over(TaskOutcome::NoReport) => "No report",
            Self::Over(TaskOutcome::TimedOut) => "Timed out",
            Self::Over(TaskOutcome::NotRun) => "Not run",
            _ => return None,
        })
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Asking => serializer.serialize_str("asking"),
            Self::Working => serializer.serialize_str("working"),
            Self::Paused => serializer.serialize_str("paused"),
            Self::New => serializer.serialize_str("new"),
            Self::Over(outcome) => outcome.serialize(serializer),
        }
    }
}

impl Standing {
    /// `leader` is the session at the top of its team, or itself.
    pub fn of(view: &View, leader: &View, reports: &Reports, has_host: bool) -> Self {
        let has_live_agent = view.agent.as_ref().is_some_and(|it| it.state == AgentState::Live);
        // A run serves a session only for as long as its task is open.
        let is_served = has_open_task(leader) || has_host && Memory::of(leader).is_none();
        let at_rest = Self::at_rest(view, reports);
        let state = match () {
            _ if !view.prompts.is_empty() && has_live_agent => State::Asking,
            _ if view.next_try.is_some() => State::Paused,
            _ if has_open_task(view) || view.busy && (has_live_agent || is_served) => {
                State::Working
            }
            _ => return at_rest,
        };
        Self { state, lacks_host: !has_host, ..at_rest }
    }

    /// For a session whose work has ended.
    pub fn at_rest(view: &View, reports: &Reports) -> Self {
        let (task, told) = (latest_task(view), reports.get(&view.session));
        let report = match task {
            Some(task) => task.report.clone().map(|it| Report { state: it.state, text: it.text }),
            None => told.and_then(|told| told.report.clone()),
        };
        let outcome = task.and_then(|task| task.outcome).or_else(|| without_task(view, told));
        Self { state: outcome.map_or(State::New, State::Over), report, lacks_host: false }
    }

    pub fn exit_code(&self, view: &View) -> Option<u8> {
        // Only the run knew which signal made it quit, or that its store had failed.
        let stored = Memory::of(view).and_then(|memory| Some(memory.ending?.exit_code));
        match self.state {
            State::Over(TaskOutcome::Quit) if stored.is_some() => stored,
            State::Over(outcome) => Some(exit_code(outcome, None)),
            State::New => Some(0),
            _ => stored,
        }
    }

    /// Whether it is work that nobody stopped, and that only a person can set going again.
    pub fn is_cut_short(&self, view: &View) -> bool {
        let is_unsent = view.sends.iter().any(|send| runner::is_undelivered(&send));
        !was_stopped(view)
            && match self.state {
                State::Over(TaskOutcome::Limited | TaskOutcome::Quit) => true,
                State::Over(_) => view.resumable || is_unsent && view.hold.is_none(),
                _ => self.lacks_host,
            }
    }

    /// While its team runs, a worker has its leader for everything but a request.
    pub fn needs_person(&self, view: &View, is_team_running: bool) -> bool {
        let has_asked =
            matches!(self.state, State::Over(TaskOutcome::Blocked | TaskOutcome::Question));
        let is_led = view.team_agent.is_some();
        self.state == State::Asking
            || has_asked && !(is_led && (is_team_running || view.filing != Filing::Active))
            || !is_led && self.is_cut_short(view)
    }

    /// The state in words, with what follows from it.
    pub fn describe(&self, view: &View) -> String {
        let waiting = view
            .sends
            .iter()
            .filter(|it| matches!(it.state, SendState::Queued | SendState::Pending));
        let waiting = Some(waiting.count()).filter(|&count| count > 0);
        let resets = view.resets_at.and_then(terminal::time_until);
        let notes = [
            Some(self.headline(view)),
            self.lacks_host.then(|| "its run has gone".into()),
            view.next_try.as_ref().map(|next| match terminal::time_until(next.due_at) {
                Some(left) => format!("carries on in {left}"),
                None => "due to carry on".into(),
            }),
            resets.filter(|_| view.next_try.is_none()).map(|left| format!("resets in {left}")),
            (view.resumable && !self.state.is_running()).then(|| "resumable".into()),
            waiting.map(|count| format!("{count} queued")),
        ];
        Vec::from_iter(notes.into_iter().flatten()).join(", ")
    }

    /// The label is the latest turn's, which can be from earlier work.
    fn headline(&self, view: &View) -> String {
        let turn = view.turns.last().map(|turn| turn.outcome);
        let is_labelled = |outcome| turn == Some(outcome);
        let words = match self.state {
            _ if is_labelled(Outcome::Unconfirmed) && self.state != State::Asking => None,
            State::Working | State::Asking if self.lacks_host && is_labelled(Outcome::Running) => {
                unattended_label(view).or(self.state.words())
            }
            State::Working if view.stalled => Some("Working, with no progress"),
            State::Working if is_labelled(Outcome::Running) => None,
            State::Working if view.working => Some("Starting"),
            State::Working => Some("Waiting"),
            State::New => Some("New"),
            State::Over(TaskOutcome::Unconfirmed) => Some("Couldn't confirm"),
            State::Over(TaskOutcome::Stopped) if !is_labelled(Outcome::Interrupted) => {
                Some("Stopped")
            }
            State::Over(TaskOutcome::Quit) if !is_labelled(Outcome::Failed) => Some("Quit"),
            state => state.words(),
        };
        words.or(view.label.as_deref()).unwrap_or("-").into()
    }

    /// What a person most wants to read: the request, the report, what went wrong, or the answer.
    pub fn last_word(&self, view: &View) -> Option<String> {
        let request = view.prompts.first().filter(|_| self.state == State::Asking);
        let report = || Some(self.report.as_ref()?.text.to_string());
        let is_past = !matches!(self.state, State::Working);
        let past = || detail(view).map(String::from).or_else(|| answer(view)).filter(|_| is_past);
        request.map(request::gist).or_else(report).or_else(past)
    }
}

/// What a turn with no stored end and no host reads, unless its agent is seen to be alive.
pub fn unattended_label(view: &View) -> Option<&'static str> {
    let process = view.agent.as_ref().and_then(|agent| agent.process.as_ref());
    match process.and_then(Identity::from_data).map(|identity| (identity.probe(), identity)) {
        Some((Found::Absent, identity)) if identity.remote().is_none() => {
            Some("Ended, but not recorded yet")
        }
        Some((Found::Orphaned, _)) => None,
        Some((Found::Unknown, identity)) if identity.has_another_host() => None,
        _ => Some("Couldn't confirm"),
    }
}

/// What the agent said last, if that was kept.
pub fn answer(view: &View) -> Option<String> {
    view.last_words.as_deref().map(String::from)
}

/// What went wrong.
pub fn detail(view: &View) -> Option<&str> {
    let of_task = latest_task(view).and_then(|task| task.detail.as_deref());
    of_task.or_else(|| view.turns.last()?.detail.as_deref())
}

/// When it was last at work, or else created.
pub fn last_active(view: &View) -> Timestamp {
    let of_turn = view.turns.last().map(|turn| turn.ended_at.unwrap_or(turn.started_at));
    view.active_at.max(of_turn).unwrap_or_default()
}

/// By a person or by its timeout.
pub fn was_stopped(view: &View) -> bool {
    matches!(view.hold, Some(Hold::Stopped | Hold::Closed))
        || latest_task(view).is_some_and(|task| task.stopped || task.timed_out)
}

/// Whether a run has yet to see its task to the end, or to end an agent that was kept alive.
pub fn is_unfinished_run(view: &View) -> bool {
    let has_live_agent = view.agent.as_ref().is_some_and(|it| it.state == AgentState::Live);
    Memory::of(view).is_some_and(|it| has_open_task(view) || it.ending.is_none() && has_live_agent)
}

pub fn has_open_task(view: &View) -> bool {
    view.task.as_ref().is_some_and(|task| task.outcome.is_none())
}

pub fn exit_code(outcome: TaskOutcome, signal: Option<i32>) -> u8 {
    match outcome {
        TaskOutcome::Completed | TaskOutcome::Done => 0,
        TaskOutcome::NotRun => 1,
        TaskOutcome::Failed => 3,
        TaskOutcome::Limited => 4,
        TaskOutcome::Interrupted => 6,
        TaskOutcome::Blocked => 7,
        TaskOutcome::Question => 8,
        TaskOutcome::NoReport => 9,
        TaskOutcome::CutShort => 10,
        TaskOutcome::TimedOut => 124,
        TaskOutcome::Stopped => 130,
        TaskOutcome::Quit => signal.map_or(UNCONFIRMED, |signal| 128 + signal as u8),
        _ => UNCONFIRMED,
    }
}

/// Its task, unless another host has given it other work since.
fn latest_task(view: &View) -> Option<&lastword::view::TaskView> {
    let last = view.sends.iter().rfind(|send| send.by != By::Host && send.notice.is_none());
    view.task.as_ref().filter(|task| {
        last.is_none_or(|send| send.send == task.send || runner::is_own_message(&send.send))
    })
}

/// A team's worker or a chat has no task, so its reports and its last turn are put in the same words.
fn without_task(view: &View, told: Option<&Told>) -> Option<TaskOutcome> {
    let is_unrun = |state| view.sends.last().is_some_and(|send| send.state == state);
    let was_timed_out = |turn: &TurnView| turn.cause == Some(Cause::Timeout);
    let worked = view.turns.iter().rfind(|turn| !turn.wrap_up).or(view.turns.last());
    Some(match (told.and_then(|told| Some(told.report.as_ref()?.state)), worked) {
        _ if is_unrun(SendState::Refused) => TaskOutcome::NotRun,
        _ if is_unrun(SendState::InDoubt) => TaskOutcome::Unconfirmed,
        _ if is_unrun(SendState::Stopped) => TaskOutcome::Stopped,
        (_, Some(turn)) if was_timed_out(turn) => TaskOutcome::TimedOut,
        (Some(ReportState::Done), _) => TaskOutcome::Done,
        (Some(ReportState::Blocked), _) => TaskOutcome::Blocked,
        (Some(ReportState::Question), _) => TaskOutcome::Question,
        (_, turn) => match turn?.outcome {
            Outcome::Completed if told.is_some_and(|told| told.is_silent) => TaskOutcome::NoReport,
            Outcome::Completed => TaskOutcome::Completed,
            Outcome::Interrupted if turn?.by == Some(By::Person) => TaskOutcome::Stopped,
            Outcome::Interrupted => TaskOutcome::Interrupted,
            Outcome::Failed => TaskOutcome::Failed,
            Outcome::Limited => TaskOutcome::Limited,
            _ => TaskOutcome::Unconfirmed,
        },
    })
}
