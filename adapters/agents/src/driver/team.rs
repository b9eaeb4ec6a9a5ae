//! A worker's tool and an orchestrator's, as commands. An orchestrator reaches only its own workers.

use lastword_core::command::{Clear, JoinTeam, Mark, Open, SendMessage, Stop, Withdraw};
use lastword_core::{
    AgentState, Answer, By, Cursor, DigestText, Filing, Reason, Request, SendState, SessionId, View,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::interface::{Context, Seat, StoreFailure, Stored};
use crate::mcp::{self, tool};

const MAX_NAME_BYTES: usize = 40;

/// The definitions of the tools that this session's agent gets.
pub(super) fn tools(view: &View, seat: Option<&Seat>) -> Vec<Value> {
    let report = view.parent.is_some().then(mcp::report_tool);
    report
        .into_iter()
        .chain(seat.filter(|seat| seat.may_lead).into_iter().flat_map(leading_tools))
        .collect()
}

fn leading_tools(seat: &Seat) -> Vec<Value> {
    let words = |description: &str| json!({"type": "string", "description": description});
    let worker = words("The worker's name.");
    let agents = &seat.agents;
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

/// What a call comes to: commands to store as one unit, and what to tell the model then.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Order {
    pub commands: Vec<Request>,
    /// The last digest entry that the words show.
    pub shown_cursor: Option<Cursor>,
    words: String,
    /// Other words, for particular answers to the last command.
    words_if: Vec<(Answer, String)>,
}

impl Order {
    fn new(commands: impl IntoIterator<Item = Request>, words: impl Into<String>) -> Self {
        Self {
            commands: commands.into_iter().collect(),
            shown_cursor: None,
            words: words.into(),
            words_if: Vec::new(),
        }
    }

    fn or_if(mut self, answer: Answer, words: &str) -> Self {
        self.words_if.push((answer, words.into()));
        self
    }

    /// Words for the model, either way.
    pub fn words_for(self, result: Stored) -> Result<String, String> {
        let answers = result.map_err(|failure| match failure {
            StoreFailure::Refused(refusal) if refusal.reason == Reason::Held => {
                "you have been stopped; give out no more work".into()
            }
            StoreFailure::Refused(refusal) => refusal.message,
            failure => format!("this was not stored: {failure}"),
        })?;
        let special = self.words_if.iter().find(|(answer, _)| Some(answer) == answers.last());
        Ok(special.map_or(self.words, |(_, words)| words.clone()))
    }
}

/// One call of one of [`tools`].
pub(super) struct Call<'a> {
    /// The session whose agent makes it.
    pub caller: &'a SessionId,
    pub seat: Option<&'a Seat>,
    pub arguments: &'a Value,
}

impl Call<'_> {
    /// An error is words for the model.
    pub fn order<P>(&self, tool: &str, context: &impl Context<P>) -> Result<Order, String> {
        match (tool, self.seat) {
            ("start_worker", Some(seat)) => self.start(seat, context),
            ("send_to_worker", _) => self.send(context),
            ("stop_worker", _) => self.stop(context),
            ("dismiss_worker", _) => self.dismiss(context),
            ("read_digest", _) => self.read_digest(context),
            _ => {
                let report = mcp::report(self.caller, self.arguments)?;
                Ok(Order::new([report.into()], "Your orchestrator has your report."))
            }
        }
    }

    fn start<P>(&self, seat: &Seat, context: &impl Context<P>) -> Result<Order, String> {
        let (name, task) = (self.text("name")?, self.text("task")?);
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
        if name.len() > MAX_NAME_BYTES || !name.chars().all(is_plain) {
            return Err(format!("a name has up to {MAX_NAME_BYTES} letters, digits, - and _"));
        }
        let agent = match self.text("agent") {
            Ok(wanted) => seat.agents.iter().find(|agent| *agent == wanted),
            Err(_) => seat.agents.first(),
        };
        let agent = agent.ok_or(format!("`agent` must be one of: {}", seat.agents.join(", ")))?;
        let worker = SessionId::from(format!("{}/{name}", self.caller));
        if context.session(&worker).is_some() {
            return Err(format!("the name {name} is taken; choose another, or use send_to_worker"));
        }
        let commands = [
            Open::new(&worker).parent(self.caller).into(),
            JoinTeam::new(&worker, agent.as_str()).max_workers(seat.max_workers).into(),
            message(&worker, task, context),
        ];
        let words = format!("Started {name}. You will get a message when it reports or stops.");
        Ok(Order::new(commands, words))
    }

    fn send<P>(&self, context: &impl Context<P>) -> Result<Order, String> {
        let message = message(&self.worker(context)?.session, self.text("text")?, context);
        let held = "A person stopped this worker. Your message waits until they resume it.";
        Ok(Order::new([message], "Sent.").or_if(Answer::Queued, held))
    }

    fn stop<P>(&self, context: &impl Context<P>) -> Result<Order, String> {
        let worker = self.worker(context)?;
        let stop = Stop::new(&worker.session, By::Orchestrator).caller(self.caller);
        let had_no_work = match worker.busy {
            true => "It was waiting, and its background work is being ended.",
            false => "It was at rest.",
        };
        Ok(Order::new([stop.all(true).background(true).into()], had_no_work)
            .or_if(Answer::Recorded, "Stopped. You will get a message on how far it got.")
            .or_if(Answer::Already, "It is being stopped already."))
    }

    fn dismiss<P>(&self, context: &impl Context<P>) -> Result<Order, String> {
        let mut leaving = vec![self.worker(context)?];
        leaving.extend(context.workers(&leaving[0].session));
        if leaving.iter().any(|worker| worker.busy) {
            return Err("it is still at work; stop it, and wait for its report".into());
        }
        let mut commands = Vec::new();
        for View { session, sends, .. } in &leaving {
            commands.push(Clear::new(session).into());
            commands.push(Mark::new(session, Filing::Archived).into());
            // They would otherwise run, with nobody told, once the worker's hold is lifted.
            let queued = sends.iter().filter(|send| send.state == SendState::Queued);
            commands.extend(queued.map(|queued| Withdraw::new(session, &queued.send).into()));
        }
        Ok(Order::new(commands, "Dismissed."))
    }

    fn read_digest<P>(&self, context: &impl Context<P>) -> Result<Order, String> {
        let caller = context.session(self.caller).ok_or("your session no longer exists")?;
        let (mut text, shown_cursor) =
            match caller.digest_text(context.labels(), |id| context.session(id)) {
                Some(DigestText { text, cursor }) => (text, Some(cursor)),
                None => ("There is no news.\n".into(), None),
            };
        let mut workers = context.workers(self.caller);
        workers.retain(|worker| self.is_own(worker) && !is_dismissed(worker));
        text += if workers.is_empty() { "\nYou have no workers." } else { "\nYour workers:" };
        for worker in workers {
            let is_lost = worker.agent.is_some_and(|agent| agent.state == AgentState::Lost);
            let state = match worker.label {
                _ if is_lost => "out of contact".into(),
                _ if worker.working => "at work".into(),
                _ if worker.busy => "waiting".into(),
                label => format!("at rest ({})", label.as_deref().unwrap_or("it never ran")),
            };
            text += &format!("\n- {}: {state}", caller.name_for(&worker.session));
        }
        Ok(Order { shown_cursor, ..Order::new([], text) })
    }

    /// A worker that the host opened goes by its session's whole name.
    fn worker<P>(&self, context: &impl Context<P>) -> Result<View, String> {
        let name = self.text("worker")?;
        let views = [format!("{}/{name}", self.caller), name.into()].map(|id| context.view(&id));
        match views.into_iter().flatten().find(|view| self.is_own(view)) {
            Some(view) if is_dismissed(&view) => Err("that worker has been dismissed".into()),
            Some(view) => Ok(view),
            None => Err("you have no worker of that name; read_digest lists yours".into()),
        }
    }

    fn is_own(&self, worker: &View) -> bool {
        worker.parent.as_ref() == Some(self.caller)
    }

    fn text(&self, name: &str) -> Result<&str, String> {
        let text = self.arguments[name].as_str().filter(|text| !text.trim().is_empty());
        text.ok_or_else(|| format!("give `{name}`, as text"))
    }
}

fn message<P>(worker: &SessionId, text: &str, context: &impl Context<P>) -> Request {
    let id = format!("team-{:016x}", context.random() as u64);
    SendMessage::new(worker, id, By::Orchestrator).text(text).into()
}

fn is_dismissed(worker: &View) -> bool {
    worker.filing == Filing::Archived
}
