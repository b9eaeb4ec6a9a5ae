//! The system's list of processes. All of the supervisor's platform code is here.

use std::io;
use std::os::unix::net::UnixStream;

#[cfg(target_os = "linux")]
pub(super) use from_proc::*;
#[cfg(not(target_os = "linux"))]
pub(super) use from_ps::*;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Process {
    pub pid: u32,
    pub parent: u32,
    pub group: u32,
    /// With the pid, this tells it from every other process of this boot.
    pub started: String,
    /// It has exited, and only waits to be reaped.
    pub zombie: bool,
}

#[cfg(target_os = "linux")]
mod from_proc {
    use std::fs;

    use super::*;

    /// Changes when the machine restarts.
    pub fn boot() -> String {
        fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().into()
    }

    /// A pid means something only in its own namespace.
    pub fn pid_space() -> String {
        fs::read_link("/proc/self/ns/pid").unwrap_or_default().to_string_lossy().into()
    }

    pub fn one(pid: u32) -> io::Result<Option<Process>> {
        let stat = match fs::read(format!("/proc/{pid}/stat")) {
            Ok(stat) => stat,
            // Without `/proc`, every process would look absent.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return fs::metadata("/proc/self/stat").map(|_| None);
            }
            Err(error) if error.raw_os_error() == Some(rustix::io::Errno::SRCH.raw_os_error()) => {
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let parse = || {
            // The name before these fields may hold anything, brackets too.
            let stat = String::from_utf8_lossy(&stat);
            let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
            Some(Process {
                pid,
                parent: fields.get(1)?.parse().ok()?,
                group: fields.get(2)?.parse().ok()?,
                started: fields.get(19)?.to_string(),
                zombie: matches!(fields[0], "Z" | "X"),
            })
        };
        parse().map(Some).ok_or(io::ErrorKind::InvalidData.into())
    }

    /// Descent, unlike a secret in the environment, cannot be copied by another agent of this user.
    pub fn peer_descends_from(stream: &UnixStream, ancestor: u32) -> Option<bool> {
        let peer = rustix::net::sockopt::socket_peercred(stream).ok();
        let pid = peer.and_then(|peer| peer.pid.as_raw_nonzero().get().try_into().ok());
        let parent = |&pid: &u32| Some(one(pid).ok()??.parent);
        Some(std::iter::successors(pid, parent).any(|pid| pid == ancestor))
    }

    /// Every process, and whether its environment has this variable.
    pub fn all(mark: Option<&str>) -> io::Result<Vec<(Process, bool)>> {
        let is_marked = |pid| {
            mark.is_some_and(|mark| {
                let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
                environment.split(|&byte| byte == 0).any(|it| it.starts_with(mark.as_bytes()))
            })
        };
        let pids =
            fs::read_dir("/proc")?.filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok());
        Ok(pids.filter_map(|pid| Some((one(pid).ok()??, is_marked(pid)))).collect())
    }
}

#[cfg(any(test, not(target_os = "linux")))]
mod from_ps {
    use std::process::Command;

    use super::*;

    /// `ps` gives start times as dates, which a restart does not repeat.
    #[cfg(not(target_os = "linux"))]
    pub fn boot() -> String {
        String::new()
    }

    #[cfg(not(target_os = "linux"))]
    pub fn pid_space() -> String {
        String::new()
    }

    /// There is no portable way to ask, so the socket's permissions alone decide who connects.
    #[cfg(not(target_os = "linux"))]
    pub fn peer_descends_from(_stream: &UnixStream, _ancestor: u32) -> Option<bool> {
        None
    }

    pub fn one(pid: u32) -> io::Result<Option<Process>> {
        Ok(all(None)?.into_iter().map(|(process, _)| process).find(|process| process.pid == pid))
    }

    /// Every process, and whether its environment has this variable.
    pub fn all(mark: Option<&str>) -> io::Result<Vec<(Process, bool)>> {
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
            let zombie = words.next()?.starts_with('Z');
            let started = words.by_ref().take(5).collect::<Vec<_>>().join(" ");
            let marked = mark.is_some_and(|mark| words.any(|word| word.starts_with(mark)));
            Some((Process { pid, parent, group, started, zombie }, marked))
        };
        Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect())
    }

    #[test]
    #[ignore = "needs /bin/ps"]
    fn ps_shows_a_child_and_its_mark() {
        let mark = format!("LASTWORD_TEST_{}", std::process::id());
        let mut child = Command::new("sleep").arg("60").env(&mark, "1").spawn().unwrap();
        let marked: Vec<_> = all(Some(&mark)).unwrap().into_iter().filter(|it| it.1).collect();
        let alone = one(child.id()).unwrap().unwrap();
        child.kill().unwrap();
        child.wait().unwrap();

        assert_eq!(marked, [(alone.clone(), true)]);
        assert_eq!((alone.parent, alone.zombie), (std::process::id(), false));
        assert_eq!(one(child.id()).unwrap(), None);
    }
}
