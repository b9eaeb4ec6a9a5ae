//! A stand-in for Claude Code, for the tour and for tests. It speaks the same protocol, and takes
//! each message as a script of steps, separated by semicolons:
//!
//! | Step | It… |
//! |---|---|
//! | `think` | works until it is interrupted |
//! | `drone` | talks on, and ignores interrupts and its host's death |
//! | `spawn` | starts a command in a process group of its own, and says its pid |
//! | `background` | starts a background task that never ends |
//! | `ask TOOL [JSON]` | asks for permission, and says the answer |
//! | `choose A B` | asks a question with those options, and says the answer |
//! | `pick A B` | the same, where several may be chosen |
//! | `muse WORDS`, `plan WORDS` | thinks that aloud; makes that its plan |
//! | `edit FILE` | shows a tool call that edits the file, and changes nothing |
//! | `flood COUNT` | says that many lines of a kilobyte each, without a pause |
//! | `paste FILE` | writes that file's lines as its own frames |
//! | `argument NAME`, `variable NAME` | says the value of its `--NAME=` argument; of that variable |
//! | `report STATE TEXT` | calls the report tool |
//! | `call TOOL JSON` | calls another tool, with `,,` for each semicolon, and says the result |
//! | `await FILE` | works until that file exists |
//! | `wrap-up STEP` | will answer a wrap-up with that step |
//! | `fail`, `limit`, `abort` | ends the turn with an error; a usage limit; as if interrupted |
//! | `overload`, `limit SECONDS` | ends it with a failure that passes; a limit that resets then |
//! | `count N` | says the numbers up to that, twenty in a second |
//! | `exit` | dies |
//! | anything else | says it |
//!
//! It repeats news of its workers word for word. Told to carry on, it runs the script in the file
//! `carry-on`, if its folder has one.

use std::io::{self, Write};
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, thread};

use anyhow::{Context, Result};
use lastword::Settings;
use lastword::agents::mcp::SERVER;
use lastword::supervisor::Agent;
use serde_json::{Value, json};

use crate::system::in_own_group;

pub const SUBCOMMAND: &str = "scripted-agent";
/// Nothing that it starts outlives a tour that was killed by more than this.
const LIFETIME_S: u32 = 60;
/// With this argument it is the command that `spawn` starts.
const SLEEP: &str = "--only-sleep";
const QUESTION: &str = "Which one?";

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    ignored: Vec<String>,
}

pub fn agent() -> Result<Agent> {
    let this = std::env::current_exe().context("cannot find this program's own file")?;
    Ok(Agent::claude().program(this, &[SUBCOMMAND]))
}

pub fn main() -> Result<()> {
    if std::env::args().any(|argument| argument == SLEEP) {
        thread::sleep(Duration::from_secs(LIFETIME_S.into()));
        return Ok(());
    }
    let Settings { silent_notice, stopped_notice, carry_on_notice, .. } = Settings::default();
    if std::env::args().any(|argument| argument.starts_with("--mcp-config")) {
        let message = json!({"id": 1, "method": "tools/list"});
        let request = json!({"subtype": "mcp_message", "server_name": SERVER, "message": message});
        write(json!({"type": "control_request", "request_id": "tools", "request": request}));
    }
    let mut wrap_up = String::from("I have nothing to add.");
    while let Some(message) = read_until(|frame| frame["type"] == "user") {
        let content = &message["message"]["content"];
        let blocks = content.as_array().map_or(&[][..], Vec::as_slice);
        let words = blocks.iter().find_map(|block| block["text"].as_str());
        let text = content.as_str().or(words).unwrap_or_default();
        let is_wrap_up = text == silent_notice || text == stopped_notice;
        let script = match text {
            _ if is_wrap_up => wrap_up.clone(),
            _ if text == carry_on_notice => {
                fs::read_to_string("carry-on").unwrap_or("Carrying on.".into())
            }
            _ => text.into(),
        };
        write(json!({"type": "system", "subtype": "init", "session_id": "scripted"}));

        for kind in blocks.iter().filter_map(|block| block["source"]["media_type"].as_str()) {
            say(&format!("I see an {kind}."));
        }

        let mut result = json!({
            "type": "result", "subtype": "success", "usage": {"output_tokens": 1}, "session_id": "scripted",
            "is_error": false, "num_turns": 1, "duration_ms": 0, "duration_api_ms": 0,
        });
        let is_news = text.starts_with("News of your workers");
        for step in script.split(|c| c == ';' && !is_news).map(str::trim) {
            match step.split_once(' ').unwrap_or((step, "")) {
                ("wrap-up", answer) => wrap_up = answer.into(),
                ("fail", "") => {
                    (result["is_error"], result["result"]) = (json!(true), json!("It broke."))
                }
                ("overload", "") => {
                    (result["is_error"], result["api_error_status"]) = (json!(true), json!(529))
                }
                ("limit", "") => result["api_error"] = json!("usage_limit_reached"),
                ("limit", seconds) if seconds.parse::<u32>().is_ok() => {
                    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
                    let limit =
                        json!({"status": "rejected", "resetsAt": now + seconds.parse::<u64>()?});
                    write(json!({"type": "rate_limit_event", "rate_limit_info": limit}));
                    result["api_error"] = json!("usage_limit_reached");
                }
                ("ask", request) if ask_to_use(request) => {}
                ("choose", options) if ask("AskUserQuestion", question(options, false)) => {}
                ("pick", options) if ask("AskUserQuestion", question(options, true)) => {}
                (verb @ ("ask" | "choose" | "pick"), _) | (verb @ ("think" | "abort"), "") => {
                    if verb == "think" {
                        read_until(|frame| frame["request"]["subtype"] == "interrupt");
                    }
                    result["terminal_reason"] = json!("aborted_streaming");
                    break;
                }
                (verb, rest) => act(verb, rest).transpose()?.unwrap_or_else(|| say(step)),
            }
        }
        write(result);
    }
    Ok(())
}

/// `None` if there is no such step.
fn act(verb: &str, rest: &str) -> Option<io::Result<()>> {
    match (verb, rest) {
        ("drone", "") => {
            for _ in 0..LIFETIME_S * 10 {
                say("Still at it.");
                thread::sleep(Duration::from_millis(100));
            }
        }
        ("spawn", "") => {
            return Some(std::env::current_exe().and_then(|this| {
                let mut sleeper = Command::new(this);
                sleeper.args([SUBCOMMAND, SLEEP]).stdin(Stdio::null());
                in_own_group(&mut sleeper).spawn().map(|child| say(&child.id().to_string()))
            }));
        }
        ("background", "") => write(json!({
            "type": "system",
            "subtype": "background_tasks_changed",
            "tasks": [{"task_id": "server", "task_type": "local_bash"}],
        })),
        ("muse", words) => show("assistant", json!({"type": "thinking", "thinking": words})),
        ("plan", words) => use_tool("TodoWrite", json!({"todos": [{"content": words}]})),
        ("edit", file) => {
            use_tool("Edit", json!({"file_path": file, "old_string": "red", "new_string": "blue"}));
        }
        ("flood", count) => {
            (0..count.parse::<u64>().ok()?).for_each(|line| say(&format!("{line:<1023}")))
        }
        ("paste", file) => io::stdout().write_all(&fs::read(file).ok()?).ok()?,
        ("count", last) => {
            for number in 1..=last.parse::<u64>().ok()? {
                say(&number.to_string());
                thread::sleep(Duration::from_millis(50));
            }
        }
        ("argument", name) => {
            let value = |word: String| Some(word.strip_prefix(&format!("--{name}="))?.to_owned());
            say(&std::env::args().filter_map(value).next_back().unwrap_or_default());
        }
        ("variable", name) => say(&std::env::var(name).unwrap_or_default()),
        ("report", rest) => {
            let (state, text) = rest.split_once(' ')?;
            call("report", json!({"state": state, "text": text}));
        }
        ("call", rest) => {
            let (tool, arguments) = rest.split_once(' ')?;
            say(&call(tool, serde_json::from_str(&arguments.replace(",,", ";")).ok()?));
        }
        ("await", file) => {
            let missing = (0..LIFETIME_S * 20).take_while(|_| !Path::new(file).exists());
            missing.for_each(|_| thread::sleep(Duration::from_millis(50)));
        }
        ("exit", "") => {
            let _ = writeln!(io::stderr(), "Out of luck.");
            process::exit(1);
        }
        _ => return None,
    }
    Some(Ok(()))
}

fn call(tool: &str, arguments: Value) -> String {
    let params = json!({"name": tool, "arguments": arguments});
    let message = json!({"id": 1, "method": "tools/call", "params": params});
    let reply = &request(
        json!({"subtype": "mcp_message", "server_name": SERVER, "message": message}),
    )["mcp_response"];
    let words = reply["result"]["content"][0]["text"].as_str();
    words.or(reply["error"]["message"].as_str()).unwrap_or_default().into()
}

fn ask_to_use(request: &str) -> bool {
    let (tool, input) = request.split_once(' ').unwrap_or((request, "{}"));
    ask(tool, input.parse().unwrap_or_default())
}

/// Says whether it got an answer, and not an interrupt.
fn ask(tool: &str, input: Value) -> bool {
    let reply = request(json!({
        "subtype": "can_use_tool", "tool_name": tool, "input": input,
        "permission_suggestions": [{"type": "addRules"}],
    }));
    let given = &reply["updatedInput"];
    let changed = (given.is_object() && *given != input).then(|| format!("allow with {given}"));
    let always = reply.get("updatedPermissions").map(|_| "allow always");
    let answer = given["answers"][QUESTION]
        .as_str()
        .or(changed.as_deref())
        .or(always)
        .or(reply["behavior"].as_str());
    answer.inspect(|answer| say(&format!("The answer is {answer}."))).is_some()
}

fn question(options: &str, multiple: bool) -> Value {
    let options: Vec<_> = options.split(' ').map(|label| json!({"label": label})).collect();
    json!({"questions": [{"question": QUESTION, "options": options, "multiSelect": multiple}]})
}

fn request(request: Value) -> Value {
    write(json!({"type": "control_request", "request_id": "scripted", "request": request}));
    let ends_it =
        |it: &Value| it["type"] == "control_response" || it["request"]["subtype"] == "interrupt";
    read_until(ends_it).unwrap_or_default()["response"]["response"].clone()
}

/// Acknowledges each control request on the way. `None` at the end of the input.
fn read_until(wanted: impl Fn(&Value) -> bool) -> Option<Value> {
    let frames = io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
    let acknowledge = |frame: &Value| {
        if frame["type"] == "control_request" {
            let response = json!({"subtype": "success", "request_id": frame["request_id"]});
            write(json!({"type": "control_response", "response": response}));
        }
    };
    frames.inspect(acknowledge).find(wanted)
}

fn say(text: &str) {
    show("assistant", json!({"type": "text", "text": text}));
}

fn use_tool(name: &str, input: Value) {
    let id = format!("call-{:x}", fastrand::u64(..));
    show("assistant", json!({"type": "tool_use", "id": id, "name": name, "input": input}));
    show("user", json!({"type": "tool_result", "tool_use_id": id, "content": "Done."}));
}

fn show(role: &str, block: Value) {
    let message = json!({"role": role, "model": "scripted", "content": [block]});
    write(json!({"type": role, "message": message}));
}

/// Like the real one, it carries on when nobody listens.
fn write(frame: Value) {
    let _ = writeln!(io::stdout(), "{frame}");
}
