//! Finds a binding's agent again after a restart.

/// The JSON to store as a process of this machine.
pub fn identify(pid: u32) -> String {
    lastword::supervisor::identify(pid).to_string()
}

/// What has become of the process that this JSON identifies.
pub fn probe_local(process: &str) -> String {
    lastword::probe_local(&lastword::UnsettledAgent::of_process(process.into())).to_string()
}
