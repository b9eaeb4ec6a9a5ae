//! What became of a run, read from the store, as words and as an exit code.

use std::io::{self, Write};

use anyhow::{Context, Result};
use lastword::view::{EntryView, TurnView};
use lastword::{
    Detail, Error, Outcome, SendState, SessionId, TaskOutcome, TaskReport, Text, Timestamp,
};
use serde::Serialize;
use serde_json::Value;

use super::Run;
use crate::memory::Ending;
use crate::past::{self, Denial};
use crate::screen::Format;
use crate::standing::{Standing, State, exit_code};
use crate::tally::Tally;
use crate::terminal::{self, one_line, or_dash, plain};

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
    answer: Option<String>,
    structured_output: Option<Value>,
    usage: Tokens,
    cost_usd: Option<f64>,
    denials: Vec<Denial>,
    conversation: Option<Text>,
    /// The agents' latest retries and warnings.
    notices: Vec<String>,
    /// The one that decided the outcome, or else the worker's last in this run.
    report: Option<EntryView>,
    turns: Vec<TurnView>,
    pub digest: Vec<EntryView>,
    workers: Vec<Worker>,
    /// News of those workers that their leader has not heard.
    unheard: Vec<EntryView>,
}

#[derive(Serialize)]
struct Tokens {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

#[derive(Serialize)]
struct Worker {
    session: SessionId,
    label: Option<String>,
    outcome: State,
    report: Option<past::Report>,
}

impl Summary {
    pub fn of(
        run: &Run,
        signal: Option<i32>,
        notices: Vec<String>,
        tally: Tally,
        failure: Option<Error>,
    ) -> Result<Self> {
        let (mut view, prepared, workers) = (run.view()?, &run.prepared, run.workers());
        view.turns.retain(|turn| !prepared.earlier_turns.contains(&turn.turn));
        let task = view.task.take().context("the run's task is no longer stored")?;
        // A task is left open by a store that has failed, or by a quit if it is to carry on.
        let unstored = if signal.is_some() { TaskOutcome::Quit } else { TaskOutcome::Unconfirmed };
        let outcome = task.outcome.unwrap_or(unstored);
        let state = view.sends.iter().find(|it| it.send == prepared.send).map(|send| send.state);
        let unsent = view.sends.iter().find(super::is_undelivered).map(|send| {
            let which = if send.send == prepared.send { "the message" } else { "a later message" };
            format!("{which} was not sent; `lastword resume` sends it").into()
        });
        // Such as the message to carry on, if the agent has lost the conversation.
        let last = view.sends.last().filter(|send| send.send != prepared.send);
        let refusal =
            last.filter(|it| it.state == SendState::Refused).and_then(|it| it.detail.clone());
        let script = prepared.script.as_ref().map(|script| run.host.view(script)).transpose()?;
        let digest = script.map(|script| script.digest).unwrap_or_default();
        let report = task.report.and_then(|it| entry_of(&it, digest.get(prepared.earlier_news..)?));
        let has_label = !view.turns.is_empty() || state == Some(SendState::Stopped);

        // A store that has failed may have no history to give, and `error` says why.
        let history = |query: &_| run.host.history(query);
        let sessions = workers.iter().chain([&view]).map(|view| view.session.clone()).collect();
        let denials = past::denials(history, sessions, prepared.began_at).unwrap_or_default();
        let reports = past::Reports::of(history, &workers).unwrap_or_default();
        let worker = |view: &lastword::View| {
            let Standing { state, report, .. } = Standing::at_rest(view, &reports);
            Worker {
                session: view.session.clone(),
                label: view.label.clone(),
                outcome: state,
                report,
            }
        };
        let Tally { text, answer, structured_output, usage, .. } = tally;
        Ok(Self {
            store: run.host.location().to_string(),
            outcome,
            exit_code: exit_code(outcome, signal),
            label: view.label.filter(|_| has_label),
            error: failure
                .map(|error| error.to_string().into())
                .or(task.detail)
                .or(unsent)
                .or(refusal),
            resets_at: view.resets_at,
            text: text.unwrap_or_default(),
            answer,
            structured_output,
            usage: Tokens { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens },
            cost_usd: usage.cost_usd,
            denials,
            conversation: view.conversation.map(|conversation| conversation.id),
            notices,
            report,
            session: view.session,
            turns: view.turns,
            digest,
            workers: workers.iter().map(worker).collect(),
            unheard: if run.is_team { view.digest } else { Vec::new() },
        })
    }

    /// What only the run knows, for `wait` and `show`.
    pub fn ending(&self, run: &Run) -> Ending {
        let Tokens { input_tokens, output_tokens } = self.usage;
        Ending {
            send: run.prepared.send.clone(),
            exit_code: self.exit_code,
            structured_output: self.structured_output.clone(),
            usage: crate::tally::Usage { input_tokens, output_tokens, cost_usd: self.cost_usd },
        }
    }

    pub fn print(&self, format: Format, has_printed_events: bool) -> io::Result<()> {
        let out = &mut io::stdout().lock();
        self.error.iter().for_each(terminal::warn);
        match format {
            Format::Json => writeln!(out, "{}", terminal::json(self)),
            Format::Answer => self.print_answer(out),
            Format::Text if has_printed_events => Ok(()),
            Format::Text => self.print_ends(out),
        }
    }

    fn print_answer(&self, out: &mut impl Write) -> io::Result<()> {
        if let Some(label) = self.label.as_ref().filter(|_| self.exit_code != 0) {
            self.turns
                .last()
                .and_then(|turn| self.detail_of(turn))
                .into_iter()
                .for_each(terminal::warn);
            terminal::warn(outcome_beside(label, State::Over(self.outcome)));
        }
        let report = self.report.as_ref().and_then(|report| report.text.as_deref());
        match (&self.structured_output, report.or(self.answer.as_deref())) {
            (Some(output), _) => writeln!(out, "{}", terminal::json(output)),
            (None, Some(answer)) => writeln!(out, "{}", plain(answer)),
            (None, None) => Ok(()),
        }
    }

    fn print_ends(&self, out: &mut impl Write) -> io::Result<()> {
        // A turn is left running only if the store failed, and the error has said so.
        for turn in self.turns.iter().filter(|turn| turn.outcome != Outcome::Running) {
            let wrap_up = if turn.wrap_up { " (wrap-up)" } else { "" };
            self.detail_of(turn).iter().try_for_each(|it| writeln!(out, "{}", plain(it)))?;
            writeln!(out, "{}{wrap_up}", turn.label)?;
        }
        if let Some(label) = self.label.as_ref().filter(|_| self.turns.is_empty()) {
            writeln!(out, "{label}")?;
        }
        for Worker { session, label, outcome, .. } in &self.workers {
            let label = outcome_beside(&or_dash(label.as_ref()), *outcome);
            writeln!(out, "{}: {label}", one_line(session))?;
        }
        let mut news = self.unheard.iter().chain(&self.digest);
        news.try_for_each(|entry| writeln!(out, "{}", terminal::entry(entry)))
    }

    /// Why an agent died has been said already, on standard error.
    fn detail_of<'t>(&self, turn: &'t TurnView) -> Option<&'t str> {
        let has_died = turn.cause != Some(lastword::Cause::Agent);
        turn.detail.as_deref().filter(|it| !has_died || !self.notices.iter().any(|said| said == it))
    }
}

fn outcome_beside(label: &str, state: State) -> String {
    state.words().map_or(label.into(), |words| format!("{label} ({})", words.to_lowercase()))
}

/// The entry in which the script heard of this report.
fn entry_of(report: &TaskReport, digest: &[EntryView]) -> Option<EntryView> {
    let is_it = |entry: &&EntryView| {
        entry.state == Some(report.state) && entry.text.as_ref() == Some(&report.text)
    };
    digest.iter().rfind(is_it).cloned()
}
