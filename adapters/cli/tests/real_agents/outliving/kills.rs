//! The host of an agent that is kept alive is killed again and again, at random moments.
//!
//! `LASTWORD_TEST_SWEEP` is the number of runs for each agent, and `LASTWORD_TEST_SEED` the first
//! one's seed.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use std::{env, thread};

use fastrand::Rng;
use serde_json::{Value, json};

use super::WORDS;
use crate::agent::Agent;
use crate::model::Reply::{Call, Say, Trickle, Until};
use crate::rig::{Rig, needs_permission, report};
use crate::support::server::{Server, one_story, text_of};
use crate::support::{User, assert_has, column, wait_for};

for_main_agents!(a_turn_survives_any_kills_unless_it_is_stopped);

const MESSAGE: &str = "Paint the fence.";

/// Hosts that follow one another on one store, and all the events that they have had.
struct Hosts<'r> {
    user: &'r User,
    /// What each host asks for as it starts. It is safe to repeat.
    first_call: (&'static str, Value),
    events: Vec<Value>,
    kills: u32,
}

struct Host {
    server: Server,
    answered: Vec<Value>,
}

impl Hosts<'_> {
    fn start(&self) -> Host {
        let mut server = Server::start(self.user, &["--keep-alive=5m"]);
        server.request("subscribe_events", json!({}));
        server.request(self.first_call.0, self.first_call.1.clone());
        Host { server, answered: Vec::new() }
    }

    fn kill(&mut self, host: Host) {
        self.events.extend(host.server.crash());
        self.kills += 1;
    }

    /// It lives for 1 to 512 ms, and mostly so briefly that it dies as it attaches.
    fn start_and_kill(&mut self, random: &mut Rng) {
        let (mut host, began) = (self.start(), Instant::now());
        let life = Duration::from_secs_f64((random.f64() * 9.0).exp2() / 1000.0);
        while began.elapsed() < life {
            self.allow_prompts(&mut host);
            thread::sleep(Duration::from_millis(1));
        }
        self.kill(host);
    }

    /// As a person would who still sees a prompt, it also answers those that are answered already.
    fn allow_prompts(&self, host: &mut Host) {
        let own = host.server.events();
        for event in self.events.iter().chain(&own).filter(|event| event["kind"] == "prompt") {
            let answer = json!({"session": event["session"], "prompt": event["prompt"]["id"], "response": {"kind": "allow"}});
            if !host.answered.contains(&answer) {
                host.server.request("answer", answer.clone());
                host.answered.push(answer);
            }
        }
    }

    #[track_caller]
    fn run_until(&self, host: &mut Host, is_reached: impl Fn(&mut Server) -> bool) {
        wait_for("the stage", || {
            self.allow_prompts(host);
            is_reached(&mut host.server).then_some(())
        });
    }

    fn finish(&mut self, mut host: Host) {
        host.server.call("quit", json!({}));
        host.server.running.end_input();
        self.user.wait_until_no_process_is_left();
        self.events.extend(host.server.events());
    }
}

fn a_turn_survives_any_kills_unless_it_is_stopped(agent: Agent) {
    let number = |name, default| env::var(name).map_or(default, |it| it.parse::<u64>().unwrap());
    let (first, runs) = (number("LASTWORD_TEST_SEED", 1), number("LASTWORD_TEST_SWEEP", 3));
    let mut tally = BTreeMap::<_, u32>::new();
    for seed in first..first + runs {
        eprintln!("{agent:?}, seed {seed}");
        let replies = [needs_permission(agent), report("done", "It is blue."), Trickle(WORDS)];
        let rig = Rig::new(agent, replies).untrusted();
        let mut description = rig.description();
        description["deny_prompts"] = json!(false);
        let task = json!({"session": "job", "text": MESSAGE, "agent": description, "carry_on": {"retries": 3}});
        let mut hosts =
            Hosts { user: &rig.user, first_call: ("run_task", task), events: Vec::new(), kills: 0 };

        let (mut random, mut host) = (Rng::with_seed(seed), hosts.start());
        let has_event =
            |server: &Server, kind| server.events().iter().any(|event| event["kind"] == kind);
        hosts.run_until(&mut host, |server| match seed % 5 {
            0 => server.view("job")["agent"].is_object(),
            1 => server.view("job")["sends"][0]["state"] != "pending",
            2 => has_event(server, "prompt"),
            3 => has_event(server, "prompt_withdrawn"),
            _ => has_event(server, "text"),
        });
        hosts.kill(host);
        (0..random.u32(0..8)).for_each(|_| hosts.start_and_kill(&mut random));

        let case = if seed % 4 == 3 { stop(&rig, &mut hosts) } else { complete(&rig, &mut hosts) };
        for heard in rig.model.conversations() {
            assert_eq!(heard.matches(MESSAGE).count(), 1, "{heard}");
        }
        *tally.entry(case).or_default() += 1;
        *tally.entry("kills").or_default() += hosts.kills;
    }
    eprintln!("{agent:?}, {runs} runs: {tally:#?}");
}

fn complete(rig: &Rig, hosts: &mut Hosts) -> &'static str {
    let mut host = hosts.start();
    hosts.run_until(&mut host, |server| !server.view("job")["task"]["outcome"].is_null());
    let view = host.server.view("job");
    assert_eq!(view["task"]["outcome"], "done", "{view:#}");
    assert_eq!(column(&view["turns"], "outcome"), ["completed"], "{view:#}");
    let entries =
        host.server.call("history", json!({"topics": ["wait", "report"]}))["entries"].take();
    let mut entries = entries.as_array().unwrap().clone();
    // An agent that was still starting up is not re-attached, and is out of contact until it is ended.
    entries.retain(|entry| {
        let about = &entry["event"]["digest_noted"]["entry"]["about"];
        entry["what"]["news"] != "unconfirmed" || !about["turn"].is_null()
    });
    let entries = Value::from(entries);
    let kinds = column(&column(&entries, "what").into(), "kind");
    for once in ["asked", "responded", "news"] {
        assert_eq!(kinds.iter().filter(|kind| *kind == once).count(), 1, "{once} in {entries:#}");
    }
    hosts.finish(host);

    let story = one_story("job", &hosts.events);
    assert_eq!(text_of(&story).trim(), WORDS);
    assert_eq!(rig.model.conversations().len(), 3);
    assert!(rig.user.path("painted").exists());
    "completed"
}

/// The last host dies as soon as it has acknowledged the Stop.
fn stop(rig: &Rig, hosts: &mut Hosts) -> &'static str {
    let mut host = hosts.start();
    let had_turn = host.server.view("job")["turns"][0].is_object();
    let answer =
        host.server.call("stop", json!({"session": "job", "by": "person"}))["answer"].take();
    if answer != "recorded" {
        hosts.kill(host);
        complete(rig, hosts);
        return "completed before the Stop";
    }
    hosts.kill(host);
    // An agent that never had the message may rest until the next host.
    if had_turn {
        rig.user.wait_until_no_process_is_left();
    }
    let mut host = hosts.start();
    let view = host.server.view("job");
    assert_has(&view, json!({"hold": "stopped", "busy": false, "next_try": null}));
    hosts.finish(host);
    one_story("job", &hosts.events);

    let outcomes = column(&view["turns"], "outcome");
    if outcomes == ["completed"] {
        return "completed as the Stop came";
    }
    assert!(outcomes.is_empty() || outcomes == ["interrupted"], "{view:#}");
    assert!(view["label"].as_str().unwrap().starts_with("Interrupted after"), "{view:#}");
    "interrupted"
}

mod long {
    use super::*;

    #[test]
    #[ignore = "needs real agents"]
    fn a_team_of_20_survives_kills() {
        let mut rig = Rig::new(Agent::Claude, []);
        let work =
            Until("has your report", report("done", "It is blue.").into(), Trickle(WORDS).into());
        let _workers_model = rig.add(Agent::Codex, [work]);
        let names = Vec::from_iter((0..20).map(|number| format!("w{number:02}")));
        let start = |name| Call("start_worker", json!({"name": name, "task": MESSAGE}));
        rig.model.will_order(Vec::from_iter(names.iter().map(start).chain([Say("I see.")])));

        let arguments = Agent::Codex.arguments(rig.permissions);
        let worker =
            json!({"kind": "codex", "program": Agent::Codex.program(), "arguments": arguments});
        let mut leader = rig.description();
        leader["team"] = json!({"agents": [{"name": "codex", "agent": worker}], "max_workers": 20});
        let task = json!({"session": "lead", "text": "Have it painted.", "agent": leader});
        let mut hosts =
            Hosts { user: &rig.user, first_call: ("run_task", task), events: Vec::new(), kills: 0 };

        let mut random = Rng::with_seed(0);
        for workers in 1..=names.len() {
            let mut host = hosts.start();
            let count = |server: &mut Server| {
                server.call("sessions", json!({}))["sessions"].as_array().unwrap().len()
            };
            hosts.run_until(&mut host, |server| count(server) >= workers + 2);
            thread::sleep(Duration::from_millis(random.u64(..1500)));
            hosts.kill(host);
            hosts.start_and_kill(&mut random);
        }
        let mut host = hosts.start();
        hosts.run_until(&mut host, |server| !server.view("lead")["task"]["outcome"].is_null());
        for name in &names {
            let view = host.server.view(&format!("lead/{name}"));
            assert_eq!(column(&view["turns"], "outcome"), ["completed"], "{view:#}");
        }
        let outcomes = column(&host.server.view("lead")["turns"], "outcome");
        assert!(outcomes.iter().all(|outcome| outcome == "completed"), "{outcomes:?}");
        hosts.finish(host);

        let heard = rig.model.heard_as_orchestrator();
        for name in &names {
            assert_eq!(heard.matches(&format!("Started {name}.")).count(), 1, "{name}: {heard}");
            assert_eq!(
                heard.matches(&format!("Worker {name} reported")).count(),
                1,
                "{name}: {heard}"
            );
            assert_eq!(text_of(&one_story(&format!("lead/{name}"), &hosts.events)).trim(), WORDS);
        }
        eprintln!("the team survived {} kills", hosts.kills);
    }
}
