//! What a scripted agent does of its own accord: turns, prompts, shells and tool calls.

use serde_json::{Value, json};

use super::{Agent, Awaited, Turn};
use crate::driver::Input;
use crate::simulation::books::{AGENTS, LEADER, may_lead, parent_of};
use crate::simulation::dice::Dice;
use crate::simulation::tally::Situation;
use crate::simulation::truth::{Ending, MINUTE, Truth};
use crate::simulation::wire::{Outgoing, Protocol, Verdict};

#[derive(Clone, Copy)]
enum Move {
    Talk,
    Think,
    TakeMessage,
    Ask,
    RunShell,
    Report,
    Lead,
    End(Verdict),
}

impl Agent {
    pub(super) fn work(&mut self, dice: &mut Dice, truth: &mut Truth) {
        if self.shell_ends_at.take_if(|end| *end <= truth.now).is_some() {
            self.has_shell_result = self.protocol() == Protocol::Claude && self.turn.is_none();
            return self.say(Outgoing::Shell { is_running: false }, truth);
        }
        match &self.turn {
            None if self.waiting.is_empty() && !self.has_shell_result => {}
            None => self.start_turn(truth),
            Some(turn) if turn.is_cancelled => {
                self.end_turn(Ending::Said(Verdict::Cancelled), truth)
            }
            Some(turn) if turn.awaits.is_some() => {}
            Some(turn) => {
                let next = self.choose_move(turn, dice, truth);
                self.make_move(next, dice, truth);
            }
        }
    }

    /// Codex opens a turn with one message, and Claude Code with all that wait.
    pub(super) fn start_turn(&mut self, truth: &mut Truth) {
        let count = if self.protocol() == Protocol::Claude { self.waiting.len() } else { 1 };
        let (opening, messages): (Vec<_>, Vec<_>) = self.waiting.drain(..count).unzip();
        let index = truth.start_turn(&self.session, self.number, self.spawned_at, &messages);
        truth.tally.reach(match self.protocol() {
            Protocol::Claude => Situation::ClaudeTurn,
            Protocol::Codex => Situation::CodexTurn,
            Protocol::Acp => Situation::AcpTurn,
        });
        self.turns_started += 1;
        self.has_shell_result = false;
        self.say(Outgoing::TurnStarted { turn: self.turns_started, opening: &opening }, truth);
        self.turn =
            Some(Turn { index, opening, awaits: None, is_cancelled: false, has_reported: false });
    }

    pub(super) fn end_turn(&mut self, ending: Ending, truth: &mut Truth) {
        let Turn { index, opening, awaits, .. } = self.turn.take().unwrap();
        truth.end_turn(index, ending);
        if let Some(Awaited::Response(prompt)) = awaits {
            self.say(Outgoing::PromptWithdrawn(prompt), truth);
        }
        // Codex drops the messages that it accepted for a turn and never read.
        if self.protocol() == Protocol::Codex {
            self.waiting.clear();
        }
        let verdict = if let Ending::Said(verdict) = ending { verdict } else { Verdict::Cancelled };
        let ended = Outgoing::TurnEnded { turn: self.turns_started, opening: &opening, verdict };
        for frame in self.protocol().frames(ended) {
            self.write(&frame, Some(index), truth);
        }
    }

    fn choose_move(&self, turn: &Turn, dice: &mut Dice, truth: &Truth) -> Move {
        let weight_if = |applies: bool, weight: usize| if applies { weight } else { 0 };
        let is_disturbed = dice.has_input();
        let can_report = parent_of(&self.session).is_some() && !turn.has_reported;
        let can_run_shell = self.protocol() != Protocol::Acp && self.shell_ends_at.is_none();
        let zeal_to_lead = if *self.session == *LEADER { 60 } else { 6 };
        dice.weighted(&[
            (24, Move::End(Verdict::Completed)),
            (8, Move::Talk),
            (16, Move::Think),
            (weight_if(!self.waiting.is_empty(), 30), Move::TakeMessage),
            (weight_if(is_disturbed, 5), Move::Ask),
            (weight_if(is_disturbed && can_run_shell, 5), Move::RunShell),
            (
                weight_if(can_report, if truth.turns[turn.index].is_wrap_up { 50 } else { 14 }),
                Move::Report,
            ),
            (weight_if(is_disturbed && may_lead(&self.session), zeal_to_lead), Move::Lead),
            (weight_if(is_disturbed, 2), Move::End(Verdict::Failed)),
            (weight_if(is_disturbed, 1), Move::End(Verdict::UsageLimit)),
        ])
    }

    fn make_move(&mut self, next: Move, dice: &mut Dice, truth: &mut Truth) {
        let turn = self.turn.as_mut().unwrap();
        match next {
            Move::Talk => self.say(Outgoing::Text, truth),
            Move::Think => {
                let pause = dice.weighted(&[(16, 300), (16, 3_000), (8, 15_000), (1, 40 * MINUTE)]);
                self.thinks_until = truth.now + pause;
            }
            Move::TakeMessage => {
                let (envelope, message) = self.waiting.remove(0);
                truth.take_message(turn.index, message);
                truth.tally.reach(Situation::MessageJoinedTurn);
                self.say(Outgoing::Joined(&envelope), truth);
            }
            Move::Ask => {
                let prompt = truth.new_number();
                turn.awaits = Some(Awaited::Response(prompt));
                self.say(Outgoing::Prompt(prompt), truth);
            }
            Move::RunShell => {
                self.shell_ends_at = Some(truth.now + dice.pick(&[20, 2_000, 20_000]));
                self.say(Outgoing::Shell { is_running: true }, truth);
            }
            Move::Report => {
                turn.has_reported = true;
                let state = dice.pick(&["done", "done", "blocked", "question", "progress"]);
                let text = truth.make_report(&self.session, self.waiting.is_empty());
                self.call_tool("report", json!({"state": state, "text": text}), truth);
            }
            Move::Lead => self.lead(dice, truth),
            Move::End(verdict) => self.end_turn(Ending::Said(verdict), truth),
        }
    }

    fn lead(&mut self, dice: &mut Dice, truth: &mut Truth) {
        let (workers, number) = (truth.workers_of(&self.session), truth.new_number());
        let text = format!("order {number}.");
        let tool = match workers.is_empty() {
            true => "start_worker",
            false => dice.weighted(&[
                (2, "start_worker"),
                (4, "send_to_worker"),
                (4, "stop_worker"),
                (1, "dismiss_worker"),
                (2, "read_digest"),
            ]),
        };
        let arguments = match tool {
            "start_worker" => {
                json!({"name": format!("w{number}"), "task": text, "agent": dice.pick(&AGENTS)})
            }
            _ => json!({"worker": dice.pick(&workers), "text": text}),
        };
        if tool == "read_digest" {
            truth.tally.reach(Situation::DigestRead);
        }
        self.call_tool(tool, arguments, truth);
    }

    fn call_tool(&mut self, name: &str, arguments: Value, truth: &mut Truth) {
        let id = truth.new_number();
        self.turn.as_mut().unwrap().awaits = Some(Awaited::ToolReply(id));
        let params = json!({"name": name, "arguments": arguments});
        let message = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
        match self.protocol().tool_frame(&message) {
            Some(frame) => self.write(&frame, None, truth),
            None => self.put(
                Input::ToolMessage { connection: 0, line: message.to_string() },
                None,
                truth,
            ),
        }
    }
}
