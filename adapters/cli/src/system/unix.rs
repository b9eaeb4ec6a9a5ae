//! Signals, descriptors and limits.

mod terminal;

use std::fs::File;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use signal_hook::consts::{SIGHUP, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::{SIGINT, Signal};
pub use terminal::Terminal;

/// On Linux, the `si_code` of a signal that a terminal has sent.
#[cfg(not(target_os = "macos"))]
const SI_KERNEL: i32 = 0x80;

pub struct Signals(SignalsInfo<WithRawSiginfo>);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        SignalsInfo::new([SIGINT, SIGTERM].into_iter().chain(hang_up())).map(Self)
    }

    pub fn wait(&mut self) -> Option<Signal> {
        let info = self.0.forever().next()?;
        #[cfg(target_os = "macos")]
        let is_from_terminal = info.si_pid == 0;
        #[cfg(not(target_os = "macos"))]
        let is_from_terminal = info.si_code == SI_KERNEL;
        Some(Signal { number: info.si_signo, is_from_terminal })
    }
}

/// SIGHUP, unless it is ignored, as under `nohup`. Only Linux tells that without `unsafe`.
fn hang_up() -> Option<i32> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    (ignored >> (SIGHUP - 1) & 1 == 0).then_some(SIGHUP)
}

pub fn die_of_ctrl_c() {
    let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
}

pub fn exit_without_flushing(code: i32) -> ! {
    signal_hook::low_level::exit(code)
}

pub fn ignore_ctrl_c() {
    let _ = rustix::process::setsid();
}

pub fn ignore_requests_to_exit() -> io::Result<()> {
    signal_hook::flag::register(SIGTERM, Arc::default()).map(drop)
}

/// It changes when the parent exits.
pub fn parent_id() -> u32 {
    std::os::unix::process::parent_id()
}

/// As a shell gives it.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| 128 + signal))
}

pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

pub fn has_piped_input() -> bool {
    rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|count| count > 0)
}

pub fn is_output_blocked() -> bool {
    let (out, err) = (rustix::stdio::stdout(), rustix::stdio::stderr());
    let mut outputs = [&out, &err].map(|output| PollFd::new(output, PollFlags::OUT));
    poll(&mut outputs, Some(&Timespec::default())).is_ok_and(|count| count < outputs.len())
}

/// From now on standard input is empty, and the output goes nowhere.
pub fn leave_streams() -> io::Result<()> {
    let nowhere = File::options().read(true).write(true).open("/dev/null")?;
    dup2_stdin(&nowhere)?;
    dup2_stderr(&nowhere)?;
    Ok(dup2_stdout(&nowhere)?)
}

/// Each worker takes up to seven descriptors, and the usual limit is 1,024 or 256.
pub fn allow_many_pipes() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(10_240);
    if current.is_some_and(|current| current < wanted) {
        // Without it, a worker past the limit fails to start, and says why.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

pub fn move_folder(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}
