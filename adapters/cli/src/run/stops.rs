//! The ways in which a run is stopped from outside: signals and `lastword stop`. Each has a thread,
//! so that neither waits for a main thread whose output is blocked.

use std::path::Path;
use std::thread;

use anyhow::{Context, Result, anyhow, bail};
use crossbeam_channel::Sender;
use lastword::command::{Close, Evict, Stop};
use lastword::{Answer, By, Command, Error, SessionId};
use parking_lot::Mutex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::{Event, Run};
use crate::control::Listener;
use crate::{stores, terminal};

/// What has been asked of the run so far.
#[derive(Default)]
pub struct Stopped {
    /// So the next Ctrl-C closes the session.
    by_person: bool,
    /// The run is to end now, even if its store cannot record that.
    gave_up: bool,
    /// The signal that made it quit.
    pub signal: Option<i32>,
    /// Why that quit could not be stored.
    pub failure: Option<Error>,
}

pub struct Stops {
    signals: Signals,
    listener: Option<Listener>,
}

impl Stops {
    /// From now on, signals and requests are kept until [`Stops::during`] acts on them.
    pub fn listen(store: &Path) -> Result<Self> {
        let signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up()))?;
        let listener = Listener::bind(store).inspect_err(|error| {
            terminal::warn(format_args!("`lastword stop` cannot reach this run: {error}"));
        });
        Ok(Self { signals, listener: listener.ok() })
    }

    pub fn during<T>(
        &mut self,
        run: &Run,
        events: &Sender<Event>,
        work: impl FnOnce(&Stopper) -> T,
    ) -> (T, Stopped) {
        let stopper = Stopper { run, events, stopped: Mutex::default() };
        let signals = self.signals.handle();
        let result = thread::scope(|scope| {
            scope.spawn(|| self.signals.forever().for_each(|signal| stopper.on_signal(signal)));
            if let Some(listener) = &self.listener {
                scope.spawn(|| listener.serve(&run.supervisor, |asked| stopper.by_person(asked)));
            }
            let result = work(&stopper);
            signals.close();
            self.listener.iter().for_each(Listener::close);
            result
        });
        (result, stopper.stopped.into_inner())
    }
}

pub struct Stopper<'a> {
    run: &'a Run,
    events: &'a Sender<Event>,
    stopped: Mutex<Stopped>,
}

impl Stopper<'_> {
    pub fn has_given_up(&self) -> bool {
        self.stopped.lock().gave_up
    }

    /// A person's Stop, made here and not over the socket.
    pub fn stop(&self, session: &SessionId) {
        if let Err(error) = self.by_person(Stop::new(session, By::Person).into()) {
            terminal::warn(error);
        }
    }

    fn on_signal(&self, signal: i32) {
        let was_stopped = self.stopped.lock().by_person;
        match signal {
            SIGINT if was_stopped => {
                if let Err(error) = self.by_person(Close::new(self.run.session()).into()) {
                    terminal::warn(error);
                }
            }
            SIGINT => {
                self.stop(self.run.session());
                terminal::warn("stopping; press Ctrl-C again to end the agent at once");
            }
            // Nothing shows that a person is behind these, so the host merely quits.
            _ => {
                self.note(|stopped| (stopped.signal, stopped.gave_up) = (Some(signal), true));
                let failure = self.run.supervisor.quit().err();
                self.note(|stopped| stopped.failure = stopped.failure.take().or(failure));
            }
        }
    }

    fn by_person(&self, asked: Command) -> Result<Answer> {
        if let Some(session) = asked.session() {
            self.run.host.view(session).with_context(|| stores::unknown(session))?;
        }
        let is_ours = asked.session() == Some(self.run.session());
        // The run ends with its own session, so that session's team is stopped with it.
        let (supervisor, whole_team) = (&self.run.supervisor, is_ours && self.run.is_team);
        let result = match asked {
            Command::Stop(stop) if stop.by == By::Person => supervisor.stop(stop.all(whole_team)),
            Command::Close(close) if whole_team => self.close_team(close),
            Command::Close(close) => supervisor.close(close),
            _ => bail!("this socket takes only a person's Stop or close"),
        };
        let unrecorded = result.as_ref().is_err_and(|error| error.reason().is_none());
        if is_ours {
            self.note(|stopped| {
                stopped.by_person = true;
                stopped.gave_up |= unrecorded;
            });
        }
        result.map_err(|error| match unrecorded {
            true => anyhow!(error.clone()).context(format!(
                "the agent is being ended, but the Stop was not recorded: {error}"
            )),
            false => error.into(),
        })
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

    fn note(&self, change: impl FnOnce(&mut Stopped)) {
        change(&mut self.stopped.lock());
        let _ = self.events.send(Event::Changed(self.run.session().clone()));
    }
}

/// SIGHUP, unless it is ignored, as under `nohup`. Only Linux tells that without `unsafe`.
fn hang_up() -> Option<i32> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    (ignored >> (SIGHUP - 1) & 1 == 0).then_some(SIGHUP)
}
