//! Claude Code's `stream-json` protocol.

mod notices;
mod prompts;
mod servers;
mod timers;
mod tools;
mod turns;
mod updates;
mod verdict;
mod waits;

use std::collections::HashMap;

use lastword_core::command::Stop;
use lastword_core::{Attachment, By, SendId, StopReceipt, Timestamp, TurnId, WaitId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::out::{Out, list, text};
use crate::translator::BuiltIn;
use crate::update::Update;
use crate::{KnownValues, Launch, Message, Response, Step, ToolRequest, Translator};
use prompts::Prompts;
use tools::OwnCalls;
use turns::Turns;
use updates::Updates;
pub(crate) use verdict::{end_of_error, is_transient_error};
use waits::Waits;

/// The translator for one Claude Code process. A line that it does not know is a sign of life.
#[derive(Debug, Serialize, Deserialize)]
pub struct Claude {
    launch: Launch,
    out: Out,
    turns: Turns,
    waits: Waits,
    prompts: Prompts,
    own_calls: OwnCalls,
    updates: Updates,
    /// The turn that each unanswered interrupt named, by the interrupt's request id.
    interrupts: HashMap<String, Option<TurnId>>,
    handshake: Handshake,
    conversation: Option<String>,
    /// The message whose text arrives in pieces, and so must not be shown again when it is whole.
    streamed_message: Value,
    messages: u64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Handshake {
    /// Claude Code needs none, and a host may have made its own.
    NotBegun,
    /// It holds the request id of `initialize`.
    Begun(String),
    Done,
    Failed,
}

impl Claude {
    /// The id of the wait for the timer that `ScheduleWakeup` sets. That wait ends with the agent.
    pub const TIMER_WAIT: &str = timers::WAKEUP;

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
            turns: Turns::default(),
            waits: Waits::default(),
            prompts: Prompts::default(),
            own_calls: OwnCalls::default(),
            updates: Updates::default(),
            interrupts: HashMap::new(),
            handshake: Handshake::NotBegun,
            conversation: None,
            streamed_message: Value::Null,
            messages: 0,
        }
    }
}

impl Translator for Claude {
    fn built_in(&self) -> Option<BuiltIn<&Self, &crate::Codex, &crate::Acp>> {
        Some(BuiltIn::Claude(self))
    }

    /// Unless the host names a permission mode, the user's settings decide what is put to it.
    fn arguments(&self) -> Vec<String> {
        let always = "-p --verbose --input-format stream-json --output-format stream-json \
            --replay-user-messages --include-partial-messages \
            --permission-prompt-tool stdio";
        let mut arguments: Vec<_> = always.split_whitespace().map(String::from).collect();
        arguments.extend(self.launch.conversation.iter().map(|id| format!("--resume={id}")));
        arguments.extend(self.launch.tools.iter().flat_map(|_| tools::arguments()));
        let Launch { model, permission_mode, mcp_servers, .. } = &self.launch;
        arguments.extend(model.iter().map(|model| format!("--model={model}")));
        arguments.extend(permission_mode.iter().map(|mode| format!("--permission-mode={mode}")));
        arguments.extend(servers::settings(mcp_servers).0);
        arguments
    }

    fn environment(&self) -> Vec<(String, String)> {
        let (_, secrets) = servers::settings(&self.launch.mcp_servers);
        [vec![("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS".into(), "1".into())], secrets].concat()
    }

    fn begin(&mut self) -> Vec<Step> {
        self.handshake = Handshake::Begun(request(&mut self.out, json!({"subtype": "initialize"})));
        self.out.take()
    }

    fn takes_message(&self) -> bool {
        matches!(self.handshake, Handshake::NotBegun | Handshake::Done)
    }

    fn deliver(&mut self, send: SendId, text: &str) -> Vec<Step> {
        let frame = self.message(text);
        self.write_message(send, &frame)
    }

    fn deliver_message(&mut self, send: SendId, message: Message) -> Result<Vec<Step>, String> {
        let (images, mut frame) = (message.images()?, self.message(message.text));
        if !images.is_empty() {
            let images = images.iter().map(|Attachment { mime_type, data, .. }| {
                let source = json!({"type": "base64", "media_type": mime_type, "data": data});
                json!({"type": "image", "source": source})
            });
            // The API refuses a block with no text.
            let words =
                (!message.text.is_empty()).then(|| json!({"type": "text", "text": message.text}));
            frame["message"]["content"] = images.chain(words).collect();
        }
        // Claude Code then reads no file for an `@path`, and runs no command for a leading `/`.
        if message.verbatim {
            frame["client_composed"] = true.into();
        }
        Ok(self.write_message(send, &frame))
    }

    fn interrupt(&mut self, turn: Option<TurnId>) -> Vec<Step> {
        // Without `cancel_queued`, waiting messages would run straight after the Stop.
        let id = request(&mut self.out, json!({"subtype": "interrupt", "cancel_queued": true}));
        self.interrupts.insert(id, turn);
        self.out.take()
    }

    fn lost_conversation(&self, stderr: &str) -> bool {
        self.launch.conversation.is_some() && stderr.contains("No conversation found")
    }

    fn respond(&mut self, prompt: &WaitId, response: Response) -> Vec<Step> {
        self.prompts.respond(&mut self.out, prompt, response);
        self.out.take()
    }

    fn tools_replied(&mut self, request: ToolRequest, reply: Option<Value>) -> Vec<Step> {
        tools::reply(&mut self.out, &request, reply);
        self.out.take()
    }

    fn is_subagents_call(&self, message: &Value) -> bool {
        self.own_calls.is_subagents(message)
    }

    fn end_background_work(&mut self) -> Vec<Step> {
        self.waits.end_background_work(&mut self.out);
        self.out.take()
    }

    fn allow_background_work(&mut self) {
        self.waits.allow_background_work();
    }

    fn heard_frame(&mut self, frame: &Value, now: Timestamp) -> Vec<Step> {
        match notices::read(frame) {
            Some(words) => self.out.notice(&words),
            None => self.out.sign_of_life(now),
        }
        // This comes before a turn's end, at which the rules ask whether a worker still waits.
        self.prompts.heard(&mut self.out, frame, self.waits.has_tasks());
        // A subagent's frames open no turn, and its words are not for the person.
        if frame["parent_tool_use_id"].is_null() {
            self.own_calls.heard(frame);
            // Usage belongs to the turn that a result ends, and all else to one that has begun.
            let is_result = frame["type"] == "result";
            if is_result {
                self.updates.heard(&mut self.out, frame);
            }
            self.turns.heard(&mut self.out, frame);
            self.waits.heard(&mut self.out, frame, now);
            self.pass_on(frame);
            if !is_result {
                self.updates.heard(&mut self.out, frame);
            }
        }
        self.out.take()
    }

    fn overheard(&mut self, frame: &Value) -> Vec<Step> {
        let session = self.out.session.clone();
        match (text(&frame["type"]), text(&frame["request"]["subtype"])) {
            ("user", _) => {
                self.turns.drop_swept(&mut self.out);
                let send = self.out.overheard_message();
                self.turns.written(send, frame);
            }
            ("control_request", "interrupt") => {
                self.out.submit(Stop::new(&session, By::Person));
                self.interrupts.insert(text(&frame["request_id"]).into(), self.turns.running());
                self.turns.interrupted();
            }
            ("control_response", _) => {
                // A denial that also aborts the turn is the person's Stop.
                if frame["response"]["response"]["interrupt"] == true {
                    self.out.submit(Stop::new(&session, By::Person));
                }
                self.prompts.answered(&mut self.out, text(&frame["response"]["request_id"]));
            }
            _ => {}
        }
        self.out.take()
    }
}

impl Claude {
    fn message(&mut self, text: &str) -> Value {
        self.messages += 1;
        json!({
            "type": "user",
            "message": {"role": "user", "content": text},
            "parent_tool_use_id": null,
            "uuid": uuid(self.launch.seed.wrapping_add(self.messages.into())),
        })
    }

    fn write_message(&mut self, send: SendId, frame: &Value) -> Vec<Step> {
        self.turns.written(send, frame);
        self.out.write(frame);
        self.out.take()
    }

    /// The frames that are neither about turns nor about waits.
    fn pass_on(&mut self, frame: &Value) {
        let event = &frame["event"];
        match (text(&frame["type"]), text(&frame["subtype"])) {
            ("system", "init") => self.note_conversation(text(&frame["session_id"])),
            ("system", "session_state_changed") => {
                self.out.steps.push(Step::Active(frame["state"] != "idle"));
            }
            ("result", _) if frame["startup_failure_reason"] == "resume_target_not_found" => {
                self.out.steps.push(Step::ConversationLost);
            }
            ("result", _) if frame["startup_failure_reason"].is_string() => {
                let errors = verdict::detail(frame);
                self.fail_to_start(
                    errors.as_deref().unwrap_or(text(&frame["startup_failure_reason"])),
                );
            }
            ("stream_event", _) if event["type"] == "message_start" => {
                self.streamed_message = event["message"]["id"].clone();
            }
            ("stream_event", _) => {
                self.out.think(text(&event["delta"]["thinking"]));
                self.out.say(text(&event["delta"]["text"]));
            }
            ("lastword_bridge", _) if self.handshake != Handshake::Done => {
                self.out.update(Update::ClientNeeded(text(&frame["socket"]).into()));
            }
            ("assistant", _) => self.show_message(frame),
            ("control_response", _) => self.note_receipt(&frame["response"]),
            ("control_request", _) => self.take_request(frame),
            _ => {}
        }
    }

    fn take_request(&mut self, frame: &Value) {
        let (id, request) = (text(&frame["request_id"]), &frame["request"]);
        let has_tools = self.launch.tools.is_some();
        match text(&request["subtype"]) {
            "can_use_tool" if has_tools && tools::is_report_held_by_mode(request) => {
                let allow = json!({"behavior": "allow", "updatedInput": request["input"]});
                reply(&mut self.out, id, allow);
            }
            "can_use_tool" | "elicitation" => self.prompts.open(&mut self.out, id, request),
            "mcp_message" => tools::heard(&mut self.out, frame, &self.own_calls),
            // The agent would wait for ever.
            _ => self.out.write(&json!({"type": "control_response", "response": {
                "subtype": "error",
                "request_id": frame["request_id"],
                "error": "this host does not support that request",
            }})),
        }
    }

    fn fail_to_start(&mut self, reason: &str) {
        self.handshake = Handshake::Failed;
        self.out.steps.push(Step::Unusable(format!("Claude Code cannot start: {reason}")));
    }

    fn note_conversation(&mut self, id: &str) {
        if !id.is_empty() && self.conversation.as_deref() != Some(id) {
            self.conversation = Some(id.into());
            self.out.steps.push(Step::Conversation(id.into()));
        }
    }

    fn show_message(&mut self, frame: &Value) {
        let message = &frame["message"];
        let was_streamed = !message["id"].is_null() && message["id"] == self.streamed_message;
        for block in blocks(frame, "thinking").filter(|_| !was_streamed) {
            self.out.think(text(&block["thinking"]));
        }
        // An error's text comes back as the turn's detail.
        for block in blocks(frame, "text").filter(|_| frame["error"].is_null()) {
            self.out.say(if was_streamed { "" } else { text(&block["text"]) });
            self.out.say("\n");
        }
    }

    fn note_receipt(&mut self, response: &Value) {
        if matches!(&self.handshake, Handshake::Begun(id) if response["request_id"] == **id) {
            if response["subtype"] == "error" {
                let error = verdict::words_of(&response["error"]);
                return self.fail_to_start(error.as_deref().unwrap_or("it refused the handshake"));
            }
            self.handshake = Handshake::Done;
            self.out.steps.push(Step::Ready);
        }
        let Some(turn) = self.interrupts.remove(text(&response["request_id"])) else { return };
        let taken = response["subtype"] == "success";
        let receipt = if taken { StopReceipt::Taken } else { StopReceipt::Failed };
        self.out.answer_stop(receipt, turn);
        if let Some(cancelled) = response["response"]["cancelled"].as_array() {
            self.turns.cancelled(&mut self.out, cancelled);
        }
    }
}

/// The blocks of one type in a frame's message.
fn blocks<'f>(frame: &'f Value, kind: &'f str) -> impl Iterator<Item = &'f Value> {
    list(&frame["message"]["content"]).iter().filter(move |block| block["type"] == kind)
}

/// Writes a control request, and returns its id.
fn request(out: &mut Out, request: Value) -> String {
    let id = format!("lastword-{}", out.next_request());
    out.write(&json!({"type": "control_request", "request_id": id, "request": request}));
    id
}

/// Answers one of the agent's control requests.
fn reply(out: &mut Out, id: &str, response: Value) {
    let response = json!({"subtype": "success", "request_id": id, "response": response});
    out.write(&json!({"type": "control_response", "response": response}));
}

/// A version 4 uuid. The digits that it overwrites are not among those that count messages.
fn uuid(bits: u128) -> String {
    let hex = format!("{bits:032x}");
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
