//! What a live host is given to write and to show.

use super::*;

#[test]
fn the_users_settings_choose_the_permission_mode() {
    let arguments = Claude::new(with_tools(resuming())).arguments().join(" ");
    assert!(!arguments.contains("--permission-mode"), "{arguments}");
}

#[test]
fn only_a_models_words_are_marked_as_not_typed() {
    let mut claude = claude();
    assert_eq!(written(deliver_verbatim(&mut claude, "/x"))[0]["client_composed"], true);
    assert_eq!(written(claude.deliver("b".into(), "/x"))[0].get("client_composed"), None);
}

#[test]
fn no_message_is_taken_before_the_handshake_and_an_error_there_is_not_readiness() {
    let after = |response: Value| {
        let mut claude = claude();
        let id = written(claude.begin()).remove(0)["request_id"].take();
        assert!(!claude.takes_message());
        let response = with(response, json!({"request_id": id}));
        let steps =
            hear(&mut claude, agent(json!({"type": "control_response", "response": response})));
        (claude.takes_message(), steps.contains(&Step::Ready), complaint(steps))
    };
    assert_eq!(after(json!({"subtype": "success"})), (true, true, String::new()));
    let refused = after(json!({"subtype": "error", "error": "Bad hook."}));
    assert_eq!(refused, (false, false, "Claude Code cannot start: Bad hook.".into()));
}

#[test]
fn retries_and_warnings_are_notices_and_no_progress() {
    let retry = json!({
        "error_status": 529, "error": "overloaded", "retry_delay_ms": 1500,
        "attempt": 1, "max_retries": 10,
    });
    let nearly = json!({"status": "allowed_warning", "rateLimitType": "five_hour"});
    for (line, expected) in [
        (system("api_retry", retry), "the API answered 529 (overloaded); retrying in 2s, 1 of 10"),
        (system("model_fallback", json!({"content": "Another model."})), "Another model."),
        (
            agent(json!({"type": "rate_limit_event", "rate_limit_info": nearly})),
            "the account is close to the five-hour usage limit",
        ),
    ] {
        assert_eq!(hear_later(&mut claude(), line), [Step::Notice(expected.into())]);
    }
    assert_eq!(hear_later(&mut claude(), system("status", json!({"status": "requesting"}))), []);
}

#[test]
fn a_subagents_call_of_our_tools_is_refused_unserved() {
    let call = |id| {
        let params = json!({"name": "report", "_meta": {"claudecode/toolUseId": id}});
        let message = json!({"id": 3, "method": "tools/call", "params": params});
        request(json!({"subtype": "mcp_message", "server_name": "lastword", "message": message}))
    };
    let uses = |id, parent: Value| {
        let message = json!({"content": [{"type": "tool_use", "id": id}]});
        agent(json!({"type": "assistant", "message": message, "parent_tool_use_id": parent}))
    };
    let mut claude = claude();
    hear_all(&mut claude, [uses("own", Value::Null), uses("subagents", json!("task"))]);
    assert!(hear(&mut claude, call("own")).iter().any(|step| matches!(step, Step::Tools(_))));
    let refusal = written(hear(&mut claude, call("subagents"))).remove(0);
    assert_eq!(refusal["response"]["response"]["mcp_response"]["result"]["isError"], true);
}

#[test]
fn each_message_is_one_line_with_a_uuid_of_its_own() {
    let mut claude = claude();
    let [a, b] = ["a", "b"].map(|send| written(claude.deliver(send.into(), "1\n2")).remove(0));
    assert_eq!(a["message"]["content"], "1\n2");
    assert_ne!(a["uuid"], b["uuid"]);
}

#[test]
fn an_interrupt_cancels_waiting_messages() {
    assert_eq!(written(claude().interrupt(None))[0]["request"]["cancel_queued"], true);
}

#[test]
fn output_is_one_heartbeat_a_second() {
    let mut claude = claude();
    let beats = [0, 999, 1000].map(|millis| claude.heard("not JSON", millis.into()));
    assert!(matches!(beats[0][..], [Step::Submit(Command::Heartbeat(_))]));
    assert_eq!(beats.map(|steps| steps.len()), [1, 0, 1]);
}

#[test]
fn streamed_text_is_not_shown_twice() {
    let mut claude = claude();
    let event = |event| agent(json!({"type": "stream_event", "event": event}));
    let whole = |id| {
        let content = json!([{"type": "text", "text": "Hi"}]);
        agent(json!({"type": "assistant", "message": {"id": id, "content": content}}))
    };
    let start = event(json!({"type": "message_start", "message": {"id": "m"}}));
    let lines = [start, event(json!({"delta": {"text": "Hi"}})), whole("m"), whole("n")];
    assert_eq!(shown(hear_all(&mut claude, lines)), "Hi\nHi\n");
}

#[test]
fn only_allow_grants_a_permission_and_only_once() {
    for (response, behavior) in [(Response::Allow, "allow"), (Response::Answers(vec![]), "deny")] {
        let mut claude = claude();
        let Some(Step::Prompt(prompt)) = hear(&mut claude, asks("Bash")).pop() else { panic!() };
        let reply = written(claude.respond(&prompt.id, response));
        assert_eq!(reply[0]["response"]["response"]["behavior"], behavior);
        assert_eq!(claude.respond(&prompt.id, Response::Allow), []);
    }
}

#[test]
fn an_unknown_request_is_refused_and_not_left_waiting() {
    let reply = written(hear(&mut claude(), request(json!({"subtype": "dance"}))));
    assert_eq!(reply[0]["response"]["subtype"], "error");
}

#[test]
fn ending_background_work_stops_present_and_later_tasks() {
    let mut claude = claude();
    hear(&mut claude, tasks(&[("a", "local_bash")]));
    assert_eq!(written(claude.end_background_work())[0]["request"]["task_id"], "a");
    let later = written(hear(&mut claude, tasks(&[("b", "local_bash")])));
    assert_eq!(later[0]["request"], json!({"subtype": "stop_task", "task_id": "b"}));
}

#[test]
fn a_tool_call_is_answered_only_once_the_host_has_served_it() {
    let mut claude = claude();
    let call = request(json!({"subtype": "mcp_message", "message": {"id": 3}}));
    let steps = hear(&mut claude, call);
    let [_, Step::Tools(call)] = &steps[..] else { panic!("{steps:?}") };
    assert_eq!(call.message, json!({"id": 3}));
    let reply = written(claude.tools_replied(call.clone(), Some(json!("served")))).remove(0);
    assert_eq!(reply["response"]["request_id"], "r");
    assert_eq!(reply["response"]["response"]["mcp_response"], "served");
}

#[test]
fn only_a_resumed_process_can_lose_its_conversation() {
    let stderr = "No conversation found with session ID: old";
    assert!(Claude::new(resuming()).lost_conversation(stderr));
    assert!(!Claude::new(resuming()).lost_conversation("out of memory"));
    assert!(!claude().lost_conversation(stderr));
}

#[test]
fn the_agent_is_active_until_it_says_idle() {
    for (state, active) in [("running", true), ("requires_action", true), ("idle", false)] {
        let steps = hear(&mut claude(), system("session_state_changed", json!({"state": state})));
        assert_eq!(steps.last(), Some(&Step::Active(active)));
    }
}
