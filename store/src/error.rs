use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use lastword_core::{Reason, Refusal};

/// Why a store could not be opened, or a command was not carried out.
///
/// After any of these but [`Error::OutcomeUnknown`], the command has changed nothing.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The rules turned the command down.
    #[error(transparent)]
    Refused(#[from] Refusal),

    /// Another host has the store open.
    #[error("{path:?} is locked by another lastword host; end that one, or use another folder")]
    #[non_exhaustive]
    Locked {
        /// The store's folder.
        path: PathBuf,
    },

    /// A store was to be read, and the folder holds none.
    #[error("{path:?} holds no lastword store; check the folder's name")]
    #[non_exhaustive]
    NoStore {
        /// The folder.
        path: PathBuf,
    },

    /// A copy was to be made in a folder that holds files.
    #[error("{path:?} is not empty; name a new folder")]
    #[non_exhaustive]
    NotEmpty {
        /// The folder.
        path: PathBuf,
    },

    /// The folder holds a backup or a salvage that is still running, or was cut short.
    #[error(
        "{path:?} holds an unfinished copy; if nothing is writing it, delete it and copy again"
    )]
    #[non_exhaustive]
    Unfinished {
        /// The folder.
        path: PathBuf,
    },

    /// The operating system refused something.
    #[error("cannot {action} {path:?}: {cause}{}", way_out(cause))]
    #[non_exhaustive]
    Io {
        /// What was tried.
        action: &'static str,
        /// What it was tried on.
        path: PathBuf,
        /// What the system said.
        cause: Arc<io::Error>,
    },

    /// Data that was acknowledged is damaged or missing.
    #[error(
        "{path:?} is damaged at offset {offset}: {problem}; restore a backup, or save what is left \
         with `lastword salvage`"
    )]
    #[non_exhaustive]
    Damaged {
        /// The file.
        path: PathBuf,
        /// Where in the file.
        offset: u64,
        /// What is wrong there.
        problem: String,
    },

    /// A newer release wrote something that this one must not skip.
    #[error(
        "{path:?} needs a lastword that reads format version {version}, and this one reads {}; \
         upgrade it",
        crate::FORMAT_VERSION
    )]
    #[non_exhaustive]
    NeedsNewer {
        /// The file.
        path: PathBuf,
        /// The format version that it needs.
        version: u16,
    },

    /// A write or a sync failed, so the command may or may not be stored.
    #[error("the command may or may not be stored ({0}); open the store again to find out")]
    OutcomeUnknown(Arc<Error>),

    /// An earlier write or sync failed. A retry could report success for lost data.
    #[error("the store takes no commands since a write failed ({0}); open it again")]
    Poisoned(Arc<Error>),

    /// The writer thread has ended.
    #[error("the store is closed; open it again")]
    Closed,

    /// Effects go to one consumer.
    #[error("the effects have a consumer already; drop that one first")]
    EffectsTaken,
}

impl Error {
    /// The reason, if the rules refused the command.
    pub fn reason(&self) -> Option<Reason> {
        match self {
            Self::Refused(refusal) => Some(refusal.reason),
            _ => None,
        }
    }

    #[doc(hidden)]
    pub fn io(action: &'static str, path: impl Into<PathBuf>, cause: io::Error) -> Self {
        Self::Io { action, path: path.into(), cause: Arc::new(cause) }
    }

    pub(crate) fn outcome_unknown(self) -> Self {
        Self::OutcomeUnknown(Arc::new(self))
    }
}

fn way_out(cause: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match cause.kind() {
        StorageFull | QuotaExceeded => "; make room on the disk and try again",
        PermissionDenied | ReadOnlyFilesystem | NotADirectory | AlreadyExists => {
            "; use a folder that you can write to"
        }
        _ => "",
    }
}
