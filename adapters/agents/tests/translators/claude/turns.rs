//! Where turns begin, which messages they take, and what a session waits for.

use super::*;

fn echo(content: &str) -> Value {
    agent(json!({"type": "user", "isReplay": true, "message": {"content": content}}))
}

fn waits(lines: impl IntoIterator<Item = Value>) -> Vec<WaitKind> {
    wait_kinds(&play(in_turn(lines)))
}

#[test]
fn only_a_result_ends_a_turn() {
    let noise = [
        system("session_state_changed", json!({"state": "idle"})),
        system("api_retry", json!({"error_status": 500})),
        system("model_fallback", json!({})),
        agent(json!({"type": "assistant", "aborted": true})),
        agent(json!({"type": "from_the_future"})),
        agent(json!([1, 2])),
        json!({"dir": "out", "raw": "not JSON"}),
        init(),
    ];
    assert_eq!(books(in_turn(noise)), "running | delivered");
}

#[test]
fn a_subagents_frames_open_and_end_nothing() {
    let sub = || json!({"parent_tool_use_id": "call"});
    assert_eq!(books(in_turn([result(sub())])), "running | delivered");
    assert_eq!(books([system("init", sub())]), " | ");
}

#[test]
fn a_turn_that_the_agent_opens_takes_no_message() {
    let lines =
        [success(), message("b"), lifecycle("b", "queued"), lifecycle("own", "started"), init()];
    assert_eq!(books(in_turn(lines)), "completed agent, running | delivered, accepted");
}

#[test]
fn compacting_is_a_turn_only_outside_of_one() {
    let compacting = || system("status", json!({"status": "compacting"}));
    let failed = || system("status", json!({"compact_result": "failed"}));
    let kinds = |view: View| Vec::from_iter(view.turns.iter().map(|turn| turn.kind));
    assert_eq!(kinds(play([compacting(), init(), success()])), [TurnKind::Compaction]);
    assert_eq!(books(in_turn([compacting(), failed(), success()])), "completed agent | delivered");
    let stopped = [compacting(), interrupt(), failed(), init(), success()];
    assert_eq!(books(stopped), "interrupted user_stop | ");
}

#[test]
fn the_empty_turn_after_a_resume_is_none() {
    let orphan = || system("task_notification", json!({"status": "stopped"}));
    let empty = [orphan(), init(), result(json!({"num_turns": 0}))];
    assert_eq!(books(empty.into_iter().chain(in_turn([success()]))), "completed agent | delivered");
    assert_eq!(books([orphan(), init(), agent(json!({"type": "assistant"}))]), "running | ");
}

#[test]
fn only_one_empty_turn_is_expected() {
    let orphan = system("task_notification", json!({"status": "stopped"}));
    let lines = [orphan, init(), result(json!({"num_turns": 0})), bare_message("go"), init()];
    assert_eq!(books(lines), "running | delivered");
}

#[test]
fn a_failed_resume_refuses_the_message() {
    let view = play([message("a"), result(json!({"is_error": true, "errors": ["Not found"]}))]);
    assert_eq!((view.turns.len(), view.sends[0].detail.as_deref()), (0, Some("Not found")));
}

#[test]
fn a_message_that_starts_in_a_turn_joins_it() {
    let lines = [message("b"), lifecycle("b", "queued"), lifecycle("b", "started"), success()];
    assert_eq!(books(in_turn(lines)), "completed agent | delivered, delivered");
}

#[test]
fn waiting_messages_share_the_next_turn() {
    let next = [lifecycle("b", "started"), lifecycle("c", "started"), init()];
    let lines = [message("b"), message("c"), result(json!({"queued_turn_count": 0}))];
    let expected = "completed agent, running | delivered, delivered, delivered";
    assert_eq!(books(in_turn(lines.into_iter().chain(next))), expected);
}

#[test]
fn an_old_version_takes_one_message_a_turn() {
    let lines =
        [bare_message("a"), init(), bare_message("b"), bare_message("c"), success(), init()];
    assert_eq!(books(lines), "completed agent, running | delivered, delivered, handed_over");
}

#[test]
fn a_late_echo_of_the_opening_message_is_no_join() {
    let lines = vec![bare_message("go"), init(), bare_message("go"), echo("go")];
    assert_eq!(books(lines.clone()), "running | delivered, handed_over");
    assert_eq!(books([lines, vec![echo("go")]].concat()), "running | delivered, delivered");
}

#[test]
fn a_prompt_is_a_wait_until_it_is_answered_or_withdrawn() {
    let answer = json!({"type": "control_response", "response": {"request_id": "p"}});
    let withdrawal = agent(json!({"type": "control_cancel_request", "request_id": "p"}));
    assert_eq!(waits([asks("Bash")]), [WaitKind::Approval]);
    let mut question = asks("AskUserQuestion");
    question["frame"]["request"]["input"] = json!({"questions": [{"question": "Which?"}]});
    assert_eq!(waits([question]), [WaitKind::Question]);
    assert_eq!(waits([asks("Bash"), host(answer.clone()), agent(answer)]), []);
    assert_eq!(waits([asks("Bash"), withdrawal]), []);
}

#[test]
fn each_list_of_tasks_replaces_the_last() {
    let both = || tasks(&[("s", "local_bash"), ("a", "local_agent")]);
    assert_eq!(waits([both(), success()]), [WaitKind::Shell, WaitKind::Subagent]);
    assert_eq!(waits([both(), tasks(&[("s", "local_bash")])]), [WaitKind::Shell]);
}

#[test]
fn a_timer_ends_when_it_fires_or_with_its_process() {
    let set = || agent(json!({"type": "user", "tool_use_result": {"scheduledFor": 900_000}}));
    let fired = agent(json!({"type": "command_lifecycle", "wakeup_source": "timer"}));
    assert_eq!(waits([set(), success()]), [WaitKind::ScheduledWake]);
    assert_eq!(waits([set(), success(), fired]), []);
    assert_eq!(waits([set(), success(), exit(0)]), []);
}

#[test]
fn a_cron_job_is_a_wait_until_it_has_fired_for_the_last_time_or_is_deleted() {
    let returns = |output| agent(json!({"type": "user", "tool_use_result": output}));
    let job = |recurs| returns(json!({"id": "j", "recurring": recurs, "nextFireAt": 900_000.5}));
    let fired = || agent(json!({"type": "command_lifecycle", "wakeup_source": "schedule_wakeup"}));
    assert_eq!(waits([job(false), success()]), [WaitKind::ScheduledWake]);
    assert_eq!(waits([job(false), success(), fired()]), []);
    assert_eq!(waits([job(true), success(), fired()]), [WaitKind::ScheduledWake]);
    assert_eq!(waits([job(true), returns(json!({"id": "j"}))]), []);
    assert_eq!(waits([job(true), returns(json!({"jobs": []}))]), []);
    assert_eq!(waits([job(true), success(), exit(0)]), []);
}
