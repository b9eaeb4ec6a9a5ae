//! The JSON methods, as `lastword serve` and the Node and Python packages share them.
//!
//! The JSON is kept compatible. These Rust items are not.

mod bridge;
mod failure;
mod local;
mod options;
mod params;
mod pending;
mod request;
#[cfg(feature = "schema")]
pub mod schema;
mod stream;
mod strings;
mod translation;

pub use bridge::{Bridge, Reply};
pub use failure::Failure;
pub use local::{identify, probe_local};
pub use pending::{Pending, update_json, view_json};
pub use request::{Call, Envelope, Subscription, list};
pub use stream::Stream;
pub use translation::Translation;

/// `{"result": …}` or `{"error": …}`, as the bindings take every outcome.
fn outcome(result: Result<serde_json::Value, Failure>) -> String {
    match result {
        Ok(result) => serde_json::json!({"result": result}),
        Err(failure) => serde_json::json!({"error": failure}),
    }
    .to_string()
}
