//! Turns that did not do their work, whatever their reply says.

use super::*;

/// The end and the detail of a turn of the agent that has this name.
fn end_of(name: &str, prompt: &str, lines: &[Value], mut reply: Value) -> (End, String) {
    let mut acp = Acp::new(launch());
    shake_hands(&mut acp, &[named(name), ok((), json!({"sessionId": "s"}))]);
    reply["frame"]["id"] = written(acp.deliver("a".into(), prompt))[0]["id"].clone();
    turn_end(hear_all(&mut acp, lines.iter().cloned().chain([reply]))).unwrap()
}

fn counted(reason: &str, tokens: u64) -> Value {
    ok((), json!({"stopReason": reason, "usage": {"totalTokens": tokens}}))
}

#[test]
fn copilots_last_words_can_be_its_failure() {
    let end = |name, lines: &[Value]| end_of(name, "Go.", lines, stop_reason((), "end_turn"));
    assert_eq!(end("Copilot", &[says("Hi."), says("Error: 400")]), (End::Failed, "400".into()));
    assert_eq!(end("other", &[says("Error: 400")]).0, End::Completed);
    assert_eq!(end("Copilot", &[says("Error: 400"), says("\n")]).0, End::Failed);
    let recovered = [says("Error: "), says("a noun.")];
    assert_eq!(end("Copilot", &recovered).0, End::Completed);
    assert_eq!(shown(hear_all(&mut worker("Copilot"), recovered)), "Error: a noun.");
}

#[test]
fn a_prompt_that_the_model_never_answered_is_a_failure() {
    let blocked = [notice("A hook blocked the prompt", "Not today.")];
    for reply in [counted("end_turn", 0), stop_reason((), "end_turn")] {
        let expected = (End::Failed, "A hook blocked the prompt: Not today.".into());
        assert_eq!(end_of("other", "Go.", &blocked, reply), expected);
    }
    let qwens = [says("✗ **UserPromptSubmit blocked**: Not today.")];
    assert_eq!(end_of("qwen-code", "Go.", &qwens, stop_reason((), "end_turn")).0, End::Failed);
    for (prompt, lines, reply, expected) in [
        ("Go.", &[][..], counted("end_turn", 0), End::Failed),
        ("Go.", &[], counted("max_tokens", 0), End::Failed),
        ("/compact", &blocked, counted("end_turn", 0), End::Completed),
        ("Go.", &blocked, counted("end_turn", 9), End::Completed),
        ("Go.", &[says("Hi.")], counted("end_turn", 0), End::Completed),
        ("Go.", &[], stop_reason((), "end_turn"), End::Completed),
    ] {
        assert_eq!(end_of("other", prompt, lines, reply).0, expected, "{prompt} {lines:?}");
    }
}

#[test]
fn a_turn_that_was_cut_short_keeps_the_reason() {
    let end = |line, reply| end_of("other", "Go.", &[says("Hi."), line], reply);
    let stopped = |hook| notice(&format!("{hook} hook stopped the turn"), "Enough.");
    for (line, reply, expected, words) in [
        (says("."), counted("max_tokens", 9), End::MaxTurns, "tokens"),
        (says("."), counted("max_turn_requests", 9), End::MaxTurns, "requests"),
        (says("."), counted("from_the_future", 9), End::NoVerdict, "from_the_future"),
        (stopped("PostToolUse"), counted("end_turn", 9), End::CutShort, "Enough."),
    ] {
        let (end, detail) = end(line, reply);
        assert!(end == expected && detail.contains(words), "{end:?} {detail}");
    }
    assert_eq!(end(stopped("Stop"), counted("end_turn", 9)).0, End::Completed);
}

#[test]
fn an_adapters_error_is_read_by_its_agents_own_table() {
    for (data, expected) in [
        (json!({"codexErrorInfo": "projectSpendLimitExceeded"}), End::UsageLimit),
        (json!({"errorKind": "billing_error"}), End::UsageLimit),
        (json!({"errorKind": "max_output_tokens"}), End::MaxTurns),
        (json!({"errorKind": "from_the_future"}), End::Failed),
    ] {
        assert_eq!(end_of("other", "Go.", &[], failure((), -32603, data)).0, expected);
    }
}

#[test]
fn gemini_fails_if_its_last_retry_brought_no_whole_answer() {
    let end =
        |lines: &[Value], tokens| end_of("gemini-cli", "Go.", lines, counted("end_turn", tokens));
    let lines = [thinks("[Retry 1/2] SAFETY_BLOCKED."), says("Hi")];
    let (blocked, detail) = end(&lines[..1], 9);
    assert!(blocked == End::Failed && detail.contains("SAFETY_BLOCKED"));
    assert_eq!([end(&lines, 0).0, end(&lines, 9).0], [End::Failed, End::Completed]);
}

#[test]
fn end_turn_after_our_own_cancel_is_no_verdict_for_that_prompt_alone() {
    let is_end = |step: &Step, expected| matches!(step, Step::Submit(Command::TurnEnd(end)) if end.end == expected);
    let (mut acp, id) = working_with(launch(), loads());
    acp.interrupt(None);
    assert!(
        hear(&mut acp, stop_reason(id, "end_turn")).iter().any(|step| is_end(step, End::NoVerdict))
    );
    let id = written(acp.deliver("b".into(), "Again."))[0]["id"].clone();
    assert!(
        hear(&mut acp, stop_reason(id, "end_turn")).iter().any(|step| is_end(step, End::Completed))
    );
}

#[test]
fn only_a_failure_that_passes_is_transient() {
    for (code, data, expected) in [
        (503, json!(null), true),
        (-32603, json!({"errorKind": "overloaded"}), true),
        (-32603, json!({"codexErrorInfo": "serverOverloaded"}), true),
        (-32603, json!(null), false),
        (400, json!(null), false),
    ] {
        let (mut acp, id) = working_with(launch(), loads());
        assert_eq!(
            is_transient(hear(&mut acp, failure(id, code, data.clone()))),
            expected,
            "{code} {data}"
        );
    }
}
