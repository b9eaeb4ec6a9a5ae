//! Plays a recording of a host's traffic with an agent through the translator and the rules.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;

use lastword_core::command::{AgentStarted, Evidence, HandOver, Open, SendAnswer, WaitEnd};
use lastword_core::view::{SendView, TurnView};
use lastword_core::*;

use crate::{Acp, Claude, Codex, Launch, Step, Translator};

const SESSION: &str = "trace";

/// A recording, read a line at a time.
///
/// A line is `{"t_ms": 5, "dir": "in", "frame": {…}}`, with `"out"` for the agent's side and
/// `"raw": "…"` for what was not JSON, or `{"t_ms": 9, "exit": {…}}`. The frames after an exit are
/// those of a new process.
pub struct Trace {
    make_translator: Box<dyn Fn(Launch) -> Box<dyn Translator> + Send>,
    /// The live process's.
    translator: Option<Box<dyn Translator>>,
    agent: u64,
    state: State,
    settings: Settings,
    now: Timestamp,
    lines: u64,
    /// A session keeps only a window of these.
    turns: Kept<TurnId, TurnView>,
    sends: Kept<SendId, SendView>,
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut trace = f.debug_struct("Trace");
        trace.field("translator", &self.translator).field("lines", &self.lines);
        trace.finish_non_exhaustive()
    }
}

/// A line that is not part of a recording.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} {problem}")]
#[non_exhaustive]
pub struct TraceError {
    /// Its number, from 1.
    pub line: u64,
    /// What is wrong with it.
    pub problem: String,
}

impl Trace {
    /// For a recording of Claude Code.
    pub fn claude() -> Self {
        Self::new(Claude::new)
    }

    /// For a recording of `codex app-server`.
    pub fn codex() -> Self {
        Self::new(Codex::new)
    }

    /// For a recording of the Agent Client Protocol.
    pub fn acp() -> Self {
        Self::new(Acp::new)
    }

    /// For a recording of any agent. Each process in it gets a translator of its own.
    pub fn new<T: Translator + 'static>(translator: impl Fn(Launch) -> T + Send + 'static) -> Self {
        let mut trace = Self {
            make_translator: Box::new(move |launch| Box::new(translator(launch))),
            translator: None,
            agent: 0,
            state: State::default(),
            settings: Settings::default(),
            now: Timestamp::default(),
            lines: 0,
            turns: Kept::default(),
            sends: Kept::default(),
        };
        trace.apply(Open::new(SESSION));
        trace
    }

    /// Takes the next line. Blank lines and a byte-order mark are passed over.
    pub fn line(&mut self, line: &str) -> Result<(), TraceError> {
        self.lines += 1;
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            return Ok(());
        }
        self.entry(line).map_err(|problem| TraceError { line: self.lines, problem })
    }

    /// The session after the lines so far, with all of its turns and sends.
    pub fn view(&self) -> Option<View> {
        let mut view = self.state.session(SESSION)?.view(&self.settings.labels);
        (view.turns, view.sends) = (self.turns.rows.clone(), self.sends.rows.clone());
        Some(view)
    }

    fn entry(&mut self, line: &str) -> Result<(), String> {
        let entry = crate::parse_line(line)
            .map_err(|error| format!("is not JSON (see column {})", error.column()))?;
        let millis = entry["t_ms"].as_f64().ok_or("has no number in `t_ms`")?;
        let now = (millis as u64).into();
        self.now = now;

        let steps = match entry["dir"].as_str() {
            Some("in" | "out") if entry.get("frame").or(entry.get("raw")).is_none() => {
                return Err("needs `frame` or `raw`".into());
            }
            Some("in") => self.translator().overheard(&entry["frame"]),
            Some("out") => self.translator().heard_frame(&entry["frame"], now),
            None if entry.get("exit").is_some() => {
                self.translator = None;
                vec![
                    Step::Submit(Evidence::new(SESSION, self.agent, Found::Exited).into()),
                    Step::Submit(WaitEnd::new(SESSION, Claude::TIMER_WAIT).into()),
                ]
            }
            _ => return Err("needs `exit`, or `dir` as \"in\" or \"out\"".into()),
        };
        for step in steps {
            match step {
                Step::Submit(command) => {
                    if matches!(command, Command::Stop(_) | Command::Evidence(_)) {
                        self.hand_over_by_force();
                    }
                    self.apply(command);
                }
                Step::Unusable(why) => return Err(format!("shows that {why}")),
                _ => {}
            }
        }
        self.hand_over_late();
        Ok(())
    }

    fn translator(&mut self) -> &mut Box<dyn Translator> {
        if self.translator.is_none() {
            self.agent += 1;
            self.apply(AgentStarted::new(SESSION, self.agent));
        }
        let launch = || Launch::new(SESSION, self.agent, 0);
        self.translator.get_or_insert_with(|| (self.make_translator)(launch()))
    }

    /// A stop or an exit treats a pending message as one that the agent never got, but every
    /// recorded message was written. Only the agent's answer gets past a refused `hand_over`.
    fn hand_over_by_force(&mut self) {
        let view = self.state.session(SESSION).map(|it| it.view(&self.settings.labels));
        let sends = view.into_iter().flat_map(|view| view.sends);
        for it in sends.filter(|send| send.state == SendState::Pending) {
            self.apply(SendAnswer::new(SESSION, self.agent, it.send, Receipt::Accepted));
        }
    }

    /// The recorded host asked nobody, and may have written a message while a stop was under way.
    fn hand_over_late(&mut self) {
        for effect in self.state.session(SESSION).map(|it| it.effects()).unwrap_or_default() {
            if let Action::Deliver { send, .. } = effect.action {
                self.apply(HandOver::new(SESSION, send));
            }
        }
    }

    /// A refusal is no fault of the recording: the host need not have kept to the rules.
    fn apply(&mut self, request: impl Into<Request>) {
        let decision = decide(&self.state, &self.settings, self.now, &[request.into()]);
        for event in decision.map(|decision| decision.events).unwrap_or_default() {
            evolve(&mut self.state, &event);
            let Some(session) = self.state.session(SESSION) else { continue };
            let view = session.view(&self.settings.labels);
            view.turns.into_iter().for_each(|turn| self.turns.keep(turn.turn.clone(), turn));
            view.sends.into_iter().for_each(|send| self.sends.keep(send.send.clone(), send));
        }
    }
}

/// The latest form of each row, in the order of their first appearance.
#[derive(Debug)]
struct Kept<Id, Row> {
    rows: Vec<Row>,
    places: HashMap<Id, usize>,
}

impl<Id, Row> Default for Kept<Id, Row> {
    fn default() -> Self {
        Self { rows: Vec::new(), places: HashMap::new() }
    }
}

impl<Id: Eq + Hash, Row> Kept<Id, Row> {
    fn keep(&mut self, id: Id, row: Row) {
        let place = *self.places.entry(id).or_insert(self.rows.len());
        match self.rows.get_mut(place) {
            Some(kept) => *kept = row,
            None => self.rows.push(row),
        }
    }
}
