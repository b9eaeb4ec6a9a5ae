//! Every rule, once. The letters and numbers in comments are those of `docs/rules.md`.

pub(crate) mod agents;
pub(crate) mod background;
pub(crate) mod briefing;
pub(crate) mod carry_on;
mod claims;
pub(crate) mod conversations;
pub(crate) mod deadlines;
pub(crate) mod digest;
mod heartbeats;
mod holds;
pub(crate) mod prompts;
pub(crate) mod queue;
pub(crate) mod sessions;
mod stalls;
pub(crate) mod stops;
pub(crate) mod tasks;
pub(crate) mod teams;
pub(crate) mod turns;
pub(crate) mod waits;
pub(crate) mod wrap_up;
