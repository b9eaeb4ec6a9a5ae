//! The effect `deliver`: starts an agent if none is live, and hands it messages.

use super::Keeper;
use crate::command::{AgentProcess, AgentStarted, Evidence, HandOver, StartFailed};
use crate::supervisor::family::Identity;
use crate::supervisor::notes::{Conversation, Note};
use crate::supervisor::process::Process;
use crate::supervisor::recorder::may_pass;
use crate::supervisor::role::Role;
use crate::supervisor::team::briefing;
use crate::*;

impl Keeper {
    pub(super) fn deliver(&mut self) {
        while let Some(effect) = self.deliveries.first().cloned() {
            self.end_after_persons_stop();
            let not_now = self.process.as_ref().is_some_and(|it| !it.takes_message());
            if not_now || self.recorder.is_behind() || self.is_quitting() {
                return;
            }
            let listed = self.view().filter(|view| view.effects.contains(&effect));
            let result = match (listed, effect.action) {
                (Some(view), _) if self.process.is_none() => match self.start(&view, false) {
                    Ok(()) if self.process.is_some() => continue,
                    result => result,
                },
                (Some(_), Action::Deliver { send, text, notice, .. }) => {
                    self.hand_over(send, text, notice)
                }
                _ => Ok(()),
            };
            if result.as_ref().is_err_and(may_pass) {
                return;
            }
            self.deliveries.remove(0);
            self.complain(result.err().filter(|error| error.reason() != Some(Reason::Held)));
        }
    }

    pub(super) fn replace(&mut self) {
        let is_lost = |view: &View| view.agent.iter().any(|it| it.state == AgentState::Lost);
        if let Some(view) = self.view().filter(|view| self.process.is_none() && is_lost(view)) {
            let failure = self.start(&view, true).err();
            self.complain(failure);
        }
    }

    fn hand_over(
        &mut self,
        send: SendId,
        text: Option<Text>,
        notice: Option<Notice>,
    ) -> Result<(), Error> {
        self.host.call(HandOver::new(&self.session, &send))?;
        if briefing::cursor_of(&send).is_some() {
            self.process.iter_mut().for_each(|it| it.briefing = Some(send.clone()));
        }
        self.translate(|translator| {
            if notice.is_none() {
                translator.allow_background_work();
            }
            translator.deliver(send, text.as_deref().unwrap_or_default())
        });
        Ok(())
    }

    fn start(&mut self, view: &View, replace: bool) -> Result<(), Error> {
        let role = match Role::of(&self.shared, view).and_then(|role| fits(role, view)) {
            Ok(role) => role,
            Err(problem) => {
                self.record(StartFailed::new(&self.session).detail(problem));
                return Ok(());
            }
        };
        let number = view.agent.as_ref().map_or(1, |it| it.number.get().saturating_add(1)).into();
        // The mark is stored first: after a crash at any later point, the process can be found.
        let identity = Identity::marked(role.agent.remote.as_ref().map(|remote| remote.name()));
        let started = AgentStarted::new(&self.session, number).process(identity.to_data());
        self.host.call(started.replace(replace))?;

        let what = match &role.agent.remote {
            Some(remote) => format!("the transport to {:?}", remote.name()),
            None => format!("{:?} in {:?}", role.agent.program, role.agent.folder()),
        };
        match Process::spawn(&self.host, view, role, number, identity) {
            Ok(process) => {
                self.record(AgentProcess::new(&self.session, number, process.identity.to_data()));
                self.process = Some(process);
                self.translate(|translator| translator.begin());
            }
            Err(cause) => {
                let problem = format!("cannot start {what}: {cause}");
                self.record(StartFailed::new(&self.session).detail(problem));
                self.record(Evidence::new(&self.session, number, Found::Absent));
            }
        }
        Ok(())
    }
}

fn fits(role: Role, view: &View) -> Result<Role, String> {
    let agent = &role.agent;
    if let Some(theirs) = Conversation::of(view).map(|it| it.protocol)
        && theirs != agent.protocol
    {
        return Err(format!(
            "this conversation is with {theirs}; use that agent, or a new session"
        ));
    }
    if agent.remote.is_some() && agent.tool_relay.is_some() && !role.tools().is_empty() {
        return Err("on another machine, only Claude Code can reach a worker's or an \
            orchestrator's tools; use it, or run this agent here"
            .into());
    }
    Ok(role)
}
