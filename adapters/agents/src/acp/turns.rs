//! A turn starts when its prompt is written or, behind another prompt, when that one is answered.
//! Updates start none: an agent can stay silent throughout.

use std::collections::VecDeque;

use lastword_core::command::{TurnEnd, TurnStart};
use lastword_core::{End, Receipt, SendId, TurnId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::verdict::Signs;
use crate::Step;
use crate::out::Out;
use crate::rpc::{Reply, explain};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Turns {
    running: Option<Running>,
    /// The prompts behind it. Only a host that writes its own frames has any.
    waiting: VecDeque<Written>,
    has_had_one: bool,
}

/// A prompt that the agent has been given.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Written {
    pub request: Value,
    pub send: SendId,
    pub signs: Signs,
}

#[derive(Debug, Serialize, Deserialize)]
struct Running {
    id: TurnId,
    request: Value,
    signs: Signs,
}

impl Turns {
    pub fn running(&self) -> Option<TurnId> {
        self.running.as_ref().map(|turn| turn.id.clone())
    }

    pub fn awaits(&self, request: &Value) -> bool {
        self.running.as_ref().is_some_and(|turn| turn.request == *request)
    }

    pub fn has_had_one(&self) -> bool {
        self.has_had_one
    }

    /// Those of the running turn.
    pub fn signs(&mut self) -> Option<&mut Signs> {
        self.running.as_mut().map(|turn| &mut turn.signs)
    }

    pub fn is_cancelled(&self) -> bool {
        self.running.as_ref().is_some_and(|turn| turn.signs.is_cancelled)
    }

    pub fn cancel(&mut self) {
        if let Some(signs) = self.signs() {
            signs.is_cancelled = true;
        }
    }

    pub fn written(&mut self, out: &mut Out, prompt: Written) {
        match self.running {
            Some(_) => self.waiting.push_back(prompt),
            None => self.start(out, prompt),
        }
    }

    pub fn answered(&mut self, out: &mut Out, request: &Value, reply: Reply) {
        let place = self.waiting.iter().position(|prompt| prompt.request == *request);
        match (place.and_then(|place| self.waiting.remove(place)), reply) {
            // It has overtaken the running prompt, whose reply no longer counts.
            (Some(prompt), Ok(_)) => self.start(out, prompt),
            (Some(prompt), Err(error)) => {
                out.answer_send(&prompt.send, Receipt::Refused, Some(explain(error).into()));
            }
            (None, _) => {}
        }
        let Some(turn) = self.running.take_if(|turn| turn.request == *request) else { return };
        let (said, detail) = turn.signs.verdict(reply);
        let next = self.waiting.pop_front();
        out.end_line();
        // The next prompt may be what cancelled it. Then its start is the end, as T7 has it.
        if said != End::Cancelled || next.is_none() {
            let mut end = TurnEnd::new(&out.session, out.agent, turn.id, said);
            end.detail = detail;
            end.transient = said == End::Failed && turn.signs.is_transient(reply);
            out.submit(end);
        }
        match next {
            Some(prompt) => self.start(out, prompt),
            None => out.steps.push(Step::Active(false)),
        }
    }

    fn start(&mut self, out: &mut Out, Written { request, send, signs }: Written) {
        let id = out.next_turn();
        self.has_had_one = true;
        out.end_line();
        out.steps.push(Step::Active(true));
        out.submit(TurnStart::new(&out.session, out.agent, &id).sends(vec![send]));
        self.running = Some(Running { id, request, signs });
    }
}
