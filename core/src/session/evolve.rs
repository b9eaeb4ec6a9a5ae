//! Folds one fact into its session. Nothing here decides, fails or reads a setting.

use std::sync::Arc;

use super::{
    Agent, CarryOn, Claims, Contact, ForViews, Interrupt, PastSend, Reported, Role, Send, Session,
    Stop, Task, Turn, Undelivered, Verdict, Wait, Window, WrapUp,
};
use crate::event::{EndOrder, Fact};
use crate::ids::Ordinal;
use crate::limits::{
    KEY_WINDOW, REPLACED_WINDOW, RESPONSE_WINDOW, SEND_WINDOW, STOP_WINDOW, TURN_WINDOW,
};
use crate::{
    AgentNumber, Data, Detail, Hold, Outcome, SendId, SendState, Setback, Timestamp, TurnId, WaitId,
};

impl Session {
    pub(crate) fn evolve(&mut self, at: Timestamp, fact: &Fact) {
        self.ordinal = self.ordinal.next();
        let is_seen = match *fact {
            Fact::AgentHeard | Fact::KeyUsed { .. } => false,
            // A view shows whether the timer for stalls runs.
            Fact::TimerSet { timer, due } => self.timer(timer).is_some() != due.is_some(),
            _ => true,
        };
        self.apply(at, fact);
        if is_seen {
            self.revision.0 = self.ordinal;
        }
    }

    /// Gives up, with `None`, on a fact about something that the session does not hold.
    fn apply(&mut self, at: Timestamp, fact: &Fact) -> Option<()> {
        let ordinal = self.ordinal;
        match fact {
            // These are the store's to fold.
            Fact::Opened { .. } | Fact::Forgotten { .. } | Fact::GroupPauseSet { .. } => {}
            // This is kept only for the history.
            Fact::Judged { .. } => {}
            Fact::Regrouped { groups } => self.groups = groups.as_slice().into(),
            Fact::Closed => self.closed = true,
            Fact::Reopened => self.closed = false,
            Fact::Filed { filing } => self.filing = *filing,
            Fact::Annotated { data } => self.data = Some(data.clone()),
            Fact::KeyUsed { used } => self.keys.push(KEY_WINDOW, used.clone()),
            Fact::TimerSet { timer, due } => self.timers[*timer as usize] = *due,
            Fact::PauseSet { paused } => self.paused = *paused,
            Fact::ResumableSet { resumable } => self.resumable = *resumable,

            // No release writes this, and a snapshot could not tell two agents of one number apart.
            Fact::AgentStarted { agent, .. }
                if self.agent.as_ref().is_some_and(|latest| *agent <= latest.number) => {}
            Fact::AgentStarted { agent, process } => self.start_agent(*agent, process.clone(), at),
            Fact::AgentDescribed { process } => {
                self.agent.as_mut()?.process = Some(process.clone())
            }
            Fact::AgentHeard => self.agent.as_mut()?.last_heard = at,
            Fact::AgentLost => self.set_contact(Contact::Lost { after: self.latest_stop() })?,
            Fact::AgentOrphaned => self.set_contact(Contact::Orphaned)?,
            Fact::AgentFound => self.set_contact(Contact::Live)?,
            Fact::AgentEndOrdered { why } => {
                let agent = self.agent.as_mut()?;
                if agent.contact == Contact::Live && !agent.ending {
                    agent.effect_listed_at = ordinal;
                }
                agent.ending = true;
                agent.host_quit |= *why == EndOrder::Quit;
            }
            Fact::AgentGone { agent, .. } => {
                self.replaced =
                    self.replaced.iter().filter(|it| it.number != *agent).cloned().collect();
                let gone = self.agent.as_mut().filter(|it| it.number == *agent)?;
                (gone.contact, gone.responses) = (Contact::Gone, Window::default());
            }
            Fact::FalseStartsCounted { count } => self.false_starts = *count,

            Fact::Sent { send, by, queued, text, notice } => self.sends.insert(Send {
                id: send.clone(),
                by: *by,
                state: if *queued { SendState::Queued } else { SendState::Pending },
                text: text.clone(),
                notice: *notice,
                detail: None,
                claims: Claims::default(),
                made_at: ordinal,
                listed_at: ordinal,
                attachments: Vec::new(),
                data: None,
            }),
            Fact::SendRelisted { send } => self.change_send(send, |it| it.listed_at = ordinal)?,
            Fact::SendHandedOver { send } => {
                self.change_send(send, |it| it.state = SendState::HandedOver)?;
                self.agent.as_mut()?.was_handed_a_send = true;
            }
            Fact::SendAccepted { send } => {
                self.change_send(send, |it| it.state = SendState::Accepted)?
            }
            Fact::SendEnded { send, state, detail } => self.end_send(send, *state, detail)?,
            Fact::HoldSet { hold, until } => self.set_hold(*hold, Some(ordinal), *until),
            Fact::HoldLifted { hold } => self.set_hold(*hold, None, None),

            Fact::TurnStarted { turn, kind } => {
                self.stopped_before_turn = false;
                self.turn = Some(Turn {
                    id: turn.clone(),
                    agent: self.agent.as_ref()?.number,
                    kind: *kind,
                    started_at: at,
                    claims: Claims::default(),
                    disowned: false,
                    reported: Reported::Nothing,
                    role: Role::Ordinary,
                    verdict: None,
                    sends: ForViews::default(),
                });
            }
            Fact::TurnDecided { turn, verdict } => self.decide_turn(turn, verdict)?,
            Fact::TurnConfirmed => self.turn.as_mut()?.verdict = None,
            Fact::StoppedBeforeTurn => self.stopped_before_turn = true,

            Fact::StopRecorded { reason, turn, caller } => {
                let number = self.latest_stop().next();
                let (turn, caller) = (turn.clone(), caller.clone().map(Arc::new));
                let stop = Stop { number, reason: *reason, turn, at, caller, answer: None };
                self.stops.push(STOP_WINDOW, stop);
            }
            Fact::TurnClaimed { claim } => self.turn.as_mut()?.claims.0.push(*claim),
            Fact::SendClaimed { send, claim } => {
                self.change_send(send, |it| it.claims.0.push(*claim))?
            }
            Fact::TurnDisowned { kept } => {
                let turn = self.turn.as_mut()?;
                turn.claims = Claims(Vec::from_iter(*kept));
                turn.disowned = true;
            }
            Fact::InterruptListed { stop, turn } => {
                let agent = self.agent.as_mut()?;
                agent.interrupt =
                    Some(Interrupt { stop: *stop, turn: turn.clone(), answered: false });
                if agent.contact == Contact::Live && !agent.ending {
                    agent.effect_listed_at = ordinal;
                }
            }
            Fact::InterruptAnswered { answer } => {
                let interrupt = self.agent.as_mut()?.interrupt.as_mut()?;
                interrupt.answered = true;
                self.stops.find_mut(|stop| stop.number == interrupt.stop)?.answer = Some(*answer);
            }

            Fact::WaitBegan { wait } => {
                self.waits.retain(|open| open.id != wait.id);
                self.waits.push(wait.clone());
            }
            Fact::WaitEnded { wait } => self.waits.retain(|open| open.id != *wait),
            Fact::Reported { state } => {
                self.duty.report_stands |= state.stands();
                let weight = if state.stands() { Reported::Standing } else { Reported::Progress };
                let turn = self.turn.as_mut()?;
                turn.reported = turn.reported.max(weight);
            }
            Fact::ReportLapsed => self.duty.report_stands = false,
            Fact::UserHoldSet { held } => self.duty.user_held = *held,
            Fact::JudgementOwed { owed } => self.duty.owed = owed.clone(),
            Fact::WrapUpIssued { send, basis } => {
                let (send, basis) = (send.clone(), basis.clone());
                self.duty.wrap_up = Some(WrapUp { send, basis, given_up: false });
            }
            Fact::WrapUpGivenUp => self.duty.wrap_up.as_mut()?.given_up = true,
            Fact::WrapUpEnded { in_turn } => {
                let wrap_up = self.duty.wrap_up.take()?;
                self.turn.as_mut().filter(|_| *in_turn)?.role = wrap_up.role();
            }

            Fact::WorkerBusySet { worker, busy: true } => {
                self.busy_workers.insert_mut(worker.clone())
            }
            Fact::WorkerBusySet { worker, busy: false } => _ = self.busy_workers.remove_mut(worker),
            Fact::DigestNoted { entry } => {
                // They differ only if a salvage lost events, and then no cursor may come again.
                self.ordinal = ordinal.max(entry.cursor.get().into());
                self.digest.add((**entry).clone());
            }
            Fact::DigestRead { cursor } => self.digest.remove_through(*cursor),
            Fact::WakeRelisted => self.wake_listed_at = ordinal,
            Fact::DigestThinned { dropped, into } => self.digest.fold(*dropped, *into)?,
            Fact::WorkerForgotten { worker } => self.erase_words_of(worker),

            Fact::ScriptMarked => self.is_script = true,
            Fact::TeamJoined { team_agent } => self.team_agent = Some(team_agent.clone()),
            Fact::AgentConfigured { config } => self.agent_config = Some(config.clone()),
            Fact::ConversationSet { conversation } => self.conversation = conversation.clone(),
            Fact::QuitSet { quit } => self.quit = *quit,

            Fact::AgentToolsSet { listed } => self.agent.as_mut()?.lacks_tools = !listed,
            Fact::AgentOutdated => self.agent.as_mut()?.outdated = true,
            Fact::SendAnnotated { send, data } => {
                self.change_send(send, |it| it.data = Some(data.clone()))?
            }
            Fact::AgentActiveSet { active } => self.agent.as_mut()?.active = *active,
            Fact::AgentDeathExplained { detail } => {
                self.agent.as_mut()?.detail = Some(detail.clone())
            }
            Fact::BackgroundBanSet { banned } => self.agent.as_mut()?.background_banned = *banned,
            Fact::BackgroundEndListed => self.agent.as_mut()?.background_end_listed_at = ordinal,
            Fact::WaitTiedToAgent { wait } => self.wait_mut(wait)?.tied_to_agent = true,
            Fact::Asked { wait, prompt } => {
                self.wait_mut(wait)?.prompt = Some(prompt.clone());
                // An agent may use an id again, and an earlier response must not pass for the new one.
                let responses = &mut self.agent.as_mut()?.responses;
                *responses = responses.iter().filter(|old| old.wait != *wait).cloned().collect();
            }
            Fact::Responded { response } => {
                self.agent.as_mut()?.responses.push(RESPONSE_WINDOW, response.clone())
            }
            Fact::Attached { send, attachment } => {
                self.change_send(send, |it| it.attachments.push(attachment.clone()))?
            }
            Fact::BriefingSet { briefing } => self.briefing = briefing.clone(),

            Fact::TaskStarted { terms } => self.task = Some(Task::new((**terms).clone()).into()),
            Fact::TaskCut { cut, unfinished } => {
                let task = self.task_mut()?;
                task.cuts.push(*cut);
                task.unfinished |= *unfinished;
            }
            Fact::TaskReported { report } => self.task_mut()?.report = Some(report.clone()),
            Fact::TaskEnded { outcome, detail } => {
                let task = self.task_mut()?;
                (task.outcome, task.detail) = (Some(*outcome), detail.clone());
            }

            Fact::CarryOnSet { policy } => self.carry_on_mut().policy = Some(*policy),
            Fact::CarryOnPlanned { next } => {
                let carry_on = self.carry_on_mut();
                match next.setback {
                    Setback::Limit => carry_on.limits = next.number,
                    _ => carry_on.retries = next.number,
                }
                carry_on.next = Some((**next).clone());
            }
            Fact::CarryOnSent { send } => {
                self.carry_on_mut().next.as_mut()?.send = Some(send.clone())
            }
            Fact::CarryOnBegan | Fact::CarryOnDeclined { .. } => self.carry_on_mut().next = None,
            Fact::CarryOnBarSet { is_barred } => self.carry_on_mut().is_barred = *is_barred,
            Fact::LastWordsKept { turn, words } => {
                self.last_words = Some((turn.clone(), words.clone()).into())
            }
            Fact::CarryOnTriesReset => {
                let carry_on = self.carry_on_mut();
                (carry_on.retries, carry_on.limits) = (0, 0);
            }
        }
        Some(())
    }

    fn start_agent(&mut self, number: AgentNumber, process: Option<Data>, at: Timestamp) {
        if let Some(before) = self.agent.take().filter(|agent| agent.contact != Contact::Gone) {
            self.replaced.push(REPLACED_WINDOW, Agent { responses: Window::default(), ..before });
        }
        self.retire_turn();
        self.agent = Some(Agent {
            number,
            process,
            contact: Contact::Live,
            last_heard: at,
            was_handed_a_send: false,
            ending: false,
            host_quit: false,
            interrupt: None,
            effect_listed_at: self.ordinal,
            active: false,
            lacks_tools: false,
            detail: None,
            background_banned: false,
            background_end_listed_at: Ordinal::default(),
            outdated: false,
            responses: Window::default(),
        });
    }

    fn set_contact(&mut self, contact: Contact) -> Option<()> {
        let agent = self.agent.as_mut()?;
        agent.contact = contact;
        agent.effect_listed_at = self.ordinal;
        Some(())
    }

    fn carry_on_mut(&mut self) -> &mut CarryOn {
        Arc::make_mut(self.carry_on.get_or_insert_default())
    }

    fn task_mut(&mut self) -> Option<&mut Task> {
        self.task.as_mut().map(Arc::make_mut)
    }

    pub(crate) fn wait_mut(&mut self, id: &WaitId) -> Option<&mut Wait> {
        self.waits.iter_mut().find(|wait| wait.id == *id)
    }

    fn change_send(&mut self, id: &SendId, change: impl FnOnce(&mut Send)) -> Option<()> {
        self.sends.change(self.sends.get(id)?.made_at, change)
    }

    fn end_send(&mut self, id: &SendId, state: SendState, detail: &Option<Detail>) -> Option<()> {
        let send = self.sends.remove(self.sends.get(id)?.made_at)?;
        let Send { id, by, notice, made_at, text, attachments, data, .. } = send;
        if let Some(turn) = self.turn.as_mut().filter(|_| state == SendState::Delivered) {
            turn.sends.0.push(SEND_WINDOW, id.clone());
        }
        let undelivered = (state != SendState::Delivered)
            .then(|| Arc::new(Undelivered { text, detail: detail.clone(), attachments }));
        let past = PastSend { id, by, state, notice, made_at, undelivered, data };
        self.past_sends.push(SEND_WINDOW, past);
        Some(())
    }

    /// Also whatever may quote them: its briefings, and its own last answer.
    fn erase_words_of(&mut self, worker: &crate::SessionId) {
        self.digest.erase_words_of(worker);
        self.last_words = None;
        let is_briefing = |id: &SendId| id.starts_with(crate::erasure::BRIEFING_PREFIX);
        let before = self.sends.clone();
        for briefing in before.oldest_first().into_iter().filter(|send| is_briefing(&send.id)) {
            self.sends.change(briefing.made_at, |send| send.text = None);
        }
        for past in self.past_sends.iter_mut().filter(|send| is_briefing(&send.id)) {
            past.undelivered.iter_mut().for_each(|kept| Arc::make_mut(kept).text = None);
        }
    }

    fn set_hold(&mut self, hold: Hold, since: Option<Ordinal>, until: Option<Timestamp>) {
        match hold {
            Hold::Stopped => self.holds.stopped = since,
            Hold::Failed => self.holds.failed = since,
            Hold::Limit => (self.holds.limit, self.holds.limit_resets_at) = (since, until),
            // These follow from other parts of the state.
            Hold::Closed | Hold::Paused | Hold::Asking => {}
        }
    }

    fn decide_turn(&mut self, id: &TurnId, verdict: &Verdict) -> Option<()> {
        let settled = verdict.outcome != Outcome::Unconfirmed;
        let is_current = self.turn.as_ref().is_some_and(|turn| turn.id == *id);
        let turn = match is_current {
            true => self.turn.as_mut()?,
            false => self.past_turns.find_mut(|turn| turn.id == *id)?,
        };
        turn.verdict = Some(verdict.clone());
        if settled {
            turn.claims = Claims::default();
        }
        if settled && is_current {
            self.retire_turn();
        }
        Some(())
    }

    /// Moves the current turn to the past, which keeps every turn that evidence can still settle.
    fn retire_turn(&mut self) {
        let Some(turn) = self.turn.take() else { return };
        if self.replaced.len() == 0 && self.past_turns.len() <= TURN_WINDOW {
            return self.past_turns.push(TURN_WINDOW, turn);
        }
        let mut past = Vec::from_iter(self.past_turns.iter().cloned().chain([turn]));
        let mut beyond_window = past.len().saturating_sub(TURN_WINDOW + self.replaced.len());
        past.retain(|turn| {
            let awaits_evidence = turn.outcome() == Outcome::Unconfirmed
                && self.replaced.iter().any(|agent| agent.number == turn.agent);
            let dropped = beyond_window > 0 && !awaits_evidence;
            beyond_window -= usize::from(dropped);
            !dropped
        });
        self.past_turns = past.into_iter().collect();
    }
}

impl Turn {
    pub(crate) fn outcome(&self) -> Outcome {
        self.verdict.as_ref().map_or(Outcome::Running, |verdict| verdict.outcome)
    }
}
