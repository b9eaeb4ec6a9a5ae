//! What a live host is given to write and to show.

use lastword_agents::Claude;

use super::*;

fn claude() -> Claude {
    Claude::new(launch())
}

fn request(request: Value) -> Value {
    agent(json!({"type": "control_request", "request_id": "r", "request": request}))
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
