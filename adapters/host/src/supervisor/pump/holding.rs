//! A pump's dealings with a holder. Nothing leaves the pump, to the store, the agent or the host,
//! before the holder has a checkpoint that accounts for it.

use std::time::{Duration, Instant};

use lastword_process::Identity;
use lastword_process::holder::{Attachment, Commit, HeldLink, Role};
use serde::{Deserialize, Serialize};

use super::Pump;
use crate::agents::driver::{Context, Input};
use crate::supervisor::activity::Activity;
use crate::supervisor::holder::{patience, stop_status};
use crate::supervisor::mailboxes::Attach;
use crate::supervisor::process::{AgentProcess, Held};
use crate::{AgentState, Command, Error, Found, Request, Timestamp};

/// How long an attachment reads an agent that does not stop writing.
const CATCH_UP: Duration = Duration::from_secs(2);
/// How long it waits for an agent that its holder is ending.
const ENDING: Duration = Duration::from_secs(10);

/// What has happened since the last commit.
#[derive(Default)]
pub(super) struct Commits {
    /// The driver has given an output or had a completion.
    pub is_due: bool,
    /// For the observer.
    pub untold: Vec<Activity>,
    /// Set if an earlier host started the agent.
    attached_at: Option<Timestamp>,
    inputs_taken: u64,
    read_through: u64,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    driver: String,
    #[serde(with = "serde_bytes")]
    story: Vec<u8>,
    fingerprint: u32,
}

impl Pump {
    pub(super) fn held(&mut self) -> Option<&mut Held> {
        self.process.as_mut()?.held()
    }

    /// Gives the holder all that is new, and then lets the host see it.
    pub(super) fn commit(&mut self) {
        let (context, session) = (&self.context, &self.inbox.session);
        let Some(held) = self.process.as_mut().and_then(AgentProcess::held) else { return };
        match self.driver.inputs_taken() {
            // The holder keeps the exit until it is stored, so the next host would read it again.
            None => context.narrator.end_staging(session),
            Some(taken) => {
                let has_moved = self.commits.is_due || taken != self.commits.inputs_taken;
                let Some(told) = context.narrator.installment(session, has_moved) else { return };
                if told.story.is_some() || told.read_through != self.commits.read_through {
                    let checkpoint = told.story.and_then(|story| {
                        let (driver, fingerprint) = (self.driver.checkpoint()?, held.fingerprint);
                        let checkpoint = Checkpoint { driver, story, fingerprint };
                        bincode::serde::encode_to_vec(checkpoint, bincode::config::standard()).ok()
                    });
                    held.link.commit(Commit {
                        checkpoint,
                        appendix: told.words,
                        taken,
                        notes: told.notes,
                        notes_taken: told.read_through,
                        actions: std::mem::take(&mut held.actions),
                        stop: context
                            .session(session)
                            .as_deref()
                            .map(stop_status)
                            .unwrap_or_default(),
                    });
                }
                (self.commits.inputs_taken, self.commits.read_through) = (taken, told.read_through);
                context.narrator.publish(session, told.staged);
            }
        }
        self.commits.is_due = false;
        for activity in std::mem::take(&mut self.commits.untold) {
            context.tell_observer(session, activity);
        }
    }

    /// No host has shown the answer of a turn that ended in its absence, and none may ever do so. A
    /// host can also ask for a session's answers to be kept.
    pub(super) fn add_last_words(&mut self, unit: &mut [Request]) {
        let [Request { command: Command::TurnEnd(end), at, .. }, ..] = unit else { return };
        let was_missed =
            at.zip(self.commits.attached_at).is_some_and(|(at, attached)| at <= attached);
        if was_missed || self.context.keeps_answers_of.as_ref() == Some(&self.inbox.session) {
            end.last_words = self.context.narrator.words_so_far(&self.inbox.session);
        }
    }

    /// Lets go of a gone agent's link. A holder's spool goes with it, so that waits for the store.
    pub(super) fn release_if_settled(&mut self) {
        let Some(process) = self.process.as_mut().filter(|process| process.is_gone()) else {
            return;
        };
        let agent = self.context.view(&self.inbox.session).and_then(|view| view.agent);
        let is_stored =
            agent.is_none_or(|agent| matches!(agent.state, AgentState::Gone | AgentState::Lost));
        if process.held().is_none() || is_stored && !self.driver.has_unstored_facts() {
            self.process = None;
        }
    }

    /// An agent with no holder cannot be left, and is ended.
    pub(super) fn leave(&mut self) {
        if self.held().is_some() {
            self.drive();
            self.process.take().into_iter().for_each(AgentProcess::leave);
            self.start_afresh();
        } else if self.inbox.is_quitting() {
            self.driver.handle(Input::Quit);
        }
    }

    pub(super) fn attach(&mut self, Attach { is_own, found, settled }: Attach) {
        let finding = self.take_up(is_own);
        finding.into_iter().for_each(|finding| _ = found.send(finding));
        drop(found);
        let _ = settled.recv();
        self.inbox.waker.wake();
        if is_own && finding == Some(Found::Alive) {
            self.replace_if_outdated();
        }
    }

    /// Returns what the holder shows of the agent. None leaves that to a probe.
    fn take_up(&mut self, is_own: bool) -> Option<Found> {
        let (context, session) = (self.context.clone(), self.inbox.session.clone());
        let view = context.view(&session)?;
        let identity = Identity::from_data(context.session(&session)?.agent_process()?)?;
        let agent = is_own.then(|| context.agent(&view).ok()).flatten();
        let holder =
            agent.as_ref().map_or(context.descriptions.holder.as_ref(), |agent| agent.holder());
        let keep_alive = holder.and_then(|holder| holder.keep_alive);
        let (keeps_alive, patience) = (keep_alive.is_some(), patience(keep_alive));
        let role = if is_own { Role::Host { keeps_alive, patience } } else { Role::Visitor };
        let Attachment { link, checkpoint, appendix, notes, takes_input, missed } =
            HeldLink::attach(&identity, &context.home, role, &self.inbox.waker)?;

        let decode = |bytes: Vec<u8>| {
            bincode::serde::decode_from_slice(&bytes, bincode::config::standard()).ok()
        };
        let (now, checkpoint) = (self.now(), checkpoint.and_then(decode));
        let Some((Checkpoint { story, fingerprint, .. }, _)) =
            checkpoint.filter(|(saved, _): &(Checkpoint, _)| {
                self.driver.restore(&saved.driver, takes_input, now, &*context)
            })
        else {
            // It had not started up, or another release saved it. Dropping the link ends it.
            return identity.remote().is_none().then_some(Found::Orphaned);
        };
        self.process = Some(AgentProcess::adopted(link, fingerprint, missed));
        self.commits = Commits { attached_at: Some(now.clock), ..Commits::default() };
        context.adopted.lock().insert(session.clone(), fingerprint);
        let has_observer = is_own && context.has_observer;
        let events = context.narrator.resume(&session, (&story, appendix), &notes, !has_observer);
        if has_observer {
            self.commits
                .untold
                .extend(events.iter().filter_map(|event| Activity::of_missed(&event.kind)));
        }
        context.narrator.begin_staging(&session, &self.inbox.waker);
        context.narrator.catch_up(&session);

        self.read_what_is_written(CATCH_UP);
        // Its transport is of no more use, and only a probe can say what became of the agent.
        let is_cut_off = identity.remote().is_some() && !takes_input;
        if is_cut_off {
            self.driver.handle(Input::EndAgent);
            self.drive();
        }
        let deadline = Instant::now() + ENDING;
        let is_ending = |held: &mut Held| is_cut_off || held.link.is_ending();
        while self.has_agent() && self.held().is_some_and(is_ending) && Instant::now() < deadline {
            self.read(Some(deadline));
        }
        match (self.has_agent(), takes_input) {
            (true, true) => Some(Found::Alive),
            (true, false) => Some(Found::Orphaned),
            // What the holder has kept must not be overruled by a probe.
            (false, _) => self.driver.has_unstored_facts().then_some(Found::Alive),
        }
    }

    /// No message may run with settings that this host has taken back (Q7).
    fn replace_if_outdated(&mut self) {
        let session = self.inbox.session.clone();
        let wanted = self.context.view(&session).and_then(|view| self.context.agent(&view).ok());
        let Some((wanted, held)) = wanted.zip(self.held()) else { return };
        // A recording cannot begin in the middle of a conversation.
        if (wanted.fingerprint() != held.fingerprint || wanted.recording.is_some())
            && let Err(Error::Refused(_)) =
                self.context.host.call(wanted.config(&session).restart(true))
        {
            self.driver.handle(Input::EndAgent);
        }
    }
}
