//! The lines that a transport takes to another machine: to start an agent, to find it and to end it.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::system::Child;

/// How long a probe or an attempt to end an agent may take.
const TIMEOUT: Duration = Duration::from_secs(15);

/// Defines `marked`, which lists the pids whose environment has the variable that `$1` names. It
/// needs Linux's `/proc`: without that, the script gives no answer.
const FIND: &str = r#"mark=$1; grep -q '' /proc/self/status || exit
marked() { grep -ls -e "$mark=" /proc/[0-9]*/environ | cut -d/ -f3; }"#;
/// These codes are neither a shell's nor ssh's own.
#[cfg(feature = "transport")]
const PROBE: &str = r#"command -v cut >/dev/null || exit; [ -n "$(marked)" ] && exit 71; exit 72"#;
const END: &str = r#"for signal in TERM CONT; do kill -$signal $(marked); done
for second in 1 2; do [ -z "$(marked)" ] && exit; sleep 1; done; kill -KILL $(marked)"#;

/// The command as a line for a POSIX shell, which runs it in `folder` with the variables that it
/// sets, and takes each word of it as plain text.
pub fn remote_line(command: &Command, folder: &str) -> String {
    let set = |(name, value)| Some(format!("{}={}", quote(name), quote(value?)));
    let variables = command.get_envs().filter_map(set);
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(quote);
    let words: Vec<_> = variables.chain(words).collect();
    format!("cd {} && exec env {}", quote(folder.as_ref()), words.join(" "))
}

/// A line that ends the processes whose environment has a variable named `mark`.
pub fn remote_end_line(mark: &str) -> String {
    script_line(END, mark)
}

#[cfg(feature = "transport")]
pub(crate) fn remote_probe_line(mark: &str) -> String {
    script_line(PROBE, mark)
}

fn script_line(script: &str, mark: &str) -> String {
    let script = format!("{FIND}; {script}").replace('\n', "; ");
    format!("sh -c {} sh {}", quote(script.as_ref()), quote(mark.as_ref()))
}

fn quote(word: &OsStr) -> String {
    format!("'{}'", word.to_string_lossy().replace('\'', r"'\''"))
}

/// The command's exit code, if it ends in time.
pub(crate) fn run_briefly(command: Command) -> io::Result<Option<i32>> {
    let mut child = Child::spawn(command, [Stdio::null(), Stdio::null(), Stdio::null()], None)?;
    let deadline = Instant::now() + TIMEOUT;
    while !child.has_exited() {
        if Instant::now() > deadline {
            child.kill();
        }
        thread::sleep(Duration::from_millis(10));
    }
    Ok(child.wait()?.code())
}
