//! In format 1 the supervisor kept a session's conversation and its place in a team in the
//! annotation. This stores them as the facts of format 2, and leaves the annotation as it is.

use lastword_process::Identity;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::Claude;
use crate::command::{JoinTeam, SetConversation, Wait, WaitEnd, Withdraw};
use crate::{AgentState, By, Error, Host, Request, SendState, View};

/// How the id of a briefing began. The rest of it said which entries the briefing held.
const BRIEFING_PREFIX: &str = "digest-";

#[derive(Deserialize)]
struct ConversationNote {
    id: String,
    protocol: String,
    folder: String,
}

/// Each session is one unit, so after a crash a session is either migrated or untouched.
pub(crate) fn migrate(host: &Host) -> Result<(), Error> {
    let mut tickets = Vec::new();
    for session in host.states(None) {
        let annotation = session.annotation_to_migrate();
        let Some(notes) = annotation.and_then(|data| serde_json::from_str::<Value>(data).ok())
        else {
            continue;
        };
        if notes.get("conversation").is_some() || notes.get("team").is_some() {
            let unit = commands(&session.view(host.labels()), &notes);
            tickets.extend((!unit.is_empty()).then(|| host.submit_all(unit)));
        }
    }
    tickets.into_iter().try_for_each(|ticket| match ticket.wait() {
        // Only a host's own data that resembles the notes can be refused.
        Ok(_) | Err(Error::Refused(_)) => Ok(()),
        Err(error) => Err(error),
    })
}

fn commands(view: &View, notes: &Value) -> Vec<Request> {
    let (session, mut unit) = (&view.session, Vec::new());
    if let Some(agent) = notes["team"]["agent"].as_str().filter(|_| is_named_as_a_member(view)) {
        unit.push(JoinTeam::new(session, agent).into());
    }
    if !was_supervised(view) {
        return unit;
    }
    if let Ok(ConversationNote { id, protocol, folder }) =
        ConversationNote::deserialize(&notes["conversation"])
    {
        unit.push(SetConversation::new(session, id, protocol).folder(folder).into());
    }
    // Its entries are still unread, so the rules would send them again after it.
    for send in &view.sends {
        let is_unsent = matches!(send.state, SendState::Queued | SendState::Pending);
        if is_unsent && send.by == By::Host && send.send.starts_with(BRIEFING_PREFIX) {
            unit.push(Withdraw::new(session, &send.send).into());
        }
    }
    // The supervisor used to end this wait by hand when the agent was gone.
    if let Some(timer) = view.waits.iter().find(|wait| *wait.wait == *Claude::TIMER_WAIT) {
        let mut tied = Wait::new(session, &timer.wait, timer.kind).ends_with_agent(true);
        tied.until = timer.until;
        unit.push(match view.agent.as_ref().map(|agent| agent.state) {
            Some(AgentState::Gone) => WaitEnd::new(session, &timer.wait).into(),
            _ => tied.into(),
        });
    }
    unit
}

fn is_named_as_a_member(view: &View) -> bool {
    let rest = view.parent.as_ref().and_then(|parent| view.session.strip_prefix(&**parent));
    rest.is_some_and(|rest| rest.starts_with('/'))
}

/// A host that runs its own agents may use the same keys for something else.
fn was_supervised(view: &View) -> bool {
    let process = view.agent.as_ref().and_then(|agent| agent.process.as_ref());
    process.and_then(Identity::from_data).is_some_and(|identity| identity.is_marked())
}
