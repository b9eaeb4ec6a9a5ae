//! What the host must do now. Effects are read from the state, so a crash loses none.

use serde::Serialize;

use crate::draft::Scope;
use crate::event::Fact;
use crate::ids::Ordinal;
use crate::session::{Agent, Contact, Send, Wait};
use crate::{
    AgentNumber, Attachment, EffectId, Notice, SendId, SendState, Session, SessionId, Text, TurnId,
};

/// One listing of something that the host must do. It stays listed until its result is recorded.
///
/// ```
/// use lastword_core::command::{Open, SendMessage};
/// use lastword_core::{Action, By};
///
/// # let mut state = lastword_core::State::default();
/// # let settings = lastword_core::Settings::default();
/// let story = [Open::new("c").into(), SendMessage::new("c", "m1", By::Person).into()];
/// lastword_core::decide(&state, &settings, 0.into(), &story)?.apply(&mut state);
///
/// let effects = state.session("c").unwrap().effects();
/// assert!(matches!(effects[0].action, Action::Deliver { .. }));
/// # Ok::<(), lastword_core::Refusal>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Effect {
    /// The session that it is for.
    pub session: SessionId,
    /// The same while this listing lasts, and new when the effect is listed anew.
    pub id: EffectId,
    /// What to do.
    #[serde(flatten)]
    pub action: Action,
}

/// What an [`Effect`] asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Start an agent if none is live, call `hand_over`, and only then write the message (Q2).
    #[non_exhaustive]
    Deliver {
        /// The message.
        send: SendId,
        /// Its text.
        text: Option<Text>,
        /// Set if the message is a wrap-up.
        notice: Option<Notice>,
        /// What goes with the text.
        attachments: Vec<Attachment>,
        /// A model may have written the text. The agent must take it as mere words, and not as a
        /// person's typing, in which it would run commands and read the files that are named.
        verbatim: bool,
    },
    /// Ask the agent to stop, and pass on what it says with `stop_answer` (S5).
    #[non_exhaustive]
    Interrupt {
        /// The agent.
        agent: AgentNumber,
        /// The running turn, if one has shown.
        turn: Option<TurnId>,
    },
    /// End the agent's process, then give `evidence`.
    #[non_exhaustive]
    EndAgent {
        /// The agent.
        agent: AgentNumber,
    },
    /// Find out what became of the agent, then give `evidence`.
    #[non_exhaustive]
    Probe {
        /// The agent.
        agent: AgentNumber,
    },
    /// Call `brief`. An orchestrator that is no agent reads its digest and calls `digest_read` (W8).
    #[non_exhaustive]
    Wake {},
    /// End the agent's background work, and then each of those waits with `wait_end` (S11).
    #[non_exhaustive]
    EndBackgroundWork {
        /// The agent.
        agent: AgentNumber,
    },
}

impl Session {
    /// The effects that are listed now.
    pub fn effects(&self) -> Vec<Effect> {
        let for_background = self.agent_with_banned_work().map(|agent| {
            (agent.background_end_listed_at, Action::EndBackgroundWork { agent: agent.number })
        });
        let for_agent = self.agent.as_ref().and_then(|agent| {
            self.action_for(agent).map(|action| (agent.effect_listed_at, action))
        });
        let deliveries = self.due_sends().map(|due| (due.listed_at, self.delivery(due)));
        let wake = self.wake_is_listed().then_some((self.wake_listed_at, Action::Wake {}));
        let listed = |(at, action): (Ordinal, Action)| Effect {
            session: self.id.clone(),
            id: at.get().into(),
            action,
        };
        let in_order = for_background.into_iter().chain(for_agent).chain(deliveries).chain(wake);
        in_order.map(listed).collect()
    }

    /// What `deliver` carried for a send that is now handed over, and whether a stop has claimed it.
    #[doc(hidden)]
    pub fn handed_over(&self, send: &SendId) -> Option<(Action, bool)> {
        let is_it = |open: &&Send| open.id == *send && open.state == SendState::HandedOver;
        let send = self.open_sends().find(is_it)?;
        Some((self.delivery(send), send.claims.strongest().is_some()))
    }

    fn delivery(&self, due: &Send) -> Action {
        let (send, text, notice) = (due.id.clone(), due.text.clone(), due.notice);
        let (attachments, verbatim) = (due.attachments.clone(), self.is_verbatim(due));
        Action::Deliver { send, text, notice, attachments, verbatim }
    }

    /// The serving agent, if it has background work that S11 has banned.
    fn agent_with_banned_work(&self) -> Option<&Agent> {
        self.serving_agent().filter(|agent| agent.background_banned && self.has_background_work())
    }

    fn action_for(&self, current: &Agent) -> Option<Action> {
        let agent = current.number;
        match current.contact {
            Contact::Gone => None,
            Contact::Lost { .. } => Some(Action::Probe { agent }),
            Contact::Orphaned => Some(Action::EndAgent { agent }),
            Contact::Live if current.ending => Some(Action::EndAgent { agent }),
            Contact::Live => {
                let turn = self.owed_interrupt()?.turn.clone();
                Some(Action::Interrupt { agent, turn })
            }
        }
    }
}

/// Gives a new id to each `deliver`, `wake` or `end_background_work` that a host must act on again.
pub(crate) fn relist(s: &mut Scope, before: &Session) {
    if !s.sends.is_empty() {
        relist_deliveries(s, before);
    }

    // Entries that are left after a read arrived too late for it.
    let same_wake =
        before.wake_is_listed() && before.digest.first_cursor() == s.digest.first_cursor();
    if s.wake_is_listed() && !same_wake {
        s.emit(Fact::WakeRelisted);
    }

    // The host that acted on the last listing has ended only the work that there was then.
    let is_new = |work: &Wait| before.background_work().all(|known| known.id != work.id);
    if s.agent_with_banned_work().is_some()
        && (before.agent_with_banned_work().is_none() || s.background_work().any(is_new))
    {
        s.emit(Fact::BackgroundEndListed);
    }
}

fn relist_deliveries(s: &mut Scope, before: &Session) {
    // The host that acted on a delivery by starting this agent has to start another.
    let agent_died = before.present_agent().is_some() && s.present_agent().is_none();
    let mut due_before = before.due_sends().filter(|_| !agent_died).peekable();
    let mut returned = Vec::new();
    for due in s.due_sends().filter(|due| due.listed_at <= before.ordinal) {
        // Both lists are oldest first.
        while due_before.next_if(|old| old.made_at < due.made_at).is_some() {}
        if due_before.next_if(|old| old.made_at == due.made_at).is_none() {
            returned.push(due.id.clone());
        }
    }
    for send in returned {
        s.emit(Fact::SendRelisted { send });
    }
}
