//! Opening a store in which the supervisor of format 1 kept its notes in annotations.

#![cfg(feature = "supervisor")]
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use lastword::agents::Claude;
use lastword::command::{AgentStarted, Annotate, Evidence, Open, SendMessage, Wait};
use lastword::{By, Clock, Found, Host, Options, Request, SendState, View, WaitKind};
use serde_json::json;
use tempfile::TempDir;

const NOTES: &str = r#"{"conversation":{"id":"c1","protocol":"claude","folder":"/repo"},
    "team":{"agent":"codex"},"title":"Mine"}"#;

fn open(folder: &Path) -> Host {
    let mut options = Options::default();
    options.clock = Clock::Manual;
    Host::open_with(folder, options).unwrap()
}

/// What format 1 held for a worker whose agent had this mark.
fn worker(name: &str, mark: Option<&str>) -> Vec<Request> {
    let process = json!({"machine": "m", "boot": "b", "pid_space": "p", "mark": mark});
    vec![
        Open::new(name).parent("lead").into(),
        AgentStarted::new(name, 1).process(process.to_string()).into(),
        Annotate::new(name, NOTES).into(),
        Wait::new(name, Claude::TIMER_WAIT, WaitKind::ScheduledWake).into(),
        SendMessage::new(name, "digest-1-2-2-abc", By::Host).text("News").into(),
    ]
}

fn supervised(name: &str) -> Vec<Request> {
    worker(name, Some("LASTWORD_AGENT_0123456789abcdef0123456789abcdef"))
}

fn store_with(requests: Vec<Request>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let host = open(folder.path());
    host.call(Open::new("lead")).unwrap();
    host.submit_all(requests).wait().unwrap();
    folder
}

fn assert_migrated(view: &View) {
    let conversation = view.conversation.as_ref().unwrap();
    assert_eq!((&*conversation.id, &*conversation.protocol), ("c1", "claude"));
    assert_eq!(conversation.folder.as_deref(), Some("/repo"));
    assert_eq!(view.team_agent.as_deref(), Some("codex"));
    assert_eq!(view.sends[0].state, SendState::Withdrawn);
    assert!(view.waits.iter().all(|wait| wait.ends_with_agent), "{view:#?}");
    assert_eq!(view.data.as_deref(), Some(NOTES));
}

#[test]
fn the_notes_become_facts_once() {
    let folder = store_with(supervised("lead/a"));
    let view = open(folder.path()).view("lead/a").unwrap();
    assert_migrated(&view);
    assert_eq!(view.waits.len(), 1);

    let host = open(folder.path());
    assert_eq!((host.view("lead/a").unwrap(), host.metrics().jobs), (view, 0));
}

#[test]
fn the_timer_of_an_agent_that_is_gone_ends() {
    let mut requests = supervised("lead/a");
    requests.push(Evidence::new("lead/a", 1, Found::Absent).into());
    let view = open(store_with(requests).path()).view("lead/a").unwrap();
    assert_migrated(&view);
    assert_eq!(view.waits, []);
}

#[test]
fn a_hosts_own_data_with_the_same_keys_is_not_taken_for_notes() {
    let view = open(store_with(worker("own", None)).path()).view("own").unwrap();
    assert_eq!((view.conversation, view.team_agent), (None, None));
    assert_eq!(view.sends[0].state, SendState::Pending);
}

#[test]
fn a_migration_that_was_cut_off_at_any_point_is_finished() {
    let names = ["lead/a", "lead/b"];
    let folder = store_with(names.into_iter().flat_map(supervised).collect());
    let before = files(folder.path());
    drop(open(folder.path()));
    let is_segment = |path: &Path| path.extension().is_some_and(|ending| ending == "log");
    let (segment, old) = before.iter().rfind(|(path, _)| is_segment(path)).unwrap();
    let new = fs::read(folder.path().join(segment)).unwrap();
    let differs = |&index: &usize| old.get(index).unwrap_or(&0) != &new[index];
    let written = Vec::from_iter((0..new.len()).filter(differs));
    assert!(written.len() > 100, "the migration wrote {} bytes", written.len());

    for &cut in written.iter().step_by(7) {
        let crashed = tempfile::tempdir().unwrap();
        for (path, bytes) in &before {
            fs::write(crashed.path().join(path), bytes).unwrap();
        }
        let torn = [&new[..cut], old.get(cut..).unwrap_or_default()].concat();
        fs::write(crashed.path().join(segment), torn).unwrap();
        let host = open(crashed.path());
        for name in names {
            assert_migrated(&host.view(name).unwrap());
        }
    }
}

/// Each file's name and contents, in the order of the names.
fn files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut files = Vec::from_iter(
        entries.map(|entry| (entry.file_name().into(), fs::read(entry.path()).unwrap())),
    );
    files.sort();
    files
}
