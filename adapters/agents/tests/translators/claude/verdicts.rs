//! Turns that did not do their work, whatever their result's subtype says.

use super::*;

fn end_of(lines: &[Value], fields: Value) -> (End, String) {
    let lines = [&[init()], lines, &[result(fields)]].concat();
    turn_end(hear_all(&mut claude(), lines)).unwrap()
}

fn api_error(kind: &str) -> Value {
    agent(json!({"type": "assistant", "error": kind, "message": {"content": []}}))
}

#[test]
fn a_prompt_that_never_reached_the_model_is_a_failure() {
    let blocked = json!({
        "num_turns": 0, "prompt_ending": {"kind": "blocked_by_hook"}, "result": "Not today.",
    });
    assert_eq!(end_of(&[], blocked), (End::Failed, "Not today.".into()));
    let (end, detail) = end_of(&[], json!({"terminal_reason": "prompt_too_long"}));
    assert!(end == End::Failed && detail.contains("too long"), "{detail}");
    // A slash command needs no model.
    assert_eq!(end_of(&[], json!({"num_turns": 0})).0, End::Completed);
}

#[test]
fn a_turn_that_was_cut_short_keeps_the_reason() {
    let hook = system("informational", json!({"prevent_continuation": true, "content": "Enough."}));
    let deferred =
        json!({"terminal_reason": "tool_deferred", "deferred_tool_use": {"name": "Bash"}});
    for (lines, fields, expected, words) in [
        (&[hook][..], json!({"terminal_reason": "hook_stopped"}), End::CutShort, "Enough."),
        (&[], deferred, End::CutShort, "Bash"),
        (&[], json!({"subtype": "error_max_budget_usd"}), End::MaxTurns, "budget"),
        (&[api_error("max_output_tokens")], json!({}), End::MaxTurns, "tokens"),
        (&[], json!({"stop_reason": "max_tokens"}), End::MaxTurns, "tokens"),
        (&[], json!({"stop_reason": "refusal"}), End::Failed, "refused"),
        (&[], json!({"terminal_reason": "from_the_future"}), End::NoVerdict, "from_the_future"),
    ] {
        let (end, detail) = end_of(lines, fields);
        assert!(end == expected && detail.contains(words), "{end:?}: {detail}");
    }
}

#[test]
fn a_limit_is_told_from_a_throttle_by_public_fields() {
    let event = |info| agent(json!({"type": "rate_limit_event", "rate_limit_info": info}));
    let limit = event(json!({"status": "rejected", "rateLimitType": "seven_day"}));
    let throttle = event(json!({"status": "rejected"}));
    let end = |lines: &[Value], words| end_of(lines, json!({"is_error": true, "result": words})).0;
    assert_eq!(end(&[limit, api_error("rate_limit")], "No."), End::UsageLimit);
    assert_eq!(end(&[throttle, api_error("rate_limit")], "No."), End::Failed);
    assert_eq!(end(&[api_error("billing_error")], "No."), End::UsageLimit);
    assert_eq!(end(&[], "You're out of extra usage"), End::UsageLimit);
    // These words are the model's own.
    assert_eq!(end_of(&[], json!({"result": "You've hit your goal"})).0, End::Completed);
}

#[test]
fn the_reason_is_kept_in_any_shape() {
    for (errors, expected) in [
        (json!(["One.", {"message": "Two."}]), "One.; Two."),
        (json!("One."), "One."),
        (json!({"code": 7}), r#"{"code":7}"#),
    ] {
        assert_eq!(end_of(&[], json!({"is_error": true, "errors": errors})).1, expected);
    }
}

#[test]
fn only_a_failure_that_passes_is_transient() {
    for (kind, status, expected) in [
        ("overloaded", json!(529), true),
        ("rate_limit", json!(429), true),
        ("unknown", json!(null), true),
        ("unknown", json!(400), false),
        ("authentication_failed", json!(null), false),
        ("billing_error", json!(429), false),
    ] {
        let lines = [
            init(),
            api_error(kind),
            result(json!({"is_error": true, "api_error_status": status})),
        ];
        assert_eq!(is_transient(hear_all(&mut claude(), lines)), expected, "{kind} {status}");
    }
}
