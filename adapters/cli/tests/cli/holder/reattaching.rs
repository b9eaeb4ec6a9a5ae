//! An agent that is kept alive works on, and the next host takes it up.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::{KEEP_ALIVE, go, holders_files, host, host_at_work, result, status};
use crate::support::server::{Server, one_story, text_of};
use crate::support::{User, assert_has, column, wait_for};

#[test]
fn the_events_of_a_turn_come_whole_and_in_order_through_many_crashes() {
    let user = User::new();
    let mut events = host_at_work(&user, KEEP_ALIVE, "count 40; await go").crash();
    for round in 0..12 {
        let mut server = Server::start(&user, KEEP_ALIVE);
        server.request("subscribe_events", json!({}));
        thread::sleep(Duration::from_millis(round * 12));
        events.extend(server.crash());
    }
    assert_eq!(status(&user, "books")["label"], "Working");

    let mut server = host(&user, KEEP_ALIVE);
    assert_eq!(server.view("chat")["label"], "Working");
    go(&user);
    server.event(|event| event["kind"] == "turn_ended");
    events.extend(server.events());
    let numbers: String = (1..=40).map(|number| format!("{number}\n")).collect();
    assert_eq!(text_of(&one_story("chat", &events)), numbers);
    assert_has(&result(&mut server), json!({"outcome": "completed", "answer": numbers.trim()}));

    let history = server.call("history", json!({"session": "chat", "topics": ["turn", "agent"]}));
    let kinds = column(&Value::from(column(&history["entries"], "what")), "kind");
    assert_eq!(kinds, ["agent_started", "turn_started", "turn_ended"]);
}

#[test]
fn an_open_prompt_is_still_open_and_the_same_agent_takes_the_next_message() {
    let user = User::new();
    let server = host_at_work(&user, KEEP_ALIVE, "ask Bash");
    let prompt = server.event(|event| event["kind"] == "prompt")["prompt"]["id"].take();
    server.crash();

    let mut server = host(&user, KEEP_ALIVE);
    server.call(
        "answer",
        json!({"session": "chat", "prompt": prompt, "response": {"kind": "allow"}}),
    );
    assert_eq!(result(&mut server)["answer"], "The answer is allow.");
    server.call("send", json!({"session": "chat", "send": "next", "by": "person", "text": "Hi"}));
    server.call("result", json!({"session": "chat", "send": "next"}));
    assert_eq!(server.view("chat")["agent"]["number"], 1);
}

#[test]
fn a_response_that_was_stored_and_not_passed_on_reaches_the_agent() {
    let user = User::new();
    let server = host_at_work(&user, KEEP_ALIVE, "pick Red Blue");
    let prompt = server.event(|event| event["kind"] == "prompt")["prompt"]["id"].take();
    server.crash();
    let mut books = user.start(&["serve", "--data=books"]);
    let response = json!({
        "session": "chat", "prompt": prompt, "answer": "answers", "words": ["Red, Blue"], "choices": [["Red", "Blue"]],
    });
    books.write(format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": 1, "method": "respond", "params": response})
    ));
    books.finish().says(r#""answer":"ok""#);

    let answer = result(&mut host(&user, KEEP_ALIVE))["answer"].take();
    assert!(answer.as_str().unwrap().contains("Red, Blue"), "{answer}");
}

#[test]
fn a_tool_call_that_was_made_meanwhile_is_answered_once() {
    let user = User::new();
    let mut server = Server::start(&user, KEEP_ALIVE);
    let script = "await go; report progress Half; await more; report done Whole";
    let task = json!({"session": "job", "text": script, "agent": {"kind": "scripted"}});
    server.request("run_task", task.clone());
    server.view_when("job", |view| view["label"] == "Working");
    server.crash();
    go(&user);

    let mut server = Server::start(&user, KEEP_ALIVE);
    server.view_when("job:script", |view| view["digest"][0].is_object());
    server.crash();
    std::fs::write(user.path("more"), "").unwrap();
    let mut server = Server::start(&user, KEEP_ALIVE);
    let digest =
        server.view_when("job:script", |view| view["digest"][1].is_object())["digest"].take();
    assert_eq!(column(&digest, "text"), ["Half", "Whole"]);
    assert_eq!(server.call("run_task", task)["outcome"], "done");
}

#[test]
fn status_shows_a_turn_that_has_ended_and_leaves_its_events_to_the_next_host() {
    let user = User::new();
    let mut events = host_at_work(&user, KEEP_ALIVE, "await go; Done.").crash();
    go(&user);
    wait_for("the turn's end", || {
        (status(&user, "books")["turns"][0]["outcome"] == "completed").then_some(())
    });
    assert_eq!(status(&user, "books")["agent"]["state"], "live");

    let mut server = host(&user, KEEP_ALIVE);
    server.event(|event| event["kind"] == "turn_ended");
    events.extend(server.events());
    assert_eq!(text_of(&one_story("chat", &events)), "Done.\n");
    assert_eq!(result(&mut server)["answer"], "Done.");
}

#[test]
fn if_no_host_comes_in_time_the_turn_fails_although_status_has_looked() {
    let user = User::new();
    host_at_work(&user, &["--keep-alive=1s"], "think").crash();
    let turn = wait_for("the end", || {
        Some(status(&user, "books")["turns"][0].take()).filter(|turn| turn["outcome"] != "running")
    });
    let detail = "no host came back in time, so the agent was ended";
    assert_has(&turn, json!({"outcome": "failed", "cause": "crash", "detail": detail}));
    user.wait_until_no_process_is_left();
}

#[test]
fn a_host_can_detach_and_a_quit_still_ends_everything() {
    let user = User::new();
    let mut server = host_at_work(&user, KEEP_ALIVE, "think");
    server.call("detach", json!({}));
    server.running.finish().exits(0);
    // The end of the input may be the client's crash.
    host(&user, KEEP_ALIVE).running.finish().exits(0);

    let mut server = host(&user, KEEP_ALIVE);
    assert_eq!(server.view("chat")["label"], "Working");
    server.call("quit", json!({}));
    server.crash();
    user.wait_until_no_process_is_left();
    assert_has(&status(&user, "books")["turns"][0], json!({"outcome": "failed", "cause": "quit"}));
    assert_eq!(holders_files(&user).len(), 0);
}

#[test]
fn a_spool_whose_agents_end_is_stored_is_removed() {
    let user = User::new();
    user.run("chat", &["--data=books", "Hi"]).finish().exits(0);
    std::fs::create_dir_all(user.path("books/holders")).unwrap();
    std::fs::write(user.path("books/holders/left.spool"), "").unwrap();
    assert_has(&status(&user, "books")["turns"][0], json!({"outcome": "completed"}));
    assert_eq!(holders_files(&user).len(), 0);
}

#[test]
fn detaching_is_refused_if_it_would_end_the_work() {
    let user = User::new();
    let mut server = host_at_work(&user, &[], "think");
    assert_eq!(server.try_call("detach", json!({}))["error"]["data"]["reason"], "invalid");
    assert_eq!(server.view("chat")["label"], "Working");
}

#[test]
fn an_acknowledged_stop_ends_the_work_although_no_host_returns() {
    let stop = json!({"session": "chat", "by": "person"});
    let in_unit = json!({"commands": [{"method": "stop", "params": stop}]});
    let close = json!({"session": "chat"});
    for (method, params) in [("stop", &stop), ("atomic", &in_unit), ("close", &close)] {
        let user = User::new();
        let mut server = host_at_work(&user, KEEP_ALIVE, "spawn; drone");
        server.call(method, params.clone());
        server.crash();
        user.wait_until_no_process_is_left();
        assert_has(
            &status(&user, "books")["turns"][0],
            json!({"outcome": "interrupted", "by": "person"}),
        );
    }
}

#[test]
fn so_does_a_stop_by_a_host_that_runs_no_agents() {
    let user = User::new();
    host_at_work(&user, KEEP_ALIVE, "think").crash();
    let mut books = user.start(&["serve", "--data=books"]);
    books.write(
        r#"{"jsonrpc":"2.0","id":1,"method":"stop","params":{"session":"chat","by":"person"}}"#
            .to_owned()
            + "\n",
    );
    books.finish().says("recorded");
    user.wait_until_no_process_is_left();
    assert_eq!(status(&user, "books")["turns"][0]["outcome"], "interrupted");
}

#[test]
fn the_command_stops_an_agent_that_has_no_host() {
    let user = User::new();
    host_at_work(&user, KEEP_ALIVE, "spawn; drone").crash();
    user.call(&["stop", "chat", "--data=books"]).exits(0).says("The Stop is recorded.");
    user.assert_no_process_is_left();
    user.call(&["status", "--data=books"]).says("Interrupted after");
}

#[test]
fn a_stop_that_is_over_does_not_end_later_work() {
    let user = User::new();
    let mut server = host_at_work(&user, KEEP_ALIVE, "think");
    server.call("stop", json!({"session": "chat", "by": "orchestrator"}));
    result(&mut server);
    server.call(
        "send",
        json!({"session": "chat", "send": "next", "by": "person", "text": "await go"}),
    );
    server.view_when("chat", |view| view["label"] == "Working");
    server.crash();
    assert_has(&status(&user, "books"), json!({"label": "Working"}));
}

#[test]
fn an_agent_that_was_started_otherwise_finishes_its_turn_and_gets_no_other() {
    let user = User::new();
    let run = user.run("chat", &["--keep-alive=10m", "await go; Old words.", "--", "--mode=wide"]);
    user.at_work("chat");
    run.crash();
    let run = user.run("chat", &["argument mode", "--", "--mode=narrow"]);
    user.view_when("chat", |view| view["agent_config"]["arguments"][1] == "--mode=narrow");
    go(&user);
    run.finish().exits(0).says("Old words.\nnarrow\n");
    user.assert_no_process_is_left();
}

#[test]
fn a_new_secret_replaces_the_agent_and_the_same_one_does_not() {
    let user = User::new();
    for (round, (key, agent)) in [("one", 1), ("one", 1), ("two", 2)].into_iter().enumerate() {
        let mut server = Server::start(&user, KEEP_ALIVE);
        let described = json!({"kind": "scripted", "environment": {"KEY": key}});
        server.call("session", json!({"session": "chat", "agent": described}));
        let send = round.to_string();
        server.call(
            "send",
            json!({"session": "chat", "send": send, "by": "person", "text": "variable KEY"}),
        );
        assert_eq!(server.call("result", json!({"session": "chat", "send": send}))["answer"], key);
        assert_eq!(server.view("chat")["agent"]["number"], agent);
    }
}

#[test]
fn an_earlier_response_does_not_answer_a_prompt_with_the_same_id() {
    let user = User::new();
    let mut server = host_at_work(&user, KEEP_ALIVE, "ask Read; ask Bash");
    let prompt = server.event(|event| event["kind"] == "prompt")["prompt"]["id"].take();
    server.call(
        "answer",
        json!({"session": "chat", "prompt": prompt, "response": {"kind": "allow"}}),
    );
    server.event(|event| event["prompt"]["tool"] == "Bash" && event["prompt"]["id"] == prompt);
    server.crash();
    assert_eq!(status(&user, "books")["prompts"][0]["tool"], "Bash");
}

#[test]
fn a_run_of_another_session_leaves_it_running() {
    let user = User::new();
    host_at_work(&user, KEEP_ALIVE, "think").crash();
    user.run("other", &["--data=books", "Hi"]).finish().exits(0);
    assert_eq!(status(&user, "books")["label"], "Working");
}

#[test]
fn a_host_that_keeps_nothing_alive_takes_that_back() {
    let user = User::new();
    host_at_work(&user, KEEP_ALIVE, "think").crash();
    host(&user, &[]).crash();
    user.wait_until_no_process_is_left();
}

#[test]
fn events_that_a_dead_client_left_in_the_pipe_come_again() {
    let user = User::new();
    let server = host_at_work(&user, KEEP_ALIVE, "Unread.; think");
    server.event(|event| event["kind"] == "text");
    server.running.finish().exits(0);
    assert_eq!(host(&user, KEEP_ALIVE).event(|event| event["kind"] == "text")["text"], "Unread.");
}
