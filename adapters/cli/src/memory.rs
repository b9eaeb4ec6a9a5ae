//! What the command keeps with a session, as its annotation: how it was started, and how its last
//! run ended.

use lastword::command::Annotate;
use lastword::limits::MAX_DATA_BYTES;
use lastword::{SendId, SessionId, View};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::setup::Setup;
use crate::tally::Usage;

const KEY: &str = "lastword_run";
/// What the first release kept there. The store has since made facts of them.
const OLD_KEYS: [&str; 2] = ["conversation", "team"];

/// Stores keep this as JSON, so a new field needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct Memory {
    pub setup: Setup,
    pub ending: Option<Ending>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ending {
    /// The message of the run's task.
    pub send: SendId,
    pub exit_code: u8,
    pub structured_output: Option<Value>,
    pub usage: Usage,
}

impl Memory {
    pub fn of(view: &View) -> Option<Self> {
        let mut data: Value = view.data.as_ref()?.parse().ok()?;
        let mut memory: Self = serde_json::from_value(data.get_mut(KEY)?.take()).ok()?;
        // Another host may have given the session a task since.
        memory.ending.take_if(|it| view.task.as_ref().is_none_or(|task| task.send != it.send));
        Some(memory)
    }

    /// The command that stores it. None if that would replace another host's data.
    pub fn to_command(&self, session: &SessionId, before: Option<&View>) -> Option<Annotate> {
        if let Some(data) = before.and_then(|view| view.data.as_ref()) {
            let fields: Map<_, _> = serde_json::from_str(data).ok()?;
            fields.keys().all(|key| key == KEY || OLD_KEYS.contains(&&**key)).then_some(())?;
        }
        Some(Annotate::new(session, self.clone().fitted()))
    }

    /// A setup is kept whole or not at all, since an argument that is left out could be one that
    /// restricts the agent.
    fn fitted(mut self) -> String {
        let fitting = |memory: &Self| {
            Some(json!({KEY: memory}).to_string()).filter(|it| it.len() <= MAX_DATA_BYTES)
        };
        let without_output = fitting(&self).or_else(|| {
            self.ending.as_mut()?.structured_output = None;
            fitting(&self)
        });
        without_output.unwrap_or_else(|| json!({KEY: null}).to_string())
    }
}
