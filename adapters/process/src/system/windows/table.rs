//! The table of processes.

use std::collections::HashMap;
use std::io;
use std::os::windows::io::AsRawHandle;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use windows_sys::Wdk::System::SystemInformation::{
    NtQuerySystemInformation, SystemProcessInformation,
};
use windows_sys::Win32::Foundation::{
    ERROR_INVALID_PARAMETER, FILETIME, STATUS_INFO_LENGTH_MISMATCH,
};
use windows_sys::Win32::System::Pipes::GetNamedPipeClientProcessId;
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE,
};
use windows_sys::Win32::System::WindowsProgramming::SYSTEM_PROCESS_INFORMATION;

use super::handles::{check, is_any, own};
use super::job::Job;
use super::socket::Stream;
use super::wait::is_signalled;
use crate::system::Entry;

pub const NAMES_PEERS: bool = true;
/// Where a row's first reserved field has the time of creation, in units of 100 ns.
const CREATION_TIME: usize = 24;

/// None is needed: a time of creation here is a date, so it tells a process from those of other boots.
pub fn boot() -> String {
    String::new()
}

/// Linux on the same machine has pids of its own.
pub fn pid_space() -> String {
    "windows".into()
}

pub fn machine_name() -> String {
    System::host_name().unwrap_or_default()
}

/// It leaves out the parent, which only the whole table has.
pub fn entry(pid: u32) -> io::Result<Option<Entry>> {
    let rights = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE;
    // SAFETY: the handle is new.
    let process = match unsafe { own(OpenProcess(rights, 0, pid)) } {
        Ok(process) => process,
        Err(error) if is_any(&error, &[ERROR_INVALID_PARAMETER]) => return Ok(None),
        // It is another user's.
        Err(_) => return Ok(read()?.into_iter().find(|entry| entry.pid == pid)),
    };
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: it writes only these four.
    check(unsafe {
        GetProcessTimes(process.as_raw_handle(), &mut created, &mut exited, &mut kernel, &mut user)
    })?;
    let created = u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime);
    Ok((!is_signalled(&process)).then(|| row(pid, 0, created)))
}

/// The process, and then its ancestors.
pub fn ancestry(pid: u32) -> Vec<u32> {
    let table = read().unwrap_or_default();
    let parent = |pid: &u32| table.iter().find(|entry| entry.pid == *pid).map(|entry| entry.parent);
    std::iter::successors(Some(pid), parent).take(table.len() + 1).collect()
}

/// Every process, and whether it is in the job of one of these marks.
pub fn entries(marks: &[String], _passed_over: &[u32]) -> io::Result<Vec<(Entry, bool)>> {
    // First, so that a pid which is reused meanwhile has the row of a process that is gone.
    let (table, mut marked) = (read()?, Vec::new());
    for job in marks.iter().filter_map(|mark| Job::find(mark)) {
        marked.extend(job.pids()?);
    }
    let is_marked = Vec::from_iter(table.iter().map(|entry| marked.contains(&entry.pid)));
    Ok(table.into_iter().zip(is_marked).collect())
}

/// Whether the process has a `NAME=value` that passes the test.
pub fn has_variable(pid: u32, test: impl Fn(&[u8]) -> bool) -> bool {
    let (mut table, pid) = (System::new(), Pid::from_u32(pid));
    let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    table.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    let mut variables = table.process(pid).into_iter().flat_map(sysinfo::Process::environ);
    variables.any(|variable| test(variable.as_encoded_bytes()))
}

/// Only a release that ran no agents here would need this.
pub fn holds_input_of(_holder: u32, _reader: u32) -> bool {
    false
}

/// The client at the other end.
pub fn peer(stream: &Stream) -> Option<u32> {
    let mut pid = 0;
    // SAFETY: it writes only the pid.
    check(unsafe { GetNamedPipeClientProcessId(stream.as_raw_handle(), &mut pid) }).ok()?;
    Some(pid)
}

/// This is the one call that tells when another user's process was created.
fn read() -> io::Result<Vec<Entry>> {
    let (bytes, mut rows, mut offset) = (read_bytes()?, HashMap::new(), 0);
    while let Some(row) = bytes.get(offset..offset + size_of::<SYSTEM_PROCESS_INFORMATION>()) {
        // SAFETY: there are enough bytes, and any bytes are a valid row.
        let row = unsafe { row.as_ptr().cast::<SYSTEM_PROCESS_INFORMATION>().read_unaligned() };
        let created =
            u64::from_le_bytes(std::array::from_fn(|at| row.Reserved1[CREATION_TIME + at]));
        // The second reserved field is the parent. A process with no thread has exited.
        if row.NumberOfThreads > 0 && !row.UniqueProcessId.is_null() {
            rows.insert(row.UniqueProcessId.addr() as u32, (row.Reserved2.addr() as u32, created));
        }
        if row.NextEntryOffset == 0 {
            break;
        }
        offset += row.NextEntryOffset as usize;
    }
    let entry = |(&pid, &(parent, created)): (&u32, &(u32, u64))| {
        // A row keeps the pid of a parent that has exited, and a later process may have that.
        let is_parent = rows.get(&parent).is_some_and(|(_, theirs)| *theirs <= created);
        row(pid, if is_parent { parent } else { 0 }, created)
    };
    Ok(rows.iter().map(entry).collect())
}

fn row(pid: u32, parent: u32, created: u64) -> Entry {
    let started = created.to_string();
    Entry { pid, parent, group: 0, session: 0, started, is_exiting: false, is_zombie: false }
}

fn read_bytes() -> io::Result<Vec<u8>> {
    let mut size = 1_u32 << 20;
    loop {
        let (mut bytes, mut needed) = (vec![0_u8; size as usize], 0);
        // SAFETY: it writes at most `size` bytes, and the count. The heap aligns them as it requires.
        let status = unsafe {
            NtQuerySystemInformation(
                SystemProcessInformation,
                bytes.as_mut_ptr().cast(),
                size,
                &mut needed,
            )
        };
        match status {
            0.. => return Ok(bytes),
            STATUS_INFO_LENGTH_MISMATCH => size = needed.max(size).saturating_mul(2),
            _ => return Err(io::Error::other(format!("cannot list the processes: {status:#x}"))),
        }
    }
}
