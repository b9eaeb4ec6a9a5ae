//! What a live host is given to write and to show.

use super::*;

#[test]
fn a_conversation_is_named_once_it_holds_something_and_only_if_it_can_be_resumed() {
    let named = Step::Conversation("s".into());
    assert!(hear(&mut working(), says("Hi")).contains(&named));
    let (mut forgetful, _) = working_with(launch(), greeting(json!({})));
    assert!(!forgetful.can_resume() && !hear(&mut forgetful, says("Hi")).contains(&named));
}

#[test]
fn words_that_trail_a_reply_are_shown_and_messages_wait_only_in_a_turn() {
    let (mut acp, id) = working_with(launch(), loads());
    assert!(!acp.takes_message());
    let steps = hear_all(&mut acp, [says("Hi"), stop_reason(id, "end_turn"), says("Late.")]);
    assert_eq!(shown(steps), "Hi\nLate.");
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

#[test]
fn no_request_is_left_without_a_reply() {
    let request = agent(json!({"id": 1, "method": "fs/read_text_file"}));
    assert_eq!(written(hear(&mut working(), request))[0]["error"]["code"], -32601);
    assert_eq!(choice(hear_all(&mut working(), [asks(json!({})), withdrawal()])), "cancelled");
}

#[test]
fn the_replay_of_a_loaded_conversation_is_not_shown() {
    let mut acp = Acp::new(resuming());
    shake_hands(&mut acp, &[loads()]);
    assert_eq!(shown(hear(&mut acp, says("Old."))), "");

    let (mut acp, id) = working_with(launch(), loads());
    hear(&mut acp, stop_reason(id, "end_turn"));
    acp.overheard(&json!({"id": 7, "method": "session/load"}));
    assert_eq!(shown(hear(&mut acp, says("Old."))), "");
}

/// The text that the agent of this name is given.
fn delivered(name: &str, launch: Launch, deliver: impl Fn(&mut Acp) -> Vec<Step>) -> String {
    let mut acp = Acp::new(launch);
    shake_hands(&mut acp, &[named(name), ok((), json!({"sessionId": "s"}))]);
    written(deliver(&mut acp))[0]["params"]["prompt"][0]["text"].as_str().unwrap().into()
}

#[test]
fn a_models_words_are_neither_a_command_nor_a_mention() {
    let verbatim = |name, text| delivered(name, launch(), |acp| deliver_verbatim(acp, text));
    for command in ["/init", " \u{feff}\n/init", "$memory add", "!ls"] {
        assert_eq!(verbatim("gemini-cli", command), format!("Message:\n{command}"));
    }
    for name in ["@agentclientprotocol/claude-agent-acp", "qwen-code", "unheard-of"] {
        assert!(verbatim(name, "@a and @~/b").starts_with("\\@a and \\@~/b\n\n(A backslash"));
    }
    assert_eq!(verbatim("codex-acp", "Use $deploy."), "Use $", "the rest is another block");
    assert_eq!(verbatim("gemini-cli", "Add @types/node."), "Add @types/node.");
    assert_eq!(delivered("qwen-code", launch(), |acp| acp.deliver("a".into(), "/x @a")), "/x @a");
}

#[test]
fn a_model_that_must_search_for_our_tools_is_told_their_names() {
    let is_told = |name, launch, text| {
        delivered(name, launch, |acp| acp.deliver("a".into(), text))
            .contains("mcp__lastword__report")
    };
    assert!(is_told("qwen-code", with_tools(launch()), "Paint."));
    assert!(is_told("@agentclientprotocol/codex-acp", with_tools(launch()), "Paint."));
    assert!(!is_told("qwen-code", with_tools(launch()), "/compress"));
    assert!(!is_told("qwen-code", launch(), "Paint."));
    assert!(!is_told("OpenCode", with_tools(launch()), "Paint."));
}

#[test]
fn retries_and_warnings_are_notices_and_no_progress() {
    let error =
        json!({"message": "Reconnecting", "additionalDetails": "Offline.", "willRetry": true});
    for (line, expected) in [
        (
            update("session_info_update", json!({"_meta": {"codex": {"error": error}}})),
            "Reconnecting: Offline.",
        ),
        (notice("Slow", "Very."), "Slow: Very."),
        (thinks("[Retry 1/2] Offline."), "[Retry 1/2] Offline."),
    ] {
        let mut acp = worker("gemini-cli");
        let mut hear_later = |line| hear_later(&mut acp, line);
        assert_eq!(hear_later(line), [Step::Notice(expected.into())]);
        assert!(matches!(hear_later(update("usage_update", json!({})))[..], [Step::Update(_)]));
        assert!(matches!(hear_later(thinks("Hm."))[0], Step::Submit(Command::Heartbeat(_))));
    }
}

#[test]
fn a_prompt_shows_its_calls_latest_input_and_ends_with_the_call() {
    let changed = |id, fields| update("tool_call_update", with(fields, json!({"toolCallId": id})));
    let mut acp = working();
    let lines = [
        update("tool_call", json!({"toolCallId": "c", "title": "make", "rawInput": {}})),
        changed("c", json!({"rawInput": {"command": "make all"}, "title": null})),
        asks(json!({"toolCallId": "c"})),
    ];
    let prompt = prompt(hear_all(&mut acp, lines)).unwrap();
    assert_eq!((&*prompt.tool, prompt.input), ("make", json!({"command": "make all"})));
    let others =
        [changed("d", json!({"status": "failed"})), changed("c", json!({"status": "in_progress"}))];
    assert!(hear_all(&mut acp, others).iter().all(|step| matches!(step, Step::Update(_))));
    let steps = hear(&mut acp, changed("c", json!({"status": "failed"})));
    assert!(steps.contains(&Step::PromptWithdrawn(prompt.id)));
    assert_eq!(choice(steps), "cancelled");
}

#[test]
fn qwens_reason_for_asking_is_the_prompts_warning() {
    let request = || asks(json!({"content": [{"content": {"text": "Review it."}}]}));
    let warning = |name| prompt(hear(&mut worker(name), request())).unwrap().warning;
    assert_eq!([warning("qwen-code"), warning("other")], [Some("Review it.".into()), None]);
}

fn form(fields: Value) -> Value {
    let params = json!({"mode": "form", "message": "It wipes all.", "requestedSchema": {"properties": fields}});
    agent(json!({"id": 1, "method": "elicitation/create", "params": params}))
}

#[test]
fn a_form_reaches_the_person_and_only_a_fitting_response_accepts_it() {
    let (fields, declined) = (json!({"sure": {"type": "boolean"}}), json!({"action": "decline"}));
    let answer = |words: &str| Response::Answers(vec![words.into()]);
    for (fields, response, expected) in [
        (&fields, answer("yes"), &json!({"action": "accept", "content": {"sure": true}})),
        (&fields, answer("perhaps"), &declined),
        (&fields, Response::Allow, &declined),
        (&json!({}), Response::Allow, &json!({"action": "accept", "content": {}})),
        (&json!({}), answer("yes"), &declined),
    ] {
        let mut acp = working();
        let prompt = prompt(hear(&mut acp, form(fields.clone()))).unwrap();
        assert_eq!(prompt.warning.as_deref(), Some("It wipes all."));
        assert_eq!(&written(acp.respond(&prompt.id, response))[0]["result"], expected);
    }
    let mut acp = working();
    hear(&mut acp, form(fields));
    assert_eq!(written(acp.interrupt(None))[1]["result"], json!({"action": "cancel"}));
}
