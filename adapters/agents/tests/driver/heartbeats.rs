//! How often an agent that only streams costs a sync.

use lastword_core::command::{StartTask, Tick, Wait};
use lastword_core::{By, WaitKind};
use serde_json::json;

use crate::rig::{Rig, SECOND};

/// How many commands are stored while the agent talks for this long.
fn stream(rig: &mut Rig, seconds: u32) -> usize {
    let (before, delta) = (rig.submits, json!({"type": "text_delta", "text": "word "}));
    for _ in 0..4 * seconds {
        rig.wait(SECOND / 4);
        rig.hear(json!({"type": "stream_event", "event": {"type": "content_block_delta", "delta": delta}}));
        rig.run(Tick::new());
    }
    rig.submits - before
}

#[test]
fn a_streaming_agent_is_stored_once_in_ten_seconds() {
    assert_eq!(stream(&mut Rig::new().working(), 65), 6);
}

#[test]
fn a_short_limit_on_silence_gets_them_often_enough_never_to_run_out() {
    let mut rig = Rig::new();
    rig.run(StartTask::new("c", "m1", By::Person).text("Go.").stall_ms(3000_u64));
    rig.answer_greeting();
    rig.start_turn();
    assert_eq!(stream(&mut rig, 20), 20);
    assert!(rig.view().stops.is_empty() && !rig.view().stalled);

    // Its words after it has set a timer show that it is not asleep.
    rig.run(
        Wait::new("c", "timer", WaitKind::ScheduledWake).until(3_600_000).ends_with_agent(true),
    );
    stream(&mut rig, 2);
    rig.wait(4 * SECOND);
    rig.run(Tick::new());
    assert_eq!(rig.view().stops.len(), 1);
}
