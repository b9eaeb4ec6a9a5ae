//! Requests for permission and forms, and when each is over.

use super::*;

fn permission(fields: Value) -> Value {
    let usual = json!({"subtype": "can_use_tool", "tool_name": "Bash", "tool_use_id": "c"});
    request(with(usual, fields))
}

fn waits(lines: impl IntoIterator<Item = Value>) -> Vec<WaitKind> {
    wait_kinds(&play(in_turn(lines)))
}

#[test]
fn a_prompt_ends_with_its_tool_call_or_its_turn() {
    let returned = |id| {
        let content = json!([{"type": "tool_result", "tool_use_id": id}]);
        agent(json!({"type": "user", "message": {"content": content}}))
    };
    assert_eq!(waits([permission(json!({})), returned("other")]), [WaitKind::Approval]);
    assert_eq!(waits([permission(json!({})), returned("c")]), []);
    assert_eq!(waits([permission(json!({})), success()]), []);
}

#[test]
fn a_background_subagents_prompt_outlasts_the_turn_but_not_the_subagent() {
    let asked = [tasks(&[("s", "local_agent")]), permission(json!({"agent_id": "s"})), success()];
    assert!(waits(asked.clone()).contains(&WaitKind::Approval));
    let over = system("task_notification", json!({"task_id": "s"}));
    assert!(!waits(asked.into_iter().chain([over])).contains(&WaitKind::Approval));
}

#[test]
fn the_person_gets_the_agents_own_warning() {
    let reason =
        json!({"decision_reason": "\u{1b}[31mIt wipes all.\u{1b}[0m", "blocked_path": "/"});
    let warning = prompt(hear(&mut claude(), permission(reason))).unwrap().warning;
    assert_eq!(warning.as_deref(), Some("It wipes all.\nIt needs access to /"));
}

#[test]
fn a_form_reaches_the_person_and_only_a_fitting_response_accepts_it() {
    let schema = json!({"properties": {"sure": {"type": "boolean"}}});
    let form = json!({"subtype": "elicitation", "message": "Wipe?", "requested_schema": schema});
    let answer = |words: &str| Response::Answers(vec![words.into()]);
    for (response, expected) in [
        (answer("yes"), json!({"action": "accept", "content": {"sure": true}})),
        (answer("perhaps"), json!({"action": "decline"})),
        (Response::Allow, json!({"action": "decline"})),
    ] {
        let mut claude = claude();
        let prompt = prompt(hear(&mut claude, request(form.clone()))).unwrap();
        assert_eq!((prompt.warning.as_deref(), prompt.questions.len()), (Some("Wipe?"), 1));
        let reply = written(claude.respond(&prompt.id, response)).remove(0);
        assert_eq!(reply["response"]["response"], expected);
    }
}

#[test]
fn plan_mode_lets_a_report_through_and_nothing_else() {
    let is_put_to_person = |tool: &str, source: &str, reason: &str| {
        let fields = json!({
            "tool_name": format!("mcp__lastword__{tool}"),
            "mcp_server": {"source": source}, "decision_reason_type": reason,
        });
        prompt(hear(&mut Claude::new(with_tools(launch())), permission(fields))).is_some()
    };
    assert!(!is_put_to_person("report", "sdk", "mode"));
    assert!(is_put_to_person("start_worker", "sdk", "mode"));
    assert!(is_put_to_person("report", "project", "mode"));
    assert!(is_put_to_person("report", "sdk", "rule"));
}
