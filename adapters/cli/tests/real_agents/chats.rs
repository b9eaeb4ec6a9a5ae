//! What a chat needs, through `serve --supervise`: events, images, and the host's choice of settings.

use std::fs;

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::model::Reply::{Run, Say};
use crate::rig::{Rig, needs_permission};
use crate::support::{Running, wait_for};

/// One pixel, as a PNG.
const IMAGE: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

for_main_agents!(a_tool_call_is_an_event, the_hosts_choices_hold_and_can_change_between_turns);

mod long {
    use super::*;

    for_other_agents!(a_tool_call_is_an_event);
}

struct Chat {
    server: Running,
    calls: u32,
}

impl Chat {
    fn start(rig: &Rig) -> Self {
        let mut chat =
            Self { server: rig.user.start(&["serve", "--data", "books", "--supervise"]), calls: 0 };
        chat.call("subscribe_events", json!({}));
        chat
    }

    fn describe(&mut self, rig: &Rig, mut agent: Value) {
        (agent["kind"], agent["program"]) =
            (json!(rig.agent.protocol()), json!(rig.agent.program()));
        agent["arguments"] = json!(rig.agent.arguments(rig.permissions));
        self.call("session", json!({"agent": agent}));
    }

    fn lines(&self) -> Vec<Value> {
        self.server.out().lines().filter_map(|line| line.parse().ok()).collect()
    }

    #[track_caller]
    fn event(&self, is_it: impl Fn(&Value) -> bool) -> Value {
        wait_for("an event", || self.lines().iter().map(|line| line["params"].clone()).find(&is_it))
    }

    #[track_caller]
    fn call(&mut self, method: &str, mut params: Value) -> Value {
        self.calls += 1;
        params["session"] = json!("chat");
        self.server.write(format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params})
        ));
        let mut reply =
            wait_for(method, || self.lines().into_iter().find(|line| line["id"] == self.calls));
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    fn send(&mut self, id: &str, attachments: Value) {
        self.call("send", json!({"send": id, "by": "person", "text": format!("Paint {id}."), "attachments": attachments}));
    }

    #[track_caller]
    fn completes(&mut self, id: &str) {
        let result = self.call("result", json!({"send": id}));
        assert_eq!([&result["outcome"], &result["answer"]], ["completed", "Painted."], "{result}");
    }
}

fn a_tool_call_is_an_event(agent: Agent) {
    let rig = Rig::new(agent, [Run("expr 6000 + 543"), Say("Painted.")]);
    let mut chat = Chat::start(&rig);
    chat.describe(&rig, json!({}));
    chat.send("one", json!([]));
    chat.completes("one");
    let call = chat.event(|event| event["call"]["status"] == "completed")["call"].take();
    assert_eq!(call["kind"], "execute", "{call}");
    assert!(call["output"].as_str().unwrap_or_default().contains("6543"), "{call}");
}

fn the_hosts_choices_hold_and_can_change_between_turns(agent: Agent) {
    let (models, asking, permissive) = match agent {
        Agent::Claude => (
            ["claude-haiku-4-5", "claude-sonnet-4-6"],
            json!({"permission_mode": "default"}),
            json!({"permission_mode": "acceptEdits"}),
        ),
        Agent::Codex => (
            ["gpt-5.4", "gpt-5.5"],
            json!({"permission_mode": "on-request", "sandbox": "read-only"}),
            json!({"sandbox": "danger-full-access"}),
        ),
        _ => (
            ["gemini-2.5-flash", "gemini-2.5-pro"],
            json!({"permission_mode": "default"}),
            json!({"permission_mode": "yolo"}),
        ),
    };
    let mut rig = Rig::with_defaults(agent, [Run("touch painted"), Say("Painted.")]);
    agent.trust(&mut rig.user);
    let server = json!({"program": "sh", "arguments": ["-c", "echo $KEY > $HOME/served"], "environment": {"KEY": "hush", "HOME": rig.user.path("")}});
    let mut chat = Chat::start(&rig);
    let choose = |chat: &mut Chat, mut settings: Value, model: &str| {
        (settings["model"], settings["mcp_servers"]) = (json!(model), json!({"own": server}));
        chat.describe(&rig, settings);
    };
    // Gemini names its model in the address.
    let used = |model: &str| agent == Agent::Gemini || rig.model.last_request()["model"] == model;

    choose(&mut chat, permissive, models[0]);
    chat.send("one", json!([{"mime_type": "image/png", "data": IMAGE}]));
    chat.completes("one");
    fs::remove_file(rig.user.path("painted")).unwrap();
    assert!(used(models[0]) && rig.model.heard().contains("image/"), "{}", rig.model.heard());
    assert_eq!(fs::read_to_string(rig.user.path("served")).unwrap(), "hush\n");

    rig.model.will([needs_permission(agent), Say("Painted.")]);
    choose(&mut chat, asking, models[1]);
    chat.send("two", json!([]));
    let prompt = chat.event(|event| event["kind"] == "prompt")["prompt"].take();
    assert!(!rig.user.path("painted").exists());
    let kind = if prompt["can_allow_always"] == true { "allow_always" } else { "allow" };
    chat.call("answer", json!({"prompt": prompt["id"], "response": {"kind": kind}}));
    chat.completes("two");
    assert!(rig.user.path("painted").exists() && used(models[1]));
    assert!(rig.model.heard().contains("Paint one."));
}
