//! The requests that a host writes itself, which may be for several threads.

use lastword_core::command::Stop;
use lastword_core::{By, TurnId};
use serde_json::Value;

use super::{Call, Codex};
use crate::out::text;

/// How many of the host's other conversations are told from subagents.
const OTHER_THREADS: usize = 256;

impl Codex {
    pub(super) fn is_other_thread(&self, thread: &Value) -> bool {
        self.other_threads.iter().any(|other| thread == other)
    }

    pub(super) fn add_other_thread(&mut self, thread: &str) {
        self.other_threads.retain(|other| other != thread);
        self.other_threads.truncate(OTHER_THREADS - 1);
        self.other_threads.push_front(thread.into());
    }

    /// The host turns to this thread. It becomes the conversation, unless another is working.
    pub(super) fn turn_to(&mut self, thread: &str) -> bool {
        if self.is_conversation(thread) {
            return true;
        }
        if !self.turns.is_at_rest() {
            self.add_other_thread(thread);
            return false;
        }
        self.other_threads.retain(|other| other != thread);
        if let Some(former) = self.thread.replace(thread.into()) {
            self.add_other_thread(&former);
        }
        true
    }

    /// Without a handshake to go by, the first thread that is named is the conversation.
    fn is_conversation(&mut self, thread: &str) -> bool {
        self.thread.get_or_insert_with(|| thread.into()) == thread
    }

    pub(super) fn overheard_request(&mut self, method: &str, params: &Value) -> Option<Call> {
        let thread = text(&params["threadId"]);
        match method {
            "thread/start" | "thread/resume" | "thread/fork" => Some(Call::Thread),
            "turn/start" | "turn/steer"
                if !self.background.is_subagent(thread) && self.turn_to(thread) =>
            {
                let send = self.out.overheard_message();
                self.turns.written(send.clone(), params["clientUserMessageId"].clone());
                Some(Call::Message(send))
            }
            "turn/interrupt" if self.is_conversation(thread) => {
                let turn = self.turns.known_as(text(&params["turnId"]));
                self.overheard_stop(turn.clone());
                Some(Call::Interrupt(turn))
            }
            "thread/compact/start" if self.is_conversation(thread) => {
                self.turns.expect_compaction(true);
                Some(Call::Compaction)
            }
            _ => None,
        }
    }

    pub(super) fn overheard_stop(&mut self, turn: Option<TurnId>) {
        let mut stop = Stop::new(&self.out.session, By::Person);
        stop.turn = turn;
        self.out.submit(stop);
    }
}
