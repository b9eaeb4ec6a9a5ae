//! Any lines from an agent, and any recording of them.

mod frames;

use arbitrary::{Result, Unstructured};
use lastword_agents::{Claude, Response, Step, Trace};
use lastword_core::{Command, Outcome, Timestamp, TurnId, WaitId};
use lastword_store::simulation::later;
use serde_json::{Value, json};

/// Plays the input to a translator and to a trace. Returns how many turns the translator ended.
pub fn translators(u: &mut Unstructured) -> Result<u64> {
    let (mut claude, mut trace) = (Claude::new("chat", 1, u.arbitrary()?), Trace::claude());
    let (mut host, mut now, mut lines) = (Host::default(), Timestamp::default(), 0);
    host.take(claude.begin());
    while !u.is_empty() {
        now = later(u, now)?;
        let (steps, recorded) = match u.int_in_range(0..=15)? {
            0..=9 => {
                let frame = frames::from_agent(u, &host.ids)?;
                let steps = hear(&mut claude, &frame.to_string(), now);
                (steps, json!({"t_ms": now, "dir": "out", "frame": frame}).to_string())
            }
            10 => {
                let length = u.int_in_range(0..=127)?;
                let line = String::from_utf8_lossy(u.bytes(length.min(u.len()))?);
                (hear(&mut claude, &line, now), line.into())
            }
            11..=12 => {
                let frame = frames::from_host(u, &host.ids)?;
                host.note_ids(&frame);
                let recorded = json!({"t_ms": now, "dir": "in", "frame": frame});
                (claude.overheard(&frame), recorded.to_string())
            }
            _ if u.ratio(31, 32)? => (host.act(u, &mut claude)?, String::new()),
            _ => (Vec::new(), json!({"t_ms": now, "exit": {}}).to_string()),
        };
        for call in host.take(steps) {
            host.take(claude.reported(call, u.arbitrary()?));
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

fn hear(claude: &mut Claude, line: &str, now: Timestamp) -> Vec<Step> {
    let steps = claude.heard(line, now);
    if !frames::is_known(&serde_json::from_str(line).unwrap_or_default()) {
        let is_harmless = matches!(steps[..], [] | [Step::Submit(Command::Heartbeat(_))]);
        assert!(is_harmless, "the unknown line {line} gives {steps:?}");
    }
    steps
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
    /// Returns the reports that await a result.
    fn take(&mut self, steps: Vec<Step>) -> Vec<lastword_agents::ReportCall> {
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
                Step::Report(call) => calls.push(call),
                _ => {}
            }
        }
        calls
    }

    fn note_ids(&mut self, frame: &Value) {
        let ids = ["uuid", "request_id"].into_iter().filter_map(|name| frame[name].as_str());
        self.ids.extend(ids.map(String::from));
    }

    fn act(&mut self, u: &mut Unstructured, claude: &mut Claude) -> Result<Vec<Step>> {
        Ok(match u.int_in_range(0..=7)? {
            0..=2 => claude.deliver(u.arbitrary()?, u.choose(&["go", "two\nlines", ""])?),
            3 => claude.interrupt(self.running.clone()),
            4..=5 => {
                let answers = Response::Answers(vec!["yes".into(); u.int_in_range(0..=2)?]);
                let responses = [Response::Allow, Response::Deny("no".into()), answers];
                let prompt = self.prompts.pop().unwrap_or_else(|| "none".into());
                claude.respond(&prompt, u.choose(&responses)?.clone())
            }
            6 => claude.end_background_work(),
            _ => {
                claude.allow_background_work();
                Vec::new()
            }
        })
    }
}
