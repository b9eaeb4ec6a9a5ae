//! From a new process to an open conversation.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::settings::{self, Choice};
use super::vendor::Vendor;
use super::{Acp, Phase, login};
use crate::Step;
use crate::mcp::SERVER;
use crate::out::{list, text};
use crate::rpc::{self, Reply};

/// In version 2 the reply to a prompt is only a receipt, and would be misread as the turn's end.
const VERSION: u64 = 1;
const AUTHENTICATION_REQUIRED: i64 = -32000;
const NOT_FOUND: i64 = -32002;
/// How agents without that code say that a conversation is missing: codex-acp, and Gemini twice.
const MISSING: [&str; 3] =
    ["no rollout found", "no previous sessions found", "invalid session identifier"];
/// A list of OpenCode's conversations that is this long may be only the newest.
const FULL_LIST: usize = 100;

/// The request that is out.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Stage {
    Initialize,
    /// The host's own `initialize`.
    Overheard,
    Authenticate,
    New,
    Resume,
    /// Looks for the conversation that could not be resumed, for this reason.
    List(String),
    /// Sets this.
    Choose(String),
}

impl Acp {
    pub(super) fn greet(&mut self) {
        // Without notices, agents mix their warnings into the model's words.
        let capabilities = json!({"session": {"notices": {}}, "elicitation": {"form": {}}});
        let params = json!({"protocolVersion": VERSION, "clientCapabilities": capabilities, "clientInfo": rpc::client()});
        self.phase = Phase::Starting;
        self.call("initialize", params, Stage::Initialize);
    }

    /// Copilot takes an MCP server that it must start only on its command line, and marks no call.
    pub(super) fn tool_arguments(&self) -> Vec<String> {
        let is_copilot = self.launch.program.as_deref() == Some("copilot");
        let Some((program, arguments)) = self.launch.tools.as_ref().filter(|_| is_copilot) else {
            return Vec::new();
        };
        let server =
            json!({"type": "local", "command": program, "args": arguments, "tools": ["*"]});
        let servers = json!({"mcpServers": {SERVER: server}});
        vec![format!("--additional-mcp-config={servers}"), format!("--allow-tool={SERVER}")]
    }

    pub(super) fn shake_hands(&mut self, stage: Stage, reply: Reply) {
        if let (Stage::Initialize | Stage::Overheard, Ok(greeting)) = (&stage, reply) {
            (self.vendor, self.greeting) = (Vendor::read(greeting), greeting.clone());
        }
        let step = match (stage, reply) {
            (Stage::Initialize | Stage::Overheard, Ok(greeting))
                if greeting["protocolVersion"] != VERSION =>
            {
                Step::Unusable(format!(
                    "the agent speaks ACP version {}, and lastword only version {VERSION}",
                    greeting["protocolVersion"]
                ))
            }
            (Stage::Overheard, _) => return,
            (Stage::Initialize | Stage::Authenticate, Ok(_)) => return self.open(),
            (Stage::New, Ok(result)) => {
                self.conversation = result["sessionId"].as_str().map(String::from);
                match self.conversation {
                    Some(_) => return self.opened(result),
                    None => Step::Unusable("the agent opened a session without an id".into()),
                }
            }
            (Stage::Resume, Ok(result)) => {
                self.conversation = self.launch.conversation.clone();
                return self.opened(result);
            }
            (Stage::Choose(_), Ok(_)) => return self.choose_next(),
            (Stage::Choose(subject), Err(error)) => {
                Step::Unusable(format!("the agent cannot use {subject}: {}", rpc::explain(error)))
            }
            (Stage::List(_), Ok(result)) if self.is_unlisted(result) => Step::ConversationLost,
            (Stage::List(reason), _) => cannot_resume(&reason),
            (Stage::Authenticate, Err(error)) => return self.log_in(error),
            (Stage::Resume, Err(error)) if self.says_missing(error) => Step::ConversationLost,
            (_, Err(error)) if error["code"] == AUTHENTICATION_REQUIRED => {
                return self.log_in(error);
            }
            // OpenCode gives one error for every cause.
            (Stage::Resume, Err(error)) if self.vendor == Vendor::OpenCode => {
                let params = json!({"cwd": self.launch.folder});
                return self.call("session/list", params, Stage::List(rpc::explain(error)));
            }
            (Stage::Resume, Err(error)) => cannot_resume(&rpc::explain(error)),
            (_, Err(error)) => {
                Step::Unusable(format!("the agent cannot start: {}", rpc::explain(error)))
            }
        };
        self.out.steps.push(step);
    }

    fn opened(&mut self, result: &Value) {
        match settings::choices(&self.launch, result) {
            Ok(choices) => {
                self.choices = choices;
                self.choose_next();
            }
            Err(problem) => self.out.steps.push(Step::Unusable(problem)),
        }
    }

    fn choose_next(&mut self) {
        let Some(Choice { subject, method, mut params }) = self.choices.pop() else {
            self.phase = Phase::Ready;
            return self.out.steps.push(Step::Ready);
        };
        params["sessionId"] = json!(self.conversation);
        self.call(&method, params, Stage::Choose(subject));
    }

    fn open(&mut self) {
        let capabilities = &self.greeting["agentCapabilities"];
        // `session/load` also replays the whole history, which is of no use here.
        let resume = match capabilities["sessionCapabilities"]["resume"].is_object() {
            true => Some("session/resume"),
            false => (capabilities["loadSession"] == true).then_some("session/load"),
        };
        self.can_resume = resume.is_some();

        let tools = self.launch.tools.iter().filter(|_| self.vendor != Vendor::Copilot);
        let servers = tools.map(|(program, arguments)| {
            json!({"name": SERVER, "command": program, "args": arguments, "env": []})
        });
        let servers = servers.chain(self.launch.mcp_servers.iter().map(settings::mcp_server));
        let mut params = json!({"cwd": self.launch.folder, "mcpServers": Vec::from_iter(servers)});
        // Its default mode has a model judge each call of a tool that is not allowed in advance.
        if self.vendor == Vendor::Claude && self.launch.tools.is_some() {
            let options = json!({"allowedTools": [format!("mcp__{SERVER}")]});
            params["_meta"] = json!({"claudeCode": {"options": options}});
        }
        match (&self.launch.conversation, resume) {
            (None, _) => self.call("session/new", params, Stage::New),
            (Some(conversation), Some(method)) => {
                params["sessionId"] = json!(conversation);
                self.call(method, params, Stage::Resume);
            }
            (Some(_), None) => self.out.steps.push(Step::ConversationLost),
        }
    }

    /// Only when the agent asks, and only once: a login can replace the one that a person has saved.
    fn log_in(&mut self, error: &Value) {
        let methods = list(&self.greeting["authMethods"]);
        let wanted = self.launch.auth_method.as_deref();
        match login::choose(methods, wanted).filter(|_| !self.has_tried_login) {
            Some(method) => {
                self.has_tried_login = true;
                self.call("authenticate", json!({"methodId": method}), Stage::Authenticate);
            }
            None => {
                let advice = login::advice(&rpc::explain(error), methods, wanted);
                self.out.steps.push(Step::Unusable(advice));
            }
        }
    }

    fn says_missing(&self, error: &Value) -> bool {
        let words = rpc::explain(error).to_lowercase();
        let id = self.launch.conversation.as_deref().unwrap_or_default().to_lowercase();
        let plainly = ["session not found".into(), format!("session {id} not found")];
        // The same code serves for a missing file.
        let is_about_file = text(&error["data"]["uri"]).starts_with("file:");
        error["code"] == NOT_FOUND && !is_about_file
            || MISSING.iter().any(|phrase| words.contains(phrase))
            || plainly.iter().any(|phrase| words.contains(phrase))
    }

    fn is_unlisted(&self, result: &Value) -> bool {
        let is_wanted =
            |listed: &Value| listed["sessionId"].as_str() == self.launch.conversation.as_deref();
        let is_whole = |all: &&Vec<Value>| all.len() < FULL_LIST && result["nextCursor"].is_null();
        result["sessions"].as_array().filter(is_whole).is_some_and(|all| !all.iter().any(is_wanted))
    }

    fn call(&mut self, method: &str, params: Value, stage: Stage) {
        self.handshake.expect(rpc::request(&mut self.out, method, params), stage);
    }
}

fn cannot_resume(reason: &str) -> Step {
    Step::Unusable(format!(
        "the agent cannot resume the conversation ({}); try again, or begin a new session",
        reason.trim_end_matches('.')
    ))
}
