//! Carries out the steps that a translator makes of the agent's lines and of the effects.

use lastword_core::command::{AgentActive, Ask, DigestRead, Heartbeat, SetConversation};
use lastword_core::limits::MAX_TEXT_BYTES;
use lastword_core::{AgentNumber, Command, End, PromptQuestion, SessionId, WaitId};

use super::connection::{Connection, StartUp};
use super::interface::{Activity, Context, Output};
use super::{Driver, Job, ToolRoute};
use crate::{Prompt, Response, Step, Translator};

impl<Program> Driver<Program> {
    /// The steps come before the jobs that are left, as those of a nested call would.
    pub(super) fn translate(&mut self, call: impl FnOnce(&mut dyn Translator) -> Vec<Step>) {
        let Some(agent) = &mut self.agent else { return };
        for step in call(&mut *agent.translator).into_iter().rev() {
            self.jobs.push_front(Job::Step(step));
        }
    }

    pub(super) fn hear(&mut self, call: impl FnOnce(&mut dyn Translator) -> Vec<Step>) {
        if let Some(agent) = &mut self.agent {
            agent.silent_since = self.now.uptime;
        }
        self.translate(call);
    }

    pub(super) fn note_sign_of_life(
        &mut self,
        agent: AgentNumber,
        context: &impl Context<Program>,
    ) {
        if context
            .session(&self.session)
            .is_none_or(|books| books.needs_heartbeat(agent, self.time()))
        {
            self.record(Heartbeat::new(&self.session, agent));
        }
    }

    /// Says whether it was time for that.
    pub(super) fn tell_of_silence(&mut self) -> bool {
        let now = self.now.uptime;
        let is_due =
            |agent: &&mut Connection| agent.silence_deadline().is_some_and(|due| due <= now);
        let Some(agent) = self.agent.as_mut().filter(is_due) else { return false };
        agent.silent_since = now;
        self.translate(|translator| translator.heard_silence());
        true
    }

    pub(super) fn take_step(&mut self, step: Step, context: &impl Context<Program>) {
        let Some(agent) = &mut self.agent else { return };
        let number = agent.number;
        match step {
            Step::Submit(Command::TurnEnd(end)) => {
                let signalled = agent.ending.is_some() || agent.is_input_closed;
                // A turn that is cut short may have ended before the reply to its last call.
                let shown = agent.shown_cursor.take().filter(|_| end.end == End::Completed);
                if let Some(cursor) = shown {
                    self.record(DigestRead::new(&self.session, cursor));
                }
                // A turn that failed or was stopped early may not have got as far as its tools.
                if end.end == End::Completed {
                    self.note_unlisted_tools();
                }
                self.record(end.signalled(signalled));
            }
            Step::Submit(Command::Heartbeat(_)) => self.note_sign_of_life(number, context),
            Step::Submit(command) => self.record(command),
            Step::Write(line) => self.outputs.push_back(Output::Write(line)),
            Step::Ready => {
                if matches!(agent.start_up, StartUp::Until(_)) {
                    agent.start_up = StartUp::Ready;
                }
            }
            Step::Active(active) => {
                self.record(AgentActive::new(&self.session, number, active));
                self.tell(Activity::Active(active));
            }
            Step::Text(words) => {
                self.note_unlisted_tools();
                self.tell(Activity::Text(words));
            }
            Step::Notice(words) => self.tell(Activity::Notice(words)),
            Step::Update(update) => self.tell(Activity::Update(update)),
            Step::Prompt(prompt) => {
                agent.open_prompts.insert(prompt.id.clone(), prompt.clone());
                self.record(ask(&self.session, number, &prompt));
                self.tell(Activity::Prompt(prompt));
            }
            Step::PromptWithdrawn(prompt) => {
                agent.open_prompts.remove(&prompt);
                self.tell(Activity::PromptWithdrawn(prompt));
            }
            Step::Tools(request) => {
                let message = request.message.clone();
                self.take_tool_message(ToolRoute::Translator(request), message, context);
            }
            // An agent that someone else runs is not ours to resume.
            Step::Conversation(id) => {
                let plan = agent.plan.as_ref().filter(|_| agent.translator.can_resume());
                if let Some(config) = plan.map(|plan| &plan.config) {
                    let mut command = SetConversation::new(&self.session, id, &config.protocol);
                    command.folder = config.folder.clone();
                    self.record(command);
                }
            }
            Step::ConversationLost => self.give_up(StartUp::ConversationLost),
            Step::Unusable(problem) => self.give_up(StartUp::Unusable(problem)),
        }
    }

    /// The response is stored before the agent gets it, unless the disk is full.
    pub(super) fn respond(&mut self, prompt: &WaitId, response: Response) {
        if self.agent.as_mut().and_then(|agent| agent.open_prompts.remove(prompt)).is_none() {
            return;
        }
        self.record(response.to_command(&self.session, prompt));
        self.translate(|translator| translator.respond(prompt, response));
    }
}

const TOO_LARGE_TO_SHOW: &str = "The tool's input is too large to show.";

fn ask(session: &SessionId, agent: AgentNumber, prompt: &Prompt) -> Ask {
    let questions = prompt.questions.iter().map(|asked| {
        let mut question =
            PromptQuestion::new(&*asked.text, asked.options.iter().map(String::as_str));
        question.multiple = asked.multiple;
        question
    });
    let mut ask = Ask::new(session, agent, &prompt.id, &*prompt.tool)
        .questions(Vec::from_iter(questions))
        .can_allow_always(prompt.can_allow_always)
        .can_change_input(prompt.can_change_input);
    ask.warning = prompt.warning.as_deref().map(Into::into);
    match prompt.input.to_string() {
        input if input.len() <= MAX_TEXT_BYTES => ask.input(input),
        // The whole prompt would be refused, and nobody could answer it.
        _ => {
            let warnings = prompt.warning.iter().map(String::as_str).chain([TOO_LARGE_TO_SHOW]);
            ask.warning(Vec::from_iter(warnings).join(" ")).can_allow_always(false)
        }
    }
}
