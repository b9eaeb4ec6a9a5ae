//! Shows what the agent does, until the run has its answer.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use lastword::command::Tick;
use lastword::supervisor::Activity;
use lastword::{Error, SessionId};

use super::prompts::Prompts;
use super::stops::Stopper;
use super::{Event, Run};
use crate::terminal;

/// How often a run that is past its time limit checks that its store still takes commands.
const OVERDUE_CHECK: Duration = Duration::from_secs(1);
const KEPT_NOTICES: usize = 16;

/// Returns the store's failure, if that ended the run.
pub fn to_the_end(
    run: &Run,
    stopper: &Stopper,
    (events, inbox): (&Sender<Event>, &Receiver<Event>),
    transcript: &mut Transcript,
) -> Result<Option<Error>> {
    let mut prompts = Prompts::new(run, stopper, events);
    let mut next_check = run.time_limit;
    let (mut stalled, mut announced) = (BTreeSet::new(), BTreeMap::new());
    loop {
        // Looked at first, so that all that the agent said before its end is in the inbox.
        let is_over = run.outcome()?.is_some() || stopper.has_given_up();
        let next = match next_check {
            _ if is_over => None,
            Some(deadline) => inbox.recv_deadline(deadline).ok(),
            None => inbox.recv().ok(),
        };
        for event in next.into_iter().chain(inbox.try_iter().take(inbox.len())) {
            let (session, activity) = match event {
                Event::Agent(session, activity) => (session, activity),
                Event::Typed(line) => {
                    prompts.typed(line);
                    continue;
                }
                Event::Changed(session) => {
                    let view = run.host.view(&session);
                    if let Some(next) = view.as_ref().ok().and_then(|view| view.next_try.as_ref())
                        && announced.insert(session.clone(), next.due_at) != Some(next.due_at)
                    {
                        transcript.notice(run, &session, terminal::next_try(next))?;
                    }
                    // With a prompt open, it is the person who is silent.
                    if !view.is_ok_and(|view| view.stalled && view.prompts.is_empty()) {
                        stalled.remove(&session);
                    } else if stalled.insert(session.clone()) {
                        transcript.notice(run, &session, "the agent shows no progress".into())?;
                    }
                    continue;
                }
                Event::StoreLost(why) => {
                    return transcript.end_line().map(|()| Some(why)).map_err(Into::into);
                }
            };
            let is_ours = session == *run.session();
            match activity {
                Activity::Text(words) if is_ours => transcript.add(&words)?,
                Activity::Notice(words) => transcript.notice(run, &session, words)?,
                Activity::Prompt(prompt) => {
                    transcript.end_line()?;
                    prompts.open(session, prompt);
                }
                Activity::PromptWithdrawn(prompt) => prompts.withdraw(&session, &prompt),
                Activity::Trouble(problem) => {
                    transcript.end_line()?;
                    // A store that takes no more commands will never show the turn's end.
                    if let Err(error @ (Error::Poisoned(_) | Error::Replaced { .. })) =
                        run.host.call(Tick::new())
                    {
                        return Ok(Some(error));
                    }
                    transcript.trouble(run, &session, problem);
                }
                _ => {}
            }
        }
        if is_over {
            transcript.end_line()?;
            return Ok(None);
        }
        // On a full disk the rules cannot store the timeout, and so would never end the task.
        if next_check.is_some_and(|due| due <= Instant::now()) {
            if let Err(error) = run.host.call(Tick::new()) {
                transcript.end_line()?;
                return Ok(Some(error));
            }
            next_check = Some(Instant::now() + OVERDUE_CHECK);
        }
    }
}

/// Shows what the agent said between the run's end and its own, such as words that trail a reply.
pub fn last_words(
    run: &Run,
    inbox: &Receiver<Event>,
    transcript: &mut Transcript,
) -> io::Result<()> {
    for event in inbox.try_iter() {
        match event {
            Event::Agent(session, Activity::Text(words)) if session == *run.session() => {
                transcript.add(&words)?;
            }
            Event::Agent(session, Activity::Notice(words)) => {
                transcript.notice(run, &session, words)?
            }
            Event::Agent(session, Activity::Trouble(problem)) => {
                transcript.trouble(run, &session, problem)
            }
            _ => {}
        }
    }
    transcript.end_line()
}

/// The agent's text. It is streamed, unless it is kept.
pub struct Transcript {
    pub kept: Option<String>,
    /// The latest ones.
    pub notices: VecDeque<String>,
    /// What went wrong with the run's own agent.
    pub troubles: Vec<String>,
    mid_line: bool,
}

impl Transcript {
    pub fn new(kept: bool) -> Self {
        Self {
            kept: kept.then(String::new),
            notices: VecDeque::new(),
            troubles: Vec::new(),
            mid_line: false,
        }
    }

    fn trouble(&mut self, run: &Run, session: &SessionId, problem: String) {
        if session == run.session() {
            terminal::warn(&problem);
            self.troubles.push(problem);
        } else {
            terminal::warn(format_args!("{session}: {problem}"));
        }
    }

    fn notice(&mut self, run: &Run, session: &SessionId, words: String) -> io::Result<()> {
        let words = if session == run.session() { words } else { format!("{session}: {words}") };
        // Text that goes elsewhere must not be broken in the middle of a word.
        if self.kept.is_none() && io::stdout().is_terminal() {
            self.end_line()?;
        }
        terminal::warn(&words);
        self.notices.drain(..self.notices.len().saturating_sub(KEPT_NOTICES - 1));
        self.notices.push_back(words);
        Ok(())
    }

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
