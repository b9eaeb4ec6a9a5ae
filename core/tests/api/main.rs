//! What the scenarios' notation cannot say.
#![allow(clippy::unwrap_used, reason = "a test's helpers")]

mod briefings;
mod effect_ids;
mod erasure;
mod history;
mod limits;
mod lost_events;
mod settings;
mod times;
mod types;
mod units;

use lastword_core::command::*;
use lastword_core::*;

/// A state, with the events that made it.
#[derive(Default)]
struct Books {
    state: State,
    settings: Settings,
    log: Vec<Event>,
    now: u64,
}

impl Books {
    /// Session `c`, with agent 1.
    fn chat() -> Self {
        let mut books = Self::default();
        books.run(Open::new("c"));
        books.run(AgentStarted::new("c", 1));
        books
    }

    /// Session `o`, and its worker `w` with agent 1 in turn `t1`.
    fn worker(settings: Settings) -> Self {
        let mut books = Self { settings, ..Self::default() };
        books.run(Open::new("o"));
        books.run(Open::new("w").parent("o"));
        books.run(AgentStarted::new("w", 1));
        books.run(TurnStart::new("w", 1, "t1"));
        books
    }

    fn unit(&mut self, requests: &[Request]) -> Result<Vec<Answer>, Refusal> {
        let decision = decide(&self.state, &self.settings, self.now.into(), requests)?;
        self.log.extend(decision.events.clone());
        Ok(decision.apply(&mut self.state))
    }

    #[track_caller]
    fn run(&mut self, request: impl Into<Request>) -> Answer {
        self.unit(&[request.into()]).unwrap()[0]
    }

    /// Runs the request, and gives the reason if it is refused.
    fn refusal(&mut self, request: impl Into<Request>) -> Option<Reason> {
        self.unit(&[request.into()]).err().map(|refusal| refusal.reason)
    }

    fn view(&self, session: &str) -> View {
        self.state.session(session).unwrap().view(&self.settings.labels)
    }

    fn deadline(&self) -> Option<u64> {
        self.state.next_deadline().map(Timestamp::get)
    }

    fn replayed(&self) -> State {
        let mut state = State::default();
        let stored = serde_json::to_string(&self.log).unwrap();
        let events: Vec<Event> = serde_json::from_str(&stored).unwrap();
        events.iter().for_each(|event| evolve(&mut state, event));
        state
    }
}
