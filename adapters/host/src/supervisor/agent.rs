//! What to run, and what the supervisor remembers of a session's conversation.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::View;
use crate::agents::Claude;
use crate::command::Annotate;

/// How to start a session's agent. It inherits the host's environment.
#[derive(Clone, Debug)]
pub struct Agent {
    program: OsString,
    leading: Vec<OsString>,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    folder: Option<PathBuf>,
}

impl Agent {
    /// Claude Code, as `claude` on the `PATH`. A worker also gets the `report` tool.
    pub fn claude() -> Self {
        let (leading, arguments, environment) = Default::default();
        Self { program: "claude".into(), leading, arguments, environment, folder: None }
    }

    /// Runs another program that speaks the same protocol. `leading` comes before all other
    /// arguments, as a wrapper or a subcommand needs.
    #[must_use]
    pub fn program(self, program: impl Into<OsString>, leading: &[&str]) -> Self {
        Self { program: program.into(), leading: leading.iter().map(Into::into).collect(), ..self }
    }

    /// Adds arguments after those that the protocol needs.
    #[must_use]
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Sets an environment variable.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Sets the folder that it works in. The default is the host's.
    #[must_use]
    pub fn current_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    pub(super) fn folder(&self) -> String {
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        folder.canonicalize().as_deref().unwrap_or(folder).to_string_lossy().into()
    }

    pub(super) fn command(&self, view: &View) -> Command {
        let conversation = Conversation::of(view).map(|it| it.id);
        let mut command = Command::new(&self.program);
        command
            .args(&self.leading)
            .args(Claude::arguments(conversation.as_deref(), view.parent.is_some()))
            .args(&self.arguments)
            .envs(Claude::ENVIRONMENT.iter().copied())
            .envs(self.environment.iter().cloned())
            .current_dir(self.folder.as_deref().unwrap_or(Path::new(".")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // So that a terminal's Ctrl-C reaches the host alone, which records it first.
            .process_group(0);
        command
    }
}

/// Kept in the session's annotation, under a key of its own.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Conversation {
    pub id: String,
    /// Some versions of Claude Code find a conversation only from the folder where it took place.
    pub folder: String,
}

impl Conversation {
    const KEY: &str = "conversation";

    pub fn of(view: &View) -> Option<Self> {
        serde_json::from_value(annotation(view).remove(Self::KEY)?).ok()
    }

    pub fn store(view: &View, conversation: Option<Self>) -> Annotate {
        let mut annotation = annotation(view);
        annotation.insert(Self::KEY.into(), json!(conversation));
        Annotate::new(&view.session, Value::from(annotation).to_string())
    }
}

/// The host's own data is kept: beside ours if it is a JSON object, or else under `data`.
fn annotation(view: &View) -> Map<String, Value> {
    let Some(data) = &view.data else { return Map::new() };
    serde_json::from_str(data).unwrap_or_else(|_| Map::from_iter([("data".into(), json!(data))]))
}
