//! The holder's own side: one thread, which waits for nothing but `poll`.

use std::io::{self, ErrorKind};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{env, fs};

use super::channel::Channel;
use super::home::{SPOOL, has_agent_behind};
use super::messages::{
    Greeting, Opening, Program, Reply, Request, Role, Started, StopStatus, Terms,
};
use super::spool::Spool;
use super::watchdog::Watchdog;
use crate::identity::Identity;
use crate::link::Link;
use crate::process::Process;
use crate::received::{EndCause, Output};
use crate::remote::run_briefly;
use crate::system::{Acceptor, EndRequest, FAMILY_DIES_WITH_OWNER};
use crate::tool_socket::ToolSocket;
use crate::waker::{Waker, has_passed};

/// With no host, the agent is not read while the spool has this much.
const MAX_SPOOL_BYTES: usize = 32 << 20;
/// How far the agent may be ahead of a host.
const WINDOW_BYTES: usize = 256 << 10;
/// How long an agent that was not read may take to write what it had ready.
const DRAIN: Duration = Duration::from_millis(200);
/// How often a holder with no host looks whether it can still be reached, and can save its spool.
const CHECK: Duration = Duration::from_secs(1);
/// Connections that have yet to say what they want. Past this, the oldest is dropped.
const MAX_CALLERS: usize = 64;

struct Holder {
    link: Link,
    watchdog: Option<Watchdog>,
    remote_end: Option<Program>,
    ending_remote: Option<JoinHandle<()>>,
    spool: Spool,
    listener: Acceptor,
    end_request: EndRequest,
    callers: Vec<Channel>,
    attached: Option<Attached>,
    /// None while a host is attached. A visitor does not count.
    alone_since: Option<Instant>,
    keeps_alive: bool,
    patience: Duration,
    stop: StopStatus,
    /// When the agent will have written what it had to hold back while the spool was full.
    drained_at: Instant,
    takes_input: bool,
    is_gone: bool,
    was_signalled: bool,
}

struct Attached {
    channel: Channel,
    is_paused: bool,
    wanted_syncs: usize,
}

pub(super) fn serve(terms: Terms, mut host: Channel) -> io::Result<()> {
    let mut holder = match Holder::start(terms) {
        Ok(holder) => holder,
        Err(problem) => {
            host.send(&Started::Err(problem.to_string()));
            host.flush();
            return Err(problem);
        }
    };
    host.send(&Started::Ok(holder.link.identity().to_data().to_string()));
    holder.attached = Some(Attached { channel: host, is_paused: false, wanted_syncs: 0 });
    holder.run();
    let Holder { listener, callers, ending_remote, .. } = holder;
    let removed = fs::remove_file(listener.path());
    // Whoever has called meanwhile then finds the saved spool.
    drop((listener, callers));
    ending_remote.into_iter().for_each(|thread| drop(thread.join()));
    removed
}

impl Holder {
    fn start(terms: Terms) -> io::Result<Self> {
        let Terms { agent, remote_end, identity, socket, tool_socket, keeps_alive, patience } =
            terms;
        let mut identity = Identity::from_data(&identity.into()).ok_or(ErrorKind::InvalidData)?;
        if let Some(holder) = &mut identity.holder {
            holder.process = Process::current();
        }
        let end_request = EndRequest::catch()?;
        let listener = Acceptor::bind(socket.as_ref())?;
        // First, since the mark finds the agent even if this process dies as it spawns it.
        let mut watchdog =
            (!FAMILY_DIES_WITH_OWNER).then(|| Watchdog::spawn(&identity).ok()).flatten();
        let tools = tool_socket.map(|path| ToolSocket::bind_at(path.into())).transpose();
        let link =
            tools.and_then(|tools| Link::spawn(agent.into(), identity, tools, Waker::new()?));
        let link = link.inspect_err(|_| drop(fs::remove_file(listener.path())))?;
        if let Some(watchdog) = &mut watchdog {
            watchdog.watch(link.identity());
        }
        // The host's folder may be on a disk that someone wants to unmount.
        if remote_end.is_none() {
            let _ = env::set_current_dir("/");
        }
        Ok(Self {
            link,
            watchdog,
            remote_end,
            ending_remote: None,
            spool: Spool::default(),
            listener,
            end_request,
            callers: Vec::new(),
            attached: None,
            alone_since: None,
            keeps_alive,
            patience,
            stop: StopStatus::default(),
            drained_at: Instant::now(),
            takes_input: true,
            is_gone: false,
            was_signalled: false,
        })
    }

    /// Returns once the spool is saved. A host that has stored the agent's end kills the holder.
    fn run(&mut self) {
        loop {
            // A host that has left comes first, so that the next one is not turned away.
            self.hear_host();
            self.hear_callers();
            self.end_if_due();
            self.read_agent();
            if self.is_gone && self.attached.is_none() && self.save() {
                return;
            }
            self.wait();
        }
    }

    fn hear_host(&mut self) {
        while let Some(attached) = &mut self.attached {
            match attached.channel.receive() {
                Ok(None) => break,
                Ok(Some(Request::Pause(is_paused))) => attached.is_paused = is_paused,
                Ok(Some(Request::Sync)) => attached.wanted_syncs += 1,
                Ok(Some(Request::Commit(mut commit))) => {
                    self.spool.commit(&mut commit);
                    self.stop = self.stop.max(commit.stop);
                    commit.actions.into_iter().for_each(|action| action.apply_to(&mut self.link));
                }
                Err(_) => self.lose_host(),
            }
        }
    }

    fn lose_host(&mut self) {
        self.attached = None;
        self.alone_since.get_or_insert_with(Instant::now);
        if !self.keeps_alive && self.takes_input && !self.stop.is_outstanding {
            self.takes_input = false;
            self.link.close_input();
        }
    }

    fn hear_callers(&mut self) {
        while let Ok(stream) = self.listener.accept() {
            self.callers.extend(Channel::open(stream));
        }
        for mut caller in std::mem::take(&mut self.callers) {
            caller.flush();
            match caller.receive() {
                Ok(None) => self.callers.push(caller),
                Ok(Some(opening)) => self.answer(caller, opening),
                Err(_) => {}
            }
        }
        self.callers.drain(..self.callers.len().saturating_sub(MAX_CALLERS));
    }

    fn answer(&mut self, mut caller: Channel, opening: Opening) {
        // An agent could otherwise approve its own requests, or another's.
        let folder = self.listener.path().parent();
        let is_agent = folder.is_some_and(|folder| has_agent_behind(&caller.stream, folder));
        match opening {
            _ if is_agent => caller.send(&Greeting::Forbidden),
            Opening::Stop(status) => self.stop = self.stop.max(status),
            Opening::Attach(_) if self.attached.is_some() => caller.send(&Greeting::Busy),
            Opening::Attach(role) => {
                // A stop that waited for this caller must not be put off by it.
                self.end_if_due();
                self.read_agent();
                if let Role::Host { keeps_alive, patience } = role
                    && self.takes_input
                {
                    (self.alone_since, self.keeps_alive, self.patience) =
                        (None, keeps_alive, patience);
                }
                let (spool, takes_input) = (self.spool.clone(), self.takes_input);
                caller.send(&Greeting::Welcome { spool, takes_input });
                self.attached =
                    Some(Attached { channel: caller, is_paused: false, wanted_syncs: 0 });
                return;
            }
        }
        caller.flush();
    }

    fn end_if_due(&mut self) {
        self.was_signalled |= self.end_request.take();
        // With no checkpoint or no socket, no host could ever take the agent up.
        let is_lost = || self.spool.checkpoint.is_none() || !self.listener.path().exists();
        let cause = match self.alone_since {
            _ if self.was_signalled => EndCause::HolderEnded,
            None => return,
            Some(_) if self.stop.is_outstanding => EndCause::StopWithoutHost,
            Some(_) if has_passed(self.last_moment()) || is_lost() => EndCause::NoHost,
            Some(_) => return,
        };
        self.link.begin_ending(cause);
        if let Some(end) = self.remote_end.take() {
            self.ending_remote =
                thread::Builder::new().spawn(|| drop(run_briefly(end.into()))).ok();
        }
    }

    /// When the agent is ended if no host comes. One that was not read first gets its words out.
    fn last_moment(&self) -> Option<Instant> {
        let due = self.alone_since?.checked_add(self.patience)?;
        Some(due.max(self.drained_at.min(due + 5 * DRAIN)))
    }

    fn is_full(&self) -> bool {
        let Spool { output_bytes, note_bytes, .. } = self.spool;
        let is_time_up =
            has_passed(self.alone_since.and_then(|since| since.checked_add(self.patience)));
        match &self.attached {
            Some(_) => output_bytes >= WINDOW_BYTES,
            None if is_time_up => output_bytes + note_bytes >= 2 * MAX_SPOOL_BYTES,
            None => output_bytes + note_bytes >= MAX_SPOOL_BYTES,
        }
    }

    fn read_agent(&mut self) {
        let is_paused = self.attached.as_ref().is_some_and(|attached| attached.is_paused);
        let was_full = self.is_full();
        self.link.pause(is_paused || was_full);
        let mut next = self.link.next(Some(Instant::now()));
        while let Some(received) = next {
            match received.output {
                Output::Ending(_) => self.takes_input = false,
                Output::Gone(_) => (self.is_gone, self.watchdog) = (true, None),
                _ => {}
            }
            let reply = Reply::Output(received);
            self.attached.iter_mut().for_each(|attached| attached.channel.send(&reply));
            if let Reply::Output(received) = reply {
                self.spool.add(received);
            }
            next = self.link.next_buffered();
        }
        if was_full || self.is_full() {
            self.drained_at = Instant::now() + DRAIN;
        }
        self.link.pause(is_paused || self.is_full());

        let is_drained = is_paused || self.is_gone || has_passed(Some(self.drained_at));
        if let Some(attached) = &mut self.attached {
            while is_drained && attached.wanted_syncs > 0 {
                attached.wanted_syncs -= 1;
                attached.channel.send(&Reply::Synced);
            }
            attached.channel.flush();
        }
    }

    /// Says whether the holder is done. On a full disk it stays, so that a host can still come.
    fn save(&mut self) -> bool {
        let saved = self.spool.save(&self.listener.path().with_extension(SPOOL));
        saved.is_ok() || self.was_signalled || !self.listener.path().exists()
    }

    fn wait(&self) {
        let channels = self.callers.iter().chain(self.attached.as_ref().map(|it| &it.channel));
        let mut interests = Vec::from_iter(channels.map(Channel::interest));
        interests.extend(self.listener.interests());
        interests.extend(self.end_request.interest());

        let now = Instant::now();
        let check = self.alone_since.map(|_| now + CHECK);
        let time_up = self.alone_since.and_then(|since| since.checked_add(self.patience));
        let wants_sync = self.attached.as_ref().is_some_and(|attached| attached.wanted_syncs > 0);
        let ends = [time_up, self.last_moment()].into_iter().flatten().filter(|due| *due > now);
        let deadline = ends.chain(check).chain(wants_sync.then_some(self.drained_at)).min();
        self.link.wait(interests, deadline);
    }
}
