//! Codex's commands and subagents, as waits. An interrupt ends neither, so this does.

use std::collections::{BTreeMap, BTreeSet};

use lastword_core::WaitKind;
use lastword_core::command::{Wait, WaitEnd};
use lastword_core::limits::MAX_WAITS;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::out::{Out, text};
use crate::rpc;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Background {
    /// The thread and the item of each command that is a wait.
    commands: BTreeSet<(String, String)>,
    /// The running turn of each subagent that is a wait, by its thread.
    subagents: BTreeMap<String, String>,
    forbidden: bool,
    /// The latest turn was interrupted. What it set going can still show up.
    interrupted: bool,
    /// The running turn has commands that are no waits, and must not outlive it.
    has_strays: bool,
}

impl Background {
    pub fn is_subagent(&self, thread: &str) -> bool {
        self.subagents.contains_key(thread)
    }

    /// `is_ours`: the notification is the conversation's, and not a subagent's.
    pub fn heard(&mut self, out: &mut Out, method: &str, params: &Value, is_ours: bool) {
        let (thread, turn, item) = (text(&params["threadId"]), &params["turn"], &params["item"]);
        let is_command = item["type"] == "commandExecution";
        let is_unwanted = self.forbidden || self.interrupted;
        let has_room = self.commands.len() + self.subagents.len() < MAX_WAITS;
        match method {
            "turn/started" if is_ours => self.interrupted = false,
            "turn/started" if is_unwanted => interrupt(out, thread, text(&turn["id"])),
            "turn/started" if has_room => {
                self.subagents.insert(thread.into(), text(&turn["id"]).into());
                out.submit(Wait::new(&out.session, subagent_wait(thread), WaitKind::Subagent));
            }
            "turn/completed" if !is_ours => {
                if turn["status"] == "interrupted" {
                    clean(out, thread);
                }
                if self.subagents.remove(thread).is_some() {
                    out.submit(WaitEnd::new(&out.session, subagent_wait(thread)));
                }
            }
            "item/started" if is_command && is_unwanted => match is_ours && !self.interrupted {
                true => self.has_strays = true,
                false => clean(out, thread),
            },
            "item/started" if is_command && has_room => {
                let command = (thread.into(), text(&item["id"]).into());
                out.submit(Wait::new(&out.session, command_wait(&command), WaitKind::Shell));
                self.commands.insert(command);
            }
            "item/completed" if is_command => {
                if let Some(it) = self.commands.take(&(thread.into(), text(&item["id"]).into())) {
                    out.submit(WaitEnd::new(&out.session, command_wait(&it)));
                }
            }
            _ => {}
        }
    }

    /// Comes before `turn_end`: a stopped worker that still had a wait would never wrap up.
    pub fn turn_ends(&mut self, out: &mut Out, thread: &str, interrupted: bool) {
        self.interrupted = interrupted;
        let mut threads = if interrupted { self.end_waits(out) } else { BTreeSet::new() };
        if std::mem::take(&mut self.has_strays) || interrupted {
            threads.insert(thread.into());
        }
        threads.iter().for_each(|thread| clean(out, thread));
    }

    /// `in_turn` is the conversation, if a turn runs in it. Codex cannot tell that turn's own
    /// command from the background, so its commands are left until it ends.
    pub fn forbid(&mut self, out: &mut Out, in_turn: Option<&str>) {
        self.forbidden = true;
        for thread in self.end_waits(out) {
            match in_turn == Some(&thread) {
                true => self.has_strays = true,
                false => clean(out, &thread),
            }
        }
    }

    pub fn allow(&mut self) {
        self.forbidden = false;
    }

    /// Interrupts the subagents too. Returns the threads that have commands.
    fn end_waits(&mut self, out: &mut Out) -> BTreeSet<String> {
        for (thread, turn) in std::mem::take(&mut self.subagents) {
            interrupt(out, &thread, &turn);
            out.submit(WaitEnd::new(&out.session, subagent_wait(&thread)));
        }
        let commands = std::mem::take(&mut self.commands);
        commands.iter().for_each(|it| out.submit(WaitEnd::new(&out.session, command_wait(it))));
        commands.into_iter().map(|(thread, _)| thread).collect()
    }
}

fn command_wait((thread, item): &(String, String)) -> String {
    format!("codex:command:{thread}:{item}")
}

fn subagent_wait(thread: &str) -> String {
    format!("codex:subagent:{thread}")
}

/// Ends all of a thread's commands.
fn clean(out: &mut Out, thread: &str) {
    rpc::request(out, "thread/backgroundTerminals/clean", json!({"threadId": thread}));
}

fn interrupt(out: &mut Out, thread: &str, turn: &str) {
    rpc::request(out, "turn/interrupt", json!({"threadId": thread, "turnId": turn}));
}
