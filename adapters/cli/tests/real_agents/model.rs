//! A stand-in for an agent's model, on loopback. It gives its replies in order.

mod anthropic;
mod chat;
mod google;
mod openai;

use std::collections::VecDeque;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tiny_http::{Request, Server};

use crate::agent::Agent;
use crate::support::wait_for;

/// When [`Reply::UsageLimit`] is over, in Unix seconds.
pub const RESET_S: u64 = 4_102_444_800;
/// The words of [`Reply::BadRequest`].
pub const OBJECTION: &str = "The mock objects.";
/// The words of [`Reply::UsageLimit`], in the API that has no field for the reset.
pub const SPENT_QUOTA: &str = "Your quota is exceeded, and will reset tomorrow.";

#[derive(Clone)]
pub enum Reply {
    Say(&'static str),
    /// Says it after two seconds.
    SaySlowly(&'static str),
    /// Says it a word at a time.
    Trickle(&'static str),
    /// Gives the second reply if the conversation has these words, and the first until then.
    Until(&'static str, Box<Reply>, Box<Reply>),
    /// Says it, and never ends the response.
    Stream(&'static str),
    /// Never answers.
    Hang,
    /// Runs a shell command.
    Run(&'static str),
    /// Calls one of lastword's tools.
    Call(&'static str, Value),
    /// Calls one of the agent's own tools.
    Use(&'static str, Value),
    /// Gives the reply once the file exists.
    Once(PathBuf, Box<Reply>),
    BadRequest,
    /// An error that is worth a retry.
    Overloaded,
    UsageLimit,
    /// One that is over at this time, in Unix seconds.
    UsageLimitUntil(u64),
}

/// A [`Reply`] in the terms of one API.
enum Answer {
    Events(Vec<Value>),
    Json { status: u16, headers: Vec<(&'static str, String)>, body: Value },
}

pub struct Model {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    replies: VecDeque<Reply>,
    /// For the requests that offer an orchestrator's tools.
    orders: VecDeque<Reply>,
    asked: Vec<Value>,
    last_url: String,
    /// The responses that never end.
    open: Vec<Box<dyn Write + Send>>,
}

impl Model {
    pub fn start(agent: Agent) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let model = Self { server: server.clone(), state: Arc::default() };
        let state = model.state.clone();
        thread::spawn(move || {
            for (number, request) in server.incoming_requests().enumerate() {
                let state = state.clone();
                thread::spawn(move || serve(agent, &state, request, number));
            }
        });
        model
    }

    /// Sets the replies from now on. The last is repeated.
    pub fn will(&self, replies: impl Into<Vec<Reply>>) {
        self.state.lock().replies = replies.into().into();
    }

    /// The same, for the agent that has an orchestrator's tools.
    pub fn will_order(&self, replies: impl Into<Vec<Reply>>) {
        self.state.lock().orders = replies.into().into();
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// The conversation in each request so far, as text.
    pub fn conversations(&self) -> Vec<String> {
        self.state.lock().asked.iter().map(conversation).collect()
    }

    /// The latest conversation of an agent that is no orchestrator.
    pub fn heard(&self) -> String {
        self.latest(false)
    }

    pub fn heard_as_orchestrator(&self) -> String {
        self.latest(true)
    }

    fn latest(&self, orchestrator: bool) -> String {
        let asked = &self.state.lock().asked;
        asked.iter().rfind(|it| leads(it) == orchestrator).map(conversation).unwrap_or_default()
    }

    /// The model that the latest request asked for. Google's API has it in the address.
    pub fn last_model(&self) -> String {
        let request = self.last_request();
        request["model"].as_str().map_or_else(|| self.state.lock().last_url.clone(), Into::into)
    }

    /// The whole of the latest request.
    pub fn last_request(&self) -> Value {
        self.state.lock().asked.last().cloned().unwrap_or_default()
    }

    /// Whether the first request describes the tool, or gives the name by which to search for it.
    pub fn was_offered_the_report_tool(&self) -> bool {
        let request = self.state.lock().asked[0].to_string();
        ["Tells your orchestrator", "mcp__lastword__report"]
            .iter()
            .any(|words| request.contains(words))
    }

    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) {
        let has_them = || (self.state.lock().asked.len() >= count).then_some(());
        wait_for("a request to the model", has_them);
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn conversation(body: &Value) -> String {
    let field = ["messages", "input", "contents"].iter().find_map(|name| body.get(name));
    field.map(Value::to_string).unwrap_or_default()
}

fn leads(body: &Value) -> bool {
    body["tools"].to_string().contains("start_worker")
}

/// An agent also asks for titles, for what to remember, and for what the user might type next.
fn is_aside(body: &Value) -> bool {
    let last = body["messages"].as_array().and_then(|messages| messages.last());
    let last = last.map(Value::to_string).unwrap_or_default();
    body["tools"][0].is_null()
        || ["[SUGGESTION MODE:", "Managed memory has"].iter().any(|words| last.contains(words))
}

fn serve(agent: Agent, state: &Mutex<State>, mut request: Request, number: usize) {
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let mut reply = Reply::Say("Aside.");
    if !is_aside(&body) && !request.url().contains("count_tokens") {
        let state = &mut *state.lock();
        state.asked.push(body.clone());
        state.last_url = request.url().into();
        let script = if leads(&body) { &mut state.orders } else { &mut state.replies };
        reply = script.front().cloned().unwrap_or(Reply::BadRequest);
        script.drain(..usize::from(script.len() > 1));
    }
    let mut wire = request.into_writer();
    if let Reply::Until(words, before, after) = reply {
        reply = if conversation(&body).contains(words) { *after } else { *before };
    }
    let trickled = if let Reply::Trickle(text) = reply { Some(text) } else { None };
    let reset = if let Reply::UsageLimitUntil(at) = reply { at } else { RESET_S };
    let reply = match reply {
        Reply::UsageLimitUntil(_) => Reply::UsageLimit,
        Reply::Trickle(text) => Reply::Say(text),
        Reply::Hang => return state.lock().open.push(wire),
        Reply::SaySlowly(words) => {
            thread::sleep(Duration::from_secs(2));
            Reply::Say(words)
        }
        Reply::Once(file, reply) => wait_for("a file", || file.exists().then(|| *reply.clone())),
        reply => reply,
    };
    let answer = match agent {
        Agent::Claude | Agent::ClaudeAcp => anthropic::answer(&reply, &body, number),
        Agent::Codex | Agent::CodexAcp => openai::answer(&reply, number),
        Agent::Gemini => google::answer(&reply),
        Agent::OpenCode | Agent::Qwen | Agent::Copilot => {
            chat::answer(agent, &reply, &body, number)
        }
    };
    let ends = !matches!(reply, Reply::Stream(_));
    // The agent may have been ended meanwhile.
    let http =
        trickled.iter().fold(answer, |answer, text| answer.word_by_word(text)).into_http(ends);
    let http = http.replace(&RESET_S.to_string(), &reset.to_string());
    for event in http.split_inclusive("\n\n") {
        let _ = wire.write_all(event.as_bytes()).and_then(|()| wire.flush());
        thread::sleep(Duration::from_millis(if trickled.is_some() { 40 } else { 0 }));
    }
    state.lock().open.extend((!ends).then_some(wire));
}

impl Answer {
    /// Splits the event that streams the text into one for each word.
    fn word_by_word(self, text: &str) -> Self {
        let Self::Events(mut events) = self else { return self };
        let place = events.iter().position(|event| event.to_string().contains(text)).unwrap();
        let whole = events[place].to_string();
        let mut words: Vec<Value> = text
            .split_inclusive(' ')
            .map(|word| whole.replace(text, word).parse().unwrap())
            .collect();
        // Gemini's one event also ends the response.
        for word in words.iter_mut().rev().skip(1) {
            word.pointer_mut("/candidates/0")
                .map(|first| first.as_object_mut().unwrap().remove("finishReason"));
        }
        events.splice(place..=place, words);
        Self::Events(events)
    }

    fn into_http(self, ends: bool) -> String {
        let event = |it: &Value| match it["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {it}\n\n"),
            None => format!("data: {it}\n\n"),
        };
        let (status, kind, mut headers, body): (_, _, _, String) = match self {
            Self::Events(it) => (200, "text/event-stream", vec![], it.iter().map(event).collect()),
            Self::Json { status, headers, body } => {
                (status, "application/json", headers, body.to_string())
            }
        };
        headers.extend([("content-type", kind.into()), ("connection", "close".into())]);
        headers.extend(ends.then(|| ("content-length", body.len().to_string())));
        let headers = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        format!("HTTP/1.1 {status} Mock\r\n{}\r\n{body}", String::from_iter(headers))
    }
}
