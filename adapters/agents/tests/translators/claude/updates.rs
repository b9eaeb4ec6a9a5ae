//! What a chat draws, and what it can give the agent besides text.

use super::*;

fn uses(tool: &str, input: Value) -> Value {
    let content = json!([{"type": "tool_use", "id": "c", "name": tool, "input": input}]);
    agent(json!({"type": "assistant", "message": {"content": content}}))
}

fn returns(is_error: bool, output: Value) -> Value {
    let content = json!([{"type": "text", "text": "Out."}]);
    let block = json!({"type": "tool_result", "tool_use_id": "c", "is_error": is_error, "content": content});
    agent(json!({"type": "user", "message": {"content": [block]}, "tool_use_result": output}))
}

#[test]
fn a_tool_call_is_given_whole_as_it_begins_and_as_it_ends() {
    let input = json!({"file_path": "a", "old_string": "red", "new_string": "blue"});
    let calls =
        updates(hear_all(&mut claude(), [uses("Edit", input.clone()), returns(true, json!({}))]));
    let diff = json!({"path": "a", "old_text": "red", "new_text": "blue", "patch": null});
    let begun = json!({
        "id": "c", "title": "Edit a", "kind": "edit", "status": "in_progress",
        "input": input, "output": null, "diffs": [diff],
    });
    assert_eq!(calls, [begun.clone(), with(begun, json!({"status": "failed", "output": "Out."}))]);
}

#[test]
fn both_kinds_of_task_list_are_a_plan() {
    let expected = json!([{"content": "Paint", "status": "completed"}]);
    let todos = [uses("TodoWrite", json!({"todos": expected})), returns(false, json!({}))];
    let tasks = [
        uses("TaskCreate", json!({})),
        returns(false, json!({"task": {"id": "1", "subject": "Paint"}})),
        uses("TaskUpdate", json!({"taskId": "1", "status": "completed"})),
        returns(false, json!({})),
    ];
    for lines in [&todos[..], &tasks] {
        assert_eq!(
            updates(hear_all(&mut claude(), lines.to_vec())).pop().as_ref(),
            Some(&expected)
        );
    }
}

#[test]
fn a_thought_is_shown_once_and_usage_before_its_turn_ends() {
    let event = |event| agent(json!({"type": "stream_event", "event": event}));
    let whole = json!({"id": "m", "content": [{"type": "thinking", "thinking": "Hm."}]});
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 2, "output_tokens": 4});
    let mut steps = hear_all(
        &mut claude(),
        [
            init(),
            event(json!({"type": "message_start", "message": {"id": "m"}})),
            event(json!({"delta": {"thinking": "Hm."}})),
            agent(json!({"type": "assistant", "message": whole})),
            result(json!({"usage": usage, "total_cost_usd": 0.5})),
        ],
    );
    assert!(matches!(steps.pop(), Some(Step::Submit(Command::TurnEnd(_)))));
    let [thought, usage] = &updates(steps)[..] else { panic!() };
    assert_eq!(thought, "Hm.");
    assert_eq!([&usage["input_tokens"], &usage["output_tokens"]], [3, 4]);
    assert_eq!(usage["total_cost_usd"], 0.5);
}

#[test]
fn an_image_goes_with_its_text_and_nothing_else_is_attached() {
    let content = attach(&mut claude(), "image/png").unwrap()["message"]["content"].take();
    assert_eq!([&content[0]["source"]["data"], &content[1]["text"]], ["AAAA", "Look."]);
    assert!(attach(&mut claude(), "text/csv").unwrap_err().contains("text/csv"));
}

#[test]
fn the_hosts_choices_are_arguments_and_its_secrets_are_not() {
    let claude = Claude::new(with_choices(launch()));
    let arguments = claude.arguments().join(" ");
    assert!(arguments.contains("--model=small --permission-mode=careful"), "{arguments}");
    assert!(arguments.contains("${LASTWORD_MCP_0}") && !arguments.contains("hush"), "{arguments}");
    assert!(claude.environment().contains(&("LASTWORD_MCP_0".into(), "hush".into())));
}

#[test]
fn a_permission_can_be_given_for_always_or_with_another_input() {
    let reply = |fields: Value, response| {
        let mut claude = claude();
        let asked = request(with(json!({"subtype": "can_use_tool", "input": {}}), fields));
        let prompt = prompt(hear(&mut claude, asked)).unwrap();
        written(claude.respond(&prompt.id, response)).remove(0)["response"]["response"].take()
    };
    let offer = json!({"permission_suggestions": ["rule"]});
    assert_eq!(reply(offer.clone(), Response::AllowAlways)["updatedPermissions"], json!(["rule"]));
    assert_eq!(reply(offer.clone(), Response::Allow).get("updatedPermissions"), None);
    let withheld = with(offer, json!({"suppress_always_allow_rule": true}));
    assert_eq!(reply(withheld, Response::AllowAlways)["behavior"], "deny");
    assert_eq!(reply(json!({}), Response::AllowWith(json!({"n": 2})))["updatedInput"]["n"], 2);
}
