//! Input past `serve`'s limits is refused in bounded memory, and the next request is answered.

use std::fs;

use serde_json::json;

use crate::serve::{SERVE, exchange, lines, open, request, view};
use crate::support::{User, column};

#[test]
fn a_line_of_1_gib_costs_under_100_mib() {
    let user = User::new();
    let mut serve = user.start(SERVE);
    let mebibyte = vec![b'x'; 1 << 20];
    (0..1024).for_each(|_| serve.write(&mebibyte));
    serve.write(format!("\n{}", lines([open("c")])));
    assert!(serve.says(r#""answer":"ok""#).contains("too_large"));

    let status = fs::read_to_string(format!("/proc/{}/status", user.processes()[0])).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() < 100 << 10, "{peak}");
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
