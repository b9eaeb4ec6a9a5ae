//! What a live host is given to write and to show.

use lastword_agents::Acp;

use super::*;

fn greeting(capabilities: Value) -> Value {
    ok((), json!({"protocolVersion": 1, "agentCapabilities": capabilities}))
}

fn loads() -> Value {
    greeting(json!({"loadSession": true}))
}

/// In its first turn. Also returns the id of the prompt.
fn working_with(launch: Launch, greeting: Value) -> (Acp, Value) {
    let mut acp = Acp::new(launch);
    assert_eq!(
        shake_hands(&mut acp, &[greeting, ok((), json!({"sessionId": "s"}))]),
        [Step::Ready]
    );
    let id = written(acp.deliver("a".into(), "Paint."))[0]["id"].clone();
    (acp, id)
}

fn working() -> Acp {
    working_with(with_tools(launch()), loads()).0
}

/// What the first frame says to a request for permission.
fn choice(steps: Vec<Step>) -> Value {
    let outcome = written(steps).remove(0)["result"]["outcome"].take();
    outcome.get("optionId").unwrap_or(&outcome["outcome"]).clone()
}

#[test]
fn another_version_and_a_missing_login_are_named() {
    let why = |launch, replies: &[Value]| complaint(shake_hands(&mut Acp::new(launch), replies));
    assert!(why(launch(), &[ok((), json!({"protocolVersion": 2}))]).contains("ACP version 2"));
    for launch in [launch(), resuming()] {
        assert!(
            why(launch, &[loads(), error((), -32000, "No key.")])
                .contains("not logged in (No key)")
        );
    }
}

#[test]
fn a_conversation_is_resumed_in_the_best_way_on_offer_with_the_tools() {
    let resumes = greeting(json!({"loadSession": true, "sessionCapabilities": {"resume": {}}}));
    for (greeting, method) in [(loads(), "session/load"), (resumes, "session/resume")] {
        let frame =
            written(shake_hands(&mut Acp::new(with_tools(resuming())), &[greeting])).remove(0);
        assert_eq!([&frame["method"], &frame["params"]["sessionId"]], [method, "old"]);
        let server =
            json!({"name": "lastword", "command": "/bin/tools", "args": ["serve"], "env": []});
        assert_eq!(frame["params"]["mcpServers"], json!([server]));
    }
}

#[test]
fn a_conversation_that_cannot_be_loaded_is_lost() {
    for replies in [&[greeting(json!({}))][..], &[loads(), error((), -32603, "Unknown.")]] {
        let steps = shake_hands(&mut Acp::new(resuming()), replies);
        assert_eq!(steps.last(), Some(&Step::ConversationLost));
    }
}

#[test]
fn a_conversation_is_named_once_it_holds_something_and_only_if_it_can_be_resumed() {
    let named = Step::Conversation("s".into());
    assert!(hear(&mut working(), says("Hi")).contains(&named));
    let (mut forgetful, _) = working_with(launch(), greeting(json!({})));
    assert!(!forgetful.can_resume() && !hear(&mut forgetful, says("Hi")).contains(&named));
}

#[test]
fn words_are_shown_and_messages_wait_only_in_a_turn() {
    let (mut acp, id) = working_with(launch(), loads());
    assert!(!acp.takes_message());
    let steps = hear_all(&mut acp, [says("Hi"), stop_reason(id, "end_turn"), says("Replayed.")]);
    assert_eq!(shown(steps), "Hi\n");
    assert!(acp.takes_message());
}

#[test]
fn a_cancel_answers_the_open_permissions_and_those_that_cross_it() {
    let mut acp = working();
    let prompt = prompt(hear(&mut acp, asks(json!({})))).unwrap();
    let mut steps = acp.interrupt(None);
    assert_eq!(written(vec![steps.remove(0)])[0]["method"], "session/cancel");
    assert!(steps.contains(&Step::PromptWithdrawn(prompt.id)));
    assert!(matches!(steps.last(), Some(Step::Submit(Command::StopAnswer(_)))));
    assert_eq!(choice(steps), "cancelled");
    assert_eq!(choice(hear(&mut acp, asks(json!({})))), "cancelled");
}

#[test]
fn a_late_interrupt_does_not_cancel_the_next_turn() {
    let (mut acp, id) = working_with(launch(), loads());
    hear(&mut acp, stop_reason(id, "end_turn"));
    acp.deliver("b".into(), "Again.");
    assert!(written(acp.interrupt(Some("t1.1".into()))).is_empty());
}

#[test]
fn a_request_for_permission_ends_with_its_turn() {
    let (mut acp, id) = working_with(launch(), loads());
    let prompt = prompt(hear(&mut acp, asks(json!({})))).unwrap();
    let steps = hear(&mut acp, error(id, 1001, "The agent has gone."));
    assert!(steps.contains(&Step::PromptWithdrawn(prompt.id)));
}

#[test]
fn only_allow_grants_a_permission_and_only_once() {
    for (response, expected) in
        [(Response::Allow, "allow once"), (Response::Answers(vec![]), "reject once")]
    {
        let mut acp = working();
        let call = update("tool_call", json!({"toolCallId": "c", "title": "make"}));
        let prompt = prompt(hear_all(&mut acp, [call, asks(json!({"toolCallId": "c"}))])).unwrap();
        assert_eq!(prompt.tool, "make");
        assert_eq!(choice(acp.respond(&prompt.id, response)), expected);
        assert_eq!(acp.respond(&prompt.id, Response::Allow), []);
    }
}

fn gemini_calls(server: &str) -> Vec<Value> {
    vec![asks(json!({"_meta": {"gemini-cli": {"mcp": {"server_name": server}}}}))]
}

fn codex_calls(server: &str, is_mcp_call: bool, is_mcp_approval: bool) -> Vec<Value> {
    let meta = json!({"is_mcp_tool_call": is_mcp_call});
    let call = json!({"toolCallId": "c", "title": "lastword: report", "rawInput": {"server": server}, "_meta": meta});
    let mut request = asks(json!({"toolCallId": "c"}));
    request["frame"]["params"]["_meta"] = json!({"is_mcp_tool_approval": is_mcp_approval});
    vec![update("tool_call", call), request]
}

#[test]
fn lastwords_tools_need_no_person() {
    for lines in [gemini_calls("lastword"), codex_calls("lastword", true, true)] {
        assert_eq!(choice(hear_all(&mut working(), lines)), "allow once");
    }
}

#[test]
fn nothing_that_the_model_writes_passes_for_lastwords_tools() {
    for lines in [
        vec![asks(
            json!({"title": "report (lastword MCP Server)", "toolCallId": "mcp_lastword_report"}),
        )],
        gemini_calls("lastword-2"),
        codex_calls("other", true, true),
        codex_calls("lastword", false, true),
        codex_calls("lastword", true, false),
    ] {
        assert!(prompt(hear_all(&mut working(), lines)).is_some());
    }
    let (mut without_tools, _) = working_with(launch(), loads());
    assert!(prompt(hear_all(&mut without_tools, gemini_calls("lastword"))).is_some());
}

#[test]
fn no_request_is_left_without_a_reply() {
    let request = agent(json!({"id": 1, "method": "fs/read_text_file"}));
    assert_eq!(written(hear(&mut working(), request))[0]["error"]["code"], -32601);
    assert_eq!(choice(hear_all(&mut working(), [asks(json!({})), withdrawal()])), "cancelled");
}
