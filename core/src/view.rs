//! What a host draws. As JSON, a [`View`] is the result of the protocol's `view`.

mod of_session;
mod send_result;

use serde::{Deserialize, Serialize};

use crate::*;
pub use send_result::SendResult;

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
    /// Its turn has shown no progress for too long (W9).
    pub stalled: bool,
    /// How its latest turn reads (T8). None before the first.
    pub label: Option<String>,
    /// Its latest turn's answer, if the host had it kept (T12).
    pub last_words: Option<Text>,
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
    /// The telling of that digest to its agent, if one is under way (W11).
    pub briefing: Option<BriefingView>,
    /// Its latest task (K1).
    pub task: Option<TaskView>,
    /// What its agent waits to hear from a person (Q8).
    pub prompts: Vec<PromptView>,
    /// How its agent is started.
    pub agent_config: Option<AgentConfig>,
    /// The conversation that a new agent can resume (Q7).
    pub conversation: Option<Conversation>,
    /// Which of its team's agents serves it, if it is a team's worker (W12).
    pub team_agent: Option<Text>,
    /// It stands for a script that directs workers.
    pub script: bool,
    /// When it was created. Version 0.1.0 did not always keep this.
    pub opened_at: Option<Timestamp>,
    /// When it was created, or a turn last started or ended.
    pub active_at: Option<Timestamp>,
    /// When it carries on by itself, if it has a policy of its own (C1).
    pub carry_on: Option<CarryOnPolicy>,
    /// It is in the pause before it carries on (C3).
    pub next_try: Option<NextTryView>,
}

/// When a session will carry on by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NextTryView {
    /// When its agent is told to, if a host is running then.
    pub due_at: Timestamp,
    /// The turn that was cut short.
    pub turn: TurnId,
    /// What cut it short.
    pub setback: Setback,
    /// Counts the tries in a row, from 1. Those after a limit are counted apart.
    pub number: u64,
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
    /// Why it died (T10).
    pub detail: Option<Detail>,
}

/// A turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// What the agent said went wrong or cut it short, or why the agent died.
    pub detail: Option<Detail>,
    /// A wrap-up opened or joined it.
    pub wrap_up: bool,
    /// When it started.
    pub started_at: Timestamp,
    /// When it ended. None while it is running or unconfirmed.
    pub ended_at: Option<Timestamp>,
    /// The messages that opened or joined it: the last 32.
    pub sends: Vec<SendId>,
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
    /// Why it was refused, or is in doubt.
    pub detail: Option<Detail>,
    /// What goes with its text, unless it was delivered.
    pub attachments: Vec<Attachment>,
    /// The host's own data.
    pub data: Option<Data>,
    /// The turn that it opened or joined, for as long as the view has that turn.
    pub turn: Option<TurnId>,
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
    /// It ends when the agent is gone.
    pub ends_with_agent: bool,
}

/// An open request for permission, or some open questions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PromptView {
    /// Its id, which is also that of its wait.
    pub id: WaitId,
    /// The tool that the agent wants to use.
    pub tool: Text,
    /// What it would give the tool.
    pub input: Option<Json>,
    /// Empty if the agent only wants permission.
    pub questions: Vec<PromptQuestion>,
    /// What the agent wants the person to know before they answer.
    pub warning: Option<Text>,
    /// The agent takes the response `allow_always`.
    pub can_allow_always: bool,
    /// The agent takes a changed `input`.
    pub can_change_input: bool,
}

/// A digest on its way to an orchestrator's agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct BriefingView {
    /// Where it stands.
    pub state: BriefingState,
    /// Its message, once it is sent.
    pub send: Option<SendId>,
    /// The last entry in that message.
    pub cursor: Option<Cursor>,
}

/// A message that is followed to an outcome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TaskView {
    /// Its message.
    pub send: SendId,
    /// It includes the session's workers.
    pub team: bool,
    /// What became of it. None while it is open.
    pub outcome: Option<TaskOutcome>,
    /// The report that decides its outcome, or else the worker's latest.
    pub report: Option<TaskReport>,
    /// What its outcome does not say, such as why its message never reached a turn (K4).
    pub detail: Option<Detail>,
    /// A person has stopped it, whatever its outcome.
    pub stopped: bool,
    /// Its time has run out, whatever its outcome.
    pub timed_out: bool,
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
