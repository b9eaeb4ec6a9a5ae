//! What a test does in another way on each system.

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Each process with its variables.
#[cfg(target_os = "linux")]
pub fn environments() -> Vec<(u32, Vec<Vec<u8>>)> {
    use std::fs;
    let pids =
        fs::read_dir("/proc").unwrap().filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok());
    let variables = |pid| fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    pids.map(|pid| (pid, variables(pid).split(|&byte| byte == 0).map(Vec::from).collect()))
        .collect()
}

#[cfg(not(target_os = "linux"))]
pub fn environments() -> Vec<(u32, Vec<Vec<u8>>)> {
    use sysinfo::{Process, ProcessRefreshKind, RefreshKind, System, UpdateKind};
    let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    let table = System::new_with_specifics(RefreshKind::nothing().with_processes(wanted));
    let variables =
        |it: &Process| it.environ().iter().map(|it| it.as_encoded_bytes().into()).collect();
    // Windows starts one for each console, and ends it in its own time.
    let processes = table.processes().values().filter(|it| it.name() != "conhost.exe");
    processes.map(|it| (it.pid().as_u32(), variables(it))).collect()
}

/// From now on the process can write to no file.
pub fn forbid_writes(pid: u32) {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, Resource, Rlimit, prlimit};
        let nothing = Rlimit { current: Some(0), maximum: Some(0) };
        prlimit(Pid::from_raw(pid.try_into().unwrap()), Resource::Fsize, nothing).unwrap();
    }
    assert!(pid > 0 && cfg!(target_os = "linux"), "only Linux can limit another process");
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;
    use std::path::{Path, PathBuf};
    use std::process::Command;

    pub use rustix::process::Signal;
    use rustix::process::{Pid, kill_process};

    pub const TEMPORARY_FOLDER: &str = "TMPDIR";
    pub const STATE_FOLDER: &str = "XDG_STATE_HOME";

    pub fn systems_variables(_home: &Path) -> [(&'static str, PathBuf); 0] {
        []
    }

    /// A signal needs none.
    pub fn give_own_console(_command: &mut Command) {}

    pub fn signal(pid: u32, which: Signal) {
        let _ = kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), which);
    }

    pub fn make_executable(path: &Path) {
        fs::set_permissions(path, Permissions::from_mode(0o700)).unwrap();
    }

    #[track_caller]
    pub fn assert_is_private(path: &Path) {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[cfg(windows)]
mod windows {
    use std::env;
    use std::os::windows::process::CommandExt;
    use std::path::{Path, PathBuf};
    use std::process::{Command, Stdio};

    use lastword_process::console::{self, Event};

    pub const TEMPORARY_FOLDER: &str = "TMP";
    pub const STATE_FOLDER: &str = "LOCALAPPDATA";
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;

    /// `INT` is Ctrl-C, and `TERM` is Ctrl-Break.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[allow(clippy::upper_case_acronyms, reason = "they have these names on Unix")]
    pub enum Signal {
        HUP,
        INT,
        KILL,
        STOP,
        TERM,
    }

    pub fn systems_variables(home: &Path) -> [(&'static str, PathBuf); 3] {
        let inherited = |name| (name, env::var_os(name).unwrap().into());
        [inherited("SystemRoot"), inherited("PATHEXT"), ("USERPROFILE", home.into())]
    }

    /// A key reaches every process of a console.
    pub fn give_own_console(command: &mut Command) {
        command.creation_flags(CREATE_NO_WINDOW);
    }

    pub fn signal(pid: u32, which: Signal) {
        if which == Signal::KILL {
            let (mut table, pid) = (sysinfo::System::new(), sysinfo::Pid::from_u32(pid));
            table.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[pid]), true);
            table.process(pid).map(sysinfo::Process::kill);
            return;
        }
        assert!(matches!(which, Signal::INT | Signal::TERM), "Windows has nothing like {which:?}");
        let mut presser = Command::new(env::current_exe().unwrap());
        presser.args(["--ignored", "press_a_key"]).stdout(Stdio::null());
        presser.env("TEST_PID", pid.to_string()).env("TEST_KEY", format!("{which:?}"));
        assert!(presser.status().unwrap().success());
    }

    #[test]
    #[ignore = "other tests run it as a second process"]
    fn press_a_key() {
        let (Ok(pid), Ok(key)) = (env::var("TEST_PID"), env::var("TEST_KEY")) else { return };
        let key = if key == "INT" { Event::CtrlC } else { Event::CtrlBreak };
        console::press(pid.parse().unwrap(), key).unwrap();
    }

    pub fn make_executable(_path: &Path) {}

    /// It has the permissions of its folder.
    #[track_caller]
    pub fn assert_is_private(path: &Path) {
        assert!(path.exists(), "{path:?}");
    }
}
