//! Shows what the agents do, until the run has its outcome and they have ended.

use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::Result;
use crossbeam_channel::{Receiver, never, select};
use lastword::command::Tick;
use lastword::supervisor::{Event, EventKind, Events};
use lastword::{Error, Feed, SessionId, Update};

use super::stops::Stopper;
use super::{Audience, Run, detached};
use crate::prompts::{Prompts, Unattended};
use crate::screen::{self, Format, Screen};
use crate::tally::Tally;
use crate::{terminal, threads};

/// How often a run that is past its time limit checks that its store still takes commands.
const OVERDUE_CHECK: Duration = Duration::from_secs(1);

pub struct Follower<'a> {
    run: &'a Run,
    stopper: &'a Stopper,
    prompts: Prompts<'a>,
    pub screen: Screen,
    pub tally: Tally,
}

impl<'a> Follower<'a> {
    pub fn new(run: &'a Run, stopper: &'a Stopper, audience: Audience) -> Result<(Format, Self)> {
        let session = &run.session;
        let (output, format, keyboard, unattended) = match audience {
            Audience::Present { output, format, keyboard, tells_name } => {
                if tells_name {
                    terminal::warn(format_args!("this is session {session}"));
                }
                (output, format, keyboard, Unattended::Deny)
            }
            Audience::Detached => {
                detached::report_ready()?;
                (screen::Options::default(), Format::Answer, None, Unattended::Wait)
            }
        };
        let prompts = Prompts::new(stopper, session, keyboard, unattended);
        let (mut screen, tally) =
            (Screen::new(session, output, format), Tally::new(format == Format::Json));
        screen.skip_news_of(&run.view()?);
        Ok((format, Self { run, stopper, prompts, screen, tally }))
    }

    /// Quits the supervisor. Returns the store's failure, if it has one.
    pub fn follow(
        &mut self,
        mut events: Events,
        mut changes: Feed<Update>,
        nudges: Receiver<()>,
    ) -> Result<Option<Error>> {
        // Neither has room for a backlog: while the output is blocked, the feed holds the agent back.
        let ((tell, told), (change, changed)) =
            (crossbeam_channel::bounded(0), crossbeam_channel::bounded(0));
        threads::spawn(move || events.try_for_each(|event| tell.send(event).ok()))?;
        threads::spawn(move || {
            changes.try_for_each(|update| change.send(Ok(update.session)).ok())?;
            change.send(Err(changes.failure()?)).ok()
        })?;
        let followed = self.until_outcome(told.clone(), changed, nudges);

        // The agents may say more as they end, such as words that trail a reply.
        let (run, stopper) = (self.run, self.stopper);
        let (shown, quit) = thread::scope(|scope| {
            let quitting = thread::Builder::new().spawn_scoped(scope, || run.supervisor.quit());
            let quitting = quitting.map_err(threads::explain)?;
            self.screen.hold(false)?;
            let mut last = told.into_iter().take_while(|_| followed.is_ok());
            let shown = last.try_for_each(|event| self.show(&event));
            drop(last);
            let shown = shown.and_then(|()| self.screen.end_line());
            io::Result::Ok((shown, quitting.join().unwrap_or(Ok(()))))
        })?;
        self.tally.end_line();
        let failure = followed?.or(stopper.failure()).or(quit.err());
        Ok(shown.map(|()| failure)?)
    }

    fn until_outcome(
        &mut self,
        mut events: Receiver<Event>,
        mut changes: Receiver<Result<SessionId, Error>>,
        nudges: Receiver<()>,
    ) -> Result<Option<Error>> {
        let (host, mut next_check) = (&self.run.host, self.run.time_limit);
        let mut may_be_over = true;
        while !(may_be_over && self.stopper.close_if_over()?) {
            may_be_over = true;
            let overdue = next_check.map_or_else(never, crossbeam_channel::at);
            select! {
                recv(events) -> event => {
                    let Ok(event) = event else {
                        events = never();
                        continue;
                    };
                    may_be_over = false;
                    // A store that takes no more commands will never show the turn's end.
                    if matches!(event.kind, EventKind::Notice { .. })
                        && let Err(error @ (Error::Poisoned(_) | Error::Replaced { .. })) =
                            host.call(Tick::new())
                    {
                        return Ok(Some(error));
                    }
                    self.show(&event)?;
                    if self.run.includes(&event.session) {
                        self.prompts.follow(event, &mut self.screen)?;
                    }
                }
                recv(changes) -> change => match change {
                    Ok(Ok(session)) => self.show_change(&session)?,
                    Ok(Err(why)) => return Ok(Some(why)),
                    Err(_) => changes = never(),
                },
                recv(self.prompts.keys()) -> key => self.prompts.typed(key.ok()),
                recv(nudges) -> _ => {}
                // On a full disk the rules cannot store the timeout, and so would never end the task.
                recv(overdue) -> _ => match host.call(Tick::new()) {
                    Ok(_) => next_check = Some(Instant::now() + OVERDUE_CHECK),
                    Err(error) => return Ok(Some(error)),
                },
            }
        }
        Ok(None)
    }

    fn show(&mut self, event: &Event) -> io::Result<()> {
        if !self.run.includes(&event.session) {
            return Ok(());
        }
        self.tally.add(event, &self.run.session);
        self.screen.show_event(event)
    }

    fn show_change(&mut self, session: &SessionId) -> io::Result<()> {
        let is_ours =
            self.run.includes(session) || self.run.prepared.script.as_ref() == Some(session);
        match self.run.host.view(session) {
            Ok(view) if is_ours => self.screen.show_view(&view),
            _ => Ok(()),
        }
    }
}
