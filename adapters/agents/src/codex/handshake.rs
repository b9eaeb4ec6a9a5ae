//! From a new process to an open thread.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::mentions::Skills;
use super::{Call, Codex, INVALID_REQUEST, settings};
use crate::Step;
use crate::rpc::{self, Reply};

/// The request that is out.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Stage {
    Initialize,
    Account,
    Skills,
    Settings,
    Thread,
}

impl Codex {
    pub(super) fn greet(&mut self) {
        self.is_opening = true;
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
            (Stage::Account, Ok(result))
                if result["requiresOpenaiAuth"] == true && result["account"].is_null() =>
            {
                Step::Unusable("Codex is not logged in; run `codex login`".into())
            }
            (Stage::Account, _) => {
                let params = json!({"cwds": [self.launch.folder]});
                return self.call("skills/list", params, Call::Handshake(Stage::Skills));
            }
            (Stage::Skills, reply) => {
                self.skills = reply.map(Skills::read).unwrap_or_default();
                let params = json!({"cwd": self.launch.folder, "includeLayers": true});
                return self.call("config/read", params, Call::Handshake(Stage::Settings));
            }
            (Stage::Settings, Ok(settings)) => return self.open_thread(settings),
            (Stage::Thread, Ok(result)) => {
                self.thread = result["thread"]["id"].as_str().map(String::from);
                self.is_opening = self.thread.is_none();
                self.is_in_wrong_folder = result["cwd"] != self.launch.folder;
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

    fn open_thread(&mut self, settings: &Value) {
        let (method, params) = match &self.launch.conversation {
            Some(thread) => ("thread/resume", settings::to_resume(&self.launch, thread, settings)),
            None => ("thread/start", settings::to_start(&self.launch, settings)),
        };
        self.call(method, params, Call::Handshake(Stage::Thread));
    }
}

/// A fault that can be mended, such as an archived thread or a setting that names something that
/// is "not found", must not cost the conversation.
fn is_lost(error: &Value) -> bool {
    let words = rpc::explain(error);
    let signs = ["no rollout", "thread not found", "invalid session id", "invalid thread id"];
    error["code"] == INVALID_REQUEST && signs.iter().any(|sign| words.starts_with(sign))
}
