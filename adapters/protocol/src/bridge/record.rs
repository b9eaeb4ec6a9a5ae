//! Stores the commands among a translator's steps.

use lastword::{Host, Reason, Ticket};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::commands;
use crate::failure::Failure;
use crate::params::typed;
use crate::pending::Pending;

/// Steps as a binding's user gives them back, who may have changed them or added some.
pub struct Steps(Vec<Step>);

#[derive(Deserialize)]
struct Step {
    kind: Option<String>,
    command: Option<Call>,
}

#[derive(Deserialize)]
struct Call {
    method: String,
    params: Option<Box<RawValue>>,
}

impl Step {
    fn is_submit(&self) -> bool {
        self.kind.as_deref() == Some("submit")
    }
}

impl Steps {
    pub fn parse(json: &str) -> Result<Self, Failure> {
        typed(json).map(Self).map_err(|problem| Failure::invalid_params("record", problem))
    }

    pub fn has_commands(&self) -> bool {
        self.0.iter().any(Step::is_submit)
    }

    /// The places of the steps that the host carries out itself.
    pub fn others(&self) -> Value {
        let others = self.0.iter().enumerate().filter(|(_, step)| !step.is_submit());
        others.map(|(place, _)| json!(place)).collect()
    }

    /// Submits every command at once, so that they share a sync. The result is [`Steps::others`],
    /// or the first failure that the host must hear of.
    pub fn record(self, host: &Host) -> Pending {
        let submit = |step: &Step| {
            let missing = || Failure::invalid_params("record", "missing field `command`");
            let call = step.command.as_ref().ok_or_else(missing)?;
            let request = commands::parse(&call.method, call.params.as_deref())?;
            Ok((!host.is_needless_heartbeat(&request)).then(|| host.submit(request)))
        };
        let tickets: Vec<Result<_, Failure>> =
            self.0.iter().filter(|step| step.is_submit()).map(submit).collect();
        Pending::blocking(move || {
            let results = Vec::from_iter(
                tickets.into_iter().map(|ticket| Ok(ticket?.map(Ticket::wait).transpose()?)),
            );
            let mut failures = results.into_iter().filter_map(Result::err);
            failures.find(must_surface).map_or_else(|| Ok(self.others()), Err)
        })
    }
}

/// A refusal is passed over, since the rules know better than the agent. But an unknown session or
/// agent means that the host gave the translator the wrong one.
fn must_surface(failure: &Failure) -> bool {
    matches!(failure.refusal(), None | Some(Reason::UnknownSession | Reason::UnknownAgent))
}
