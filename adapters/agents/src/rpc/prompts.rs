//! The agent's requests that wait for a person.

use lastword_core::command::{Wait, WaitEnd};
use lastword_core::limits::MAX_WAITS;
use lastword_core::{WaitId, WaitKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::out::Out;
use crate::{Prompt, Step};

/// `Form` is what a translator needs in order to word the reply.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Prompts<Form> {
    open: Vec<Open<Form>>,
    opened: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Open<Form> {
    request: Value,
    wait: WaitId,
    form: Form,
}

impl<Form> Default for Prompts<Form> {
    fn default() -> Self {
        Self { open: Vec::new(), opened: 0 }
    }
}

impl<Form> Prompts<Form> {
    /// The prompt gets its id here.
    pub fn open(&mut self, out: &mut Out, request: &Value, mut prompt: Prompt, form: Form) {
        self.withdraw(out, request);
        if self.open.len() >= MAX_WAITS {
            return super::refuse(out, request);
        }
        // Each process numbers its requests from 0, and a late response must not fit another's.
        self.opened += 1;
        let wait = WaitId::from(out.id("prompt:", self.opened));
        let kind =
            if prompt.questions.is_empty() { WaitKind::Approval } else { WaitKind::Question };
        out.submit(Wait::new(&out.session, &wait, kind));
        prompt.id = wait.clone();
        out.steps.push(Step::Prompt(prompt));
        self.open.push(Open { request: request.clone(), wait, form });
    }

    pub fn answer(&mut self, out: &mut Out, wait: &WaitId, word: impl FnOnce(Form) -> Value) {
        if let Some(open) = self.close(out, |open| open.wait == *wait) {
            super::reply(out, &open.request, word(open.form));
        }
    }

    /// The host has written the reply itself.
    pub fn answered(&mut self, out: &mut Out, request: &Value) -> Option<Form> {
        self.close(out, |open| open.request == *request).map(|open| open.form)
    }

    /// Says whether it was open.
    pub fn withdraw(&mut self, out: &mut Out, request: &Value) -> bool {
        let Some(open) = self.close(out, |open| open.request == *request) else { return false };
        out.steps.push(Step::PromptWithdrawn(open.wait));
        true
    }

    /// Withdraws each whose form fits.
    pub fn withdraw_where(&mut self, out: &mut Out, fits: impl Fn(&Form) -> bool) {
        while let Some(open) = self.close(out, |open| fits(&open.form)) {
            out.steps.push(Step::PromptWithdrawn(open.wait));
        }
    }

    /// Answers without the person those for which `word`, given a request's id, has a reply.
    pub fn dismiss_each(&mut self, out: &mut Out, word: impl Fn(&Value, &Form) -> Option<Value>) {
        let reply =
            |open: &Open<Form>| Some((open.request.clone(), word(&open.request, &open.form)?));
        for (request, result) in Vec::from_iter(self.open.iter().filter_map(reply)) {
            self.withdraw(out, &request);
            super::reply(out, &request, result);
        }
    }

    fn close(&mut self, out: &mut Out, fits: impl Fn(&Open<Form>) -> bool) -> Option<Open<Form>> {
        let open = self.open.remove(self.open.iter().position(fits)?);
        out.submit(WaitEnd::new(&out.session, &open.wait));
        Some(open)
    }
}
