//! Accidents around a store, met by the command.

use std::fs;

use serde_json::json;

use crate::serve::{SERVE, exchange, lines, open, request};
use crate::support::{User, assert_has, column};

fn shell(user: &User, line: &str) -> crate::support::Ended {
    let mut shell = user.program("sh");
    shell.args(["-c", line]).env("LASTWORD", env!("CARGO_BIN_EXE_lastword"));
    user.spawn(shell).finish()
}

fn files_with(user: &User, words: &str) -> String {
    shell(user, &format!("grep -rla {words} store")).out
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn nothing_is_acknowledged_into_files_that_are_no_longer_the_stores() {
    for accident in [
        "rm -r store",
        "mv store moved",
        "cp -a store copy && rm -r store && mv copy store",
        "cp -a older/. store",
        "rm store/manifest",
        "rm store/lock",
    ] {
        let user = User::new();
        let mut serve = user.start(SERVE);
        serve.write(lines([open("a")]));
        serve.says("\n");
        shell(&user, "cp -a store older").exits(0);
        serve.write(lines([request("annotate", json!({"session": "a", "data": 1}))]));
        serve.says("annotate");
        shell(&user, accident).exits(0);
        let contents = || shell(&user, "cat store/*.log store/manifest | cksum").out;
        let before = contents();

        serve.write(lines([request("close", json!({"session": "a"}))]));
        let replies = serve.finish().says("deleted, moved or replaced").out;
        assert!(replies.lines().last().unwrap().contains("poisoned"), "{accident}: {replies}");
        assert_eq!(contents(), before, "after `{accident}` it wrote on");
    }
}

#[test]
#[cfg_attr(windows, ignore = "a folder cannot be locked")]
fn removing_the_lock_admits_no_second_writer() {
    let user = User::new();
    let mut first = user.start(SERVE);
    first.write(lines([open("a")]));
    first.says("\n");
    fs::remove_file(user.path("store/lock")).unwrap();
    user.call(SERVE).exits(1).warns("is locked");
}

#[test]
fn git_ignores_a_new_store_but_not_a_folder_that_has_other_files() {
    let user = User::new();
    exchange(&user, lines([open("a")]));
    assert_eq!(fs::read_to_string(user.path("store/.gitignore")).unwrap(), "*\n");
    user.call(&["serve", "--data=."]).exits(0);
    assert!(!user.path(".gitignore").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_stop_that_cannot_be_written_ends_the_agent_and_counts_later() {
    let user = User::new();
    user.detach("chat", &["--keep-alive=10m", "--retry=3", "drone"]);
    user.at_work("chat");
    user.kill_host("chat");
    // Nobody can take this store's lock, as on a read-only disk.
    shell(&user, "cd state/lastword/chat && rm lock && mkdir lock").exits(0);
    user.call(&["stop", "chat"]).exits(1).warns("will be recorded once that is possible");
    assert_eq!(user.agents_processes(), [0; 0]);

    fs::remove_dir(user.path("state/lastword/chat/lock")).unwrap();
    let view = user.view("chat");
    assert_has(&view["turns"][0], json!({"outcome": "interrupted", "by": "person"}));
    assert_has(&view, json!({"next_try": null, "state": "stopped"}));
    assert_eq!(shell(&user, "find state -name '*.stop'").out, "");
}

#[test]
#[ignore = "mounts a small disk, which takes root or a user namespace"]
fn an_agent_on_a_full_disk_can_be_stopped_with_or_without_its_host() {
    // A disk of its own, since other tests fill the shared one.
    let user = User::new();
    let story = r#"mkdir disk && mount -t tmpfs -o size=1m small disk || exit 99
        for name in live dead; do
          "$LASTWORD" run -d -s $name --data disk/$name --agent scripted "await never"
        done
        head -c 2M /dev/zero >disk/ballast
        for name in live dead; do
          for size in 30000 1000 1; do
            while "$LASTWORD" send $name --data disk/$name $(printf %0${size}d 0); do :; done
          done
        done
        kill -9 $(cat disk/dead/lock)
        for name in live dead; do
          "$LASTWORD" stop $name --data disk/$name --close --wait && "$LASTWORD" status --data disk/$name
        done"#;
    fs::write(user.path("story"), story).unwrap();
    let as_root = "unshare --mount $([ $(id -u) = 0 ] || echo --map-root-user) sh story";
    let ended = shell(&user, as_root).exits(0).warns("make room on the disk");
    assert_eq!(ended.out.matches("Interrupted after").count(), 2, "{ended:?}");
    user.wait_until_no_process_is_left();
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_forgotten_workers_words_are_in_no_file_after_compacting() {
    let user = User::new();
    // The escape keeps the word itself out of the leader's own prompt.
    let order =
        r#"call start_worker {"name": "w", "task": "ask \u0053ECRET,, report done \u0053ECRET"}"#;
    user.run("lead", &["--data=store", "--team", order]).finish().exits(0).says("> SECRET");
    fs::create_dir_all(user.path("store/holders")).unwrap();
    fs::write(user.path("store/holders/left.spool"), "SECRET").unwrap();
    exchange(&user, lines(["close", "forget"].map(|it| request(it, json!({"session": "lead/w"})))));
    assert_ne!(files_with(&user, "SECRET"), "");

    user.call(&["compact", "--data=store"]).exits(0);
    assert_eq!(files_with(&user, "SECRET"), "");
    user.call(&["verify", "--data=store"]).exits(0).says("found 2 equal to replay");
    user.call(&["log", "--data=store", "lead"]).exits(0).says("start_worker");
}

#[test]
#[cfg(unix)]
fn what_root_creates_in_a_store_belongs_to_the_stores_owner() {
    use std::os::unix::fs::MetadataExt;

    let user = User::new();
    fs::create_dir(user.path("store")).unwrap();
    // Anyone else can only see that the owner stays.
    let _ = std::os::unix::fs::chown(user.path("store"), Some(65534), Some(65534));
    user.run("chat", &["--data=store", "Hi"]).finish().exits(0);
    user.call(&["compact", "--data=store"]).exits(0);
    let owner = fs::metadata(user.path("store")).unwrap().uid();
    for file in fs::read_dir(user.path("store")).unwrap().map(Result::unwrap) {
        assert_eq!(file.metadata().unwrap().uid(), owner, "{file:?}");
    }
}

#[test]
fn no_output_has_a_control_or_direction_character() {
    let (user, odd) =
        (User::new(), ['\u{1b}', '\u{7f}', '\u{9b}', '\u{200f}', '\u{202e}', '\u{2028}']);
    let name = format!("a{}[2Jz", String::from_iter(odd));
    let mut outputs = vec![user.run(&name, &["--json", "--events", &name]).finish().exits(0)];
    for command in ["show", "log", "explain"] {
        outputs.extend([user.call(&[command, &name]), user.call(&[command, &name, "--json"])]);
    }
    assert_eq!(user.view(&name)["session"], name);
    outputs.extend(
        [&["status", "--json"][..], &[&name], &["run", "--agent", &name, "Hi"]]
            .map(|it| user.call(it)),
    );
    for ended in outputs {
        assert!(!ended.out.contains(odd) && !ended.err.contains(odd), "{ended:?}");
    }
}

#[test]
fn a_line_of_exactly_32_mib_fits() {
    let padded = |bytes: usize, end: &str| {
        let line = request("hello", json!({})).to_string();
        format!("{}{line}{end}", " ".repeat(bytes - line.len()))
    };
    let input = [padded(32 << 20, "\n"), padded(32 << 20, "\r\n"), padded((32 << 20) + 1, "\n")];
    let errors = column(&exchange(&User::new(), input.concat()), "error");
    assert_eq!(
        json!(column(&column(&errors.into(), "data").into(), "reason")),
        json!([null, null, "too_large"])
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a limit on addresses")]
fn too_few_threads_give_an_error_and_no_panic() {
    let user = User::new();
    fs::write(
        user.path("requests"),
        lines(["subscribe", "subscribe_events"].map(|it| request(it, json!({})))),
    )
    .unwrap();
    for command in [
        "run --agent=scripted --timeout=20 --data=run$n Hi",
        "serve --supervise --data=serve$n <requests",
    ] {
        // Each thread takes 1 GiB of addresses, and the program itself less.
        let endings = Vec::from_iter((0..14).map(|count| {
            let limit = (2 * count + 1) << 19;
            let line = format!("n={count}; ulimit -v {limit}; MALLOC_ARENA_MAX=1 RUST_MIN_STACK=1073741824 $LASTWORD {command}");
            shell(&user, &line)
        }));
        assert!(
            endings.iter().all(|it| !it.err.contains("panicked") && it.code < Some(100)),
            "{endings:#?}"
        );
        assert!(endings[0].err.contains("thread") && endings[13].code == Some(0), "{endings:#?}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_ctrl_c_after_the_store_was_replaced_by_a_copy_counts_in_the_copy() {
    let user = User::new();
    let run = user.run("chat", &["--data=store", "--retry=2", "Ready.; think"]);
    run.says("Ready.");
    shell(&user, "cp -a store copy && rm -r store && mv copy store").exits(0);
    run.signal(crate::support::Signal::INT);
    run.finish().warns("not recorded");
    let view = user.call(&["show", "chat", "--data=store", "--json"]).exits(0).json();
    assert_has(&view["turns"][0], json!({"outcome": "interrupted", "by": "person"}));
}
