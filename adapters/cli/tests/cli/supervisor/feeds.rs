//! Slow readers, raw frames, and what a window that opens late can still find out.

use std::task::Poll;
use std::time::Duration;

use lastword::command::{Annotate, Heartbeat};
use lastword::history::{Happening, Query};
use lastword::supervisor::{
    AgentKind, AgentSession, AgentSpec, EventFilter, EventKind, Sent, Supervisor,
};
use lastword::{By, Outcome};
use tempfile::TempDir;

use crate::support::wait_for;

fn chat(supervisor: &Supervisor, name: &str) -> AgentSession {
    supervisor.session(name, Some(AgentSpec::new(AgentKind::Scripted))).unwrap()
}

/// Its reader has taken one event, and its agent has been held back for two heartbeats.
fn held_back(supervisor: &Supervisor, then: &str) -> (AgentSession, Sent) {
    let chat = chat(supervisor, "slow");
    let mut sent = chat.send(format!("flood 8000; {then}")).unwrap();
    sent.next().unwrap();
    let mut everything = Query::default().session("slow").limit(1000);
    everything.topics = lastword::history::Topic::ALL.into();
    let beats = || {
        supervisor
            .host()
            .history(&everything)
            .unwrap()
            .entries
            .iter()
            .filter(|entry| serde_json::json!(entry.event) == "agent_heard")
            .count()
    };
    let before = beats();
    wait_for("heartbeats", || (beats() >= before + 3).then_some(()));
    (chat, sent)
}

fn lines(sent: &mut Sent) -> Vec<u32> {
    let number = |kind| {
        if let EventKind::Text { text, .. } = kind { text.trim().parse().ok() } else { None }
    };
    sent.filter_map(|event| number(event.kind)).collect()
}

#[test]
fn a_slow_reader_holds_back_its_own_agent_alone_and_loses_nothing() {
    let store = TempDir::new().unwrap();
    let supervisor = super::open(store.path());
    let (slow, mut sent) = held_back(&supervisor, "Done.");
    let other = chat(&supervisor, "other").send("flood 8000").unwrap().result().unwrap();
    assert_eq!(other.outcome, Some(Outcome::Completed));
    assert!(slow.view().unwrap().working);
    assert!(lines(&mut sent).into_iter().eq(0..8000));
    assert_eq!(sent.result().unwrap().outcome, Some(Outcome::Completed));
}

#[test]
fn a_slow_reader_does_not_delay_a_stop() {
    let (store, mut options) = (TempDir::new().unwrap(), lastword::Options::default());
    // The reply comes after the flood, which a slow machine takes long to read.
    options.settings.interrupt_grace = 2 * crate::support::PATIENCE;
    let host = lastword::Host::open_with(store.path(), options).unwrap();
    let supervisor = Supervisor::new(&host, env!("CARGO_BIN_EXE_lastword")).unwrap();
    let (slow, mut sent) = held_back(&supervisor, "think");
    slow.stop().unwrap();
    assert_eq!(slow.result(sent.id()).unwrap().by, Some(By::Person));
    assert!(slow.view().unwrap().stops[0].answer.is_some(), "the agent's own reply was read");
    assert!(lines(&mut sent).into_iter().eq(0..8000));
}

#[test]
fn frames_come_only_to_a_feed_that_asks_and_change_no_number() {
    let store = TempDir::new().unwrap();
    let supervisor = super::open(store.path());
    let mut with_frames = EventFilter::default();
    with_frames.frames = true;
    let feeds =
        [EventFilter::default(), with_frames].map(|filter| supervisor.events(filter).unwrap());
    chat(&supervisor, "chat").send("Hello.").unwrap().result().unwrap();
    supervisor.quit().unwrap();

    let [plain, mut raw] = feeds.map(Vec::from_iter);
    assert!(plain.iter().map(|event| event.sequence).eq(1..=plain.len() as u64));
    let frames =
        Vec::from_iter(raw.extract_if(.., |event| matches!(event.kind, EventKind::Frame { .. })));
    assert_eq!(raw, plain);
    for direction in [true, false] {
        let has_words = |kind: &EventKind| matches!(kind, EventKind::Frame { from_agent, line, .. } if *from_agent == direction && line.contains("Hello."));
        assert!(frames.iter().any(|event| has_words(&event.kind)));
    }
}

#[test]
fn turns_and_results_are_found_beyond_the_window() {
    let store = TempDir::new().unwrap();
    let supervisor = super::open(store.path());
    let chat = chat(&supervisor, "chat");
    let results = Vec::from_iter(
        (0..40).map(|number| chat.send(number.to_string()).unwrap().result().unwrap()),
    );
    assert_eq!(chat.result(&results[0].send).unwrap().turn, results[0].turn);

    let (mut texts, mut before) = (Vec::new(), None::<lastword::TurnId>);
    loop {
        let page = supervisor.host().turns("chat", before.as_deref(), 15).unwrap();
        assert!(page.turns.iter().all(|past| past.turn.outcome == Outcome::Completed));
        texts.splice(
            ..0,
            page.turns.iter().map(|past| past.messages[0].text.clone().unwrap().to_string()),
        );
        before = page.next;
        if before.is_none() {
            break;
        }
    }
    assert!(texts.into_iter().eq((0..40).map(|number| number.to_string())));
    let entries = supervisor.host().history(&Query::default()).unwrap().entries;
    assert!(entries.iter().any(|entry| matches!(&entry.what, Happening::TurnEnded { turn, .. } if Some(turn) == results[0].turn.as_ref())));
}

#[test]
fn watching_gives_every_row_and_then_only_real_changes() {
    let store = TempDir::new().unwrap();
    let host = lastword::Host::open(&store).unwrap();
    host.session("chat").unwrap();
    host.call(lastword::command::AgentStarted::new("chat", 1)).unwrap();
    let mut rows = host.watch();
    assert!(rows.next().unwrap().view.unwrap().opened_at.is_some());
    host.call(Heartbeat::new("chat", 1)).unwrap();
    assert_eq!(rows.next_within(Duration::ZERO), Poll::Pending);
    host.call(Annotate::new("chat", "1")).unwrap();
    assert_eq!(rows.next().unwrap().view.unwrap().data.as_deref(), Some("1"));
}

#[test]
fn no_secret_reaches_the_stores_files() {
    let store = TempDir::new().unwrap();
    let supervisor = super::open(store.path());
    let worker = serde_json::json!({"kind": "scripted", "mcp_servers": {"own": {"url": "u", "headers": {"A": "hush"}}}});
    let agent = serde_json::json!({"kind": "scripted", "environment": {"KEY": "hush"}, "team": {"agents": [{"name": "w", "agent": worker}]}});
    let chat = supervisor.session("chat", serde_json::from_value(agent).unwrap()).unwrap();
    assert_eq!(
        chat.send("variable KEY").unwrap().result().unwrap().answer.as_deref(),
        Some("hush")
    );
    let files = std::fs::read_dir(&store)
        .unwrap()
        .filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
    let stored = String::from_utf8_lossy(&files.flatten().collect::<Vec<_>>()).into_owned();
    assert!(stored.contains("KEY") && !stored.contains("hush"));
}
