//! Input past `serve`'s limits is refused in bounded memory, and the next request is answered.

use std::fs;

use serde_json::json;

use crate::serve::{SERVE, exchange, lines, open, parse, request, view};
use crate::support::{User, column};

#[track_caller]
fn assert_peak_is_under_100_mib(user: &User) {
    let status = fs::read_to_string(format!("/proc/{}/status", user.processes()[0])).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() < 100 << 10, "{peak}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn a_line_of_1_gib_costs_under_100_mib() {
    let user = User::new();
    let mut serve = user.start(SERVE);
    let mebibyte = vec![b'x'; 1 << 20];
    (0..1024).for_each(|_| serve.write(&mebibyte));
    serve.write(format!("\n{}", lines([open("c")])));
    assert!(serve.says(r#""answer":"ok""#).contains("too_large"));
    assert_peak_is_under_100_mib(&user);
}

#[test]
fn data_nests_100_deep_and_a_list_of_names_has_1_mib() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let note = |depth| {
        let template = request("annotate", json!({"session": "c", "data": "DATA"}));
        lines([template]).replace(r#""DATA""#, &nested(depth))
    };
    let names = request(
        "turn_start",
        json!({"session": "c", "agent": 1, "turn": "t", "sends": vec!["m"; 300_000]}),
    );
    let input = [
        lines([open("c")]),
        note(100),
        note(101),
        note(30_000),
        note(1_000_000),
        lines([names, view("c")]),
    ];
    let replies = exchange(&User::new(), input.concat());
    let reasons =
        Vec::from_iter(column(&replies, "error").iter().map(|it| it["data"]["reason"].clone()));
    assert_eq!(
        json!(reasons),
        json!([null, null, "too_large", "too_large", "too_large", "too_large", null])
    );
    assert_eq!(replies[6]["result"]["data"].to_string(), nested(100));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn a_string_that_fills_a_line_costs_under_100_mib_and_refuses_no_stop_or_end() {
    let user = User::new();
    let mut serve = user.start(SERVE);
    let end = json!({"session": "c", "agent": 1, "turn": "t", "end": "failed", "detail": "HUGE"});
    let requests = [
        open("c"),
        request("agent_started", json!({"session": "c", "agent": 1})),
        request("turn_start", json!({"session": "c", "agent": 1, "turn": "t"})),
        request("send", json!({"session": "c", "send": "m", "by": "host", "text": "HUGE"})),
        open("HUGE"),
        json!({"jsonrpc": "2.0", "id": "HUGE", "method": "hello"}),
        json!({"jsonrpc": "2.0", "id": 1, "method": "HUGE"}),
        request("stop", json!({"session": "c", "by": "host", "caller": "HUGE"})),
        request("stop", json!({"session": "c", "by": "person", "key": "HUGE"})),
        request("turn_end", end),
        request("unsubscribe", json!({})),
    ];
    let huge = "x".repeat(31 << 20);
    requests.into_iter().for_each(|it| serve.write(lines([it]).replace("HUGE", &huge)));
    serve.says("unsubscribe");
    assert_peak_is_under_100_mib(&user);
    let replies = parse(&serve.finish().exits(0).out);
    let reasons = column(&column(&column(&replies, "error").into(), "data").into(), "reason");
    let large = "too_large";
    assert_eq!(
        json!(reasons),
        json!([null, null, null, large, large, large, "unknown_method", null, null, null, null])
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn a_batch_of_large_views_costs_under_100_mib() {
    let user = User::new();
    let mut serve = user.start(SERVE);
    // A view shows it twice: as a send, and as an effect.
    let text = "x".repeat(1 << 20);
    let send = request("send", json!({"session": "c", "send": "m", "by": "host", "text": text}));
    serve.write(lines([open("c"), send, json!(vec![view("c"); 60]), request("tick", json!({}))]));
    serve.says("tick");
    assert_peak_is_under_100_mib(&user);
}

#[test]
fn half_a_surrogate_pair_in_its_detail_does_not_refuse_a_turns_end() {
    let end = json!({"session": "c", "agent": 1, "turn": "t", "end": "failed", "detail": "HALF"});
    let input = lines([
        open("c"),
        request("agent_started", json!({"session": "c", "agent": 1})),
        request("turn_start", json!({"session": "c", "agent": 1, "turn": "t"})),
        request("turn_end", end),
        view("c"),
    ]);
    let replies = exchange(&User::new(), input.replace("HALF", r"\udc00 \ud83d\ude00 \ud83d"));
    assert_eq!(replies[4]["result"]["turns"][0]["detail"], "\u{fffd} \u{1f600} \u{fffd}");
}
