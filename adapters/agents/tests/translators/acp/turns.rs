//! Recordings of a host that writes its own frames.

use super::*;

/// Prompt 1, and then these lines.
fn play(lines: impl IntoIterator<Item = Value>) -> View {
    trace(Trace::acp(), [message(1)].into_iter().chain(lines))
}

fn books(lines: impl IntoIterator<Item = Value>) -> String {
    summary(&play(lines))
}

#[test]
fn a_prompt_starts_a_turn_and_an_update_does_not() {
    assert_eq!(books([exit(0)]), "failed crash | delivered");
    assert_eq!(books([stop_reason(1, "end_turn"), says("Late.")]), "completed agent | delivered");
}

#[test]
fn each_reply_has_its_end() {
    let quota = json!({"code": -32603, "data": {"codexErrorInfo": "usageLimitExceeded"}});
    // After a Stop, so that a failure and the lack of a verdict differ.
    for (reply, outcome) in [
        (stop_reason(1, "end_turn"), "interrupted user_stop"),
        (error(1, -32603, "Aborted."), "interrupted user_stop"),
        (failure(1, -32603, json!({"errorKind": "overloaded"})), "failed agent"),
        (failure(1, -32603, json!({"errorKind": "rate_limit"})), "limited agent"),
        (stop_reason(1, "max_tokens"), "completed agent"),
        (stop_reason(1, "max_turn_requests"), "completed agent"),
        (stop_reason(1, "refusal"), "failed agent"),
        (stop_reason(1, "cancelled"), "interrupted user_stop"),
        (stop_reason(1, "from_the_future"), "interrupted user_stop"),
        (error(1, 1001, "The server was killed."), "interrupted user_stop"),
        (error(1, 400, "No."), "failed agent"),
        (error(1, 429, "No more."), "limited agent"),
        (agent(json!({"id": 1, "error": quota})), "limited agent"),
    ] {
        assert_eq!(
            books([cancel("s"), reply.clone()]),
            format!("{outcome} | delivered"),
            "{reply}"
        );
    }
}

#[test]
fn cancelled_proves_no_stop() {
    assert_eq!(books([stop_reason(1, "cancelled")]), "interrupted agent | delivered");
    assert_eq!(books([cancel("other"), error(1, -32800, "")]), "interrupted agent | delivered");
}

#[test]
fn a_system_error_fails_its_own_turn_despite_end_turn() {
    let meta = |codex| update("session_info_update", json!({"_meta": {"codex": codex}}));
    let view = play([
        meta(json!({"threadStatus": {"type": "systemError"}})),
        says("The model objects.\n"),
        stop_reason(1, "end_turn"),
        message(2),
        meta(json!({"error": {"willRetry": true}})),
        stop_reason(2, "end_turn"),
    ]);
    assert_eq!(summary(&view), "failed agent, completed agent | delivered, delivered");
    assert_eq!(view.turns[0].detail.as_deref(), Some("The model objects."));
}

#[test]
fn a_second_prompt_waits_for_the_first_or_supersedes_it() {
    let after = |reply| books([message(2), reply]);
    assert_eq!(after(exit(1)), "failed crash | delivered, in_doubt");
    assert_eq!(after(error(2, -32600, "Busy.")), "running | delivered, refused");
    assert_eq!(
        after(stop_reason(1, "end_turn")),
        "completed agent, running | delivered, delivered"
    );
    assert_eq!(
        after(stop_reason(1, "cancelled")),
        "interrupted superseded, running | delivered, delivered"
    );
}

#[test]
fn a_second_prompt_can_be_answered_first() {
    let lines = [message(2), stop_reason(2, "end_turn"), message(3), stop_reason(1, "cancelled")];
    let turns = "interrupted superseded, completed agent, running";
    assert_eq!(books(lines), format!("{turns} | delivered, delivered, delivered"));
}

#[test]
fn a_prompt_that_survives_a_cancel_is_still_claimed() {
    let lines = [message(2), cancel("s"), stop_reason(1, "cancelled"), exit(0)];
    assert_eq!(books(lines), "interrupted user_stop, interrupted user_stop | delivered, delivered");
}

#[test]
fn a_permission_is_a_wait_and_its_id_is_not_the_prompts() {
    assert_eq!(wait_kinds(&play([asks(json!({}))])), [WaitKind::Approval]);
    for end in [host(json!({"id": 1, "result": {}})), withdrawal()] {
        let view = play([asks(json!({})), end]);
        assert_eq!((&*summary(&view), view.waits.len()), ("running | delivered", 0));
    }
}

#[test]
fn a_recording_of_another_version_is_refused() {
    let mut trace = Trace::acp();
    let mut line = |line| trace.line(&with(line, json!({"t_ms": 0})).to_string());
    line(host(json!({"id": 1, "method": "initialize"}))).unwrap();
    let error = line(ok(1, json!({"protocolVersion": 2}))).unwrap_err().to_string();
    assert_eq!(
        error,
        "line 2 shows that the agent speaks ACP version 2, and lastword only version 1"
    );
}

#[test]
fn another_conversation_does_not_disturb_the_turn() {
    let mut acp = Acp::new(launch());
    acp.overheard(&message(1)["frame"]);
    let mut other = [message(2), asks(json!({}))];
    for line in &mut other {
        line["frame"]["params"]["sessionId"] = json!("other");
    }
    assert_eq!(acp.overheard(&other[0]["frame"]), []);
    let steps = hear_all(&mut acp, [other[1].clone(), stop_reason(2, "end_turn")]);
    assert!(matches!(steps[..], [Step::Submit(Command::Heartbeat(_))]), "{steps:?}");
    assert!(hear(&mut acp, stop_reason(1, "end_turn")).contains(&Step::Active(false)));
}
