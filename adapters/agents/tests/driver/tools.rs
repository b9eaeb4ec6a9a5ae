//! A worker's tool, and an orchestrator's.

use lastword_agents::driver::{Activity, Context, EndCause, Input, Seat};
use lastword_core::command::{
    AgentStarted, Evidence, Open, Report, SendMessage, Stop, TurnEnd, TurnStart, Wait,
};
use lastword_core::{By, End, Filing, Found, ReportState, SendState, WaitKind};
use serde_json::{Value, json};

use crate::rig::{Rig, disk_full};

fn seat(may_lead: bool) -> Option<Seat> {
    Some(Seat { agents: vec!["first".into(), "second".into()], max_workers: 9, may_lead })
}

fn worker() -> Rig {
    Rig::opening([Open::new("o"), Open::new("c").parent("o")])
}

fn leader() -> Rig {
    let mut rig = Rig::new();
    rig.books.seat = seat(true);
    rig.working()
}

fn request(rig: &mut Rig, method: &str, params: Value) -> Value {
    let line = json!({"id": 1, "method": method, "params": params}).to_string();
    rig.give(Input::ToolMessage { connection: 0, line });
    rig.tool_replies.pop().unwrap()["result"].take()
}

/// The words for the model. Those of an error begin with "!".
fn call(rig: &mut Rig, tool: &str, arguments: Value) -> String {
    let result = request(rig, "tools/call", json!({"name": tool, "arguments": arguments}));
    let mark = if result["isError"] == true { "!" } else { "" };
    format!("{mark}{}", result["content"][0]["text"].as_str().unwrap())
}

fn call_on(rig: &mut Rig, tool: &str, worker: &str) -> String {
    call(rig, tool, json!({"worker": worker, "text": "More."}))
}

/// Opens a worker whose agent is in the turn `t1`.
fn add_worker(rig: &mut Rig, id: &str) {
    rig.run(Open::new(id).parent(id.rsplit_once('/').unwrap().0));
    rig.run(AgentStarted::new(id, 1));
    rig.run(TurnStart::new(id, 1, "t1"));
}

fn finish(rig: &mut Rig, id: &str) {
    rig.run(Report::new(id, ReportState::Done, "All done."));
    rig.run(TurnEnd::new(id, 1, "t1", End::Completed));
}

/// A leader in a turn, with an unread report.
fn with_news() -> Rig {
    let mut rig = leader();
    add_worker(&mut rig, "c/a");
    finish(&mut rig, "c/a");
    rig
}

#[test]
fn the_tools_follow_from_the_sessions_place() {
    let names = |mut rig: Rig, seat| {
        rig.books.seat = seat;
        let listed = request(&mut rig.working(), "tools/list", json!({}));
        let tools = listed["tools"].as_array().unwrap();
        Vec::from_iter(tools.iter().map(|tool| tool["name"].as_str().unwrap())).join(" ")
    };
    let leading = "start_worker send_to_worker stop_worker dismiss_worker read_digest";
    assert_eq!(names(Rig::new(), None), "");
    assert_eq!(names(Rig::new(), seat(true)), leading);
    assert_eq!(names(worker(), seat(false)), "report");
    assert_eq!(names(worker(), seat(true)), format!("report {leading}"));
}

#[test]
fn a_report_does_not_overtake_facts_that_wait_for_room() {
    let report = json!({"state": "done", "text": "All done."});
    let mut rig = worker().working();
    request(&mut rig, "tools/list", json!({}));
    rig.failure = disk_full();
    rig.complete_turn();
    rig.failure = None;
    assert_eq!(call(&mut rig, "report", report.clone()), "!this was not stored: the disk is full");
    rig.start_turn();
    assert_eq!(call(&mut rig, "report", report), "Your orchestrator has your report.");
}

#[test]
fn a_worker_needs_a_new_plain_name_and_a_known_agent() {
    let mut rig = leader();
    let mut start = |name: &str, agent: Value| {
        call(&mut rig, "start_worker", json!({"name": name, "task": "Work.", "agent": agent}))
    };
    assert!(start("a-1_", Value::Null).starts_with("Started a-1_."));
    assert!(start(&"b".repeat(40), json!("second")).starts_with("Started"));
    assert!(start(&"b".repeat(41), Value::Null).starts_with("!a name has up to 40"));
    assert!(start("a/b", Value::Null).starts_with("!a name has up to 40"));
    assert_eq!(start(" ", Value::Null), "!give `name`, as text");
    assert!(start("a-1_", Value::Null).starts_with("!the name a-1_ is taken"));
    assert_eq!(start("d", json!("third")), "!`agent` must be one of: first, second");
    let agents = rig.books.workers("c").into_iter().map(|worker| worker.team_agent.unwrap());
    assert_eq!(Vec::from_iter(agents), ["first".into(), "second".into()]);
}

#[test]
fn a_refusal_is_worded_for_the_model() {
    let mut rig = Rig::new();
    rig.books.seat = seat(true).map(|seat| Seat { max_workers: 0, ..seat });
    let mut rig = rig.working();
    let arguments = json!({"name": "a", "task": "Work."});
    assert!(call(&mut rig, "start_worker", arguments).starts_with("!the team is at its cap"));
    add_worker(&mut rig, "c/a");
    rig.run(Stop::new("c", By::Person));
    let refusal = "!you have been stopped; give out no more work";
    assert_eq!(call_on(&mut rig, "send_to_worker", "a"), refusal);
}

#[test]
fn an_orchestrator_reaches_only_its_own_workers() {
    let mut rig = leader();
    add_worker(&mut rig, "c/a");
    add_worker(&mut rig, "c/a/b");
    assert_eq!(call_on(&mut rig, "send_to_worker", "a"), "Sent.");
    assert_eq!(call_on(&mut rig, "send_to_worker", "c/a"), "Sent.");
    assert!(call_on(&mut rig, "send_to_worker", "a/b").starts_with("!you have no worker"));
    rig.run(Stop::new("c/a", By::Person));
    assert!(call_on(&mut rig, "send_to_worker", "a").starts_with("A person stopped this worker."));
}

#[test]
fn a_stop_says_what_it_found() {
    let mut rig = with_news();
    assert_eq!(call_on(&mut rig, "stop_worker", "a"), "It was at rest.");
    add_worker(&mut rig, "c/b");
    assert!(call_on(&mut rig, "stop_worker", "b").starts_with("Stopped."));
    assert_eq!(call_on(&mut rig, "stop_worker", "b"), "It is being stopped already.");
}

#[test]
fn only_a_worker_at_rest_is_dismissed_and_its_queue_goes_with_it() {
    let mut rig = leader();
    add_worker(&mut rig, "c/a");
    assert!(call_on(&mut rig, "dismiss_worker", "a").starts_with("!it is still at work"));
    rig.run(Stop::new("c/a", By::Person));
    finish(&mut rig, "c/a");
    rig.run(SendMessage::new("c/a", "later", By::Orchestrator));
    assert_eq!(call_on(&mut rig, "dismiss_worker", "a"), "Dismissed.");
    let dismissed = rig.books.view("c/a").unwrap();
    assert_eq!(
        (dismissed.filing, dismissed.sends[0].state),
        (Filing::Archived, SendState::Withdrawn)
    );
    assert_eq!(call_on(&mut rig, "send_to_worker", "a"), "!that worker has been dismissed");
    assert!(call(&mut rig, "read_digest", json!({})).ends_with("You have no workers."));
}

#[test]
fn the_digest_lists_how_each_worker_stands() {
    let mut rig = with_news();
    for id in ["c/b", "c/b/below", "c/d", "c/e"] {
        add_worker(&mut rig, id);
    }
    rig.run(Wait::new("c/d", "ci", WaitKind::RunMonitor));
    rig.run(TurnEnd::new("c/d", 1, "t1", End::Completed));
    rig.run(Evidence::new("c/e", 1, Found::Unknown));
    let list = "Your workers:\n- a: at rest (Worked for 0s)\n- b: at work\n- d: waiting\n\
        - e: out of contact";
    let first = call(&mut rig, "read_digest", json!({}));
    assert!(first.contains("> All done.") && first.ends_with(list), "{first}");
    assert_eq!(call(&mut rig, "read_digest", json!({})), format!("There is no news.\n\n{list}"));
}

#[test]
fn what_the_digest_showed_is_read_only_if_the_turn_completes() {
    let exit: fn(&mut Rig) = |rig| rig.end(EndCause::Exited, "");
    for (end_turn, unread) in [(exit, 1), (Rig::cancel_turn, 1), (Rig::complete_turn, 0)] {
        let mut rig = with_news();
        call(&mut rig, "read_digest", json!({}));
        request(&mut rig, "ping", json!({}));
        end_turn(&mut rig);
        assert_eq!(rig.view().digest.len(), unread);
    }
}

#[test]
fn a_briefing_is_read_by_a_call_in_its_turn() {
    let mut rig = with_news();
    rig.complete_turn();
    assert!(rig.messages()[1].contains("> All done."));
    call_on(&mut rig, "stop_worker", "a");
    assert_eq!(rig.view().digest.len(), 1);
    rig.start_turn();
    assert!(call(&mut rig, "read_digest", json!({})).starts_with("There is no news."));
}

#[test]
fn an_orchestrator_outside_a_team_is_the_hosts_to_wake() {
    let mut rig = Rig::new();
    add_worker(&mut rig, "c/a");
    finish(&mut rig, "c/a");
    assert_eq!((rig.launches.len(), rig.told), (0, vec![Activity::Wake]));
}

fn say(rig: &mut Rig) {
    let content = json!([{"type": "text", "text": "Hi."}]);
    rig.hear(json!({"type": "assistant", "message": {"content": content}}));
}

fn notices(rig: &Rig) -> usize {
    rig.told.iter().filter(|activity| matches!(activity, Activity::Notice(_))).count()
}

#[test]
fn an_agent_that_works_without_having_listed_its_tools_gets_one_warning() {
    let mut rig = worker().working();
    say(&mut rig);
    assert_eq!(notices(&rig), 1);
    rig.complete_turn();
    assert_eq!(notices(&rig), 1);
}

#[test]
fn one_that_has_listed_them_or_has_none_gets_no_warning() {
    let mut listed = worker().working();
    request(&mut listed, "tools/list", json!({}));
    for mut rig in [listed, Rig::new().working()] {
        say(&mut rig);
        assert_eq!(notices(&rig), 0);
    }
}
