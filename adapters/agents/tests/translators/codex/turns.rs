//! Recordings of a host that writes its own frames.

use lastword_core::Action;

use super::*;

fn interrupt(turn: &str) -> Value {
    call("i", "turn/interrupt", json!({"turnId": turn}))
}

fn failed(info: Value) -> Value {
    let error = json!({"message": "No.", "codexErrorInfo": info});
    event("turn/completed", json!({"turn": {"id": "A", "status": "failed", "error": error}}))
}

fn waits(lines: impl IntoIterator<Item = Value>) -> Vec<WaitKind> {
    wait_kinds(&play(in_turn(lines)))
}

#[test]
fn only_two_notifications_delimit_a_turn() {
    assert_eq!(books([message("a"), accepted("a", "A")]), " | accepted");
    let noise = [
        event("error", json!({"willRetry": false})),
        event("thread/status/changed", json!({"status": {"type": "idle"}})),
        event("from/the/future", json!({})),
        json!({"dir": "out", "raw": "not JSON"}),
        started("A"),
        ended("other", "completed"),
    ];
    assert_eq!(books(in_turn(noise)), "running | delivered");
}

#[test]
fn a_turn_can_start_before_the_result_that_names_it() {
    assert_eq!(
        books([message("a"), started("A"), accepted("a", "A"), echo("a")]),
        "running | delivered"
    );
}

#[test]
fn a_turn_that_a_goal_opens_takes_no_message() {
    let lines = [ended("A", "completed"), message("b"), started("B")];
    assert_eq!(books(in_turn(lines)), "completed agent, running | delivered, handed_over");
}

#[test]
fn a_subagents_turn_is_a_wait_and_its_interrupt_no_stop() {
    let lines = [started("S"), interrupt("S"), ended("S", "interrupted")].map(of_subagent);
    assert_eq!(waits([lines[0].clone(), ended("A", "completed")]), [WaitKind::Subagent]);
    let view = play(in_turn(lines));
    assert_eq!(
        (&*summary(&view), view.stops.len(), view.waits.len()),
        ("running | delivered", 0, 0)
    );
}

#[test]
fn a_compaction_aborts_the_turn_and_refuses_messages() {
    let compact = call("c", "thread/compact/start", json!({}));
    let lines =
        [compact, ended("A", "interrupted"), started("B"), message("b"), error("b", -32603, "No.")];
    let view = play(in_turn(lines));
    assert_eq!(summary(&view), "interrupted agent, running | delivered, refused");
    assert_eq!(view.turns[1].kind, TurnKind::Compaction);
}

#[test]
fn a_refused_compaction_marks_no_later_turn() {
    let lines =
        [call("c", "thread/compact/start", json!({})), error("c", -32600, "No."), started("B")];
    assert_eq!(play(lines).turns[0].kind, TurnKind::Work);
}

#[test]
fn a_resumed_history_is_no_turn() {
    let thread = json!({"id": "main", "turns": [{"id": "old", "status": "interrupted"}]});
    let resume = [call("r", "thread/resume", json!({})), ok("r", json!({"thread": thread}))];
    let lines = in_turn([exit(0)]).chain(resume).chain([of_subagent(started("S"))]);
    assert_eq!(books(lines), "failed crash | delivered");
}

#[test]
fn a_steer_joins_at_its_echo_and_is_otherwise_dropped() {
    let steer = || {
        let steer = call("b", "turn/steer", json!({"clientUserMessageId": "b"}));
        in_turn([steer, ok("b", json!({"turnId": "A"}))])
    };
    assert_eq!(books(steer().chain([echo("b")])), "running | delivered, delivered");
    let dropped = steer().chain([interrupt("A"), ended("A", "interrupted")]);
    assert_eq!(books(dropped), "interrupted user_stop | delivered, refused");
}

#[test]
fn a_message_that_crosses_the_end_waits_for_its_answer() {
    let crossed = || in_turn([message("b"), ended("A", "completed")]);
    let next = crossed().chain([accepted("b", "B"), started("B")]);
    assert_eq!(books(next), "completed agent, running | delivered, delivered");
    assert_eq!(
        books(crossed().chain([accepted("b", "A")])),
        "completed agent | delivered, refused"
    );
}

#[test]
fn messages_without_tags_are_matched_in_order() {
    let bare = |id| [call(id, "turn/start", json!({})), accepted(id, "A")];
    let lines = [bare("a"), bare("b"), [started("A"), echo(())]].concat();
    assert_eq!(books(lines.clone()), "running | delivered, accepted");
    assert_eq!(books([lines, vec![echo(())]].concat()), "running | delivered, delivered");
}

#[test]
fn an_interrupt_before_the_start_is_asked_for_again() {
    let refused = error("i", -32600, "no active turn to interrupt");
    let early = [message("a"), accepted("a", "A"), interrupt("A"), refused];
    assert_eq!(play(early.clone()).effects, []);
    let view = play(early.into_iter().chain([started("A")]));
    assert!(matches!(view.effects[0].action, Action::Interrupt { turn: Some(_), .. }));
}

#[test]
fn an_interrupt_for_a_finished_turn_claims_no_other() {
    let lines = [ended("A", "completed"), started("B"), interrupt("A"), exit(0)];
    assert_eq!(books(in_turn(lines)), "completed agent, failed crash | delivered");
}

#[test]
fn a_receipt_proves_nothing() {
    let lines = [interrupt("A"), ok("i", json!({})), ended("A", "completed")];
    assert_eq!(books(in_turn(lines)), "completed agent | delivered");
    assert_eq!(books(in_turn([interrupt(""), exit(0)])), "interrupted user_stop | delivered");
}

#[test]
fn cancelling_an_approval_is_a_stop() {
    let after = |decision| {
        let answer = host(json!({"id": 0, "result": {"decision": decision}}));
        books(in_turn([approval(), answer, ended("A", "interrupted")]))
    };
    assert_eq!(after("cancel"), "interrupted user_stop | delivered");
    assert_eq!(after("decline"), "interrupted agent | delivered");
}

#[test]
fn an_ordinary_429_is_a_failure() {
    let view =
        play(in_turn([failed(json!({"responseTooManyFailedAttempts": {"httpStatusCode": 429}}))]));
    assert_eq!(
        (&*summary(&view), view.turns[0].detail.as_deref()),
        ("failed agent | delivered", Some("No."))
    );
}

#[test]
fn a_usage_limit_resets_with_the_window_that_is_spent() {
    let reset = |spent_until: u64| {
        let update = |it| {
            agent(json!({"method": "account/rateLimits/updated", "params": {"rateLimits": it}}))
        };
        let windows = json!({
            "primary": {"usedPercent": 100, "resetsAt": spent_until},
            "secondary": {"usedPercent": 40, "resetsAt": 9000},
        });
        let view = play(in_turn([
            update(windows),
            update(json!({})),
            failed(json!("usageLimitExceeded")),
        ]));
        assert_eq!(summary(&view), "limited agent | delivered");
        view.resets_at
    };
    assert_eq!([reset(5000), reset(1)], [Some(5_000_000.into()), None]);
}

#[test]
fn a_prompt_is_a_wait_until_it_is_resolved() {
    let resolved = event("serverRequest/resolved", json!({"requestId": 0}));
    assert_eq!(waits([question()]), [WaitKind::Question]);
    assert_eq!(waits([approval(), ok(0, json!({}))]), [WaitKind::Approval]);
    assert_eq!(waits([approval(), resolved]), []);
}

#[test]
fn a_prompt_ends_with_its_tool_call_or_its_turn() {
    let origin = json!({"turnId": "A", "itemId": "c"});
    let approval = || asks("item/commandExecution/requestApproval", origin.clone());
    assert_eq!(waits([approval(), command("completed")]), []);
    assert_eq!(waits([approval(), ended("A", "interrupted")]), []);
}

#[test]
fn a_sleep_is_a_wait_within_its_turn() {
    let sleep = || event("item/started", json!({"item": {"type": "sleep", "durationMs": 9000}}));
    assert_eq!(waits([sleep()]), [WaitKind::ScheduledWake]);
    assert_eq!(waits([sleep(), ended("A", "completed")]), []);
}

#[test]
fn a_recording_of_two_conversations_at_work_is_refused() {
    let mut second = message("b");
    second["frame"]["params"]["threadId"] = json!("second");
    let mut trace = Trace::codex();
    let mut line = |line| trace.line(&with(line, json!({"t_ms": 0})).to_string());
    in_turn([ok("t", json!({"thread": {"id": "second"}}))]).for_each(|it| line(it).unwrap());
    assert!(line(second).unwrap_err().to_string().contains("second conversation"));
}

#[test]
fn a_command_is_a_wait_unless_its_turn_was_interrupted() {
    assert_eq!(waits([command("started"), ended("A", "completed")]), [WaitKind::Shell]);
    assert_eq!(waits([command("started"), ended("A", "completed"), command("completed")]), []);
    assert_eq!(waits([command("started"), ended("A", "interrupted")]), []);
}
