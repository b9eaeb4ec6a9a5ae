//! macOS and the other Unixes, whose table of processes `sysinfo` reads through the system's calls.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::sync::Arc;

use nix::unistd::{Pid, getpgid, getsid};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::system::Entry;

pub fn pid_space() -> String {
    String::new()
}

pub fn entry(pid: u32) -> io::Result<Option<Entry>> {
    let table = read(Some(pid), false)?;
    Ok(table.process(sysinfo::Pid::from_u32(pid)).and_then(entry_of))
}

/// Every process, and whether its environment has one of these variables.
pub fn entries(marks: &[String], _passed_over: &[u32]) -> io::Result<Vec<(Entry, bool)>> {
    let is_mark = |variable: &[u8]| marks.iter().any(|mark| variable.starts_with(mark.as_bytes()));
    let row = |process| Some((entry_of(process)?, has(process, is_mark)));
    Ok(read(None, !marks.is_empty())?.processes().values().filter_map(row).collect())
}

/// Whether the process was started with a `NAME=value` that passes the test. macOS hides the
/// environments of Apple's own programs.
pub fn has_variable(pid: u32, test: impl Fn(&[u8]) -> bool) -> bool {
    read(Some(pid), true).is_ok_and(|table| table.processes().values().any(|it| has(it, &test)))
}

fn read(only: Option<u32>, with_environment: bool) -> io::Result<System> {
    // Every process would look absent.
    if !sysinfo::IS_SUPPORTED_SYSTEM {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let (mut table, only) = (System::new(), only.map(sysinfo::Pid::from_u32));
    let which = only.map_or(ProcessesToUpdate::All, |_| ProcessesToUpdate::Some(only.as_slice()));
    let environment = if with_environment { UpdateKind::Always } else { UpdateKind::Never };
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(environment);
    table.refresh_processes_specifics(which, true, wanted);
    Ok(table)
}

fn entry_of(process: &sysinfo::Process) -> Option<Entry> {
    let pid = process.pid().as_u32();
    let id = Pid::from_raw(pid.try_into().ok().filter(|&pid| pid > 0)?);
    let number = |id: nix::Result<Pid>| id.map_or(0, |id| id.as_raw().unsigned_abs());
    let is_zombie = matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead);
    let parent = process.parent().map_or(0, |parent| parent.as_u32());
    Some(Entry {
        pid,
        parent,
        group: number(getpgid(Some(id))),
        session: number(getsid(Some(id))),
        started: process.start_time().to_string(),
        is_exiting: is_zombie,
        is_zombie,
    })
}

fn has(process: &sysinfo::Process, test: impl Fn(&[u8]) -> bool) -> bool {
    process.environ().iter().any(|variable| test(variable.as_encoded_bytes()))
}

/// There is no portable way to see another process's open files.
pub fn holds_input_of(_holder: u32, _reader: u32) -> bool {
    false
}

/// There is no portable one, so the exit is polled for.
pub fn exit_notifier(_child: &Child) -> Option<OwnedFd> {
    None
}

/// A sender and a receiver that never block.
pub fn wake_channel() -> io::Result<(Arc<OwnedFd>, Arc<OwnedFd>)> {
    let (sender, receiver) = UnixStream::pair()?;
    sender.set_nonblocking(true)?;
    receiver.set_nonblocking(true)?;
    Ok((Arc::new(sender.into()), Arc::new(receiver.into())))
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn the_table_shows_a_child_with_its_family_and_its_mark() {
        let mark = format!("LASTWORD_TEST_{}", std::process::id());
        let mut child =
            Command::new("sleep").arg("60").env(&mark, "1").process_group(0).spawn().unwrap();
        let mut marked = entries(std::slice::from_ref(&mark), &[]).unwrap();
        marked.retain(|(_, is_marked)| *is_marked);
        let has_mark = has_variable(child.id(), |it| it.starts_with(mark.as_bytes()));
        let (alone, own) =
            (entry(child.id()).unwrap().unwrap(), entry(std::process::id()).unwrap().unwrap());
        child.kill().unwrap();
        child.wait().unwrap();

        assert_eq!((alone.parent, alone.group, alone.session), (own.pid, child.id(), own.session));
        assert!(!alone.is_zombie && alone.started >= own.started);
        assert_eq!(entry(child.id()).unwrap(), None);
        if !cfg!(target_os = "macos") {
            assert_eq!((marked, has_mark), (vec![(alone, true)], true));
        }
    }
}
