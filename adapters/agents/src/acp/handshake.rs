//! From a new process to an open conversation.

use serde_json::{Value, json};

use super::Acp;
use crate::Step;
use crate::mcp::SERVER;
use crate::rpc::{self, Reply};

/// In version 2 the reply to a prompt is only a receipt, and would be misread as the turn's end.
const VERSION: u64 = 1;
const AUTHENTICATION_REQUIRED: i64 = -32000;

/// The request that is out.
#[derive(Debug)]
pub(super) enum Stage {
    Initialize,
    /// The host's own `initialize`.
    Overheard,
    New,
    Resume,
}

impl Acp {
    pub(super) fn greet(&mut self) {
        let params = json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": rpc::client()});
        self.call("initialize", params, Stage::Initialize);
    }

    pub(super) fn shake_hands(&mut self, stage: Stage, reply: Reply) {
        let step = match (stage, reply) {
            (Stage::Initialize | Stage::Overheard, Ok(it)) if it["protocolVersion"] != VERSION => {
                Step::Unusable(format!(
                    "the agent speaks ACP version {}, and lastword only version {VERSION}",
                    it["protocolVersion"]
                ))
            }
            (Stage::Overheard, _) => return,
            (Stage::Initialize, Ok(result)) => return self.open(&result["agentCapabilities"]),
            (Stage::New, Ok(result)) => {
                self.conversation = result["sessionId"].as_str().map(String::from);
                match self.conversation {
                    Some(_) => Step::Ready,
                    None => Step::Unusable("the agent opened a session without an id".into()),
                }
            }
            (Stage::Resume, Ok(_)) => {
                self.conversation = self.launch.conversation.clone();
                Step::Ready
            }
            (_, Err(error)) if error["code"] == AUTHENTICATION_REQUIRED => Step::Unusable(format!(
                "the agent is not logged in ({}); run it by itself once, and log in",
                rpc::explain(error).trim_end_matches('.')
            )),
            // Agents share no code for a conversation that is missing.
            (Stage::Resume, Err(_)) => Step::ConversationLost,
            (_, Err(error)) => {
                Step::Unusable(format!("the agent cannot start: {}", rpc::explain(error)))
            }
        };
        self.out.steps.push(step);
    }

    fn open(&mut self, capabilities: &Value) {
        // `session/load` also replays the whole history, which is of no use here.
        let resume = match capabilities["sessionCapabilities"]["resume"].is_object() {
            true => Some("session/resume"),
            false => (capabilities["loadSession"] == true).then_some("session/load"),
        };
        self.can_resume = resume.is_some();

        let servers = self.launch.tools.iter().map(|(program, arguments)| {
            json!({"name": SERVER, "command": program, "args": arguments, "env": []})
        });
        let mut params = json!({"cwd": self.launch.folder, "mcpServers": Vec::from_iter(servers)});
        match (&self.launch.conversation, resume) {
            (None, _) => self.call("session/new", params, Stage::New),
            (Some(conversation), Some(method)) => {
                params["sessionId"] = json!(conversation);
                self.call(method, params, Stage::Resume);
            }
            (Some(_), None) => self.out.steps.push(Step::ConversationLost),
        }
    }

    fn call(&mut self, method: &str, params: Value, stage: Stage) {
        self.handshake.expect(rpc::request(&mut self.out, method, params), stage);
    }
}
