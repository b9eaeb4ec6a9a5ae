//! Many chats, each going through turn after turn. Every command is taken, and writes events.

use lastword_core::command::*;
use lastword_core::{By, End, Request, SessionId};

/// The usual number of chats.
pub const CHATS: u64 = 1000;
/// Commands in one turn of one chat.
pub const TURN: u64 = 6;
/// One turn in this many is stopped.
pub const TURNS_TO_A_STOP: u64 = 8;
/// After this many steps a chat's windows of turns and sends are full, so it costs the most.
pub const WARM: u64 = 32 * TURN;

const MESSAGE: &str = "The build fails on main. Find the cause and fix it.";

/// A chat's name.
pub fn chat(number: u64) -> SessionId {
    format!("chat-{number}").into()
}

/// One chat's command at this step: a message, its hand-over, the turn's start, two signs of life
/// or one and a Stop, and the turn's end.
pub fn command(number: u64, step: u64) -> Request {
    // So that the chats are not all at the same point of a turn.
    let step = step + head_start(number);
    numbered(number, step)
}

/// Opens the chats, each with an agent, and plays this many of their steps.
pub fn opening(chats: u64, steps: u64) -> impl Iterator<Item = Request> {
    let opened = (0..chats).flat_map(|number| {
        let first = [Open::new(chat(number)).into(), AgentStarted::new(chat(number), 1).into()];
        first.into_iter().chain((0..head_start(number)).map(move |step| numbered(number, step)))
    });
    opened.chain(commands(chats, 0).take((chats * steps) as usize))
}

/// The commands from this step on, without end. The chats take it in turns.
pub fn commands(chats: u64, from: u64) -> impl Iterator<Item = Request> {
    (from * chats..).map(move |n| command(n % chats, n / chats))
}

fn head_start(number: u64) -> u64 {
    number % TURN
}

fn numbered(number: u64, step: u64) -> Request {
    let (session, round) = (chat(number), step / TURN);
    // As long as the UUIDs that agents use.
    let id = |sort: u8| format!("{sort:08x}-0000-4000-8000-{round:012x}");
    let stopped = (round + number / TURN).is_multiple_of(TURNS_TO_A_STOP);
    match step % TURN {
        0 => SendMessage::new(session, id(1), By::Person).text(MESSAGE).into(),
        1 => HandOver::new(session, id(1)).into(),
        2 => TurnStart::new(session, 1, id(2)).sends([id(1).into()]).into(),
        4 if stopped => Stop::new(session, By::Person).into(),
        3 | 4 => Heartbeat::new(session, 1).into(),
        _ if stopped => TurnEnd::new(session, 1, id(2), End::Cancelled).into(),
        _ => TurnEnd::new(session, 1, id(2), End::Completed).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Recorder;

    #[test]
    fn every_command_writes_a_record_even_if_the_clock_stands_still() {
        let (recorder, mut count) = (Recorder::default(), 0);
        let mut engine = recorder.engine();
        for request in opening(50, WARM) {
            engine.submit(0.into(), &[request]).unwrap();
            count += 1;
        }
        assert_eq!(recorder.take().len(), count);
    }
}
