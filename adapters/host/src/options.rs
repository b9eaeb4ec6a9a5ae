use crate::{Clock, Retention, Settings};

/// How to open a store. Start from [`Options::default`] and assign.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Durations, notice texts and labels.
    pub settings: Settings,
    /// Who makes deadlines fire.
    pub clock: Clock,
    /// How much history to keep.
    pub retention: Retention,
}
