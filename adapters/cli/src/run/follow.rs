//! Shows what the agent does, until the run has its answer.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use lastword::command::Tick;
use lastword::supervisor::Activity;
use lastword::view::WaitView;
use lastword::{Error, News, WaitKind};

use super::prompts::Prompts;
use super::stops::Stopper;
use super::{Event, Run};
use crate::terminal;

/// How long an agent that has more to do may take to open its next turn.
const NEXT_TURN: Duration = Duration::from_secs(5);

/// Returns the agent's text if it is `kept`; otherwise that is streamed.
pub fn to_the_end(
    run: &Run,
    stopper: &Stopper,
    (events, inbox): (&Sender<Event>, &Receiver<Event>),
    kept: bool,
) -> Result<String> {
    let mut prompts = Prompts::new(run, stopper, events);
    let mut transcript = Transcript { kept: kept.then(String::new), mid_line: false };
    let mut finish = Finish::default();
    loop {
        // Looked at first, so that all that the agent said before its end is in the inbox.
        let mut is_over = finish.is_reached(run, stopper)?;
        let next = match finish.deadline {
            _ if is_over => None,
            Some(deadline) => inbox.recv_deadline(deadline).ok(),
            None => inbox.recv().ok(),
        };
        for event in next.into_iter().chain(inbox.try_iter().take(inbox.len())) {
            match event {
                Event::Agent(Activity::Text(words)) => transcript.add(&words)?,
                Event::Agent(Activity::Prompt(prompt)) => {
                    transcript.end_line()?;
                    prompts.open(prompt);
                }
                Event::Agent(Activity::PromptWithdrawn(prompt)) => prompts.withdraw(&prompt),
                Event::Agent(Activity::Trouble(problem)) => {
                    transcript.end_line()?;
                    terminal::warn(problem);
                    // A store that takes no more commands will never show the turn's end.
                    if let Err(error @ Error::Poisoned(_)) = run.host.call(Tick::new()) {
                        return Err(error.into());
                    }
                }
                Event::Agent(Activity::Active(active)) => {
                    (finish.agent_is_active, is_over) = (active, false);
                }
                Event::Typed(line) => prompts.typed(line),
                Event::Agent(_) | Event::Changed => {}
            }
        }
        if is_over {
            transcript.end_line()?;
            return Ok(transcript.kept.unwrap_or_default());
        }
    }
}

#[derive(Default)]
struct Finish {
    agent_is_active: bool,
    /// Set while nothing is left but the agent's word that it has more to do.
    deadline: Option<Instant>,
}

impl Finish {
    fn is_reached(&mut self, run: &Run, stopper: &Stopper) -> Result<bool> {
        let (view, stopped) = (run.host.view(run.session())?, stopper.so_far());
        if stopped.gave_up || stopped.by_person && !view.working {
            return Ok(true);
        }
        // A worker's wait may never end, as with a server that it left running.
        let (digest, earlier) = run.digest()?;
        if digest[earlier..].iter().any(|entry| entry.kind == News::Waiting) {
            stopper.call_time();
        }
        // The real answer comes after them. Background shells are not awaited: they may be servers.
        let is_subagent =
            |it: &WaitView| matches!(it.kind, WaitKind::Subagent | WaitKind::Workflow);
        if view.busy || run.script.is_none() && view.waits.iter().any(is_subagent) {
            self.deadline = None;
            return Ok(false);
        }
        // A task that ended late in a turn opens another, which quitting now would fail.
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + NEXT_TURN);
        Ok(!self.agent_is_active || stopped.timed_out_at.is_some() || deadline <= Instant::now())
    }
}

struct Transcript {
    kept: Option<String>,
    mid_line: bool,
}

impl Transcript {
    fn add(&mut self, words: &str) -> io::Result<()> {
        self.mid_line = !words.ends_with('\n');
        match &mut self.kept {
            Some(kept) => kept.push_str(words),
            None => {
                io::stdout().write_all(terminal::plain(words).as_bytes())?;
                io::stdout().flush()?;
            }
        }
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        if self.mid_line { self.add("\n") } else { Ok(()) }
    }
}
