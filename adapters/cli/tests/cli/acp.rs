//! What the supervisor does for agents other than Claude Code, with a shell script that speaks ACP.

use std::fs;
use std::io::{Read, Write};

use lastword_process::local_socket;
use serde_json::json;

use crate::support::{Running, User, column, wait_for};

/// `answer` replies to the next request. `tools` starts the MCP server that it was given.
const PRELUDE: &str = r#"
id() { printf %s "$line" | sed -E 's/.*"id":("[^"]*"|[0-9]+).*/\1/'; }
reply() { echo "{\"jsonrpc\":\"2.0\",\"id\":$(id),\"result\":$1}"; }
answer() { read -r line; reply "$1"; }
tools() { "$(echo "$new" | sed -E 's/.*"command":"([^"]*)".*/\1/')" $(echo "$new" | sed -E 's/.*"args":\["([^"]*)","([^"]*)".*/\1 \2/'); }
greet() { answer '{"protocolVersion":1}'; answer '{"sessionId":"s"}'; new=$line; }
"#;
const REPORT: &str = r#"{"id":1,"method":"tools/call","params":{"name":"report","arguments":{"state":"done","text":"Painted"}}}"#;
pub const END: &str = r#"reply '{"stopReason":"end_turn"}'"#;

pub fn run(user: &User, script: &str, arguments: &[&str]) -> Running {
    let script = format!("{PRELUDE}{script}");
    let (before, after) = (["run", "--agent=acp", "--session=job"], ["--", "sh", "-c", &script]);
    user.start(&[&before, arguments, &after].concat())
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_worker_reports_through_the_relay_however_long_the_stores_path() {
    let user = User::new();
    let script =
        format!("greet; read -r line; echo '{REPORT}' | tools >reply; {END}; read -r line");
    let data = format!("--data={}", "deep/".repeat(30));
    run(&user, &script, &["--worker", &data, "Paint"]).finish().exits(0).says("> Painted");
    assert!(fs::read_to_string(user.path("reply")).unwrap().contains("has your report"));
    user.assert_no_process_is_left();
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn nobody_but_the_agent_can_use_its_socket() {
    let user = User::new();
    let _run = run(&user, "greet; read -r line; read -r line", &["--worker", "--data=s", "Paint"]);
    let folder = user.path("s/holders");
    let socket = wait_for("the socket", || {
        let mut paths = fs::read_dir(&folder).ok()?.flatten().map(|file| file.path());
        paths.find(|path| path.extension().is_some_and(|extension| extension == "tools"))
    });
    crate::support::assert_is_private(&folder);

    let mut stranger = wait_for("the listener", || local_socket::connect(&socket).ok());
    let mut reply = String::new();
    let _ = writeln!(stranger, "{REPORT}");
    let _ = writeln!(stranger, "{}", lastword_process::END_OF_INPUT);
    let _ = stranger.read_to_string(&mut reply);
    assert_eq!(reply, "");
    assert!(!user.call(&["status", "--data=s"]).exits(0).out.contains("Painted"));
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn another_version_is_refused_with_the_end_of_its_errors() {
    let user = User::new();
    let script = r#"echo 'Preview build.' >&2; answer '{"protocolVersion":2}'; sleep 60"#;
    let ended =
        run(&user, script, &["Hi"]).finish().exits(1).warns("version").warns("Preview build.");
    assert_eq!(ended.err.matches("lastword:").count(), 1, "{ended:?}");
    user.assert_no_process_is_left();
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn half_of_an_emoji_costs_neither_a_report_nor_a_turns_end() {
    let report = REPORT.replace("Painted", r"Painted \ud83d");
    let end = r#"printf '{"id":%s,"error":{"code":1,"message":"\\ud83d"}}\n' "$(id)""#;
    let script = format!(
        "greet; read -r line; printf '%s\\n' '{{' '{report}' | tools >reply; {end}; read -r line"
    );
    let user = User::new();
    run(&user, &script, &["--worker", "Paint"])
        .finish()
        .says("> Painted \u{fffd}")
        .says("Failed after");
    assert!(fs::read_to_string(user.path("reply")).unwrap().contains("-32700"));
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn an_agent_that_closes_its_output_is_ended() {
    let user = User::new();
    let ended = run(&user, "greet; read -r line; exec sleep 600 >&-", &["Hi"]).finish();
    ended.exits(3).warns("closed its output");
    user.assert_no_process_is_left();
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_conversation_is_not_given_to_another_kind_of_agent() {
    let user = User::new();
    user.run("job", &["Hello"]).finish().exits(0);
    run(&user, "greet", &["Hi"]).finish().exits(1).warns("which acp cannot continue");
    user.run("job", &["Hello"]).finish().exits(0);
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_recording_traces_to_the_same_turns() {
    let user = User::new();
    let script = format!("echo Starting.; greet; read -r line; {END}; read -r line; exit");
    let ended = run(&user, &script, &["--worker", "--json", "--record=rec", "Paint"]).finish();
    let live = column(&ended.exits(3).json()["turns"], "outcome");
    assert_eq!(json!(live), json!(["completed", "failed"]));
    let traced = user.call(&["trace", "--agent=acp", "--json", "rec"]).exits(0).json();
    assert_eq!(column(&traced["turns"], "outcome"), live);
    crate::support::assert_is_private(&user.path("rec"));

    let kept = fs::read(user.path("rec")).unwrap();
    run(&user, "", &["--worker", "--record=rec", "Hi"]).finish().exits(1).warns("name a new file");
    assert_eq!(fs::read(user.path("rec")).unwrap(), kept);
    run(&user, "", &["--record=other", "--new", "Hi"]).finish().exits(1).warns("--new");
    assert!(!user.path("other").exists());
}
