//! Stores in PostgreSQL. Each test starts a server of its own, on loopback.

mod accidents;
mod copies;
mod faults;
mod libpq;
mod load;
mod pooler;
mod relay;
mod replicas;
mod server;
mod settings;
mod takeover;
