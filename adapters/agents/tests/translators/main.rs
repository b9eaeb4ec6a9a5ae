//! The traps in each agent's protocol, each as a few lines of a recording.

#![allow(clippy::unwrap_used)]

mod acp;
mod claude;
mod codex;

use lastword_agents::update::Update;
use lastword_agents::{Launch, Message, Prompt, Response, Step, Trace, Translator};
use lastword_core::{Attachment, Command, End, TurnKind, View, WaitKind};
use serde_json::{Value, json};

/// Plays the lines through a translator and the rules, a second apart.
fn trace(mut trace: Trace, lines: impl IntoIterator<Item = Value>) -> View {
    for (mut line, second) in lines.into_iter().zip(0..) {
        line["t_ms"] = json!(second * 1000);
        trace.line(&line.to_string()).unwrap();
    }
    trace.view().unwrap()
}

/// Each turn as "outcome cause", and each message's state.
fn summary(view: &View) -> String {
    let turns = view.turns.iter().map(|turn| match turn.cause {
        Some(cause) => format!("{} {cause}", turn.outcome),
        None => turn.outcome.to_string(),
    });
    let sends = view.sends.iter().map(|send| send.state.to_string());
    format!("{} | {}", Vec::from_iter(turns).join(", "), Vec::from_iter(sends).join(", "))
}

fn wait_kinds(view: &View) -> Vec<WaitKind> {
    view.waits.iter().map(|wait| wait.kind).collect()
}

fn host(frame: Value) -> Value {
    json!({"dir": "in", "frame": frame})
}

fn agent(frame: Value) -> Value {
    json!({"dir": "out", "frame": frame})
}

fn exit(code: i32) -> Value {
    json!({"exit": {"code": code}})
}

fn with(mut frame: Value, fields: Value) -> Value {
    frame.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    frame
}

/// The agent's JSON-RPC result.
fn ok(id: impl Into<Value>, result: Value) -> Value {
    agent(json!({"id": id.into(), "result": result}))
}

fn error(id: impl Into<Value>, code: i64, message: &str) -> Value {
    agent(json!({"id": id.into(), "error": {"code": code, "message": message}}))
}

fn launch() -> Launch {
    Launch::new("chat", 1, 7)
}

fn resuming() -> Launch {
    let mut launch = launch();
    launch.conversation = Some("old".into());
    launch
}

fn with_tools(mut launch: Launch) -> Launch {
    launch.tools = Some(("/bin/tools".into(), vec!["serve".into()]));
    launch
}

fn hear(translator: &mut impl Translator, line: Value) -> Vec<Step> {
    translator.heard_frame(&line["frame"], 0.into())
}

fn hear_all(translator: &mut impl Translator, lines: impl IntoIterator<Item = Value>) -> Vec<Step> {
    lines.into_iter().flat_map(|line| hear(translator, line)).collect()
}

/// Begins, and answers each request with the next reply. Returns the steps after the last.
fn shake_hands(translator: &mut impl Translator, replies: &[Value]) -> Vec<Step> {
    replies.iter().fold(translator.begin(), |steps, reply| {
        let mut reply = reply.clone();
        reply["frame"]["id"] = written(steps).pop().unwrap()["id"].take();
        hear(translator, reply)
    })
}

fn written(steps: Vec<Step>) -> Vec<Value> {
    let frames = steps.into_iter().filter_map(|step| match step {
        Step::Write(line) if !line.contains('\n') => serde_json::from_str(&line).ok(),
        _ => None,
    });
    frames.collect()
}

fn shown(steps: Vec<Step>) -> String {
    let words = |step| if let Step::Text(words) = step { Some(words) } else { None };
    steps.into_iter().filter_map(words).collect()
}

fn prompt(steps: Vec<Step>) -> Option<Prompt> {
    steps.into_iter().find_map(|step| if let Step::Prompt(it) = step { Some(it) } else { None })
}

/// Why the agent is unusable, or nothing.
fn complaint(steps: Vec<Step>) -> String {
    let why = |step| if let Step::Unusable(why) = step { Some(why) } else { None };
    steps.into_iter().filter_map(why).collect()
}

/// The first end of a turn, with its detail.
fn is_transient(steps: Vec<Step>) -> bool {
    steps.iter().any(|step| matches!(step, Step::Submit(Command::TurnEnd(end)) if end.transient))
}

fn turn_end(steps: Vec<Step>) -> Option<(End, String)> {
    steps.into_iter().find_map(|step| match step {
        Step::Submit(Command::TurnEnd(end)) => {
            Some((end.end, end.detail.as_deref().unwrap_or_default().into()))
        }
        _ => None,
    })
}

/// Hears the line an hour on, when a heartbeat would be due.
fn hear_later(translator: &mut impl Translator, line: Value) -> Vec<Step> {
    translator.heard_frame(&line["frame"], 3_600_000.into())
}

fn deliver_verbatim(translator: &mut impl Translator, text: &str) -> Vec<Step> {
    let mut message = Message::new(text);
    message.verbatim = true;
    translator.deliver_message("a".into(), message).unwrap()
}

/// The frame for "Look." with an attachment of this type, whose data is "AAAA".
fn attach(translator: &mut impl Translator, mime_type: &str) -> Result<Value, String> {
    let (attachments, mut message) = ([Attachment::new(mime_type, "AAAA")], Message::new("Look."));
    message.attachments = &attachments;
    translator.deliver_message("b".into(), message).map(|steps| written(steps).remove(0))
}

/// Each update, as JSON.
fn updates(steps: Vec<Step>) -> Vec<Value> {
    let updates = steps.into_iter().filter_map(|step| match step {
        Step::Update(Update::Thought(words)) => Some(json!(words)),
        Step::Update(Update::ToolCall(call)) => Some(json!(call)),
        Step::Update(Update::Plan(entries)) => Some(json!(entries)),
        Step::Update(Update::Usage(usage)) => Some(json!(usage)),
        _ => None,
    });
    updates.collect()
}

/// With a model, a mode, and an MCP server whose secret is "hush".
fn with_choices(mut launch: Launch) -> Launch {
    (launch.model, launch.permission_mode) = (Some("small".into()), Some("careful".into()));
    let server = json!({"program": "/bin/own", "environment": {"KEY": "hush"}});
    launch.mcp_servers.insert("own".into(), serde_json::from_value(server).unwrap());
    launch
}
