//! The Agent Client Protocol, version 1.

mod handshake;
mod permissions;
mod turns;
mod verdict;

use lastword_core::command::Stop;
use lastword_core::{By, SendId, StopReceipt, Timestamp, TurnId, WaitId};
use serde_json::{Value, json};

use crate::out::{Out, text};
use crate::rpc::{self, Calls, Frame, Reply};
use crate::{Launch, Response, Step, Translator};
use handshake::Stage;
use permissions::Permissions;
use turns::Turns;

/// The translator for one process that speaks version 1 of the Agent Client Protocol. The host
/// supplies the arguments that make its program do so.
#[derive(Debug)]
pub struct Acp {
    launch: Launch,
    out: Out,
    handshake: Calls<Stage>,
    /// ACP's id for the conversation.
    conversation: Option<String>,
    can_resume: bool,
    /// An agent may store a conversation only once it holds a message.
    is_stored: bool,
    turns: Turns,
    permissions: Permissions,
}

impl Acp {
    /// For a process that has not been written to yet.
    pub fn new(launch: Launch) -> Self {
        Self {
            out: Out::new(&launch),
            permissions: Permissions::new(launch.tools.is_some()),
            launch,
            handshake: Calls::new(),
            conversation: None,
            can_resume: true,
            is_stored: false,
            turns: Turns::default(),
        }
    }
}

impl Translator for Acp {
    fn begin(&mut self) -> Vec<Step> {
        self.greet();
        self.out.take()
    }

    /// A second prompt is unspecified: one agent aborts the first, and another queues it where a
    /// cancel does not reach.
    fn takes_message(&self) -> bool {
        self.turns.running().is_none()
    }

    fn can_resume(&self) -> bool {
        self.can_resume
    }

    fn deliver(&mut self, send: SendId, text: &str) -> Vec<Step> {
        let prompt = json!([{"type": "text", "text": text}]);
        let params = json!({"sessionId": self.conversation, "prompt": prompt});
        let request = rpc::request(&mut self.out, "session/prompt", params);
        self.turns.written(&mut self.out, request, send);
        self.out.take()
    }

    fn interrupt(&mut self, turn: Option<TurnId>) -> Vec<Step> {
        // A cancel names no turn, so a late one would hit the next.
        if turn.is_some() && turn != self.turns.running() {
            self.out.answer_stop(StopReceipt::NotRunning, turn);
            return self.out.take();
        }
        rpc::notify(&mut self.out, "session/cancel", json!({"sessionId": self.conversation}));
        self.turns.cancel();
        self.permissions.cancel(&mut self.out);
        // It has no reply.
        self.out.answer_stop(StopReceipt::Taken, turn);
        self.out.take()
    }

    fn respond(&mut self, prompt: &WaitId, response: Response) -> Vec<Step> {
        self.permissions.respond(&mut self.out, prompt, &response);
        self.out.take()
    }

    fn heard_frame(&mut self, frame: &Value, now: Timestamp) -> Vec<Step> {
        self.out.sign_of_life(now);
        match Frame::read(frame) {
            Frame::Reply { id, reply } => self.replied(id, reply),
            Frame::Request { id, method: "session/request_permission", params } => {
                self.note_stored();
                self.permissions.asked(&mut self.out, id, params, self.turns.is_cancelled());
            }
            Frame::Request { id, .. } => rpc::refuse(&mut self.out, id),
            Frame::Notification { method: "$/cancel_request", params } => {
                self.permissions.withdraw(&mut self.out, &params["requestId"]);
            }
            Frame::Notification { method: "session/update", params } if self.is_ours(params) => {
                self.updated(&params["update"]);
            }
            _ => {}
        }
        self.out.take()
    }

    fn overheard(&mut self, frame: &Value) -> Vec<Step> {
        match Frame::read(frame) {
            Frame::Request { id, method: "initialize", .. } => {
                self.handshake.expect(id.clone(), Stage::Overheard);
            }
            Frame::Request { id, method: "session/prompt", params } => {
                if self.turns.running().is_none() {
                    self.conversation = params["sessionId"].as_str().map(String::from);
                }
                let send = self.out.overheard_message();
                self.turns.written(&mut self.out, id.clone(), send);
            }
            Frame::Notification { method: "session/cancel", params } if self.is_ours(params) => {
                self.out.submit(Stop::new(&self.out.session, By::Person));
                self.out.answer_stop(StopReceipt::Taken, self.turns.running());
            }
            Frame::Reply { id, .. } => self.permissions.answered(&mut self.out, id),
            _ => {}
        }
        self.out.take()
    }
}

impl Acp {
    fn is_ours(&self, params: &Value) -> bool {
        self.conversation.as_deref() == params["sessionId"].as_str()
    }

    fn replied(&mut self, id: &Value, reply: Reply) {
        if let Some(stage) = self.handshake.answered(id) {
            return self.shake_hands(stage, reply);
        }
        if reply.is_ok() && self.turns.awaits(id) {
            self.note_stored();
        }
        // A request that outlives its turn would hold the queue and put off the wrap-up.
        if self.turns.awaits(id) {
            self.permissions.cancel(&mut self.out);
        }
        self.turns.answered(&mut self.out, id, reply);
    }

    /// Outside of a turn, an update is the replay of a loaded conversation, or a straggler.
    fn updated(&mut self, update: &Value) {
        if self.turns.running().is_none() {
            return;
        }
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" => {
                self.note_stored();
                self.turns.said(&mut self.out, text(&update["content"]["text"]));
            }
            "tool_call" => {
                self.note_stored();
                self.permissions.announced(update);
                self.out.end_line();
            }
            "session_info_update" if verdict::shows_failure(update) => self.turns.fail(),
            _ => {}
        }
    }

    fn note_stored(&mut self) {
        if self.can_resume && !std::mem::replace(&mut self.is_stored, true) {
            self.out.steps.extend(self.conversation.clone().map(Step::Conversation));
        }
    }
}
