//! The ways in which a run is cut short: signals, `lastword stop` and the timeout. Each has a thread,
//! so that none waits for a main thread whose output is blocked.

use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use lastword::command::{Close, Evict, Stop};
use lastword::{Answer, By, Command, Error};
use parking_lot::Mutex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::{Arguments, Event, Run};
use crate::control::Listener;
use crate::{stop, terminal};

/// What has been asked of the run so far.
#[derive(Clone, Default)]
pub struct Stopped {
    pub by_person: bool,
    /// How many digest entries there were when the time ran out.
    pub timed_out_at: Option<usize>,
    /// The run is to end now, whatever the agent is doing.
    pub gave_up: bool,
    pub signal: Option<i32>,
}

pub struct Stops {
    signals: Signals,
    listener: Option<Listener>,
}

impl Stops {
    /// From now on, signals and requests are kept until [`Stops::during`] acts on them.
    pub fn listen(store: &Path) -> Result<Self> {
        let signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
        let listener = Listener::bind(store).inspect_err(|error| {
            terminal::warn(format_args!("`lastword stop` cannot reach this run: {error}"));
        });
        Ok(Self { signals, listener: listener.ok() })
    }

    pub fn during<T>(
        &mut self,
        run: &Run,
        arguments: &Arguments,
        events: &Sender<Event>,
        work: impl FnOnce(&Stopper) -> T,
    ) -> (T, Stopped) {
        let (time_up, cut_short) = crossbeam_channel::bounded(1);
        let stopper = Stopper { run, events, stopped: Mutex::default(), time_up };
        let (finished, has_finished) = crossbeam_channel::bounded::<()>(0);
        let signals = self.signals.handle();
        let result = thread::scope(|scope| {
            scope.spawn(|| self.signals.forever().for_each(|signal| stopper.on_signal(signal)));
            scope.spawn(|| {
                self.listener.iter().for_each(|it| it.serve(|asked| stopper.by_person(asked)))
            });
            scope.spawn(|| stopper.keep_time(arguments, &cut_short, &has_finished));
            let result = work(&stopper);
            drop(finished);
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
    time_up: Sender<()>,
}

impl Stopper<'_> {
    pub fn so_far(&self) -> Stopped {
        self.stopped.lock().clone()
    }

    /// Acts as if the timeout had come.
    pub fn call_time(&self) {
        let _ = self.time_up.try_send(());
    }

    /// A person's Stop, made here and not over the socket.
    pub fn stop(&self) {
        let stop = Stop::new(self.run.session(), By::Person);
        self.by_person(stop.into()).err().into_iter().for_each(terminal::warn);
    }

    fn on_signal(&self, signal: i32) {
        match signal {
            SIGINT if self.so_far().by_person => {
                let close = Close::new(self.run.session());
                self.by_person(close.into()).err().into_iter().for_each(terminal::warn);
            }
            SIGINT => {
                self.stop();
                terminal::warn("stopping; press Ctrl-C again to end the agent at once");
            }
            // Nothing shows that a person is behind these, so the host merely quits.
            _ => {
                self.note(|it| (it.signal, it.gave_up) = (Some(signal), true));
                let _ = self.run.supervisor.quit();
            }
        }
    }

    fn by_person(&self, asked: Command) -> Result<Answer> {
        if let Some(session) = asked.session().filter(|it| self.run.host.view(it).is_err()) {
            return Err(stop::unknown(session));
        }
        let is_ours = asked.session() == Some(self.run.session());
        let result = match asked {
            Command::Stop(stop) if stop.by == By::Person => self.run.supervisor.stop(stop),
            Command::Close(close) => self.run.supervisor.close(close),
            _ => bail!("this socket takes only a person's Stop or close"),
        };
        let unrecorded = result.as_ref().is_err_and(|error| error.reason().is_none());
        if is_ours {
            self.note(|it| (it.by_person, it.gave_up) = (true, it.gave_up || unrecorded));
        }
        result.map_err(|error| match unrecorded {
            true => anyhow!("the agent is being ended, but the Stop was not recorded: {error}"),
            false => error.into(),
        })
    }

    fn keep_time(&self, arguments: &Arguments, cut_short: &Receiver<()>, finished: &Receiver<()>) {
        crossbeam_channel::select! {
            recv(finished) -> _ => return,
            recv(cut_short) -> _ => {}
            default(arguments.timeout.unwrap_or(Duration::MAX)) => {}
        }
        let warn =
            |result: Result<Answer, Error>| result.err().into_iter().for_each(terminal::warn);
        let entries = self.run.digest().map_or(0, |(entries, _)| entries.len());
        self.note(|it| it.timed_out_at = Some(entries));
        warn(self.run.supervisor.cut_short(self.run.session()));

        if finished.recv_timeout(arguments.grace) == Err(RecvTimeoutError::Timeout) {
            warn(self.run.supervisor.evict(Evict::new(self.run.session())));
            self.note(|it| it.gave_up = true);
        }
    }

    fn note(&self, change: impl FnOnce(&mut Stopped)) {
        change(&mut self.stopped.lock());
        let _ = self.events.send(Event::Changed);
    }
}
