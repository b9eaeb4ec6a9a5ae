//! One sentence for each kind of event. Names and texts are quoted, with control characters escaped.

use crate::event::{EndOrder, Fact};
use crate::ids::clip;
use crate::session::{Briefing, Cut, Ending, Entry, NextTry, Obstacle, Response, Timer, Verdict};
use crate::*;

const QUOTED_BYTES: usize = 120;

pub(super) fn of(fact: &Fact) -> String {
    use Fact::*;
    let is = |on: &bool, yes: &str, no: &str| if *on { yes } else { no }.to_owned();
    match fact {
        Opened { parent: None } => "The session was opened.".into(),
        Opened { parent: Some(it) } => format!("The session was opened as a worker of {it:?}."),
        Regrouped { groups } => format!("Its groups were set to {groups:?}."),
        Closed => "The session was closed.".into(),
        Reopened => "The session was opened again.".into(),
        Forgotten { .. } => "The session was forgotten.".into(),
        Filed { filing } => format!("The session was marked {filing}."),
        Annotated { .. } => "The program that runs it stored a note of its own.".into(),
        KeyUsed { used } => format!("Key {:?} got the answer `{}`.", used.key, used.answer),
        TimerSet { timer, due: Some(_) } => format!("The timer for {} was set.", purpose(*timer)),
        TimerSet { timer, due: None } => format!("The timer for {} was cleared.", purpose(*timer)),
        GroupPauseSet { group, paused } => {
            format!("Group {group:?} was {}.", is(paused, "paused", "unpaused"))
        }
        PauseSet { paused } => {
            is(paused, "One of its groups was paused.", "None of its groups is paused any more.")
        }
        ResumableSet { resumable } => is(
            resumable,
            "It can be resumed: work that nobody stopped was cut short.",
            "It has nothing left to resume.",
        ),

        AgentStarted { agent, .. } => format!("Agent {agent} started."),
        AgentDescribed { .. } => "The host noted how to find the agent's process.".into(),
        AgentHeard => "The agent gave a sign of life.".into(),
        AgentLost => "Contact with the agent was lost, with no proof that it ended.".into(),
        AgentOrphaned => "The agent was found running, with nobody to talk to it.".into(),
        AgentFound => "The agent was heard from again.".into(),
        AgentEndOrdered { why } => format!("The agent was to be ended, because {}.", reason(*why)),
        AgentGone { agent, found: Found::Exited, .. } => format!("Agent {agent} was seen to exit."),
        AgentGone { agent, .. } => format!("Agent {agent} was looked for, and found gone."),
        FalseStartsCounted { count } => {
            format!("The count of agents in a row that died before any message is {count}.")
        }

        Sent { send, notice: Some(_), .. } => format!("The wrap-up {send:?} was made."),
        Sent { send, by, queued, text, .. } => {
            let (who, did) = (subject(*by), is(queued, "queued", "sent"));
            format!("{who} {did} message {send:?}{}", ending_with(text.as_deref()))
        }
        SendRelisted { send } => format!("Message {send:?} was listed for delivery again."),
        SendHandedOver { send } => format!("Message {send:?} was given to the agent."),
        SendAccepted { send } => format!("The agent accepted message {send:?}."),
        SendEnded { send, state, detail } => {
            format!("Message {send:?} {}{}", fate(*state), ending_with(detail.as_deref()))
        }
        HoldSet { hold, .. } => format!("Queued messages wait, because of {}.", held_by(*hold)),
        HoldLifted { hold } => format!("Queued messages no longer wait for {}.", held_by(*hold)),

        TurnStarted { turn, kind: TurnKind::Work } => format!("Turn {turn:?} started."),
        TurnStarted { turn, kind } => format!("Turn {turn:?} started, as a {kind}."),
        TurnDecided { turn, verdict } => decided(turn, verdict),
        TurnConfirmed => "The turn is running after all.".into(),
        StoppedBeforeTurn => "The stop ended a message before it opened a turn.".into(),

        StopRecorded { reason, turn, caller } => {
            let caller = caller.as_ref().map(|it| format!(" (asked by {it:?})"));
            let during = turn.as_ref().map(|it| format!(" during turn {it:?}"));
            let (caller, during) = (caller.unwrap_or_default(), during.unwrap_or_default());
            format!("{}{during}{caller}.", deed(*reason))
        }
        TurnClaimed { claim } => format!("Stop {} applies to this turn.", claim.stop),
        SendClaimed { send, claim } => format!("Stop {} applies to message {send:?}.", claim.stop),
        TurnDisowned { kept: None } => "No stop applies to the turn any more.".into(),
        TurnDisowned { .. } => "Only the close still applies to the turn.".into(),
        InterruptListed { stop, .. } => format!("The agent was to be interrupted for stop {stop}."),
        InterruptAnswered { answer } => match answer {
            StopReceipt::Taken => "The agent took the interrupt.".into(),
            StopReceipt::NotRunning => "The agent said that it runs no such work.".into(),
            StopReceipt::Failed => "The interrupt failed.".into(),
        },

        WaitBegan { wait } => format!("It began to wait ({}, {:?}).", wait.kind, wait.id),
        WaitEnded { wait } => format!("It no longer waits for {wait:?}."),
        Reported { state } => format!("The worker reported `{state}`."),
        ReportLapsed => "Its report no longer stands, since it was given more to do.".into(),
        UserHoldSet { held } => is(
            held,
            "A person wrote to the worker, so it is theirs until it reports.",
            "The worker is no longer held by a person.",
        ),
        Judged { turn, row } => {
            format!("Whether it owes a report on turn {turn:?} was decided (W3, row {row}).")
        }
        JudgementOwed { owed: Some(_) } => "Whether it owes a report will be decided later.".into(),
        JudgementOwed { owed: None } => "Nothing about a report is left to decide.".into(),
        WrapUpIssued { basis, .. } => {
            format!("The worker was asked to report on turn {:?}.", basis.turn)
        }
        WrapUpGivenUp => "The wrap-up did not reach a turn in time.".into(),
        WrapUpEnded { in_turn } => {
            is(in_turn, "This is the wrap-up turn.", "The wrap-up ended without a turn.")
        }

        WorkerBusySet { worker, busy } => {
            format!("Worker {worker:?} {}.", is(busy, "became busy", "came to rest"))
        }
        DigestNoted { entry } => news(entry),
        DigestRead { cursor } => format!("Its workers' news was read, up to item {cursor}."),
        WakeRelisted => "It was to be told its workers' news.".into(),
        DigestThinned { dropped, into } => {
            format!("There was too much news, so item {into} stands for item {dropped}.")
        }
        WorkerForgotten { worker } => format!("The words of worker {worker:?} were erased."),

        ScriptMarked => "The session stands for a script that directs workers.".into(),
        TeamJoined { team_agent } => format!("It joined its team, with the agent {team_agent:?}."),
        AgentConfigured { config } => {
            format!("Its agent is {:?}, which speaks {:?}.", config.program, config.protocol)
        }
        ConversationSet { conversation: Some(conversation) } => {
            format!("The conversation got its id{}", ending_with(Some(&conversation.id)))
        }
        ConversationSet { conversation: None } => {
            "The agent no longer has the conversation.".into()
        }
        QuitSet { quit } => is(
            quit,
            "The host quit, so nothing is delivered for now.",
            "A host runs again, so messages can be delivered.",
        ),

        AgentActiveSet { active } => {
            format!("The agent said that it has {} to do.", is(active, "more", "no more"))
        }
        AgentToolsSet { listed } => {
            format!("The agent has {} lastword's tools.", is(listed, "listed", "not listed"))
        }
        AgentDeathExplained { detail } => {
            format!("The host saw why the agent died{}", ending_with(Some(detail)))
        }
        BackgroundBanSet { banned } => is(
            banned,
            "The agent's background work is to be ended, until its next message.",
            "The agent may work in the background again.",
        ),
        BackgroundEndListed => "The agent had background work that was to be ended.".into(),
        WaitTiedToAgent { wait } => format!("Wait {wait:?} ends with the agent."),
        Asked { prompt, .. } => match prompt.questions.first() {
            Some(asked) => format!("The agent asked{}", ending_with(Some(&asked.text))),
            None => {
                let (tool, input) = (clip(&prompt.tool, QUOTED_BYTES), prompt.input.as_deref());
                format!("The agent asked to use {tool:?}{}", ending_with(input))
            }
        },
        Responded { response } => {
            let Response { answer, words, .. } = &**response;
            let end = ending_with(words.first().map(Text::as_str));
            let fate = match answer {
                PromptAnswer::Allow => "allowed",
                PromptAnswer::AllowAlways => "allowed from now on",
                PromptAnswer::Deny => "denied",
                PromptAnswer::Answers => "answered",
            };
            format!("The request was {fate}{end}")
        }
        Attached { send, attachment } => {
            format!("Message {send:?} has an attachment of the type {:?}.", attachment.mime_type)
        }
        SendAnnotated { send, .. } => format!("Message {send:?} has data of the host's."),
        AgentOutdated => "The agent was started in a way that no longer holds.".into(),
        BriefingSet { briefing } => briefed(briefing.as_deref()).into(),

        CarryOnSet { policy: CarryOnPolicy { retries, after_limit } } => {
            let limit = is(after_limit, "and", "but not");
            format!(
                "It was set to carry on {retries} times after a failure, {limit} after a limit."
            )
        }
        CarryOnPlanned { next } => {
            let NextTry { turn, number, .. } = &**next;
            format!("Try {number} at carrying on turn {turn:?} was planned.")
        }
        CarryOnSent { send } => {
            format!("The pause was over, and message {send:?} says to carry on.")
        }
        CarryOnBegan => "The message that says to carry on reached a turn.".into(),
        CarryOnDeclined { turn, why } => {
            format!("Turn {turn:?} was not carried on, because {}.", obstacle(*why))
        }
        CarryOnBarSet { is_barred } => {
            is(is_barred, "A stop barred it from carrying on.", "It may carry on again.")
        }
        LastWordsKept { turn, words } => {
            format!("The answer of turn {turn:?} was kept{}", ending_with(Some(words)))
        }
        CarryOnTriesReset => "The count of tries at carrying on began anew.".into(),

        TaskStarted { terms } => format!("A task started with message {:?}.", terms.send),
        TaskCut { cut, .. } => match cut {
            Cut::PersonsStop => "A person stopped the task.".into(),
            Cut::NextTryStopped => "A person kept the task from carrying on.".into(),
            Cut::Timeout => "The task's time ran out.".into(),
            Cut::GraceOver => "The task's grace ran out, so its agents were to be ended.".into(),
            Cut::OutOfContact => "The task was given up, with an agent out of contact.".into(),
            Cut::Stall => "The task's turn showed no progress for too long.".into(),
            Cut::Quit => "The host quit before the task had ended.".into(),
        },
        TaskReported { report } => format!("The task kept the report `{}`.", report.state),
        TaskEnded { outcome, detail } => {
            format!("{}{}", task_end(*outcome), ending_with(detail.as_deref()))
        }
    }
}

fn held_by(hold: Hold) -> &'static str {
    match hold {
        Hold::Closed => "the close",
        Hold::Stopped => "the Stop",
        Hold::Paused => "the pause",
        Hold::Limit => "the usage limit",
        Hold::Failed => "the failure",
        Hold::Asking => "the open request",
    }
}

/// What became of a task, as a sentence without its end.
pub(super) fn task_end(outcome: TaskOutcome) -> &'static str {
    match outcome {
        TaskOutcome::Completed => "The task was completed",
        TaskOutcome::Done => "The task ended with the report that it is done",
        TaskOutcome::Blocked => "The task ended with the report that it is blocked",
        TaskOutcome::Question => "The task ended with a question",
        TaskOutcome::NoReport => "The task ended with no final report",
        TaskOutcome::NotRun => "The task never ran",
        TaskOutcome::Failed => "The task failed",
        TaskOutcome::Limited => "The task ended at a usage limit",
        TaskOutcome::Unconfirmed => "The task's end could not be confirmed",
        TaskOutcome::Interrupted => "The task was interrupted",
        TaskOutcome::TimedOut => "The task timed out",
        TaskOutcome::Stopped => "The task ended with a person's Stop",
        TaskOutcome::Quit => "The task ended because the program that ran it quit",
        TaskOutcome::CutShort => "The task was cut short by the agent",
    }
}

fn briefed(briefing: Option<&Briefing>) -> &'static str {
    match briefing.map(|briefing| briefing.state) {
        Some(BriefingState::Wanted) => "The orchestrator is to be briefed once it is at rest.",
        Some(BriefingState::Sent) => "The orchestrator was sent its briefing.",
        Some(BriefingState::InTurn) => "The briefing entered a turn.",
        Some(BriefingState::Unheard) => "The briefing was not heard, so its entries stay unread.",
        None => "No briefing is under way any more.",
    }
}

/// What was done, as the start of a sentence.
pub(super) fn deed(reason: StopReason) -> &'static str {
    match reason {
        StopReason::UserStop => "A person pressed Stop",
        StopReason::UserClose => "A person closed the session",
        StopReason::OrchestratorStop => "An orchestrator stopped the session",
        StopReason::HostStop => "The host stopped the session",
        StopReason::Evict => "The host evicted the agent",
        StopReason::Timeout => "The time ran out",
    }
}

/// How a turn came to its end, as a clause.
pub(super) fn circumstance(ending: Ending) -> &'static str {
    match ending {
        Ending::Said(End::Completed) => "the agent said that it had finished",
        Ending::Said(End::CutShort) => "the agent said that it had cut the turn short",
        Ending::Said(End::MaxTurns) => "the agent said that it had used up its steps",
        Ending::Said(End::Failed) => "the agent reported an error",
        Ending::Said(End::UsageLimit) => "the agent reported a usage limit",
        Ending::Said(End::Cancelled) => "the agent said that it was cut short",
        Ending::Said(End::NoVerdict) => "the agent ended it without saying how it went",
        Ending::Superseded => "another turn started over it",
        Ending::Gone { host_quit: false } => "the agent's process ended while it ran",
        Ending::Gone { host_quit: true } => "the agent's process ended while the host was quitting",
        Ending::Lost => "the agent was lost or replaced while it ran",
    }
}

/// What became of a message, after its name.
pub(super) fn fate(state: SendState) -> &'static str {
    match state {
        SendState::Queued | SendState::Pending => "waits to be sent",
        SendState::HandedOver | SendState::Accepted => "is with the agent",
        SendState::Delivered => "entered a turn",
        SendState::Refused => "was refused",
        SendState::Stopped => "was stopped before it ran",
        SendState::Withdrawn => "was withdrawn before the agent had it",
        SendState::InDoubt => {
            "is in doubt: its agent ended or was replaced, and nobody knows whether it ran"
        }
    }
}

/// A full stop, or a colon and the start of someone's words.
pub(super) fn ending_with(words: Option<&str>) -> String {
    let Some(words) = words else { return ".".into() };
    let start = clip(words, QUOTED_BYTES);
    format!(": {start:?}{}", if start.len() < words.len() { "…" } else { "" })
}

fn decided(turn: &TurnId, verdict: &Verdict) -> String {
    let Verdict { outcome, by, cause, ending, detail, .. } = verdict;
    let by = match (by, cause) {
        (_, Some(Cause::Timeout)) => ", by the timeout".into(),
        (Some(by), _) => format!(", by {}", subject(*by).to_lowercase()),
        (None, _) => String::new(),
    };
    let (how, end) = (circumstance(*ending), ending_with(detail.as_deref()));
    format!("Turn {turn:?} was recorded as {outcome}{by} ({how}){end}")
}

fn news(Entry { worker, kind, about, .. }: &Entry) -> String {
    let what = Labels::default().entry(*kind);
    let state = about.state.map(|state| format!(" `{state}`")).unwrap_or_default();
    format!("It was told that {worker:?} {what}{state}{}", ending_with(about.text.as_deref()))
}

fn subject(by: By) -> &'static str {
    match by {
        By::Person => "A person",
        By::Orchestrator => "An orchestrator",
        By::Host => "The host",
    }
}

fn reason(why: EndOrder) -> String {
    match why {
        EndOrder::Stop(reason) => deed(reason).to_lowercase(),
        EndOrder::InterruptFailed => "the interrupt failed".into(),
        EndOrder::InterruptIgnored => "it went on after the interrupt".into(),
        EndOrder::BackgroundWork => {
            "a person had stopped it, and it could have gone on by itself".into()
        }
        EndOrder::Cleared => "the session was cleared".into(),
        EndOrder::Idle => "it had long been idle".into(),
        EndOrder::Signalled => "it had been signalled, or its input closed".into(),
        EndOrder::Outdated => "its settings had changed".into(),
        EndOrder::Quit => "the host was quitting".into(),
    }
}

fn purpose(timer: Timer) -> &'static str {
    match timer {
        Timer::InterruptGrace => "an interrupt's grace",
        Timer::IdleSweep => "the idle sweep",
        Timer::WrapUpStart => "the wrap-up's start",
        Timer::AfterLastWait => "the rest after its last wait",
        Timer::LongWait => "a long wait",
        Timer::Stall => "a stalled turn",
        Timer::TaskTimeout => "the task's timeout",
        Timer::TaskGrace => "the task's grace",
        Timer::TaskContact => "contact with the task's agent",
        Timer::MissingEnd => "an idle agent's end of its turn",
        Timer::TaskNextTurn => "the task's next turn",
    }
}

pub(super) fn obstacle(why: Obstacle) -> &'static str {
    match why {
        Obstacle::Stopped => "someone stopped the session or its leader",
        Obstacle::TaskOver => "its task had ended",
        Obstacle::TimedOut => "its time had run out",
        Obstacle::NotWanted => "the session is not set to carry on after such an end",
        Obstacle::LastingFailure => "its failure is not one that passes by itself",
        Obstacle::OutOfTries => "the session had used up its tries",
        Obstacle::NotWork => "it was a wrap-up or a compaction",
        Obstacle::OtherWork => "the session had other work by then",
        Obstacle::Reported => "the worker had given its final report",
        Obstacle::Filed => "the session was filed away",
        Obstacle::AgentUnsettled => "an earlier agent is not proven gone",
        Obstacle::NoConversation => "a new agent could not resume the conversation",
        Obstacle::Undelivered => "the message that says so was refused or taken back",
    }
}
