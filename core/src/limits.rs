//! The bounds on what a command may carry and on what a session remembers.
//!
//! No limit refuses a stop, a close, an eviction or a turn's end.
//!
//! The windows are constants, not settings, because replay must forget what the live run forgot.

/// Bytes in a session, send, turn or wait id, a group's name or a retry key.
pub const MAX_ID_BYTES: usize = 1024;
/// Bytes in a message, an attachment or a report.
pub const MAX_TEXT_BYTES: usize = 4 << 20;
/// Bytes in an annotation or in the description of a process.
pub const MAX_DATA_BYTES: usize = 64 << 10;
/// Bytes kept of an error's detail. A longer one is cut, so that it cannot refuse a turn's end.
pub const MAX_DETAIL_BYTES: usize = 4 << 10;
/// Groups that one session belongs to.
pub const MAX_GROUPS: usize = 64;
/// Queued and open sends in one session.
pub const MAX_WAITING_SENDS: usize = 4096;
/// Attachments of one message.
pub const MAX_ATTACHMENTS: usize = 32;
/// Bytes in the texts and attachments of one session's queued and open sends. Its open prompts and
/// its full digest each have as many.
pub const MAX_WAITING_BYTES: usize = 64 << 20;
/// Open waits in one session.
pub const MAX_WAITS: usize = 1024;
/// Orchestrators above one worker.
pub const MAX_DEPTH: usize = 64;
/// Unread entries in a full digest. Nothing is refused past this: a new entry takes the place of an
/// earlier one of the same sort about the same worker, and counts it.
pub const FULL_DIGEST: usize = 1024;

/// Ended turns that a session remembers, and so recognises when they are repeated.
pub const TURN_WINDOW: usize = 16;
/// Ended sends that a session remembers, and so recognises when they are repeated.
pub const SEND_WINDOW: usize = 32;
/// Stops that a session remembers.
pub const STOP_WINDOW: usize = 16;
/// Retry keys that a session remembers. Commands without a session share one more such window.
pub const KEY_WINDOW: usize = 32;
/// The responses that are remembered of an agent.
pub(crate) const RESPONSE_WINDOW: usize = 16;
/// Replaced agents whose turns evidence can still settle.
pub const REPLACED_WINDOW: usize = 16;
