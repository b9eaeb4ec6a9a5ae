//! The supervisor with an agent of the host's own: a program that answers each line with a line.

#![cfg(feature = "supervisor")]
#![allow(clippy::unwrap_used)]

use std::sync::mpsc::channel;
use std::time::Duration;

use lastword::agents::{Launch, Step, Translator};
use lastword::command::{Annotate, TurnEnd, TurnStart};
use lastword::supervisor::{Activity, Agent, Supervisor};
use lastword::{
    By, End, Found, Host, Outcome, SendId, SendState, Timestamp, TurnId, UnsettledAgent, View,
};
use serde_json::{Value, json};

#[derive(Debug)]
struct Echo {
    launch: Launch,
    turn: Option<TurnId>,
}

impl Translator for Echo {
    fn begin(&mut self) -> Vec<Step> {
        vec![Step::Write("true".into())]
    }

    fn heard_frame(&mut self, frame: &Value, _now: Timestamp) -> Vec<Step> {
        let Some(turn) = self.turn.take() else {
            return vec![Step::Conversation("only".into()), Step::Ready];
        };
        let end = TurnEnd::new(&self.launch.session, self.launch.agent, turn, End::Completed);
        vec![Step::Text(frame.as_str().unwrap().into()), Step::Submit(end.into())]
    }

    fn deliver(&mut self, send: SendId, text: &str) -> Vec<Step> {
        let turn = self.turn.insert(send.to_string().into()).clone();
        let start = TurnStart::new(&self.launch.session, self.launch.agent, turn).sends([send]);
        vec![Step::Submit(start.into()), Step::Write(json!(text).to_string())]
    }

    fn interrupt(&mut self, _turn: Option<TurnId>) -> Vec<Step> {
        Vec::new()
    }

    fn takes_message(&self) -> bool {
        self.turn.is_none()
    }
}

fn echo(program: &str) -> Agent {
    Agent::new("echo", program, |launch| Echo { launch, turn: None })
}

/// Sends the messages all at once, and returns the session at rest with what the agent said.
fn converse(agent: Agent, messages: &[&str]) -> (View, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let host = Host::open(&folder).unwrap();
    let chat = host.session("chat").unwrap();
    host.call(Annotate::new("chat", r#"{"title":"Mine"}"#)).unwrap();
    messages.iter().for_each(|text| _ = chat.send(*text, By::Person, *text).unwrap());

    let (mut changes, (say, said)) = (host.subscribe(), channel());
    let observer = move |_: &_, activity| {
        if let Activity::Text(words) = activity {
            say.send(words).unwrap();
        }
    };
    let supervisor = Supervisor::start_for(&host, "chat", agent, observer).unwrap();
    changes.find(|update| update.view.as_ref().is_some_and(|view| !view.busy)).unwrap();
    supervisor.quit().unwrap();
    (chat.view().unwrap(), said.try_iter().collect())
}

#[test]
#[cfg_attr(windows, ignore = "its agent is a Unix program")]
fn a_message_waits_for_an_agent_that_takes_none_mid_turn() {
    let (view, said) = converse(echo("cat"), &["one", "two", "three"]);
    assert_eq!(said, ["one", "two", "three"]);
    assert!(view.turns.iter().all(|turn| turn.outcome == Outcome::Completed), "{view:#?}");
}

#[test]
#[cfg_attr(windows, ignore = "its agent is a Unix program")]
fn the_hosts_own_annotation_is_left_alone() {
    let (view, _) = converse(echo("cat"), &["one"]);
    assert_eq!(view.data.as_deref(), Some(r#"{"title":"Mine"}"#));
    assert_eq!(&*view.conversation.unwrap().id, "only");
}

#[test]
#[cfg_attr(windows, ignore = "its agent is a Unix program")]
fn a_message_is_not_handed_to_an_agent_that_exited_while_its_host_was_busy() {
    let folder = tempfile::tempdir().unwrap();
    let host = Host::open(folder.path().join("store")).unwrap();
    let chat = host.session("chat").unwrap();
    let script =
        r#"read -r m; echo "$m"; read -r m; echo "$m"; until [ -e exit ]; do sleep 0.01; done"#;
    let agent = echo("sh").args(["-c", script]).current_dir(folder.path());
    let (exit, session, (say, said)) = (folder.path().join("exit"), chat.clone(), channel());
    let observer = move |_: &_, activity| {
        if activity == Activity::Text("one".into()) {
            session.send("two", By::Person, "two").unwrap();
            std::fs::write(&exit, "").unwrap();
            let process = session.view().unwrap().agent.unwrap().process.unwrap();
            while lastword::probe_local(&UnsettledAgent::of_process(process.clone()))
                != Found::Absent
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            say.send(()).unwrap();
        }
    };
    let _supervisor = Supervisor::start_for(&host, "chat", agent, observer).unwrap();
    let mut changes = host.subscribe();
    chat.send("one", By::Person, "one").unwrap();
    said.recv().unwrap();
    changes.find(|update| update.view.as_ref().is_some_and(|view| !view.busy)).unwrap();
    assert_eq!(chat.view().unwrap().sends[1].state, SendState::Delivered);
}

#[test]
#[cfg_attr(windows, ignore = "its agent is a Unix program")]
fn an_agent_that_never_answers_is_given_up() {
    let (view, _) = converse(echo("sleep").args(["60"]).start_timeout(Duration::ZERO), &["one"]);
    assert_eq!(view.sends[0].state, SendState::Refused);
    assert!(view.sends[0].detail.as_ref().unwrap().contains("does it speak echo?"), "{view:#?}");
}

#[test]
#[cfg_attr(windows, ignore = "its agent is a Unix program")]
fn a_translator_that_panics_fails_its_turn() {
    // It answers the greeting, and then says something that is no string.
    let agent = echo("sh").args(["-c", "head -n 1; read -r line; echo 1; sleep 600"]);
    let (view, _) = converse(agent, &["one"]);
    assert_eq!(view.turns[0].outcome, Outcome::Failed);
}
