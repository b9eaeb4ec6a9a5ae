//! Answers an agent's tool messages, over its own pipes or over its tool socket.

use lastword_core::BriefingState;
use lastword_core::command::DigestRead;
use serde_json::Value;

use super::interface::{Context, Output, StoreFailure};
use super::team::Call;
use super::{Awaited, Driver, Job, ToolRoute};
use crate::mcp;

impl<Program> Driver<Program> {
    pub(super) fn take_tool_message(
        &mut self,
        route: ToolRoute,
        message: Value,
        context: &impl Context<Program>,
    ) {
        // A call shows that the model has had the news so far, so `read_digest` must not repeat it.
        if message["method"] == "tools/call" {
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
        let Some(agent) = &mut self.agent else { return };
        let (id, name, arguments) = match mcp::read(message, &agent.tools) {
            mcp::Request::Answered(reply) => return self.reply(route, reply),
            mcp::Request::Call { id, name, arguments } => (id, name, arguments),
        };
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
            (Ok(order), None) => {
                let submit = Output::Submit(order.commands.clone());
                return self.request(submit, Awaited::Order { route, id: id.clone(), order });
            }
        };
        self.reply_to_call(route, id, words);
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
            (ToolRoute::Socket(connection), Some(reply)) => {
                self.outputs.push_back(Output::ReplyToTool { connection, line: reply.to_string() });
            }
            (ToolRoute::Socket(_), None) => {}
        }
    }
}
