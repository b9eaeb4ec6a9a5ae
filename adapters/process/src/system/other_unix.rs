//! macOS and the other Unixes, whose table of processes is read with `ps`.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::sync::Arc;

use super::entry::Entry;

/// None is needed: `ps` gives start times as dates, which a restart does not repeat.
pub fn boot() -> String {
    String::new()
}

pub fn pid_space() -> String {
    String::new()
}

pub fn entry(pid: u32) -> io::Result<Option<Entry>> {
    Ok(entries(&[])?.into_iter().map(|(entry, _)| entry).find(|entry| entry.pid == pid))
}

/// Every process, and whether its environment has one of these variables.
pub fn entries(marks: &[String]) -> io::Result<Vec<(Entry, bool)>> {
    let columns = ["pid=", "ppid=", "pgid=", "stat=", "lstart=", "command="];
    let mut ps = Command::new("/bin/ps");
    ps.arg("axeww").args(columns.iter().flat_map(|column| ["-o", column]));
    let output = ps.env_clear().env("TZ", "UTC").output()?;
    if !output.status.success() {
        return Err(io::Error::other("ps failed"));
    }
    let parse = |line: &str| {
        let mut words = line.split_whitespace();
        let mut number = || words.next()?.parse().ok();
        let (pid, parent, group) = (number()?, number()?, number()?);
        let is_zombie = words.next()?.starts_with('Z');
        let started = words.by_ref().take(5).collect::<Vec<_>>().join(" ");
        let is_marked = words.any(|word| marks.iter().any(|mark| word.starts_with(mark)));
        Some((Entry { pid, parent, group, started, is_exiting: is_zombie, is_zombie }, is_marked))
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect())
}

/// Never asked here, since [`peer_ancestry`] names no process.
pub fn has_variable(_pid: u32, _test: impl Fn(&[u8]) -> bool) -> bool {
    false
}

/// `ps` does not show open files.
pub fn holds_input_of(_holder: u32, _reader: u32) -> bool {
    false
}

/// There is no portable way to ask, so the socket's permissions alone decide who connects.
pub fn peer_ancestry(_stream: &UnixStream) -> Option<Vec<u32>> {
    None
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
    use super::*;

    #[test]
    #[ignore = "needs /bin/ps"]
    fn ps_shows_a_child_and_its_mark() {
        let mark = format!("LASTWORD_TEST_{}", std::process::id());
        let mut child = Command::new("sleep").arg("60").env(&mark, "1").spawn().unwrap();
        let mut marked = entries(&[mark]).unwrap();
        marked.retain(|(_, is_marked)| *is_marked);
        let alone = entry(child.id()).unwrap().unwrap();
        child.kill().unwrap();
        child.wait().unwrap();

        assert_eq!(marked, [(alone.clone(), true)]);
        assert_eq!((alone.parent, alone.is_zombie), (std::process::id(), false));
        assert_eq!(entry(child.id()).unwrap(), None);
    }
}
