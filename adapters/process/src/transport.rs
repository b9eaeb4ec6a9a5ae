//! Another machine, reached by a command that runs its last argument in a shell there.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::str::FromStr;
use std::time::{Duration, Instant};
use std::{io, thread};

use lastword_core::Found;
use rustix::process::{Pid, Signal, kill_process_group};

/// How long a probe or an attempt to end an agent may take.
const TIMEOUT: Duration = Duration::from_secs(15);

/// Defines `marked`, which lists the pids whose environment has the variable that `$1` names. It
/// needs Linux's `/proc`: without that, the script gives no answer.
const FIND: &str = r#"mark=$1; grep -q '' /proc/self/status || exit
marked() { grep -ls -e "$mark=" /proc/[0-9]*/environ | cut -d/ -f3; }"#;
/// These codes are neither a shell's nor ssh's own.
const PROBE: &str = r#"command -v cut >/dev/null || exit; [ -n "$(marked)" ] && exit 71; exit 72"#;
const END: &str = r#"for signal in TERM CONT; do kill -$signal $(marked); done
for second in 1 2; do [ -z "$(marked)" ] && exit; sleep 1; done; kill -KILL $(marked)"#;

/// A command line such as `ssh HOST`. The other machine must run Linux.
#[derive(Clone, Debug)]
pub struct Transport {
    program: String,
    arguments: Vec<String>,
}

impl FromStr for Transport {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words = shell_words::split(text).map_err(|error| error.to_string())?;
        let (program, arguments) = words.split_first().ok_or("it is empty")?;
        which::which(program).map_err(|_| format!("cannot find the program {program:?}"))?;
        Ok(Self { program: program.clone(), arguments: arguments.into() })
    }
}

impl Transport {
    /// The command line, which also stands for the machine.
    pub fn name(&self) -> String {
        shell_words::join([&self.program].into_iter().chain(&self.arguments))
    }

    /// The command that runs this line in a shell there.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(line);
        command
    }

    /// Looks there for processes whose environment has a variable named `mark`.
    pub fn probe(&self, mark: &str) -> Found {
        match self.run(PROBE, mark) {
            Ok(Some(71)) => Found::Orphaned,
            Ok(Some(72)) => Found::Absent,
            _ => Found::Unknown,
        }
    }

    /// Tries to end those processes. Only the next probe says whether that worked.
    pub fn end(&self, mark: &str) {
        let _ = self.run(END, mark);
    }

    /// The script's exit code, if it ends in time.
    fn run(&self, script: &str, mark: &str) -> io::Result<Option<i32>> {
        let script = format!("{FIND}; {script}").replace('\n', "; ");
        let mut command = self.command(&shell_words::join(["sh", "-c", &script, "sh", mark]));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let (mut child, deadline) = (command.spawn()?, Instant::now() + TIMEOUT);
        while child.try_wait()?.is_none() {
            if Instant::now() > deadline {
                kill_process_group(Pid::from_child(&child), Signal::KILL)?;
            }
            thread::sleep(Duration::from_millis(10));
        }
        Ok(child.wait()?.code())
    }
}
