//! The costs that are the same on every machine.
#![allow(clippy::unwrap_used, reason = "a test's helpers")]

use std::sync::Arc;

use allocation_counter::{AllocationInfo, measure};
use lastword::command::{Heartbeat, SendMessage, Withdraw};
use lastword::{By, Request, Settings};
use lastword_benches::scratch_folder;
use lastword_benches::workload::{TURN, TURNS_TO_A_STOP, WARM, chat, commands, opening};
use lastword_store::{Engine, FileLog, FileOptions, Folder, Replay};
use tempfile::TempDir;

const CHATS: u64 = 10;

fn warm_engine() -> (Engine, TempDir) {
    let (folder, mut replay) = (scratch_folder().unwrap(), Replay::default());
    let options = FileOptions { first_segment_bytes: 16 << 20, ..FileOptions::default() };
    let log = FileLog::open(Arc::new(Folder::new(&folder)), options, &mut replay).unwrap();
    let mut engine = Engine::new(log, replay, Settings::default());
    cost(&mut engine, opening(CHATS, 4 * WARM));
    (engine, folder)
}

/// What these commands allocate, in one batch.
fn cost(engine: &mut Engine, requests: impl IntoIterator<Item = Request>) -> AllocationInfo {
    let requests = Vec::from_iter(requests);
    let submit = |(now, request): (u64, _)| _ = engine.submit_one(now.into(), request).unwrap();
    let counted = measure(|| (0..).zip(&requests).for_each(submit));
    engine.commit().unwrap();
    counted
}

#[test]
fn a_command_allocates_twice_at_most() {
    let (mut engine, _folder) = warm_engine();
    let count = 4 * CHATS * TURN * TURNS_TO_A_STOP;
    let allocations = cost(&mut engine, commands(CHATS, 4 * WARM).take(count as usize)).count_total;
    assert!(allocations <= 2 * count, "{allocations} for {count} commands");
}

#[test]
fn a_long_queue_adds_little_to_what_its_sessions_commands_copy() {
    let queue = |id: u32| SendMessage::new(chat(0), id.to_string(), By::Person).queue(true).into();
    let round = |id: u32| {
        [
            queue(id),
            Heartbeat::new(chat(0), 1).into(),
            Withdraw::new(chat(0), id.to_string()).into(),
        ]
    };
    let [short, long] = [10, 4000].map(|length| {
        let (mut engine, _folder) = warm_engine();
        cost(&mut engine, (0..length).map(queue));
        cost(&mut engine, (5000..5100).flat_map(round)).bytes_total
    });
    assert!(long <= 3 * short, "{long} bytes, and {short} with a short queue");
}
