//! Plays a scenario's commands against the rules.

use lastword_core::{Command, Event, Request, Settings, Snapshot, State, decide, evolve};
use serde_json::{Map, Value, json};

pub type Checked = Result<(), String>;

#[derive(Default)]
pub struct Story {
    pub state: State,
    pub session: String,
    /// It crashes after every command, and not only where the scenario says.
    pub crashes_always: bool,
    settings: Settings,
    /// The JSON of the latest snapshot, and how many events it includes.
    snapshot: (Option<String>, usize),
    now: u64,
    pub clock_stepped_back: bool,
    pub log: Vec<(u64, Event)>,
    /// Each command with its answer and the views after it, and each crash.
    pub transcript: Vec<Value>,
}

impl Story {
    pub fn step(&mut self, line: &str) -> Checked {
        let (line, expected) = line.split_once(" -> ").map_or((line, None), |(a, b)| (a, Some(b)));
        let mut words = shlex::split(line).unwrap();
        for word in words.iter_mut().filter(|word| *word == "$notice") {
            *word = self.latest_send(|send| !send["notice"].is_null());
        }
        for word in words.iter_mut().filter(|word| word.ends_with("$again")) {
            *word = word.replace("$again", &self.latest_send(|send| send["by"] == "host"));
        }
        for word in words.iter_mut().filter(|word| *word == "$briefing") {
            let view = self.view(&self.session);
            *word = view["briefing"]["send"].as_str().unwrap_or("no-briefing").into();
        }
        if let Some(time) = words[0].strip_prefix('@') {
            self.clock_stepped_back |= millis(time) < self.now;
            self.now = millis(time);
            words.remove(0);
        }
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let usual_sender = if self.session == "w" { "orchestrator" } else { "person" };
        let by = words.get(2).unwrap_or(&usual_sender);
        let expansion = match words[..] {
            [] => return Ok(()),
            ["?", ..] => return self.check(&words[1..]),
            ["in", session] => {
                self.session = session.into();
                return Ok(());
            }
            ["crash"] => {
                self.transcript.push(json!("crash"));
                return self.crash();
            }
            ["chat"] => "open c; agent_started 1".into(),
            ["worker"] => {
                "open o; open w parent=o groups=workspace,feature; agent_started 1".into()
            }
            ["handed", m, ..] => format!("send {m} {by}; hand_over {m}"),
            ["running", t, ..] => format!("handed m-{t} {by}; turn_start {t} m-{t}"),
            ["wrapping", t] => format!("hand_over $notice; turn_start {t} $notice"),
            ["continuing", t] => format!("hand_over $again; turn_start {t} $again"),
            ["briefed", t] => format!("brief; hand_over $briefing; turn_start {t} $briefing"),
            ["team"] => "open o; agent_started 1; open w parent=o; agent_started 1".into(),
            [method, ..] => return self.command(method, &words[1..], expected),
        };
        expansion.split("; ").try_for_each(|step| self.step(step))
    }

    pub fn view(&self, session: &str) -> Value {
        json!(self.state.session(session).map(|it| it.view(&self.settings.labels)))
    }

    /// Drops the live state, and opens what a store would hold: a snapshot that was taken at the
    /// last crash, and the events since.
    fn crash(&mut self) -> Checked {
        let (snapshot, included) = &self.snapshot;
        let snapshot =
            snapshot.as_deref().map(|json| serde_json::from_str::<Snapshot>(json).unwrap());
        let mut opened = snapshot.map(State::from).unwrap_or_default();
        for (_, event) in &self.log[*included..] {
            evolve(&mut opened, &stored(event));
        }
        let snapshot = serde_json::to_string(&opened.snapshot()).unwrap();
        let reopened = State::from(serde_json::from_str::<Snapshot>(&snapshot).unwrap());
        if opened != self.state || reopened != self.state {
            return Err("what was stored gives another state".into());
        }
        (self.state, self.snapshot) = (reopened, (Some(snapshot), self.log.len()));
        Ok(())
    }

    fn command(&mut self, method: &str, args: &[&str], expected: Option<&str>) -> Checked {
        let request = self.request(method, args)?;
        let mut call = json!(request.command);
        (call["params"]["at"], call["params"]["key"]) = (json!(self.now), json!(request.key));
        let got = match decide(&self.state, &self.settings, self.now.into(), &[request]) {
            Err(refusal) => format!("!{}", refusal.reason),
            Ok(decision) => {
                let position = self.transcript.len() as u64;
                self.log.extend(decision.events.iter().map(|event| (position, event.clone())));
                // As the writer does: the live state never goes through `evolve`.
                decision.apply(&mut self.state)[0].to_string()
            }
        };
        if self.crashes_always {
            self.crash()?;
        }
        self.check_explanations_agree_with_views()?;
        call["answer"] = json!(got);
        call["views"] = self.state.sessions().map(|it| self.view(it.id())).collect();
        self.transcript.push(call);
        let as_expected = expected.map_or(!got.starts_with('!'), |expected| expected == got);
        if as_expected { Ok(()) } else { Err(format!("answered {got}")) }
    }

    fn request(&mut self, method: &str, args: &[&str]) -> Result<Request, String> {
        let mut positional = positional(method).iter();
        let mut params = Map::new();
        for arg in args {
            let (name, text) =
                arg.split_once('=').unwrap_or_else(|| (positional.next().unwrap(), arg));
            params.insert(name.into(), typed(name, text));
        }
        let key = params.remove("key");
        if method == "open" {
            self.session = params["session"].as_str().unwrap().into();
        }

        let about = if method == "relaunch" && !params.is_empty() { "evidence" } else { method };
        let (_, known) = Command::METHODS.iter().find(|it| it.0 == about).unwrap();
        let view =
            self.view(params.get("session").and_then(Value::as_str).unwrap_or(&self.session));
        let last_cursor =
            view["digest"].as_array().and_then(|it| it.last()).map(|it| &it["cursor"]);
        let implied = [
            ("session", json!(self.session)),
            ("agent", view["agent"]["number"].clone()),
            ("cursor", json!(last_cursor)),
        ];
        let is_implied = |name| known.contains(&name) && !matches!(method, "woke" | "quit");
        for (name, value) in implied.into_iter().filter(|(name, _)| is_implied(*name)) {
            params.entry(name).or_insert(value);
        }
        let params = if about == method { json!(params) } else { json!({"evidence": [params]}) };

        let command = serde_json::from_value(json!({"method": method, "params": params}));
        let command: Command = command.map_err(|error| error.to_string())?;
        let mut request = Request::new(command);
        request.key = key.and_then(|key| key.as_str().map(Into::into));
        Ok(request)
    }

    fn latest_send(&self, is_wanted: impl Fn(&Value) -> bool) -> String {
        let view = self.view(&self.session);
        let mut sends = view["sends"].as_array().into_iter().flatten();
        let found = sends.rfind(|send| is_wanted(send));
        found.and_then(|send| send["send"].as_str()).unwrap_or("no-such-send").into()
    }
}

fn stored(event: &Event) -> Event {
    serde_json::from_str(&serde_json::to_string(event).unwrap()).unwrap()
}

fn positional(method: &str) -> &'static [&'static str] {
    match method {
        "open" => &["session"],
        "agent_started" => &["agent"],
        "evidence" | "relaunch" => &["found"],
        "send" | "start_task" => &["send", "by"],
        "hand_over" | "withdraw" | "send_answer" => &["send", "answer"],
        "turn_start" => &["turn", "sends"],
        "turn_end" => &["turn", "end"],
        "stop" => &["by", "turn"],
        "stop_answer" => &["answer", "turn"],
        "report" | "mark" => &["state", "text"],
        "wait" | "wait_end" => &["wait", "kind"],
        "pause" | "unpause" => &["group"],
        "join_team" => &["team_agent"],
        "configure_agent" => &["protocol", "program"],
        "set_conversation" => &["conversation", "protocol"],
        "agent_active" => &["active"],
        "ask" => &["prompt", "tool"],
        "respond" => &["prompt", "answer"],
        _ => &[],
    }
}

pub fn typed(name: &str, text: &str) -> Value {
    match (name, text) {
        (_, "true" | "false" | "null" | "[]")
        | (
            "agent" | "agent.number" | "cursor" | "number" | "max_workers" | "retries"
            | "next_try.number",
            _,
        ) => serde_json::from_str(text).unwrap(),
        _ if text.starts_with('[') => serde_json::from_str(text).unwrap(),
        ("sends" | "groups" | "words", _) => text.split_terminator(',').collect(),
        ("at" | "until", _) => millis(text).into(),
        _ if name.ends_with("_at") || name.ends_with("_ms") => millis(text).into(),
        _ => text.into(),
    }
}

/// Reads a time such as `1h2m5s300ms`.
pub fn millis(text: &str) -> u64 {
    let numbers = text.split(char::is_alphabetic).filter(|it| !it.is_empty());
    let units = text.split(char::is_numeric).filter(|it| !it.is_empty());
    let unit_ms = |unit| match unit {
        "h" => 3_600_000,
        "m" => 60_000,
        "s" => 1_000,
        "ms" => 1,
        _ => panic!("no such unit: {unit}"),
    };
    numbers.zip(units).map(|(number, unit)| number.parse::<u64>().unwrap() * unit_ms(unit)).sum()
}
