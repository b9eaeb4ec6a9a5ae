//! All that the next host's driver needs in order to go on where this one stands.
//!
//! The owner gives a checkpoint to the agent's holder before each request, and together with each
//! write. So the agent has got nothing that the last checkpoint does not account for, and the store
//! at most the one request that it names, which is safe to repeat.

use std::collections::VecDeque;

use lastword_core::{Request, SendId, Timestamp};
use serde::{Deserialize, Serialize};

use super::connection::{Connection, StartUp};
use super::interface::{Activity, Context, Input, Now};
use super::{Awaited, Driver, Job, PendingOrder};
use crate::Response;

/// Raise this when a saved field changes its meaning. A change of shape is noticed without that.
const VERSION: u32 = 1;

/// Its parts are borrowed when it is saved, and owned when it is restored.
#[derive(Serialize, Deserialize)]
struct Checkpoint<Agent, Facts, Jobs, Order> {
    version: u32,
    /// The time of the input that the jobs are for.
    at: Timestamp,
    agent: Agent,
    facts: Facts,
    jobs: Jobs,
    order: Option<Order>,
    handing_over: Option<SendId>,
}

type Restored = Checkpoint<Connection, Vec<Request>, VecDeque<Job>, PendingOrder>;

impl<Program> Driver<Program> {
    /// Take it when [`Driver::poll`] has just given a request, or nothing. There is none while the
    /// agent starts up, since the handshake can carry secrets.
    pub fn checkpoint(&self) -> Option<String> {
        let agent =
            self.agent.as_ref().filter(|agent| !matches!(agent.start_up, StartUp::Until(_)))?;
        let (order, handing_over) = match &self.awaited {
            Some(Awaited::Order(order)) => (Some(order), None),
            Some(Awaited::HandOver(send)) => (None, Some(send.clone())),
            _ => (None, None),
        };
        let (at, facts, jobs) = (self.time(), self.backlog.facts(), &self.jobs);
        let checkpoint =
            Checkpoint { version: VERSION, at, agent, facts, jobs, order, handing_over };
        serde_json::to_string(&checkpoint).ok()
    }

    /// How many of its link's inputs it has acted on. None if it has no agent.
    pub fn inputs_taken(&self) -> Option<u64> {
        self.agent.as_ref().map(|agent| agent.inputs_taken)
    }

    /// Whether some facts have yet to be stored.
    pub fn has_unstored_facts(&self) -> bool {
        self.backlog.is_behind()
    }

    /// Takes over an earlier host's agent, and says whether the checkpoint could be read. Give it the
    /// link's inputs after [`Driver::inputs_taken`] next.
    pub fn restore(
        &mut self,
        checkpoint: &str,
        takes_input: bool,
        now: Now,
        context: &impl Context<Program>,
    ) -> bool {
        let restored = serde_json::from_str::<Restored>(checkpoint).ok();
        let Some(Restored { at, mut agent, facts, jobs, order, handing_over, .. }) =
            restored.filter(|restored| restored.version == VERSION)
        else {
            return false;
        };
        (self.missed_at, self.restored_at) = (Some(at), now.clock);
        (agent.is_out_of_reach, agent.silent_since) = (!takes_input, now.uptime);
        facts.into_iter().for_each(|fact| self.backlog.push(fact));
        self.jobs.extend(order.map(Job::Order).into_iter().chain(jobs));
        self.jobs.extend(handing_over.map(Job::FinishHandOver));

        let books = context.session(&self.session);
        for (id, prompt) in agent.open_prompts.iter().filter(|_| takes_input) {
            match books.as_ref().and_then(|books| books.response_to(id)).map(Response::of_command) {
                Some(response) => self.handle(Input::Respond { prompt: id.clone(), response }),
                None => self.tell(Activity::Prompt(prompt.clone())),
            }
        }
        self.agent = Some(agent);
        true
    }
}

/// Saves and restores one of lastword's own translators.
pub(super) mod translator {
    use serde::ser::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::translator::BuiltIn;
    use crate::{Acp, Claude, Codex, Translator};

    #[allow(clippy::borrowed_box, reason = "serde passes the field as it is")]
    pub fn serialize<S: Serializer>(own: &Box<dyn Translator>, to: S) -> Result<S::Ok, S::Error> {
        own.built_in().ok_or_else(|| S::Error::custom("it is the host's own"))?.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Box<dyn Translator>, D::Error> {
        Ok(match BuiltIn::<Claude, Codex, Acp>::deserialize(from)? {
            BuiltIn::Claude(translator) => Box::new(translator),
            BuiltIn::Codex(translator) => Box::new(translator),
            BuiltIn::Acp(translator) => Box::new(translator),
        })
    }
}
