//! Linux, whose table of processes is `/proc`.

use std::collections::HashSet;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::sync::Arc;
use std::{fs, io};

use rustix::event::{EventfdFlags, eventfd};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use crate::system::Entry;

/// The kernel's `PF_EXITING`.
const EXITING_FLAG: u64 = 4;

/// Changes when the machine restarts.
pub fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().into()
}

/// A pid means something only in its own namespace.
pub fn pid_space() -> String {
    fs::read_link("/proc/self/ns/pid").unwrap_or_default().to_string_lossy().into()
}

pub fn entry(pid: u32) -> io::Result<Option<Entry>> {
    let stat = match fs::read(format!("/proc/{pid}/stat")) {
        Ok(stat) => stat,
        // Without `/proc`, every process would look absent.
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return fs::metadata("/proc/self/stat").map(|_| None);
        }
        Err(error) if Errno::from_io_error(&error) == Some(Errno::SRCH) => return Ok(None),
        Err(error) => return Err(error),
    };
    let parse = || {
        // The name before these fields may hold anything, brackets too.
        let stat = String::from_utf8_lossy(&stat);
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        Some(Entry {
            pid,
            parent: fields.get(1)?.parse().ok()?,
            group: fields.get(2)?.parse().ok()?,
            session: fields.get(3)?.parse().ok()?,
            started: fields.get(19)?.to_string(),
            is_exiting: fields.get(6)?.parse::<u64>().ok()? & EXITING_FLAG != 0,
            is_zombie: matches!(fields[0], "Z" | "X"),
        })
    };
    parse().map(Some).ok_or(io::ErrorKind::InvalidData.into())
}

/// Every process but those to pass over, and whether its environment has one of these variables.
pub fn entries(marks: &[String], passed_over: &[u32]) -> io::Result<Vec<(Entry, bool)>> {
    let is_mark = |variable: &[u8]| marks.iter().any(|mark| variable.starts_with(mark.as_bytes()));
    let is_marked = |pid| !marks.is_empty() && has_variable(pid, is_mark);
    let files = fs::read_dir("/proc")?;
    let pids = files.filter_map(|file| file.ok()?.file_name().to_str()?.parse().ok());
    let passed_over = HashSet::<&u32>::from_iter(passed_over);
    let pids = pids.filter(|pid| !passed_over.contains(pid));
    Ok(pids.filter_map(|pid| Some((entry(pid).ok()??, is_marked(pid)))).collect())
}

/// Whether the process was started with a `NAME=value` that passes the test.
pub fn has_variable(pid: u32, test: impl Fn(&[u8]) -> bool) -> bool {
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    environment.split(|&byte| byte == 0).any(test)
}

/// Whether `holder` has an end of the pipe that is the standard input of `reader`.
pub fn holds_input_of(holder: u32, reader: u32) -> bool {
    let input = fs::read_link(format!("/proc/{reader}/fd/0")).unwrap_or_default();
    let files = fs::read_dir(format!("/proc/{holder}/fd")).into_iter().flatten().flatten();
    input.to_string_lossy().starts_with("pipe:")
        && files.filter_map(|file| fs::read_link(file.path()).ok()).any(|target| target == input)
}

/// The process at the other end, unless it is out of sight.
pub fn peer(stream: &UnixStream) -> Option<u32> {
    rustix::net::sockopt::socket_peercred(stream).ok()?.pid.as_raw_nonzero().get().try_into().ok()
}

/// A descriptor that becomes readable when the child exits. Kernels before 5.3 have none.
pub fn exit_notifier(child: &Child) -> Option<OwnedFd> {
    pidfd_open(Pid::from_child(child), PidfdFlags::empty()).ok()
}

/// A sender and a receiver that never block. Here one descriptor is both.
pub fn wake_channel() -> io::Result<(Arc<OwnedFd>, Arc<OwnedFd>)> {
    let counter = Arc::new(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?);
    Ok((counter.clone(), counter))
}
