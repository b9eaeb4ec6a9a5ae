//! Ends an agent, and reports what its death proves.

use lastword_core::command::{ConversationLost, Evidence};
use lastword_core::{Action, Found, Hold, Timestamp, View};

use super::connection::{Connection, StartUp};
use super::interface::{Activity, Context, EndCause, Exit, Output};
use super::{Driver, Job};

impl<Program> Driver<Program> {
    pub(super) fn end_agent(&mut self, context: &impl Context<Program>) {
        let has_nothing_to_do = self.view(context).is_some_and(|view| is_at_rest(&view));
        if let Some(agent) = self.agent.as_mut().filter(|agent| !agent.end_was_ordered) {
            agent.end_was_ordered = true;
            let is_at_rest = has_nothing_to_do && agent.start_up == StartUp::Ready;
            self.outputs.push_back(if is_at_rest { Output::EndAtRest } else { Output::End });
        }
    }

    /// Ends an agent that will never take a message.
    pub(super) fn give_up(&mut self, why: StartUp) {
        if let Some(agent) = &mut self.agent {
            agent.start_up = why;
            self.outputs.push_back(Output::End);
        }
    }

    /// An agent that nobody reads has not stalled, and is not slow to start.
    pub(super) fn note_held_back(&mut self, context: &impl Context<Program>) {
        let Some(agent) = &mut self.agent else { return };
        if let (StartUp::Until(deadline), Some(plan)) = (&mut agent.start_up, &agent.plan) {
            *deadline = self.now.uptime.saturating_add(plan.start_timeout);
        }
        let number = agent.number;
        self.note_sign_of_life(number, context);
    }

    /// Says whether the agent's time to start up was over.
    pub(super) fn give_up_on_slow_start(&mut self) -> bool {
        let is_late =
            |agent: &&Connection| agent.start_deadline().is_some_and(|due| due <= self.now.uptime);
        let Some(plan) = self.agent.as_ref().filter(is_late).and_then(|agent| agent.plan.as_ref())
        else {
            return false;
        };
        let (limit, protocol) = (plan.start_timeout, &plan.config.protocol);
        let problem = format!("the agent did not answer in {limit:?}; does it speak {protocol}?");
        self.give_up(StartUp::Unusable(problem));
        true
    }

    /// Why the agent was given up, if it said that it cannot be used.
    pub(crate) fn why_unusable(&self) -> Option<&str> {
        match &self.agent.as_ref()?.start_up {
            StartUp::Unusable(problem) => Some(problem),
            _ => None,
        }
    }

    pub(super) fn note_ending(&mut self, cause: EndCause, at: Timestamp) {
        let Some(agent) = &mut self.agent else { return };
        agent.ending = Some((cause, at));
        if cause == EndCause::OutputClosed {
            agent.start_up = StartUp::Unusable("the agent closed its output".into());
        }
    }

    pub(super) fn note_input_closed(&mut self) {
        if let Some(agent) = &mut self.agent {
            (agent.is_input_closed, agent.is_out_of_reach) = (true, true);
        }
    }

    pub(super) fn report_death(&mut self, exit: &Exit, context: &impl Context<Program>) {
        let Some(mut agent) = self.agent.take() else { return };
        for prompt in std::mem::take(&mut agent.open_prompts).into_keys() {
            self.tell(Activity::PromptWithdrawn(prompt));
        }
        self.tell(Activity::Active(false));

        if exit.was_killed && self.view(context).is_some_and(|view| is_at_rest(&view)) {
            let notice =
                "the agent was killed before it had exited; its exit hooks may not have run";
            self.tell(Activity::Notice(notice.into()));
        }

        let mut evidence = Evidence::new(&self.session, agent.number, Found::Exited);
        evidence.exited_at = agent.exited_at();
        // An agent that rests is meant to end once it has no host.
        let had_no_host =
            agent.is_input_closed || matches!(agent.ending, Some((EndCause::NoHost, _)));
        let is_expected = had_no_host && self.view(context).is_some_and(|view| !view.working);
        if !agent.was_ended_on_order() && agent.plan.is_some() && !is_expected {
            let problem = why_it_died(&agent, exit);
            self.account_for_death(&agent, exit, &problem, context);
            evidence.detail = Some(problem.into());
        }
        match (agent.is_remote(), agent.was_ended_on_order()) {
            (false, _) => self.record(evidence),
            // Only its transport has been ended so far.
            (true, true) => {
                self.jobs.push_back(Job::Probe { agent: agent.number, end_first: true })
            }
            (true, false) => {
                self.transport_failure = evidence.detail.map(|detail| (agent.number, detail));
                self.record(Evidence::new(&self.session, agent.number, Found::Unknown))
            }
        }
    }

    /// Says what an unasked death means for the messages that were waiting for this agent.
    fn account_for_death(
        &mut self,
        agent: &Connection,
        exit: &Exit,
        problem: &str,
        context: &impl Context<Program>,
    ) {
        let lost_conversation = match agent.start_up {
            StartUp::ConversationLost => true,
            StartUp::Until(_) => agent.translator.lost_conversation(&exit.last_errors),
            StartUp::Ready | StartUp::Unusable(_) => false,
        };
        let Some(view) = self.view(context) else { return };
        if lost_conversation && view.conversation.is_some() {
            let mut lost = ConversationLost::new(&self.session);
            lost.folder = agent.plan.as_ref().and_then(|plan| plan.config.folder.clone());
            self.record(lost);
            self.jobs.push_back(Job::WarnOfNewConversation);
        } else if agent.start_up != StartUp::Ready && has_delivery(&view) {
            self.start_failed(problem);
        } else {
            self.tell(Activity::Trouble(problem.into()));
        }
    }

    pub(super) fn warn_of_new_conversation(&mut self, context: &impl Context<Program>) {
        if self.view(context).is_some_and(|view| view.conversation.is_none() && has_delivery(&view))
        {
            let news = "the agent kept nothing of the stopped turn; this begins a new conversation";
            self.tell(Activity::Trouble(news.into()));
        }
    }

    /// Its agent has been dropped with the driver that had it.
    pub(super) fn recover_from_panic(&mut self, context: &impl Context<Program>) {
        self.start_failed("the host's own code panicked");
        if let Some(agent) = self.view(context).and_then(|view| view.agent) {
            self.jobs.push_back(Job::Probe { agent: agent.number, end_first: true });
        }
    }
}

/// An agent that a person has stopped is not waited for, since it may still be doing harm.
fn is_at_rest(view: &View) -> bool {
    !view.working && !matches!(view.hold, Some(Hold::Stopped | Hold::Closed))
}

fn has_delivery(view: &View) -> bool {
    view.effects.iter().any(|effect| matches!(effect.action, Action::Deliver { .. }))
}

fn why_it_died(agent: &Connection, Exit { status, last_errors, .. }: &Exit) -> String {
    const LAST_OUTPUT: &str = "\nIts last output: ";
    let what = if agent.is_remote() { "transport" } else { "agent" };
    let (problem, joint) = match (&agent.start_up, agent.ending.map(|(cause, _)| cause)) {
        (StartUp::Unusable(problem), _) => (problem.clone(), LAST_OUTPUT),
        (_, Some(EndCause::NoHost)) => {
            (format!("no host came back in time, so the {what} was ended"), LAST_OUTPUT)
        }
        (_, Some(EndCause::HolderEnded)) => {
            (format!("the {what}'s holder was ended, and so was the {what}"), LAST_OUTPUT)
        }
        (_, Some(EndCause::Asked)) if agent.is_input_closed => {
            (format!("its host died, and the next one ended the {what}"), LAST_OUTPUT)
        }
        _ if agent.is_input_closed => {
            (format!("its host died, and then the {what} exited ({status})"), ": ")
        }
        _ if agent.is_remote() => (format!("the transport ended ({status})"), ": "),
        _ => (format!("the agent exited ({status})"), ": "),
    };
    if last_errors.is_empty() { problem } else { format!("{problem}{joint}{last_errors}") }
}
