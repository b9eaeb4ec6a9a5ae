//! The protocol of `codex app-server`.

mod background;
mod handshake;
mod prompts;
mod turns;
mod verdict;

use lastword_core::command::Stop;
use lastword_core::{By, End, SendId, StopReceipt, Timestamp, TurnId, WaitId};
use serde_json::{Value, json};

use crate::out::{Out, text};
use crate::rpc::{self, Calls, Frame, Reply};
use crate::{Launch, Response, Step, Translator};
use background::Background;
use handshake::Stage;
use prompts::Prompts;
use turns::Turns;
use verdict::Limits;

/// The code with which Codex declines a request that does not fit its state.
const INVALID_REQUEST: i64 = -32600;

/// The translator for one `codex app-server` process. Codex's own configuration decides what it
/// asks permission for.
#[derive(Debug)]
pub struct Codex {
    launch: Launch,
    out: Out,
    calls: Calls<Call>,
    /// The conversation. Subagents' threads share the connection.
    thread: Option<String>,
    /// Codex stores a thread only once it holds a message.
    is_stored: bool,
    turns: Turns,
    prompts: Prompts,
    background: Background,
    limits: Limits,
    /// While it has a goal, Codex follows a completed turn with one of its own.
    has_goal: bool,
    /// The item whose text arrives in pieces, and so must not be shown again when it is whole.
    streamed_item: Value,
    messages: u64,
}

#[derive(Debug)]
enum Call {
    Handshake(Stage),
    /// The host opens a thread itself.
    Thread,
    Message(SendId),
    Interrupt(Option<TurnId>),
    Compaction,
}

impl Codex {
    /// The process is to be started with [`Translator::arguments`].
    pub fn new(launch: Launch) -> Self {
        Self {
            out: Out::new(&launch),
            launch,
            calls: Calls::new(),
            thread: None,
            is_stored: false,
            turns: Turns::default(),
            prompts: Prompts::default(),
            background: Background::default(),
            limits: Limits::default(),
            has_goal: false,
            streamed_item: Value::Null,
            messages: 0,
        }
    }
}

impl Translator for Codex {
    fn arguments(&self) -> Vec<String> {
        vec!["app-server".into()]
    }

    fn begin(&mut self) -> Vec<Step> {
        self.greet();
        self.out.take()
    }

    fn takes_message(&self) -> bool {
        self.turns.takes_message()
    }

    fn deliver(&mut self, send: SendId, text: &str) -> Vec<Step> {
        self.messages += 1;
        let tag = json!(format!("{:032x}", self.launch.seed.wrapping_add(self.messages.into())));
        let input = json!([{"type": "text", "text": text}]);
        // This steers a running turn too, and unlike `turn/steer` it cannot come too late.
        let params = json!({"threadId": self.thread, "input": input, "clientUserMessageId": tag});
        self.call("turn/start", params, Call::Message(send.clone()));
        self.turns.written(send, tag);
        self.out.take()
    }

    fn interrupt(&mut self, turn: Option<TurnId>) -> Vec<Step> {
        // Only the empty id reaches a turn that is still starting.
        match turn.as_ref().map_or(Some(""), |turn| self.turns.wire_id(turn)) {
            Some(id) => {
                let params = json!({"threadId": self.thread, "turnId": id});
                self.call("turn/interrupt", params, Call::Interrupt(turn));
            }
            None => self.out.answer_stop(StopReceipt::NotRunning, turn),
        }
        self.out.take()
    }

    fn respond(&mut self, prompt: &WaitId, response: Response) -> Vec<Step> {
        self.prompts.respond(&mut self.out, prompt, response);
        self.out.take()
    }

    fn end_background_work(&mut self) -> Vec<Step> {
        let in_turn = self.thread.as_deref().filter(|_| self.turns.running().is_some());
        self.background.forbid(&mut self.out, in_turn);
        self.out.take()
    }

    fn allow_background_work(&mut self) {
        self.background.allow();
    }

    fn heard_frame(&mut self, frame: &Value, now: Timestamp) -> Vec<Step> {
        self.out.sign_of_life(now);
        match Frame::read(frame) {
            Frame::Reply { id, reply } => self.replied(id, reply),
            Frame::Request { id, method, params } => {
                self.prompts.asked(&mut self.out, id, method, params);
            }
            Frame::Notification { method, params } => self.notified(method, params, now),
            Frame::Other => {}
        }
        self.out.take()
    }

    fn overheard(&mut self, frame: &Value) -> Vec<Step> {
        match Frame::read(frame) {
            Frame::Request { id, method, params } => {
                if let Some(call) = self.overheard_request(method, params) {
                    self.calls.expect(id.clone(), call);
                }
            }
            Frame::Reply { id, reply } => {
                let thread = self.prompts.answered(&mut self.out, id);
                // A denial that also aborts the turn is the person's Stop.
                let aborts = reply.is_ok_and(|result| result["decision"] == "cancel");
                if aborts && thread.is_some() && thread == self.thread {
                    self.overheard_stop(self.turns.running());
                }
            }
            _ => {}
        }
        self.out.take()
    }
}

impl Codex {
    fn call(&mut self, method: &str, params: Value, call: Call) {
        self.calls.expect(rpc::request(&mut self.out, method, params), call);
    }

    /// Without a handshake to go by, the first thread that is named is the conversation.
    fn is_conversation(&mut self, thread: &str) -> bool {
        self.thread.get_or_insert_with(|| thread.into()) == thread
    }

    fn overheard_request(&mut self, method: &str, params: &Value) -> Option<Call> {
        let thread = text(&params["threadId"]);
        match method {
            "thread/start" | "thread/resume" | "thread/fork" => Some(Call::Thread),
            "turn/start" | "turn/steer" if !self.background.is_subagent(thread) => {
                self.thread.get_or_insert_with(|| thread.into());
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

    fn overheard_stop(&mut self, turn: Option<TurnId>) {
        let mut stop = Stop::new(&self.out.session, By::Person);
        stop.turn = turn;
        self.out.submit(stop);
    }

    fn replied(&mut self, id: &Value, reply: Reply) {
        match (self.calls.answered(id), reply) {
            (Some(Call::Handshake(stage)), _) => self.shake_hands(stage, reply),
            (Some(Call::Thread), Ok(result)) if self.turns.running().is_none() => {
                self.thread = result["thread"]["id"].as_str().map(String::from);
            }
            (Some(Call::Message(send)), _) => self.turns.answered(&mut self.out, &send, reply),
            (Some(Call::Interrupt(turn)), _) => {
                let receipt = match reply {
                    Ok(_) => StopReceipt::Taken,
                    Err(error) if error["code"] == INVALID_REQUEST => StopReceipt::NotRunning,
                    Err(_) => StopReceipt::Failed,
                };
                self.out.answer_stop(receipt, turn);
            }
            (Some(Call::Compaction), Err(_)) => self.turns.expect_compaction(false),
            _ => {}
        }
    }

    fn notified(&mut self, method: &str, params: &Value, now: Timestamp) {
        self.prompts.heard(&mut self.out, method, params);
        if method == "account/rateLimits/updated" {
            self.limits.update(&params["rateLimits"]);
        }
        let Some(thread) = params["threadId"].as_str() else { return };
        if method == "turn/started" {
            self.thread.get_or_insert_with(|| thread.into());
        }
        let is_ours = self.thread.as_deref() == Some(thread);
        self.background.heard(&mut self.out, method, params, is_ours);
        if !is_ours {
            return;
        }

        let item = &params["item"];
        match (method, text(&item["type"])) {
            ("turn/started", _) => self.turns.start(&mut self.out, text(&params["turn"]["id"])),
            ("turn/completed", _) => self.end_turn(thread, &params["turn"], now),
            ("item/started", "userMessage") => self.turns.echoed(&mut self.out, &item["clientId"]),
            ("item/completed", "userMessage") if !self.is_stored => {
                self.is_stored = true;
                self.out.steps.push(Step::Conversation(thread.into()));
            }
            ("item/agentMessage/delta", _) => {
                self.streamed_item = params["itemId"].clone();
                self.out.say(text(&params["delta"]));
            }
            ("item/completed", "agentMessage") => {
                if self.streamed_item.take() != item["id"] {
                    self.out.say(text(&item["text"]));
                }
                self.out.end_line();
            }
            ("thread/goal/updated" | "thread/goal/cleared", _) => {
                self.has_goal = params["goal"]["status"] == "active";
                if !self.has_goal && self.turns.running().is_none() {
                    self.out.steps.push(Step::Active(false));
                }
            }
            _ => {}
        }
    }

    fn end_turn(&mut self, thread: &str, turn: &Value, now: Timestamp) {
        let Some(id) = self.turns.close(&mut self.out, text(&turn["id"])) else { return };
        let end = verdict::read(&self.out, id, turn, self.limits.reset_after(now));
        self.background.turn_ends(&mut self.out, thread, end.end == End::Cancelled);
        let goes_on = self.has_goal && end.end == End::Completed;
        self.out.end_line();
        self.out.submit(end);
        self.out.steps.push(Step::Active(goes_on));
    }
}
