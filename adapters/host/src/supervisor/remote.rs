//! Agents on another machine, where the end of the local process proves nothing.

use std::process::Command;

use crate::Found;

/// Another machine, and the host's way to it. Give it to [`Agent::on`](super::Agent::on).
///
/// When the transport ends, the agent is lost, and its turn reads "Couldn't confirm" until
/// [`Remote::probe`] settles it. The supervisor probes at once, and then at growing intervals of up
/// to a minute. A session waits for these calls, so each must give up within seconds. Several may
/// run at once, for different agents.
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
