//! Codex says that it is idle just before each `turn/completed`, and sometimes too early. If the
//! turn is still open, its state is asked for, in case that frame never comes.

use lastword_core::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Call, Codex, verdict};
use crate::Step;
use crate::out::list;
use crate::rpc::Reply;

/// How far it is known whether the running turn is over.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Idleness {
    /// Codex has not said that it is idle, or has worked since.
    #[default]
    Working,
    Asked,
    /// It said that the turn goes on, and is asked again after a silence.
    Denied,
    /// `Active(false)` was given.
    Reported,
}

/// A request for the state of the turn with Codex's id `turn`.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Inquiry {
    turn: String,
    reads_whole_history: bool,
}

impl Codex {
    pub(super) fn ask_for_turns_state(&mut self) {
        let Some(turn) = self.turns.running_wire_id().map(String::from) else { return };
        let params = json!({"threadId": self.thread, "limit": 1, "itemsView": "notLoaded"});
        let inquiry = Inquiry { turn, reads_whole_history: false };
        self.call("thread/turns/list", params, Call::Inquiry(inquiry));
        if self.idleness != Idleness::Reported {
            self.idleness = Idleness::Asked;
        }
    }

    pub(super) fn learn_turns_state(&mut self, inquiry: Inquiry, reply: Reply, now: Timestamp) {
        if self.turns.running_wire_id() != Some(&inquiry.turn) {
            return;
        }
        let result = reply.unwrap_or(&Value::Null);
        let mut turns = list(&result["data"]).iter().chain(list(&result["thread"]["turns"]));
        match turns.find(|turn| turn["id"] == inquiry.turn) {
            Some(turn) if verdict::has_ended(turn) => self.end_turn(turn, now),
            _ if self.idleness == Idleness::Working => {}
            Some(turn) if turn["status"] == "inProgress" => {
                self.take_back_idle();
                self.idleness = Idleness::Denied;
            }
            // The whole history is large, and Codex warns whoever reads it, so it comes second.
            None if !inquiry.reads_whole_history && !result["data"].is_array() => {
                let params = json!({"threadId": self.thread, "includeTurns": true});
                let inquiry = Inquiry { reads_whole_history: true, ..inquiry };
                self.call("thread/read", params, Call::Inquiry(inquiry));
            }
            _ => self.report_idle(),
        }
    }

    pub(super) fn follow_up_on_idle(&mut self) {
        match self.idleness {
            Idleness::Asked => self.report_idle(),
            Idleness::Denied => self.ask_for_turns_state(),
            Idleness::Working | Idleness::Reported => {}
        }
    }

    fn report_idle(&mut self) {
        self.idleness = Idleness::Reported;
        self.out.steps.push(Step::Active(false));
    }

    /// The turn has shown that it goes on.
    pub(super) fn take_back_idle(&mut self) {
        if std::mem::take(&mut self.idleness) == Idleness::Reported {
            self.out.steps.push(Step::Active(true));
        }
    }
}
