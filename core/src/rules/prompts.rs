//! Q8: what an agent asks of a person, and what the person answers.

use std::sync::Arc;

use super::{agents, waits};
use crate::command::{Ask, Respond, WaitEnd};
use crate::draft::Scope;
use crate::event::Fact;
use crate::limits::MAX_WAITING_BYTES;
use crate::reply::{Reply, refuse};
use crate::session::{Prompt, Response, Wait};
use crate::{Answer, PromptAnswer, Session, WaitId, WaitKind};

pub(crate) fn ask(s: &mut Scope, command: &Ask) -> Reply {
    let Ask {
        agent,
        prompt: id,
        tool,
        input,
        questions,
        warning,
        can_allow_always,
        can_change_input,
        ..
    } = command.clone();
    agents::hear(s, agent)?;
    let kind = if questions.is_empty() { WaitKind::Approval } else { WaitKind::Question };
    let wait = Wait::new(id.clone(), kind, None);
    if !s.waits.contains(&wait) {
        waits::open(s, wait)?;
    }
    let prompt = Prompt { tool, input, questions, warning, can_allow_always, can_change_input };
    s.emit(Fact::Asked { wait: id, prompt: Arc::new(prompt) });

    let open = s.waits.iter().filter_map(|wait| wait.prompt.as_deref());
    if open.map(Prompt::bytes).sum::<usize>() > MAX_WAITING_BYTES {
        refuse!(TooLarge, "prompts of over {MAX_WAITING_BYTES} bytes would be open; answer some");
    }
    Ok(Answer::Ok)
}

pub(crate) fn respond(s: &mut Scope, command: &Respond) -> Reply {
    let Respond { session, prompt, answer, words, input, choices } = command.clone();
    let Some(wait) = s.waits.iter().find(|wait| wait.id == prompt && wait.kind.is_prompt()) else {
        refuse!(
            UnknownPrompt,
            "prompt {prompt:?} of session {session:?} is not open; the view lists those that are"
        );
    };
    if let Some(problem) = wait.prompt.as_ref().and_then(|asked| asked.misfit(command)) {
        refuse!(Invalid, "prompt {prompt:?} {problem}");
    }
    let response = Response { wait: prompt.clone(), answer, words, input, choices };
    s.emit(Fact::Responded { response: Arc::new(response) });
    waits::end(s, &WaitEnd::new(session, prompt))
}

impl Session {
    /// What was stored as the response to a recent prompt of the current agent.
    #[doc(hidden)]
    pub fn response_to(&self, prompt: &WaitId) -> Option<Respond> {
        let stored =
            self.agent.as_ref()?.responses.iter().rfind(|stored| stored.wait == *prompt)?;
        let Response { wait, answer, words, input, choices } = (**stored).clone();
        Some(Respond { session: self.id.clone(), prompt: wait, answer, words, input, choices })
    }
}

impl Prompt {
    /// Why the agent could not take this response. It would otherwise pass for a denial.
    fn misfit(&self, Respond { answer, words, input, .. }: &Respond) -> Option<&'static str> {
        use PromptAnswer::*;
        let has_questions = !self.questions.is_empty();
        Some(match answer {
            Allow | AllowAlways if has_questions => "has questions; answer them, or deny it",
            Answers if !has_questions => "has no questions; allow or deny it",
            Answers if words.len() != self.questions.len() => "needs one answer for each question",
            AllowAlways if !self.can_allow_always => "cannot be allowed for always; allow it once",
            Allow if input.is_some() && self.can_change_input => return None,
            _ if input.is_some() => "takes no changed input with this response; leave that out",
            _ => return None,
        })
    }

    fn bytes(&self) -> usize {
        let asked =
            self.questions.iter().flat_map(|asked| asked.options.iter().chain([&asked.text]));
        let texts = asked.chain(&self.warning).chain([&self.tool]).map(|text| text.len());
        texts.chain(self.input.as_deref().map(str::len)).sum()
    }
}
