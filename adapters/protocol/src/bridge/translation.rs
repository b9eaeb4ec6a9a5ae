//! A translator whose calls and steps are JSON.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use lastword::agents::{self, Acp, Claude, Codex, Message, Translator};
use lastword::{AgentNumber, Command, SendId, SessionId, TurnId, WaitId};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::callbacks::reply_json;
use crate::failure::Failure;
use crate::params::typed;
use crate::responses::PromptResponse;

/// One agent process's translator. It is made by the call `launch`.
#[derive(Default)]
pub struct Translation(Mutex<Option<Box<dyn Translator>>>);

/// What a translator is told about its process.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    /// What the agent speaks.
    protocol: Protocol,
    /// The session that the process serves.
    session: SessionId,
    /// Its number.
    agent: AgentNumber,
    /// The absolute path of the folder that it works in. This process's own, if it is left out.
    folder: Option<String>,
    /// What an earlier process gave in a `conversation` step, to resume it.
    conversation: Option<String>,
    /// The id of the method to log in with, if an ACP agent asks for a login.
    auth_method: Option<String>,
}

/// An agent's wire protocol.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Protocol {
    Claude,
    Codex,
    Acp,
}

/// One thing for the host to do, or to know. Carry them out in order.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Step {
    /// Give this to lastword.
    Submit { command: Command },
    /// Write this line, and a newline, to the agent.
    Write { line: String },
    /// The agent has started up.
    Ready,
    /// Whether the agent has more to do. While it has, another turn may follow the one that ended.
    Active { active: bool },
    /// The agent said this to the person. Pieces join up without separators.
    Text { text: String },
    /// The agent waits for permission to use a tool, or for answers to its questions.
    Prompt {
        prompt: WaitId,
        tool: String,
        input: Value,
        questions: Vec<Question>,
        warning: Option<String>,
    },
    /// The agent no longer wants a response to this prompt.
    PromptWithdrawn { prompt: WaitId },
    /// A later process can resume the conversation by this id.
    Conversation { conversation: String },
    /// The conversation that this process was to resume does not exist.
    ConversationLost,
    /// The agent will never be ready. This says why, and what a person can do about it.
    Unusable { problem: String },
    /// The agent retries, or warns of something. Show it to the person. It ends nothing.
    Notice { text: String },
}

/// Something that an agent asks a person.
#[derive(Serialize, JsonSchema)]
pub struct Question {
    /// The question.
    text: String,
    /// The answers that the agent suggests.
    options: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
enum Call {
    Launch(Launch),
    Arguments,
    Environment,
    TakesMessage,
    Begin,
    Deliver { send: SendId, text: String, verbatim: bool },
    Interrupt { turn: Option<TurnId> },
    Respond { prompt: WaitId, response: PromptResponse },
    EndBackgroundWork,
    AllowBackgroundWork,
}

impl Translation {
    /// Takes `{"method": …, "params": …}`, and gives `{"result": …}` or `{"error": …}`.
    pub fn call(&self, json: &str) -> String {
        let call = typed(json).map_err(|problem| Failure::invalid_params("translator", problem));
        reply_json(call.map(|call| self.carry_out(call)))
    }

    /// Takes a line that the agent wrote, or one that the host wrote to it.
    pub fn frame(&self, line: &str, is_from_agent: bool) -> String {
        let translate = |translator: &mut Box<dyn Translator>| match is_from_agent {
            true => translator.heard(line, SystemTime::now().into()),
            false => translator.overheard(&agents::parse_line(line).unwrap_or_default()),
        };
        reply_json(Ok(steps(self.0.lock().as_mut().map(translate).unwrap_or_default())))
    }

    fn carry_out(&self, call: Call) -> Value {
        let slot = &mut *self.0.lock();
        match (call, slot.as_mut()) {
            (Call::Launch(launch), _) => json!(slot.replace(launch.translator()).map(drop)),
            (_, None) => Value::Null,
            (Call::Arguments, Some(translator)) => json!(translator.arguments()),
            (Call::Environment, Some(translator)) => {
                json!(BTreeMap::from_iter(translator.environment()))
            }
            (Call::TakesMessage, Some(translator)) => json!(translator.takes_message()),
            (Call::Begin, Some(translator)) => steps(translator.begin()),
            (Call::Deliver { send, text, verbatim }, Some(translator)) => {
                let mut message = Message::new(&text);
                message.verbatim = verbatim;
                // Only an attachment is ever refused.
                steps(translator.deliver_message(send, message).unwrap_or_default())
            }
            (Call::Interrupt { turn }, Some(translator)) => steps(translator.interrupt(turn)),
            (Call::Respond { prompt, response }, Some(translator)) => {
                steps(translator.respond(&prompt, response.into()))
            }
            (Call::EndBackgroundWork, Some(translator)) => steps(translator.end_background_work()),
            (Call::AllowBackgroundWork, Some(translator)) => {
                translator.allow_background_work();
                Value::Null
            }
        }
    }
}

impl Launch {
    fn translator(self) -> Box<dyn Translator> {
        let random = || u128::from(RandomState::new().hash_one(()));
        let mut launch = agents::Launch::new(self.session, self.agent, random() << 64 | random());
        let here = || Some(std::env::current_dir().ok()?.to_string_lossy().into());
        launch.folder = self.folder.or_else(here).unwrap_or(launch.folder);
        launch.conversation = self.conversation;
        launch.auth_method = self.auth_method;
        match self.protocol {
            Protocol::Claude => Box::new(Claude::new(launch)),
            Protocol::Codex => Box::new(Codex::new(launch)),
            Protocol::Acp => Box::new(Acp::new(launch)),
        }
    }
}

fn steps(all: Vec<agents::Step>) -> Value {
    use agents::Step::*;
    let question = |agents::Question { text, options, .. }| Question { text, options };
    let worded = all.into_iter().filter_map(|step| {
        Some(match step {
            Submit(command) => Step::Submit { command },
            Write(line) => Step::Write { line },
            Ready => Step::Ready,
            Active(active) => Step::Active { active },
            Text(text) => Step::Text { text },
            Prompt(agents::Prompt { id, tool, input, questions, warning, .. }) => {
                let questions = questions.into_iter().map(question).collect();
                Step::Prompt { prompt: id, tool, input, questions, warning }
            }
            PromptWithdrawn(prompt) => Step::PromptWithdrawn { prompt },
            Conversation(conversation) => Step::Conversation { conversation },
            ConversationLost => Step::ConversationLost,
            Unusable(problem) => Step::Unusable { problem },
            Notice(text) => Step::Notice { text },
            // The rest are for the supervisor: calls to lastword's tools, and updates.
            _ => return None,
        })
    });
    worded.map(|step| json!(step)).collect()
}
