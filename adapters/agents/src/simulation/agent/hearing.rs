//! What a scripted agent does with the host's lines.

use serde_json::Value;

use super::{Agent, Awaited, StartUp};
use crate::out::text;
use crate::simulation::dice::Dice;
use crate::simulation::tally::Situation;
use crate::simulation::truth::{Ending, Truth};
use crate::simulation::wire::{Envelope, Incoming, Outgoing, Protocol};

#[derive(Clone, Copy)]
enum Reaction {
    Obey,
    AcknowledgeOnly,
    Ignore,
    Refuse,
    Exit,
}

impl Agent {
    pub fn hear(&mut self, line: &str, dice: &mut Dice, truth: &mut Truth) {
        let incoming = self.protocol().read(&serde_json::from_str(line).unwrap());
        if self.protocol() == Protocol::Acp && matches!(incoming, Incoming::Interrupt { .. }) {
            // The turn may be over, with its reply still on the way.
            if let Some(turn) = truth.turns.iter_mut().rfind(|turn| turn.session == self.session) {
                turn.got_acp_cancel |= !turn.end_is_known;
            }
        }
        match incoming {
            Incoming::Message { envelope, text } => self.receive(envelope, &text, truth),
            _ if !self.is_alive() || !self.has_link() => {}
            Incoming::Handshake(reply) => self.shake_hands(&reply, truth),
            Incoming::Resume { missing, .. } if self.start_up == StartUp::LacksConversation => {
                self.write(&missing, None, truth);
            }
            Incoming::Resume { found, .. } => self.shake_hands(&found, truth),
            Incoming::Interrupt { request, turn } => self.interrupt(&request, turn, dice, truth),
            Incoming::Response { prompt, allowed } => {
                assert!(!allowed || truth.allowed.contains(&prompt), "nobody allowed {prompt}");
                if self.stop_awaiting(Awaited::Response(prompt)) {
                    let situation =
                        if allowed { Situation::PromptAllowed } else { Situation::PromptDenied };
                    truth.tally.reach(situation);
                }
            }
            Incoming::ToolReply(reply) => self.hear_tool_reply(&reply, truth),
            Incoming::EndShell => {
                if self.shell_ends_at.take().is_some() {
                    self.say(Outgoing::Shell { is_running: false }, truth);
                }
            }
            Incoming::Other => {}
        }
    }

    /// The model never sees the reply to a call that was interrupted.
    pub fn hear_tool_reply(&mut self, reply: &Value, truth: &mut Truth) {
        let is_cancelled = self.turn.as_ref().is_some_and(|turn| turn.is_cancelled);
        let call = Awaited::ToolReply(reply["id"].as_u64().unwrap());
        if self.has_link() && !is_cancelled && self.stop_awaiting(call) {
            assert!(reply["error"].is_null(), "{} lacks one of its tools: {reply}", self.session);
            truth.model_reads(&self.session, text(&reply["result"]["content"][0]["text"]));
        }
    }

    fn stop_awaiting(&mut self, arrived: Awaited) -> bool {
        let turn = self.turn.as_mut();
        turn.and_then(|turn| turn.awaits.take_if(|awaited| *awaited == arrived)).is_some()
    }

    fn shake_hands(&mut self, reply: &Value, truth: &mut Truth) {
        match (self.start_up, self.protocol()) {
            (StartUp::Hangs, _) => {}
            (StartUp::Exits, _) => self.die(Ending::Died, "bad configuration", truth),
            (StartUp::LacksConversation, Protocol::Claude) => {
                self.die(Ending::Died, "No conversation found", truth);
            }
            _ => self.write(reply, None, truth),
        }
    }

    fn receive(&mut self, envelope: Envelope, text: &str, truth: &mut Truth) {
        assert!(
            self.start_up == StartUp::Normal,
            "{} got a message before it was ready",
            self.session
        );
        let message = truth.written(&self.session, text);
        let is_acp = self.protocol() == Protocol::Acp;
        // ACP has no sign of a turn's start, so even a prompt that nobody reads counts as a turn.
        if !is_acp && (!self.is_alive() || !self.has_link()) {
            return;
        }
        self.has_had_message = true;
        let turn = self.turns_started + u64::from(self.turn.is_none());
        self.say(Outgoing::Accepted { message: &envelope, turn }, truth);
        self.waiting.push((envelope, message));
        if is_acp {
            assert!(self.turn.is_none(), "{} got a second prompt in one turn", self.session);
            self.start_turn(truth);
            if let Some(died_at) = self.died_at {
                let turn = &mut truth.turns[self.turn.take().unwrap().index];
                (turn.ending, turn.ended_at) = (Some(Ending::Died), died_at);
            }
        }
    }

    fn interrupt(
        &mut self,
        request: &Value,
        named: Option<u64>,
        dice: &mut Dice,
        truth: &mut Truth,
    ) {
        let runs_it = self.turn.is_some() && named.is_none_or(|turn| turn == self.turns_started);
        // Claude Code empties its queue, unless a message has just left that for a turn.
        let drops_waiting = self.protocol() == Protocol::Claude && (runs_it || dice.one_in(2));
        if !runs_it && !drops_waiting {
            return self.say(Outgoing::NothingToInterrupt(request), truth);
        }
        let faults =
            [Reaction::AcknowledgeOnly, Reaction::Ignore, Reaction::Refuse, Reaction::Exit];
        match if dice.fault(3) { dice.pick(&faults) } else { Reaction::Obey } {
            Reaction::Obey => {
                let dropped = self.waiting.extract_if(.., |_| drops_waiting);
                let dropped: Vec<_> = dropped.map(|(envelope, _)| envelope).collect();
                self.say(Outgoing::InterruptTaken { request, dropped: &dropped }, truth);
                if let Some(turn) = &mut self.turn {
                    turn.is_cancelled = true;
                    self.thinks_until = truth.now + dice.pick(&[0, 0, 500]);
                }
                return;
            }
            Reaction::AcknowledgeOnly => {
                self.say(Outgoing::InterruptTaken { request, dropped: &[] }, truth);
            }
            Reaction::Ignore => truth.tally.reach(Situation::InterruptIgnored),
            Reaction::Refuse => self.say(Outgoing::InterruptFailed(request), truth),
            Reaction::Exit => self.die(Ending::Died, "aborted", truth),
        }
        self.thinks_until = truth.now + dice.pick(&[0, 30_000]);
    }
}
