//! What the benchmarks share. `docs/performance.md` gives the method and the figures.

pub mod linux;
mod recorder;
mod sample;
mod stores;
pub mod workload;

pub use recorder::Recorder;
pub use sample::Sample;
pub use stores::{pipeline, scratch_folder, scratch_store, without_snapshots};
