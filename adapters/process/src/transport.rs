//! Another machine, reached by a command that runs its last argument in a shell there.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use lastword_core::Found;

use crate::remote::{remote_end_line, remote_probe_line, run_briefly};

/// A command line such as `ssh HOST`. The other machine must run Linux.
#[derive(Clone, Debug)]
pub struct Transport {
    program: String,
    arguments: Vec<String>,
    /// Where it is run, if not in the current folder.
    folder: Option<PathBuf>,
}

impl FromStr for Transport {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::run_from(None, text)
    }
}

impl Transport {
    /// One whose relative paths are relative to `folder`.
    pub fn run_from(folder: Option<&Path>, text: &str) -> Result<Self, String> {
        let words = shell_words::split(text).map_err(|error| error.to_string())?;
        let (program, arguments) = words.split_first().ok_or("it is empty")?;
        let base =
            folder.filter(|_| program.contains(std::path::is_separator)).unwrap_or(Path::new(""));
        which::which(base.join(program))
            .map_err(|_| format!("cannot find the program {program:?}"))?;
        let folder = folder.filter(|folder| folder.is_dir()).map(Into::into);
        Ok(Self { program: program.clone(), arguments: arguments.into(), folder })
    }

    /// The command line, which also stands for the machine.
    pub fn name(&self) -> String {
        shell_words::join([&self.program].into_iter().chain(&self.arguments))
    }

    /// The command that runs this line in a shell there.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(line);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }

    /// Looks there for processes whose environment has a variable named `mark`.
    pub fn probe(&self, mark: &str) -> Found {
        match run_briefly(self.command(&remote_probe_line(mark))) {
            Ok(Some(71)) => Found::Orphaned,
            Ok(Some(72)) => Found::Absent,
            _ => Found::Unknown,
        }
    }

    /// Tries to end those processes. Only the next probe says whether that worked.
    pub fn end(&self, mark: &str) {
        let _ = run_briefly(self.command(&remote_end_line(mark)));
    }
}
