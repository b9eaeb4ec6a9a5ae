//! Lets a supervisor and a host's own client of the Claude Agent SDK share one Claude Code.
//!
//! ```text
//! supervisor ── pipes ── bridge ── pipes ── Claude Code
//!                          │
//!                        socket
//!                          │
//! the host's SDK ─ pipes ─ client
//! ```
//!
//! The supervisor starts the bridge as its agent. The SDK starts the client in place of Claude Code,
//! and the client tells the bridge how the SDK would have started that. So the SDK keeps its hooks
//! and tools, while the supervisor reads the agent's own frames and owns its process.

pub mod bridge;
pub mod client;
mod routes;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The first line on the socket.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Greeting {
    Start {
        program: String,
        arguments: Vec<String>,
        environment: BTreeMap<String, String>,
    },
    /// The host's adapter could not start its client, for this reason.
    Failure(String),
}
