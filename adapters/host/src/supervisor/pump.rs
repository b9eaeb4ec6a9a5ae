//! A session's thread. It gives the driver what happens, does what the driver says, and decides
//! nothing.

mod holding;
mod parsing;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Sender, SyncSender};
use std::time::{Duration, Instant, SystemTime};

use lastword_process::holder::Action as ToAgent;

use super::activity::Activity;
use super::context::{HostContext, Program};
use super::event::EventKind;
use super::mailboxes::{Inbox, Message};
use super::probing::look_for;
use super::process::AgentProcess;
use crate::agents::Response;
use crate::agents::driver::{Completion, Context, Driver, Input, Now, Output, StoreFailure};
use crate::{Command, Data, Error, Found};
use holding::Commits;

/// How long a close, an eviction or a host stop waits for what the agent has already written.
pub(super) const CATCH_UP: Duration = Duration::from_secs(1);
/// An agent is held back while a reader has this much of its events unread.
const MAX_UNREAD_BYTES: usize = 1 << 20;
/// The same while it is being stopped, when its answer lies behind what it wrote before.
const MAX_UNREAD_BYTES_IN_A_STOP: usize = 32 << 20;
/// How often an agent that is held back counts as giving a sign of life.
const HELD_BACK_HEARTBEAT: Duration = Duration::from_secs(1);
/// With this many sessions at work, agents that are ended within a second share one search of the processes.
const MANY_AGENTS: usize = 4;
const NOBODY_TO_ASK: &str = "Nobody is there to ask, so this is not allowed.";

pub(super) struct Pump {
    context: Arc<HostContext>,
    inbox: Inbox,
    driver: Driver<Program>,
    process: Option<AgentProcess>,
    /// The driver's uptime counts from here.
    began: Instant,
    /// Dropped once the store has caught up with the agent.
    catching_up: Vec<SyncSender<()>>,
    /// The agent has been interrupted, and still has work.
    is_stopping: bool,
    /// When the next heartbeat is due, while the agent is held back.
    held_back_until: Option<Instant>,
    /// Dropped once the agent is gone.
    awaiting_end: Vec<Sender<()>>,
    commits: Commits,
    has_failed_to_store: bool,
}

impl Pump {
    pub fn new(context: Arc<HostContext>, inbox: Inbox) -> Self {
        let (driver, began) = (Driver::new(inbox.session.clone()), Instant::now());
        Self {
            context,
            inbox,
            driver,
            process: None,
            began,
            catching_up: Vec::new(),
            is_stopping: false,
            held_back_until: None,
            awaiting_end: Vec::new(),
            commits: Commits::default(),
            has_failed_to_store: false,
        }
    }

    pub fn run(mut self) {
        let mut was_panicking = false;
        while let Some(messages) = self.inbox.take(self.driver.is_idle()) {
            // The host's own translator, observer and transport are called in here.
            let has_panicked = catch_unwind(AssertUnwindSafe(|| self.go_round(messages))).is_err();
            if has_panicked {
                (self.process, self.commits) = (None, Commits::default());
                self.start_afresh();
                // If reporting a panic panics too, trying again would never end.
                if !was_panicking {
                    self.driver.handle(Input::HostPanicked);
                }
            }
            was_panicking = has_panicked;
        }
        // The store could not take the agent's end, so the holder keeps it for the next host.
        self.process.take().into_iter().for_each(AgentProcess::leave);
    }

    fn start_afresh(&mut self) {
        self.context.narrator.end_staging(&self.inbox.session);
        self.driver = Driver::new(self.inbox.session.clone());
        if self.inbox.is_quitting() {
            self.driver.handle(Input::Quit);
        }
    }

    /// Acts on the messages, then waits for output from the agent, a message or a deadline.
    fn go_round(&mut self, messages: Vec<Message>) {
        self.context.narrator.catch_up(&self.inbox.session);
        messages.into_iter().for_each(|message| self.take_message(message));
        // The agent may have opened a turn or exited while the last facts were being stored. The
        // driver must know of that before it hands a message over.
        self.read(Some(Instant::now()));
        if !self.driver.has_unreported_exit() {
            self.catching_up.clear();
        }
        if !self.has_agent() {
            self.awaiting_end.clear();
        }
        let deadline = self.driver.deadline().and_then(|uptime| self.began.checked_add(uptime));
        if self.has_agent() {
            self.read(deadline);
        } else if !self.driver.is_idle() {
            self.inbox.waker.wait(deadline);
        }
    }

    fn take_message(&mut self, message: Message) {
        self.is_stopping |= message.is_interrupt();
        match message {
            Message::Input(input) => self.driver.handle(input),
            Message::CatchUp(done) => {
                self.catching_up.push(done);
                self.read_what_is_written(CATCH_UP);
            }
            Message::Attach(attach) => self.attach(attach),
            Message::AwaitEnd(done) => self.awaiting_end.push(done),
            Message::Leave => self.leave(),
        }
    }

    fn has_agent(&self) -> bool {
        self.process.as_ref().is_some_and(|process| !process.is_gone())
    }

    /// Bounded, since the agent or a grandchild may write without end.
    fn read_what_is_written(&mut self, limit: Duration) {
        let began = Instant::now();
        let Some(held) = self.held() else {
            while began.elapsed() < limit && self.read(Some(began)) {}
            return;
        };
        held.link.sync();
        // Whatever has come already is read, however long that takes.
        self.read(Some(began));
        while began.elapsed() < limit && self.held().is_some_and(|held| !held.link.is_synced()) {
            self.read(Some(began + limit));
        }
        // Those reads may have taken a wake that was meant for a message.
        self.inbox.waker.wake();
    }

    /// Gives the driver the agent's next outputs, if any come in time. It gets them together, so
    /// that it delivers no message between the end of one turn and the start of the next.
    fn read(&mut self, deadline: Option<Instant>) -> bool {
        let deadline = deadline.into_iter().chain(self.hold_back()).min();
        let mut inputs =
            self.process.as_mut().map(|process| process.read(deadline)).unwrap_or_default();
        let wants_frames =
            !inputs.is_empty() && self.context.narrator.wants_frames(&self.inbox.session);
        let has_read = !inputs.is_empty();
        self.report_recording_failure();
        for input in inputs.iter().filter(|_| wants_frames) {
            if let Input::Line { line, .. } = input {
                self.tell_frame(true, line);
            }
        }
        self.parse_large_lines(&mut inputs);
        inputs.into_iter().for_each(|input| self.driver.handle(input));
        self.drive();
        has_read
    }

    /// Pauses the agent's output while a reader of its events is behind. Says when to come back.
    fn hold_back(&mut self) -> Option<Instant> {
        let (process, Inbox { session, waker, .. }) = (self.process.as_mut()?, &self.inbox);
        self.is_stopping =
            self.is_stopping && self.context.view(session).is_some_and(|view| view.working);
        let is_urgent = self.is_stopping || !self.catching_up.is_empty();
        let limit = if is_urgent { MAX_UNREAD_BYTES_IN_A_STOP } else { MAX_UNREAD_BYTES };
        let is_held_back = self.context.narrator.is_behind(session, limit, waker);
        process.pause(is_held_back);

        let now = Instant::now();
        if self.held_back_until.take_if(|due| !is_held_back || *due <= now).is_some()
            && is_held_back
        {
            self.driver.handle(Input::HeldBack);
        }
        is_held_back.then(|| *self.held_back_until.get_or_insert(now + HELD_BACK_HEARTBEAT))
    }

    /// Does what the driver says, until it has nothing more to say.
    fn drive(&mut self) {
        while let Some(output) = self.driver.poll(self.now(), &*self.context) {
            self.commits.is_due = true;
            if let Some(completion) = self.carry_out(output) {
                self.driver.handle(Input::Completed(completion));
            }
        }
        self.report_recording_failure();
        self.commit();
        self.release_if_settled();
    }

    fn carry_out(&mut self, output: Output<Program>) -> Option<Completion> {
        match output {
            Output::Submit(mut unit) => {
                // On a full disk the store has room for the turn's end, but perhaps not for these.
                if !self.has_failed_to_store {
                    self.add_last_words(&mut unit);
                }
                if unit.iter().any(|request| matches!(request.command, Command::Ask(_))) {
                    let session = &self.inbox.session;
                    self.context
                        .narrator
                        .hide_prompts(session, self.context.denies_prompts(session));
                }
                self.commit();
                let stored = self.context.host.submit_all(unit).wait();
                self.has_failed_to_store = matches!(stored, Err(Error::Io { .. }));
                self.context.narrator.catch_up(&self.inbox.session);
                self.commits.is_due = true;
                return Some(Completion::Stored(stored.map_err(classify)));
            }
            Output::Spawn { program: (agent, identity), launch } => {
                let (context, Inbox { session, waker, .. }) = (&self.context, &self.inbox);
                (self.process, self.commits) = (None, Commits::default());
                context.adopted.lock().remove(session);
                context.recheck_description(session, &agent);
                let spawned = AgentProcess::spawn(&agent, identity, launch, context, waker.clone());
                return Some(Completion::Spawned(spawned.map(|(mut process, translator)| {
                    if process.held().is_some() {
                        context.narrator.begin_staging(session, waker);
                    }
                    (translator, self.process.insert(process).identity())
                })));
            }
            Output::Probe { process, end_first } => {
                return Some(Completion::Probed(self.probe(process.as_ref(), end_first)));
            }
            Output::Write(line) => {
                if self.context.narrator.wants_frames(&self.inbox.session) {
                    self.tell_frame(false, &line);
                }
                self.process.as_mut()?.act(ToAgent::Write(line));
            }
            Output::ReplyToTool { connection, line } => {
                self.process.as_mut()?.act(ToAgent::ReplyToTool { connection, line });
            }
            Output::End => self.end_agent(ToAgent::End),
            Output::EndAtRest => self.end_agent(ToAgent::EndAtRest),
            Output::Tell(activity) => self.pass_on(Activity::of(activity)),
        }
        None
    }

    fn end_agent(&mut self, how: ToAgent) {
        let Some(process) = &mut self.process else { return };
        if self.inbox.count_all() >= MANY_AGENTS {
            let strangers = self.context.survey.lock().strangers_to(process.own_identity());
            process.act(ToAgent::PassOver(strangers));
        }
        process.act(how);
    }

    fn pass_on(&mut self, activity: Activity) {
        match activity {
            Activity::Prompt(asked) if self.context.denies_prompts(&self.inbox.session) => {
                self.tell(Activity::Notice(format!(
                    "denied {}, since nobody is asked",
                    asked.tool
                )));
                let response = Response::Deny(NOBODY_TO_ASK.into());
                self.driver.handle(Input::Respond { prompt: asked.id, response });
            }
            activity => self.tell(activity),
        }
    }

    fn tell_frame(&self, from_agent: bool, line: &str) {
        let frame = EventKind::Frame { from_agent, line: line.into() };
        self.context.narrator.tell(&self.inbox.session, frame);
    }

    fn probe(&self, process: Option<&Data>, end_first: bool) -> Found {
        let view = self.context.view(&self.inbox.session);
        let remote = view.and_then(|view| self.context.agent(&view).ok()?.remote);
        look_for(process, remote.as_deref(), end_first)
    }

    fn report_recording_failure(&mut self) {
        if let Some(cause) = self.process.as_mut().and_then(AgentProcess::take_recording_failure) {
            self.tell(Activity::Trouble(format!("the recording ends here: {cause}")));
        }
    }

    /// As with events, the observer hears of a held agent's doings only once the holder has them.
    fn tell(&mut self, activity: Activity) {
        self.context.narrate(&self.inbox.session, &activity);
        match self.held() {
            Some(_) => self.commits.untold.push(activity),
            None => self.context.tell_observer(&self.inbox.session, activity),
        }
    }

    fn now(&self) -> Now {
        Now { clock: SystemTime::now().into(), uptime: self.began.elapsed() }
    }
}

fn classify(error: Error) -> StoreFailure {
    match error {
        Error::Refused(refusal) => StoreFailure::Refused(refusal),
        Error::Io { .. } => StoreFailure::Transient(error.to_string()),
        _ => StoreFailure::Fatal(error.to_string()),
    }
}
