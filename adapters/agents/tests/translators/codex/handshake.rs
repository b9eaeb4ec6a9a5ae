//! From a new process to an open thread, with the user's settings as they are.

use super::*;

/// The parameters with which the thread is opened.
fn opened_with(launch: Launch, settings: Value) -> Value {
    written(shake_hands(&mut Codex::new(launch), &greeting(settings))).remove(0)["params"].take()
}

#[test]
fn a_thread_gets_the_tools_in_plain_sight_and_approves_only_them() {
    let server = json!({
        "command": "/bin/tools", "args": ["serve"], "required": true,
        "default_tools_approval_mode": "approve", "omit_tools_from": ["deferred", "code_mode"],
    });
    for launch in [launch(), resuming()] {
        let params = opened_with(with_tools(launch), json!({}));
        assert_eq!(params["config"], json!({"mcp_servers.lastword": server}));
    }
}

#[test]
fn a_folder_is_named_only_if_that_cannot_make_it_trusted() {
    assert_eq!(opened_with(launch(), json!({})).get("cwd"), None);
    let decided = json!({"config": {"projects": {"/": {"trust_level": "untrusted"}}}});
    assert_eq!(opened_with(launch(), decided)["cwd"], "/");
}

#[test]
fn a_thread_that_opens_elsewhere_is_moved_by_its_first_message() {
    let mut codex = Codex::new(launch());
    shake_hands(&mut codex, &opening(ok((), json!({"thread": {"id": "main"}, "cwd": "/other"}))));
    assert_eq!(written(codex.deliver("a".into(), "Go."))[0]["params"]["cwd"], "/");
    assert_eq!(written(working().deliver("a".into(), "Go."))[0]["params"].get("cwd"), None);
}

#[test]
fn a_resumed_thread_obeys_this_runs_settings() {
    let flags = json!({"sandbox_mode": "read-only", "notify": []});
    let settings = json!({
        "config": {"model_provider": "mine"},
        "layers": [{"name": {"type": "sessionFlags"}, "config": flags}],
    });
    let params = opened_with(resuming(), settings);
    assert_eq!([&params["threadId"], &params["modelProvider"]], ["old", "mine"]);
    assert_eq!(params["config"], json!({"sandbox_mode": "read-only"}));
}

#[test]
fn no_message_is_taken_until_a_thread_is_open() {
    let takes_after = |replies: &[Value]| {
        let mut codex = Codex::new(launch());
        shake_hands(&mut codex, replies);
        codex.takes_message()
    };
    assert!(!takes_after(&[]) && !takes_after(&opening(error((), -32603, "No."))));
    assert!(takes_after(&opening(ok((), json!({"thread": {"id": "main"}})))));
}

#[test]
fn a_missing_login_is_found_before_any_message() {
    let nobody = ok((), json!({"account": null, "requiresOpenaiAuth": true}));
    let steps = shake_hands(&mut Codex::new(launch()), &[ok((), json!({})), nobody]);
    assert!(complaint(steps).contains("codex login"));
}

#[test]
fn only_a_missing_thread_is_a_lost_conversation() {
    let resume = |reply| shake_hands(&mut Codex::new(resuming()), &opening(reply));
    assert_eq!(resume(error((), -32600, "no rollout found for old")), [Step::ConversationLost]);
    for words in ["a server is down", "the profile was not found"] {
        assert!(complaint(resume(error((), -32600, words))).contains(words));
    }
}
