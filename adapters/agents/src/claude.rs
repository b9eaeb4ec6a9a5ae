//! Claude Code's `stream-json` protocol.

mod report_tool;
mod turns;
mod verdict;
mod waits;

use std::collections::HashMap;
use std::time::Duration;

use lastword_core::WaitId;
use lastword_core::command::{HandOver, Heartbeat, SendMessage, Stop, StopAnswer};
use lastword_core::{AgentNumber, By, Command, SendId, SessionId, StopReceipt, Timestamp, TurnId};
use serde_json::{Value, json};

use crate::{ReportCall, Response, Step};
use turns::Turns;
use waits::Waits;

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// The translator for one Claude Code process. A line that it does not know is a sign of life.
#[derive(Debug)]
pub struct Claude {
    out: Out,
    turns: Turns,
    waits: Waits,
    /// The turn that each unanswered interrupt named, by the interrupt's request id.
    interrupts: HashMap<String, Option<TurnId>>,
    /// The request id of `initialize`, until it is answered.
    greeting: Option<String>,
    conversation: Option<String>,
    /// The message whose text arrives in pieces, and so must not be shown again when it is whole.
    streamed_message: Value,
    last_heartbeat: Option<Timestamp>,
    seed: u128,
    messages: u64,
}

/// Collects the steps of one call.
#[derive(Debug)]
struct Out {
    session: SessionId,
    agent: AgentNumber,
    steps: Vec<Step>,
    requests: u64,
}

impl Claude {
    /// The environment that the process needs.
    pub const ENVIRONMENT: &[(&str, &str)] = &[("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1")];

    /// The arguments that make `claude` speak this protocol, and put every permission to the host.
    pub fn arguments(conversation: Option<&str>, with_report_tool: bool) -> Vec<String> {
        let always = "-p --verbose --input-format stream-json --output-format stream-json \
            --replay-user-messages --include-partial-messages \
            --permission-prompt-tool stdio --permission-mode default";
        let mut arguments: Vec<_> = always.split_whitespace().map(String::from).collect();
        arguments.extend(conversation.map(|id| format!("--resume={id}")));
        if with_report_tool {
            arguments.extend(report_tool::arguments());
        }
        arguments
    }

    /// `seed` must be random: the messages' uuids are made from it, and Claude Code drops a message
    /// whose uuid its conversation has seen.
    pub fn new(session: impl Into<SessionId>, agent: impl Into<AgentNumber>, seed: u128) -> Self {
        Self {
            out: Out {
                session: session.into(),
                agent: agent.into(),
                steps: Vec::new(),
                requests: 0,
            },
            turns: Turns::default(),
            waits: Waits::default(),
            interrupts: HashMap::new(),
            greeting: None,
            conversation: None,
            streamed_message: Value::Null,
            last_heartbeat: None,
            seed,
            messages: 0,
        }
    }

    /// Opens the protocol.
    pub fn begin(&mut self) -> Vec<Step> {
        self.greeting = Some(self.out.request(json!({"subtype": "initialize"})));
        self.out.take()
    }

    /// Carries out `deliver`. Call it only once `hand_over` has been taken.
    pub fn deliver(&mut self, send: SendId, text: &str) -> Vec<Step> {
        self.messages += 1;
        let frame = json!({
            "type": "user",
            "message": {"role": "user", "content": text},
            "parent_tool_use_id": null,
            "uuid": uuid(self.seed.wrapping_add(self.messages.into())),
        });
        self.turns.written(send, &frame);
        self.out.write(&frame);
        self.out.take()
    }

    /// Carries out `interrupt`.
    pub fn interrupt(&mut self, turn: Option<TurnId>) -> Vec<Step> {
        // Without `cancel_queued`, waiting messages would run straight after the Stop.
        let id = self.out.request(json!({"subtype": "interrupt", "cancel_queued": true}));
        self.interrupts.insert(id, turn);
        self.out.take()
    }

    /// Passes on a person's response. One to a prompt that is no longer open does nothing.
    pub fn respond(&mut self, prompt: &WaitId, response: Response) -> Vec<Step> {
        self.waits.respond(&mut self.out, prompt, response);
        self.out.take()
    }

    /// Tells the agent whether its report was stored.
    pub fn reported(&mut self, call: ReportCall, stored: Result<(), String>) -> Vec<Step> {
        report_tool::acknowledge(&mut self.out, &call.request, stored);
        self.out.take()
    }

    /// Ends the background tasks and their waits. New ones are ended as they appear, until
    /// [`Claude::allow_background_work`].
    pub fn end_background_work(&mut self) -> Vec<Step> {
        self.waits.end_background_work(&mut self.out);
        self.out.take()
    }

    /// Undoes [`Claude::end_background_work`] for tasks that start from now on.
    pub fn allow_background_work(&mut self) {
        self.waits.allow_background_work();
    }

    /// The wait that ends with Claude Code's process although its kind does not. End it when the
    /// agent is gone.
    pub const TIMER_WAIT: &str = waits::TIMER;

    /// Takes a line of the agent's output.
    pub fn heard(&mut self, line: &str, now: Timestamp) -> Vec<Step> {
        self.heard_frame(&serde_json::from_str(line).unwrap_or_default(), now)
    }

    /// As [`Claude::heard`], for a line that is parsed already.
    pub fn heard_frame(&mut self, frame: &Value, now: Timestamp) -> Vec<Step> {
        let recent = |last: Timestamp| last <= now && now < last + HEARTBEAT_INTERVAL;
        if !self.last_heartbeat.is_some_and(recent) {
            self.last_heartbeat = Some(now);
            self.out.submit(Heartbeat::new(&self.out.session, self.out.agent));
        }
        // A subagent's frames open no turn, and its words are not for the person.
        if frame["parent_tool_use_id"].is_null() {
            self.turns.heard(&mut self.out, frame);
            self.waits.heard(&mut self.out, frame);
            self.pass_on(frame);
        }
        self.out.take()
    }

    /// Takes a frame that the host wrote itself. Its messages count as a person's sends, and its
    /// interrupts as a person's Stops. Carry out the steps before the frame is written.
    pub fn overheard(&mut self, frame: &Value) -> Vec<Step> {
        let session = self.out.session.clone();
        match (text(&frame["type"]), text(&frame["request"]["subtype"])) {
            ("user", _) => {
                self.messages += 1;
                let send = SendId::from(format!("m{}.{}", self.out.agent, self.messages));
                self.out.submit(SendMessage::new(&session, &send, By::Person));
                self.out.submit(HandOver::new(&session, &send));
                self.turns.written(send, frame);
            }
            ("control_request", "interrupt") => {
                self.out.submit(Stop::new(&session, By::Person));
                self.interrupts.insert(text(&frame["request_id"]).into(), self.turns.running());
            }
            ("control_response", _) => {
                // A denial that also aborts the turn is the person's Stop.
                if frame["response"]["response"]["interrupt"] == true {
                    self.out.submit(Stop::new(&session, By::Person));
                }
                self.waits.close_prompt(&mut self.out, text(&frame["response"]["request_id"]));
            }
            _ => {}
        }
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
            ("stream_event", _) if event["type"] == "message_start" => {
                self.streamed_message = event["message"]["id"].clone();
            }
            ("stream_event", _) => self.out.say(text(&event["delta"]["text"])),
            ("assistant", _) => self.show_message(frame),
            ("control_response", _) => self.note_receipt(&frame["response"]),
            ("control_request", _) => match text(&frame["request"]["subtype"]) {
                "can_use_tool" => {}
                "mcp_message" => report_tool::serve(&mut self.out, frame),
                // The agent would wait for ever.
                _ => self.out.write(&json!({"type": "control_response", "response": {
                    "subtype": "error",
                    "request_id": frame["request_id"],
                    "error": "this host does not support that request",
                }})),
            },
            _ => {}
        }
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
        // An error's text comes back as the turn's detail.
        let blocks = list(&message["content"]).iter().filter(|_| frame["error"].is_null());
        for block in blocks.filter(|block| block["type"] == "text") {
            self.out.say(if was_streamed { "" } else { text(&block["text"]) });
            self.out.say("\n");
        }
    }

    fn note_receipt(&mut self, response: &Value) {
        if self.greeting.take_if(|id| response["request_id"] == **id).is_some() {
            self.out.steps.push(Step::Ready);
        }
        let Some(turn) = self.interrupts.remove(text(&response["request_id"])) else { return };
        let taken = response["subtype"] == "success";
        let receipt = if taken { StopReceipt::Taken } else { StopReceipt::Failed };
        let mut answer = StopAnswer::new(&self.out.session, self.out.agent, receipt);
        answer.turn = turn;
        self.out.submit(answer);
    }
}

impl Out {
    fn submit(&mut self, command: impl Into<Command>) {
        self.steps.push(Step::Submit(command.into()));
    }

    fn say(&mut self, words: &str) {
        if !words.is_empty() {
            self.steps.push(Step::Text(words.into()));
        }
    }

    fn write(&mut self, frame: &Value) {
        self.steps.push(Step::Write(frame.to_string()));
    }

    /// Writes a control request, and returns its id.
    fn request(&mut self, request: Value) -> String {
        self.requests += 1;
        let id = format!("lastword-{}", self.requests);
        self.write(&json!({"type": "control_request", "request_id": id, "request": request}));
        id
    }

    /// Answers one of the agent's control requests.
    fn reply(&mut self, id: &str, response: Value) {
        let response = json!({"subtype": "success", "request_id": id, "response": response});
        self.write(&json!({"type": "control_response", "response": response}));
    }

    fn take(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.steps)
    }
}

/// A field that is missing, or of another type, reads as empty.
fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

fn list(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}

/// A version 4 uuid. The digits that it overwrites are not among those that count messages.
fn uuid(bits: u128) -> String {
    let hex = format!("{bits:032x}");
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
