//! What the host has chosen for an agent: its model, its mode and the host's own MCP servers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Launch;
use crate::mcp::Server;
use crate::out::{list, text};

/// A request that sets one thing.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Choice {
    /// What it sets, for a person.
    pub subject: String,
    pub method: String,
    pub params: Value,
}

/// The requests to make, last first. `opened` is the result of `session/new`, or of a resume.
pub(super) fn choices(launch: &Launch, opened: &Value) -> Result<Vec<Choice>, String> {
    let modes = &opened["modes"]["availableModes"];
    let offered = Vec::from_iter(list(modes).iter().map(|mode| text(&mode["id"])));
    // Some agents take a mode that they do not have, and would then work in another.
    if let Some(mode) = launch.permission_mode.as_deref()
        && !offered.is_empty()
        && !offered.contains(&mode)
    {
        return Err(format!("the agent has no mode {mode:?}; choose from {}", offered.join(", ")));
    }
    let choice = |category: &str, value: &String, method, field: &str| {
        let subject = format!("the {category} {value:?}");
        let mut options = list(&opened["configOptions"]).iter();
        match options.find(|option| option["category"] == category) {
            Some(option) => {
                let params = json!({"configId": option["id"], "value": value});
                Choice { subject, method: "session/set_config_option".into(), params }
            }
            None => Choice { subject, method: String::from(method), params: json!({field: value}) },
        }
    };
    // The mode comes last, since a change of model can reset it.
    let mode =
        launch.permission_mode.iter().map(|it| choice("mode", it, "session/set_mode", "modeId"));
    let model = launch.model.iter().map(|it| choice("model", it, "session/set_model", "modelId"));
    Ok(mode.chain(model).collect())
}

pub(super) fn mcp_server((name, server): (&String, &Server)) -> Value {
    let pairs = |map: &BTreeMap<String, String>| {
        Vec::from_iter(map.iter().map(|(name, value)| json!({"name": name, "value": value})))
    };
    let Server { program, arguments, environment, url, headers } = server;
    match url {
        Some(url) => json!({"type": "http", "name": name, "url": url, "headers": pairs(headers)}),
        None => {
            json!({"name": name, "command": program, "args": arguments, "env": pairs(environment)})
        }
    }
}
