//! One agent process, from its spawn until it is reaped.

use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fmt, io};

use crate::family::{Family, GRACE, TERMINATION_POLL, Termination};
use crate::identity::Identity;
use crate::pipes::Pipes;
use crate::received::{EndCause, Exit, Output, Queue, Received};
use crate::system::{self, Child, Interest};
use crate::tool_socket::ToolSocket;
use crate::waker::{Waker, has_passed};

/// How often to look for an exit where the system gives no notice of it. The end of the output
/// usually tells, but a grandchild can hold the pipe open.
const EXIT_POLL: Duration = Duration::from_millis(250);
/// How long an agent whose output has ended may take to exit.
const EXIT_GRACE: Duration = Duration::from_secs(5);

/// How long a stranger's pid is taken not to have been used again.
const STRANGERS_FOR: Duration = Duration::from_secs(5);
/// From SIGTERM to SIGKILL, for an agent at rest. Its exit hooks may upload or commit something.
const GRACE_AT_REST: Duration = Duration::from_secs(10);

/// Lines to and from one agent. It has no thread, and works only inside its methods, so keep
/// calling [`Link::next`] until [`Output::Gone`]. Dropping it sooner ends the agent's family, and
/// waits for that.
pub struct Link {
    identity: Identity,
    child: Child,
    pipes: Pipes,
    tools: Option<ToolSocket>,
    waker: Waker,
    queue: Queue,
    state: State,
    /// Set while an agent at rest is waited for: when the rest of its family is out of time.
    family_deadline: Option<Instant>,
    strangers: Option<(Vec<u32>, Instant)>,
    was_killed: bool,
    is_paused: bool,
}

enum State {
    Running,
    Ending(Termination),
    Gone,
}

impl Link {
    /// Runs the command with pipes and the identity's local mark. It gets no terminal, since a Ctrl-C
    /// must reach the host alone, which records it first.
    pub fn spawn(
        mut command: Command,
        identity: Identity,
        tools: Option<ToolSocket>,
        waker: Waker,
    ) -> io::Result<Self> {
        let (pipes, streams) = Pipes::new()?;
        let variable = identity.variable();
        let mark = variable.as_ref().map(|(name, _)| *name);
        command.envs(variable);
        let child = Child::spawn(command, streams, mark)?;
        Ok(Self {
            identity: identity.with_pid(child.id()),
            pipes,
            child,
            tools,
            waker,
            queue: Queue::default(),
            state: State::Running,
            family_deadline: None,
            strangers: None,
            was_killed: false,
            is_paused: false,
        })
    }

    /// The identity that it was spawned with, which now has the pid.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// Writes a line to the agent, and never blocks: [`Link::next`] writes what does not fit yet.
    /// The input of an agent that is 256 MiB behind is closed.
    pub fn write(&mut self, line: &str) {
        self.pipes.write_line(line);
    }

    /// Answers an [`Output::ToolMessage`], with a line or with none. A connection stays open until each
    /// of its messages has had this call. It never blocks.
    pub fn reply_to_tool<'l>(&mut self, connection: u64, line: impl Into<Option<&'l str>>) {
        if let Some(tools) = &mut self.tools {
            tools.reply(connection, line.into());
        }
    }

    /// While it is paused, the agent's output stays in its pipe, and the agent blocks once that is
    /// full. Writing goes on, and an exit or an end still gives all the lines.
    pub fn pause(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    /// Lets an end that follows at once leave out what a [`Survey`](crate::Survey) has found to be strangers.
    pub fn pass_over(&mut self, strangers: Vec<u32>) {
        self.strangers = Some((strangers, Instant::now() + STRANGERS_FOR));
    }

    /// Asks the agent's whole family to exit. [`Link::next`] kills what is left after 2 s.
    /// Windows has no way to ask, so there it is killed at once.
    pub fn end(&mut self) {
        self.begin_ending(EndCause::Asked);
    }

    /// As [`Link::end`], but the agent's own process gets 10 s. On Windows the end of its input is
    /// what asks it to exit.
    pub fn end_at_rest(&mut self) {
        let Some(mut termination) = self.announce_ending(EndCause::Asked) else { return };
        match system::HAS_SIGNALS {
            true => termination.ask_to_exit(),
            false => self.pipes.close_input(),
        }
        termination.kill_by(Instant::now() + GRACE_AT_REST);
        self.family_deadline = Some(Instant::now() + GRACE);
        self.state = State::Ending(termination);
    }

    /// The next output, or `None` at the deadline or on a wake.
    ///
    /// What the agent has already written comes before both, so a caller that must stay responsive
    /// looks at its other work after each output. With a deadline in the past, this never waits,
    /// and leaves a pending wake for a later call.
    pub fn next(&mut self, deadline: Option<Instant>) -> Option<Received> {
        loop {
            if let Some(received) = self.queue.pop() {
                return Some(received);
            }
            self.advance();
            let received = self.queue.pop();
            if received.is_some() || has_passed(deadline) || self.wait(Vec::new(), deadline) {
                return received;
            }
        }
    }

    /// The next output, if it has been read already. Unlike [`Link::next`], this reads no more, so
    /// a loop over it ends.
    pub fn next_buffered(&mut self) -> Option<Received> {
        self.queue.pop()
    }

    /// Does all that is possible without waiting.
    fn advance(&mut self) {
        if matches!(self.state, State::Gone) {
            return;
        }
        self.pipes.flush();
        if self.is_reading() {
            self.read_lines_and_calls();
        }

        let has_exited = self.child.has_exited();
        if let State::Ending(termination) = &mut self.state {
            if let Some(deadline) = self.family_deadline.take_if(|_| has_exited) {
                termination.kill_by(deadline.max(Instant::now()));
            }
            if termination.grace_is_over() && !has_exited {
                self.was_killed = true;
                // This works even if the system's table of processes cannot be read.
                self.child.kill();
            }
            if termination.advance() && has_exited {
                self.reap();
            }
        } else if has_exited {
            self.begin_ending(EndCause::Exited);
        } else if has_passed(self.exit_deadline()) {
            self.begin_ending(EndCause::OutputClosed);
        }
    }

    /// Closes the agent's input once it has all that was written, and its tool socket, as the death
    /// of a host does.
    pub(crate) fn close_input(&mut self) {
        if matches!(self.state, State::Running) {
            self.read_lines_and_calls();
            self.queue.extend([Output::InputClosed]);
            self.pipes.close_input();
            self.tools = None;
        }
    }

    /// Sleeps until there may be more to do, or one of `interests` is ready. Says whether a wake
    /// ended the sleep.
    pub(crate) fn wait<'a>(
        &'a self,
        mut interests: Vec<Interest<'a>>,
        deadline: Option<Instant>,
    ) -> bool {
        interests
            .extend(self.pipes.write_interest().filter(|_| !matches!(self.state, State::Gone)));
        if self.is_reading() && !matches!(self.state, State::Gone) {
            interests.extend(self.pipes.read_interests());
            interests.extend(self.tools.iter().flat_map(ToolSocket::interests));
        }
        let after = |interval| Some(Instant::now() + interval);
        let next_check = match (&self.state, self.child.exit_interest()) {
            (State::Running, Some(exit)) => {
                interests.push(exit);
                self.exit_deadline()
            }
            (State::Running, None) if self.exit_deadline().is_none() => after(EXIT_POLL),
            (State::Running | State::Ending(_), _) => after(TERMINATION_POLL),
            (State::Gone, _) => None,
        };
        self.waker.wait_or_poll(interests, deadline.into_iter().chain(next_check).min())
    }

    fn is_reading(&self) -> bool {
        !self.is_paused || !matches!(self.state, State::Running)
    }

    /// The tool socket is read first and queued last, since the start of the turn that a call
    /// belongs to may still be in the pipe.
    fn read_lines_and_calls(&mut self) {
        let messages = self.tools.as_mut().map(|tools| tools.read_messages(self.child.id()));
        self.read_lines();
        let messages = messages.into_iter().flatten();
        self.queue
            .extend(messages.map(|(connection, line)| Output::ToolMessage { connection, line }));
    }

    fn read_lines(&mut self) {
        self.queue.extend(self.pipes.read_lines().into_iter().map(Output::Line));
    }

    pub(crate) fn begin_ending(&mut self, cause: EndCause) {
        if let Some(termination) = self.announce_ending(cause) {
            // All at once, or the agent could see its tool die, and act on that.
            if !system::HAS_SIGNALS {
                self.child.kill();
            }
            termination.ask_to_exit();
            self.state = State::Ending(termination);
        }
    }

    /// None if the end has begun already. The caller asks the family to exit straight afterwards.
    fn announce_ending(&mut self, cause: EndCause) -> Option<Termination> {
        if !matches!(self.state, State::Running) {
            return None;
        }
        let termination = Termination::prepare(Family {
            strangers: self.strangers.take(),
            ..self.identity.family()
        });
        let cause = if self.child.has_exited() { EndCause::Exited } else { cause };
        self.read_lines();
        self.queue.extend([Output::Ending(cause)]);
        Some(termination)
    }

    fn reap(&mut self) {
        self.read_lines();
        let status = self.child.wait();
        self.queue.extend([Output::Gone(Exit {
            code: status.as_ref().ok().and_then(|status| status.code()),
            signal: status.as_ref().ok().copied().and_then(system::signal_of),
            status: status.map_or_else(|error| error.to_string(), in_words),
            last_errors: self.pipes.last_errors(),
            was_killed: self.was_killed,
        })]);
        (self.state, self.tools) = (State::Gone, None);
    }

    /// When an agent that has closed its output must have exited.
    fn exit_deadline(&self) -> Option<Instant> {
        self.pipes.output_closed_at().map(|closed_at| closed_at + EXIT_GRACE)
    }
}

/// The same on every system.
fn in_words(status: ExitStatus) -> String {
    status.to_string().replace("exit code", "exit status")
}

impl Drop for Link {
    fn drop(&mut self) {
        match &mut self.state {
            State::Running => self.identity.family().end(),
            State::Ending(termination) => termination.finish(),
            State::Gone => return,
        }
        self.child.kill();
        // A wait could last for ever, if the process is stuck in the kernel.
        if self.child.has_exited() {
            let _ = self.child.wait();
        }
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Link").field(&self.identity).finish()
    }
}
