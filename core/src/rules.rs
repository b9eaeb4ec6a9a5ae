//! Every rule, once. The letters and numbers in comments are those of `docs/rules.md`.

pub(crate) mod agents;
mod claims;
pub(crate) mod deadlines;
pub(crate) mod digest;
mod holds;
pub(crate) mod queue;
pub(crate) mod sessions;
pub(crate) mod stops;
pub(crate) mod turns;
pub(crate) mod waits;
pub(crate) mod wrap_up;
