//! What a host draws. As JSON, a [`View`] is the result of the protocol's `view`.

use std::time::Duration;

use serde::Serialize;

use crate::session::{Agent, Contact, Entry, Send, Stop, Turn, Wait};
use crate::*;

/// One session at one moment. Lists are oldest first: all that is open, and a window of the rest.
///
/// ```
/// use lastword_core::command::{AgentStarted, Open, TurnStart};
///
/// # let mut state = lastword_core::State::default();
/// # let settings = lastword_core::Settings::default();
/// let story =
///     [Open::new("c").into(), AgentStarted::new("c", 1).into(), TurnStart::new("c", 1, "t1").into()];
/// lastword_core::decide(&state, &settings, 0.into(), &story)?.apply(&mut state);
///
/// let view = state.session("c").unwrap().view(&settings.labels);
/// assert_eq!((view.working, view.label.as_deref()), (true, Some("Working")));
/// # Ok::<(), lastword_core::Refusal>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct View {
    /// The session.
    pub session: SessionId,
    /// Its own orchestrator, if it is a worker.
    pub parent: Option<SessionId>,
    /// The groups that it belongs to.
    pub groups: Vec<Group>,
    /// How it was last marked.
    pub filing: Filing,
    /// It has work: a turn that is not settled, or an open send.
    pub working: bool,
    /// It has work, a send due, or is waiting (W6). A worker that is not busy has come to rest.
    pub busy: bool,
    /// How its latest turn reads (T8). None before the first.
    pub label: Option<String>,
    /// What keeps its queue back.
    pub hold: Option<Hold>,
    /// When the hold `limit` ends by itself.
    pub resets_at: Option<Timestamp>,
    /// Work that nobody stopped was cut short, so a host may offer to carry on (S8).
    pub resumable: bool,
    /// Its latest agent.
    pub agent: Option<AgentView>,
    /// Earlier agents that were replaced, and are not proven gone (G5).
    pub replaced: Vec<AgentView>,
    /// What the host last gave to `annotate`.
    pub data: Option<Data>,
    /// Its turns.
    pub turns: Vec<TurnView>,
    /// Its messages.
    pub sends: Vec<SendView>,
    /// Its recorded stops.
    pub stops: Vec<StopView>,
    /// Its open waits.
    pub waits: Vec<WaitView>,
    /// What the host must do for it now.
    pub effects: Vec<Effect>,
    /// What it has not yet read about its workers.
    pub digest: Vec<EntryView>,
}

/// An agent's process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AgentView {
    /// Its number.
    pub number: AgentNumber,
    /// How much is known of it.
    pub state: AgentState,
    /// What the host gave to identify it.
    pub process: Option<Data>,
}

/// A turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TurnView {
    /// Its id.
    pub turn: TurnId,
    /// What it is for.
    pub kind: TurnKind,
    /// What became of it.
    pub outcome: Outcome,
    /// Whose stop decided its end.
    pub by: Option<By>,
    /// Why it ended. None while it is running or unconfirmed.
    pub cause: Option<Cause>,
    /// How it reads.
    pub label: String,
    /// The mark to draw beside the label.
    pub mark: Option<Tone>,
    /// Whether to draw an error row.
    pub error_row: bool,
    /// What the agent said went wrong.
    pub detail: Option<Detail>,
    /// A wrap-up opened or joined it.
    pub wrap_up: bool,
    /// When it started.
    pub started_at: Timestamp,
    /// When it ended. None while it is running or unconfirmed.
    pub ended_at: Option<Timestamp>,
}

/// A message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SendView {
    /// Its id.
    pub send: SendId,
    /// Who sent it.
    pub by: By,
    /// Where it stands.
    pub state: SendState,
    /// Its text, unless it was delivered.
    pub text: Option<Text>,
    /// Set if it is a wrap-up.
    pub notice: Option<Notice>,
    /// Why it was refused.
    pub detail: Option<Detail>,
}

/// A recorded stop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct StopView {
    /// Counts the session's stops, from 1.
    pub number: u64,
    /// Why it was made.
    pub reason: StopReason,
    /// The turn that was running.
    pub turn: Option<TurnId>,
    /// When it was made.
    pub at: Timestamp,
    /// Who asked.
    pub caller: Option<SessionId>,
    /// What the agent said to its interrupt.
    pub answer: Option<StopReceipt>,
}

/// An open wait.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct WaitView {
    /// Its id.
    pub wait: WaitId,
    /// What is waited for.
    pub kind: WaitKind,
    /// When it is expected to be over.
    pub until: Option<Timestamp>,
}

/// News of a worker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct EntryView {
    /// What to give to `digest_read` once this is read.
    pub cursor: Cursor,
    /// The worker.
    pub worker: SessionId,
    /// What happened.
    pub kind: News,
    /// How that reads after the worker's name.
    pub label: String,
    /// A report's state.
    pub state: Option<ReportState>,
    /// A report's text, or an error's. These are the worker's words, not lastword's.
    pub text: Option<Text>,
    /// The turn that it is about.
    pub turn: Option<TurnId>,
    /// Whose stop ended that turn or send.
    pub by: Option<By>,
    /// Why it ended.
    pub cause: Option<Cause>,
    /// How many earlier entries of this sort about this worker a full digest has dropped.
    pub omitted: u64,
}

impl Session {
    /// The session as a host draws it.
    pub fn view(&self, labels: &Labels) -> View {
        let turns = self.past_turns.iter().chain(&self.turn);
        let turns: Vec<_> = turns.map(|turn| turn.view(labels)).collect();
        let label = match self.stopped_before_turn {
            true => Some(labels.turn(Outcome::Interrupted, Duration::ZERO)),
            false => turns.last().map(|latest| latest.label.clone()),
        };
        let mut sends: Vec<_> =
            self.past_sends.iter().map(Send::from).chain(self.sends.clone()).collect();
        sends.sort_by_key(|send| send.made_at);
        View {
            session: self.id.clone(),
            parent: self.parent.clone(),
            groups: self.groups.to_vec(),
            filing: self.filing,
            working: self.has_work(),
            busy: self.is_busy(),
            label,
            hold: self.shown_hold(),
            resets_at: self.holds.limit_resets_at,
            resumable: self.resumable,
            agent: self.agent.as_ref().map(Agent::view),
            replaced: self.replaced.iter().map(Agent::view).collect(),
            data: self.data.clone(),
            turns,
            sends: sends.into_iter().map(Send::view).collect(),
            stops: self.stops.iter().map(Stop::view).collect(),
            waits: self.waits.iter().map(Wait::view).collect(),
            effects: self.effects(),
            digest: self.digest.iter().map(|entry| entry.view(labels)).collect(),
        }
    }

    /// Its agents that are not proven gone: those that a relaunch needs evidence about.
    pub fn unsettled_agents(&self) -> impl Iterator<Item = AgentView> {
        self.replaced.iter().chain(self.present_agent()).map(Agent::view)
    }
}

impl Agent {
    fn view(&self) -> AgentView {
        let state = match self.contact {
            Contact::Live => AgentState::Live,
            Contact::Lost { .. } => AgentState::Lost,
            Contact::Orphaned => AgentState::Orphaned,
            Contact::Gone => AgentState::Gone,
        };
        AgentView { number: self.number, state, process: self.process.clone() }
    }
}

impl Turn {
    fn view(&self, labels: &Labels) -> TurnView {
        let outcome = self.outcome();
        let verdict = self.verdict.as_ref().filter(|_| outcome != Outcome::Unconfirmed);
        let ended_at = verdict.map(|it| it.ended_at);
        TurnView {
            turn: self.id.clone(),
            kind: self.kind,
            outcome,
            by: verdict.and_then(|it| it.by),
            cause: verdict.and_then(|it| it.cause),
            label: labels.turn(outcome, ended_at.unwrap_or_default().since(self.started_at)),
            mark: match outcome {
                Outcome::Interrupted => Some(Tone::Muted),
                Outcome::Failed => Some(Tone::Red),
                _ => None,
            },
            error_row: outcome == Outcome::Failed,
            detail: verdict.and_then(|it| it.detail.clone()),
            wrap_up: self.role != session::Role::Ordinary,
            started_at: self.started_at,
            ended_at,
        }
    }
}

impl Send {
    fn view(self) -> SendView {
        let Self { id, by, state, text, notice, detail, .. } = self;
        SendView { send: id, by, state, text, notice, detail }
    }
}

impl Stop {
    fn view(&self) -> StopView {
        let Self { number, reason, turn, at, caller, answer } = self.clone();
        let caller = caller.as_deref().cloned();
        StopView { number: number.get(), reason, turn, at, caller, answer }
    }
}

impl Wait {
    fn view(&self) -> WaitView {
        WaitView { wait: self.id.clone(), kind: self.kind, until: self.until }
    }
}

impl Entry {
    fn view(&self, labels: &Labels) -> EntryView {
        let Self { cursor, worker, kind, about, omitted } = self.clone();
        let session::About { turn, by, cause, state, text } = about;
        EntryView {
            cursor,
            worker,
            kind,
            label: labels.entry(kind),
            state,
            text,
            turn,
            by,
            cause,
            omitted,
        }
    }
}
