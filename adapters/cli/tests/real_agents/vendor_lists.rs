//! Each value in a vendor's list of stop reasons or errors has a row in the translator's table.

use std::fs;

use lastword::agents::{Acp, Claude, Codex};
use serde_json::Value;

use crate::agent::{Agent, programs_folder};
use crate::rig::Rig;

#[test]
#[ignore = "needs real agents"]
fn claude() {
    let types = package_file("@anthropic-ai/claude-agent-sdk/sdk.d.ts");
    assert_has_every_value(Claude::known_values(), |list| {
        let declarations = match list {
            "SDKResultMessage" => ["SDKResultSuccess", "SDKResultError"]
                .map(|name| line_from(from(&types, &format!("type {name} =")), "subtype:"))
                .join(" "),
            "USAGE_LIMIT_ERROR_PREFIXES" => line_from(&types, &format!("const {list}:")).into(),
            _ => line_from(&types, &format!("type {list} =")).into(),
        };
        quoted(&declarations)
    });
}

#[test]
#[ignore = "needs real agents"]
fn codex() {
    let Rig { user, agent, .. } = Rig::with_defaults(Agent::Codex, []);
    let mut command = user.program(&agent.program());
    command.args(["app-server", "generate-json-schema", "--out", "schema"]);
    user.spawn(command).finish().exits(0);
    let schema = fs::read_to_string(user.path("schema/v2/TurnCompletedNotification.json")).unwrap();
    let schema: Value = schema.parse().unwrap();
    assert_has_every_value(Codex::known_values(), |list| cases(&schema["definitions"][list]));
}

#[test]
#[ignore = "needs real agents"]
fn acp() {
    let schema = package_file("@agentclientprotocol/sdk/schema/v1/schema.json");
    let schema: Value = schema.parse().unwrap();
    assert_has_every_value(Acp::known_values(), |list| cases(&schema["$defs"][list]));
}

#[track_caller]
fn assert_has_every_value(tables: Vec<(&str, Vec<String>)>, read: impl Fn(&str) -> Vec<String>) {
    for (list, known) in tables {
        let mut values = read(list);
        assert!(values.len() > 1, "{list} was not found");
        values.retain(|value| !known.contains(value));
        assert!(values.is_empty(), "the table for {list} lacks {values:?}");
    }
}

fn package_file(name: &str) -> String {
    fs::read_to_string(format!("{}/../{name}", programs_folder())).unwrap()
}

fn from<'t>(text: &'t str, start: &str) -> &'t str {
    &text[text.find(start).unwrap()..]
}

fn line_from<'t>(text: &'t str, start: &str) -> &'t str {
    from(text, start).lines().next().unwrap()
}

/// The string literals in some TypeScript.
fn quoted(mut code: &str) -> Vec<String> {
    let mut strings = Vec::new();
    while let Some(start) = code.find(['\'', '"']) {
        let (string, rest) = code[start + 1..].split_once(&code[start..=start]).unwrap();
        strings.push(string.into());
        code = rest;
    }
    strings
}

/// The cases of a JSON Schema's enumeration. One that carries data is an object with one field.
fn cases(schema: &Value) -> Vec<String> {
    let list = |name: &str| schema[name].as_array().into_iter().flatten();
    let own = list("enum").chain(list("required")).chain(schema.get("const"));
    let own = own.map(|case| case.as_str().map_or_else(|| case.to_string(), String::from));
    own.chain(list("anyOf").chain(list("oneOf")).flat_map(cases)).collect()
}
