//! What a holder does for a scripted agent: it keeps its output and the last checkpoint, and with no
//! host it ends it.

use lastword_core::Timestamp;

use super::{Agent, Link};
use crate::driver::{EndCause, Input};
use crate::simulation::dice::Dice;
use crate::simulation::tally::Situation;
use crate::simulation::truth::{Ending, MINUTE, Millis, Truth};

const PATIENCE: Millis = 5 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holding {
    Witness,
    KeepAlive,
}

#[derive(Default)]
pub struct Holder {
    /// All that the agent has given, each with its time and the turn whose end it proves.
    outputs: Vec<(Input, Timestamp, Option<usize>)>,
    /// The last checkpoint, and how many of the outputs are in it.
    pub checkpoint: Option<(String, usize)>,
    /// The latest word on whether a stop is outstanding.
    pub stop: (u64, bool),
    alone_since: Option<Millis>,
    pub is_input_closed: bool,
}

impl Holder {
    pub(super) fn keep(&mut self, input: &Input, at: Timestamp, ended_turn: Option<usize>) {
        self.outputs.push((copy_of(input), at, ended_turn));
    }

    pub(super) fn has_host(&self) -> bool {
        self.alone_since.is_none()
    }
}

impl Agent {
    /// When its holder will end it, unless a host comes first.
    pub fn holder_acts_at(&self) -> Option<Millis> {
        let holder = self.holder.as_ref().filter(|_| self.link == Link::Open)?;
        let is_hopeless = holder.stop.1 || holder.checkpoint.is_none();
        Some(holder.alone_since? + if is_hopeless { 0 } else { PATIENCE })
    }

    pub fn end_without_host(&mut self, dice: &mut Dice, truth: &mut Truth) {
        let is_stopped = self.holder.as_ref().is_some_and(|holder| holder.stop.1);
        let (cause, situation) = match is_stopped {
            true => (EndCause::StopWithoutHost, Situation::HolderCarriedOutStop),
            false => (EndCause::NoHost, Situation::NoHostCameInTime),
        };
        truth.tally.reach(situation);
        self.signal(cause, dice, truth);
    }

    pub fn leave_to_holder(&mut self, dice: &mut Dice, truth: &mut Truth) {
        self.output.clear();
        let Some(holder) = &mut self.holder else { return };
        holder.alone_since.get_or_insert(truth.now);
        let is_witness = self.program.holding == Some(Holding::Witness);
        if is_witness && self.link == Link::Open && !holder.stop.1 && !holder.is_input_closed {
            holder.is_input_closed = true;
            self.put(Input::InputClosed, None, truth);
            // Some agents exit at the end of their input, some cancel first, and some work on.
            match dice.below(3) {
                0 => self.die(Ending::Died, "", truth),
                1 if self.turn.is_some() => self.end_turn(Ending::AnsweredSignal, truth),
                _ => {}
            }
        }
    }

    /// A new host gets the outputs after the checkpoint. Returns that, and whether the agent takes input.
    pub fn attach(&mut self) -> Option<(String, bool)> {
        let holder = self.holder.as_mut()?;
        let (checkpoint, taken) = holder.checkpoint.clone()?;
        holder.alone_since = None;
        let missed = holder.outputs[taken..].iter().map(|(input, at, ended_turn)| {
            (Input::Missed { at: *at, input: copy_of(input).into() }, *ended_turn)
        });
        self.output = missed.collect();
        Some((checkpoint, self.link == Link::Open && !holder.is_input_closed))
    }
}

fn copy_of(input: &Input) -> Input {
    match input {
        Input::Line { line, at } => Input::Line { line: line.clone(), at: *at },
        Input::ToolMessage { connection, line } => {
            Input::ToolMessage { connection: *connection, line: line.clone() }
        }
        Input::InputClosed => Input::InputClosed,
        Input::Ending { cause, at } => Input::Ending { cause: *cause, at: *at },
        Input::Gone(exit) => Input::Gone(exit.clone()),
        other => panic!("no link gives {other:?}"),
    }
}
