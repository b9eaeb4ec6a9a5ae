//! A host for the session `c`, which does at once whatever its driver asks.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use lastword_agents::driver::{
    Activity, Completion, Context, Driver, EndCause, Exit, Input, Now, Output, Plan, Seat,
    StoreFailure, Stored,
};
use lastword_agents::{Claude, Launch};
use lastword_core::command::{ConfigureAgent, Open, SendMessage};
use lastword_core::{
    By, EffectId, Found, Labels, Request, Session, Settings, State, Timestamp, View, decide,
};
use serde_json::{Value, json};

pub const SECOND: Duration = Duration::from_secs(1);

pub struct Rig {
    pub driver: Driver<()>,
    pub books: Books,
    pub uptime: Duration,
    /// What the driver's commands get in place of being stored.
    pub failure: Option<StoreFailure>,
    /// What its probes find.
    pub found: Found,
    pub spawn_error: Option<String>,

    pub submits: usize,
    pub launches: Vec<Launch>,
    pub written: Vec<Value>,
    pub tool_replies: Vec<Value>,
    pub told: Vec<Activity>,
    /// Each probe's `end_first`.
    pub probes: Vec<bool>,
    pub ends: usize,
    effects: BTreeSet<EffectId>,
}

pub struct Books {
    state: State,
    settings: Settings,
    pub plan: Result<Plan<()>, String>,
    pub seat: Option<Seat>,
    numbers_drawn: Cell<u128>,
}

impl Rig {
    pub fn new() -> Self {
        Self::opening([Open::new("c")])
    }

    pub fn opening(sessions: impl IntoIterator<Item = Open>) -> Self {
        let plan = Plan {
            program: (),
            config: ConfigureAgent::new("c", "claude", "claude").folder("/project"),
            process: "planned".into(),
            start_timeout: 30 * SECOND,
            is_remote: false,
            is_held: false,
            needs_tool_relay: false,
        };
        let books = Books {
            state: State::default(),
            settings: Settings::default(),
            plan: Ok(plan),
            seat: None,
            numbers_drawn: Cell::new(0),
        };
        let mut rig = Self {
            driver: Driver::new("c".into()),
            books,
            uptime: Duration::ZERO,
            failure: None,
            found: Found::Absent,
            spawn_error: None,
            submits: 0,
            launches: Vec::new(),
            written: Vec::new(),
            tool_replies: Vec::new(),
            told: Vec::new(),
            probes: Vec::new(),
            ends: 0,
            effects: BTreeSet::new(),
        };
        for open in sessions {
            rig.run(open);
        }
        rig
    }

    pub fn plan(&mut self) -> &mut Plan<()> {
        self.books.plan.as_mut().unwrap()
    }

    pub fn remote(mut self) -> Self {
        self.plan().is_remote = true;
        self
    }

    /// An agent has been spawned for the message `m1`, and has not answered yet.
    pub fn starting(mut self) -> Self {
        self.send("m1");
        self
    }

    /// The message `m1` has opened a turn.
    pub fn working(self) -> Self {
        let mut rig = self.starting();
        rig.answer_greeting();
        rig.start_turn();
        rig
    }

    pub fn send(&mut self, id: &str) {
        self.run(SendMessage::new("c", id, By::Person).text(id));
    }

    pub fn answer_greeting(&mut self) {
        let response = json!({"subtype": "success", "request_id": "lastword-1"});
        self.hear(json!({"type": "control_response", "response": response}));
    }

    pub fn start_turn(&mut self) {
        self.hear(json!({"type": "system", "subtype": "init", "session_id": "talk"}));
    }

    pub fn complete_turn(&mut self) {
        self.hear(json!({"type": "result", "subtype": "success"}));
    }

    pub fn cancel_turn(&mut self) {
        self.hear(json!({"type": "result", "terminal_reason": "aborted_streaming"}));
    }

    pub fn hear(&mut self, frame: Value) {
        self.give(Input::Line { line: frame.to_string(), at: self.clock() });
    }

    pub fn begin_ending(&mut self, cause: EndCause) {
        self.give(Input::Ending { cause, at: self.clock() });
    }

    pub fn finish_ending(&mut self, last_errors: &str) {
        self.give(Input::Gone(Exit {
            status: "status 1".into(),
            last_errors: last_errors.into(),
            was_killed: false,
        }));
    }

    pub fn end(&mut self, cause: EndCause, last_errors: &str) {
        self.begin_ending(cause);
        self.finish_ending(last_errors);
    }

    pub fn give(&mut self, input: Input) {
        self.driver.handle(input);
        self.pump();
    }

    pub fn wait(&mut self, span: Duration) {
        self.uptime += span;
        self.pump();
    }

    /// Stores someone else's command, and passes on its effects.
    pub fn run(&mut self, command: impl Into<Request>) {
        self.store(&[command.into()]).unwrap();
        self.pump();
    }

    pub fn store(&mut self, unit: &[Request]) -> Stored {
        let decision = decide(&self.books.state, &self.books.settings, self.clock(), unit);
        Ok(decision.map_err(StoreFailure::Refused)?.apply(&mut self.books.state))
    }

    pub fn view(&self) -> View {
        self.books.view("c").unwrap()
    }

    /// The texts of the messages that agents have got.
    pub fn messages(&self) -> Vec<&str> {
        self.written.iter().filter_map(|frame| frame["message"]["content"].as_str()).collect()
    }

    pub fn troubles(&self) -> Vec<&str> {
        let troubles = self.told.iter().filter_map(|activity| match activity {
            Activity::Trouble(words) => Some(words.as_str()),
            _ => None,
        });
        troubles.collect()
    }

    /// The latest send, as "state: detail".
    pub fn last_send(&self) -> String {
        let send = self.view().sends.pop().unwrap();
        format!("{}: {}", send.state, send.detail.as_deref().unwrap_or_default())
    }

    pub fn poll(&mut self) -> Option<Output<()>> {
        self.driver.poll(Now { clock: self.clock(), uptime: self.uptime }, &self.books)
    }

    /// Gives the driver the effects that it has not had. Says whether there were any.
    pub fn pass_on_effects(&mut self) -> bool {
        let effects = self.books.session("c").map(|session| session.effects());
        let mut effects = effects.unwrap_or_default();
        effects.retain(|effect| self.effects.insert(effect.id));
        let has_some = !effects.is_empty();
        for effect in effects {
            self.driver.handle(Input::Effect(effect));
        }
        has_some
    }

    pub fn pump(&mut self) {
        for _ in 0..1000 {
            if let Some(output) = self.poll() {
                self.carry_out(output);
            } else if !self.pass_on_effects() {
                return;
            }
        }
        panic!("the driver does not come to rest");
    }

    pub fn carry_out(&mut self, output: Output<()>) {
        let completion = match output {
            Output::Submit(unit) => {
                self.submits += 1;
                Completion::Stored(self.failure.clone().map_or_else(|| self.store(&unit), Err))
            }
            Output::Spawn { launch, .. } => {
                self.launches.push(launch.clone());
                Completion::Spawned(match self.spawn_error.clone() {
                    Some(problem) => Err(problem),
                    None => Ok((Box::new(Claude::new(launch)), "spawned".into())),
                })
            }
            Output::Probe { end_first, .. } => {
                self.probes.push(end_first);
                Completion::Probed(self.found)
            }
            Output::Write(line) => return self.written.push(line.parse().unwrap()),
            Output::ReplyToTool { line, .. } => {
                return self.tool_replies.extend(line.map(|line| line.parse().unwrap()));
            }
            Output::End | Output::EndAtRest => return self.ends += 1,
            Output::Tell(activity) => return self.told.push(activity),
        };
        self.driver.handle(Input::Completed(completion));
    }

    fn clock(&self) -> Timestamp {
        Timestamp::from(0) + self.uptime
    }
}

pub fn disk_full() -> Option<StoreFailure> {
    Some(StoreFailure::Transient("the disk is full".into()))
}

impl Context<()> for Books {
    fn session(&self, id: &str) -> Option<Arc<Session>> {
        self.state.session(id).cloned()
    }

    fn labels(&self) -> &Labels {
        &self.settings.labels
    }

    fn workers(&self, orchestrator: &str) -> Vec<View> {
        let prefix = format!("{orchestrator}/");
        let below = self.state.sessions().filter(|session| session.id().starts_with(&prefix));
        below.map(|session| session.view(self.labels())).collect()
    }

    fn plan(&self, _view: &View) -> Result<Plan<()>, String> {
        self.plan.clone()
    }

    fn seat(&self, _view: &View) -> Option<Seat> {
        self.seat.clone()
    }

    fn random(&self) -> u128 {
        self.numbers_drawn.replace(self.numbers_drawn.get() + 1)
    }
}
