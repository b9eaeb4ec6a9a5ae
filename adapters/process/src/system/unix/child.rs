//! Starts processes, and signals them.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus, Stdio};

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
};
use signal_hook::consts::SIGTERM;

use super::wait::{Interest, interest};
use crate::system::Wanted;

pub const HAS_SIGNALS: bool = true;
pub const FAMILY_DIES_WITH_OWNER: bool = false;

/// A process that leads a session of its own.
pub struct Child {
    process: process::Child,
    exit_notifier: Option<OwnedFd>,
}

impl Child {
    /// Here its environment alone carries the mark.
    pub fn spawn(command: Command, streams: [Stdio; 3], _mark: Option<&str>) -> io::Result<Self> {
        let process = spawn_detached(command, streams)?;
        Ok(Self { exit_notifier: super::table::exit_notifier(&process), process })
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// This does not reap it, so that its pid, and with it its group, cannot be reused.
    pub fn has_exited(&self) -> bool {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.process)), peek), Ok(None))
    }

    /// None where the system gives no notice of an exit.
    pub fn exit_interest(&self) -> Option<Interest<'_>> {
        Some(interest(self.exit_notifier.as_ref()?, Wanted::Input))
    }

    /// Kills it with its group, unless it has exited.
    pub fn kill(&mut self) {
        if !self.has_exited() {
            let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        }
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.process.wait()
    }
}

/// Starts a process that no signal from this one's terminal reaches, with these as its standard input,
/// output and error.
#[allow(unsafe_code, reason = "the standard library has no stable way to call `setsid`")]
pub fn spawn_detached(mut command: Command, streams: [Stdio; 3]) -> io::Result<process::Child> {
    // A process group of its own is not enough: an interactive shell in it would ask for the terminal,
    // which stops the group.
    // SAFETY: between `fork` and `exec` this makes one system call, which is async-signal-safe,
    // and it neither allocates nor takes a lock.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    let [input, output, errors] = streams;
    command.stdin(input).stdout(output).stderr(errors).spawn()
}

/// Here a child inherits only what it is meant to.
pub fn close_inherited_pipes() {}

/// A command that runs this program as a shell would.
pub fn command_for(program: &str) -> Command {
    Command::new(program)
}

pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

pub fn ask_to_exit(pid: u32) {
    signal(pid, Signal::TERM);
    // A frozen process acts on SIGTERM only once it runs.
    signal(pid, Signal::CONT);
}

pub fn kill(pid: u32) {
    signal(pid, Signal::KILL);
}

fn signal(pid: u32, signal: Signal) {
    if let Some(pid) = pid.try_into().ok().and_then(Pid::from_raw) {
        // It may have exited already, which is what is wanted.
        let _ = kill_process(pid, signal);
    }
}

/// A SIGTERM for this process, which no longer dies of it.
pub struct EndRequest(UnixStream);

impl EndRequest {
    pub fn catch() -> io::Result<Self> {
        let (signals, signaller) = UnixStream::pair()?;
        signals.set_nonblocking(true)?;
        signal_hook::low_level::pipe::register(SIGTERM, signaller)?;
        Ok(Self(signals))
    }

    /// Whether one has come since the last call.
    pub fn take(&mut self) -> bool {
        matches!(self.0.read(&mut [0; 16]), Ok(1..))
    }

    pub fn interest(&self) -> Option<Interest<'_>> {
        Some(interest(&self.0, Wanted::Input))
    }
}
