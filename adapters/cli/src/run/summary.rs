//! What became of a run, read from the store, as words and as an exit code.

use std::io::{self, Write};

use anyhow::{Context, Result};
use lastword::view::{EntryView, TurnView};
use lastword::{
    Detail, Error, Outcome, SendState, SessionId, TaskOutcome, TaskReport, Timestamp, View,
};
use serde::Serialize;

use super::Run;
use super::follow::Transcript;
use crate::terminal::{self, one_line, or_dash, plain};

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

#[derive(Serialize)]
pub struct Summary {
    session: SessionId,
    store: String,
    outcome: TaskOutcome,
    pub exit_code: u8,
    /// That of the run's last turn.
    label: Option<String>,
    /// The task's detail, or why its end is not stored.
    error: Option<Detail>,
    resets_at: Option<Timestamp>,
    text: String,
    /// The agents' latest retries and warnings.
    notices: Vec<String>,
    /// The one that decided the outcome, or else the worker's last in this run.
    report: Option<EntryView>,
    turns: Vec<TurnView>,
    pub digest: Vec<EntryView>,
    workers: Vec<Worker>,
    /// News of those workers that their leader has not heard.
    unheard: Vec<EntryView>,
    #[serde(skip)]
    troubles: Vec<String>,
}

#[derive(Serialize)]
struct Worker {
    session: SessionId,
    label: Option<String>,
}

impl Summary {
    pub fn of(
        run: &Run,
        signal: Option<i32>,
        transcript: Transcript,
        failure: Option<Error>,
    ) -> Result<Self> {
        let mut view = run.host.view(run.session())?;
        view.turns.retain(|turn| run.before.turns.iter().all(|earlier| earlier.turn != turn.turn));
        let task = view.task.take().context("the run's task is no longer stored")?;
        // A task is left open by a store that has failed, or by a quit if it is to carry on.
        let unstored = if signal.is_some() { TaskOutcome::Quit } else { TaskOutcome::Unconfirmed };
        let outcome = task.outcome.unwrap_or(unstored);
        let state = view.sends.iter().find(|send| send.send == run.send).map(|send| send.state);
        let unsent = (state == Some(SendState::Pending))
            .then(|| "the message was not sent; the next run sends it".into());
        let (digest, earlier) = run.digest()?;
        let report = task.report.and_then(|report| entry_of(&report, digest.get(earlier..)?));
        let has_label = !view.turns.is_empty() || state == Some(SendState::Stopped);
        let worker = |view: View| Worker { session: view.session, label: view.label };
        Ok(Self {
            store: run.host.location().to_string(),
            outcome,
            exit_code: exit_code(outcome, signal),
            label: view.label.filter(|_| has_label),
            error: failure.map(|error| error.to_string().into()).or(task.detail).or(unsent),
            resets_at: view.resets_at,
            text: transcript.kept.unwrap_or_default(),
            notices: transcript.notices.into(),
            troubles: transcript.troubles,
            report,
            session: view.session,
            turns: view.turns,
            digest,
            workers: run.workers().into_iter().map(worker).collect(),
            unheard: if run.is_team { view.digest } else { Vec::new() },
        })
    }

    fn warned_of(&self, detail: &str) -> bool {
        self.troubles.iter().any(|trouble| trouble == detail)
    }

    pub fn print(&self, as_json: bool) -> io::Result<()> {
        let out = &mut io::stdout().lock();
        self.error.iter().for_each(terminal::warn);
        if as_json {
            return writeln!(out, "{}", serde_json::json!(self));
        }
        // A turn is left running only if the store failed, and the error has said so.
        for turn in self.turns.iter().filter(|turn| turn.outcome != Outcome::Running) {
            let wrap_up = if turn.wrap_up { " (wrap-up)" } else { "" };
            // Why an agent died has been said already, on standard error.
            if let Some(detail) = turn.detail.as_ref().filter(|detail| !self.warned_of(detail)) {
                writeln!(out, "{}", plain(detail))?;
            }
            writeln!(out, "{}{wrap_up}", turn.label)?;
        }
        if let Some(label) = self.label.as_ref().filter(|_| self.turns.is_empty()) {
            writeln!(out, "{label}")?;
        }
        for Worker { session, label } in &self.workers {
            writeln!(out, "{}: {}", one_line(session), or_dash(label.as_ref()))?;
        }
        let mut news = self.unheard.iter().chain(&self.digest);
        news.try_for_each(|entry| writeln!(out, "{}", terminal::entry(entry)))
    }
}

fn exit_code(outcome: TaskOutcome, signal: Option<i32>) -> u8 {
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

/// The entry in which the script heard of this report.
fn entry_of(report: &TaskReport, digest: &[EntryView]) -> Option<EntryView> {
    let is_it = |entry: &&EntryView| {
        entry.state == Some(report.state) && entry.text.as_ref() == Some(&report.text)
    };
    digest.iter().rfind(is_it).cloned()
}
