//! The ways in which a run is cut short: signals, `lastword stop` and the timeout. Each has a thread,
//! so that none waits for a main thread whose output is blocked.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use lastword::command::{Close, Evict, Stop};
use lastword::{Answer, By, Command, Error, SessionId};
use parking_lot::Mutex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::finish::has_more_to_come;
use super::{Event, Run};
use crate::control::Listener;
use crate::{stores, terminal};

/// How often an agent whose time is up is checked for a turn that it opened by itself.
const RECHECK: Duration = Duration::from_millis(250);

/// What has been asked of the run so far.
#[derive(Clone, Default)]
pub struct Stopped {
    pub by_person: bool,
    /// How many digest entries there were when the time ran out.
    pub timed_out_at: Option<usize>,
    /// The run is to end now, whatever the agent is doing.
    pub gave_up: bool,
    pub signal: Option<i32>,
    /// It was cut short with more to come than the running turn, whose end then proves nothing.
    pub unfinished: bool,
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
        timeout: Option<Duration>,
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
            scope.spawn(|| stopper.keep_time(timeout, &cut_short, &has_finished));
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
    pub fn stop(&self, session: &SessionId) {
        let stop = Stop::new(session, By::Person);
        self.by_person(stop.into()).err().into_iter().for_each(terminal::warn);
    }

    fn on_signal(&self, signal: i32) {
        match signal {
            SIGINT if self.so_far().by_person => {
                let close = Close::new(self.run.session());
                self.by_person(close.into()).err().into_iter().for_each(terminal::warn);
            }
            SIGINT => {
                self.stop(self.run.session());
                terminal::warn("stopping; press Ctrl-C again to end the agent at once");
            }
            // Nothing shows that a person is behind these, so the host merely quits.
            _ => {
                self.note_what_is_left();
                self.note(|it| (it.signal, it.gave_up) = (Some(signal), true));
                let _ = self.run.supervisor.quit();
            }
        }
    }

    fn by_person(&self, asked: Command) -> Result<Answer> {
        if let Some(session) = asked.session() {
            self.run.host.view(session).with_context(|| stores::unknown(session))?;
        }
        let is_ours = asked.session() == Some(self.run.session());
        if is_ours {
            self.note_what_is_left();
        }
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
            self.note(|it| (it.by_person, it.gave_up) = (true, it.gave_up || unrecorded));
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

    fn keep_time(
        &self,
        timeout: Option<Duration>,
        cut_short: &Receiver<()>,
        finished: &Receiver<()>,
    ) {
        crossbeam_channel::select! {
            recv(finished) -> _ => return,
            recv(cut_short) -> _ => {}
            default(timeout.unwrap_or(Duration::MAX)) => {}
        }
        let (run, since) = (self.run, Instant::now());
        let warn =
            |result: Result<Answer, Error>| result.err().into_iter().for_each(terminal::warn);
        let entries = run.digest().map_or(0, |(entries, _)| entries.len());
        self.note_what_is_left();
        self.note(|it| it.timed_out_at = Some(entries));
        warn(run.supervisor.cut_short(run.session()));

        // A turn that an agent opens by itself takes the place of its wrap-up. A team's leader is
        // left to hear its workers' reports.
        loop {
            let views = run.views().unwrap_or_default().into_iter().skip(run.is_team.into());
            views.filter(|it| it.busy).for_each(|it| drop(run.supervisor.cut_short(it.session)));
            let Some(left) = run.grace.checked_sub(since.elapsed()) else { break };
            if finished.recv_timeout(RECHECK.min(left)) != Err(RecvTimeoutError::Timeout) {
                return;
            }
        }
        for view in run.views().unwrap_or_default() {
            warn(run.supervisor.evict(Evict::new(view.session)));
        }
        self.note(|it| it.gave_up = true);
    }

    fn note_what_is_left(&self) {
        let views = self.run.views().unwrap_or_default();
        let is_turn_alone = !self.run.is_team && views.iter().any(|view| view.working);
        if !is_turn_alone && has_more_to_come(self.run, &views) {
            self.note(|it| it.unfinished = true);
        }
    }

    fn note(&self, change: impl FnOnce(&mut Stopped)) {
        change(&mut self.stopped.lock());
        let _ = self.events.send(Event::Changed);
    }
}

/// SIGHUP, unless it is ignored, as under `nohup`. Only Linux tells that without `unsafe`.
fn hang_up() -> Option<i32> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    (ignored >> (SIGHUP - 1) & 1 == 0).then_some(SIGHUP)
}
