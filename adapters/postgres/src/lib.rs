//! lastword's log and snapshots in PostgreSQL, so that another machine can take a store over.
//!
//! Hosts use it through the `postgres` feature of `lastword`. This crate is its inside, and may
//! change in any release: `lastword` re-exports none of it. The tables are stable, so a store that
//! one release wrote opens in every later one.
//!
//! Only the fence keeps two hosts from writing: each append checks, in its own transaction, that
//! its writer still owns the store. The lease and the advisory lock merely say when to take over.

mod address;
mod archive;
mod batch;
mod certificate;
mod claim;
mod compact;
mod connection;
mod connection_string;
mod fault;
mod hosts;
mod import;
mod log;
mod login;
mod ownership;
mod passfile;
mod pooler;
mod reply;
mod schema;
mod servers;
mod settings;
mod snapshots;
mod tls;
mod upkeep;
mod user_files;
mod verifier;

pub use address::{Address, Database};
pub use archive::PostgresArchive;
pub use claim::Terms;
pub use compact::compact;
pub use log::PostgresLog;
