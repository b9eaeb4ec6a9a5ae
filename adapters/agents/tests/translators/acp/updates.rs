//! What a chat draws, and what it can give the agent besides text.

use super::*;

#[test]
fn a_tool_calls_updates_add_up() {
    let diff = json!({"type": "diff", "path": "a", "oldText": "red", "newText": "blue"});
    let output = json!({"type": "content", "content": {"type": "text", "text": "Out."}});
    let lines = [
        update(
            "tool_call",
            json!({"toolCallId": "c", "title": "Paint", "kind": "edit", "content": [diff]}),
        ),
        update(
            "tool_call_update",
            json!({"toolCallId": "c", "status": "completed", "content": [output]}),
        ),
    ];
    let [begun, ended] = &updates(hear_all(&mut working(), lines))[..] else { panic!() };
    assert_eq!(
        [&begun["status"], &begun["kind"], &begun["diffs"][0]["old_text"]],
        ["pending", "edit", "red"]
    );
    assert_eq!(*ended, with(begun.clone(), json!({"status": "completed", "output": "Out."})));
}

#[test]
fn thoughts_plans_and_usage_are_passed_on() {
    let (mut acp, id) = working_with(launch(), loads());
    let entries = json!([{"content": "Paint", "status": "pending"}]);
    let tokens = json!({"totalTokens": 10, "inputTokens": 1, "outputTokens": 4});
    let lines = [
        thinks("Hm."),
        update("plan", json!({"entries": entries})),
        update("usage_update", json!({"used": 7, "cost": {"amount": 0.5, "currency": "USD"}})),
        ok(id, json!({"stopReason": "end_turn", "usage": tokens})),
    ];
    let [thought, plan, context, count] = &updates(hear_all(&mut acp, lines))[..] else { panic!() };
    assert_eq!((thought, plan, &context["total_cost_usd"]), (&json!("Hm."), &entries, &json!(0.5)));
    assert_eq!(
        [&context["context_tokens"], &count["input_tokens"], &count["output_tokens"]],
        [7, 6, 4]
    );
}

#[test]
fn an_image_goes_only_to_an_agent_that_takes_one() {
    let sees = greeting(json!({"promptCapabilities": {"image": true}}));
    let frame = attach(&mut working_with(launch(), sees).0, "image/png").unwrap();
    assert_eq!(frame["params"]["prompt"][1]["data"], "AAAA");
    assert!(attach(&mut working(), "image/png").unwrap_err().contains("no attachments"));
}

#[test]
fn the_agent_is_ready_only_with_the_model_and_mode_that_the_host_chose() {
    let after = |replies: &[Value]| {
        shake_hands(&mut Acp::new(with_choices(launch())), &[&[loads()], replies].concat())
    };
    let servers = written(after(&[])).remove(0)["params"]["mcpServers"].take();
    assert_eq!(servers[0]["env"], json!([{"name": "KEY", "value": "hush"}]));

    let options = json!([{"id": "m", "category": "model"}]);
    let (opened, taken) =
        (ok((), json!({"sessionId": "s", "configOptions": options})), ok((), json!({})));
    let model = written(after(std::slice::from_ref(&opened))).remove(0);
    assert_eq!(model["params"], json!({"configId": "m", "value": "small", "sessionId": "s"}));
    let mode = written(after(&[opened.clone(), taken.clone()])).remove(0);
    assert_eq!([&mode["method"], &mode["params"]["modeId"]], ["session/set_mode", "careful"]);
    assert_eq!(after(&[opened.clone(), taken.clone(), taken.clone()]), [Step::Ready]);

    assert!(complaint(after(&[opened, taken, error((), -32601, "No.")])).contains("careful"));
    let others = json!({"sessionId": "s", "modes": {"availableModes": [{"id": "bold"}]}});
    assert!(complaint(after(&[ok((), others)])).contains("choose from bold"));
}

#[test]
fn a_permission_can_be_given_for_always() {
    let mut acp = working();
    let prompt = prompt(hear(&mut acp, asks(json!({})))).unwrap();
    assert!(prompt.can_allow_always && !prompt.can_change_input);
    assert_eq!(choice(acp.respond(&prompt.id, Response::AllowAlways)), "allow always");
}
