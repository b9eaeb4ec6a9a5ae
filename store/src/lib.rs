//! The log and the writer thread of lastword. It knows no rule.
//!
//! Hosts depend on the `lastword` crate. This one is its inside, and may change in any release,
//! except for what `lastword` re-exports. That is stable under its names there: [`Error`],
//! [`Ticket`], [`Clock`], [`Metrics`], [`Recovery`], [`Retention`], [`TornTail`],
//! [`FORMAT_VERSION`], and the reports and progress of [`maintenance`]. So is the stored format.
//!
//! A [`Writer`] is a thread around an [`Engine`], which decides commands and appends their events
//! to a [`Log`]. [`FileLog`] keeps that log in segment files on a [`Disk`].
//! An [`Archive`] reads a store beside its writer.

mod archive;
mod disk;
mod engine;
mod eraser;
mod error;
mod fields;
mod files;
mod log;
mod record;
#[cfg(feature = "simulation")]
pub mod simulation;
pub mod snapshot;
mod upkeep;
mod writer;

pub use archive::{Archive, Audit, Export, Piece, Visit, VisitEvents, copy};
pub use disk::{Disk, DiskFile, Folder};
pub use engine::{Engine, Replay};
pub use eraser::Eraser;
pub use error::Error;
pub use files::{FileArchive, FileLog, FileOptions, Recovery, Retention, TornTail, maintenance};
pub use log::{Log, Position, Replayer, Unreadable};
pub use upkeep::{SnapshotInfo, Upkeep, UpkeepFailure};
pub use writer::{Clock, Metrics, Published, Ticket, Watch, Writer};

/// The newest stored format that this release reads.
pub const FORMAT_VERSION: u16 = 2;
/// Whatever is written carries the oldest version that can read it, so that people can downgrade.
const FIRST_VERSION: u16 = 1;
