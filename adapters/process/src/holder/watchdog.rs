//! A second process, which does nothing but end the agent's family if the holder is killed.

use std::process::{Child, Command, Stdio};
use std::{env, io};

use super::channel::Channel;
use super::messages::Start;
use crate::identity::Identity;
use crate::system;

/// Dropping it ends the watchdog, and spares the agent.
pub(super) struct Watchdog {
    child: Child,
    channel: Channel,
}

impl Watchdog {
    /// Runs this program again, in the way that the host ran it.
    pub fn spawn(identity: &Identity) -> io::Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.args(env::args_os().skip(1)).current_dir("/");
        let (child, channel) = spawn_with_channel(command)?;
        let mut watchdog = Self { child, channel };
        watchdog.channel.send(&Start::Watch);
        watchdog.watch(identity);
        Ok(watchdog)
    }

    pub fn watch(&mut self, identity: &Identity) {
        self.channel.send(&identity.to_data());
        self.channel.flush();
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The watchdog's own side. The channel ends when the holder dies.
pub(super) fn watch(mut holder: Channel) -> io::Result<()> {
    let last = std::iter::from_fn(|| holder.wait_for(None).ok()).last();
    if let Some(identity) = last.as_ref().and_then(Identity::from_data) {
        identity.family().end();
    }
    Ok(())
}

/// The child shares no terminal, process group or pipe with this process, so it outlives it unnoticed.
pub(super) fn spawn_with_channel(command: Command) -> io::Result<(Child, Channel)> {
    let (ours, theirs) = system::stream_to_child()?;
    let channel = Channel::open(ours)?;
    Ok((system::spawn_detached(command, [theirs, Stdio::null(), Stdio::null()])?, channel))
}
