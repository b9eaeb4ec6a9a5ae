use std::time::{SystemTime, UNIX_EPOCH};

use lastword::Command;
use serde_json::{Value, json};

use crate::support::{User, assert_has, column};

const MANUAL: &str = include_str!("../../../../docs/protocol.md");
pub const SERVE: &[&str] = &["serve", "--data=store"];

pub fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
}

pub fn lines(requests: impl IntoIterator<Item = Value>) -> String {
    requests.into_iter().map(|it| format!("{it}\n")).collect()
}

pub fn parse(output: &str) -> Value {
    output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

/// Writes all of the input and ends it. Returns the output's lines.
pub fn exchange(user: &User, input: impl AsRef<[u8]>) -> Value {
    let mut serve = user.start(&[SERVE, &["--clock=manual"]].concat());
    serve.write(input);
    parse(&serve.finish().exits(0).out)
}

pub fn open(session: &str) -> Value {
    request("open", json!({"session": session}))
}

pub fn view(session: &str) -> Value {
    request("view", json!({"session": session}))
}

#[test]
fn the_manuals_example_is_what_happens() {
    let side = |arrow| MANUAL.lines().filter_map(move |line| line.strip_prefix(arrow));
    let input: String = side("--> ").flat_map(|line| [line, "\n"]).collect();
    let expected = parse(&side("<-- ").collect::<Vec<_>>().join("\n"));
    assert_ne!(expected, json!([]));
    assert_eq!(exchange(&User::new(), input), expected);
}

#[test]
fn the_manuals_lines_run_an_agent() {
    let requests = MANUAL.lines().filter(|line| line.starts_with(r#"{"jsonrpc""#));
    let user = User::new();
    let mut serve = user.start(&[SERVE, &["--supervise"]].concat());
    serve.write(requests.flat_map(|line| [line, "\n"]).collect::<String>());
    serve.says(r#""id":4"#);
    serve.finish().exits(0).says(r#""answer":"Hello."#).says(r#""method":"event""#);
}

#[test]
fn the_manual_has_every_method_and_parameter() {
    let hello = exchange(&User::new(), lines([request("hello", json!({}))]));
    let methods = hello[0]["result"]["methods"].as_object().unwrap();
    assert!(methods.len() > Command::METHODS.len());
    for (method, params) in methods {
        let row = MANUAL.lines().find(|line| line.starts_with(&format!("| `{method}` |")));
        assert!(row.is_some(), "{method} is missing");
        for name in params.as_array().unwrap().iter().filter_map(Value::as_str) {
            let listed = row.unwrap().replace('?', "").contains(&format!("`{name}`"));
            assert!(listed || ["at", "key"].contains(&name), "{name} of {method} is missing");
        }
    }
}

#[test]
fn each_pipelined_view_shows_the_commands_before_it_and_none_after() {
    let user = User::new();
    let note = |n| request("annotate", json!({"session": "c", "data": {"n": n}}));
    let pairs = (0..2000).flat_map(|n| [note(n), view("c")]);
    let replies = exchange(&user, lines([open("c")].into_iter().chain(pairs)));
    let seen = column(&replies, "result").into_iter().filter_map(|it| it["data"]["n"].as_u64());
    assert!(seen.eq(0..2000));
    assert_eq!(exchange(&user, lines([view("c")]))[0]["result"]["data"]["n"], 1999);
}

#[test]
fn a_batch_is_answered_as_one_and_its_requests_stand_alone() {
    let batch = json!([open("c"), view("x"), 7, view("c")]);
    let replies = &exchange(&User::new(), lines([batch]))[0];
    assert_eq!(
        column(&column(replies, "error").into(), "code"),
        [json!(null), json!(-32000), json!(-32600), json!(null)]
    );
}

#[test]
fn a_request_without_an_id_is_carried_out_in_silence() {
    let silent =
        |session| json!({"jsonrpc": "2.0", "method": "open", "params": {"session": session}});
    let unknown = json!({"jsonrpc": "2.0", "method": "fly"});
    let input = [silent("a"), json!([silent("b")]), unknown, view("a"), view("b")];
    let replies = exchange(&User::new(), lines(input));
    assert_eq!(column(&column(&replies, "result").into(), "session"), ["a", "b"]);
}

#[test]
fn atomic_stores_all_or_nothing() {
    let atomic = |second| request("atomic", json!({"commands": [open("c"), second]}));
    let refused = request("resume", json!({"session": "x"}));
    let replies = exchange(&User::new(), lines([atomic(refused), view("c"), atomic(open("d"))]));
    assert_eq!(replies[0]["error"]["data"]["reason"], "unknown_session");
    assert_eq!(replies[1]["error"]["data"]["reason"], "unknown_session");
    assert_eq!(replies[2]["result"]["answers"], json!(["ok", "ok"]));
}

#[test]
fn sessions_come_in_pages() {
    let page = |after: Value| request("sessions", json!({"after": after, "limit": 2}));
    let input = [open("c"), open("a"), open("b"), page(json!(null)), page(json!("b"))];
    let replies = exchange(&User::new(), lines(input));
    assert_eq!(column(&replies[3]["result"]["sessions"], "session"), ["a", "b"]);
    assert_eq!(column(&replies[4]["result"]["sessions"], "session"), ["c"]);
    assert_eq!(
        (&replies[3]["result"]["next"], &replies[4]["result"]["next"]),
        (&json!("b"), &json!(null))
    );
}

#[test]
fn a_malformed_line_gets_its_error_and_changes_nothing() {
    let bytes = |text: &str| Vec::from(text);
    let call = |method, params| request(method, params).to_string().into_bytes();
    let cases = [
        (bytes("hello"), -32700),
        (bytes(r#"{"jsonrpc":"2.0","id":1,"#), -32700),
        (bytes("{} {}"), -32700),
        (b"\"\xff\"".to_vec(), -32700),
        (b"\0".to_vec(), -32700),
        (bytes(&"[".repeat(100_000)), -32700),
        (bytes(&" ".repeat(33 << 20)), -32600),
        (bytes("7"), -32600),
        (bytes("[]"), -32600),
        (json!(vec![open("c"); 1025]).to_string().into_bytes(), -32600),
        (bytes(r#"{"id":1,"method":"hello"}"#), -32600),
        (bytes(r#"{"jsonrpc":"2.0","id":{},"method":"hello"}"#), -32600),
        (bytes(r#"{"jsonrpc":"2.0","method":7}"#), -32600),
        (call("fly", json!({})), -32601),
        (call("open", json!(["c"])), -32602),
        (call("open", json!({})), -32602),
        (call("open", json!({"session": 7})), -32602),
        (call("open", json!({"session": "c", "parnet": "p"})), -32602),
        (call("open", json!({"session": "c", "at": -1})), -32602),
        (call("stop", json!({"session": "c", "by": "cat"})), -32602),
        (call("atomic", json!({"commands": []})), -32602),
        (call("atomic", json!({"commands": [7]})), -32602),
        (call("atomic", json!({"commands": [{}]})), -32602),
        (
            bytes(
                r#"{"jsonrpc":"2.0","id":1,"method":"open","params":{"session":"c","session":"d"}}"#,
            ),
            -32602,
        ),
        (call("open", json!({"session": "c".repeat(2000)})), -32000),
    ];
    let mut input = cases.each_ref().map(|(line, _)| &line[..]).join(&b'\n');
    input.extend(format!("\n{}", request("sessions", json!({}))).bytes());
    let replies = exchange(&User::new(), input);
    let codes = column(&column(&replies, "error").into(), "code");
    assert_eq!(codes[..cases.len()], cases.each_ref().map(|(_, code)| json!(code)));
    assert_eq!(replies[cases.len()]["result"]["sessions"], json!([]));
}

#[test]
fn line_endings_blank_lines_and_a_byte_order_mark_are_taken() {
    let replies =
        exchange(&User::new(), format!("\u{feff}{}\r\n\r\n \t\n{}", open("c"), view("c")));
    assert_eq!(column(&replies, "id"), ["open", "view"]);
    assert_eq!(replies[1]["result"]["session"], "c");
}

#[test]
fn a_subscriber_hears_of_its_sessions() {
    let user = User::new();
    let mut serve = user.start(SERVE);
    serve.write(lines([request("subscribe", json!({"sessions": ["c"]})), open("b"), open("c")]));
    serve.says("changed");
    let output = parse(&serve.finish().exits(0).out);
    let changed = column(&output, "params").into_iter().filter(|it| !it.is_null());
    assert_eq!(Vec::from_iter(changed.map(|it| it["view"]["session"].clone())), ["c"]);
}

#[test]
fn a_deadline_fires_by_itself() {
    let user = User::new();
    let mut serve = user.start(SERVE);
    // An interrupt's grace is 10 s.
    let at = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() - 9500;
    serve.write(lines([
        request("subscribe_effects", json!({})),
        request("subscribe_effects", json!({})),
        request("open", json!({"session": "c", "at": at})),
        request("agent_started", json!({"session": "c", "agent": 1, "at": at})),
        request("turn_start", json!({"session": "c", "agent": 1, "turn": "t", "at": at})),
        request("stop", json!({"session": "c", "by": "person", "at": at})),
    ]));
    serve.says("end_agent");
    let output = parse(&serve.finish().exits(0).says(r#""reason":"busy""#).out);
    let last = column(&output, "params").into_iter().rfind(|it| !it.is_null()).unwrap();
    assert_has(&last, json!({"session": "c", "kind": "end_agent", "agent": 1}));
}

#[test]
fn a_store_has_one_server_and_what_it_answered_survives_its_death() {
    let user = User::new();
    let mut serve = user.start(SERVE);
    serve.write(lines([open("c")]));
    serve.says("ok");
    user.call(SERVE).exits(1).warns("store");
    serve.crash();
    assert_eq!(exchange(&user, lines([view("c")]))[0]["result"]["session"], "c");
}

#[test]
fn a_failure_to_keep_history_in_bounds_is_a_warning() {
    let user = User::new();
    exchange(&user, "");
    // The next segment cannot be made.
    std::fs::create_dir(user.path("store/spare.tmp")).unwrap();
    let mut serve = user.start(&[SERVE, &["--keep-for=1h"]].concat());
    serve.write(lines([open("c")]));
    serve.says("ok");
    serve.write(lines([view("c")]));
    serve.finish().exits(0).warns("spare.tmp");
}

#[test]
fn a_method_with_a_very_long_name_is_merely_unknown() {
    let notification = json!({"jsonrpc": "2.0", "method": "\u{4}".repeat(2000)});
    let mut call = notification.clone();
    call["id"] = 1.into();
    let replies = exchange(&User::new(), lines([notification, call]));
    assert_eq!(column(&replies, "id"), [1]);
    assert_eq!(replies[0]["error"]["data"]["reason"], "unknown_method");
}
