//! One run: picks who takes each step, and moves the clock when nobody can.

use std::fmt::Arguments;

use lastword_core::command::{Annotate, CarryOn, Open};
use lastword_core::{Request, SessionId};

use super::agent::{Agent, Holding};
use super::books::{AGENTS, Books, LEADER};
use super::checks;
use super::dice::Dice;
use super::disturbances::Mix;
use super::host::Host;
use super::tally::Tally;
use super::truth::{Millis, Truth};

/// An orchestrator that is a script, and its one worker.
pub const SCRIPT: &str = "script";
pub const SCRIPTS_WORKER: &str = "script/job";
/// A run that takes more steps than this to come to rest never will.
const MAX_STEPS_TO_REST: u32 = 50_000;

pub struct World<'run> {
    pub dice: Dice<'run>,
    pub mix: Mix,
    pub truth: Truth,
    pub books: Books,
    /// Every process that there has been.
    pub agents: Vec<Agent>,
    /// None between a host's death and the next one's relaunch.
    pub host: Option<Host>,
    pub relaunch_at: Millis,
    pub disk_full_until: Millis,
    pub network_down_until: Millis,
    listener: Option<&'run mut dyn FnMut(&str)>,
}

/// Someone who can take a step.
#[derive(Clone)]
pub enum Actor {
    Agent(usize),
    Holder(usize),
    /// The host's thread for this session.
    Pump(SessionId),
    Timer,
    /// The person who answers the prompt at this place.
    Responder(usize),
    Script,
    NextHost,
}

impl<'run> World<'run> {
    pub fn new(input: &'run [u8], listener: Option<&'run mut dyn FnMut(&str)>) -> Self {
        let mut dice = Dice::new(input);
        Self {
            mix: Mix::choose(&mut dice),
            dice,
            truth: Truth::default(),
            books: Books::default(),
            agents: Vec::new(),
            host: Some(Host::default()),
            relaunch_at: 0,
            disk_full_until: 0,
            network_down_until: 0,
            listener,
        }
    }

    pub fn run(mut self) -> Tally {
        self.open_sessions();
        while self.dice.has_input() {
            let has_acted = self.step();
            if self.dice.one_in(if has_acted { 40 } else { 3 }) {
                self.truth.now += 1;
                self.disturb();
            } else if !has_acted {
                let longest = self.dice.weighted(&[(8, 500), (8, 5_000), (1, 3_600_000)]);
                let latest = self.truth.now + longest;
                self.truth.now = self.next_moment().map_or(latest, |next| next.min(latest));
            }
        }
        self.come_to_rest();
        self.books.replay();
        checks::at_rest(&self.books.views(), &self.agents, &mut self.truth);
        self.truth.tally
    }

    pub fn tell_listener(&mut self, what: Arguments) {
        if let Some(listener) = &mut self.listener {
            listener(&format!("{:>8} {what}", self.truth.now));
        }
    }

    fn open_sessions(&mut self) {
        let kinds =
            [None, Some(Holding::Witness), Some(Holding::KeepAlive), Some(Holding::KeepAlive)];
        self.books.holding = self.dice.pick(&kinds);
        let sessions: &[&str] = self.dice.pick(&[
            &[LEADER][..],
            &[LEADER],
            &[LEADER],
            &["chat"],
            &[SCRIPTS_WORKER],
            &[LEADER, "chat", SCRIPTS_WORKER],
        ]);
        for &session in sessions {
            let mut unit: Vec<Request> = match session {
                SCRIPTS_WORKER => vec![
                    Open::new(SCRIPT).script(true).into(),
                    Open::new(session).parent(SCRIPT).into(),
                ],
                _ => vec![Open::new(session).into()],
            };
            unit.push(Annotate::new(session, self.dice.pick(&AGENTS)).into());
            if self.dice.one_in(2) {
                unit.push(CarryOn::new(session).retries(2_u64).after_limit(true).into());
            }
            self.store(&unit).unwrap();
        }
    }

    fn come_to_rest(&mut self) {
        self.tell_listener(format_args!("the disturbances are over"));
        for _ in 0..MAX_STEPS_TO_REST {
            if !self.step() {
                let Some(next) = self.next_moment() else { return self.check_drivers_at_rest() };
                self.truth.now = next;
            }
        }
        panic!("the run does not come to rest");
    }

    /// Says whether anyone had something to do.
    fn step(&mut self) -> bool {
        let due = self.schedule().into_iter().filter(|(at, _)| *at <= self.truth.now);
        let due: Vec<_> = due.map(|(_, actor)| actor).collect();
        if due.is_empty() {
            return false;
        }
        self.truth.now += 1;
        match self.dice.pick(&due) {
            Actor::Agent(agent) => self.agents[agent].act(&mut self.dice, &mut self.truth),
            Actor::Holder(agent) => {
                self.agents[agent].end_without_host(&mut self.dice, &mut self.truth)
            }
            Actor::Pump(session) => self.pump(&session),
            Actor::Timer => self.tick(),
            Actor::Responder(prompt) => self.respond(prompt),
            Actor::Script => self.read_digest_as_script(),
            Actor::NextHost => self.relaunch(),
        }
        true
    }

    fn next_moment(&self) -> Option<Millis> {
        self.schedule().into_iter().map(|(at, _)| at).min()
    }

    /// When each actor next has something to do.
    fn schedule(&self) -> Vec<(Millis, Actor)> {
        let mut schedule = Vec::new();
        for (index, agent) in self.agents.iter().enumerate() {
            schedule.extend(agent.acts_at().map(|at| (at, Actor::Agent(index))));
            schedule.extend(agent.holder_acts_at().map(|at| (at, Actor::Holder(index))));
        }
        schedule.extend(self.hosts_schedule());
        schedule
    }
}
