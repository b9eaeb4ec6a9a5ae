//! Q8: what an agent asks of a person, and what the person answers.

use std::sync::Arc;

use super::{agents, waits};
use crate::command::{Ask, Respond, WaitEnd};
use crate::draft::Scope;
use crate::event::Fact;
use crate::limits::MAX_WAITING_BYTES;
use crate::reply::{Reply, refuse};
use crate::session::{Prompt, Wait};
use crate::{Answer, WaitKind};

pub(crate) fn ask(s: &mut Scope, command: &Ask) -> Reply {
    let Ask { agent, prompt: id, tool, input, questions, .. } = command.clone();
    agents::hear(s, agent)?;
    let kind = if questions.is_empty() { WaitKind::Approval } else { WaitKind::Question };
    let wait = Wait::new(id.clone(), kind, None);
    if !s.waits.contains(&wait) {
        waits::open(s, wait)?;
    }
    s.emit(Fact::Asked { wait: id, prompt: Arc::new(Prompt { tool, input, questions }) });

    let open = s.waits.iter().filter_map(|wait| wait.prompt.as_deref());
    if open.map(Prompt::bytes).sum::<usize>() > MAX_WAITING_BYTES {
        refuse!(TooLarge, "prompts of over {MAX_WAITING_BYTES} bytes would be open; answer some");
    }
    Ok(Answer::Ok)
}

pub(crate) fn respond(s: &mut Scope, command: &Respond) -> Reply {
    let Respond { session, prompt, answer, words } = command.clone();
    if !s.waits.iter().any(|wait| wait.id == prompt && wait.kind.is_prompt()) {
        refuse!(
            UnknownPrompt,
            "prompt {prompt:?} of session {session:?} is not open; the view lists those that are"
        );
    }
    s.emit(Fact::Responded { wait: prompt.clone(), answer, words });
    waits::end(s, &WaitEnd::new(session, prompt))
}

impl Prompt {
    fn bytes(&self) -> usize {
        let asked =
            self.questions.iter().flat_map(|asked| asked.options.iter().chain([&asked.text]));
        asked.chain(&self.input).chain([&self.tool]).map(|text| text.len()).sum()
    }
}
