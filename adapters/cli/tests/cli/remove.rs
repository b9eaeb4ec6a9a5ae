//! `rm` and `prune`.

use std::fs;

use serde_json::json;

use crate::support::{User, column};

#[test]
fn rm_deletes_a_sessions_own_store_and_refuses_live_work() {
    let user = User::new();
    user.run("over", &["--worker", "report done Yes"]).finish().exits(0);
    user.detach("live", &["--keep-alive=10m", "think"]);
    user.at_work("live");
    user.call(&["rm", "live", "over"]).exits(1).says("Removed over.").warns("lastword stop live");
    user.kill_host("live");
    user.call(&["rm", "live"]).exits(1).warns("has work that is not over");
    user.call(&["stop", "live", "--wait"]).exits(0);
    user.call(&["rm", "live"]).exits(0);
    assert_eq!(fs::read_dir(user.path("state/lastword")).unwrap().count(), 0);
    user.call(&["rm", "live"]).exits(1).warns("there is no session");
}

#[test]
fn in_a_shared_store_a_session_goes_with_its_workers_and_the_others_stay() {
    let user = User::new();
    let order = r#"call start_worker {"name": "a", "task": "report done Yes"}"#;
    for (name, arguments) in [
        ("lead", &["--team", order][..]),
        ("job", &["--worker", "report done Yes"]),
        ("kept", &["Hi"]),
    ] {
        user.run(name, &[&["--data=store"], arguments].concat()).finish().exits(0);
    }
    user.call(&["rm", "lead", "job", "--data=store"]).exits(0);
    let left = user.call(&["status", "--data=store", "--json"]).exits(0).json();
    assert_eq!(column(&left["sessions"], "session"), ["kept"]);
}

#[test]
fn prune_takes_only_what_is_old_and_over() {
    let user = User::new();
    user.run("over", &["Hi"]).finish().exits(0);
    user.detach("live", &["think"]);
    user.at_work("live");
    user.call(&["prune", "--older=7d"]).exits(0).says("No session is that old.");
    user.call(&["prune", "--older=0", "--dry-run"]).exits(0).says("Would remove over.");
    assert_ne!(user.view("over"), json!(null));
    assert_eq!(user.call(&["prune", "--older=0"]).exits(0).out, "Removed over.\n");
    assert_eq!((user.view("over"), &user.view("live")["label"]), (json!(null), &json!("Working")));
}
