//! Cuts an agent's work short, ends its process, and reports what that proves.

use super::Keeper;
use crate::command::{Clear, Evidence, StartFailed, Stop};
use crate::supervisor::mailboxes::Order;
use crate::supervisor::notes::{Conversation, Note};
use crate::supervisor::process::{Process, StartUp};
use crate::supervisor::settling::{look_for, timer_ended};
use crate::supervisor::{Activity, probe_local};
use crate::*;

impl Keeper {
    /// This thread alone reports the turn's end, so no wrap-up can slip in before the stop.
    pub(super) fn cut_short(&mut self) -> Result<Answer, Error> {
        self.read_all();
        self.obey(Order::EndBackgroundWork);
        let view = self.host.view(&self.session)?;
        let wrapping_up = view.turns.iter().any(|it| it.wrap_up && it.outcome == Outcome::Running)
            || view.sends.iter().any(|it| it.notice.is_some() && is_open(it.state));
        if wrapping_up || !view.working {
            return Ok(Answer::Idle);
        }
        let mut stop = Stop::new(&self.session, By::Orchestrator);
        stop.caller = view.parent;
        self.host.call(stop).inspect_err(|_| self.obey(Order::End))
    }

    /// What the agent left in the background would run on after the Stop, and could open new turns.
    /// The next message resumes the conversation in a new process, if the agent can do that.
    pub(super) fn end_after_persons_stop(&mut self) {
        let (Some(view), Some(process)) = (self.view(), &mut self.process) else { return };
        let mut stops = view.stops.iter().filter(|stop| stop.number > process.stops_before);
        let agent_has_work = view.turns.iter().any(|turn| turn.outcome == Outcome::Running)
            || view.sends.iter().any(|it| is_open(it.state) && it.state != SendState::Pending);
        if stops.any(|it| it.reason == StopReason::UserStop)
            && !agent_has_work
            && !process.silenced
            && (process.is_ending() || process.translator.can_resume())
        {
            process.silenced = true;
            // This is refused if the next message waits already. The process ends either way.
            self.record(Clear::new(&self.session));
            self.obey(Order::End);
        }
    }

    /// An agent is gone when it has exited, and its output has been read to the end.
    pub(super) fn bury(&mut self) {
        self.read_all();
        let Some((status, exit)) = self.process.as_mut().map(Process::reap) else { return };
        self.note_traffic(exit);
        let Some(mut process) = self.process.take() else { return };
        for prompt in std::mem::take(&mut process.open_prompts) {
            self.tell(Activity::PromptWithdrawn(prompt));
        }
        self.tell(Activity::Active(false));
        if !process.asked_to_end {
            let had_conversation = self.view().is_some_and(|it| Conversation::of(&it).is_some());
            let problem = self.explain(&process, &status);
            let waits = |it: &Effect| matches!(it.action, Action::Deliver { .. });
            let refuses = process.start_up != StartUp::Ready
                && self.view().is_some_and(|view| view.effects.iter().any(waits));
            // Gemini drops a cancelled turn, and then a conversation that has no other.
            let lost_nothing = |view: View| {
                Conversation::of(&view).is_none()
                    && view.turns.iter().all(|turn| turn.outcome == Outcome::Interrupted)
            };
            match refuses {
                true if had_conversation && self.view().is_some_and(lost_nothing) => {
                    let news = "the agent kept nothing of the stopped turn; this begins a new conversation";
                    self.tell(Activity::Trouble(news.into()));
                }
                true => self.record(StartFailed::new(&self.session).detail(problem)),
                false => self.tell(Activity::Trouble(problem)),
            }
        }

        let mut proof = Evidence::new(&self.session, process.number, Found::Exited);
        match (&process.role.agent.remote, &process.identity.far) {
            (Some(remote), Some(_)) if process.asked_to_end => {
                proof.found = look_for(Some(&process.identity.to_data()), Some(&**remote), true);
            }
            // It was only the transport that exited.
            (Some(_), _) => proof.found = Found::Unknown,
            (None, _) => proof.exited_at = process.exited_at,
        }
        self.record(timer_ended(&self.session));
        self.record(proof);
    }

    /// After a panic: ends the agent and says so, without calling the host's code again.
    pub(super) fn abandon(&mut self) {
        (self.process, self.woken, self.probing) = (None, false, None);
        self.deliveries.clear();
        let refusal = StartFailed::new(&self.session).detail("the host's own code panicked");
        let proof = self.view().and_then(|view| view.agent).map(|agent| {
            let (session, number) = (self.session.clone(), agent.number);
            let found =
                probe_local(&UnsettledAgent { session, agent: number, process: agent.process });
            Evidence::new(&self.session, number, found).into()
        });
        for fact in [refusal.into()].into_iter().chain(proof) {
            self.recorder.record(&self.host, fact);
        }
    }

    fn explain(&mut self, process: &Process, status: &str) -> String {
        let errors = process.pipes.last_errors();
        let problem = match &process.start_up {
            StartUp::ConversationLost => return self.lose_conversation(&process.folder),
            StartUp::Since(_) if process.translator.lost_conversation(&errors) => {
                return self.lose_conversation(&process.folder);
            }
            StartUp::Unusable(problem) if errors.is_empty() => return problem.clone(),
            StartUp::Unusable(problem) => return format!("{problem}\nIts last output: {errors}"),
            _ if process.identity.far.is_some() => format!("the transport ended ({status})"),
            _ => format!("the agent exited ({status})"),
        };
        if errors.is_empty() { problem } else { format!("{problem}: {errors}") }
    }

    /// The message is not sent to a new conversation, in which it could mean something else.
    fn lose_conversation(&mut self, folder: &str) -> String {
        match self.view().and_then(|view| Conversation::of(&view)) {
            Some(it) if it.folder != folder => {
                format!("this conversation took place in {:?}; continue it from there", it.folder)
            }
            _ => {
                self.remember(None);
                "the agent no longer has this conversation; the next message begins a new one"
                    .into()
            }
        }
    }
}

fn is_open(state: SendState) -> bool {
    matches!(state, SendState::Pending | SendState::HandedOver | SendState::Accepted)
}
