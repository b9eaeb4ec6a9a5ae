//! Agents on another machine, where the end of the local process proves nothing.

use std::ffi::OsStr;
use std::process::Command;

use super::family::Identity;
use crate::view::AgentView;
use crate::{AgentState, Found};

/// Another machine, and the host's way to it. Give it to [`Agent::on`](super::Agent::on).
///
/// When the transport ends, the agent is lost, and its turn reads "Couldn't confirm" until
/// [`Remote::probe`] settles it. The supervisor probes at once, and then at growing intervals of up
/// to a minute. It calls these on the session's thread, so each must give up within seconds.
pub trait Remote: Send + Sync {
    /// Tells this machine from all others. It is stored with each agent, so that no agent is taken
    /// for dead because it was looked for in the wrong place.
    fn name(&self) -> String;

    /// A transport that runs this line in a POSIX shell there, such as `ssh HOST LINE`.
    fn command(&self, line: &str) -> Command;

    /// Looks for processes whose environment has a variable named `mark`: the agent, and what it
    /// started. [`Found::Orphaned`] if there are any, [`Found::Absent`] if there are none, and
    /// [`Found::Unknown`] if the machine cannot be asked.
    fn probe(&self, mark: &str) -> Found;

    /// Tries to end those processes. Only the next probe says whether that worked.
    fn end(&self, mark: &str);
}

/// Probes a lost agent, or ends an orphaned one and probes. None if it did not run there.
pub(super) fn settle(remote: &dyn Remote, agent: &AgentView) -> Option<Found> {
    let far = Identity::from_data(&agent.process)?.far.filter(|it| it.machine == remote.name())?;
    Some(look(remote, &far.mark, agent.state == AgentState::Orphaned))
}

pub(super) fn look(remote: &dyn Remote, mark: &str, end_first: bool) -> Found {
    if end_first {
        remote.end(mark);
    }
    match remote.probe(mark) {
        // Its pipes went with the transport.
        Found::Alive => Found::Orphaned,
        // The time of its exit is not known.
        Found::Exited => Found::Absent,
        found => found,
    }
}

/// The command as a line for a shell, which takes each word of it as plain text.
pub(super) fn line(command: &Command, folder: &str) -> String {
    let quote = |word: &OsStr| format!("'{}'", word.to_string_lossy().replace('\'', r"'\''"));
    let set = |(name, value)| Some(format!("{}={}", quote(name), quote(value?)));
    let variables = command.get_envs().filter_map(set);
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(quote);
    let words: Vec<_> = variables.chain(words).collect();
    format!("cd {} && exec env {}", quote(folder.as_ref()), words.join(" "))
}
