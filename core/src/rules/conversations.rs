//! Q7: which agent serves a session, and what follows when it cannot resume the conversation.

use std::sync::Arc;

use super::{queue, stops};
use crate::command::{ConfigureAgent, ConversationLost, SetConversation};
use crate::draft::Scope;
use crate::event::{EndOrder, Fact};
use crate::reply::{Reply, refuse};
use crate::{AgentConfig, Answer, Conversation, Outcome};

pub(crate) fn configure(s: &mut Scope, command: &ConfigureAgent) -> Reply {
    let ConfigureAgent { protocol, program, folder, arguments, variables, description, .. } =
        command.clone();
    if let Some(theirs) = s.conversation.as_ref().map(|conversation| &conversation.protocol)
        && *theirs != protocol
    {
        refuse!(Invalid, "this conversation is with {theirs}; use that agent, or a new session");
    }
    let config =
        Arc::new(AgentConfig { protocol, program, arguments, folder, variables, description });
    if let Some(agent) = s.serving_agent().filter(|agent| command.restart && !agent.outdated) {
        if agent.was_handed_a_send && s.conversation.is_none() {
            refuse!(
                Busy,
                "the agent of session {:?} has named no conversation that another could resume; \
                 wait for that, or clear the session to begin a new one",
                s.id
            );
        }
        s.emit(Fact::AgentOutdated);
    }
    if s.agent_config.as_ref() != Some(&config) {
        s.emit(Fact::AgentConfigured { config });
    }
    Ok(Answer::Ok)
}

/// No further turn may run with settings that the host has taken back.
pub(crate) fn end_outdated_agent(s: &mut Scope) {
    if s.serving_agent().is_some_and(|agent| agent.outdated) && !s.agent_has_work() {
        stops::end_agent(s, EndOrder::Outdated);
    }
}

pub(crate) fn set(s: &mut Scope, command: &SetConversation) -> Reply {
    let SetConversation { conversation: id, protocol, folder, .. } = command.clone();
    let conversation = Some(Arc::new(Conversation { id, protocol, folder }));
    if s.conversation != conversation {
        s.emit(Fact::ConversationSet { conversation });
    }
    Ok(Answer::Ok)
}

/// A message is not sent to a new conversation, in which it could mean something else.
pub(crate) fn lose(s: &mut Scope, command: &ConversationLost) -> Reply {
    let Some(conversation) = s.conversation.clone() else { return Ok(Answer::Duplicate) };
    if let (Some(there), Some(here)) = (&conversation.folder, &command.folder)
        && there != here
    {
        let problem = format!("this conversation took place in {there:?}; continue it from there");
        queue::refuse_due(s, &Some(problem.into()));
        return Ok(Answer::Ok);
    }
    s.emit(Fact::ConversationSet { conversation: None });
    // Some agents drop a cancelled turn, and then a conversation that has no other.
    let held_nothing = s.past_turns.iter().all(|turn| turn.outcome() == Outcome::Interrupted);
    if !held_nothing {
        let problem =
            "the agent no longer has this conversation; the next message begins a new one";
        queue::refuse_due(s, &Some(problem.into()));
    }
    Ok(Answer::Ok)
}
