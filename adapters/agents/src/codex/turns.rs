//! Where Codex's turns begin and end, and which messages each one takes.

use std::collections::VecDeque;

use lastword_core::command::TurnStart;
use lastword_core::limits::TURN_WINDOW;
use lastword_core::{Receipt, SendId, TurnId, TurnKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::verdict::Course;
use crate::Step;
use crate::out::Out;
use crate::rpc::{Reply, explain};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Turns {
    /// Written, and not yet in a turn. Oldest first.
    waiting: Vec<Message>,
    running: Option<Running>,
    /// Codex's id and ours for the latest turns, the running one included.
    seen: VecDeque<(String, TurnId)>,
    /// A compaction's `turn/started` looks like any other.
    expects_compaction: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct Message {
    send: SendId,
    /// Its `clientUserMessageId`, or null.
    tag: Value,
    /// Codex's id for the turn that has accepted it.
    turn: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Running {
    id: TurnId,
    kind: TurnKind,
    /// The tag of its opening message, whose echo is no join.
    unechoed: Option<Value>,
    course: Course,
}

impl Turns {
    pub fn running(&self) -> Option<TurnId> {
        self.running.as_ref().map(|turn| turn.id.clone())
    }

    pub fn running_wire_id(&self) -> Option<&str> {
        self.wire_id(&self.running.as_ref()?.id)
    }

    /// No turn runs, and no message waits for one.
    pub fn is_at_rest(&self) -> bool {
        self.running.is_none() && self.waiting.is_empty()
    }

    /// What the running turn has shown so far.
    pub fn course(&mut self) -> Option<&mut Course> {
        self.running.as_mut().map(|turn| &mut turn.course)
    }

    pub fn known_as(&self, wire_id: &str) -> Option<TurnId> {
        self.seen.iter().find(|(wire, _)| wire == wire_id).map(|(_, id)| id.clone())
    }

    pub fn wire_id(&self, turn: &TurnId) -> Option<&str> {
        self.seen.iter().find(|(_, id)| id == turn).map(|(wire, _)| wire.as_str())
    }

    /// A compaction refuses messages.
    pub fn takes_message(&self) -> bool {
        !self.expects_compaction && self.running.iter().all(|turn| turn.kind == TurnKind::Work)
    }

    pub fn expect_compaction(&mut self, expected: bool) {
        self.expects_compaction = expected;
    }

    pub fn written(&mut self, send: SendId, tag: Value) {
        self.waiting.push(Message { send, tag, turn: None });
    }

    /// The result says `inProgress` before the turn has started, so it starts none.
    pub fn answered(&mut self, out: &mut Out, send: &SendId, reply: Reply) {
        let Some(place) = self.waiting.iter().position(|it| it.send == *send) else { return };
        let turn = reply.map(|result| result["turn"]["id"].as_str().or(result["turnId"].as_str()));
        let is_over = |turn| self.known_as(turn).is_some_and(|id| Some(id) != self.running());
        if turn.is_err() || turn.is_ok_and(|turn| turn.is_some_and(is_over)) {
            self.waiting.remove(place);
            return out.answer_send(
                send,
                Receipt::Refused,
                turn.err().map(|it| explain(it).into()),
            );
        }
        self.waiting[place].turn = turn.ok().flatten().map(String::from);
        out.answer_send(send, Receipt::Accepted, None);
    }

    pub fn start(&mut self, out: &mut Out, wire_id: &str) {
        if wire_id.is_empty() || self.known_as(wire_id).is_some() {
            return;
        }
        let opening = self.waiting.iter().position(|it| it.turn.as_deref() == Some(wire_id));
        let (send, unechoed) =
            opening.map(|place| self.waiting.remove(place)).map(|it| (it.send, it.tag)).unzip();
        let compacts = send.is_none() && std::mem::take(&mut self.expects_compaction);
        let kind = if compacts { TurnKind::Compaction } else { TurnKind::Work };

        let id = out.next_turn();
        out.steps.push(Step::Active(true));
        let start = TurnStart::new(&out.session, out.agent, &id);
        out.submit(start.sends(Vec::from_iter(send)).kind(kind));
        if self.seen.len() >= TURN_WINDOW {
            self.seen.pop_front();
        }
        self.seen.push_back((wire_id.into(), id.clone()));
        self.running = Some(Running { id, kind, unechoed, course: Course::default() });
    }

    /// A message's echo shows that the model has it. Those without a tag come in order.
    pub fn echoed(&mut self, out: &mut Out, tag: &Value) {
        let Some(turn) = &mut self.running else { return };
        if turn.unechoed.take_if(|opening| opening == tag).is_some() {
            return;
        }
        if let Some(place) = self.waiting.iter().position(|message| message.tag == *tag) {
            out.answer_send(&self.waiting.remove(place).send, Receipt::Joined, None);
        }
    }

    /// Returns the turn that ends, if it was running. Codex silently drops the messages that it
    /// accepted for the turn and never echoed.
    pub fn close(&mut self, out: &mut Out, wire_id: &str) -> Option<(TurnId, Course)> {
        for message in self.waiting.extract_if(.., |it| it.turn.as_deref() == Some(wire_id)) {
            let detail = "the turn ended before Codex read this message";
            out.answer_send(&message.send, Receipt::Refused, Some(detail.into()));
        }
        let id = self.known_as(wire_id)?;
        self.running.take_if(|turn| turn.id == id).map(|turn| (turn.id, turn.course))
    }
}
