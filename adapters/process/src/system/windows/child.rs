//! Starts processes, and ends them.

use std::ffi::OsStr;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus, Stdio};
use std::{env, fs, io};

use windows_sys::Win32::Foundation::{
    CloseHandle, GetHandleInformation, HANDLE, HANDLE_FLAG_INHERIT, NTSTATUS, SetHandleInformation,
};
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW, CREATE_SUSPENDED, DETACHED_PROCESS, OpenProcess,
    PROCESS_TERMINATE, TerminateProcess,
};

use super::handles::own;
use super::job::Job;
use super::wait::{Interest, is_signalled};
use crate::system::launcher::{self, Target};

// The standard library gives no handle on a child's thread, which `ResumeThread` would need.
windows_link::link!("ntdll.dll" "system" fn NtResumeProcess(process: HANDLE) -> NTSTATUS);

/// Handles are multiples of 4, and a program's first ones are the lowest.
const LAST_SEARCHED_HANDLE: usize = 4 << 10;

pub const HAS_SIGNALS: bool = false;
pub const FAMILY_DIES_WITH_OWNER: bool = true;

/// A process with a job and a hidden console of its own. Dropping it kills what is left in the job.
pub struct Child {
    process: process::Child,
    job: Job,
}

impl Child {
    pub fn spawn(command: Command, streams: [Stdio; 3], mark: Option<&str>) -> io::Result<Self> {
        let job = Job::create(mark)?;
        // It must start nothing before it is in the job.
        let flags = CREATE_NO_WINDOW | CREATE_SUSPENDED;
        let mut process = prepare(command, streams).creation_flags(flags).spawn()?;
        // SAFETY: the handle is open.
        let resumed = job.add(&process).and_then(|()| {
            match unsafe { NtResumeProcess(process.as_raw_handle()) } {
                0.. => Ok(()),
                status => Err(io::Error::other(format!("cannot let it run: {status:#x}"))),
            }
        });
        resumed.inspect_err(|_| drop(process.kill()))?;
        Ok(Self { process, job })
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn has_exited(&self) -> bool {
        is_signalled(&self.process)
    }

    pub fn exit_interest(&self) -> Option<Interest<'_>> {
        Some(Interest::Exit(self.process.as_handle()))
    }

    /// Kills it with its family.
    pub fn kill(&mut self) {
        self.job.kill();
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.process.wait()
    }
}

/// Starts a process that has no console, with these as its standard input, output and error.
/// It leaves this one's job, if the job allows that.
pub fn spawn_detached(command: Command, streams: [Stdio; 3]) -> io::Result<process::Child> {
    let mut command = prepare(command, streams);
    match command.creation_flags(DETACHED_PROCESS | CREATE_BREAKAWAY_FROM_JOB).spawn() {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            command.creation_flags(DETACHED_PROCESS).spawn()
        }
        spawned => spawned,
    }
}

fn prepare(command: Command, [input, output, errors]: [Stdio; 3]) -> Command {
    let mut command = resolved(&command).unwrap_or(command);
    command.stdin(input).stdout(output).stderr(errors);
    command
}

/// A child gets every inheritable handle of its parent, and whoever reads such a pipe would wait for it. So
/// one that [`spawn_detached`] has started calls this first. Its own streams stay, and go to no child.
pub fn close_inherited_pipes() {
    let own =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for handle in (4..LAST_SEARCHED_HANDLE).step_by(4).map(std::ptr::without_provenance_mut) {
        let mut flags = 0;
        // SAFETY: a value that is no handle gives an error. No library makes an inheritable pipe before
        // `main`, so such a one came from the parent, and nothing here owns it.
        unsafe {
            if GetHandleInformation(handle, &mut flags) == 0 || flags & HANDLE_FLAG_INHERIT == 0 {
                continue;
            }
            if own.contains(&handle) {
                SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
            } else if GetFileType(handle) == FILE_TYPE_PIPE {
                CloseHandle(handle);
            }
        }
    }
}

/// A command that runs this program as a shell would, and an npm launcher without one.
pub fn command_for(program: &str) -> Command {
    let plain = Command::new(program);
    resolved(&plain).unwrap_or(plain)
}

/// The command with its program found as a shell finds it, and with what an npm launcher starts in the
/// launcher's place. The standard library quotes for any other batch file, or refuses the argument.
fn resolved(command: &Command) -> Option<Command> {
    let own_path = command.get_envs().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let path = own_path.map_or_else(|| env::var_os("PATH"), |(_, path)| path.map(Into::into));
    let folder = std::path::absolute(command.get_current_dir().unwrap_or(Path::new("."))).ok()?;
    let find = |program: &OsStr| which::which_in(program, path.as_ref(), &folder).ok();
    let program = find(command.get_program())?;

    let mut resolved = launched(&program, find).unwrap_or_else(|| Command::new(program));
    resolved.args(command.get_args()).current_dir(&folder);
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => resolved.env(name, value),
            None => resolved.env_remove(name),
        };
    }
    Some(resolved)
}

fn launched(launcher: &Path, find: impl Fn(&OsStr) -> Option<PathBuf>) -> Option<Command> {
    launcher.extension().filter(|extension| extension.eq_ignore_ascii_case("cmd"))?;
    let (text, folder) = (fs::read_to_string(launcher).ok()?, launcher.parent()?);
    match launcher::target_of(&text)? {
        Target::Program(program) => Some(Command::new(folder.join(program))),
        Target::NodeScript(script, options) => {
            let beside = Some(folder.join("node.exe")).filter(|node| node.exists());
            let mut node = Command::new(beside.or_else(|| find("node".as_ref()))?);
            node.args(options).arg(folder.join(script));
            Some(node)
        }
    }
}

pub fn signal_of(_status: ExitStatus) -> Option<i32> {
    None
}

/// There is no way to ask.
pub fn ask_to_exit(pid: u32) {
    kill(pid);
}

pub fn kill(pid: u32) {
    // SAFETY: the handle is new, and is open during the second call.
    unsafe {
        if let Ok(process) = own(OpenProcess(PROCESS_TERMINATE, 0, pid)) {
            TerminateProcess(process.as_raw_handle(), 1);
        }
    }
}

/// Nothing here asks a process with no window to end, so this never comes.
pub struct EndRequest;

impl EndRequest {
    pub fn catch() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn take(&mut self) -> bool {
        false
    }

    pub fn interest(&self) -> Option<Interest<'_>> {
        None
    }
}
