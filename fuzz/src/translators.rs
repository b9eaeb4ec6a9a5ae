//! Any lines from an agent, and any recording of them.

mod acp;
mod claude;
mod codex;
mod pick;

use arbitrary::{Result, Unstructured};
use lastword_agents::{
    Acp, Claude, Codex, Launch, Response, Step, ToolRequest, Trace, Translator, mcp,
};
use lastword_core::{Command, Outcome, Timestamp, TurnId, WaitId};
use lastword_store::simulation::later;
use serde_json::{Value, json};

/// A type or a method that no protocol has.
const UNKNOWN: &str = "from_a_later_version";

/// Makes a frame, given the ids that the host has written so far.
type Frames = fn(&mut Unstructured, &[String]) -> Result<Value>;

/// Plays the input to one of the translators and to a trace. Returns which of the three it was, and
/// how many turns it ended.
pub fn translators(u: &mut Unstructured) -> Result<(usize, u64)> {
    let mut launch = Launch::new("chat", 1, u.arbitrary()?);
    launch.conversation = u.arbitrary::<bool>()?.then(|| "a".into());
    launch.tools = u.arbitrary::<bool>()?.then(Default::default);
    let which = u.choose_index(3)?;
    let ended = match which {
        0 => play(
            u,
            &mut Claude::new(launch),
            Trace::claude(),
            claude::from_agent,
            claude::from_host,
        ),
        1 => play(u, &mut Codex::new(launch), Trace::codex(), codex::from_agent, codex::from_host),
        _ => play(u, &mut Acp::new(launch), Trace::acp(), acp::from_agent, acp::from_host),
    };
    Ok((which, ended?))
}

fn play(
    u: &mut Unstructured,
    translator: &mut dyn Translator,
    mut trace: Trace,
    from_agent: Frames,
    from_host: Frames,
) -> Result<u64> {
    let (mut host, mut now, mut lines) = (Host::default(), Timestamp::default(), 0);
    host.take(translator.begin());
    while !u.is_empty() {
        now = later(u, now)?;
        let (steps, recorded) = match u.int_in_range(0..=15)? {
            0..=9 => {
                let frame = from_agent(u, &host.ids)?;
                let steps = hear(translator, &frame.to_string(), now);
                (steps, json!({"t_ms": now, "dir": "out", "frame": frame}).to_string())
            }
            10 => {
                let length = u.int_in_range(0..=127)?;
                let line = String::from_utf8_lossy(u.bytes(length.min(u.len()))?);
                (hear(translator, &line, now), line.into())
            }
            11..=12 => {
                let frame = from_host(u, &host.ids)?;
                host.note_ids(&frame);
                let recorded = json!({"t_ms": now, "dir": "in", "frame": frame});
                (translator.overheard(&frame), recorded.to_string())
            }
            _ if u.ratio(31, 32)? => (host.act(u, translator)?, String::new()),
            _ => (Vec::new(), json!({"t_ms": now, "exit": {}}).to_string()),
        };
        for call in host.take(steps) {
            let reply = mcp::serve(&call.message, &[mcp::report_tool()], |_, arguments| {
                mcp::report("chat", arguments).map(|_| "Stored.".into())
            });
            host.take(translator.tools_replied(call, reply));
        }
        lines += 1;
        if let Err(error) = trace.line(&recorded) {
            assert_eq!(error.line, lines, "{error}");
        }
    }

    let turns = trace.view().unwrap().turns;
    let mut earlier = turns.iter().rev().skip(1);
    assert!(earlier.all(|it| it.outcome != Outcome::Running), "two turns run: {turns:?}");
    Ok(host.ended)
}

fn hear(translator: &mut dyn Translator, line: &str, now: Timestamp) -> Vec<Step> {
    let steps = translator.heard(line, now);
    let frame = serde_json::from_str(line).ok();
    // A damaged frame gets a notice, and what can be read of it counts.
    let is_damaged = frame.is_none() && line.contains('{');
    if !is_damaged && is_unknown(&frame.unwrap_or_default()) {
        // A line can hold several values, and each is a sign of life.
        let is_harmless = steps.iter().all(|it| matches!(it, Step::Submit(Command::Heartbeat(_))));
        assert!(is_harmless, "the unknown line {line} gives {steps:?}");
    }
    steps
}

fn is_unknown(frame: &Value) -> bool {
    // Claude's translator takes these two subtypes for a turn's work, whatever the type.
    let shows_work = frame["subtype"] == "status" || frame["subtype"] == "api_retry";
    // An unknown request is owed a refusal.
    let is_notification = frame["method"] == UNKNOWN && frame["id"].is_null();
    !frame.is_object() || is_notification || frame["type"] == UNKNOWN && !shows_work
}

/// Follows a translator's steps.
#[derive(Default)]
struct Host {
    started: Vec<TurnId>,
    running: Option<TurnId>,
    ended: u64,
    prompts: Vec<WaitId>,
    /// The uuids and request ids that the agent has been sent, for its frames to refer to.
    ids: Vec<String>,
}

impl Host {
    /// Returns the tool calls that await a reply.
    fn take(&mut self, steps: Vec<Step>) -> Vec<ToolRequest> {
        let mut calls = Vec::new();
        for step in steps {
            match step {
                Step::Submit(Command::TurnStart(it)) => {
                    assert!(!self.started.contains(&it.turn), "{it:?} repeats an id");
                    self.started.push(it.turn.clone());
                    self.running = Some(it.turn);
                }
                Step::Submit(Command::TurnEnd(it)) => {
                    assert_eq!(self.running.take(), Some(it.turn), "only a started turn ends");
                    self.ended += 1;
                }
                Step::Write(line) => {
                    assert!(!line.contains('\n'), "{line:?} is more than one line");
                    self.note_ids(&serde_json::from_str(&line).unwrap());
                }
                Step::Prompt(prompt) => self.prompts.push(prompt.id),
                Step::Tools(call) => calls.push(call),
                _ => {}
            }
        }
        calls
    }

    fn note_ids(&mut self, frame: &Value) {
        let ids = ["uuid", "request_id", "id"].into_iter().filter_map(|name| frame[name].as_str());
        self.ids.extend(ids.map(String::from));
    }

    fn act(&mut self, u: &mut Unstructured, translator: &mut dyn Translator) -> Result<Vec<Step>> {
        Ok(match u.int_in_range(0..=7)? {
            0..=2 => translator.deliver(u.arbitrary()?, u.choose(&["go", "two\nlines", ""])?),
            3 => translator.interrupt(self.running.clone()),
            4..=5 => {
                let answers = Response::Answers(vec!["yes".into(); u.int_in_range(0..=2)?]);
                let responses = [Response::Allow, Response::Deny("no".into()), answers];
                let prompt = self.prompts.pop().unwrap_or_else(|| "none".into());
                translator.respond(&prompt, u.choose(&responses)?.clone())
            }
            6 => translator.end_background_work(),
            _ => {
                translator.allow_background_work();
                Vec::new()
            }
        })
    }
}
