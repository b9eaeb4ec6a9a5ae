//! An MCP server of the host's own, which an agent is to use.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// One of the host's MCP servers. Give it either a `program` or a `url`.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "McpServer"))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Server {
    /// A program that serves on its standard input and output.
    pub program: Option<String>,
    /// That program's arguments.
    #[serde(default)]
    pub arguments: Vec<String>,
    /// Variables for that program. Their values are never stored.
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    /// Where it serves over HTTP.
    pub url: Option<String>,
    /// Headers for each request to it. Their values are never stored.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

impl fmt::Debug for Server {
    /// The rest can hold keys.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("program", &self.program).finish_non_exhaustive()
    }
}
