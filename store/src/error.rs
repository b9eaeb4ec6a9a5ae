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
    #[error(
        "{path:?} is locked by another lastword host{}; end that one, or use another store",
        .holder.as_ref().map(|holder| format!(" ({holder})")).unwrap_or_default()
    )]
    #[non_exhaustive]
    Locked {
        /// The store's folder, or its name in a database.
        path: PathBuf,
        /// The process that has it, in words, if that is known.
        holder: Option<String>,
    },

    /// A store was to be read, and there is none.
    #[error("{path:?} holds no lastword store; check the name")]
    #[non_exhaustive]
    NoStore {
        /// The folder, or the name in a database.
        path: PathBuf,
    },

    /// A copy was to be made where there is something already.
    #[error("{path:?} is not empty; name a new one")]
    #[non_exhaustive]
    NotEmpty {
        /// The folder, or the name in a database.
        path: PathBuf,
    },

    /// A copy could not be made, or is not like its original.
    #[error("the copy failed at {path:?}: {problem}")]
    #[non_exhaustive]
    CopyFailed {
        /// The original or the copy.
        path: PathBuf,
        /// The cause, and the way out.
        problem: String,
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

    /// A database cannot be reached, or cannot be used as it is. The text holds no password.
    #[error("{problem}")]
    #[non_exhaustive]
    Database {
        /// The cause, and the way out.
        problem: String,
        /// The server is out of reach or busy, so trying again can work.
        may_pass: bool,
    },

    /// Another host has taken the store over. This one can never write to it again.
    #[error(
        "{path:?} was taken over by {by} while this host was silent or cut off; end this host's \
         agents, and open the store again only as a standby{}",
        what_remains(*.has_lost_commands)
    )]
    #[non_exhaustive]
    Replaced {
        /// The store's name in its database.
        path: PathBuf,
        /// The new owner.
        by: String,
        /// Whether the database lacks commands that this host acknowledged, as after a failover to a
        /// replica that lagged. None if that part of the history has been dropped.
        has_lost_commands: Option<bool>,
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

    #[doc(hidden)]
    pub fn copy(path: impl Into<PathBuf>, problem: &str) -> Self {
        Self::CopyFailed { path: path.into(), problem: problem.into() }
    }

    #[doc(hidden)]
    pub fn locked(path: impl Into<PathBuf>, holder: Option<String>) -> Self {
        Self::Locked { path: path.into(), holder }
    }

    #[doc(hidden)]
    pub fn no_store(path: impl Into<PathBuf>) -> Self {
        Self::NoStore { path: path.into() }
    }

    #[doc(hidden)]
    pub fn not_empty(path: impl Into<PathBuf>) -> Self {
        Self::NotEmpty { path: path.into() }
    }

    #[doc(hidden)]
    pub fn needs_newer(path: impl Into<PathBuf>, version: u16) -> Self {
        Self::NeedsNewer { path: path.into(), version }
    }

    #[doc(hidden)]
    pub fn database(problem: impl Into<String>) -> Self {
        Self::database_with_retry(false, problem)
    }

    #[doc(hidden)]
    pub fn database_with_retry(is_retryable: bool, problem: impl Into<String>) -> Self {
        Self::Database { problem: problem.into(), may_pass: is_retryable }
    }

    #[doc(hidden)]
    pub fn replaced(path: impl Into<PathBuf>, by: String, has_lost_commands: Option<bool>) -> Self {
        Self::Replaced { path: path.into(), by, has_lost_commands }
    }

    /// What every command gets once this has ended the log's use.
    pub(crate) fn after(cause: &Arc<Self>) -> Self {
        match **cause {
            Self::Replaced { .. } => Self::clone(cause),
            _ => Self::Poisoned(cause.clone()),
        }
    }

    #[doc(hidden)]
    pub fn outcome_unknown(self) -> Self {
        match self {
            Self::OutcomeUnknown(_) => self,
            cause => Self::OutcomeUnknown(Arc::new(cause)),
        }
    }
}

fn what_remains(has_lost_commands: Option<bool>) -> &'static str {
    match has_lost_commands {
        Some(false) => ". Every command that this host acknowledged is stored",
        Some(true) => {
            ". The database has lost commands that this host acknowledged, as after a restore or a \
             failover to a replica that lagged, so repeat any recent Stop"
        }
        None => ". Too little history is kept to tell whether this host's last commands are stored",
    }
}

fn way_out(cause: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match cause.kind() {
        StorageFull | QuotaExceeded => "; make room on the disk and try again",
        PermissionDenied | ReadOnlyFilesystem | NotADirectory | AlreadyExists => {
            "; use a folder that you can write to"
        }
        ResourceBusy => "; try again when no other program has it open, or check its permissions",
        Unsupported => {
            "; a network share may be unable to make writes durable, so use a local disk"
        }
        _ => "",
    }
}
