//! The JSON methods of lastword, as its command and its Node and Python packages share them.
//!
//! `methods.rs` is the table. The [`server`] and the bindings' [`bridge`] dispatch by it, and the
//! [`schema`] describes it. [`control`] is the part that a store's socket serves, and the
//! [`client`] calls it. Callers bring their own streams.
//!
//! The JSON is kept compatible. These Rust items are not.

pub mod bridge;
pub mod client;
mod commands;
pub mod control;
mod envelope;
mod failure;
pub mod lines;
mod methods;
mod options;
mod params;
mod pending;
mod responses;
mod results;
pub mod schema;
mod served;
pub mod server;
mod view_json;

pub use failure::Failure;
pub use options::{WAIT_FOR_VISITOR, parse_options};
pub use results::event_json;
pub use served::Served;
pub use view_json::view_json;
