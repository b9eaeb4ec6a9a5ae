//! What reaches a run from outside: signals, and a person's commands over the socket. Each has a
//! thread, so that neither waits for a main thread whose output is blocked.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::{Receiver, Sender};
use lastword::agents::Response;
use lastword::command::{Close, Evict, SendMessage, Stop, Withdraw};
use lastword::{Answer, By, Command, Error, Reason, SessionId, WaitId};
use lastword_protocol::Failure;
use lastword_protocol::control::Listener;
use parking_lot::Mutex;

use super::Run;
use crate::prompts::{Desk, reason_as_message};
use crate::system::{self, SIGINT, Signal, Signals};
use crate::{stores, terminal, threads};

/// A run that has been asked to end exits if its output takes nothing for this many checks in a row.
const BLOCKED_CHECKS: u32 = 20;
const BETWEEN_CHECKS: Duration = Duration::from_millis(100);

/// What has been asked of the run so far.
#[derive(Default)]
struct Asked {
    /// So the next Ctrl-C closes the session.
    is_stopped: bool,
    was_ctrl_c_typed: bool,
    /// The run is to end now, even if its store cannot record that.
    gave_up: bool,
    /// The signal that made it quit.
    signal: Option<i32>,
    /// Why that quit could not be stored.
    failure: Option<Error>,
    is_output_watched: bool,
}

/// Whether the run still takes messages.
#[derive(PartialEq)]
enum Door {
    Open,
    /// A message reached the agent just as the task ended, and its turn is waited for.
    Ajar,
    Closed,
}

#[derive(Clone)]
pub struct Stopper {
    run: Arc<Run>,
    asked: Arc<Mutex<Asked>>,
    door: Arc<Mutex<Door>>,
    nudge: Sender<()>,
}

impl Stopper {
    /// The channel says when [`Stopper::close_if_over`] may have another answer.
    pub fn new(run: Arc<Run>) -> (Self, Receiver<()>) {
        let (nudge, nudges) = crossbeam_channel::bounded(1);
        (Self { run, asked: Arc::default(), door: Mutex::new(Door::Open).into(), nudge }, nudges)
    }

    pub fn act_on(&self, mut signals: Signals) -> io::Result<()> {
        let this = self.clone();
        threads::spawn(move || {
            while let Some(Signal { number, is_from_terminal }) = signals.wait() {
                let was_stopped = this.note_signal(number, is_from_terminal);
                // While a database is down the first would keep the next from being acted on.
                let own = this.clone();
                if threads::spawn(move || own.on_signal(number, was_stopped)).is_err() {
                    this.on_signal(number, was_stopped);
                }
            }
        })
    }

    pub fn answer_on(&self, listener: Listener) -> io::Result<Listener> {
        let this = self.clone();
        listener.start(self.run.supervisor.clone().into(), move |command| this.by_person(command))
    }

    /// Whether the run is over. If so, it takes no more messages.
    pub fn close_if_over(&self) -> Result<bool, Error> {
        let mut door = self.door.lock();
        let is_awaited = *door == Door::Ajar && self.run.view()?.working;
        if self.run.has_outcome()? && !is_awaited || self.asked.lock().gave_up {
            *door = Door::Closed;
        }
        Ok(*door == Door::Closed)
    }

    pub fn quit_signal(&self) -> Option<i32> {
        self.asked.lock().signal
    }

    pub fn failure(&self) -> Option<Error> {
        self.asked.lock().failure.clone()
    }

    /// A shell ends its loop only if the program dies of the Ctrl-C. It too reads that as 130.
    pub fn pass_on_ctrl_c(&self) {
        if self.asked.lock().was_ctrl_c_typed {
            system::die_of_ctrl_c();
        }
    }

    /// Says whether the run had been stopped before.
    fn note_signal(&self, signal: i32, is_from_terminal: bool) -> bool {
        let asked = &mut *self.asked.lock();
        asked.was_ctrl_c_typed |= signal == SIGINT && is_from_terminal;
        let is_stopped = asked.is_stopped || signal == SIGINT;
        std::mem::replace(&mut asked.is_stopped, is_stopped)
    }

    fn on_signal(&self, signal: i32, was_stopped: bool) {
        let session = &self.run.session;
        match signal {
            SIGINT if was_stopped => {
                if let Err(error) = self.by_person(Close::new(session).into()) {
                    terminal::warn(error);
                }
            }
            SIGINT => {
                self.stop(session);
                terminal::warn("stopping; press Ctrl-C again to end the agent at once");
            }
            // Nothing shows that a person is behind these, so the host merely quits.
            _ => {
                self.note_end(|asked| (asked.signal, asked.gave_up) = (Some(signal), true));
                let failure = self.run.supervisor.quit().err();
                self.note_end(|asked| asked.failure = asked.failure.take().or(failure));
            }
        }
    }

    fn by_person(&self, command: Command) -> Result<Answer, Failure> {
        let session = command.session().cloned().unwrap_or(self.run.session.clone());
        if let Err(error) = self.run.host.view(&session) {
            return Err(Failure::from(error).with_message(stores::unknown(&session)));
        }
        let is_ours = session == self.run.session;
        // The run ends with its own session, so that session's team is stopped with it.
        let (supervisor, whole_team) = (&self.run.supervisor, is_ours && self.run.is_team);
        let result = match command {
            Command::Stop(stop) if whole_team => supervisor.stop(stop.all(true)),
            Command::Stop(stop) => supervisor.stop(stop),
            Command::Close(close) if whole_team => self.close_team(close),
            Command::Close(close) => supervisor.close(close),
            _ if !self.run.includes(&session) => {
                let own = &self.run.session;
                let problem =
                    format!("{session:?} must wait until the run of {own:?} in its store is over");
                return Err(Failure::refused(Reason::Held, problem));
            }
            Command::SendMessage(message) => return self.send(message),
            other => return Ok(self.run.host.call(other)?),
        };
        let is_unrecorded = result.as_ref().is_err_and(|error| error.reason().is_none());
        if is_ours {
            self.note_end(|asked| {
                asked.is_stopped = true;
                asked.gave_up |= is_unrecorded;
            });
        }
        result.map_err(|error| match is_unrecorded {
            true => Failure::from(error.clone()).with_message(format!(
                "the agent is being ended, but the Stop was not recorded: {error}"
            )),
            false => error.into(),
        })
    }

    /// A message that comes too late for the task is refused as `busy`, and the sender starts the next run.
    fn send(&self, message: SendMessage) -> Result<Answer, Failure> {
        let too_late = || Failure::refused(Reason::Busy, "this run is ending; try again");
        let (host, mut door) = (&self.run.host, self.door.lock());
        let is_ending = self
            .run
            .view()?
            .task
            .is_none_or(|it| it.outcome.is_some() || it.stopped || it.timed_out);
        if *door != Door::Open || is_ending {
            return Err(too_late());
        }
        let withdraw = Withdraw::new(&message.session, &message.send);
        let answer = host.call(message)?;
        if self.run.has_outcome()? {
            if host.call(withdraw).is_ok() {
                return Err(too_late());
            }
            *door = Door::Ajar;
        }
        Ok(answer)
    }

    fn close_team(&self, close: Close) -> Result<Answer, Error> {
        let supervisor = &self.run.supervisor;
        let stopped = supervisor.stop(Stop::new(&close.session, By::Person).all(true));
        let closed = supervisor.close(close)?;
        // The stop has decided their turns. This only ends the agents without waiting for them.
        for worker in self.run.workers() {
            supervisor.evict(Evict::new(worker.session))?;
        }
        Ok(if stopped? == Answer::Recorded { Answer::Recorded } else { closed })
    }

    fn note_end(&self, change: impl FnOnce(&mut Asked)) {
        let mut asked = self.asked.lock();
        change(&mut asked);
        if !std::mem::replace(&mut asked.is_output_watched, true) {
            let this = self.clone();
            let _ = threads::spawn(move || this.exit_if_output_is_blocked());
        }
        let _ = self.nudge.try_send(());
    }

    /// The main thread would wait for ever in its write.
    fn exit_if_output_is_blocked(&self) {
        let mut blocked = 0;
        while blocked < BLOCKED_CHECKS {
            thread::sleep(BETWEEN_CHECKS);
            blocked = if system::is_output_blocked() { blocked + 1 } else { 0 };
        }
        let _ = self.run.supervisor.quit();
        self.pass_on_ctrl_c();
        system::exit_without_flushing(128 + self.quit_signal().unwrap_or(SIGINT));
    }
}

impl Desk for Stopper {
    fn respond(&self, session: &SessionId, prompt: WaitId, response: Response) {
        self.run.supervisor.respond(session, prompt, response);
    }

    fn pass_on(&self, session: &SessionId, reason: &str) {
        if let Some(text) =
            self.run.host.view(session).ok().and_then(|it| reason_as_message(&it, reason))
        {
            let message = SendMessage::new(session, super::message_id(), By::Person).text(text);
            self.send(message).err().into_iter().for_each(terminal::warn);
        }
    }

    fn stop(&self, session: &SessionId) {
        if let Err(error) = self.by_person(Stop::new(session, By::Person).into()) {
            terminal::warn(error);
        }
    }
}
