use std::fs;

use lastword_core::Found;
use lastword_process::local_socket::Listener;
use lastword_process::{Identity, Link, end_together, is_from_an_agent};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::shell::{HELPER, shell, spawn};
use crate::support::{next_line, process, rest, wait_until};

fn to_json(identity: &Identity) -> Value {
    serde_json::from_str(&identity.to_data()).unwrap()
}

fn from_json(json: &Value) -> Option<Identity> {
    Identity::from_data(&json.to_string().into())
}

fn edited(identity: &Identity, field: &str, value: Value) -> Identity {
    let mut json = to_json(identity);
    json[field] = value;
    from_json(&json).unwrap()
}

/// A host in another process, whose agent sleeps.
struct OtherHost {
    /// Ends what the test leaves.
    _link: Link,
    host: Identity,
    before_spawn: Identity,
    agent: Identity,
}

impl OtherHost {
    fn start() -> Self {
        let mut link = spawn("helper host 'exec sleep 600'; exec sleep 600", ".");
        let host = process(&next_line(&mut link));
        let [before_spawn, agent] =
            [(); 2].map(|()| Identity::from_data(&next_line(&mut link).into()).unwrap());
        Self { _link: link, host, before_spawn, agent }
    }

    fn crash(&self) {
        let kill = format!("kill -KILL {}", to_json(&self.host)["pid"]);
        assert!(shell(&kill, ".").status().unwrap().success());
        wait_until(|| self.host.probe() == Found::Absent);
    }
}

#[test]
fn what_the_first_version_stored_is_read_and_written_back_whole() {
    let mut stored = json!({
        "machine": "m", "boot": "b", "pid_space": "pid:[1]", "pid": 7, "started": "12",
        "mark": "LASTWORD_AGENT_00000000000000000000000000000001",
        "far": {"machine": "ssh there", "mark": "LASTWORD_AGENT_00000000000000000000000000000002"},
    });
    let identity = from_json(&stored).unwrap();
    assert_eq!(to_json(&identity), stored);
    assert_eq!(identity.remote().unwrap().machine, "ssh there");

    for bad_mark in ["PATH", "LASTWORD_AGENT_0000000000000000000000; true"] {
        stored["far"]["mark"] = json!(bad_mark);
        assert!(from_json(&stored).is_none());
    }
}

#[test]
fn a_pid_counts_only_with_its_start_time_boot_and_namespace() {
    let link = spawn("exec cat", ".");
    let agent = edited(link.identity(), "mark", Value::Null);
    let others = ["started", "boot", "pid_space"].map(|field| edited(&agent, field, json!("1")));
    let found = others.each_ref().map(Identity::probe);
    assert_eq!(found, [Found::Absent, Found::Absent, Found::Unknown]);
    end_together(&others);
    assert_eq!(agent.probe(), Found::Orphaned);

    // Its host is this very process, which may end it.
    end_together(std::slice::from_ref(&agent));
    assert_eq!(agent.probe(), Found::Absent);
}

#[test]
fn an_agent_is_an_orphan_only_once_its_host_is_dead() {
    let other = OtherHost::start();
    let names_no_host = edited(&other.agent, "host", Value::Null);
    let forms = [other.agent.clone(), other.before_spawn.clone(), names_no_host];
    end_together(&forms);
    assert_eq!(forms.each_ref().map(Identity::probe), [Found::Unknown; 3]);

    other.crash();
    assert_eq!(forms.each_ref().map(Identity::probe), [Found::Orphaned; 3]);
    end_together(&forms[1..2]);
    assert_eq!(forms.each_ref().map(Identity::probe), [Found::Absent; 3]);
}

#[test]
fn a_dead_agent_is_absent_although_its_host_lives() {
    let other = OtherHost::start();
    end_together(&[process(&to_json(&other.agent)["pid"].to_string())]);
    assert!(other.agent.has_another_host());
    assert_eq!(other.agent.probe(), Found::Absent);
}

#[test]
fn families_share_one_grace_period() {
    let folder = tempdir().unwrap();
    // Each exits by itself only once the other has been signalled too.
    let mut links = [("a", "b"), ("b", "a")].map(|(own, other)| {
        let script = format!(
            "trap ': >{own}' TERM; echo; until [ -e {own} ] && [ -e {other} ]; do sleep 0.01; done"
        );
        let mut link = spawn(&format!("{script}; exit 0"), &folder);
        next_line(&mut link);
        link
    });
    end_together(&links.each_ref().map(|link| link.identity().clone()));
    assert_eq!(links.each_mut().map(|link| rest(link).1.code), [Some(0); 2]);
}

#[test]
fn a_peer_is_an_agents_by_descent_or_by_a_mark_of_this_host() {
    const UNMARK: &str = "unset $(env | grep -o '^LASTWORD_AGENT_[0-9A-F]*')";
    const OTHER_HOSTS_MARK: &str = "export LASTWORD_AGENT_00000000000000000000000000000001=1@1";
    // The client is a shell that waits for `go`, and then starts the peer. After `( … &)` its
    // parent has exited.
    for (script, in_client, expected) in [
        (format!("{UNMARK}; sh client &"), "", true),
        ("(sh client &)".into(), "", true),
        ("(sh client &)".into(), UNMARK, true),
        (format!("{UNMARK}; {OTHER_HOSTS_MARK}; (sh client &)"), "", false),
    ] {
        let folder = tempdir().unwrap();
        let wait = "until [ -e go ]; do sleep 0.01; done";
        let client = [HELPER, wait, in_client, "sleep 600 | helper relay sockets/control"];
        fs::write(folder.path().join("client"), client.join("\n")).unwrap();
        let listener = Listener::bind(folder.path().join("sockets/control")).unwrap();
        let mut link = spawn(&format!("{script}\necho; exec cat"), &folder);
        next_line(&mut link);
        fs::write(folder.path().join("go"), "").unwrap();
        assert_eq!(is_from_an_agent(&listener.accept().unwrap().unwrap()), expected, "{script}");
    }
}

#[test]
fn a_process_knows_whether_it_belongs_to_an_agent() {
    let script = r#"while read -r identity; do helper member "$identity"; done"#;
    let (mut link, other) = (spawn(script, "."), spawn("exec cat", "."));
    let own = link.identity().clone();
    for (identity, expected) in [
        (edited(&own, "mark", Value::Null), "true"),
        (edited(&own, "pid_space", json!("hidden")), "true"),
        (other.identity().clone(), "false"),
    ] {
        link.write(&identity.to_data());
        assert_eq!(next_line(&mut link), expected, "{identity:?}");
    }
    assert!(!own.includes_this_process());
}
