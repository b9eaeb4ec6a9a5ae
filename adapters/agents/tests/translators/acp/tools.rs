//! Who may call lastword's tools.

use super::*;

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

fn claude_calls(server: &str, source: &str) -> Value {
    asks(json!({"_meta": {"claudeCode": {"mcpServer": {"name": server, "source": source}}}}))
}

fn qwen_calls(tool: &str) -> Value {
    asks(json!({"_meta": {"toolName": tool}}))
}

#[test]
fn claudes_and_qwens_marks_count_only_for_our_own_server() {
    for request in [claude_calls("lastword", "dynamic"), qwen_calls("mcp__lastword__report")] {
        assert_eq!(choice(hear(&mut worker("qwen-code"), request)), "allow once");
    }
    for request in [
        claude_calls("other", "dynamic"),
        claude_calls("lastword", "project"),
        qwen_calls("mcp__lastword__2__report"),
        qwen_calls("mcp__lastword___report"),
    ] {
        assert!(prompt(hear(&mut worker("qwen-code"), request)).is_some());
    }
    assert!(prompt(hear(&mut worker("other"), qwen_calls("mcp__lastword__report"))).is_some());
}

#[test]
fn claudes_adapter_is_told_to_allow_our_tools_and_no_others() {
    let marks = |launch| {
        let steps = shake_hands(&mut Acp::new(launch), &[named("claude-agent-acp")]);
        written(steps).remove(0)["params"]["_meta"].take()
    };
    let options = json!({"allowedTools": ["mcp__lastword"]});
    assert_eq!(marks(with_tools(launch())), json!({"claudeCode": {"options": options}}));
    assert_eq!(marks(launch()), Value::Null);
}

#[test]
fn copilot_gets_the_tools_on_its_command_line() {
    let arguments = |program: &str, mut launch: Launch| {
        launch.program = Some(program.into());
        Acp::new(launch).arguments()
    };
    let given = arguments("copilot", with_tools(launch()));
    assert!(given[0].contains("/bin/tools") && given[1] == "--allow-tool=lastword", "{given:?}");
    assert!(arguments("copilot", launch()).is_empty());
    assert!(arguments("gemini", with_tools(launch())).is_empty());
    let opening = written(shake_hands(&mut Acp::new(with_tools(launch())), &[named("Copilot")]));
    assert_eq!(opening[0]["params"]["mcpServers"], json!([]));
}

/// Whether a report with these marks is a subagent's, after these calls have been announced.
fn is_subagents(name: &str, calls: &[Value], marks: Value) -> bool {
    let mut acp = worker(name);
    hear_all(&mut acp, calls.iter().map(|call| update("tool_call", call.clone())));
    let params = json!({"name": "report", "arguments": {"text": "Done."}, "_meta": marks});
    acp.is_subagents_call(&json!({"method": "tools/call", "params": params}))
}

#[test]
fn a_subagents_call_is_told_from_the_workers() {
    let call = |id, marks| json!({"toolCallId": id, "rawInput": {"text": "Done."}, "_meta": marks});
    let calls =
        [call("sub", json!({"claudeCode": {"parentToolUseId": "p"}})), call("main", json!({}))];
    let claude = |id| is_subagents("claude-agent-acp", &calls, json!({"claudecode/toolUseId": id}));
    assert!(claude("sub") && !claude("main"));

    let codex = |marks| is_subagents("codex-acp", &[], marks);
    assert!(
        codex(json!({"threadId": "child"}))
            && !codex(json!({"threadId": "s"}))
            && !codex(json!({}))
    );

    for (name, marks) in [
        ("qwen-code", json!({"parentToolCallId": "p"})),
        ("Copilot", json!({"github.com/copilot": {"agentId": "a"}})),
    ] {
        let calls = [call("sub", marks), call("main", json!({}))];
        assert!(is_subagents(name, &calls[..1], json!({})));
        assert!(!is_subagents(name, &calls, json!({})) && !is_subagents(name, &[], json!({})));
    }

    let calls = ["task", "lastword_report"].map(|tool| json!({"toolCallId": tool, "title": tool}));
    let opencode = |calls| is_subagents("OpenCode", calls, json!({}));
    assert!(opencode(&calls[..1]) && !opencode(&calls) && !opencode(&[]));
}
