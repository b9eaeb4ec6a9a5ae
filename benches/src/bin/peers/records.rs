//! The bytes that lastword stores for each command. The peers get them ready made.

use std::time::SystemTime;

use anyhow::{Result, ensure};
use lastword_benches::Recorder;
use lastword_benches::workload::{CHATS, TURN, TURNS_TO_A_STOP, commands, opening};

/// After this many, a chat's commands repeat but for their ids.
const STEPS: u64 = TURN * TURNS_TO_A_STOP;

pub struct Records(Vec<Vec<u8>>);

pub struct Row<'a> {
    pub chat: u64,
    pub step: u64,
    pub bytes: &'a [u8],
}

impl Records {
    pub fn capture(warm: u64) -> Result<Self> {
        let (recorder, count) = (Recorder::default(), (CHATS * STEPS) as usize);
        let mut engine = recorder.engine();
        let mut play = |request| engine.submit(SystemTime::now().into(), &[request]).map(drop);
        opening(CHATS, warm).try_for_each(&mut play)?;
        recorder.take();
        commands(CHATS, warm).take(count).try_for_each(play)?;
        let records = recorder.take();
        ensure!(records.len() == count, "a command wrote no event");
        Ok(Self(records))
    }

    pub fn row(&self, chat: u64, step: u64) -> Row<'_> {
        Row { chat, step, bytes: &self.0[(step % STEPS * CHATS + chat) as usize] }
    }
}
