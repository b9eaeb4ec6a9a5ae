//! An orchestrator's tools. They reach only its own workers.

use std::sync::Arc;

use parking_lot::MutexGuard;
use serde_json::{Value, json};

use super::briefing::Briefing;
use super::{Seat, Team, short_name};
use crate::agents::mcp::tool;
use crate::command::{Clear, DigestRead, Mark, Open, SendMessage, Stop, Withdraw};
use crate::supervisor::Shared;
use crate::supervisor::family::random;
use crate::supervisor::mailboxes::{self, Order};
use crate::supervisor::notes::{Membership, Note};
use crate::*;

const MAX_NAME_BYTES: usize = 40;

pub fn tools(seat: &Seat) -> Vec<Value> {
    if seat.depth >= seat.team.max_depth {
        return Vec::new();
    }
    let words = |description: &str| json!({"type": "string", "description": description});
    let worker = words("The worker's name.");
    let agents: Vec<_> = seat.team.agents.iter().map(|(name, _)| name).collect();
    vec![
        tool(
            "start_worker",
            "Starts another coding agent on a task, and returns at once. To wait for your workers, \
             end your turn: you get a message whenever one reports or stops.",
            json!({
                "name": words("A new short name for it: letters, digits, - and _."),
                "task": words("All that it needs to know. It does not see your conversation."),
                "agent": {"type": "string", "enum": agents, "description": "By default the first."},
            }),
            &["name", "task"],
        ),
        tool(
            "send_to_worker",
            "Sends one of your workers an answer, a correction or a further task.",
            json!({"worker": worker, "text": words("The message.")}),
            &["worker", "text"],
        ),
        tool(
            "stop_worker",
            "Stops one of your workers. It is then asked to report how far it got.",
            json!({"worker": worker}),
            &["worker"],
        ),
        tool(
            "dismiss_worker",
            "Lets a worker go for good once it is at rest, which makes room for another.",
            json!({"worker": worker}),
            &["worker"],
        ),
        tool(
            "read_digest",
            "Lists your workers, with the news of them that you have not had yet. Do not poll it: \
             end your turn, and the news comes to you.",
            json!({}),
            &[],
        ),
    ]
}

pub fn call(
    shared: &Arc<Shared>,
    seat: &Seat,
    caller: &SessionId,
    name: &str,
    arguments: &Value,
) -> Result<String, String> {
    let call = Call { shared, host: &shared.host, seat, caller, arguments };
    let done = match name {
        "start_worker" => call.start(),
        "send_to_worker" => call.send(),
        "stop_worker" => call.stop(),
        "dismiss_worker" => call.dismiss(),
        _ => call.read_digest(),
    };
    done.map_err(|problem| problem.to_string())
}

/// Words for the model, either way.
type Done<T = String> = Result<T, Box<dyn std::error::Error>>;

struct Call<'a> {
    shared: &'a Arc<Shared>,
    host: &'a Host,
    seat: &'a Seat,
    caller: &'a SessionId,
    arguments: &'a Value,
}

impl Call<'_> {
    fn start(&self) -> Done {
        let (name, task, team) = (self.text("name")?, self.text("task")?, &self.seat.team);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if name.len() > MAX_NAME_BYTES || !name.chars().all(is_plain) {
            Err(format!("a name has up to {MAX_NAME_BYTES} letters, digits, - and _"))?;
        }
        let agents: Vec<_> = team.agents.iter().map(|(name, _)| name.as_str()).collect();
        let agent = self.text("agent").ok().or(agents.first().copied());
        let Some(agent) = agent.filter(|it| agents.contains(it)) else {
            return Err(format!("`agent` must be one of: {}", agents.join(", ")).into());
        };

        let _ordering = self.may_give_work()?;
        let worker = SessionId::from(format!("{}/{name}", self.caller));
        if self.host.view(&worker).is_ok() {
            Err(format!("the name {name} is taken; choose another, or use send_to_worker"))?;
        }
        let (workers, cap) = (Team::workers(self.host, &self.seat.leader), team.max_workers);
        if workers.iter().filter(|it| !is_dismissed(it)).count() >= cap {
            Err(format!("the team is at its cap of {cap} workers; reuse one, or dismiss one"))?;
        }
        let note = Membership::store(Some(Membership { agent: agent.into() }), &worker, None);
        let open = Open::new(&worker).parent(self.caller);
        self.host.submit_all([open.into(), note.into(), message(&worker, task).into()]).wait()?;
        Ok(format!("Started {name}. You will get a message when it reports or stops."))
    }

    /// A call can be on its way when its turn is stopped, and the new work would escape the stop.
    fn may_give_work(&self) -> Done<MutexGuard<'_, ()>> {
        let ordering = self.shared.ordering.lock();
        let view = self.host.view(self.caller)?;
        let running = view.turns.last().filter(|turn| turn.outcome == Outcome::Running);
        let is_claimed = running
            .is_some_and(|turn| view.stops.iter().any(|it| it.turn.as_ref() == Some(&turn.turn)));
        if is_claimed || matches!(view.hold, Some(Hold::Stopped | Hold::Closed)) {
            Err("you have been stopped; give out no more work")?;
        }
        Ok(ordering)
    }

    fn send(&self) -> Done {
        let (worker, _ordering) = (self.worker()?, self.may_give_work()?);
        Ok(match self.host.call(message(&worker.session, self.text("text")?))? {
            Answer::Queued => {
                "A person stopped this worker. Your message waits until they resume it."
            }
            _ => "Sent.",
        }
        .into())
    }

    fn stop(&self) -> Done {
        let worker = self.worker()?;
        // Background work would put off the wrap-up.
        for view in Team::workers(self.host, &worker.session).iter().chain([&worker]) {
            mailboxes::post(self.shared, &view.session, Order::EndBackgroundWork);
        }
        let stop = Stop::new(&worker.session, By::Orchestrator).caller(self.caller).all(true);
        let _ordering = self.shared.ordering.lock();
        Ok(match self.host.call(stop)? {
            Answer::Recorded => "Stopped. You will get a message on how far it got.",
            Answer::Already => "It is being stopped already.",
            _ if worker.busy => "It was waiting, and its background work is being ended.",
            _ => "It was at rest.",
        }
        .into())
    }

    fn dismiss(&self) -> Done {
        let mut leaving = vec![self.worker()?];
        leaving.extend(Team::workers(self.host, &leaving[0].session));
        if leaving.iter().any(|it| it.busy) {
            Err("it is still at work; stop it, and wait for its report")?;
        }
        let mut unit = Vec::<Request>::new();
        for View { session, sends, .. } in &leaving {
            unit.extend([Clear::new(session).into(), Mark::new(session, Filing::Archived).into()]);
            // Or they would run, with nobody told, once its hold is lifted.
            let queued = sends.iter().filter(|it| it.state == SendState::Queued);
            unit.extend(queued.map(|it| Withdraw::new(session, &it.send).into()));
        }
        self.host.submit_all(unit).wait()?;
        Ok("Dismissed.".into())
    }

    fn read_digest(&self) -> Done {
        let mut workers = Team::workers(self.host, self.caller);
        workers.retain(|it| it.parent.as_ref() == Some(self.caller) && !is_dismissed(it));
        let mut text = match Briefing::of(self.host, &self.host.view(self.caller)?) {
            Some(Briefing { text, cursor }) => {
                self.host.call(DigestRead::new(self.caller, cursor)).map(|_| text)?
            }
            None => "There is no news.\n".into(),
        };
        text += if workers.is_empty() { "\nYou have no workers." } else { "\nYour workers:" };
        for worker in workers {
            let is_lost = worker.agent.is_some_and(|agent| agent.state == AgentState::Lost);
            let state = match worker.label {
                _ if is_lost => "out of contact".into(),
                _ if worker.working => "at work".into(),
                _ if worker.busy => "waiting".into(),
                label => format!("at rest ({})", label.as_deref().unwrap_or("it never ran")),
            };
            text += &format!("\n- {}: {state}", short_name(self.caller, &worker.session));
        }
        Ok(text)
    }

    /// One that the host opened goes by its session's whole name.
    fn worker(&self) -> Done<View> {
        let name = self.text("worker")?;
        let views = [format!("{}/{name}", self.caller), name.into()].map(|id| self.host.view(&id));
        match views.into_iter().flatten().find(|it| it.parent.as_ref() == Some(self.caller)) {
            Some(view) if is_dismissed(&view) => Err("that worker has been dismissed".into()),
            Some(view) => Ok(view),
            None => Err("you have no worker of that name; read_digest lists yours".into()),
        }
    }

    fn text(&self, name: &str) -> Done<&str> {
        let text = self.arguments[name].as_str().filter(|it| !it.trim().is_empty());
        Ok(text.ok_or_else(|| format!("give `{name}`, as text"))?)
    }
}

fn message(worker: &SessionId, text: &str) -> SendMessage {
    SendMessage::new(worker, format!("team-{:016x}", random() as u64), By::Orchestrator).text(text)
}

fn is_dismissed(worker: &View) -> bool {
    worker.filing == Filing::Archived
}
