//! The environment variable that an agent and all its descendants inherit.
//!
//! Its name is the agent's own, so that the marks of nested agents add up. Its value names the host.

use std::cell::RefCell;

use crate::local_socket::Stream;
use crate::process::Process;
use crate::random::random;
use crate::system;

const PREFIX: &str = "LASTWORD_AGENT_";
const SHORT_NAME_BYTES: usize = 16;

pub(crate) fn new_name() -> String {
    format!("{PREFIX}{:032X}", random())
}

/// A short name would match other people's processes, and hosts put marks in command lines.
pub(crate) fn is_valid_name(name: &str) -> bool {
    name.len() >= 32 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// What the sockets of this mark's holder are named after. Their paths must be short.
pub(crate) fn short_name(name: &str) -> &str {
    name.get(name.len().saturating_sub(SHORT_NAME_BYTES)..).unwrap_or(name)
}

/// The short name of the mark that this `NAME=value` is, if it is one.
pub(crate) fn short_name_in(variable: &[u8]) -> Option<&str> {
    name_in(variable).map(short_name)
}

fn name_in(variable: &[u8]) -> Option<&str> {
    Some(std::str::from_utf8(variable).ok()?.split_once('=')?.0).filter(|name| is_ours(name))
}

/// Whether [`new_name`] could have made it.
pub(crate) fn is_ours(name: &str) -> bool {
    name.starts_with(PREFIX) && is_valid_name(name)
}

/// The names of those that the process has.
pub(crate) fn all_of(pid: u32) -> Vec<String> {
    let names = RefCell::new(Vec::new());
    system::has_variable(pid, |variable| {
        names.borrow_mut().extend(name_in(variable).map(String::from));
        false
    });
    names.into_inner()
}

/// Whether some agent has started this process, however indirectly.
pub fn is_inside_an_agent() -> bool {
    std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}

pub(crate) fn value(host: &Process) -> String {
    format!("{}@{}", host.pid, host.started)
}

/// Whether the other end of this socket is a process of this host: one that descends from it, or
/// that has one of its agents' marks, itself or through an ancestor. If so, what it asks is an
/// agent's doing and not a person's. Only Linux, macOS and Windows tell: elsewhere, false.
pub fn is_from_an_agent(stream: &Stream) -> bool {
    let ancestry = system::peer_ancestry(stream);
    if ancestry.contains(&std::process::id()) {
        return true;
    }
    let Some(host) = Process::current() else { return false };
    let suffix = format!("={}", value(&host));
    let is_our_mark = |variable: &[u8]| {
        variable.starts_with(PREFIX.as_bytes()) && variable.ends_with(suffix.as_bytes())
    };
    ancestry.into_iter().any(|pid| system::has_variable(pid, is_our_mark))
}
