//! A host in any language: it talks to `lastword serve --supervise`.

use serde_json::{Value, json};

use super::{Running, User, wait_for};

pub struct Server {
    pub running: Running,
    calls: u32,
}

impl Server {
    /// Its store is `books`.
    pub fn start(user: &User, arguments: &[&str]) -> Self {
        let always = ["serve", "--data", "books", "--supervise"];
        Self::of(user.start(&[&always, arguments].concat()))
    }

    pub fn of(running: Running) -> Self {
        Self { running, calls: 0 }
    }

    /// Returns the request's id.
    pub fn request(&mut self, method: &str, params: Value) -> u32 {
        self.calls += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params});
        self.running.write(format!("{request}\n"));
        self.calls
    }

    /// The whole reply, if it has come.
    pub fn reply(&self, id: u32) -> Option<Value> {
        self.running.json_lines(&format!("\"id\":{id},")).find(|line| line["id"] == id)
    }

    #[track_caller]
    pub fn try_call(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        wait_for(method, || self.reply(id))
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.try_call(method, params);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    #[track_caller]
    pub fn view(&mut self, session: &str) -> Value {
        self.call("view", json!({"session": session}))
    }

    #[track_caller]
    pub fn view_when(&mut self, session: &str, reached: impl Fn(&Value) -> bool) -> Value {
        wait_for("the session's state", || Some(self.view(session)).filter(&reached))
    }

    pub fn events(&self) -> Vec<Value> {
        let lines = self.running.json_lines("\"method\":\"event\"");
        lines.map(|mut line| line["params"].take()).collect()
    }

    #[track_caller]
    pub fn event(&self, is_it: impl Fn(&Value) -> bool) -> Value {
        wait_for("an event", || self.events().into_iter().find(&is_it))
    }

    /// SIGKILL. Returns all the events that it had passed on.
    pub fn crash(mut self) -> Vec<Value> {
        self.running.kill();
        self.events()
    }
}

/// The events of one session, from those that hosts got one after another. A number that comes again
/// must be the same event, and none may be missing.
#[track_caller]
pub fn one_story<'e>(session: &str, events: impl IntoIterator<Item = &'e Value>) -> Vec<Value> {
    let mut story: Vec<Value> = Vec::new();
    for event in events.into_iter().filter(|event| event["session"] == session) {
        let number = |event: &Value| event["sequence"].as_u64().unwrap();
        match story.binary_search_by_key(&number(event), number) {
            Ok(earlier) => assert_eq!(story[earlier], *event, "a number stands for two events"),
            Err(place) => {
                assert_eq!(place, story.len(), "{event} is out of order");
                // The count jumps when no holder has kept it.
                let follows =
                    |last| number(event) == number(last) + 1 || number(event) % 1_000_000_000 == 1;
                assert!(story.last().is_none_or(follows), "events are missing before {event}");
                story.push(event.clone());
            }
        }
    }
    story
}

pub fn text_of(story: &[Value]) -> String {
    story
        .iter()
        .filter(|event| event["kind"] == "text")
        .filter_map(|event| event["text"].as_str())
        .collect()
}
