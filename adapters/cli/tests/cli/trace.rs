use std::fs;

use serde_json::json;

use crate::support::{Ended, User, assert_has};

const STOPPED: &str = include_str!("stopped.jsonl");

fn trace(recording: impl AsRef<[u8]>, arguments: &[&str]) -> Ended {
    let user = User::new();
    fs::write(user.path("file"), recording).unwrap();
    user.call(&[&["trace", "--agent", "claude", "file"], arguments].concat())
}

#[test]
fn it_prints_a_table_or_the_view() {
    trace(STOPPED, &[]).exits(0).says("t1.1  Interrupted after 15s  person  user_stop");
    let view = trace(STOPPED, &["--json"]).exits(0).json();
    assert_has(&view["turns"][0], json!({"outcome": "interrupted", "error_row": false}));
}

#[test]
fn line_endings_blank_lines_and_a_byte_order_mark_change_nothing() {
    let saved = format!("\u{feff}{}", STOPPED.trim().replace('\n', "\r\n\r\n"));
    assert_eq!(trace(saved, &["--json"]).exits(0).out, trace(STOPPED, &["--json"]).out);
}

#[test]
fn it_shows_more_turns_than_a_session_keeps() {
    let frames = [json!({"type": "system", "subtype": "init"}), json!({"type": "result"})];
    let turn =
        frames.map(|frame| format!("{}\n", json!({"t_ms": 1, "dir": "out", "frame": frame})));
    let view = trace(turn.concat().repeat(40), &["--json"]).exits(0).json();
    assert_eq!(view["turns"].as_array().unwrap().len(), 40);
}

#[test]
fn what_is_not_a_recording_is_named_by_its_line() {
    trace(format!("{STOPPED}{{\"t_ms\""), &[]).exits(1).warns("line 6 is not JSON");
    trace(r#"{"type":"result"}"#, &[]).exits(1).warns("line 1 has no number in `t_ms`");
    trace(r#"{"t_ms":1,"dir":"up"}"#, &[]).exits(1).warns("line 1 needs `exit`");
    trace(r#"{"t_ms":1,"dir":"in"}"#, &[]).exits(1).warns("line 1 needs `frame` or `raw`");
    trace(b"\n\xff", &[]).exits(1).warns("line 2 is not UTF-8");
    trace("\n", &[]).exits(1).warns("it is empty");
    User::new().call(&["trace", "--agent", "claude", "missing"]).exits(1).warns("\"missing\"");
}
