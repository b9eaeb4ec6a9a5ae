//! Keeps the books of a program that runs coding agents.
//!
//! A turn that a person stopped reads "Interrupted", even if the host died a millisecond later.
//! One that nobody stopped reads "Failed". Without proof it reads "Couldn't confirm". And a worker
//! that goes quiet gets exactly one turn to report.
//!
//! A host tells a [`Host`] what happened, as [commands](command), draws its [`View`]s, and carries
//! out its [`Effect`]s.
//!
//! ```
//! use lastword::command::{AgentStarted, TurnStart};
//! use lastword::{By, Found, Host};
//!
//! # let folder = tempfile::tempdir()?;
//! let host = Host::open(&folder)?;
//! let chat = host.session("chat-7")?;
//! host.call(AgentStarted::new("chat-7", 1))?;
//! host.call(TurnStart::new("chat-7", 1, "t1"))?;
//! chat.stop(By::Person)?; // Durable when it returns.
//!
//! drop((chat, host)); // Or a crash.
//!
//! let host = Host::open(&folder)?;
//! host.relaunch(|_agent| Found::Absent)?;
//! let label = host.view("chat-7")?.label.unwrap();
//! assert!(label.starts_with("Interrupted after"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The feature `agents` adds translators for the agents' wire protocols. `supervisor` also runs
//! their processes. `postgres` keeps stores in PostgreSQL, where another machine can take
//! them over.

mod feed;
pub mod history;
mod host;
mod location;
pub mod maintenance;
mod opening;
mod options;
mod reader;
mod session;
#[cfg(feature = "supervisor")]
pub mod supervisor;

pub use feed::{Feed, Update};
pub use host::{Host, UnsettledAgent, ViewTicket};
#[cfg(feature = "agents")]
pub use lastword_agents as agents;
pub use lastword_core::{
    Action, AgentConfig, AgentNumber, AgentState, Answer, Attachment, BriefingState, By,
    CarryOnPolicy, Cause, Command, Conversation, Cursor, Data, Detail, Effect, EffectId, End,
    Filing, Found, Group, Hold, Json, Key, Labels, News, Notice, Outcome, PromptAnswer,
    PromptQuestion, Reason, Receipt, Refusal, ReportState, Request, SendId, SendState, SessionId,
    Setback, Settings, StopReason, StopReceipt, TaskOutcome, TaskReport, Text, Timestamp, Tone,
    TurnId, TurnKind, View, WaitId, WaitKind, command, limits, view,
};
/// ```
/// use lastword::command::Resume;
/// use lastword::{Host, Reason};
///
/// # let folder = tempfile::tempdir()?;
/// let error = Host::open(&folder)?.call(Resume::new("nobody")).unwrap_err();
/// assert_eq!(error.reason(), Some(Reason::UnknownSession));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub use lastword_store::Error;
/// ```
/// use lastword::command::Open;
/// use lastword::{Answer, Error, Host};
///
/// async fn open_chat(host: &Host) -> Result<Answer, Error> {
///     host.submit(Open::new("chat")).await
/// }
/// # let folder = tempfile::tempdir()?;
/// let ticket = Host::open(&folder)?.submit(Open::new("chat"));
/// assert_eq!(ticket.wait()?, Answer::Ok);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub use lastword_store::Ticket;
pub use lastword_store::{Clock, FORMAT_VERSION, Metrics, Recovery, Retention, TornTail};
pub use location::Location;
pub use options::Options;
pub use reader::Reader;
pub use session::Session;
#[cfg(feature = "supervisor")]
pub use supervisor::probe_local;

/// A task's worker reports to a session that stands for the calling script. Its name is the worker's
/// with this after it.
#[doc(hidden)]
pub const SCRIPT_SUFFIX: &str = ":script";

/// The Rust examples in the manual run as doctests.
#[cfg(all(doctest, feature = "supervisor", feature = "postgres"))]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/supervisor.md")]
#[doc = include_str!("../../../docs/outliving.md")]
#[doc = include_str!("../../../docs/embedding.md")]
#[doc = include_str!("../../../docs/adopting.md")]
#[doc = include_str!("../../../docs/debugging.md")]
#[doc = include_str!("../../../docs/fleets.md")]
struct Manual;
