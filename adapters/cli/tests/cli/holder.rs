//! Work that outlives its host.

mod accidents;
mod reattaching;
mod witness;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::User;
use crate::support::server::Server;

const KEEP_ALIVE: &[&str] = &["--keep-alive=10m"];

/// A host that reads the events, with the scripted agent in session "chat".
fn host(user: &User, arguments: &[&str]) -> Server {
    let mut server = Server::start(user, arguments);
    server.call("subscribe_events", json!({}));
    server.call("session", json!({"session": "chat", "agent": {"kind": "scripted"}}));
    server
}

/// Returns once the script's turn has started.
fn host_at_work(user: &User, arguments: &[&str], script: &str) -> Server {
    let mut server = host(user, arguments);
    server.call("send", json!({"session": "chat", "send": "m", "by": "person", "text": script}));
    server.event(|event| event["kind"] == "turn_started");
    server
}

fn result(server: &mut Server) -> Value {
    server.call("result", json!({"session": "chat", "send": "m"}))
}

/// Session "chat", as `lastword status` gives it.
fn status(user: &User, store: &str) -> Value {
    user.call(&["status", "--json", "--data", store]).exits(0).json()["sessions"][0].take()
}

fn holder_of(view: &Value) -> u32 {
    view["agent"]["process"]["holder"]["process"]["pid"].as_u64().unwrap().try_into().unwrap()
}

fn holders_files(user: &User) -> Vec<PathBuf> {
    let files = fs::read_dir(user.path("books/holders")).into_iter().flatten();
    files.map(|file| file.unwrap().path()).collect()
}

fn go(user: &User) {
    fs::write(user.path("go"), "").unwrap();
}
