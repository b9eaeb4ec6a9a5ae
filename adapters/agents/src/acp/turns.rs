//! A turn starts when its prompt is written or, behind another prompt, when that one is answered.
//! Updates start none: an agent can stay silent throughout.

use std::collections::VecDeque;

use lastword_core::command::{TurnEnd, TurnStart};
use lastword_core::limits::MAX_DETAIL_BYTES;
use lastword_core::{End, Receipt, SendId, TurnId};
use serde_json::Value;

use super::verdict;
use crate::Step;
use crate::out::Out;
use crate::rpc::{Reply, explain};

#[derive(Debug, Default)]
pub(super) struct Turns {
    running: Option<Running>,
    /// The prompts behind it, by request id. Only a host that writes its own frames has any.
    waiting: VecDeque<(Value, SendId)>,
}

#[derive(Debug)]
struct Running {
    id: TurnId,
    request: Value,
    is_cancelled: bool,
    /// Once the agent has shown a failure: its words since, which are the error's.
    failure: Option<String>,
}

impl Turns {
    pub fn running(&self) -> Option<TurnId> {
        self.running.as_ref().map(|turn| turn.id.clone())
    }

    pub fn awaits(&self, request: &Value) -> bool {
        self.running.as_ref().is_some_and(|turn| turn.request == *request)
    }

    pub fn is_cancelled(&self) -> bool {
        self.running.as_ref().is_some_and(|turn| turn.is_cancelled)
    }

    pub fn cancel(&mut self) {
        self.running.iter_mut().for_each(|turn| turn.is_cancelled = true);
    }

    pub fn fail(&mut self) {
        self.running.iter_mut().for_each(|turn| _ = turn.failure.get_or_insert_default());
    }

    pub fn said(&mut self, out: &mut Out, words: &str) {
        match self.running.as_mut().and_then(|turn| turn.failure.as_mut()) {
            Some(failure) if failure.len() < MAX_DETAIL_BYTES => failure.push_str(words),
            Some(_) => {}
            None => out.say(words),
        }
    }

    pub fn written(&mut self, out: &mut Out, request: Value, send: SendId) {
        match self.running {
            Some(_) => self.waiting.push_back((request, send)),
            None => self.start(out, request, send),
        }
    }

    pub fn answered(&mut self, out: &mut Out, request: &Value, reply: Reply) {
        let place = self.waiting.iter().position(|(waiting, _)| waiting == request);
        match (place.and_then(|place| self.waiting.remove(place)), reply) {
            // It has overtaken the running prompt, whose reply no longer counts.
            (Some((request, send)), Ok(_)) => self.start(out, request, send),
            (Some((_, send)), Err(error)) => {
                out.answer_send(&send, Receipt::Refused, Some(explain(error).into()));
            }
            (None, _) => {}
        }
        let Some(turn) = self.running.take_if(|turn| turn.request == *request) else { return };
        let (said, detail) = verdict::read(reply, turn.failure.as_deref());
        let next = self.waiting.pop_front();
        out.end_line();
        // The next prompt may be what cancelled it. Then its start is the end, as T7 has it.
        if said != End::Cancelled || next.is_none() {
            let mut end = TurnEnd::new(&out.session, out.agent, turn.id, said);
            end.detail = detail;
            out.submit(end);
        }
        match next {
            Some((request, send)) => self.start(out, request, send),
            None => out.steps.push(Step::Active(false)),
        }
    }

    fn start(&mut self, out: &mut Out, request: Value, send: SendId) {
        let id = out.next_turn();
        out.steps.push(Step::Active(true));
        out.submit(TurnStart::new(&out.session, out.agent, &id).sends(vec![send]));
        self.running = Some(Running { id, request, is_cancelled: false, failure: None });
    }
}
