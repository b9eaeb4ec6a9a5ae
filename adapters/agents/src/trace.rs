//! Plays a recording of a host's traffic with an agent through the translator and the rules.

mod conversations;

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use lastword_core::command::{AgentStarted, Open};
use lastword_core::view::{SendView, TurnView};
use lastword_core::{
    Labels, Request, SendId, Session, Settings, State, Timestamp, TurnId, View, decide, evolve,
};
use serde_json::Value;

use crate::driver::{
    Completion, Context, Driver, Exit, Input, Now, Output, Plan, Seat, StoreFailure, Stored,
};
use crate::{Acp, Claude, Codex, Launch, Translator};
use conversations::Conversations;

const SESSION: &str = "trace";

/// A recording, read a line at a time.
///
/// A line is `{"t_ms": 5, "dir": "in", "frame": {…}}`, with `"out"` for the agent's side and
/// `"raw": "…"` for what was not JSON, or `{"t_ms": 9, "exit": {…}}`. The frames after an exit are
/// those of a new process. A recording is refused if two conversations in it work at once.
pub struct Trace {
    make_translator: Box<dyn Fn(Launch) -> Box<dyn Translator> + Send>,
    driver: Driver<()>,
    books: Books,
    conversations: Conversations,
    agent: u64,
    lines: u64,
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut trace = f.debug_struct("Trace");
        trace.field("driver", &self.driver).field("lines", &self.lines);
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
            driver: Driver::new(SESSION.into()),
            books: Books::default(),
            conversations: Conversations::default(),
            agent: 0,
            lines: 0,
        };
        let _ = trace.books.store(&[Open::new(SESSION).into()]);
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
        let mut view = self.books.view(SESSION)?;
        (view.turns, view.sends) = (self.books.turns.rows.clone(), self.books.sends.rows.clone());
        Some(view)
    }

    fn entry(&mut self, line: &str) -> Result<(), String> {
        let mut entry = crate::parse_line(line)
            .map_err(|error| format!("is not JSON (see column {})", error.column()))?;
        let at = (entry["t_ms"].as_f64().ok_or("has no number in `t_ms`")? as u64).into();
        self.books.now = at;

        self.follow_conversations(&entry)?;
        let input = match entry["dir"].as_str() {
            Some("in" | "out") if entry.get("frame").or(entry.get("raw")).is_none() => {
                return Err("needs `frame` or `raw`".into());
            }
            Some("in") => Input::Overheard(entry["frame"].take()),
            Some("out") => Input::Line { line: entry["frame"].to_string(), at },
            None if entry.get("exit").is_some() => Input::Gone(Exit::default()),
            _ => return Err("needs `exit`, or `dir` as \"in\" or \"out\"".into()),
        };
        if self.driver.is_idle() && !matches!(input, Input::Gone(_)) {
            self.begin_process();
        }
        self.driver.handle(input);
        let now = Now { clock: at, ..Now::default() };
        while let Some(output) = self.driver.poll(now, &self.books) {
            // All else is for an agent that runs, and this one has run already.
            if let Output::Submit(unit) = output {
                let stored = self.books.store(&unit);
                self.driver.handle(Input::Completed(Completion::Stored(stored)));
            }
        }
        self.driver.why_unusable().map_or(Ok(()), |why| Err(format!("shows that {why}")))
    }

    fn follow_conversations(&mut self, entry: &Value) -> Result<(), String> {
        match entry["dir"].as_str() {
            Some("in") => {
                let is_working = || self.books.view(SESSION).is_some_and(|view| view.working);
                if self.conversations.switches(&entry["frame"]) && is_working() {
                    return Err("is for a second conversation while the first is working; \
                        trace each conversation by itself"
                        .into());
                }
            }
            Some(_) => self.conversations.heard(&entry["frame"]),
            None => self.conversations = Conversations::default(),
        }
        Ok(())
    }

    fn begin_process(&mut self) {
        self.agent += 1;
        let _ = self.books.store(&[AgentStarted::new(SESSION, self.agent).into()]);
        let launch = Launch::new(SESSION, self.agent, 0);
        self.driver.observe(&launch, (self.make_translator)(launch.clone()));
    }
}

/// The rules, with no store around them.
#[derive(Default)]
struct Books {
    state: State,
    settings: Settings,
    now: Timestamp,
    /// A session keeps only a window of these.
    turns: Kept<TurnId, TurnView>,
    sends: Kept<SendId, SendView>,
}

impl Books {
    /// A refusal is no fault of the recording: its host need not have kept to the rules.
    fn store(&mut self, unit: &[Request]) -> Stored {
        let decision = decide(&self.state, &self.settings, self.now, unit);
        let decision = decision.map_err(StoreFailure::Refused)?;
        for event in &decision.events {
            evolve(&mut self.state, event);
            let Some(view) = self.view(SESSION) else { continue };
            view.turns.into_iter().for_each(|turn| self.turns.keep(turn.turn.clone(), turn));
            view.sends.into_iter().for_each(|send| self.sends.keep(send.send.clone(), send));
        }
        Ok(decision.answers)
    }
}

/// A recorded agent is only observed: none is started, and it has no team.
impl Context<()> for Books {
    fn session(&self, id: &str) -> Option<Arc<Session>> {
        self.state.session(id).cloned()
    }

    fn labels(&self) -> &Labels {
        &self.settings.labels
    }

    fn workers(&self, _orchestrator: &str) -> Vec<View> {
        Vec::new()
    }

    fn plan(&self, _view: &View) -> Result<Plan<()>, String> {
        Err("a recording starts no agent".into())
    }

    fn seat(&self, _view: &View) -> Option<Seat> {
        None
    }

    fn random(&self) -> u128 {
        0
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
