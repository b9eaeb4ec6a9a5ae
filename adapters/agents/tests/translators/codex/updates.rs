//! What a chat draws, and what it can give the agent besides text.

use super::*;

fn done(item: Value) -> Value {
    event("item/completed", json!({"item": with(item, json!({"id": "i"}))}))
}

#[test]
fn commands_and_edits_are_tool_calls() {
    let ran = json!({"type": "commandExecution", "command": "make", "status": "declined", "aggregatedOutput": "No."});
    let changes = [("add", "new"), ("update", "@@")]
        .map(|(kind, diff)| json!({"path": "a", "kind": {"type": kind}, "diff": diff}));
    let edited = json!({"type": "fileChange", "status": "completed", "changes": changes});
    let lines = [done(ran.clone()), done(edited), of_subagent(done(ran))];
    let [ran, edited] = &updates(hear_all(&mut working(), lines))[..] else { panic!() };
    assert_eq!(
        ["title", "kind", "status", "output"].map(|it| &ran[it]),
        ["make", "execute", "failed", "No."]
    );
    assert_eq!([&edited["diffs"][0]["new_text"], &edited["diffs"][1]["patch"]], ["new", "@@"]);
}

#[test]
fn thoughts_plans_and_usage_are_each_shown_once() {
    let tokens = json!({"tokenUsage": {"total": {"totalTokens": 9}, "last": {"inputTokens": 3}}});
    let lines = [
        event("item/reasoning/summaryTextDelta", json!({"itemId": "i", "delta": "Hm."})),
        done(json!({"type": "reasoning", "summary": ["Hm."]})),
        event("turn/plan/updated", json!({"plan": [{"step": "Paint", "status": "inProgress"}]})),
        event("thread/tokenUsage/updated", tokens.clone()),
        event("thread/tokenUsage/updated", tokens),
    ];
    let [thought, plan, usage] = &updates(hear_all(&mut working(), lines))[..] else { panic!() };
    assert_eq!((thought, &usage["input_tokens"]), (&json!("Hm."), &json!(3)));
    assert_eq!(*plan, json!([{"content": "Paint", "status": "in_progress"}]));
}

#[test]
fn an_image_goes_with_its_text() {
    let input = attach(&mut working(), "image/png").unwrap()["params"]["input"].take();
    assert_eq!([&input[0]["url"], &input[1]["text"]], ["data:image/png;base64,AAAA", "Look."]);
}

#[test]
fn the_hosts_choices_reach_the_thread() {
    let mut codex = Codex::new(with_choices(launch()));
    let flags = r#"app-server -c model="small" -c approval_policy="careful""#;
    assert_eq!(codex.arguments().join(" "), flags);
    let start = written(shake_hands(&mut codex, &greeting(json!({})))).remove(0);
    assert_eq!(start["params"]["config"]["mcp_servers.own"]["env"]["KEY"], "hush");
}

#[test]
fn a_permission_can_be_given_for_the_session_and_several_answers_to_a_question() {
    let several = Response::Choices(vec![vec!["Red".into(), "Blue".into()]]);
    for (request, response, expected) in [
        (approval(), Response::AllowAlways, json!({"decision": "acceptForSession"})),
        (approval(), Response::AllowWith(json!({})), json!({"decision": "decline"})),
        (question(), several, json!({"answers": {"q": {"answers": ["Red", "Blue"]}}})),
    ] {
        let mut codex = working();
        let prompt = prompt(hear(&mut codex, request)).unwrap();
        assert_eq!(written(codex.respond(&prompt.id, response))[0]["result"], expected);
    }
}
