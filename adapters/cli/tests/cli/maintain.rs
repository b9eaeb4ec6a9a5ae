use std::fs;

use serde_json::json;

use crate::serve::{SERVE, exchange, lines, open, request, view};
use crate::support::User;

const SEGMENT: &str = "store/0000000001.log";

fn holds(user: &User, text: &str) -> bool {
    let mut files =
        fs::read_dir(user.path("store")).unwrap().map(|it| fs::read(it.unwrap().path()));
    files.any(|bytes| String::from_utf8_lossy(&bytes.unwrap()).contains(text))
}

#[test]
fn damage_is_refused_by_every_command_and_salvage_saves_the_rest() {
    let user = User::new();
    exchange(&user, lines([open("first"), open("second")]));
    user.call(&["verify", "--data=store"])
        .exits(0)
        .says("sound: 2 sessions, 3 records, 1 segment.");
    let mut bytes = fs::read(user.path(SEGMENT)).unwrap();
    bytes[90] ^= 1;
    fs::write(user.path(SEGMENT), &bytes).unwrap();

    for command in
        [&["serve"][..], &["status"], &["verify"], &["compact"], &["backup", "--to=copy"]]
    {
        let ended = user.call(&[command, &["--data=store"]].concat()).exits(1);
        ended.warns("0000000001.log\" is damaged at offset 56").warns("lastword salvage");
    }
    let salvaged = user.call(&["salvage", "--data=store", "--to=saved"]).exits(0);
    salvaged.says("Saved 1 session").says("Lost: records 1 to 1, from offset 56").says("may lack");
    user.call(&["status", "--data=saved"]).exits(0).says("second");
    assert_eq!(fs::read(user.path(SEGMENT)).unwrap(), bytes);
}

#[test]
fn a_live_store_can_be_verified_and_copied_but_not_compacted() {
    let user = User::new();
    let mut serve = user.start(SERVE);
    serve.write(lines([open("chat")]));
    serve.says("ok");
    user.call(&["verify", "--data=store"]).exits(0);
    user.call(&["backup", "--data=store", "--to=copy"]).exits(0);
    user.call(&["status", "--data=copy"]).exits(0).says("chat");
    user.call(&["backup", "--data=store", "--to=copy"]).exits(1).warns("not empty");
    user.call(&["compact", "--data=store"]).exits(1).warns("locked");
}

#[test]
fn a_folder_without_a_store_is_left_as_it_is() {
    let user = User::new();
    for command in
        [&["verify"][..], &["compact"], &["backup", "--to=new"], &["salvage", "--to=new"]]
    {
        user.call(&[command, &["--data=typo"]].concat()).exits(1).warns("holds no lastword store");
    }
    assert!(!user.path("typo").exists() && !user.path("new").exists());
}

#[test]
fn after_forget_and_compact_a_workers_texts_are_gone_from_the_disk() {
    let user = User::new();
    let of_worker = |method| request(method, json!({"session": "w"}));
    let story = [
        open("o"),
        request("send", json!({"session": "o", "send": "m", "by": "person", "text": "public"})),
        request("open", json!({"session": "w", "parent": "o"})),
        request("send", json!({"session": "w", "send": "m", "by": "host", "text": "private task"})),
        request("report", json!({"session": "w", "state": "done", "text": "private report"})),
        of_worker("close"),
        of_worker("forget"),
    ];
    exchange(&user, lines(story));
    assert!(holds(&user, "private task") && holds(&user, "private report"));
    let before = exchange(&user, lines([view("o")]));

    user.call(&["compact", "--data=store"]).exits(0).says("dropped 0 segments");
    assert!(!holds(&user, "private") && holds(&user, "public"));
    assert_eq!(exchange(&user, lines([view("o")])), before);
    user.call(&["verify", "--data=store"]).exits(0).says("found 2 equal to replay");
}

#[test]
fn a_large_store_shows_progress_and_can_be_cut_to_a_size() {
    let user = User::new();
    let note =
        |n| request("annotate", json!({"session": "c", "data": format!("<{n}>{:60000}", "")}));
    exchange(&user, lines([open("c")].into_iter().chain((0..200).map(note))));
    user.call(&["verify", "--data=store"]).exits(0).warns("verifying: 100%");
    user.call(&["salvage", "--data=store", "--to=saved"]).exits(0).warns("salvaging: 100%");
    assert!(holds(&user, "<0>"));

    user.call(&["compact", "--data=store", "--keep-bytes=1MB"]).exits(0);
    assert!(!holds(&user, "<0>") && holds(&user, "<199>"));
    user.call(&["verify", "--data=store"]).exits(0).says("1 session,");
}

#[test]
fn compact_says_that_a_tail_which_it_cuts_may_hold_forgotten_text() {
    let user = User::new();
    exchange(&user, lines([open("c")]));
    let mut bytes = fs::read(user.path(SEGMENT)).unwrap();
    bytes[1000] = 1;
    fs::write(user.path(SEGMENT), &bytes).unwrap();
    user.call(&["compact", "--data=store"]).exits(0).warns(".torn").warns("forgotten text");
}
