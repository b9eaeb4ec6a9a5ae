//! Finding a binding's agent again after a restart. Without the supervisor, nothing is known.

#[cfg(all(feature = "supervisor", unix))]
pub use known::{identify, probe_local};

#[cfg(all(feature = "supervisor", unix))]
mod known {
    use crate::{UnsettledAgent, supervisor};

    /// The JSON to store as a process of this machine.
    pub fn identify(pid: u32) -> String {
        supervisor::identify(pid).to_string()
    }

    /// What has become of the process that this JSON identifies.
    pub fn probe_local(process: &str) -> String {
        let agent =
            UnsettledAgent { session: "".into(), agent: 0.into(), process: Some(process.into()) };
        supervisor::probe_local(&agent).to_string()
    }
}

#[cfg(not(all(feature = "supervisor", unix)))]
pub fn identify(pid: u32) -> String {
    serde_json::json!({"pid": pid}).to_string()
}

#[cfg(not(all(feature = "supervisor", unix)))]
pub fn probe_local(_process: &str) -> String {
    crate::Found::Unknown.to_string()
}
