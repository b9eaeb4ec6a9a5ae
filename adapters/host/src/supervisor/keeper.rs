//! One session's thread: it carries out the session's effects, and reports what its agent does.

use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::agent::Conversation;
use super::family::Identity;
use super::mailboxes::{Inbox, Order};
use super::process::Process;
use super::recorder::{Recorder, may_pass};
use super::{Activity, CATCH_UP, end_orphan, probe_local};
use crate::agents::{Claude, Step};
use crate::command::*;
use crate::*;

/// How often a store that is out of room is tried again.
const RETRY: Duration = Duration::from_secs(1);

pub(super) struct Keeper {
    inbox: Inbox,
    host: Host,
    session: SessionId,
    process: Option<Process>,
    recorder: Recorder,
    /// Deliveries that wait for the agent to start up or for the disk to have room, in order.
    deliveries: Vec<Effect>,
    /// Dropped once the books have caught up with the agent.
    catching_up: Vec<SyncSender<()>>,
}

impl Keeper {
    pub fn new(inbox: Inbox) -> Self {
        Self {
            host: inbox.shared.host.clone(),
            session: inbox.session.clone(),
            inbox,
            process: None,
            recorder: Recorder::default(),
            deliveries: Vec::new(),
            catching_up: Vec::new(),
        }
    }

    pub fn run(mut self) {
        while let Some(orders) = self.inbox.take(self.is_idle()) {
            orders.into_iter().for_each(|order| self.obey(order));
            self.read_some();
            if self.process.as_mut().is_some_and(Process::advance) {
                self.bury();
            }
            if self.process.as_ref().is_none_or(|process| process.exited_at.is_none()) {
                self.catching_up.clear();
            }
            let failure = self.recorder.flush(&self.host);
            self.complain(failure);
            self.deliver();
            if !self.is_idle() {
                self.sleep();
            }
        }
    }

    fn is_idle(&self) -> bool {
        let done = self.deliveries.is_empty() && !self.recorder.is_behind();
        self.process.is_none() && (done || self.inbox.shared.mailboxes.is_quitting())
    }

    fn sleep(&self) {
        let mut interests = vec![PollFd::new(&self.inbox.ear, PollFlags::IN)];
        interests.extend(self.process.iter().flat_map(|process| process.pipes.interests()));
        let timeout = self.process.as_ref().map_or(RETRY, Process::poll_interval);
        // Whatever ends the wait, everything is looked at again.
        let _ = poll(&mut interests, Timespec::try_from(timeout).ok().as_ref());
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::CarryOut(effect) => self.carry_out(effect),
            Order::Respond(prompt, response) => {
                self.process.iter_mut().for_each(|it| _ = it.open_prompts.remove(&prompt));
                self.translate(|claude| claude.respond(&prompt, response));
            }
            Order::CatchUp(done) => {
                self.read_all();
                self.catching_up.push(done);
            }
            Order::CutShort(reply) => drop(reply.send(self.cut_short())),
            Order::Replace => {
                let is_lost =
                    |view: &View| view.agent.iter().any(|it| it.state == AgentState::Lost);
                if let Some(view) =
                    self.view().filter(|view| self.process.is_none() && is_lost(view))
                {
                    let failure = self.start(&view, true).err();
                    self.complain(failure);
                }
            }
            Order::End => self.process.iter_mut().for_each(Process::end),
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        // It may have been overtaken on its way here.
        let Some(view) = self.view().filter(|view| view.effects.contains(&effect)) else { return };
        let ours = self.process.as_ref().map(|process| process.number);
        match effect.action {
            Action::Deliver { .. } => self.deliveries.push(effect),
            Action::Interrupt { turn, .. } => self.translate(|claude| claude.interrupt(turn)),
            Action::EndAgent { agent, .. } if ours == Some(agent) => self.obey(Order::End),
            Action::EndAgent { .. } => end_orphan(&view).into_iter().for_each(|it| self.record(it)),
            Action::Probe { agent, .. } if ours == Some(agent) => {
                self.record(Evidence::new(&self.session, agent, Found::Alive));
            }
            Action::Probe { agent, .. } => {
                let (session, process) = (view.session, view.agent.and_then(|it| it.process));
                let found = probe_local(&UnsettledAgent { session, agent, process });
                self.record(Evidence::new(&self.session, agent, found));
            }
            _ => {}
        }
    }

    fn deliver(&mut self) {
        while let Some(effect) = self.deliveries.first().cloned() {
            self.end_after_persons_stop();
            let not_now = self.process.as_ref().is_some_and(|it| !it.ready || it.is_ending());
            if not_now || self.recorder.is_behind() || self.inbox.shared.mailboxes.is_quitting() {
                return;
            }
            let listed = self.view().filter(|view| view.effects.contains(&effect));
            let result = match (listed, effect.action) {
                (Some(view), _) if self.process.is_none() => match self.start(&view, false) {
                    Ok(()) => continue,
                    failed => failed,
                },
                (Some(_), Action::Deliver { send, text, notice, .. }) => {
                    self.hand_over(send, text, notice)
                }
                _ => Ok(()),
            };
            if result.as_ref().is_err_and(may_pass) {
                return;
            }
            self.deliveries.remove(0);
            self.complain(result.err().filter(|error| error.reason() != Some(Reason::Held)));
        }
    }

    fn hand_over(
        &mut self,
        send: SendId,
        text: Option<Text>,
        notice: Option<Notice>,
    ) -> Result<(), Error> {
        self.host.call(HandOver::new(&self.session, &send))?;
        self.translate(|claude| {
            if notice.is_none() {
                claude.allow_background_work();
            }
            claude.deliver(send, text.as_deref().unwrap_or_default())
        });
        Ok(())
    }

    fn start(&mut self, view: &View, replace: bool) -> Result<(), Error> {
        let agent = (self.inbox.shared.agent_for)(view);
        let number = view.agent.as_ref().map_or(1, |it| it.number.get().saturating_add(1)).into();
        // The mark is stored first: after a crash at any later point, the process can be found.
        let identity = Identity::marked();
        let started = AgentStarted::new(&self.session, number).process(identity.to_data());
        self.host.call(started.replace(replace))?;

        let command = agent.command(view);
        let program = command.get_program().to_owned();
        match Process::spawn(command, view, number, identity, agent.folder()) {
            Ok(process) => {
                self.record(AgentProcess::new(&self.session, number, process.identity.to_data()));
                self.process = Some(process);
                self.translate(Claude::begin);
            }
            Err(cause) => {
                let problem = format!("cannot start {program:?} in {:?}: {cause}", agent.folder());
                self.record(StartFailed::new(&self.session).detail(problem));
                self.record(Evidence::new(&self.session, number, Found::Absent));
            }
        }
        Ok(())
    }

    /// This thread alone reports the turn's end, so no wrap-up can slip in before the stop.
    fn cut_short(&mut self) -> Result<Answer, Error> {
        self.read_all();
        self.translate(Claude::end_background_work);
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

    /// Claude's background tasks would open new turns after the Stop. The next message resumes the
    /// conversation in a new process.
    fn end_after_persons_stop(&mut self) {
        let (Some(view), Some(process)) = (self.view(), &self.process) else { return };
        let mut stops = view.stops.iter().filter(|stop| stop.number > process.stops_before);
        let agent_has_work = view.turns.iter().any(|turn| turn.outcome == Outcome::Running)
            || view.sends.iter().any(|it| is_open(it.state) && it.state != SendState::Pending);
        if stops.any(|it| it.reason == StopReason::UserStop)
            && !agent_has_work
            && !process.is_ending()
        {
            // This is refused if the next message waits already. The process ends either way.
            self.record(Clear::new(&self.session));
            self.obey(Order::End);
        }
    }

    /// Says whether there was anything to read.
    fn read_some(&mut self) -> bool {
        let Some(pipes) = self.process.as_mut().map(|it| &mut it.pipes) else { return false };
        pipes.flush();
        let Some(lines) = pipes.read_lines() else { return false };
        for line in lines {
            self.translate(|claude| claude.heard(&line, SystemTime::now().into()));
        }
        true
    }

    /// Bounded, since the agent or a grandchild may write without end.
    fn read_all(&mut self) {
        let deadline = Instant::now() + CATCH_UP;
        while self.read_some() && Instant::now() < deadline {}
    }

    fn translate(&mut self, call: impl FnOnce(&mut Claude) -> Vec<Step>) {
        let steps = self.process.as_mut().map(|process| call(&mut process.translator));
        steps.into_iter().flatten().for_each(|step| self.take_step(step));
    }

    fn take_step(&mut self, step: Step) {
        let Some(process) = &mut self.process else { return };
        match step {
            Step::Submit(command) => {
                let may_end_work = matches!(command, Command::TurnEnd(_) | Command::SendAnswer(_));
                self.record(command);
                if may_end_work {
                    self.end_after_persons_stop();
                }
            }
            Step::Write(line) => process.pipes.write_line(&line),
            Step::Ready => process.ready = true,
            Step::Active(active) => self.tell(Activity::Active(active)),
            Step::Text(words) => self.tell(Activity::Text(words)),
            Step::Prompt(prompt) => {
                process.open_prompts.insert(prompt.id.clone());
                self.tell(Activity::Prompt(prompt));
            }
            Step::PromptWithdrawn(prompt) => {
                process.open_prompts.remove(&prompt);
                self.tell(Activity::PromptWithdrawn(prompt));
            }
            Step::Report(call) => {
                let stored = self.host.call(call.report.clone());
                let stored = stored.map(drop).map_err(|error| error.to_string());
                self.translate(|claude| claude.reported(call, stored));
            }
            Step::Conversation(id) => {
                let conversation = Conversation { id, folder: process.folder.clone() };
                self.remember(Some(conversation));
            }
            Step::ConversationLost => process.lost_conversation = true,
            _ => {}
        }
    }

    /// An agent is gone when it has exited, and its output has been read to the end.
    fn bury(&mut self) {
        self.read_all();
        let Some(mut process) = self.process.take() else { return };
        let last_words = process.reap();
        for prompt in std::mem::take(&mut process.open_prompts) {
            self.tell(Activity::PromptWithdrawn(prompt));
        }
        self.tell(Activity::Active(false));
        let problem = match process.lost_conversation {
            true => self.lose_conversation(&process.folder),
            false => format!("the agent exited {last_words}"),
        };
        if !process.asked_to_end && !process.ready {
            self.record(StartFailed::new(&self.session).detail(problem));
        } else if !process.asked_to_end {
            self.tell(Activity::Trouble(problem));
        }
        let mut exit = Evidence::new(&self.session, process.number, Found::Exited);
        exit.exited_at = process.exited_at;
        self.record(timer_ended(&self.session));
        self.record(exit);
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

    fn remember(&mut self, conversation: Option<Conversation>) {
        if let Some(view) = self.view().filter(|view| Conversation::of(view) != conversation) {
            self.record(Conversation::store(&view, conversation));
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
        (self.inbox.shared.observer)(&self.session, activity);
    }
}

fn is_open(state: SendState) -> bool {
    matches!(state, SendState::Pending | SendState::HandedOver | SendState::Accepted)
}

/// Claude's timer lives in its process.
pub(super) fn timer_ended(session: &SessionId) -> Command {
    WaitEnd::new(session, Claude::TIMER_WAIT).into()
}
