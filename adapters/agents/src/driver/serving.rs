//! Answers an agent's tool messages, over its own pipes or over its tool socket.

use lastword_core::BriefingState;
use lastword_core::command::{AgentTools, DigestRead};
use serde_json::Value;

use super::connection::Connection;
use super::interface::{Activity, Context, Output, StoreFailure};
use super::team::Call;
use super::{Awaited, Driver, Job, PendingOrder, ToolRoute};
use crate::mcp;

const UNLISTED_TOOLS: &str = "the agent has not listed lastword's tools, so it cannot report or \
    direct workers; check that its settings let it start MCP servers in this folder";

impl<Program> Driver<Program> {
    pub(super) fn take_tool_message(
        &mut self,
        route: ToolRoute,
        message: Value,
        context: &impl Context<Program>,
    ) {
        let is_call = message["method"] == "tools/call";
        let Some(agent) = &mut self.agent else { return };
        if (is_call || message["method"] == "tools/list")
            && agent.tools_listed.replace(true) == Some(false)
        {
            let listed = AgentTools::new(&self.session, agent.number, true);
            self.record(listed);
        }
        // A call shows that the model has had the news so far, so `read_digest` must not repeat it.
        if is_call && !self.is_subagents_call(&message) {
            let briefing = self.view(context).and_then(|view| view.briefing);
            let in_turn = briefing.filter(|briefing| briefing.state == BriefingState::InTurn);
            let shown = self.agent.as_mut().and_then(|agent| agent.shown_cursor.take());
            if let Some(cursor) = shown.max(in_turn.and_then(|briefing| briefing.cursor)) {
                self.record(DigestRead::new(&self.session, cursor));
            }
        }
        self.jobs.push_front(Job::Serve(route, message));
    }

    pub(super) fn serve(
        &mut self,
        route: ToolRoute,
        message: &Value,
        context: &impl Context<Program>,
    ) {
        let is_subagents_call = self.is_subagents_call(message);
        let Some(agent) = &mut self.agent else { return };
        let (id, name, arguments) = match mcp::read(message, &agent.tools) {
            mcp::Request::Answered(reply) => return self.reply(route, reply),
            mcp::Request::Call { id, name, arguments } => (id, name, arguments),
        };
        if is_subagents_call {
            return self.reply_to_call(route, id, Err(mcp::SUBAGENT_REFUSAL.into()));
        }
        let call = Call { caller: &self.session, seat: agent.seat.as_ref(), arguments };
        let words = match (call.order(name, context), self.backlog.obstacle()) {
            (Err(problem), _) => Err(problem),
            (Ok(order), _) if order.commands.is_empty() => {
                // The entries stay unread for now: a crash can still keep this reply from the model.
                agent.shown_cursor = order.shown_cursor;
                order.words_for(Ok(Vec::new()))
            }
            // A report that overtook its turn's start would be judged wrongly.
            (Ok(order), Some(obstacle)) => {
                order.words_for(Err(StoreFailure::Transient(obstacle.into())))
            }
            (Ok(mut order), None) => {
                for command in &mut order.commands {
                    command.key = self.next_key();
                }
                return self.submit_order(PendingOrder { route, id: id.clone(), order });
            }
        };
        self.reply_to_call(route, id, words);
    }

    pub(super) fn submit_order(&mut self, pending: PendingOrder) {
        self.request(Output::Submit(pending.order.commands.clone()), Awaited::Order(pending));
    }

    /// The model is at work. If its agent has not asked for the tools by now, it cannot see them.
    pub(super) fn note_unlisted_tools(&mut self) {
        let is_unknown = |agent: &&mut Connection| agent.tools_listed.is_none();
        let Some(agent) = self.agent.as_mut().filter(is_unknown) else { return };
        if !agent.tools.is_empty() {
            agent.tools_listed = Some(false);
            let unlisted = AgentTools::new(&self.session, agent.number, false);
            self.record(unlisted);
            self.tell(Activity::Notice(UNLISTED_TOOLS.into()));
        }
    }

    fn is_subagents_call(&self, message: &Value) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.translator.is_subagents_call(message))
    }

    pub(super) fn reply_to_call(
        &mut self,
        route: ToolRoute,
        id: &Value,
        words: Result<String, String>,
    ) {
        self.reply(route, Some(mcp::call_reply(id, words)));
    }

    fn reply(&mut self, route: ToolRoute, reply: Option<Value>) {
        match (route, reply) {
            (ToolRoute::Translator(request), reply) => {
                self.translate(|translator| translator.tools_replied(request, reply));
            }
            (ToolRoute::Socket(connection), reply) => {
                let line = reply.map(|reply| reply.to_string());
                self.outputs.push_back(Output::ReplyToTool { connection, line });
            }
        }
    }
}
