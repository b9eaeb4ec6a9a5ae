//! From a new process to an open thread.

use serde_json::{Value, json};

use super::{Call, Codex, INVALID_REQUEST};
use crate::Step;
use crate::mcp::SERVER;
use crate::rpc::{self, Reply};

/// The request that is out.
#[derive(Debug)]
pub(super) enum Stage {
    Initialize,
    Account,
    Thread,
}

impl Codex {
    pub(super) fn greet(&mut self) {
        // Ending the commands that an interrupt leaves behind is in the experimental part.
        let params =
            json!({"clientInfo": rpc::client(), "capabilities": {"experimentalApi": true}});
        self.call("initialize", params, Call::Handshake(Stage::Initialize));
    }

    pub(super) fn shake_hands(&mut self, stage: Stage, reply: Reply) {
        let step = match (stage, reply) {
            (Stage::Initialize, Ok(_)) => {
                rpc::notify(&mut self.out, "initialized", json!({}));
                // Otherwise a missing login shows only as a turn that fails after many retries.
                return self.call("account/read", json!({}), Call::Handshake(Stage::Account));
            }
            (Stage::Account, Ok(it))
                if it["requiresOpenaiAuth"] == true && it["account"].is_null() =>
            {
                Step::Unusable("Codex is not logged in; run `codex login`".into())
            }
            (Stage::Account, _) => return self.open_thread(),
            (Stage::Thread, Ok(result)) => {
                self.thread = result["thread"]["id"].as_str().map(String::from);
                match self.thread {
                    Some(_) => Step::Ready,
                    None => Step::Unusable("Codex opened a thread without an id".into()),
                }
            }
            (Stage::Thread, Err(error)) if self.launch.conversation.is_some() && is_lost(error) => {
                Step::ConversationLost
            }
            (_, Err(error)) => {
                Step::Unusable(format!("Codex cannot start: {}", rpc::explain(error)))
            }
        };
        self.out.steps.push(step);
    }

    fn open_thread(&mut self) {
        let mut params = json!({"cwd": self.launch.folder});
        if let Some((program, arguments)) = &self.launch.tools {
            // The approval is the server's own, so no other tool can pass for one of these.
            params["config"] = json!({format!("mcp_servers.{SERVER}"): {
                "command": program,
                "args": arguments,
                "required": true,
                "default_tools_approval_mode": "approve",
            }});
        }
        let mut method = "thread/start";
        if let Some(thread) = &self.launch.conversation {
            // The history lists a killed turn as interrupted, which proves no Stop.
            (params["threadId"], params["excludeTurns"]) = (json!(thread), json!(true));
            method = "thread/resume";
        }
        self.call(method, params, Call::Handshake(Stage::Thread));
    }
}

/// A fault that can be mended, such as a tool server that does not start or a bad configuration,
/// must not cost the conversation.
fn is_lost(error: &Value) -> bool {
    let words = rpc::explain(error);
    let is_missing = ["no rollout", "not found", "invalid session id", "invalid thread id"];
    error["code"] == INVALID_REQUEST && is_missing.iter().any(|sign| words.contains(sign))
}
