//! What a session holds that format 1 had no place for. Add new kinds at the end.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ids::Ordinal;
use crate::session::{Agent, Briefing, CarryOn, Prompt, Response, Send, Task, Timer, Window};
use crate::{
    AgentConfig, AgentNumber, Attachment, Conversation, Data, Detail, SendId, Session, Text,
    Timestamp, TurnId, WaitId,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Addition {
    Timer {
        timer: Timer,
        due: Timestamp,
    },
    Quit,
    Script,
    TeamAgent(Text),
    AgentConfig(Arc<AgentConfig>),
    Conversation(Arc<Conversation>),
    Task(Arc<Task>),
    Briefing(Arc<Briefing>),
    Agent {
        agent: AgentNumber,
        active: bool,
        detail: Option<Detail>,
        background_banned: bool,
        background_end_listed_at: Ordinal,
    },
    Wait {
        wait: WaitId,
        tied_to_agent: bool,
        prompt: Option<Arc<Prompt>>,
    },
    /// The send is named by its place in the history, since an id can come again.
    Attachments {
        made_at: Ordinal,
        attachments: Vec<Attachment>,
    },
    AgentLacksTools(AgentNumber),
    AgentOutdated(AgentNumber),
    SendData {
        made_at: Ordinal,
        data: Data,
    },
    OpenedAt(Timestamp),
    /// The messages of each turn, oldest turn first.
    TurnSends(Vec<Window<SendId>>),
    CarryOn(Arc<CarryOn>),
    Responses(Window<Arc<Response>>),
    LastWords {
        turn: TurnId,
        words: Text,
    },
}

impl Addition {
    pub fn all_of(session: &Session) -> Vec<Self> {
        let mut all = Vec::new();
        for timer in Timer::ALL.into_iter().skip(Timer::IN_FORMAT_1) {
            all.extend(session.timer(timer).map(|due| Self::Timer { timer, due }));
        }
        all.extend(session.quit.then_some(Self::Quit));
        all.extend(session.is_script.then_some(Self::Script));
        all.extend(session.team_agent.clone().map(Self::TeamAgent));
        all.extend(session.agent_config.clone().map(Self::AgentConfig));
        all.extend(session.conversation.clone().map(Self::Conversation));
        all.extend(session.task.clone().map(Self::Task));
        all.extend(session.briefing.clone().map(Self::Briefing));
        all.extend(session.replaced.iter().chain(&session.agent).filter_map(Self::of_agent));
        for agent in session.replaced.iter().chain(&session.agent) {
            all.extend(agent.lacks_tools.then_some(Self::AgentLacksTools(agent.number)));
            all.extend(agent.outdated.then_some(Self::AgentOutdated(agent.number)));
        }
        for wait in session.waits.iter().filter(|wait| wait.tied_to_agent || wait.prompt.is_some())
        {
            let (tied_to_agent, prompt) = (wait.tied_to_agent, wait.prompt.clone());
            all.push(Self::Wait { wait: wait.id.clone(), tied_to_agent, prompt });
        }
        let sends = session.sends.oldest_first();
        let open = sends.iter().map(|send| (send.made_at, &send.attachments));
        let past = (session.past_sends.iter())
            .filter_map(|send| Some((send.made_at, &send.undelivered.as_ref()?.attachments)));
        for (made_at, attachments) in open.chain(past).filter(|(_, list)| !list.is_empty()) {
            all.push(Self::Attachments { made_at, attachments: attachments.clone() });
        }
        let open = sends.iter().map(|send| (send.made_at, &send.data));
        let past = session.past_sends.iter().map(|send| (send.made_at, &send.data));
        for (made_at, data) in open.chain(past) {
            all.extend(data.clone().map(|data| Self::SendData { made_at, data }));
        }
        all.extend(session.opened_at.0.map(Self::OpenedAt));
        let turns = session.past_turns.iter().chain(&session.turn);
        let sends = Vec::from_iter(turns.map(|turn| turn.sends.0.clone()));
        all.extend((!sends.is_empty()).then_some(Self::TurnSends(sends)));
        all.extend(session.carry_on.clone().map(Self::CarryOn));
        let last_words = session.last_words.as_deref().cloned();
        all.extend(last_words.map(|(turn, words)| Self::LastWords { turn, words }));
        let responses = session.agent.iter().map(|agent| &agent.responses);
        all.extend(responses.filter(|window| window.len() > 0).cloned().map(Self::Responses));
        all
    }

    fn of_agent(agent: &Agent) -> Option<Self> {
        let Agent { number, active, background_banned, background_end_listed_at, .. } = *agent;
        let detail = agent.detail.clone();
        let has_any =
            active || detail.is_some() || background_banned || background_end_listed_at.get() > 0;
        has_any.then_some(Self::Agent {
            agent: number,
            active,
            detail,
            background_banned,
            background_end_listed_at,
        })
    }

    /// Gives up, with `None`, on an addition to something that the session does not hold.
    pub fn restore(self, session: &mut Session) -> Option<()> {
        match self {
            Self::Timer { timer, due } => session.timers[timer as usize] = Some(due),
            Self::Quit => session.quit = true,
            Self::Script => session.is_script = true,
            Self::TeamAgent(name) => session.team_agent = Some(name),
            Self::AgentConfig(config) => session.agent_config = Some(config),
            Self::Conversation(conversation) => session.conversation = Some(conversation),
            Self::Task(task) => session.task = Some(task),
            Self::Briefing(briefing) => session.briefing = Some(briefing),
            Self::Agent { agent, active, detail, background_banned, background_end_listed_at } => {
                let agent = agent_mut(session, agent)?;
                (agent.active, agent.detail) = (active, detail);
                agent.background_banned = background_banned;
                agent.background_end_listed_at = background_end_listed_at;
            }
            Self::AgentLacksTools(agent) => agent_mut(session, agent)?.lacks_tools = true,
            Self::AgentOutdated(agent) => agent_mut(session, agent)?.outdated = true,
            Self::SendData { made_at, data } => {
                if session.sends.change(made_at, |open| open.data = Some(data.clone())).is_none() {
                    session.past_sends.find_mut(|send| send.made_at == made_at)?.data = Some(data);
                }
            }
            Self::CarryOn(carry_on) => session.carry_on = Some(carry_on),
            Self::Responses(responses) => session.agent.as_mut()?.responses = responses,
            Self::LastWords { turn, words } => session.last_words = Some((turn, words).into()),
            Self::OpenedAt(at) => session.opened_at.0 = Some(at),
            Self::TurnSends(all) => {
                for (turn, sends) in session.past_turns.iter_mut().chain(&mut session.turn).zip(all)
                {
                    turn.sends.0 = sends;
                }
            }
            Self::Wait { wait, tied_to_agent, prompt } => {
                let wait = session.wait_mut(&wait)?;
                (wait.tied_to_agent, wait.prompt) = (tied_to_agent, prompt);
            }
            Self::Attachments { made_at, attachments } => {
                let attach = |open: &mut Send| open.attachments = attachments.clone();
                if session.sends.change(made_at, attach).is_none() {
                    let past = session.past_sends.find_mut(|send| send.made_at == made_at)?;
                    Arc::make_mut(past.undelivered.as_mut()?).attachments = attachments;
                }
            }
        }
        Some(())
    }
}

fn agent_mut(session: &mut Session, number: AgentNumber) -> Option<&mut Agent> {
    let current = session.agent.as_mut().filter(|current| current.number == number);
    current.or_else(|| session.replaced.find_mut(|old| old.number == number))
}
