//! Which agent serves a session, and which tools it gets.

use std::sync::Arc;

use serde_json::Value;

use super::notes::{Membership, Note};
use super::team::{self, Seat};
use super::{Agent, Shared};
use crate::agents::mcp;
use crate::{SessionId, View};

#[derive(Clone)]
pub(super) struct Role {
    pub agent: Agent,
    pub seat: Option<Seat>,
    is_worker: bool,
}

impl Role {
    /// The host chooses for the sessions that it opened, and a team's leader for all below it.
    pub fn of(shared: &Shared, view: &View) -> Result<Self, String> {
        let (leader, depth) = team::leader(&shared.host, view.clone());
        let mut agent = (shared.agent_for)(&leader);
        let seat = agent.team.clone().map(|team| Seat { team, leader: leader.session, depth });
        if let Some(Membership { agent: name }) = Membership::of(view).filter(|_| depth > 0) {
            let chosen = seat.as_ref().and_then(|seat| seat.team.agent_named(&name));
            let missing = || format!("this worker's team no longer has an agent named {name:?}");
            agent = chosen.ok_or_else(missing)?.clone();
        }
        Ok(Self { agent, seat, is_worker: view.parent.is_some() })
    }

    pub fn tools(&self) -> Vec<Value> {
        let report = self.is_worker.then(mcp::report_tool);
        report.into_iter().chain(self.seat.iter().flat_map(team::tools)).collect()
    }

    /// Answers an MCP message. `caller` is the session whose connection it came over.
    pub fn serve(
        &self,
        shared: &Arc<Shared>,
        caller: &SessionId,
        message: &Value,
    ) -> Option<Value> {
        mcp::serve(message, &self.tools(), |name, arguments| match &self.seat {
            Some(seat) if name != "report" => team::call(shared, seat, caller, name, arguments),
            _ => match shared.host.call(mcp::report(caller, arguments)?) {
                Ok(_) => Ok("Your orchestrator has your report.".into()),
                Err(error) => Err(format!("the report was not stored: {error}")),
            },
        })
    }
}
