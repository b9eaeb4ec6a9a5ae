//! The table of methods. Parsing, dispatch, `hello`'s list and the schema all follow from it.

pub mod define;
mod supervised;

use lastword::history::{Explanation, Page, Query, Topic, TurnPage};
use lastword::{Command, FORMAT_VERSION, Metrics, SessionId, Timestamp, TurnId, View};

use crate::commands::Commands;
use crate::failure::Failure;
use crate::pending::Pending;
use crate::results::{AllAnswered, Answered, Hello, SessionPage, UnsettledAgents};
use define::{Method, methods};

/// Grows when a method's meaning changes. New methods and parameters show in `hello`'s list.
const PROTOCOL_VERSION: u32 = 1;
const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

/// Every command of the rules, and then the table.
pub fn all() -> impl Iterator<Item = Method> {
    let commands = Command::METHODS.iter().map(|(name, params)| Method::command(name, params));
    commands.chain(TABLE.iter().copied()).chain(supervised::TABLE.iter().copied())
}

pub fn find(name: &str) -> Result<Method, Failure> {
    all().find(|method| method.name == name).ok_or_else(|| Failure::unknown_method(name))
}

const TABLE: &[Method] = methods! {
    /// Stores several commands, all or none.
    atomic(
        /// From 1 to 1,024.
        commands: Commands,
    ) -> AllAnswered = |context| {
        Pending::answers(context.host().submit_all(commands.parse("atomic")?))
    };

    /// A session after every earlier call.
    view(
        /// The session.
        session: SessionId,
    ) -> View = |context| Pending::view(context.host().submit_view(session));

    /// A page of the sessions.
    sessions() [
        /// The `next` of the page before.
        after: SessionId,
        /// How many: 100 by default, and at most 1,000.
        limit: usize,
    ] -> SessionPage = |context| Pending::read(context.host(), move |host| {
        SessionPage::new(host.views(after.as_deref()), page_size(limit))
    });

    /// A page of what was stored, oldest first.
    history() [
        /// Only this session's events.
        session: SessionId,
        /// Only these. By default, all but `routine`.
        topics: Vec<Topic>,
        /// Only events at or after this time.
        since: Timestamp,
        /// Only events before this time.
        until: Timestamp,
        /// The `next` or `read_to` of the page before.
        after: u64,
        /// How many: 100 by default, and at most 1,000.
        limit: usize,
    ] -> Page = |context| {
        let query = query(session, topics, (since, until), after, limit);
        Pending::read_log(context.host(), move |host| host.history(&query))
    };

    /// A page of a session's turns with their messages, oldest first. It begins with the latest.
    turns(
        /// The session.
        session: SessionId,
    ) [
        /// The `next` of the page before.
        before: TurnId,
        /// How many: 100 by default, and at most 1,000.
        limit: usize,
    ] -> TurnPage = |context| {
        let host = context.host().clone();
        Pending::turns(move || host.turns(&session, before.as_deref(), page_size(limit)))
    };

    /// Why a turn reads as it does, and why the queue is held.
    explain(
        /// The session.
        session: SessionId,
    ) [
        /// The turn, if not the latest.
        turn: TurnId,
    ] -> Explanation = |context| {
        Pending::read_log(context.host(), move |host| host.explain(&session, turn.as_deref()))
    };

    /// The agents that are not proven gone.
    unsettled_agents() -> UnsettledAgents = |context| {
        Pending::read(context.host(), |host| UnsettledAgents { agents: host.unsettled_agents() })
    };

    /// The writer's counters.
    metrics() -> Metrics = |context| Pending::read(context.host(), |host| host.metrics());

    /// The release, and its methods.
    hello() -> Hello = |_| Pending::ready(Hello {
        name: "lastword",
        version: env!("CARGO_PKG_VERSION"),
        protocol: PROTOCOL_VERSION,
        format: FORMAT_VERSION,
        methods: all().map(|method| (method.name, method.param_names())).collect(),
    });

    /// Starts `changed` notifications.
    subscribe() [
        /// Only these. By default, all.
        sessions: Vec<SessionId>,
    ] -> Answered = |context| {
        let host = context.host();
        context.subscriptions()?.subscribe(host, sessions)?;
        Pending::ready(Answered::OK)
    };

    /// Starts `changed` notifications: one for every session, and then one for each view that changes.
    watch() -> Answered = |context| {
        let host = context.host();
        context.subscriptions()?.watch(host)?;
        Pending::ready(Answered::OK)
    };

    /// Stops `changed` notifications.
    unsubscribe() -> Answered = |context| {
        context.subscriptions()?.unsubscribe();
        Pending::ready(Answered::OK)
    };

    /// Starts `effect` notifications.
    subscribe_effects() -> Answered = |context| {
        let host = context.host();
        context.subscriptions()?.subscribe_effects(host)?;
        Pending::ready(Answered::OK)
    };
};

pub fn page_size(limit: Option<usize>) -> usize {
    limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE)
}

pub fn query(
    session: Option<SessionId>,
    topics: Option<Vec<Topic>>,
    (since, until): (Option<Timestamp>, Option<Timestamp>),
    after: Option<u64>,
    limit: Option<usize>,
) -> Query {
    let mut query = Query::default();
    (query.sessions, query.topics) = (Vec::from_iter(session), topics.unwrap_or_default());
    (query.since, query.until) = (since, until);
    (query.after, query.limit) = (after.unwrap_or_default(), page_size(limit));
    query
}
