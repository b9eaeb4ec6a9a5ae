//! A host's side of a holder.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use super::channel::{Channel, frame};
use super::home::{Home, SPOOL};
use super::messages::{
    Action, Commit, Greeting, Note, Opening, Reply, Request, Role, Start, Started, Terms,
};
use super::spool::Spool;
use super::watchdog::spawn_with_channel;
use crate::identity::Identity;
use crate::received::{EndCause, Exit, Output, Queue, Received};
use crate::system::connect_without_waiting;
use crate::waker::{Waker, has_passed};

/// A holder that takes longer than this to start, to answer or to end its agent is given up.
const UNRESPONSIVE: Duration = Duration::from_secs(30);
/// How long a host that is exiting may keep its holders busy after it has released the store.
const HAND_OVER: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(10);

/// What a holder is started with.
pub struct Spawn {
    /// The holder's program, which calls [`hold`](super::hold).
    pub holder: Command,
    /// The agent's.
    pub agent: Command,
    /// Ends an agent that runs on another machine.
    pub remote_end: Option<Command>,
    /// What [`Home::holding`] gave.
    pub identity: Identity,
    /// The holder serves [`Home::tool_socket`].
    pub has_tools: bool,
    /// Without this, the holder closes the agent's input when the host dies.
    pub keeps_alive: bool,
    /// How long the agent may run with no host.
    pub patience: Duration,
}

/// What an earlier host has left with a holder.
pub struct Attachment {
    /// It gives the outputs that came after the checkpoint.
    pub link: HeldLink,
    /// None if that host died before its first.
    pub checkpoint: Option<Vec<u8>>,
    /// What its commits' appendices add up to.
    pub appendix: String,
    /// Those that it had not passed on.
    pub notes: Vec<Note>,
    /// The agent runs, and its input is open.
    pub takes_input: bool,
    /// The number of the last output that came before this attachment.
    pub missed: u64,
}

/// As a [`Link`](crate::Link), through a holder. Dropping it ends the holder and the agent's
/// family, unless it has been [left](HeldLink::leave).
pub struct HeldLink {
    identity: Identity,
    socket: PathBuf,
    peer: Peer,
    /// The holder, if this process has spawned it.
    child: Option<Child>,
    waker: Waker,
    queue: Queue,
    is_paused: bool,
    awaited_syncs: usize,
    /// Set once the holder has been asked to end the agent.
    gone_by: Option<Instant>,
    is_ending: bool,
    is_gone: bool,
}

enum Peer {
    Holder(Channel),
    /// The holder has exited, and has left its spool in this file.
    Saved(File),
    None,
}

impl HeldLink {
    /// Starts a holder, which starts the agent.
    pub fn spawn(spawn: Spawn, home: &Home, waker: Waker) -> io::Result<Self> {
        let Spawn { holder, agent, remote_end, identity, has_tools, keeps_alive, patience } = spawn;
        let socket = home.own_socket(&identity).ok_or(ErrorKind::InvalidInput)?;
        let terms = Terms {
            agent: (&agent).into(),
            remote_end: remote_end.as_ref().map(Into::into),
            identity: identity.to_data().to_string(),
            socket: socket.clone().into(),
            tool_socket: home.tool_socket(&identity).filter(|_| has_tools).map(Into::into),
            keeps_alive,
            patience,
        };
        let program = holder.get_program().to_owned();
        let unusable = |cause: io::Error| match cause.kind() {
            ErrorKind::UnexpectedEof => {
                io::Error::other(format!("{program:?} exited, and is no holder"))
            }
            kind => io::Error::new(kind, format!("the holder {program:?} cannot be used: {cause}")),
        };
        let (child, mut channel) = spawn_with_channel(holder).map_err(unusable)?;
        channel.send(&Start::Hold(terms.into()));
        let started = channel.wait_for::<Started>(Some(Instant::now() + UNRESPONSIVE));
        let mut link = Self::new(identity, socket, Peer::Holder(channel), waker);
        link.child = Some(child);
        let identity = started.map_err(unusable)?.map_err(io::Error::other)?;
        link.identity = Identity::from_data(&identity.into()).ok_or(ErrorKind::InvalidData)?;
        Ok(link)
    }

    /// Takes up an agent's holder, or the spool that it has left. None if there is neither, or if the
    /// holder is not this caller's to have. One that this release cannot speak to is killed.
    pub fn attach(
        identity: &Identity,
        home: &Home,
        role: Role,
        waker: &Waker,
    ) -> Option<Attachment> {
        let began = Instant::now();
        let attachment = |socket, peer, spool, takes_input| {
            Some(
                Self::new(identity.clone(), socket, peer, waker.clone()).resume(spool, takes_input),
            )
        };
        while let Some(socket) = home.socket(identity)
            && let Ok(mut channel) = connect_without_waiting(&socket).and_then(Channel::open)
        {
            channel.send(&Opening::Attach(role));
            match channel.wait_for(Some(Instant::now() + UNRESPONSIVE)) {
                Ok(Greeting::Welcome { spool, takes_input }) => {
                    return attachment(socket, Peer::Holder(channel), spool, takes_input);
                }
                Ok(Greeting::Busy) if began.elapsed() < HAND_OVER => thread::sleep(RETRY),
                Ok(Greeting::Busy | Greeting::Forbidden) => return None,
                // It has just saved its spool, or died.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
                Err(_) => {
                    drop(Self::new(identity.clone(), socket, Peer::Holder(channel), waker.clone()));
                    return None;
                }
            }
        }
        // A copy of the store may read its own copy of the spool.
        let socket = home.socket(identity).or_else(|| home.own_socket(identity))?;
        let (spool, file) = Spool::load(&socket.with_extension(SPOOL)).ok()?;
        attachment(socket, Peer::Saved(file), spool, false)
    }

    fn new(identity: Identity, socket: PathBuf, peer: Peer, waker: Waker) -> Self {
        Self {
            identity,
            socket,
            peer,
            child: None,
            waker,
            queue: Queue::default(),
            is_paused: false,
            awaited_syncs: 0,
            gone_by: None,
            is_ending: false,
            is_gone: false,
        }
    }

    fn resume(mut self, spool: Spool, takes_input: bool) -> Attachment {
        let Spool { checkpoint, appendix, taken, outputs, notes, .. } = spool;
        let missed = outputs.back().map_or(taken, |last| last.number);
        self.queue = Queue::after(taken);
        outputs.into_iter().for_each(|received| self.take_in(received));
        let appendix = String::from_utf8_lossy(&appendix).into();
        Attachment { link: self, checkpoint, appendix, notes: notes.into(), takes_input, missed }
    }

    /// With the pids of the agent and of its holder.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// Returns once the holder is sure to get it, whatever becomes of this process.
    pub fn commit(&mut self, commit: Commit) {
        if commit.actions.iter().any(|action| matches!(action, Action::End | Action::EndAtRest)) {
            self.gone_by.get_or_insert(Instant::now() + UNRESPONSIVE);
        }
        match &mut self.peer {
            // If the disk is full, the next host goes on from an earlier checkpoint.
            Peer::Saved(file) => drop(file.write_all(&frame(&commit))),
            _ => self.request(&Request::Commit(commit)),
        }
    }

    /// As [`Link::pause`](crate::Link::pause). Some lines may be on their way already.
    pub fn pause(&mut self, is_paused: bool) {
        if std::mem::replace(&mut self.is_paused, is_paused) != is_paused {
            self.request(&Request::Pause(is_paused));
        }
    }

    /// Asks for all that the agent has written so far.
    pub fn sync(&mut self) {
        self.awaited_syncs += 1;
        self.request(&Request::Sync);
    }

    /// Whether all that was asked for has come.
    pub fn is_synced(&self) -> bool {
        self.awaited_syncs == 0 || !matches!(self.peer, Peer::Holder(_))
    }

    /// Whether the agent's end has begun, as far as the outputs that have come show.
    pub fn is_ending(&self) -> bool {
        self.is_ending
    }

    /// As [`Link::next`](crate::Link::next). It also returns once a sync is answered.
    pub fn next(&mut self, deadline: Option<Instant>) -> Option<Received> {
        let was_synced = self.is_synced();
        loop {
            self.receive();
            let received = self.queue.pop();
            if received.is_some() || has_passed(deadline) || self.is_synced() != was_synced {
                return received;
            }
            let (interests, gone_by) = match &self.peer {
                Peer::Holder(channel) => {
                    (vec![channel.interest()], self.gone_by.filter(|_| !self.is_gone))
                }
                _ => (Vec::new(), None),
            };
            if self.waker.wait_or_poll(interests, deadline.into_iter().chain(gone_by).min()) {
                return None;
            }
        }
    }

    /// As [`Link::next_buffered`](crate::Link::next_buffered).
    pub fn next_buffered(&mut self) -> Option<Received> {
        self.queue.pop()
    }

    /// Leaves the agent to its holder, as the death of this process would.
    pub fn leave(mut self) {
        self.peer = Peer::None;
        if let Some(mut child) = self.child.take() {
            let _ =
                thread::Builder::new().name("lastword-reaper".into()).spawn(move || child.wait());
        }
    }

    /// The holder's window bounds how much this takes at once.
    fn receive(&mut self) {
        while let Peer::Holder(channel) = &mut self.peer {
            match channel.receive() {
                Ok(Some(Reply::Output(received))) => self.take_in(received),
                Ok(Some(Reply::Synced)) => {
                    self.awaited_syncs = self.awaited_syncs.saturating_sub(1)
                }
                Ok(None) if self.is_gone || !has_passed(self.gone_by) => return,
                _ => self.lose_holder(),
            }
        }
    }

    fn take_in(&mut self, received: Received) {
        self.is_ending |= matches!(received.output, Output::Ending(_) | Output::Gone(_));
        self.is_gone |= matches!(received.output, Output::Gone(_));
        self.queue.push(received);
    }

    fn request(&mut self, request: &Request) {
        if let Peer::Holder(channel) = &mut self.peer {
            channel.send(request);
            if !channel.flush_by(Instant::now() + UNRESPONSIVE) {
                self.lose_holder();
            }
        }
    }

    /// Kills the holder and ends the agent's family, and says so in the agent's last outputs.
    fn lose_holder(&mut self) {
        if let Some(holder) = self.identity.holder_process() {
            holder.kill();
        }
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
        self.peer = Peer::None;
        for path in [self.socket.with_extension("tools"), self.socket.clone()] {
            let _ = fs::remove_file(path);
        }
        if self.is_gone {
            return;
        }
        self.identity.family().end();
        let status = "its holder died".into();
        let exit = Exit {
            code: None,
            signal: None,
            status,
            last_errors: String::new(),
            was_killed: false,
        };
        let ending = (!self.is_ending).then_some(Output::Ending(EndCause::HolderEnded));
        self.queue.extend(ending.into_iter().chain([Output::Gone(exit)]));
        (self.is_ending, self.is_gone) = (true, true);
    }
}

impl Drop for HeldLink {
    fn drop(&mut self) {
        match &mut self.peer {
            Peer::Holder(_) => self.lose_holder(),
            Peer::Saved(_) => drop(fs::remove_file(self.socket.with_extension(SPOOL))),
            Peer::None => {}
        }
    }
}
