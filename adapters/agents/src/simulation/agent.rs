//! A scripted agent's process: its start, its link to the host, and its death.

mod hearing;
mod holder;
mod working;

use std::collections::VecDeque;

use lastword_core::{AgentNumber, SessionId};
use serde_json::Value;

use super::books::Program;
use super::dice::Dice;
use super::tally::Situation;
use super::truth::{Ending, Millis, Truth};
use super::wire::{Envelope, Outgoing, Protocol};
use crate::Launch;
use crate::driver::{EndCause, Exit, Input};
use holder::Holder;
pub use holder::Holding;

/// How long a signalled process lives before it is killed.
const KILL_AFTER: Millis = 2_000;

pub struct Agent {
    pub session: SessionId,
    pub program: Program,
    died_at: Option<Millis>,
    number: AgentNumber,
    spawned_at: Millis,
    start_up: StartUp,
    /// What the host has yet to read, each with the turn whose end it proves.
    pub output: VecDeque<(Input, Option<usize>)>,
    link: Link,
    pub holder: Option<Holder>,
    /// It does nothing before this.
    thinks_until: Millis,
    killed_at: Option<Millis>,

    has_had_message: bool,
    /// The messages that no turn has taken, each with its place in the session's history.
    waiting: Vec<(Envelope, usize)>,
    turns_started: u64,
    turn: Option<Turn>,
    shell_ends_at: Option<Millis>,
    /// A shell has ended, and Claude Code opens a turn to tell the model.
    has_shell_result: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum StartUp {
    Normal,
    Hangs,
    Exits,
    LacksConversation,
}

#[derive(PartialEq)]
enum Link {
    Open,
    Ending,
    Closed,
}

struct Turn {
    /// Its place among all real turns.
    index: usize,
    opening: Vec<Envelope>,
    awaits: Option<Awaited>,
    is_cancelled: bool,
    has_reported: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    Response(u64),
    ToolReply(u64),
}

impl Agent {
    pub fn spawn(program: Program, launch: &Launch, dice: &mut Dice, truth: &mut Truth) -> Self {
        let start_up = match dice.fault(10) {
            true => dice.pick(&[StartUp::Hangs, StartUp::Exits, StartUp::LacksConversation]),
            false => StartUp::Normal,
        };
        let start_up = match (start_up, &launch.conversation) {
            (StartUp::LacksConversation, None) => StartUp::Normal,
            _ => start_up,
        };
        match start_up {
            StartUp::Hangs => truth.tally.reach(Situation::StartUpHung),
            StartUp::LacksConversation => truth.tally.reach(Situation::ConversationLost),
            StartUp::Normal | StartUp::Exits => {}
        }
        truth.of(&launch.session).start_went_wrong = start_up != StartUp::Normal;
        Self {
            session: launch.session.clone(),
            holder: program.holding.map(|_| Holder::default()),
            program,
            died_at: None,
            number: launch.agent,
            spawned_at: truth.now,
            start_up,
            output: VecDeque::new(),
            link: Link::Open,
            thinks_until: 0,
            killed_at: None,
            has_had_message: false,
            waiting: Vec::new(),
            turns_started: 0,
            turn: None,
            shell_ends_at: None,
            has_shell_result: false,
        }
    }

    /// When it next does something of its own accord.
    pub fn acts_at(&self) -> Option<Millis> {
        let can_work = match &self.turn {
            Some(turn) => turn.awaits.is_none() || turn.is_cancelled,
            None => !self.waiting.is_empty() || self.has_shell_result,
        };
        let work = (can_work || self.killed_at.is_some()).then_some(self.thinks_until);
        let times = [work, self.shell_ends_at, self.killed_at];
        times.into_iter().flatten().min().filter(|_| self.is_alive())
    }

    pub fn act(&mut self, dice: &mut Dice, truth: &mut Truth) {
        let Some(killed_at) = self.killed_at else { return self.work(dice, truth) };
        match dice.below(3) {
            0 if truth.now < killed_at => self.work(dice, truth),
            1 if self.turn.is_some() => self.end_turn(Ending::AnsweredSignal, truth),
            _ => self.die(Ending::Killed, "", truth),
        }
    }

    /// The host ends it through its link. Of a remote agent, that ends only the transport.
    pub fn signal(&mut self, cause: EndCause, dice: &mut Dice, truth: &mut Truth) {
        if self.link != Link::Open {
            return;
        }
        self.begin_ending(cause, truth);
        if self.program.is_remote && dice.one_in(2) {
            return self.close_link("", None, truth);
        }
        self.killed_at = Some(truth.now + KILL_AFTER);
        self.thinks_until = truth.now + dice.pick(&[0, 100, KILL_AFTER]);
    }

    pub fn die(&mut self, ending: Ending, last_errors: &str, truth: &mut Truth) {
        self.died_at = Some(truth.now);
        let turn = self.turn.take().map(|turn| turn.index);
        if let Some(turn) = turn {
            truth.end_turn(turn, ending);
        }
        self.begin_ending(EndCause::Exited, truth);
        // The exit of a transport does not tell when the agent died.
        self.close_link(last_errors, turn.filter(|_| !self.program.is_remote), truth);
    }

    /// The transport exits, and the remote agent lives on.
    pub fn cut_transport(&mut self, truth: &mut Truth) {
        self.begin_ending(EndCause::Exited, truth);
        self.close_link("connection reset", None, truth);
    }

    /// Its host has died, and no holder keeps its pipes.
    pub fn lose_link(&mut self) {
        (self.link, self.holder) = (Link::Closed, None);
        self.output.clear();
    }

    pub fn is_alive(&self) -> bool {
        self.died_at.is_none()
    }

    pub fn has_link(&self) -> bool {
        self.link != Link::Closed
    }

    fn begin_ending(&mut self, cause: EndCause, truth: &mut Truth) {
        if self.link == Link::Open {
            self.link = Link::Ending;
            self.put(Input::Ending { cause, at: truth.clock() }, None, truth);
            truth.of(&self.session).start_went_wrong |= !self.has_had_message;
        }
    }

    fn close_link(&mut self, last_errors: &str, ended_turn: Option<usize>, truth: &Truth) {
        let exit = Exit {
            status: "exit status: 1".into(),
            last_errors: last_errors.into(),
            was_killed: false,
        };
        self.put(Input::Gone(exit), ended_turn, truth);
        self.link = Link::Closed;
    }

    fn protocol(&self) -> Protocol {
        self.program.protocol
    }

    fn say(&mut self, outgoing: Outgoing, truth: &Truth) {
        for frame in self.protocol().frames(outgoing) {
            self.write(&frame, None, truth);
        }
    }

    fn write(&mut self, frame: &Value, ended_turn: Option<usize>, truth: &Truth) {
        self.put(Input::Line { line: frame.to_string(), at: truth.clock() }, ended_turn, truth);
    }

    fn put(&mut self, input: Input, ended_turn: Option<usize>, truth: &Truth) {
        if !self.has_link() {
            return;
        }
        if let Some(holder) = &mut self.holder {
            holder.keep(&input, truth.clock(), ended_turn);
        }
        if self.holder.as_ref().is_none_or(Holder::has_host) {
            self.output.push_back((input, ended_turn));
        }
    }
}
