//! Puts the agent's prompts to the person at the terminal, one at a time. Without a terminal they
//! are denied: nothing is granted silently.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Write};
use std::thread;

use crossbeam_channel::Sender;
use lastword::agents::{Prompt, Response};
use lastword::{SessionId, WaitId};
use rustix::termios::{QueueSelector, tcflush};

use super::stops::Stopper;
use super::{Event, Run};
use crate::terminal::{self, one_line, plain};

pub struct Prompts<'a> {
    run: &'a Run,
    stopper: &'a Stopper<'a>,
    /// Taken when the keyboard is first read, which a run in the background must not do needlessly.
    keyboard: Option<Sender<Event>>,
    has_person: bool,
    /// The first is on the screen.
    open: VecDeque<(SessionId, Prompt)>,
    answers: Vec<String>,
}

impl<'a> Prompts<'a> {
    pub fn new(run: &'a Run, stopper: &'a Stopper<'a>, events: &Sender<Event>) -> Self {
        let has_person = io::stdin().is_terminal() && io::stderr().is_terminal();
        let (open, answers) = Default::default();
        Self { run, stopper, keyboard: Some(events.clone()), has_person, open, answers }
    }

    pub fn open(&mut self, session: SessionId, prompt: Prompt) {
        self.open.push_back((session, prompt));
        if self.open.len() == 1 {
            self.show();
        }
    }

    pub fn withdraw(&mut self, session: &SessionId, id: &WaitId) {
        let is_it = |(asker, prompt): &(SessionId, Prompt)| asker == session && prompt.id == *id;
        let was_shown = self.open.front().is_some_and(is_it);
        self.open.retain(|it| !is_it(it));
        if was_shown {
            say("\n(The agent no longer waits for this.)\n");
            self.answers.clear();
            self.show();
        }
    }

    /// `None` is the end of the input.
    pub fn typed(&mut self, line: Option<String>) {
        let Some(line) = line else {
            self.has_person = false;
            return self.show();
        };
        let Some((session, prompt)) = self.open.front() else { return };
        let (line, asked) = (line.trim(), prompt.questions.len());
        if let Some(question) = prompt.questions.get(self.answers.len()) {
            let chosen =
                line.parse().ok().and_then(|n: usize| question.options.get(n.checked_sub(1)?));
            self.answers.push(chosen.map_or(line, |option| option).into());
            if self.answers.len() == asked {
                let answers = std::mem::take(&mut self.answers);
                self.respond(Response::Answers(answers));
            }
        } else {
            match line.to_lowercase().as_str() {
                "y" | "yes" => self.respond(Response::Allow),
                "" | "n" | "no" => self.respond(Response::Deny("The person said no.".into())),
                // The interrupt withdraws the prompts.
                "s" | "stop" => {
                    let session = session.clone();
                    self.open.retain(|(asker, _)| *asker != session);
                    self.stopper.stop(&session);
                }
                _ => {}
            }
        }
        self.show();
    }

    fn show(&mut self) {
        while let Some((session, prompt)) = self.open.front().filter(|_| !self.has_person) {
            let (who, tool) = (self.name(session), one_line(&prompt.tool));
            terminal::warn(match prompt.questions.first() {
                Some(question) => format!("no terminal to ask at: {}", one_line(&question.text)),
                None => format!(
                    "denied {tool} to {who}, with no terminal to ask at; allow it in the agent's \
                     own settings or arguments, such as Claude Code's --allowedTools"
                ),
            });
            self.respond(Response::Deny("Nobody is there to ask, so this is not allowed.".into()));
        }
        let Some((session, prompt)) = self.open.front() else { return };
        let who = self.name(session);
        // What was typed before the prompt showed is no answer to it.
        let _ = tcflush(io::stdin(), QueueSelector::IFlush);
        if let Some(warning) = prompt.warning.as_ref().filter(|_| self.answers.is_empty()) {
            say(&format!("From {who}: {warning}\n"));
        }
        match prompt.questions.get(self.answers.len()) {
            Some(question) => {
                let options = (1..).zip(&question.options).map(|(n, it)| format!("  {n}. {it}\n"));
                let options = options.collect::<String>();
                say(&format!("A question from {who}: {}\n{options}Your answer: ", question.text));
            }
            None => say(&format!(
                "A request from {who} to use {}:\n{:#}\nAllow it? [y]es, [N]o, [s]top the turn: ",
                one_line(&prompt.tool),
                prompt.input
            )),
        }
        if let Some(events) = self.keyboard.take() {
            let lines = || io::stdin().lines().map_while(Result::ok).map(Some).chain([None]);
            thread::spawn(move || {
                lines().try_for_each(|line| events.send(Event::Typed(line)).ok())
            });
        }
    }

    fn respond(&mut self, response: Response) {
        if let Some((session, prompt)) = self.open.pop_front() {
            self.run.supervisor.respond(session, prompt.id, response);
        }
    }

    fn name(&self, session: &SessionId) -> String {
        match session == self.run.session() {
            true => "the agent".into(),
            false => format!("worker {}", one_line(session)),
        }
    }
}

fn say(text: &str) {
    let _ = io::stderr().write_all(plain(text).as_bytes());
}
