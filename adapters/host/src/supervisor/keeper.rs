//! One session's thread: it carries out the session's effects, and reports what its agent does.

mod delivering;
mod ending;
mod listening;
mod probing;
mod waking;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::mailboxes::{Inbox, Order};
use super::process::Process;
use super::recorder::Recorder;
use super::{Activity, Shared};
use crate::command::Evidence;
use crate::*;
use probing::Probing;

/// How often a keeper without an agent looks again at what it could not do yet.
const RETRY: Duration = Duration::from_secs(1);

pub(super) struct Keeper {
    inbox: Inbox,
    shared: Arc<Shared>,
    host: Host,
    session: SessionId,
    process: Option<Process>,
    recorder: Recorder,
    /// Deliveries that wait for the agent to take them or for the disk to have room, in order.
    deliveries: Vec<Effect>,
    /// A `wake` waits for the orchestrator to come to rest.
    woken: bool,
    /// Set while an agent on another machine is not proven gone.
    probing: Option<Probing>,
    /// Dropped once the books have caught up with the agent.
    catching_up: Vec<SyncSender<()>>,
}

impl Keeper {
    pub fn new(inbox: Inbox) -> Self {
        Self {
            shared: inbox.shared.clone(),
            host: inbox.shared.host.clone(),
            session: inbox.session.clone(),
            inbox,
            process: None,
            recorder: Recorder::default(),
            deliveries: Vec::new(),
            woken: false,
            probing: None,
            catching_up: Vec::new(),
        }
    }

    pub fn run(mut self) {
        while let Some(orders) = self.inbox.take(self.is_idle()) {
            // It calls the host's translator and observer.
            if catch_unwind(AssertUnwindSafe(|| self.go_round(orders))).is_err() {
                self.abandon();
            }
            if !self.is_idle() {
                self.sleep();
            }
        }
    }

    fn go_round(&mut self, orders: Vec<Order>) {
        orders.into_iter().for_each(|order| self.obey(order));
        self.read_some();
        self.serve_tool_socket();
        if self.process.as_mut().is_some_and(Process::advance) {
            self.bury();
        }
        if self.process.as_ref().is_none_or(|process| process.exited_at.is_none()) {
            self.catching_up.clear();
        }
        let failure = self.recorder.flush(&self.host);
        self.complain(failure);
        self.probe_again();
        self.brief();
        self.deliver();
    }

    fn is_idle(&self) -> bool {
        let waits = !self.deliveries.is_empty() || self.woken || self.probing.is_some();
        self.process.is_none() && (!waits && !self.recorder.is_behind() || self.is_quitting())
    }

    fn is_quitting(&self) -> bool {
        self.shared.mailboxes.is_quitting()
    }

    fn sleep(&self) {
        let mut interests = vec![PollFd::new(&self.inbox.ear, PollFlags::IN)];
        interests.extend(self.process.iter().flat_map(Process::interests));
        let timeout = self.process.as_ref().map_or(RETRY, Process::poll_interval);
        // Whatever ends the wait, everything is looked at again.
        let _ = poll(&mut interests, Timespec::try_from(timeout).ok().as_ref());
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::CarryOut(effect) => self.carry_out(effect),
            Order::Respond(prompt, response) => {
                self.process.iter_mut().for_each(|it| _ = it.open_prompts.remove(&prompt));
                self.translate(|it| it.respond(&prompt, response));
            }
            Order::CatchUp(done) => {
                self.read_all();
                self.catching_up.push(done);
            }
            Order::CutShort(reply) => drop(reply.send(self.cut_short())),
            Order::EndBackgroundWork => self.translate(|it| it.end_background_work()),
            Order::Replace => self.replace(),
            Order::End => self.process.iter_mut().for_each(Process::end),
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        // It may have been overtaken on its way here.
        let Some(view) = self.view().filter(|view| view.effects.contains(&effect)) else { return };
        let ours = self.process.as_ref().map(|process| process.number);
        match effect.action {
            Action::Deliver { .. } => self.deliveries.push(effect),
            Action::Interrupt { turn, .. } => self.translate(|it| it.interrupt(turn)),
            Action::EndAgent { agent, .. } if ours == Some(agent) => self.obey(Order::End),
            Action::Probe { agent, .. } if ours == Some(agent) => {
                self.record(Evidence::new(&self.session, agent, Found::Alive));
            }
            Action::EndAgent { .. } | Action::Probe { .. } => self.probe(&view),
            Action::Wake { .. } => self.wake(&view),
            _ => {}
        }
    }

    fn view(&self) -> Option<View> {
        self.host.view(&self.session).ok()
    }

    fn record(&mut self, fact: impl Into<Command>) {
        let failure = self.recorder.record(&self.host, fact.into());
        self.complain(failure);
    }

    fn complain(&self, failure: Option<Error>) {
        failure.into_iter().for_each(|error| self.tell(Activity::Trouble(error.to_string())));
    }

    fn tell(&self, activity: Activity) {
        (self.shared.observer)(&self.session, activity);
    }
}
