//! Runs one session's agent, with no I/O, clock or thread.
//!
//! The [`Driver`] carries out the effects that the rules list, and reports what the agent does. It
//! decides no outcome. Whoever owns it gives it each [`Input`], then calls [`Driver::poll`] and
//! does each [`Output`] until there is none, and comes back by [`Driver::deadline`].
//!
//! This module is for lastword's own crates, and may change in any release.

mod backlog;
mod checkpoint;
mod connection;
mod delivering;
mod ending;
mod interface;
mod probing;
mod serving;
mod steps;
mod team;

use std::collections::VecDeque;
use std::time::Duration;

use lastword_core::command::{Brief, Evidence, Woke};
use lastword_core::{
    Action, AgentNumber, Command, Detail, Effect, Found, Key, Request, SendId, SessionId,
    Timestamp, View,
};
use serde::{Deserialize, Serialize};

pub use crate::json::{Frames, LARGE_LINE_BYTES};
use crate::{Launch, Step, Translator};
use backlog::Backlog;
use connection::Connection;
pub use interface::{
    Activity, Completion, Context, EndCause, Exit, Input, Now, Output, Plan, Seat, StoreFailure,
    Stored,
};
use team::Order;

/// One session's state between the rules and its agent. `Program` is what the owner needs in order
/// to start an agent: the driver only hands it back.
#[derive(Debug)]
pub struct Driver<Program> {
    session: SessionId,
    /// That of the latest poll.
    now: Now,
    inputs: VecDeque<Input>,
    /// What is left to do for the input in hand. It comes before the next input.
    jobs: VecDeque<Job>,
    outputs: VecDeque<Output<Program>>,
    /// Why the latest request was made. Nothing else is done until its completion has come.
    awaited: Option<Awaited<Program>>,
    completion: Option<Completion>,
    backlog: Backlog,
    agent: Option<Connection>,
    /// The `deliver` effects that wait for the agent or for the store, in order.
    deliveries: VecDeque<Effect>,
    /// When to look for a lost agent again, and how long the pause before that is.
    next_probe: Option<(Duration, Duration)>,
    /// Why the transport of a lost agent ended, until that agent is found to be gone.
    transport_failure: Option<(AgentNumber, Detail)>,
    /// No agent is started any more.
    quitting: bool,
    /// When the input in hand came, if no host was there then.
    missed_at: Option<Timestamp>,
    /// When it took over from an earlier host's checkpoint.
    restored_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize)]
enum Job {
    Step(Step),
    /// Answer a tool call.
    Serve(ToolRoute, serde_json::Value),
    /// Tell the host, if the rules let a message go to a new conversation.
    WarnOfNewConversation,
    /// Write a message that an earlier host handed over, if it did.
    FinishHandOver(SendId),
    /// Store what a tool call came to, if an earlier host did not, and reply.
    Order(PendingOrder),
    Probe {
        agent: AgentNumber,
        end_first: bool,
    },
}

/// The way by which a tool message came, and by which its reply goes back.
#[derive(Debug, Serialize, Deserialize)]
enum ToolRoute {
    Translator(crate::ToolRequest),
    Socket(u64),
}

/// A tool call whose reply waits for the store.
#[derive(Debug, Serialize, Deserialize)]
struct PendingOrder {
    route: ToolRoute,
    id: serde_json::Value,
    order: Order,
}

#[derive(Debug)]
enum Awaited<Program> {
    /// The first fact of the backlog is being stored.
    Fact,
    Start {
        plan: Plan<Program>,
        agent: AgentNumber,
        for_delivery: bool,
    },
    Spawn {
        plan: Plan<()>,
        agent: AgentNumber,
    },
    HandOver(SendId),
    Order(PendingOrder),
    Probe {
        agent: AgentNumber,
    },
}

impl<Program> Driver<Program> {
    /// For a session that has no agent of ours yet.
    pub fn new(session: SessionId) -> Self {
        Self {
            session,
            now: Now::default(),
            inputs: VecDeque::new(),
            jobs: VecDeque::new(),
            outputs: VecDeque::new(),
            awaited: None,
            completion: None,
            backlog: Backlog::default(),
            agent: None,
            deliveries: VecDeque::new(),
            next_probe: None,
            transport_failure: None,
            quitting: false,
            missed_at: None,
            restored_at: Timestamp::default(),
        }
    }

    /// Listens to an agent that someone else has started and writes to.
    pub(crate) fn observe(&mut self, launch: &Launch, translator: Box<dyn Translator>) {
        self.agent = Some(Connection::observed(launch.agent, translator));
    }

    /// Takes an input. The next [`Driver::poll`] acts on it.
    pub fn handle(&mut self, input: Input) {
        match input {
            Input::Completed(completion) => self.completion = Some(completion),
            input => self.inputs.push_back(input),
        }
    }

    /// The next thing to do. After a request, it gives nothing until it has the completion.
    pub fn poll(&mut self, now: Now, context: &impl Context<Program>) -> Option<Output<Program>> {
        self.now = now;
        while self.outputs.is_empty() && self.advance(context) {}
        self.outputs.pop_front()
    }

    /// The [`Now::uptime`] by which to poll again, even with no input.
    pub fn deadline(&self) -> Option<Duration> {
        let start_up = self.agent.as_ref().and_then(Connection::start_deadline);
        let probe = self.next_probe.map(|(due, _)| due);
        let silence = self.agent.as_ref().and_then(Connection::silence_deadline);
        [start_up, silence, probe, self.backlog.retry_at()].into_iter().flatten().min()
    }

    /// Whether it has nothing to do, now or later, so that it can be dropped.
    pub fn is_idle(&self) -> bool {
        let is_acting = self.awaited.is_some() || !self.inputs.is_empty() || !self.jobs.is_empty();
        let has_plans =
            !self.deliveries.is_empty() || self.next_probe.is_some() || self.backlog.is_behind();
        self.agent.is_none() && !is_acting && (self.quitting || !has_plans)
    }

    /// Whether its agent's lines may be given as [`Input::Frames`]. A host's own translator gets the text.
    pub fn takes_frames(&self) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.translator.built_in().is_some())
    }

    /// Whether the agent has exited, and the rules have yet to hear of that.
    pub fn has_unreported_exit(&self) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.exited_at().is_some())
    }

    /// Does the most urgent thing that can be done. Says whether there was one.
    fn advance(&mut self, context: &impl Context<Program>) -> bool {
        if self.awaited.is_some() {
            let Some(completion) = self.completion.take() else { return false };
            self.complete(completion, context);
        } else if let Some(fact) = self.backlog.next(self.now.uptime) {
            // G7: a deadline that an old fact sets must not be over before any host could act.
            let is_old = fact.at.is_some_and(|at| at < self.restored_at);
            let woke = is_old.then(|| Woke::new().session(&self.session).into());
            self.request(Output::Submit([fact].into_iter().chain(woke).collect()), Awaited::Fact);
        } else if let Some(job) = self.jobs.pop_front() {
            self.do_job(job, context);
        } else if let Some(input) = self.inputs.pop_front() {
            self.missed_at = None;
            self.act_on(input, context);
        } else {
            self.missed_at = None;
            return self.give_up_on_slow_start()
                || self.tell_of_silence()
                || self.probe_again(context)
                || self.deliver(context);
        }
        true
    }

    fn act_on(&mut self, input: Input, context: &impl Context<Program>) {
        if let Some(agent) = self.agent.as_mut().filter(|_| input.is_from_link()) {
            agent.inputs_taken += 1;
        }
        match input {
            Input::Missed { at, input } => {
                self.missed_at = Some(at);
                self.act_on(*input, context);
            }
            Input::InputClosed => self.note_input_closed(),
            Input::Effect(effect) => self.carry_out(effect, context),
            Input::Line { line, at } => self.hear(|translator| translator.heard(&line, at)),
            Input::Frames { frames, at } => self.hear(|translator| frames.tell(translator, at)),
            Input::Overheard(frame) => self.translate(|translator| translator.overheard(&frame)),
            Input::ToolMessage { connection, line } => {
                let message = crate::parse_line(&line).unwrap_or_default();
                self.take_tool_message(ToolRoute::Socket(connection), message, context);
            }
            Input::Ending { cause, at } => self.note_ending(cause, at),
            Input::Gone(exit) => self.report_death(&exit, context),
            Input::Respond { prompt, response } => self.respond(&prompt, response),
            Input::HeldBack => self.note_held_back(context),
            Input::Replace => self.replace(context),
            Input::EndAgent => self.end_agent(context),
            Input::UnstoredStop(stop) => {
                self.record(*stop);
                self.end_agent(context);
            }
            Input::Quit => {
                (self.quitting, self.next_probe) = (true, None);
                self.end_agent(context);
            }
            Input::HostPanicked => self.recover_from_panic(context),
            Input::Completed(_) => {}
        }
    }

    fn carry_out(&mut self, effect: Effect, context: &impl Context<Program>) {
        // It may have been overtaken on its way here.
        if !self.is_listed(&effect, context) {
            return;
        }
        let ours = self.agent.as_ref().map(|agent| agent.number);
        match effect.action {
            Action::Deliver { .. } => self.deliveries.push_back(effect),
            // ACP's translator would answer in the agent's place, which passes for a sign of life.
            Action::Interrupt { .. } if self.has_unreported_exit() => {}
            Action::Interrupt { agent, turn, .. } if ours == Some(agent) => {
                self.translate(|translator| translator.interrupt(turn));
            }
            Action::EndBackgroundWork { agent, .. } if ours == Some(agent) => {
                self.translate(|translator| translator.end_background_work());
            }
            Action::EndAgent { agent, .. } if ours == Some(agent) => self.end_agent(context),
            Action::Probe { agent, .. } if ours == Some(agent) => {
                self.record(Evidence::new(&self.session, agent, Found::Alive));
            }
            Action::EndAgent { .. } | Action::Probe { .. } => self.probe(context),
            Action::Wake { .. } => match self.view(context).and_then(|view| context.seat(&view)) {
                Some(_) => self.record(Brief::new(&self.session)),
                None => self.tell(Activity::Wake),
            },
            _ => {}
        }
    }

    fn do_job(&mut self, job: Job, context: &impl Context<Program>) {
        match job {
            Job::Step(step) => self.take_step(step, context),
            Job::Serve(route, message) => self.serve(route, &message, context),
            Job::WarnOfNewConversation => self.warn_of_new_conversation(context),
            Job::FinishHandOver(send) => self.finish_hand_over(&send, context),
            Job::Order(pending) => self.submit_order(pending),
            Job::Probe { agent, end_first } => self.look_for(agent, end_first, context),
        }
    }

    fn complete(&mut self, completion: Completion, context: &impl Context<Program>) {
        match (self.awaited.take(), completion) {
            (Some(Awaited::Fact), Completion::Stored(result)) => {
                let is_held = self.agent.as_ref().is_some_and(Connection::is_held);
                if let Some(problem) = self.backlog.note_result(result, self.now.uptime, is_held) {
                    self.tell(Activity::Trouble(problem));
                }
            }
            (Some(Awaited::Start { plan, agent, for_delivery }), Completion::Stored(result)) => {
                self.started(plan, agent, for_delivery, result, context);
            }
            (Some(Awaited::Spawn { plan, agent }), Completion::Spawned(result)) => {
                self.spawned(plan, agent, result, context);
            }
            (Some(Awaited::HandOver(_)), Completion::Stored(result)) => self.handed_over(result),
            (
                Some(Awaited::Order(PendingOrder { route, id, order })),
                Completion::Stored(result),
            ) => {
                self.reply_to_call(route, &id, order.words_for(result));
            }
            (Some(Awaited::Probe { agent }), Completion::Probed(found)) => {
                self.probed(agent, found, context);
            }
            // It answers no request of ours, which is still awaited.
            (awaited, _) => self.awaited = awaited,
        }
    }

    fn request(&mut self, output: Output<Program>, why: Awaited<Program>) {
        self.outputs.push_back(output);
        self.awaited = Some(why);
    }

    /// Has a fact stored before the next job, unless the store cannot take it for now.
    fn record(&mut self, fact: impl Into<Command>) {
        let mut fact = Request::new(fact).at(self.time());
        match fact.command {
            // A later input is as good a sign, and each would cost a sync.
            Command::Heartbeat(_) if self.missed_at.is_some() && !self.inputs.is_empty() => return,
            // The rules take these anew if they come again. They know the other facts' repeats.
            Command::Ask(_) | Command::StopAnswer(_) => fact.key = self.next_key(),
            _ => {}
        }
        self.backlog.push(fact);
    }

    /// When what is being acted on happened.
    fn time(&self) -> Timestamp {
        self.missed_at.unwrap_or(self.now.clock)
    }

    /// For a command that the next host may submit again, as it cannot know whether this one did.
    fn next_key(&mut self) -> Option<Key> {
        let agent = self.agent.as_mut().filter(|agent| agent.is_held())?;
        agent.keys_used += 1;
        Some(format!("lastword:{}.{}", agent.number, agent.keys_used).into())
    }

    fn tell(&mut self, activity: Activity) {
        self.outputs.push_back(Output::Tell(activity));
    }

    fn view(&self, context: &impl Context<Program>) -> Option<View> {
        context.view(&self.session)
    }

    fn is_listed(&self, effect: &Effect, context: &impl Context<Program>) -> bool {
        context.session(&self.session).is_some_and(|session| session.effects().contains(effect))
    }
}
