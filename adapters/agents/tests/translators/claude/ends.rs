//! Interrupts, errors and exits.

use lastword_core::Action;

use super::*;

#[test]
fn a_stop_has_an_error_subtype_and_a_failing_exit_code() {
    let view = play(in_turn([interrupt(), receipt(), aborted(), exit(1)]));
    assert_eq!((&*view.turns[0].label, view.turns[0].error_row), ("Interrupted after 3s", false));
}

#[test]
fn a_receipt_proves_nothing() {
    let raced = in_turn([interrupt(), success(), receipt()]);
    assert_eq!(books(raced), "completed agent | delivered");
    assert_eq!(play(in_turn([success(), interrupt(), receipt()])).stops, []);
}

#[test]
fn an_interrupt_just_behind_its_message_is_asked_for_again() {
    let early = [message("a"), interrupt(), receipt()];
    assert_eq!(play(early.clone()).effects, []);
    let view = play(early.into_iter().chain([lifecycle("a", "started"), init()]));
    assert!(matches!(view.effects[0].action, Action::Interrupt { turn: Some(_), .. }));
}

#[test]
fn a_waiting_message_is_cancelled_or_runs_under_the_stop() {
    let stop = || in_turn([message("b"), lifecycle("b", "queued"), interrupt(), aborted()]);
    let cancelled = stop().chain([lifecycle("b", "cancelled")]);
    assert_eq!(books(cancelled), "interrupted user_stop | delivered, stopped");
    let survived = stop().chain([lifecycle("b", "started"), init(), exit(1)]);
    assert_eq!(
        books(survived),
        "interrupted user_stop, interrupted user_stop | delivered, delivered"
    );
}

fn emptied_queue() -> Value {
    let response = json!({"subtype": "success", "request_id": "i", "response": {"cancelled": []}});
    agent(json!({"type": "control_response", "response": response}))
}

#[test]
fn a_cancelled_queue_takes_the_messages_that_have_no_uuid() {
    let lines = [bare_message("b"), interrupt(), bare_message("c"), emptied_queue(), aborted()];
    let expected = "interrupted user_stop, running | delivered, stopped, delivered";
    assert_eq!(books(in_turn(lines).chain([init()])), expected);
}

#[test]
fn a_message_without_a_uuid_may_have_left_the_queue_before_it_was_cancelled() {
    let stopped = || [bare_message("a"), interrupt(), emptied_queue()].into_iter();
    assert_eq!(books(stopped().chain([init(), aborted()])), "interrupted user_stop | delivered");
    assert_eq!(books(stopped().chain([bare_message("b"), init()])), "running | stopped, delivered");
}

#[test]
fn a_message_written_during_a_stop_is_not_left_pending() {
    let late = || in_turn([interrupt(), message("b")]);
    assert_eq!(books(late().chain([exit(1)])), "interrupted user_stop | delivered, in_doubt");
    let runs = [interrupt(), aborted(), lifecycle("b", "started"), init(), aborted()];
    let expected = "interrupted user_stop, interrupted user_stop | delivered, delivered";
    assert_eq!(books(late().chain(runs)), expected);
}

#[test]
fn the_frames_after_an_exit_are_a_new_process() {
    let lines = in_turn([exit(1)]).chain(in_turn([success()]));
    assert_eq!(books(lines), "failed crash, completed agent | delivered, delivered");
}

#[test]
fn a_turn_that_a_shell_opens_after_a_stop_is_that_stops_unless_it_completes() {
    let late =
        || in_turn([tasks(&[("s", "local_bash")]), interrupt(), aborted(), tasks(&[]), init()]);
    let expected = "interrupted user_stop, interrupted user_stop | delivered";
    assert_eq!(books(late().chain([exit(1)])), expected);
    let expected = "interrupted user_stop, completed agent | delivered";
    assert_eq!(books(late().chain([success()])), expected);
}

#[test]
fn the_agents_own_marks_of_an_interrupt_prove_no_stop() {
    let marker =
        agent(json!({"type": "user", "message": {"content": "[Request interrupted by user]"}}));
    assert_eq!(books(in_turn([marker, aborted(), exit(0)])), "interrupted agent | delivered");
    let pushed_aside = result(json!({"terminal_reason": "aborted_streaming"}));
    assert_eq!(books(in_turn([pushed_aside])), "interrupted agent | delivered");
}

#[test]
fn a_denial_that_interrupts_is_a_stop() {
    let response = json!({"request_id": "p", "response": {"behavior": "deny", "interrupt": true}});
    let denial = host(json!({"type": "control_response", "response": response}));
    assert_eq!(
        books(in_turn([asks("Bash"), denial, aborted()])),
        "interrupted user_stop | delivered"
    );
}

#[test]
fn an_api_failure_calls_itself_a_success() {
    let failure = result(json!({"is_error": true, "result": "API Error: Rate limit reached"}));
    let lines = [failure, lifecycle("a", "cancelled")];
    assert_eq!(books(in_turn(lines.clone())), "failed agent | delivered");
    assert_eq!(
        play(in_turn(lines)).turns[0].detail.as_deref(),
        Some("API Error: Rate limit reached")
    );
}

#[test]
fn running_out_of_turns_is_no_failure() {
    let end = result(json!({"subtype": "error_max_turns", "is_error": true}));
    assert_eq!(books(in_turn([end])), "completed agent | delivered");
}

#[test]
fn a_usage_limit_resets_in_seconds() {
    let info = json!({"status": "rejected", "resetsAt": 5000});
    let event = agent(json!({"type": "rate_limit_event", "rate_limit_info": info}));
    let end = result(json!({"is_error": true, "api_error": "usage_limit_reached"}));
    assert_eq!(play(in_turn([event, end])).resets_at, Some(5_000_000.into()));
}

#[test]
fn an_old_version_gives_a_limit_only_in_words() {
    let end = result(json!({"is_error": true, "result": "Session limit reached"}));
    assert_eq!(books([init(), end]), "limited agent | ");
}

#[test]
fn an_old_versions_stop_looks_like_an_empty_reply() {
    let end = || result(json!({"subtype": "error_during_execution", "is_error": false}));
    assert_eq!(books([init(), interrupt(), end()]), "interrupted user_stop | ");
    assert_eq!(books([init(), end()]), "failed agent | ");
}

#[test]
fn an_exit_without_a_result_is_judged_by_the_stop_and_not_by_its_code() {
    assert_eq!(books(in_turn([exit(0)])), "failed crash | delivered");
    assert_eq!(books(in_turn([interrupt(), exit(1)])), "interrupted user_stop | delivered");
}
