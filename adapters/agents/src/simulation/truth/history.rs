//! What happened to one session.

use std::collections::BTreeMap;

use lastword_core::view::{EntryView, TurnView};
use lastword_core::{Cursor, Notice, ReportState, SendId, TaskOutcome, Text, Timestamp, TurnId};

use super::Millis;

#[derive(Debug, Default)]
pub struct History {
    /// The acknowledged stops of this session, and of whole teams that it is in.
    pub stops: Vec<Stop>,
    /// A person has stopped it, and has not resumed it or written to it since.
    pub is_held_by_person: bool,
    pub resumed_at: Millis,
    pub person_has_written: bool,
    pub is_dismissed: bool,
    /// Its agent is on another machine, and the host has no link to it.
    pub is_out_of_contact: bool,

    /// The texts of the sends that people and orchestrators have made.
    pub texts: BTreeMap<SendId, Text>,
    pub last_order_at: Option<Millis>,
    /// In the order of their hand-overs.
    pub messages: Vec<Message>,
    pub reports: Vec<Report>,
    pub tasks: Vec<Task>,

    /// Its latest agent could not be started, or ended before it had a message.
    pub start_went_wrong: bool,
    pub endings_noticed_at: Vec<Millis>,
    pub agents_since_hand_over: u32,
    /// The last time that its sends may have been refused for want of an agent.
    pub start_failed_at: Option<Millis>,

    /// What views have shown of each turn, the latest time.
    pub shown_turns: BTreeMap<TurnId, TurnView>,
    pub turns_decided_at: BTreeMap<TurnId, Millis>,
    /// All that its digest has shown.
    pub entries: BTreeMap<Cursor, Entry>,
}

#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub by: Stopper,
    pub at: Millis,
    /// It is a person's or the own orchestrator's, and the agent was in contact or an orphan.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopper {
    Person,
    OwnOrchestrator,
    HigherOrchestrator,
}

#[derive(Debug)]
pub struct Message {
    pub send: SendId,
    pub handed_over_at: Millis,
    /// The host that handed it over is alive, and has yet to write it.
    pub is_due: bool,
    /// Once it is written.
    pub written: Option<(MessageKind, String)>,
    /// When a turn took it.
    pub taken_at: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageKind {
    Ordinary,
    Briefing,
    CarryOn,
    WrapUp(Notice),
}

impl Message {
    pub fn is_wrap_up(&self) -> bool {
        matches!(self.written, Some((MessageKind::WrapUp(_), _)))
    }
}

#[derive(Debug)]
pub struct Report {
    pub text: String,
    /// How many messages had been handed over when the agent made it, if it had read all it got.
    pub answers_messages: Option<usize>,
    pub stored: Option<(ReportState, Millis)>,
}

#[derive(Debug)]
pub struct Task {
    pub send: SendId,
    pub is_team: bool,
    pub started_at: Millis,
    pub timeout: Option<Deadline>,
    pub grace: Deadline,
    pub outcome: Option<TaskOutcome>,
    pub ended_at: Millis,
}

/// The earliest that one of a task's deadlines may fire.
#[derive(Debug)]
pub struct Deadline {
    pub length: Millis,
    pub due: Timestamp,
    pub passed_at: Option<Millis>,
}

#[derive(Debug)]
pub struct Entry {
    pub view: EntryView,
    pub made_at: Millis,
    /// The orchestrator's model, or its script, has had it.
    pub was_told: bool,
    pub is_unread: bool,
}
