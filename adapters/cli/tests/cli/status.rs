use std::fs;
use std::process::{Child, Stdio};

use lastword::Host;
use lastword::command::{AgentStarted, TurnStart};
use lastword::supervisor::identify;
use serde_json::{Value, json};

use crate::support::{User, assert_has, column, wait_for};

/// Leaves a running turn in the store of "chat", as a host that died would.
fn leave_turn(user: &User, process: &Value) {
    start_turn(&Host::open(user.path("state/lastword/chat")).unwrap(), "chat", process);
}

fn start_turn(host: &Host, session: &str, process: &Value) {
    host.session(session).unwrap();
    host.call(AgentStarted::new(session, 1).process(process.to_string())).unwrap();
    host.call(TurnStart::new(session, 1, "t1")).unwrap();
}

/// The identity of this process, with a host whose pid has since been reused.
fn left_by_a_dead_host(pid: u32) -> Value {
    let mut process: Value = serde_json::from_str(&identify(pid)).unwrap();
    process["host"]["started"] = json!("1");
    process
}

/// Starts a shell that exits with 0 on SIGTERM, but only once all of `names` have had that signal.
fn start_waiting_for(user: &User, own_name: &str, mark: &str, names: &[&str]) -> Child {
    let all_signalled = Vec::from_iter(names.iter().map(|name| format!("[ -e {name}.term ]")));
    let script = format!(
        "trap ': >{own_name}.term' TERM; : >{own_name}.up; until {}; do sleep 0.01; done; exit 0",
        all_signalled.join(" && ")
    );
    let mut shell = user.program("sh");
    shell.args(["-c", &script]).env(mark, "1").stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut shell, 0);
    shell.spawn().unwrap()
}

#[test]
fn it_creates_nothing() {
    let user = User::new();
    user.call(&["status"]).exits(0).says("No sessions yet");
    user.call(&["status", "--data=state/lastword"]).exits(1).warns("state");
    assert!(!user.path("state/lastword").exists());
}

#[test]
fn a_live_host_is_not_disturbed() {
    let user = User::new();
    let _run = user.run("chat", &["think"]);
    let agent = user.at_work("chat");
    user.call(&["status"]).exits(0).says("chat     Working");
    assert_eq!(user.view("chat")["agent"]["state"], "live");
    assert!(user.processes().contains(&agent));
}

#[test]
fn on_a_backup_it_leaves_the_originals_agent_alone() {
    let user = User::new();
    let run = user.run("chat", &["think"]);
    let agent = user.at_work("chat");
    user.call(&["backup", "--data=state/lastword/chat", "--to=copy"]).exits(0);
    user.call(&["status", "--data=copy"]).exits(0).says("Couldn't confirm");
    assert!(user.processes().contains(&agent));
    assert_eq!(user.view("chat")["label"], "Working");

    run.crash();
    user.wait_until_no_process_is_left();
    user.call(&["status", "--data=copy"]).exits(0).says("Failed after");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn orphans_are_ended_together_and_so_are_the_leftovers_of_dead_agents() {
    for agents_are_dead in [false, true] {
        let (user, names) = (User::new(), ["a", "b", "c"]);
        let host = Host::open(user.path("store")).unwrap();
        let children = names.map(|name| {
            let mark = format!("LASTWORD_AGENT_{:032X}", lastword_process::random());
            let child = start_waiting_for(&user, name, &mark, &names);
            wait_for("its trap", || user.path(&format!("{name}.up")).exists().then_some(()));
            let mut process = left_by_a_dead_host(child.id());
            process["mark"] = json!(mark);
            if agents_are_dead {
                process["started"] = json!("1");
            }
            start_turn(&host, name, &process);
            child
        });
        drop(host);

        let status = user.call(&["status", "--data=store", "--json"]).exits(0).json();
        for view in status["sessions"].as_array().unwrap() {
            assert_eq!(column(&view["turns"], "outcome"), ["failed"]);
        }
        user.assert_no_process_is_left();
        // Ended one by one, the first would have been killed.
        assert_eq!(children.map(|mut child| child.wait().unwrap().code()), [Some(0); 3]);
    }
}

#[test]
fn a_dead_hosts_turn_fails_and_its_processes_are_ended() {
    // One agent outlives its host. The other exits, and leaves only its command.
    for script in ["spawn; drone", "spawn; think"] {
        let user = User::new();
        let run = user.run("chat", &[script]);
        let command = run.says("\n").lines().next().unwrap().parse().unwrap();
        // A process shows no environment while it starts its program.
        wait_for("the command", || user.processes().contains(&command).then_some(()));
        run.crash();

        user.call(&["status"]).exits(0).says("Failed after").says("resumable");
        user.assert_no_process_is_left();
        assert_has(&user.view("chat")["turns"][0], json!({"cause": "crash", "error_row": true}));
    }
}

#[test]
fn news_of_a_dead_hosts_worker_is_shown() {
    let user = User::new();
    let run = user.run("job", &["--worker", "drone"]);
    run.says("Still at it.");
    run.crash();
    let listed = user.call(&["status"]).exits(0).says("Unread news").says("job failed");
    assert!(!listed.out.contains(":script"), "{listed:?}");
}

#[test]
fn a_reused_pid_is_never_signalled() {
    let user = User::new();

    // It waits for its input.
    let mut stranger = user.command(&["scripted-agent"]).spawn().unwrap();
    let mut process = left_by_a_dead_host(stranger.id());
    process["started"] = json!("1");
    leave_turn(&user, &process);

    let view = user.view("chat");
    let survived = stranger.try_wait().unwrap().is_none();
    stranger.kill().and_then(|()| stranger.wait()).unwrap();
    assert!(survived);
    assert_eq!(column(&view["turns"], "outcome"), ["failed"]);
}

#[test]
fn an_agent_on_another_machine_stays_unconfirmed_until_it_is_replaced() {
    let user = User::new();
    leave_turn(&user, &json!({"machine": "elsewhere", "boot": "other", "pid_space": ""}));
    user.call(&["status"]).exits(0).says("Couldn't confirm");

    user.run("chat", &["Hi"]).finish().exits(1).warns("add --replace");
    user.run("chat", &["--replace", "Hi"]).finish().exits(0).says("Hi\nWorked for");
    assert_eq!(column(&user.view("chat")["turns"], "outcome"), ["unconfirmed", "completed"]);
}

#[test]
fn a_damaged_store_does_not_hide_the_others() {
    let user = User::new();
    for session in ["bad", "good"] {
        user.run(session, &["Hi"]).finish().exits(0);
    }
    for file in fs::read_dir(user.path("state/lastword/bad")).unwrap().flatten() {
        if file.path().is_file() {
            fs::write(file.path(), [b'x'; 4096]).unwrap();
        }
    }
    user.call(&["status"]).exits(1).says("good").warns("bad");
}
