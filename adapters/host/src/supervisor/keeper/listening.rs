//! Reads what the agent writes, and takes the steps that its translator makes of that.

use std::time::{Instant, SystemTime};

use serde_json::Value;

use super::Keeper;
use crate::agents::{Step, Translator};
use crate::supervisor::notes::{Conversation, Note};
use crate::supervisor::process::StartUp;
use crate::supervisor::recording::Traffic;
use crate::supervisor::{Activity, CATCH_UP};
use crate::{Command, End};

impl Keeper {
    /// Says whether there was anything to read.
    pub(super) fn read_some(&mut self) -> bool {
        let Some(pipes) = self.process.as_mut().map(|it| &mut it.pipes) else { return false };
        pipes.flush();
        let Some(lines) = pipes.read_lines() else { return false };
        for line in lines {
            self.note_traffic(Traffic::FromAgent(&line));
            self.translate(|translator| translator.heard(&line, SystemTime::now().into()));
        }
        true
    }

    /// Bounded, since the agent or a grandchild may write without end.
    pub(super) fn read_all(&mut self) {
        let deadline = Instant::now() + CATCH_UP;
        while self.read_some() && Instant::now() < deadline {}
    }

    pub(super) fn serve_tool_socket(&mut self) {
        let Some(process) = &mut self.process else { return };
        let pid = process.pid();
        let messages = process.tool_socket.as_mut().map(|socket| socket.messages(pid));
        for (place, message) in messages.into_iter().flatten() {
            // The start of the turn that this call belongs to may still be in the pipe.
            self.read_all();
            if let Some(reply) = self.serve(&message)
                && let Some(socket) = self.process.as_mut().and_then(|it| it.tool_socket.as_mut())
            {
                socket.reply(place, &reply);
            }
        }
    }

    pub(super) fn translate(&mut self, call: impl FnOnce(&mut dyn Translator) -> Vec<Step>) {
        let steps = self.process.as_mut().map(|process| call(&mut *process.translator));
        steps.into_iter().flatten().for_each(|step| self.take_step(step));
    }

    pub(super) fn note_traffic(&self, traffic: Traffic) {
        let recording = self.process.as_ref().and_then(|it| it.role.agent.recording.as_ref());
        if let Some(Err(cause)) = recording.map(|recording| recording.add(traffic)) {
            self.tell(Activity::Trouble(format!("the recording ends here: {cause}")));
        }
    }

    pub(super) fn remember(&mut self, conversation: Option<Conversation>) {
        if let Some(view) = self.view().filter(|view| Conversation::of(view) != conversation) {
            self.record(Conversation::store(conversation, &view.session, view.data.as_ref()));
        }
    }

    fn serve(&mut self, message: &Value) -> Option<Value> {
        if message["method"] == "tools/call" {
            self.settle_briefing(true);
        }
        self.process.as_ref()?.role.serve(&self.shared, &self.session, message)
    }

    fn take_step(&mut self, step: Step) {
        let Some(process) = &mut self.process else { return };
        match step {
            // It raced with the signal, and has done no work that could fail.
            Step::Submit(Command::TurnStart(turn)) if process.silenced && turn.sends.is_empty() => {
            }
            Step::Submit(command) => {
                if let Command::TurnEnd(it) = &command {
                    // First, or the unread news would count as a wait, and put off its wrap-up.
                    self.settle_briefing(matches!(
                        it.end,
                        End::Completed | End::MaxTurns | End::Cancelled
                    ));
                }
                let may_end_work = matches!(command, Command::TurnEnd(_) | Command::SendAnswer(_));
                self.record(command);
                if may_end_work {
                    self.end_after_persons_stop();
                }
            }
            Step::Write(line) => {
                process.pipes.write_line(&line);
                self.note_traffic(Traffic::ToAgent(&line));
            }
            Step::Ready if matches!(process.start_up, StartUp::Since(_)) => {
                process.start_up = StartUp::Ready;
            }
            Step::Active(active) => self.tell(Activity::Active(active)),
            Step::Text(words) => self.tell(Activity::Text(words)),
            Step::Prompt(prompt) => {
                process.open_prompts.insert(prompt.id.clone());
                self.tell(Activity::Prompt(prompt));
            }
            Step::PromptWithdrawn(prompt) => {
                process.open_prompts.remove(&prompt);
                self.tell(Activity::PromptWithdrawn(prompt));
            }
            Step::Tools(request) => {
                let reply = self.serve(&request.message);
                self.translate(|translator| translator.tools_replied(request, reply));
            }
            Step::Conversation(id) => {
                let (protocol, folder) =
                    (process.role.agent.protocol.clone(), process.folder.clone());
                self.remember(Some(Conversation { id, protocol, folder }));
            }
            Step::ConversationLost => process.give_up(StartUp::ConversationLost),
            Step::Unusable(problem) => process.give_up(StartUp::Unusable(problem)),
            _ => {}
        }
    }
}
