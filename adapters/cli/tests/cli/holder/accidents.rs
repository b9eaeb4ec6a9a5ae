//! What can go wrong around a holder.

use std::fs;
use std::io::Write;
use std::process::Command;

use lastword_process::local_socket::Listener;
use serde_json::json;

use super::{KEEP_ALIVE, go, holder_of, holders_files, host, host_at_work, result, status};
use crate::support::server::{Server, one_story, text_of};
use crate::support::{Signal, User, assert_has, signal, wait_for};

#[test]
fn a_killed_holder_leaves_no_agent_behind() {
    let user = User::new();
    let mut server = host_at_work(&user, KEEP_ALIVE, "spawn; drone");
    let holder = holder_of(&server.view("chat"));
    server.crash();
    signal(holder, Signal::KILL);
    wait_for("the agent's end", || user.agents_processes().is_empty().then_some(()));
    assert_has(&status(&user, "books")["turns"][0], json!({"outcome": "failed", "cause": "crash"}));
    assert_eq!(holders_files(&user).len(), 0);
}

#[test]
fn a_host_whose_holder_is_ended_says_so_and_goes_on() {
    // Windows cannot ask a holder to end.
    for how in [Signal::KILL].into_iter().chain(cfg!(unix).then_some(Signal::TERM)) {
        let user = User::new();
        let mut server = host_at_work(&user, KEEP_ALIVE, "spawn; drone");
        signal(holder_of(&server.view("chat")), how);
        let detail = "the agent's holder was ended, and so was the agent";
        assert_has(&result(&mut server), json!({"outcome": "failed", "detail": detail}));
        assert_eq!(user.agents_processes().len(), 0);
        server
            .call("send", json!({"session": "chat", "send": "next", "by": "person", "text": "Hi"}));
        assert_eq!(
            server.call("result", json!({"session": "chat", "send": "next"}))["answer"],
            "Hi"
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "nothing can ask a holder to end")]
fn a_holder_that_is_told_to_end_saves_what_it_has() {
    let user = User::new();
    let mut server = host_at_work(&user, KEEP_ALIVE, "await go; Done.");
    let holder = holder_of(&server.view("chat"));
    server.crash();
    go(&user);
    wait_for("the turn's end", || (status(&user, "books")["working"] == false).then_some(()));
    signal(holder, Signal::TERM);
    user.wait_until_no_process_is_left();
    assert_eq!(result(&mut host(&user, &[]))["answer"], "Done.");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_copy_of_the_store_neither_attaches_nor_stops() {
    let user = User::new();
    host_at_work(&user, KEEP_ALIVE, "await go; Done.").crash();
    // The copy even shares the holder's socket.
    let copy = "cp -a books copy && ln -f books/holders/* copy/holders/";
    assert!(
        Command::new("sh")
            .args(["-c", copy])
            .current_dir(user.path(""))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(status(&user, "copy")["label"], "Couldn't confirm");
    user.call(&["stop", "chat", "--data=copy"]).exits(0).warns("may still be running");

    go(&user);
    assert_eq!(result(&mut host(&user, KEEP_ALIVE))["outcome"], "completed");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only there does a holder follow its folder")]
fn a_store_that_is_moved_keeps_its_holder_and_one_that_is_deleted_does_not() {
    let user = User::new();
    host_at_work(&user, KEEP_ALIVE, "think").crash();
    fs::rename(user.path("books"), user.path("moved")).unwrap();
    assert_eq!(status(&user, "moved")["label"], "Working");
    fs::remove_dir_all(user.path("moved")).unwrap();
    user.wait_until_no_process_is_left();
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn the_agent_cannot_attach_to_its_holder() {
    let user = User::new();
    let program = env!("CARGO_BIN_EXE_lastword");
    let script = format!(
        "( (until [ -e go ]; do sleep 0.05; done; '{program}' status >said; touch asked) & )
         exec '{program}' scripted-agent"
    );
    let run = user.run_shell(&script, &["--keep-alive=10m", "think"]);
    user.at_work("chat");
    run.crash();
    go(&user);
    wait_for("its attempt", || user.path("asked").exists().then_some(()));
    assert!(fs::read_to_string(user.path("said")).unwrap().contains("Couldn't confirm"));
    assert_eq!(user.view("chat")["label"], "Working");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn nor_can_it_make_a_persons_stop_through_a_later_host() {
    let user = User::new();
    let program = env!("CARGO_BIN_EXE_lastword");
    let script = format!(
        "( (until [ -e go ]; do sleep 0.05; done; '{program}' stop chat 2>said; touch asked) & )
         exec '{program}' scripted-agent"
    );
    let run = user.run_shell(&script, &["--keep-alive=10m", "count 1200"]);
    user.at_work("chat");
    run.crash();
    let run = user.start(&["run", "--program=./agent", "--session=chat", "More"]);
    run.says("\n");
    go(&user);
    wait_for("its attempt", || user.path("asked").exists().then_some(()));
    assert!(fs::read_to_string(user.path("said")).unwrap().contains("cannot make a person's Stop"));
}

#[test]
fn a_holder_of_another_version_is_ended_with_its_agent() {
    let user = User::new();
    let mut server = host_at_work(&user, KEEP_ALIVE, "drone");
    let socket = holders_files(&user).remove(0);
    fs::remove_file(&socket).unwrap();
    let later_release = Listener::bind(&socket).unwrap();
    server.view("chat");
    server.crash();

    let settling = user.start(&["status", "--data=books"]);
    let mut caller = later_release.accept().unwrap().unwrap();
    caller.write_all(&2_u32.to_le_bytes()).unwrap();
    settling.finish().exits(0).says("Failed after");
    user.wait_until_no_process_is_left();
}

#[test]
#[ignore = "passes 36 MB through a debug build"]
fn a_full_spool_holds_the_agent_back_and_loses_nothing() {
    const LINES: usize = 36_000;
    let user = User::new();
    let script = format!("await go; flood {LINES}; Done.");
    let mut server = host_at_work(&user, KEEP_ALIVE, &script);
    let agent = server.view("chat")["agent"]["process"]["pid"].take();
    let mut events = server.crash();
    go(&user);
    let written = || {
        let counts = fs::read_to_string(format!("/proc/{agent}/io")).unwrap();
        counts.lines().find_map(|line| line.strip_prefix("wchar: ")?.parse::<usize>().ok()).unwrap()
    };
    wait_for("the spool to fill", || (written() > 28 << 20).then_some(()));
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(written() < 34 << 20, "the spool has no bound");

    let mut server = Server::start(&user, KEEP_ALIVE);
    server.call("subscribe_events", json!({}));
    // Each step has its own patience. Searching that much output again and again would starve the server.
    for mebibytes in 1..32 {
        wait_for("more events", || (server.running.bytes_said() > mebibytes << 20).then_some(()));
    }
    user.call(&["wait", "chat", "--data=books"]).exits(0);
    server.running.says("turn_ended");
    events.extend(server.events());
    let text = text_of(&one_story("chat", &events));
    assert_eq!((text.lines().count(), text.lines().last()), (LINES + 1, Some("Done.")));
}

#[test]
#[cfg_attr(windows, ignore = "needs the program `true`")]
fn a_program_that_is_no_holder_is_named() {
    use lastword::supervisor::{AgentKind, AgentSpec, Holder, Supervisor};

    let user = User::new();
    let host = lastword::Host::open(user.path("books")).unwrap();
    let supervisor =
        Supervisor::with_holder(&host, "lastword", Holder::program("true", &[])).unwrap();
    let chat = supervisor.session("chat", Some(AgentSpec::new(AgentKind::Scripted))).unwrap();
    let detail = chat.send("Hi").unwrap().result().unwrap().detail.unwrap();
    assert!(detail.ends_with(r#""true" exited, and is no holder"#), "{detail}");
    user.call(&["hold"]).exits(1).warns("only a lastword host can start a holder");
}

#[test]
#[ignore = "needs a small file system"]
fn a_full_disk_loses_no_verdict() {
    let user = User::new();
    let disk = tempfile::tempdir_in(std::env::var("LASTWORD_TEST_SMALL_DISK").unwrap()).unwrap();
    let mut server = host(&user, &[]);
    #[cfg(unix)]
    std::os::unix::fs::symlink(&disk, user.path("books/holders")).unwrap();
    server.call(
        "send",
        json!({"session": "chat", "send": "m", "by": "person", "text": "await go; Done."}),
    );
    let holder = holder_of(&server.view_when("chat", |view| view["label"] == "Working"));
    fs::write(disk.path().with_extension("filler"), vec![0; 8 << 20]).unwrap_err();
    server.crash();
    go(&user);
    wait_for("the agent's exit", || (user.processes() == [holder]).then_some(()));

    let answer = result(&mut host(&user, &[]))["answer"].take();
    fs::remove_file(disk.path().with_extension("filler")).unwrap();
    assert_eq!(answer, "Done.");
}

/// Its output is a pipe, which has no size to limit, and it ignores the signal for a file that is too large.
fn host_that_can_fail(user: &User, script: &str) -> Server {
    let serve = "trap '' XFSZ; mkfifo pipe; cat pipe & exec \"$0\" serve --data books --supervise --keep-alive 10m >pipe";
    let mut command = user.program("sh");
    command.args(["-c", serve, env!("CARGO_BIN_EXE_lastword")]);
    let mut server = Server::of(user.spawn(command));
    server.call("subscribe_events", json!({}));
    server.call(
        "session",
        json!({"session": "chat", "agent": {"kind": "scripted"}, "carry_on": {"retries": 1}}),
    );
    server.call("send", json!({"session": "chat", "send": "m", "by": "person", "text": script}));
    server.view_when("chat", |view| view["label"] == "Working" && view["conversation"].is_object());
    crate::support::forbid_writes(server.running.pid());
    server
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "limits another process")]
fn a_verdict_that_the_store_could_not_take_is_kept_for_the_next_host() {
    let user = User::new();
    let server = host_that_can_fail(&user, "await go; Done.");
    go(&user);
    server.event(|event| event["kind"] == "usage");
    server.crash();
    assert_eq!(status(&user, "books")["turns"][0]["outcome"], "completed");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "limits another process")]
fn so_is_a_stop_and_the_work_is_not_carried_on() {
    let user = User::new();
    let mut server = host_that_can_fail(&user, "think");
    assert!(
        server.try_call("stop", json!({"session": "chat", "by": "person"}))["error"].is_object()
    );
    wait_for("the agent's end", || user.agents_processes().is_empty().then_some(()));
    server.crash();
    let view = status(&user, "books");
    assert_has(&view["turns"][0], json!({"outcome": "interrupted", "by": "person"}));
    assert_eq!(view["next_try"], json!(null));
}
