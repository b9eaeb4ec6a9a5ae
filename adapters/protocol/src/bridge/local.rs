//! Finds a binding's agent again after a restart. Only Unix can tell what became of it.

/// The JSON to store as a process of this machine.
pub fn identify(pid: u32) -> String {
    #[cfg(unix)]
    return lastword::supervisor::identify(pid).to_string();
    #[cfg(not(unix))]
    serde_json::json!({"pid": pid}).to_string()
}

/// What has become of the process that this JSON identifies.
#[cfg(unix)]
pub fn probe_local(process: &str) -> String {
    lastword::probe_local(&lastword::UnsettledAgent::of_process(process.into())).to_string()
}

/// What has become of the process that this JSON identifies.
#[cfg(not(unix))]
pub fn probe_local(_process: &str) -> String {
    lastword::Found::Unknown.to_string()
}
