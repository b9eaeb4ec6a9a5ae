//! A session that a command talks to or waits for, whether or not its run is still there.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use lastword::{AgentState, Location, SessionId, View};
use lastword_process::Identity;
use lastword_protocol::control::AGENT_REFUSAL;

use crate::books::Books;
use crate::memory::Memory;
use crate::runner::{self, Plan, Work};
use crate::standing::is_unfinished_run;
use crate::stores::Chosen;

/// A run holds its store's lock a little before and after it listens, and `status` while it settles.
const LOCK_WITHOUT_SOCKET: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);

pub struct Target {
    pub session: SessionId,
    pub store: Location,
    chosen: Chosen,
}

impl Target {
    pub fn find(chosen: &Chosen, session: &str) -> Result<Self> {
        Ok(Self::in_store(chosen, chosen.holding(session)?, session))
    }

    pub fn in_store(chosen: &Chosen, store: Location, session: &str) -> Self {
        Self { session: session.into(), store, chosen: chosen.clone() }
    }

    pub fn books(&self) -> Result<Books> {
        Books::with(&self.store, &self.session)
    }

    /// Reads the books again after a pause, which is longer for a store that is slow to read.
    pub fn poll(&self, pause: &mut Duration) -> Result<Books> {
        let began = Instant::now();
        let books = self.books();
        *pause = POLL.max(began.elapsed() * 10);
        books
    }

    /// How to name it in a command.
    pub fn words(&self) -> String {
        self.chosen.words_for(&self.session)
    }

    /// A run of the session's team, as it was last started.
    pub fn plan(&self, books: &Books, work: Work) -> Result<Plan> {
        require_person(books)?;
        let leader = books.leader(books.view(&self.session)?);
        let memory = Memory::of(leader).with_context(|| {
            format!(
                "session {:?} does not remember how it was started; start the program that ran it, \
                 or use `lastword run`",
                leader.session
            )
        })?;
        Ok(Plan {
            work,
            gives_way: true,
            ..Plan::new(&self.chosen, leader.session.clone(), memory.setup)
        })
    }

    /// Starts a run in the background for the work that a dead one left. Says whether there was any.
    pub fn take_up(&self, books: &Books) -> Result<bool> {
        let leader = books.leader(books.view(&self.session)?);
        if books.has_host || !books.standing(leader).lacks_host && !is_unfinished_run(leader) {
            return Ok(false);
        }
        runner::detach(&self.plan(books, Work::TakeUp)?).map(|_| true)
    }

    /// Repeats `attempt` until it has a result, while a host is starting or ending.
    pub fn persist<T>(&self, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let mut deadline = Instant::now() + LOCK_WITHOUT_SOCKET;
        loop {
            let began = Instant::now();
            if let Some(result) = attempt()? {
                return Ok(result);
            }
            // Taking up a dead run's work can be slow, and does not count.
            if began.elapsed() > LOCK_WITHOUT_SOCKET / 2
                || crate::control::is_listening(&self.store)
            {
                deadline = Instant::now() + LOCK_WITHOUT_SOCKET;
            }
            if Instant::now() > deadline {
                bail!(
                    "the program that has {:?} open does not listen to `lastword` on this machine; \
                     talk to it or stop the session there",
                    self.store
                );
            }
            thread::sleep(POLL / 2);
        }
    }
}

/// With no host to do so, refuses a command that comes from one of the store's own agents.
pub fn require_person(books: &Books) -> Result<()> {
    ensure!(!books.views.iter().any(has_started_this_program), "{AGENT_REFUSAL}");
    Ok(())
}

/// Whether that session's agent has started this program, however indirectly.
fn has_started_this_program(view: &View) -> bool {
    view.agent.iter().chain(&view.replaced).any(|agent| {
        let Some(identity) = agent.process.as_ref().and_then(Identity::from_data) else {
            return false;
        };
        // The search through all processes is slow, and an agent that is gone has no descendants.
        match agent.state {
            AgentState::Gone => identity.has_marked_this_process(),
            _ => identity.includes_this_process(),
        }
    })
}
