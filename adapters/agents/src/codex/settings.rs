//! Opens a thread with the settings that `codex exec` or `codex exec resume` would give it.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::Launch;
use crate::mcp::{SERVER, Server};
use crate::out::list;

/// What a resumed thread keeps from its past, unless the request names it.
const PERMISSIONS: [&str; 6] = [
    "sandbox_mode",
    "sandbox_workspace_write",
    "default_permissions",
    "permissions",
    "approval_policy",
    "approvals_reviewer",
];
const DEFAULT_PROVIDER: &str = "openai";

/// The arguments for the settings that the host has chosen. A JSON string is a TOML one too.
pub(super) fn flags(launch: &Launch) -> impl Iterator<Item = String> {
    let Launch { model, permission_mode, sandbox, .. } = launch;
    let chosen =
        [("model", model), ("approval_policy", permission_mode), ("sandbox_mode", sandbox)];
    let flag = |(name, value): (_, &Option<_>)| {
        Some(["-c".into(), format!("{name}={}", json!(value.as_ref()?))])
    };
    chosen.into_iter().filter_map(flag).flatten()
}

/// The parameters of `thread/start`. `settings` is the result of `config/read`.
pub(super) fn to_start(launch: &Launch, settings: &Value) -> Value {
    let mut params = json!({"config": mcp_servers(launch)});
    // Codex takes a `cwd` here for the person's word that they trust the project, and stores that.
    if is_trust_decided(&launch.folder, settings) {
        params["cwd"] = json!(launch.folder);
    }
    params
}

/// The parameters of `thread/resume`, whose `cwd` marks nothing as trusted.
pub(super) fn to_resume(launch: &Launch, thread: &str, settings: &Value) -> Value {
    let mut config = mcp_servers(launch);
    for flags in layers(settings, "sessionFlags") {
        let given = |name: &str| Some((name.into(), flags["config"].get(name)?.clone()));
        config.extend(PERMISSIONS.into_iter().filter_map(given));
    }
    json!({
        "threadId": thread,
        "cwd": launch.folder,
        "config": config,
        // Naming the provider makes Codex take the model and its effort from today's settings too.
        "modelProvider": settings["config"]["model_provider"].as_str().unwrap_or(DEFAULT_PROVIDER),
        // The history lists a killed turn as interrupted, which proves no Stop.
        "excludeTurns": true,
    })
}

fn mcp_servers(launch: &Launch) -> Map<String, Value> {
    let server = |(program, arguments): &(String, Vec<String>)| {
        let server = json!({
            "command": program,
            "args": arguments,
            "required": true,
            // The approval is the server's own, so no other tool can pass for one of these.
            "default_tools_approval_mode": "approve",
            // Otherwise Codex's own models see these tools only after a search, or inside a script.
            "omit_tools_from": ["deferred", "code_mode"],
        });
        (format!("mcp_servers.{SERVER}"), server)
    };
    let hosts_own = launch.mcp_servers.iter().map(|(name, server)| {
        let Server { program, arguments, environment, url, headers } = server;
        let server = match url {
            Some(url) => json!({"url": url, "http_headers": headers}),
            None => json!({"command": program, "args": arguments, "env": environment}),
        };
        (format!("mcp_servers.{name}"), server)
    });
    hosts_own.chain(launch.tools.iter().map(server)).collect()
}

/// Whether the person has said if they trust this folder, or the project whose settings it uses.
fn is_trust_decided(folder: &str, settings: &Value) -> bool {
    let uses_project = layers(settings, "project").any(|layer| layer["disabledReason"].is_null());
    let mut projects = settings["config"]["projects"].as_object().into_iter().flatten();
    projects.any(|(path, project)| {
        let covers = path == folder || uses_project && Path::new(folder).starts_with(path);
        covers && project["trust_level"].is_string()
    })
}

fn layers<'s>(settings: &'s Value, kind: &'s str) -> impl Iterator<Item = &'s Value> {
    list(&settings["layers"]).iter().filter(move |layer| layer["name"]["type"] == kind)
}
