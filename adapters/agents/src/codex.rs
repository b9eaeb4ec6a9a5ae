//! The protocol of `codex app-server`.

mod background;
mod handshake;
mod idle;
mod mentions;
mod notices;
mod overheard;
mod prompts;
mod settings;
mod timers;
mod turns;
mod updates;
mod verdict;

use std::collections::VecDeque;

use lastword_core::{Attachment, End, SendId, StopReceipt, Timestamp, TurnId, WaitId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::out::{Out, text};
use crate::rpc::{self, Calls, Frame, Reply};
use crate::translator::BuiltIn;
use crate::{KnownValues, Launch, Message, Response, Step, Translator};
use background::Background;
use handshake::Stage;
use idle::{Idleness, Inquiry};
pub(crate) use mentions::Skills;
use prompts::Prompts;
use timers::Timers;
use turns::Turns;
use updates::Updates;
use verdict::Limits;
pub(crate) use verdict::{end_of_error, is_transient_error};

/// The code with which Codex declines a request that does not fit its state.
const INVALID_REQUEST: i64 = -32600;

/// The translator for one `codex app-server` process. Codex's own configuration decides what it
/// asks permission for.
///
/// Start the process in [`Launch::folder`]. From anywhere else the agent still works there, but it
/// may take the project settings of the folder in which it was started.
#[derive(Debug, Serialize, Deserialize)]
pub struct Codex {
    launch: Launch,
    out: Out,
    calls: Calls<Call>,
    /// The conversation. Subagents' threads share the connection.
    thread: Option<String>,
    /// The host's other conversations on this connection, which are none of this session's.
    other_threads: VecDeque<String>,
    /// Our handshake has begun, and has not given a thread.
    is_opening: bool,
    /// The thread is in the process's own folder, until a message moves it.
    is_in_wrong_folder: bool,
    idleness: Idleness,
    /// Codex stores a thread only once it holds a message.
    is_stored: bool,
    turns: Turns,
    prompts: Prompts,
    background: Background,
    timers: Timers,
    skills: Skills,
    limits: Limits,
    updates: Updates,
    /// While it has a goal, Codex follows a completed turn with one of its own.
    has_goal: bool,
    /// The item whose text arrives in pieces, and so must not be shown again when it is whole.
    streamed_item: Value,
    messages: u64,
}

#[derive(Debug, Serialize, Deserialize)]
enum Call {
    Handshake(Stage),
    /// The host opens a thread itself.
    Thread,
    Message(SendId),
    Interrupt(Option<TurnId>),
    Compaction,
    Inquiry(Inquiry),
}

impl Codex {
    /// For a test against the vendor's own lists.
    #[doc(hidden)]
    pub fn known_values() -> KnownValues {
        verdict::known_values()
    }

    /// The process is to be started with [`Translator::arguments`].
    pub fn new(launch: Launch) -> Self {
        Self {
            out: Out::new(&launch),
            launch,
            calls: Calls::new(),
            thread: None,
            other_threads: VecDeque::new(),
            is_opening: false,
            is_in_wrong_folder: false,
            idleness: Idleness::Working,
            is_stored: false,
            turns: Turns::default(),
            prompts: Prompts::default(),
            background: Background::default(),
            timers: Timers::default(),
            skills: Skills::default(),
            limits: Limits::default(),
            updates: Updates::default(),
            has_goal: false,
            streamed_item: Value::Null,
            messages: 0,
        }
    }
}

impl Translator for Codex {
    fn built_in(&self) -> Option<BuiltIn<&crate::Claude, &Self, &crate::Acp>> {
        Some(BuiltIn::Codex(self))
    }

    fn arguments(&self) -> Vec<String> {
        ["app-server".into()].into_iter().chain(settings::flags(&self.launch)).collect()
    }

    fn begin(&mut self) -> Vec<Step> {
        self.greet();
        self.out.take()
    }

    fn takes_message(&self) -> bool {
        !self.is_opening && self.turns.takes_message()
    }

    fn deliver(&mut self, send: SendId, text: &str) -> Vec<Step> {
        self.write_message(send, &[text], &[])
    }

    fn deliver_message(&mut self, send: SendId, message: Message) -> Result<Vec<Step>, String> {
        let Message { text, verbatim, .. } = message;
        let pieces = if verbatim { self.skills.split_mentions(text) } else { vec![text] };
        Ok(self.write_message(send, &pieces, message.images()?))
    }

    /// Subagents get the same tools. Codex names the calling thread, where no model can write.
    fn is_subagents_call(&self, message: &Value) -> bool {
        let caller = message["params"]["_meta"]["threadId"].as_str();
        caller.zip(self.thread.as_deref()).is_some_and(|(caller, ours)| caller != ours)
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
        let frame = Frame::read(frame);
        match frame {
            Frame::Notification { params, .. } if self.is_other_thread(&params["threadId"]) => {}
            Frame::Notification { method, params } => match notices::read(method, params) {
                Some(words) => self.out.notice(&words),
                None => self.out.sign_of_life(now),
            },
            // An answer to a question of our own is no progress.
            Frame::Reply { .. } if self.idleness != Idleness::Working => {}
            _ => self.out.sign_of_life(now),
        }
        match frame {
            Frame::Reply { id, reply } => self.replied(id, reply, now),
            Frame::Request { id, method, params } => {
                self.prompts.asked(&mut self.out, id, method, params);
            }
            Frame::Notification { method, params } => self.notified(method, params, now),
            Frame::Other => {}
        }
        self.out.take()
    }

    fn minds_silence(&self) -> bool {
        matches!(self.idleness, Idleness::Asked | Idleness::Denied)
    }

    fn heard_silence(&mut self) -> Vec<Step> {
        self.follow_up_on_idle();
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

    fn write_message(&mut self, send: SendId, pieces: &[&str], images: &[Attachment]) -> Vec<Step> {
        self.messages += 1;
        let tag = json!(format!("{:032x}", self.launch.seed.wrapping_add(self.messages.into())));
        let images = images.iter().map(|Attachment { mime_type, data, .. }| {
            json!({"type": "image", "url": format!("data:{mime_type};base64,{data}")})
        });
        let words = pieces.iter().map(|text| json!({"type": "text", "text": text}));
        let input = Value::from_iter(images.chain(words));
        let mut params =
            json!({"threadId": self.thread, "input": input, "clientUserMessageId": tag});
        if self.is_in_wrong_folder {
            params["cwd"] = json!(self.launch.folder);
        }
        // This steers a running turn too, and unlike `turn/steer` it cannot come too late.
        self.call("turn/start", params, Call::Message(send.clone()));
        self.turns.written(send, tag);
        self.out.take()
    }

    fn replied(&mut self, id: &Value, reply: Reply, now: Timestamp) {
        match (self.calls.answered(id), reply) {
            (Some(Call::Handshake(stage)), _) => self.shake_hands(stage, reply),
            (Some(Call::Thread), Ok(result)) => {
                if let Some(thread) = result["thread"]["id"].as_str() {
                    self.turn_to(thread);
                }
            }
            (Some(Call::Inquiry(inquiry)), _) => self.learn_turns_state(inquiry, reply, now),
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
        if method == "skills/changed" {
            self.skills = Skills::default();
        }
        let Some(thread) = params["threadId"].as_str() else { return };
        if method == "turn/completed" && self.thread.as_deref() != Some(thread) {
            self.prompts.turn_ends(&mut self.out, thread, text(&params["turn"]["id"]));
        }
        if self.is_other_thread(&params["threadId"]) {
            if let Some(subagent) = params["item"]["agentThreadId"].as_str() {
                self.add_other_thread(subagent);
            }
            return;
        }
        if method == "turn/started" {
            self.thread.get_or_insert_with(|| thread.into());
        }
        let is_ours = self.thread.as_deref() == Some(thread);
        self.background.heard(&mut self.out, method, params, is_ours);
        if is_ours {
            self.conversation_notified(thread, method, params, now);
        }
    }

    fn conversation_notified(
        &mut self,
        thread: &str,
        method: &str,
        params: &Value,
        now: Timestamp,
    ) {
        match self.turns.course() {
            Some(course) => course.heard(&mut self.out, method, params),
            None if method == "error" && params["willRetry"] != true => {
                self.out.notice(&verdict::explain(&params["error"]));
            }
            None => {}
        }
        if matches!(method, "item/started" | "item/agentMessage/delta" | "hook/started")
            || params["willRetry"] == true
        {
            self.take_back_idle();
        }
        // A resumed thread begins with the count of its last turn.
        if self.turns.running().is_some() || method == "item/completed" {
            self.updates.heard(&mut self.out, method, params);
        }

        let item = &params["item"];
        match (method, text(&item["type"])) {
            ("turn/started", _) => {
                self.is_in_wrong_folder = false;
                self.turns.start(&mut self.out, text(&params["turn"]["id"]));
            }
            ("turn/completed", _) => self.end_turn(&params["turn"], now),
            ("thread/status/changed", _) if params["status"]["type"] == "active" => {
                self.take_back_idle();
            }
            ("thread/status/changed", _) => self.ask_for_turns_state(),
            ("item/started", "sleep") if self.turns.running().is_some() => {
                self.timers.start(&mut self.out, item, now);
            }
            ("item/completed", "sleep") => self.timers.end(&mut self.out, item),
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
                let status = &params["goal"]["status"];
                let runs_out = self.has_goal && status == "budgetLimited";
                if let Some(course) = self.turns.course().filter(|_| runs_out) {
                    course.spend_goals_budget();
                }
                self.has_goal = status == "active";
                if !self.has_goal && self.turns.running().is_none() {
                    self.out.steps.push(Step::Active(false));
                }
            }
            _ => {}
        }
    }

    fn end_turn(&mut self, turn: &Value, now: Timestamp) {
        let (thread, wire_id) = (self.thread.as_deref().unwrap_or_default(), text(&turn["id"]));
        let Some((id, course)) = self.turns.close(&mut self.out, wire_id) else { return };
        let end = course.end(&mut self.out, id, turn, self.limits.reset_after(now));
        self.idleness = Idleness::Working;
        self.prompts.turn_ends(&mut self.out, thread, wire_id);
        self.timers.end_all(&mut self.out);
        self.background.turn_ends(&mut self.out, thread, turn["status"] == "interrupted");
        let goes_on = self.has_goal && end.end == End::Completed;
        self.out.end_line();
        self.out.submit(end);
        self.out.steps.push(Step::Active(goes_on));
    }
}
