//! Turns that did not do their work, whatever their status says.

use super::*;

fn end_of(lines: &[Value], turn: Value) -> (End, String) {
    let end = event("turn/completed", json!({"turn": with(turn, json!({"id": "A"}))}));
    turn_end(hear_all(&mut working(), [lines, &[end]].concat())).unwrap()
}

fn hook_stops(moment: &str) -> Value {
    let entries = json!([{"kind": "stop", "text": "Enough."}]);
    let run = json!({"eventName": moment, "status": "stopped", "entries": entries});
    event("hook/completed", json!({"run": run}))
}

#[test]
fn a_hook_fails_a_turn_before_the_model_has_worked_and_cuts_it_short_afterwards() {
    let completed = || json!({"status": "completed"});
    let (end, detail) = end_of(&[hook_stops("userPromptSubmit")], completed());
    assert!(end == End::Failed && detail.ends_with("Enough."), "{end:?}: {detail}");
    let (end, detail) = end_of(&[command("started"), hook_stops("preModelRequest")], completed());
    assert!(end == End::CutShort && detail.ends_with("Enough."), "{end:?}: {detail}");
    assert_eq!(end_of(&[command("started"), hook_stops("stop")], completed()).0, End::Completed);
}

#[test]
fn an_error_is_read_by_its_kind_and_its_reason_is_kept() {
    for (kind, expected, words) in [
        (json!("projectSpendLimitExceeded"), End::UsageLimit, "projectSpendLimitExceeded"),
        (json!("sessionBudgetExceeded"), End::MaxTurns, "sessionBudgetExceeded"),
        (json!({"httpConnectionFailed": {"httpStatusCode": 502}}), End::Failed, "502"),
        (json!("fromTheFuture"), End::Failed, "fromTheFuture"),
    ] {
        let turn = json!({"status": "failed", "error": {"codexErrorInfo": kind}});
        let (end, detail) = end_of(&[command("started")], turn);
        assert!(end == expected && detail.contains(words), "{end:?}: {detail}");
    }
}

#[test]
fn an_unknown_status_is_no_verdict() {
    let (end, detail) = end_of(&[], json!({"status": "paused"}));
    assert!(end == End::NoVerdict && detail.contains("paused"), "{end:?}: {detail}");
}

#[test]
fn only_a_failure_that_passes_is_transient() {
    let after_retries =
        |status: u16| json!({"responseTooManyFailedAttempts": {"httpStatusCode": status}});
    for (info, expected) in [
        (json!("serverOverloaded"), true),
        (json!({"responseStreamDisconnected": {"httpStatusCode": null}}), true),
        (after_retries(503), true),
        (after_retries(401), false),
        (json!("contextWindowExceeded"), false),
    ] {
        let turn = json!({"id": "A", "status": "failed", "error": {"codexErrorInfo": info}});
        let steps = hear(&mut working(), event("turn/completed", json!({"turn": turn})));
        assert_eq!(is_transient(steps), expected, "{info}");
    }
}
