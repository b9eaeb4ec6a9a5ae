//! Which commands a store that is short of room should still take.

use crate::{Command, Request};

/// How much it matters that a command is stored when the disk is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// It can fail, and be made again.
    Ordinary,
    /// An agent has done this, and the end of its turn cannot be stored before it.
    Fact,
    /// It stops work, or says how work ended.
    Ending,
}

impl Urgency {
    /// That of an atomic unit. Nothing ordinary gets in by going with a stop.
    pub fn of(unit: &[Request]) -> Self {
        let each = || unit.iter().map(|request| Self::of_command(&request.command));
        each().max().filter(|_| each().all(|it| it > Self::Ordinary)).unwrap_or(Self::Ordinary)
    }

    fn of_command(command: &Command) -> Self {
        use Command::*;
        match command {
            Stop(_) | Close(_) | Evict(_) | TimeOut(_) | Quit(_) | StopAnswer(_) => Self::Ending,
            TurnEnd(_) | Evidence(_) | Relaunch(_) | Tick(_) => Self::Ending,
            TurnStart(_) | SendAnswer(_) | StartFailed(_) | Woke(_) => Self::Fact,
            Wait(_) | WaitEnd(_) | Ask(_) | SetConversation(_) | ConversationLost(_) => Self::Fact,
            AgentProcess(_) | AgentActive(_) | AgentTools(_) => Self::Fact,
            _ => Self::Ordinary,
        }
    }
}
