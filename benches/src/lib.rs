//! The workload that the benchmarks share: many chats, each going through turn after turn. Every
//! command is taken, and writes events.

use lastword_core::command::*;
use lastword_core::{By, End, Request};

/// Commands in one turn of one chat.
const TURN_COMMANDS: u64 = 6;

/// Opens this many chats, each with an agent.
pub fn opening(chats: u64) -> impl Iterator<Item = Request> {
    (0..chats).flat_map(|n| [Open::new(chat(n)).into(), AgentStarted::new(chat(n), 1).into()])
}

/// Their turns, without end. The chats take it in turns, and one turn in eight is stopped.
pub fn turns(chats: u64) -> impl Iterator<Item = Request> {
    (0..).map(move |n: u64| {
        let (session, step) = (chat(n % chats), n / chats);
        let round = step / TURN_COMMANDS;
        let (send, turn, stopped) = (format!("m{round}"), format!("t{round}"), round % 8 == 7);
        match step % TURN_COMMANDS {
            0 => SendMessage::new(session, send, By::Person).text("Fix the failing test.").into(),
            1 => HandOver::new(session, send).into(),
            2 => TurnStart::new(session, 1, turn).sends([send.into()]).into(),
            4 if stopped => Stop::new(session, By::Person).into(),
            3 | 4 => Heartbeat::new(session, 1).into(),
            _ if stopped => TurnEnd::new(session, 1, turn, End::Cancelled).into(),
            _ => TurnEnd::new(session, 1, turn, End::Completed).into(),
        }
    })
}

fn chat(number: u64) -> String {
    format!("chat-{number}")
}
