//! Stores in PostgreSQL. Each test starts a server of its own, on loopback.

mod copies;
mod faults;
mod load;
mod relay;
mod server;
mod settings;
mod takeover;
