use std::fs;
use std::io::{BufRead, BufReader, Write};

use lastword::Host;
use lastword_process::local_socket;
use serde_json::json;

use crate::serve::{parse, request};
use crate::support::{User, assert_has, column, wait_for};

#[test]
fn it_stops_a_run_in_another_terminal() {
    let user = User::new();
    let run = user.run("chat", &["think"]);
    user.at_work("chat");
    user.call(&["stop", "chat"]).exits(0).says("The Stop is recorded.");
    run.finish().exits(130).says("Interrupted after");
    user.call(&["stop", "chat"]).exits(0).says("Nothing is running.");
}

#[test]
fn a_stop_and_a_close_survive_a_crash() {
    for (stop, cause) in
        [(&["stop", "chat"][..], "user_stop"), (&["stop", "chat", "--close"], "user_close")]
    {
        let user = User::new();
        let run = user.run("chat", &["spawn; drone"]);
        run.says("Still at it.");
        user.call(stop).exits(0).says("is recorded");
        run.crash();
        let expected = json!({"outcome": "interrupted", "cause": cause, "error_row": false});
        assert_has(&user.view("chat")["turns"][0], expected);
        user.assert_no_process_is_left();
    }
}

#[test]
fn only_this_user_can_reach_the_socket_and_it_takes_only_a_persons_commands() {
    let user = User::new();
    let run = user.run("chat", &["--data=store", "Ready; think"]);
    run.says("Ready");
    let socket = user.path("store/control/socket");
    [socket.parent().unwrap(), &socket].into_iter().for_each(crate::support::assert_is_private);

    let send = request("send", json!({"session": "chat", "send": "m", "by": "orchestrator"}));
    let stranger = request("close", json!({"session": "other"}));
    for (line, reason) in [
        (send.to_string(), "invalid"),
        (stranger.to_string(), "unknown_session"),
        ("not JSON".into(), "parse_error"),
    ] {
        let mut client = local_socket::connect(&socket).unwrap();
        writeln!(client, "{line}").unwrap();
        let reply = BufReader::new(client).lines().next().unwrap().unwrap();
        assert_eq!(parse(&reply)[0]["error"]["data"]["reason"], reason);
    }
    let _silent = local_socket::connect(&socket).unwrap();
    user.call(&["stop", "chat", "--data=store"]).exits(0);
    run.finish().exits(130);
    assert!(!socket.exists());
}

#[test]
fn the_stores_path_may_be_longer_than_a_sockets() {
    let (user, data) = (User::new(), format!("--data={}", "deep/".repeat(50)));
    let run = user.run("chat", &[&data, "Ready; think"]);
    run.says("Ready");
    user.call(&["stop", "chat", &data]).exits(0).says("recorded");
    run.finish().exits(130);
}

#[test]
fn it_ends_the_agent_of_a_dead_host() {
    let user = User::new();
    let run = user.run("chat", &["spawn; drone"]);
    run.says("Still at it.");
    run.crash();
    user.call(&["stop", "chat"]).exits(0).says("recorded");
    user.assert_no_process_is_left();
    assert_eq!(column(&user.view("chat")["turns"], "outcome"), ["interrupted"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_process_that_the_agent_left_cannot_make_a_persons_stop() {
    for has_crashed in [false, true] {
        let user = User::new();
        let program = env!("CARGO_BIN_EXE_lastword");
        // The subshell exits at once, so the process no longer descends from the run.
        let script = format!(
            "( (until [ -e go ]; do sleep 0.05; done; '{program}' stop chat >said 2>&1; touch asked) & )
             exec '{program}' scripted-agent"
        );
        let run = user.run_shell(&script, &["drone"]);
        user.at_work("chat");
        let mut run = Some(run);
        if let Some(run) = run.take_if(|_| has_crashed) {
            run.crash();
        }
        fs::write(user.path("go"), "").unwrap();
        wait_for("the stop", || user.path("asked").exists().then_some(()));

        let said = fs::read_to_string(user.path("said")).unwrap();
        assert!(said.contains("cannot make a person's Stop"), "{said}");
        assert_eq!(user.view("chat")["stops"], json!([]));
    }
}

#[test]
fn an_unknown_session_changes_nothing() {
    let user = User::new();
    user.call(&["stop", "chat"]).exits(1).warns("there is no session \"chat\"");
    assert!(!user.path("state/lastword").exists());

    let run = user.run("chat", &["--data=state/lastword/chat", "Ready; think"]);
    run.says("Ready");
    let ended = user.call(&["stop", "other", "--data=state/lastword/chat"]);
    ended.exits(1).warns("there is no session \"other\"");
    assert_has(&user.view("chat"), json!({"label": "Working", "stops": []}));
}

#[test]
fn another_kind_of_host_has_to_be_asked_itself() {
    let user = User::new();
    let host = Host::open(user.path("store")).unwrap();
    host.session("chat").unwrap();
    user.call(&["stop", "chat", "--data=store"]).exits(1).warns("stop the session there");
}
