//! Parses a large line on a thread of its own, so that an interrupt need not wait for that.

use std::sync::mpsc::{TryRecvError, channel};
use std::thread;

use super::Pump;
use crate::agents::driver::{Frames, Input, LARGE_LINE_BYTES};

impl Pump {
    /// Call it before the driver has any of these inputs. To the driver they are then still in the
    /// pipe when an interrupt overtakes them.
    pub(super) fn parse_large_lines(&mut self, inputs: &mut [Input]) {
        // An interrupt must not reach the driver before the news that the agent has exited.
        if !inputs.iter().all(|it| matches!(it, Input::Line { .. } | Input::ToolMessage { .. })) {
            return;
        }
        for input in inputs {
            if let Input::Line { line, at } = &*input
                && line.len() > LARGE_LINE_BYTES
                && self.driver.takes_frames()
                && let Some(frames) = self.parse_beside(line)
            {
                *input = Input::Frames { frames, at: *at };
            }
        }
    }

    /// None leaves the line to the translator, which also says what is wrong with it.
    fn parse_beside(&mut self, line: &str) -> Option<Frames> {
        let (waker, (give, parsed)) = (self.inbox.waker.clone(), channel());
        let frames = thread::scope(|scope| {
            let parse = || {
                let _ = give.send(Frames::thinned(line).ok());
                waker.wake();
            };
            thread::Builder::new().name("lastword-parse".into()).spawn_scoped(scope, parse).ok()?;
            loop {
                self.inbox.take_interrupts().into_iter().for_each(|it| self.take_message(it));
                if self.is_stopping {
                    self.drive();
                }
                match parsed.try_recv() {
                    Err(TryRecvError::Empty) => waker.wait(None),
                    result => return result.ok()?,
                }
            }
        });
        // Those waits may have taken a wake that was meant for another message.
        waker.wake();
        frames
    }
}
