//! What a live host is given to write and to show.

use super::*;

const CLEAN: &str = "thread/backgroundTerminals/clean";

/// Each as "method thread".
fn requests(steps: Vec<Step>) -> Vec<String> {
    let line =
        |it: &Value| format!("{} {}", it["method"], it["params"]["threadId"]).replace('"', "");
    written(steps).iter().map(line).collect()
}

#[test]
fn a_thread_can_be_resumed_once_it_holds_a_message() {
    let stored = || event("item/completed", json!({"item": {"type": "userMessage"}}));
    let steps = hear_all(&mut working(), [echo("a"), stored(), stored()]);
    assert_eq!(steps, [Step::Conversation("main".into())]);
}

#[test]
fn an_interrupt_names_codexs_turn_or_none() {
    let mut codex = working();
    let turn = hear(&mut codex, started("B")).into_iter().find_map(|step| match step {
        Step::Submit(Command::TurnStart(start)) => Some(start.turn),
        _ => None,
    });
    let mut id = |turn| written(codex.interrupt(turn)).remove(0)["params"]["turnId"].take();
    assert_eq!([id(turn), id(None)], ["B", ""]);
}

#[test]
fn a_message_waits_only_for_a_compaction() {
    let mut codex = working();
    assert!(codex.takes_message());
    codex.overheard(&call("c", "thread/compact/start", json!({}))["frame"]);
    hear_all(&mut codex, [ended("A", "interrupted"), started("B")]);
    assert!(!codex.takes_message());
    hear(&mut codex, ended("B", "completed"));
    assert!(codex.takes_message());
}

#[test]
fn what_an_interrupt_leaves_running_is_ended() {
    let mut codex = working();
    hear_all(&mut codex, [command("started"), of_subagent(started("S"))]);
    let steps = hear(&mut codex, ended("A", "interrupted"));
    let commands = steps.iter().filter_map(|step| match step {
        Step::Submit(command) => Some(command.method()),
        _ => None,
    });
    assert_eq!(Vec::from_iter(commands), ["wait_end", "wait_end", "turn_end"]);
    assert_eq!(requests(steps), ["turn/interrupt sub".into(), format!("{CLEAN} main")]);

    let late = [of_subagent(ended("S", "interrupted")), command("started")];
    assert_eq!(
        requests(hear_all(&mut codex, late)),
        ["sub", "main"].map(|it| format!("{CLEAN} {it}"))
    );
}

#[test]
fn forbidden_background_work_ends_with_the_turn_and_not_in_it() {
    let mut codex = working();
    hear(&mut codex, command("started"));
    assert!(requests(codex.end_background_work()).is_empty());
    assert_eq!(requests(hear(&mut codex, ended("A", "completed"))), [format!("{CLEAN} main")]);

    hear(&mut codex, started("B"));
    assert!(matches!(hear(&mut codex, command("started"))[..], [Step::Update(_)]));
    assert_eq!(requests(hear(&mut codex, ended("B", "completed"))), [format!("{CLEAN} main")]);

    codex.allow_background_work();
    let allowed = [started("C"), command("started"), ended("C", "completed")];
    assert!(requests(hear_all(&mut codex, allowed)).is_empty());
    assert_eq!(requests(codex.end_background_work()), [format!("{CLEAN} main")]);
}

#[test]
fn each_kind_of_prompt_has_its_own_reply() {
    let permissions =
        || asks("item/permissions/requestApproval", json!({"permissions": {"network": 1}}));
    let (deny, blue) = (Response::Deny("No.".into()), Response::Answers(vec!["Blue".into()]));
    for (request, response, expected) in [
        (approval(), Response::Allow, json!({"decision": "accept"})),
        (approval(), deny.clone(), json!({"decision": "decline"})),
        (approval(), blue.clone(), json!({"decision": "decline"})),
        (question(), blue, json!({"answers": {"q": {"answers": ["Blue"]}}})),
        (permissions(), Response::Allow, json!({"permissions": {"network": 1}, "scope": "turn"})),
        (permissions(), deny.clone(), json!({"permissions": {}})),
        (asks("mcpServer/elicitation/request", json!({})), deny, json!({"action": "decline"})),
    ] {
        let mut codex = working();
        let prompt = prompt(hear(&mut codex, request)).unwrap();
        assert_eq!(written(codex.respond(&prompt.id, response))[0]["result"], expected);
        assert_eq!(codex.respond(&prompt.id, Response::Allow), []);
    }
}

#[test]
fn a_response_does_not_fit_the_next_processs_prompt() {
    let [old, new] = [1, 2].map(|number| {
        prompt(hear(&mut Codex::new(Launch::new("chat", number, 7)), approval())).unwrap().id
    });
    assert_ne!(old, new);
}

#[test]
fn a_request_to_edit_shows_the_changes() {
    let item = json!({"type": "fileChange", "id": "e", "changes": ["fence"]});
    let request = asks("item/fileChange/requestApproval", json!({"itemId": "e"}));
    let steps = hear_all(&mut working(), [event("item/started", json!({"item": item})), request]);
    assert_eq!(prompt(steps).unwrap().input, json!({"changes": ["fence"]}));
}

#[test]
fn an_unknown_request_is_refused_and_not_left_waiting() {
    assert_eq!(written(hear(&mut working(), asks("dance", json!({}))))[0]["error"]["code"], -32601);
}

#[test]
fn streamed_text_is_not_shown_twice_nor_a_subagents_at_all() {
    let delta = event("item/agentMessage/delta", json!({"itemId": "m", "delta": "Hi"}));
    let whole = |id| {
        event("item/completed", json!({"item": {"type": "agentMessage", "id": id, "text": "Hi"}}))
    };
    let lines = [delta, whole("m"), whole("n"), of_subagent(whole("o"))];
    assert_eq!(shown(hear_all(&mut working(), lines)), "Hi\nHi\n");
}

#[test]
fn a_goal_keeps_the_agent_active_while_its_turns_complete() {
    let goal = || event("thread/goal/updated", json!({"goal": {"status": "active"}}));
    let last = |lines: &[Value]| hear_all(&mut working(), lines.to_vec()).pop();
    assert_eq!(last(&[ended("A", "completed")]), Some(Step::Active(false)));
    assert_eq!(last(&[goal(), ended("A", "completed")]), Some(Step::Active(true)));
    assert_eq!(last(&[goal(), ended("A", "failed")]), Some(Step::Active(false)));
}

#[test]
fn endless_prompts_commands_and_turns_do_not_grow_the_translator() {
    let mut codex = working();
    let mut size_after = |numbers: std::ops::Range<u32>| {
        for number in numbers {
            let (mut request, mut item) = (approval(), command("started"));
            request["frame"]["id"] = json!(number);
            item["frame"]["params"]["item"]["id"] = json!(number.to_string());
            hear_all(&mut codex, [started(&number.to_string()), request, item]);
        }
        format!("{codex:?}").len()
    };
    assert_eq!(size_after(1000..2500), size_after(2500..3000));
}

#[test]
fn a_models_words_invoke_no_skill() {
    let pieces = |steps| {
        let input = written(steps).remove(0)["params"]["input"].take();
        Vec::from_iter(input.as_array().unwrap().iter().map(|piece| piece["text"].clone()))
    };
    let words = "Pay $5, $deploy and [@a](b).";
    assert_eq!(pieces(working().deliver("a".into(), words)), [words]);
    let verbatim = deliver_verbatim(&mut working(), words);
    assert_eq!(pieces(verbatim), ["Pay $5, $", "deploy and [@", "a](b)."]);
}

#[test]
fn retries_and_warnings_are_notices_and_no_progress() {
    let retry = json!({"willRetry": true, "error": {"message": "Reconnecting"}});
    for (line, expected) in [
        (event("error", retry), "Reconnecting"),
        (event("warning", json!({"message": "Slow."})), "Slow."),
    ] {
        assert_eq!(hear_later(&mut working(), line), [Step::Notice(expected.into())]);
    }
    assert_eq!(hear_later(&mut working(), event("thread/tokenUsage/updated", json!({}))), []);
}

#[test]
fn an_idle_agent_is_asked_how_its_turn_stands() {
    let after = |turn: Value| {
        let mut codex = working();
        let idle = event("thread/status/changed", json!({"status": {"type": "idle"}}));
        let id = written(hear(&mut codex, idle)).remove(0)["id"].take();
        hear(&mut codex, ok(id, json!({"data": [with(turn, json!({"id": "A"}))]})))
    };
    assert_eq!(turn_end(after(json!({"status": "completed"}))).unwrap().0, End::Completed);
    assert_eq!(after(json!({"status": "inProgress"})), []);
    // The history says this of any turn that it has no end for.
    assert_eq!(after(json!({"status": "interrupted"})), [Step::Active(false)]);
}

#[test]
fn an_idle_agent_that_stays_silent_is_asked_again_or_given_up() {
    let mut codex = working();
    let idle = event("thread/status/changed", json!({"status": {"type": "idle"}}));
    let id = written(hear(&mut codex, idle)).remove(0)["id"].take();
    let goes_on = ok(id, json!({"data": [{"id": "A", "status": "inProgress"}]}));
    assert_eq!(hear_later(&mut codex, goes_on), [], "an answer is no progress");
    assert!(codex.minds_silence());
    assert_eq!(requests(codex.heard_silence()), ["thread/turns/list main"]);
    assert_eq!(codex.heard_silence(), [Step::Active(false)]);
    assert!(!codex.minds_silence());
    assert!(hear(&mut codex, command("started")).contains(&Step::Active(true)));
}

#[test]
fn a_subagents_call_is_known_by_its_thread() {
    let is_subagents = |marks| working().is_subagents_call(&json!({"params": {"_meta": marks}}));
    assert!(is_subagents(json!({"threadId": "sub"})));
    assert!(!is_subagents(json!({"threadId": "main"})) && !is_subagents(json!({})));
}

#[test]
fn a_form_reaches_the_person_with_its_warning() {
    let schema = json!({"properties": {"sure": {"type": "boolean"}}});
    let form = json!({"message": "Wipe?", "requestedSchema": schema});
    let mut codex = working();
    let prompt = prompt(hear(&mut codex, asks("mcpServer/elicitation/request", form))).unwrap();
    assert_eq!(prompt.warning.as_deref(), Some("Wipe?"));
    let reply = written(codex.respond(&prompt.id, Response::Answers(vec!["no".into()])));
    assert_eq!(reply[0]["result"], json!({"action": "accept", "content": {"sure": false}}));
}
