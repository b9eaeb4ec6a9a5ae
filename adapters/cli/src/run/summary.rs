//! What became of a run, read from the store, as words and as an exit code.

use std::io::{self, Write};

use anyhow::Result;
use lastword::view::{EntryView, TurnView};
use lastword::{By, Detail, Error, Outcome, ReportState, SendState, SessionId, Timestamp};
use serde::Serialize;

use super::Run;
use super::stops::Stopped;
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
  124  the time ran out
  130  a person stopped it
  129, 143  this program got SIGHUP or SIGTERM";

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Completed,
    Done,
    NotRun,
    Failed,
    Limited,
    Unconfirmed,
    Interrupted,
    Blocked,
    Question,
    NoReport,
    TimedOut,
    Stopped,
    Quit,
}

#[derive(Serialize)]
pub struct Summary {
    session: SessionId,
    store: String,
    outcome: Ending,
    pub exit_code: u8,
    /// That of the run's last turn.
    label: Option<String>,
    /// Why the message never ran, or why its end is not stored.
    error: Option<Detail>,
    resets_at: Option<Timestamp>,
    text: String,
    /// The one that decided the outcome, or else the worker's last in this run.
    report: Option<EntryView>,
    turns: Vec<TurnView>,
    pub digest: Vec<EntryView>,
    workers: Vec<Worker>,
    /// News of those workers that their leader has not heard.
    unheard: Vec<EntryView>,
}

#[derive(Serialize)]
struct Worker {
    session: SessionId,
    label: Option<String>,
}

impl Summary {
    pub fn of(run: &Run, stopped: &Stopped, text: String, failure: Option<Error>) -> Result<Self> {
        let mut view = run.host.view(run.session())?;
        view.turns.retain(|turn| run.before.turns.iter().all(|earlier| earlier.turn != turn.turn));
        // A team's run is not over until its leader has heard the news.
        let unheard = if run.is_team { std::mem::take(&mut view.digest) } else { Vec::new() };
        let untold = view.sends.last().filter(|it| {
            !unheard.is_empty() && matches!(it.state, SendState::Refused | SendState::InDoubt)
        });
        let send = untold.or(view.sends.iter().find(|send| send.send == run.send));
        let (state, last_turn) = (send.map(|send| send.state), view.turns.last());
        let (digest, earlier) = run.digest()?;
        let mut in_time =
            digest.iter().take(stopped.timed_out_at.unwrap_or(usize::MAX)).skip(earlier);
        let stands = |it: &&EntryView| it.state.is_some_and(|state| state != ReportState::Progress);
        let standing = in_time.rfind(stands);
        let report = standing.or(digest.iter().skip(earlier).rfind(|it| it.state.is_some()));
        let is_worker = run.script.is_some();
        let last_outcome = last_turn.map(|it| it.outcome).filter(|_| untold.is_none());

        let outcome = match (standing.and_then(|it| it.state), last_outcome) {
            (Some(ReportState::Done), _) => Ending::Done,
            (Some(ReportState::Blocked), _) => Ending::Blocked,
            (Some(ReportState::Question), _) => Ending::Question,
            // The agent's own verdict stands, even after a stop.
            (_, Some(Outcome::Completed)) if !is_worker && !stopped.unfinished => Ending::Completed,
            _ if failure.is_some() => Ending::Unconfirmed,
            _ if last_turn.is_some_and(|turn| turn.by == Some(By::Person)) => Ending::Stopped,
            _ if stopped.signal.is_some() => Ending::Quit,
            _ if stopped.timed_out_at.is_some() => Ending::TimedOut,
            (_, Some(Outcome::Failed)) => Ending::Failed,
            (_, Some(Outcome::Limited)) => Ending::Limited,
            _ if stopped.by_person => Ending::Stopped,
            (_, Some(Outcome::Completed)) => Ending::NoReport,
            (_, Some(Outcome::Interrupted)) => Ending::Interrupted,
            (_, None) if state == Some(SendState::Refused) => Ending::NotRun,
            _ => Ending::Unconfirmed,
        };
        let exit_code = match outcome {
            Ending::Completed | Ending::Done => 0,
            Ending::NotRun => 1,
            Ending::Failed => 3,
            Ending::Limited => 4,
            Ending::Unconfirmed => 5,
            Ending::Interrupted => 6,
            Ending::Blocked => 7,
            Ending::Question => 8,
            Ending::NoReport => 9,
            Ending::TimedOut => 124,
            Ending::Stopped => 130,
            Ending::Quit => 128 + stopped.signal.unwrap_or_default() as u8,
        };
        let unrun = send.and_then(|send| match send.state {
            SendState::Refused => {
                send.detail.clone().or(Some("the agent refused the message".into()))
            }
            SendState::InDoubt => Some("the agent ended before it began the turn".into()),
            SendState::Pending => Some("the message was not sent; the next run sends it".into()),
            _ => None,
        });
        let worker = |it: lastword::View| Worker { session: it.session, label: it.label };
        Ok(Self {
            store: run.host.location().to_string(),
            outcome,
            exit_code,
            label: view.label.filter(|_| last_turn.is_some() || state == Some(SendState::Stopped)),
            error: failure.map(|error| error.to_string().into()).or(unrun),
            resets_at: view.resets_at,
            text,
            report: report.cloned(),
            session: view.session,
            turns: view.turns,
            digest,
            workers: run.workers().into_iter().map(worker).collect(),
            unheard,
        })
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
            turn.detail.iter().try_for_each(|detail| writeln!(out, "{}", plain(detail)))?;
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
