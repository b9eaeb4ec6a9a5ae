//! From a new process to an open conversation.

use super::*;

#[test]
fn another_version_and_a_missing_login_are_named() {
    let why = |launch, replies: &[Value]| complaint(shake_hands(&mut Acp::new(launch), replies));
    assert!(why(launch(), &[ok((), json!({"protocolVersion": 2}))]).contains("ACP version 2"));
    for launch in [launch(), resuming()] {
        assert!(
            why(launch, &[loads(), error((), -32000, "No key.")])
                .contains("not logged in (No key)")
        );
    }
}

#[test]
fn a_conversation_is_resumed_in_the_best_way_on_offer_with_the_tools() {
    let resumes = greeting(json!({"loadSession": true, "sessionCapabilities": {"resume": {}}}));
    for (greeting, method) in [(loads(), "session/load"), (resumes, "session/resume")] {
        let frame =
            written(shake_hands(&mut Acp::new(with_tools(resuming())), &[greeting])).remove(0);
        assert_eq!([&frame["method"], &frame["params"]["sessionId"]], [method, "old"]);
        let server =
            json!({"name": "lastword", "command": "/bin/tools", "args": ["serve"], "env": []});
        assert_eq!(frame["params"]["mcpServers"], json!([server]));
    }
}

#[test]
fn no_message_is_taken_until_the_handshake_is_over() {
    let takes_after = |replies: &[Value]| {
        let mut acp = Acp::new(launch());
        shake_hands(&mut acp, replies);
        acp.takes_message()
    };
    assert!(!takes_after(&[]) && !takes_after(&[loads()]));
    assert!(!takes_after(&[loads(), error((), -32603, "No.")]));
    assert!(takes_after(&[loads(), ok((), json!({"sessionId": "s"}))]));
    assert!(Acp::new(launch()).takes_message(), "a host may shake hands itself");
}

fn resume(replies: &[Value]) -> Vec<Step> {
    shake_hands(&mut Acp::new(resuming()), replies)
}

#[test]
fn a_conversation_is_lost_only_if_the_agent_says_that_it_is_missing() {
    let internal = |details| failure((), -32603, json!({"details": details}));
    for missing in [
        error((), -32002, "Resource not found"),
        error((), -32602, "Session old not found"),
        internal("no rollout found for thread id old"),
        internal("No previous sessions found for this project."),
        internal("Invalid session identifier \"old\"."),
    ] {
        assert_eq!(resume(&[loads(), missing]), [Step::ConversationLost]);
    }
    assert_eq!(resume(&[greeting(json!({}))]).last(), Some(&Step::ConversationLost));
    assert!(complaint(resume(&[loads(), internal("It is in use.")])).contains("(It is in use)"));
    let no_folder = failure((), -32002, json!({"uri": "file:///project"}));
    assert!(complaint(resume(&[loads(), no_folder])).contains("cannot resume"));
}

#[test]
fn opencodes_list_tells_whether_a_conversation_is_missing() {
    let after = |list| resume(&[named("OpenCode"), error((), -32603, "Service failure"), list]);
    assert_eq!(
        after(ok((), json!({"sessions": [{"sessionId": "new"}]}))),
        [Step::ConversationLost]
    );
    for list in [
        ok((), json!({"sessions": [{"sessionId": "old"}]})),
        ok((), json!({"sessions": [], "nextCursor": "more"})),
        error((), -32603, "No."),
    ] {
        assert!(complaint(after(list)).contains("Service failure"));
    }
}

/// The steps after the agent, which offers these methods, has asked for a login.
fn log_in(methods: Value, wanted: Option<&str>, then: &[Value]) -> Vec<Step> {
    let mut launch = launch();
    launch.auth_method = wanted.map(String::from);
    let greeting = ok((), json!({"protocolVersion": 1, "authMethods": methods}));
    shake_hands(&mut Acp::new(launch), &[&[greeting, error((), -32000, "No key.")], then].concat())
}

#[test]
fn a_lone_method_or_the_hosts_choice_is_tried_once() {
    let two = json!([{"id": "key"}, {"id": "saved"}]);
    for (methods, wanted) in [(json!([{"id": "saved"}]), None), (two, Some("saved"))] {
        let after = |then: &[Value]| log_in(methods.clone(), wanted, then);
        let request = written(after(&[])).remove(0);
        assert_eq!([&request["method"], &request["params"]["methodId"]], ["authenticate", "saved"]);
        let done = ok((), json!({}));
        assert_eq!(after(&[done.clone(), ok((), json!({"sessionId": "s"}))]), [Step::Ready]);
        assert!(complaint(after(&[done, error((), -32000, "Expired.")])).contains("Expired"));
        assert!(complaint(after(&[error((), -32603, "Locked.")])).contains("Locked"));
    }
}

#[test]
fn no_method_is_guessed_and_no_interactive_login_begins_unasked() {
    let two = json!([{"id": "key", "name": "A key"}, {"id": "saved", "name": "Saved"}]);
    for wanted in [None, Some("other")] {
        assert!(complaint(log_in(two.clone(), wanted, &[])).contains("key (A key), saved (Saved)"));
    }
    for lone in [
        json!({"id": "a", "type": "terminal"}),
        json!({"id": "a", "_meta": {"terminal-auth": {}}}),
        json!({"id": "a", "description": "Opens a browser"}),
    ] {
        assert!(complaint(log_in(json!([lone]), None, &[])).contains("not logged in"));
    }
}
