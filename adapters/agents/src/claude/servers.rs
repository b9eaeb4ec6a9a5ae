//! The host's own MCP servers. Anyone can read a command line, so their secrets go in the
//! environment, from which Claude Code fills them in.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::mcp::Server;

/// The argument that names them, and the variables that it refers to.
pub(super) fn settings(
    servers: &BTreeMap<String, Server>,
) -> (Option<String>, Vec<(String, String)>) {
    let mut variables = Vec::new();
    let mut hidden = |secrets: &BTreeMap<String, String>| {
        let refer = |(name, secret): (&String, &String)| {
            let variable = format!("LASTWORD_MCP_{}", variables.len());
            variables.push((variable.clone(), secret.clone()));
            (name.clone(), Value::from(format!("${{{variable}}}")))
        };
        Map::from_iter(secrets.iter().map(refer))
    };
    let described = servers.iter().map(|(name, server)| {
        let Server { program, arguments, environment, url, headers } = server;
        let server = match url {
            Some(url) => json!({"type": "http", "url": url, "headers": hidden(headers)}),
            None => json!({"command": program, "args": arguments, "env": hidden(environment)}),
        };
        (name.clone(), server)
    });
    let config = json!({"mcpServers": Map::from_iter(described)});
    ((!servers.is_empty()).then(|| format!("--mcp-config={config}")), variables)
}
