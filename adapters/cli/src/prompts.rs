//! Puts the agents' requests to the person at the terminal, one at a time. Nothing is granted silently.

use std::collections::{HashSet, VecDeque};
use std::io::{self, Write};

use crossbeam_channel::Receiver;
use lastword::agents::Response;
use lastword::supervisor::{Event, EventKind};
use lastword::view::PromptView;
use lastword::{PromptQuestion, SessionId, View, WaitId};

use crate::keyboard::{Key, Keyboard};
use crate::screen::{Screen, request};
use crate::terminal::{self, one_line, plain};

const NO_REASON: &str = "The person said no.";

/// Where the person's responses go.
pub trait Desk {
    fn respond(&self, session: &SessionId, prompt: WaitId, response: Response);
    /// Sends the reason for a denial, if the agent needs it as a message.
    fn pass_on(&self, session: &SessionId, reason: &str);
    fn stop(&self, session: &SessionId);
}

/// What becomes of a request when there is no terminal to ask at.
#[derive(Clone, Copy, PartialEq)]
pub enum Unattended {
    Deny,
    Wait,
}

pub struct Prompts<'a> {
    desk: &'a dyn Desk,
    own: &'a SessionId,
    keyboard: Option<Keyboard>,
    unattended: Unattended,
    /// The first is on the screen.
    open: VecDeque<(SessionId, PromptView)>,
    /// Those that have been put in `open`, until they are withdrawn.
    known: HashSet<(SessionId, WaitId)>,
    answers: Vec<String>,
}

impl<'a> Prompts<'a> {
    pub fn new(
        desk: &'a dyn Desk,
        own: &'a SessionId,
        keyboard: Option<Keyboard>,
        unattended: Unattended,
    ) -> Self {
        let (open, known, answers) = Default::default();
        Self { desk, own, keyboard, unattended, open, known, answers }
    }

    /// What comes from it is for [`Prompts::typed`].
    pub fn keys(&self) -> Receiver<Key> {
        self.keyboard.as_ref().map_or_else(crossbeam_channel::never, |it| it.keys.clone())
    }

    pub fn follow(&mut self, event: Event, screen: &mut Screen) -> io::Result<()> {
        match event.kind {
            EventKind::Prompt { prompt, .. } => return self.open(event.session, prompt, screen),
            EventKind::PromptWithdrawn { id, .. } => self.withdraw(event.session, id),
            _ => {}
        }
        screen.hold(self.keyboard.is_some() && !self.open.is_empty())
    }

    pub fn open(
        &mut self,
        session: SessionId,
        prompt: PromptView,
        screen: &mut Screen,
    ) -> io::Result<()> {
        if self.known.insert((session.clone(), prompt.id.clone())) {
            screen.end_line()?;
            screen.hold(self.keyboard.is_some())?;
            self.open.push_back((session, prompt));
            if self.open.len() == 1 {
                self.show();
            }
        }
        Ok(())
    }

    fn withdraw(&mut self, session: SessionId, id: WaitId) {
        let is_it =
            |(asker, prompt): &(SessionId, PromptView)| *asker == session && prompt.id == id;
        let was_shown = self.open.front().is_some_and(is_it);
        self.open.retain(|it| !is_it(it));
        self.known.remove(&(session, id));
        if was_shown {
            say("\n(The agent no longer waits for this.)\n");
            self.answers.clear();
            self.show();
        }
    }

    /// `None` is the end of the input.
    pub fn typed(&mut self, key: Option<Key>) {
        match (key, self.open.front()) {
            (None, _) => self.keyboard = None,
            (Some(Key::Line(line)), Some((_, prompt))) if !prompt.questions.is_empty() => {
                self.answers.push(line);
                if self.answers.len() == prompt.questions.len() {
                    let response = answers(prompt, &std::mem::take(&mut self.answers));
                    self.respond(response);
                }
            }
            // The interrupt withdraws the prompts.
            (Some(Key::Line(line)), Some((asker, _)))
                if matches!(&*line.to_lowercase(), "s" | "stop") =>
            {
                let session = asker.clone();
                self.open.retain(|(asker, _)| *asker != session);
                self.desk.stop(&session);
            }
            (Some(Key::Line(line)), Some((asker, prompt))) => {
                let Some(response) = permission(prompt, &line) else {
                    return say(&choices(prompt));
                };
                given_reason(&response).iter().for_each(|reason| self.desk.pass_on(asker, reason));
                self.respond(response);
            }
            _ => {}
        }
        self.show();
    }

    fn show(&mut self) {
        while self.keyboard.is_none() && !self.open.is_empty() {
            self.pass_over();
        }
        let (Some((session, prompt)), Some(keyboard)) = (self.open.front(), &mut self.keyboard)
        else {
            return;
        };
        keyboard.listen_afresh();
        let who = name(session, self.own);
        match prompt.questions.get(self.answers.len()) {
            Some(question) => {
                let warning = prompt.warning.as_ref().filter(|_| self.answers.is_empty());
                warning.iter().for_each(|warning| say(&format!("From {who}: {warning}\n")));
                say(&format!(
                    "A question from {who}: {}Your answer: ",
                    request::question(question)
                ));
            }
            None => {
                say(&format!("A request from {who}:\n"));
                let _ = request::write(&mut anstream::stderr(), prompt);
                say(&choices(prompt));
            }
        }
    }

    fn pass_over(&mut self) {
        let Some((session, prompt)) = self.open.front() else { return };
        let (who, tool) = (name(session, self.own), one_line(&prompt.tool));
        if self.unattended == Unattended::Wait {
            let gist = one_line(&request::gist(prompt));
            terminal::warn(format_args!("{who} waits for `lastword answer`: {gist}"));
            self.open.pop_front();
            return;
        }
        terminal::warn(match prompt.questions.first() {
            Some(question) => format!("no terminal to ask at: {}", one_line(&question.text)),
            None => format!(
                "denied {tool} to {who}, with no terminal to ask at; allow it in the agent's \
                 own settings or arguments, such as Claude Code's --allowedTools"
            ),
        });
        self.respond(Response::Deny("Nobody is there to ask, so this is not allowed.".into()));
    }

    fn respond(&mut self, response: Response) {
        if let Some((session, prompt)) = self.open.pop_front() {
            self.desk.respond(&session, prompt.id, response);
        }
    }
}

fn choices(prompt: &PromptView) -> String {
    let always = if prompt.can_allow_always { " [a]lways," } else { "" };
    format!("Allow it? [y]es,{always} [N]o and why, [s]top the turn: ")
}

/// The person's own words for a denial.
pub fn given_reason(response: &Response) -> Option<&str> {
    match response {
        Response::Deny(reason) if reason != NO_REASON => Some(reason),
        _ => None,
    }
}

/// Only Claude Code's protocol has a place for a reason. A worker gets no message, since a person
/// who writes to one takes it over (W2).
pub fn reason_as_message(view: &View, reason: &str) -> Option<String> {
    view.agent_config.as_ref().filter(|config| *config.protocol != *"claude")?;
    if view.parent.is_some() {
        terminal::warn("this worker's agent takes no reason; `lastword send` can tell it");
        return None;
    }
    Some(format!("I denied your last request: {reason}"))
}

fn is_always(line: &str) -> bool {
    matches!(&*line.to_lowercase(), "a" | "always")
}

/// None unless the line is a plain yes, an "always" that is on offer, or a no with or without a reason.
pub fn permission(prompt: &PromptView, line: &str) -> Option<Response> {
    let (first, reason) = line.trim().split_once([' ', ',', ':']).unwrap_or((line.trim(), ""));
    Some(match (&*first.to_lowercase(), reason.trim()) {
        ("y" | "yes", "") => Response::Allow,
        ("" | "n" | "no", "") => Response::Deny(NO_REASON.into()),
        ("n" | "no", reason) => Response::Deny(reason.into()),
        _ if is_always(line) && prompt.can_allow_always => Response::AllowAlways,
        _ => return None,
    })
}

/// A line is an option's number, several of them where that is allowed, or the person's own words.
pub fn answers(prompt: &PromptView, lines: &[String]) -> Response {
    let chosen = |(question, line): (&PromptQuestion, &String)| {
        let option =
            |word: &str| question.options.get(word.trim().parse::<usize>().ok()?.checked_sub(1)?);
        let words = line.splitn(if question.multiple { usize::MAX } else { 1 }, ',');
        let options: Option<Vec<_>> = words.map(|word| Some(option(word)?.to_string())).collect();
        options.unwrap_or_else(|| vec![line.clone()])
    };
    let choices = Vec::from_iter(prompt.questions.iter().zip(lines).map(chosen));
    match choices.iter().all(|chosen| chosen.len() == 1) {
        true => Response::Answers(choices.concat()),
        false => Response::Choices(choices),
    }
}

fn name(session: &SessionId, own: &SessionId) -> String {
    if session == own { "the agent".into() } else { format!("worker {}", one_line(session)) }
}

fn say(text: &str) {
    let _ = io::stderr().write_all(plain(text).as_bytes());
}
