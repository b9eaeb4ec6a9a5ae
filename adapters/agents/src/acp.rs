//! The Agent Client Protocol, version 1.

mod calls;
mod handshake;
mod login;
mod prompts;
mod settings;
mod turns;
mod updates;
mod vendor;
mod verdict;
mod wording;

use lastword_core::command::Stop;
use lastword_core::{Attachment, By, SendId, StopReceipt, Timestamp, TurnId, WaitId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::codex::Skills;
use crate::out::{Out, list, text};
use crate::rpc::{self, Calls, Frame, Reply};
use crate::translator::BuiltIn;
use crate::translator::NO_ATTACHMENTS;
use crate::update::Update;
use crate::{KnownValues, Launch, Message, Response, Step, Translator};
use calls::ToolCalls;
use handshake::Stage;
use prompts::{Asked, Prompts};
use turns::{Turns, Written};
use updates::SessionUpdate;
use vendor::Vendor;
use verdict::Signs;

/// The translator for one process that speaks version 1 of the Agent Client Protocol. The host
/// supplies the arguments that make its program do so.
#[derive(Debug, Serialize, Deserialize)]
pub struct Acp {
    launch: Launch,
    out: Out,
    phase: Phase,
    handshake: Calls<Stage>,
    /// The result of `initialize`.
    greeting: Value,
    vendor: Vendor,
    has_tried_login: bool,
    /// The requests for the model and mode that the host has chosen, until each is made.
    choices: Vec<settings::Choice>,
    /// ACP's id for the conversation.
    conversation: Option<String>,
    can_resume: bool,
    /// An agent may store a conversation only once it holds a message.
    is_stored: bool,
    /// The host has loaded a conversation since its last prompt.
    is_replaying: bool,
    turns: Turns,
    calls: ToolCalls,
    prompts: Prompts,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Phase {
    /// The handshake is left to the host.
    Observing,
    Starting,
    Ready,
}

impl Acp {
    /// For a test against the vendor's own lists.
    #[doc(hidden)]
    pub fn known_values() -> KnownValues {
        verdict::known_values()
    }

    /// For a process that has not been written to yet.
    pub fn new(launch: Launch) -> Self {
        Self {
            out: Out::new(&launch),
            launch,
            phase: Phase::Observing,
            handshake: Calls::new(),
            greeting: Value::Null,
            vendor: Vendor::default(),
            has_tried_login: false,
            choices: Vec::new(),
            conversation: None,
            can_resume: true,
            is_stored: false,
            is_replaying: false,
            turns: Turns::default(),
            calls: ToolCalls::default(),
            prompts: Prompts::default(),
        }
    }
}

impl Translator for Acp {
    fn built_in(&self) -> Option<BuiltIn<&crate::Claude, &crate::Codex, &Self>> {
        Some(BuiltIn::Acp(self))
    }

    fn arguments(&self) -> Vec<String> {
        self.tool_arguments()
    }

    fn begin(&mut self) -> Vec<Step> {
        self.greet();
        self.out.take()
    }

    /// A second prompt is unspecified: one agent aborts the first, and another queues it where a
    /// cancel does not reach.
    fn takes_message(&self) -> bool {
        self.phase != Phase::Starting && self.turns.running().is_none()
    }

    fn can_resume(&self) -> bool {
        self.can_resume
    }

    fn deliver(&mut self, send: SendId, text: &str) -> Vec<Step> {
        self.write_prompt(send, &[text], &[])
    }

    fn deliver_message(&mut self, send: SendId, message: Message) -> Result<Vec<Step>, String> {
        let images = message.images()?;
        let takes_images =
            self.greeting["agentCapabilities"]["promptCapabilities"]["image"] == true;
        if !images.is_empty() && !takes_images {
            return Err(NO_ATTACHMENTS.into());
        }
        if !message.verbatim {
            return Ok(self.write_prompt(send, &[message.text], images));
        }
        let text = wording::verbatim(message.text, self.vendor);
        let pieces = match self.vendor {
            Vendor::Codex => Skills::default().split_mentions(&text),
            _ => vec![&*text],
        };
        Ok(self.write_prompt(send, &pieces, images))
    }

    fn is_subagents_call(&self, message: &Value) -> bool {
        self.calls.is_subagents(&message["params"], self.vendor, self.conversation.as_deref())
    }

    fn interrupt(&mut self, turn: Option<TurnId>) -> Vec<Step> {
        // A cancel names no turn, so a late one would hit the next.
        if turn.is_some() && turn != self.turns.running() {
            self.out.answer_stop(StopReceipt::NotRunning, turn);
            return self.out.take();
        }
        rpc::notify(&mut self.out, "session/cancel", json!({"sessionId": self.conversation}));
        self.turns.cancel();
        self.prompts.cancel_all(&mut self.out);
        // It has no reply.
        self.out.answer_stop(StopReceipt::Taken, turn);
        self.out.take()
    }

    fn respond(&mut self, prompt: &WaitId, response: Response) -> Vec<Step> {
        self.prompts.respond(&mut self.out, prompt, &response);
        self.out.take()
    }

    fn heard_frame(&mut self, frame: &Value, now: Timestamp) -> Vec<Step> {
        let frame = Frame::read(frame);
        if !matches!(frame, Frame::Notification { method: "session/update", .. }) {
            self.out.sign_of_life(now);
        }
        match frame {
            Frame::Reply { id, reply } => self.replied(id, reply),
            // The host that opened the other conversation answers for it.
            Frame::Request { params, .. } if self.is_for_other_conversation(params) => {}
            Frame::Request { id, method, params } => self.asked(id, method, params),
            Frame::Notification { method: "$/cancel_request", params } => {
                self.prompts.withdraw(&mut self.out, &params["requestId"]);
            }
            Frame::Notification { method: "session/update", params }
                if self.is_ours(params) || self.phase == Phase::Starting =>
            {
                self.updated(&params["update"], now);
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
            Frame::Request { method: "session/load", .. } => self.is_replaying = true,
            Frame::Request { id, method: "session/prompt", params } => {
                // A host may move on to another conversation, but only one is followed at a time.
                if self.phase == Phase::Observing && self.turns.running().is_none() {
                    self.conversation = params["sessionId"].as_str().map(String::from);
                }
                if self.is_ours(params) {
                    let first = list(&params["prompt"]).iter().find(|part| part["type"] == "text");
                    let words = first.map_or("", |part| text(&part["text"]));
                    let send = self.out.overheard_message();
                    self.prompted(id.clone(), send, wording::may_be_command(words));
                }
            }
            Frame::Notification { method: "session/cancel", params } if self.is_ours(params) => {
                self.turns.cancel();
                self.out.submit(Stop::new(&self.out.session, By::Person));
                self.out.answer_stop(StopReceipt::Taken, self.turns.running());
            }
            Frame::Reply { id, .. } => self.prompts.answered(&mut self.out, id),
            _ => {}
        }
        self.out.take()
    }
}

impl Acp {
    fn is_ours(&self, params: &Value) -> bool {
        self.conversation.as_deref() == params["sessionId"].as_str()
    }

    fn is_for_other_conversation(&self, params: &Value) -> bool {
        let both_are_known = self.conversation.is_some() && params["sessionId"].is_string();
        self.phase == Phase::Observing && both_are_known && !self.is_ours(params)
    }

    fn write_prompt(&mut self, send: SendId, pieces: &[&str], images: &[Attachment]) -> Vec<Step> {
        let may_be_command = pieces.first().is_some_and(|first| wording::may_be_command(first));
        let mut pieces = Vec::from_iter(pieces.iter().map(|&piece| String::from(piece)));
        // A command would take the tools' names for its arguments.
        let names_tools =
            self.launch.tools.is_some() && self.vendor.hides_tools() && !may_be_command;
        if let Some(last) = pieces.last_mut().filter(|_| names_tools) {
            *last = wording::with_tool_names(last);
        }
        let words = pieces.iter().map(|text| json!({"type": "text", "text": text}));
        let images = images.iter().map(|Attachment { mime_type, data, .. }| {
            json!({"type": "image", "mimeType": mime_type, "data": data})
        });
        let prompt = Vec::from_iter(words.chain(images));
        let params = json!({"sessionId": self.conversation, "prompt": prompt});
        let request = rpc::request(&mut self.out, "session/prompt", params);
        self.prompted(request, send, may_be_command);
        self.out.take()
    }

    fn prompted(&mut self, request: Value, send: SendId, may_be_command: bool) {
        self.is_replaying = false;
        let signs = Signs::new(self.vendor, may_be_command);
        self.turns.written(&mut self.out, Written { request, send, signs });
    }

    fn asked(&mut self, id: &Value, method: &str, params: &Value) {
        let announced = self.calls.get(&params["toolCall"]["toolCallId"]);
        let (asked, prompt) = match method {
            "session/request_permission" => Asked::permission(params, announced, self.vendor),
            "elicitation/create" if params["mode"] == "form" => Asked::form(params),
            _ => return rpc::refuse(&mut self.out, id),
        };
        // Without lastword's tools, a server of that name is someone else's.
        let is_for_our_tool = method == "session/request_permission"
            && self.launch.tools.is_some()
            && prompts::is_for_lastwords_tool(params, announced, self.vendor);
        self.worked();
        if self.turns.is_cancelled() {
            rpc::reply(&mut self.out, id, asked.cancellation());
        } else if is_for_our_tool {
            rpc::reply(&mut self.out, id, asked.reply(&Response::Allow));
        } else {
            self.prompts.open(&mut self.out, id, prompt, asked);
        }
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
            self.prompts.cancel_all(&mut self.out);
            self.calls.forget_main_agents();
            if let Some(usage) = reply.ok().and_then(updates::tokens) {
                self.out.update(Update::Usage(usage));
            }
        }
        self.turns.answered(&mut self.out, id, reply);
    }

    fn updated(&mut self, fields: &Value, now: Timestamp) {
        let update = SessionUpdate::read(fields, self.vendor);
        if update.is_progress() {
            self.out.sign_of_life(now);
        }
        if let SessionUpdate::Retry(words) | SessionUpdate::Warning(words) = &update {
            self.out.notice(words);
        }
        // Until a prompt is written, an update is the replay of a loaded conversation.
        let is_replay = !self.turns.has_had_one() || self.is_replaying;
        match (update, self.turns.signs()) {
            (_, None) if is_replay => {}
            (SessionUpdate::Words(words), None) => self.out.say(words),
            (SessionUpdate::Words(words), Some(signs)) => {
                signs.said(&mut self.out, words);
                self.note_stored();
            }
            (SessionUpdate::ToolCall, _) => self.tool_call_updated(fields),
            (SessionUpdate::Thought(words), Some(signs)) => {
                signs.worked(&mut self.out);
                self.out.think(words);
            }
            (SessionUpdate::Plan(entries), Some(signs)) => {
                signs.worked(&mut self.out);
                self.out.update(Update::Plan(entries));
            }
            (SessionUpdate::Usage(usage), _) => self.out.update(Update::Usage(usage)),
            (SessionUpdate::Retry(words), Some(signs)) => signs.retried(words),
            (SessionUpdate::Warning(words), Some(signs)) => signs.warned(words),
            (SessionUpdate::Failure, Some(signs)) => signs.failed(),
            _ => {}
        }
    }

    fn tool_call_updated(&mut self, update: &Value) {
        if update["sessionUpdate"] == "tool_call" {
            self.worked();
            self.out.end_line();
        }
        let call = self.calls.updated(update);
        if call.is_over() {
            self.prompts.cancel_for_call(&mut self.out, &update["toolCallId"]);
        }
        self.out.update(Update::ToolCall(call.into()));
    }

    fn worked(&mut self) {
        if let Some(signs) = self.turns.signs() {
            signs.worked(&mut self.out);
            self.note_stored();
        }
    }

    fn note_stored(&mut self) {
        if self.can_resume && !std::mem::replace(&mut self.is_stored, true) {
            self.out.steps.extend(self.conversation.clone().map(Step::Conversation));
        }
    }
}
