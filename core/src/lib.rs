//! The rules of lastword, with no I/O, clock or thread.
//!
//! [`decide`] turns commands into events, or refuses them. [`evolve`] folds an event into the
//! [`State`]. Views, effects and the next deadline are read from the state. Store the events of one
//! decision atomically, and act on it only once they are durable.
//!
//! ```
//! use lastword_core::command::{AgentStarted, Evidence, Open, Stop, TurnStart};
//! use lastword_core::{By, Found, Request, Settings, State, Timestamp, decide, evolve};
//!
//! let (mut state, settings) = (State::default(), Settings::default());
//! let story: [(u64, Request); 5] = [
//!     (0, Open::new("chat").into()),
//!     (0, AgentStarted::new("chat", 1).into()),
//!     (0, TurnStart::new("chat", 1, "t1").into()),
//!     (15_000, Stop::new("chat", By::Person).into()),
//!     (90_000, Evidence::new("chat", 1, Found::Absent).into()),
//! ];
//! for (now, request) in story {
//!     let decision = decide(&state, &settings, Timestamp::from(now), &[request])?;
//!     decision.events.iter().for_each(|event| evolve(&mut state, event));
//! }
//! let view = state.session("chat").unwrap().view(&settings.labels);
//! assert_eq!(view.label.as_deref(), Some("Interrupted after 15s"));
//! # Ok::<(), lastword_core::Refusal>(())
//! ```

pub mod command;
mod decide;
mod draft;
mod effect;
mod erasure;
mod event;
#[cfg(feature = "arbitrary")]
mod generate;
pub mod history;
mod ids;
#[cfg(feature = "schema")]
mod json_schema;
mod labels;
pub mod limits;
mod name;
mod records;
mod reply;
mod rules;
#[cfg(test)]
mod schema;
mod session;
mod settings;
mod snapshot;
mod state;
mod urgency;
pub mod view;
mod words;

pub use command::{Command, Request};
pub use decide::{Decider, Decision, decide};
pub use effect::{Action, Effect};
#[doc(hidden)]
pub use erasure::Erasure;
pub use event::{Change, Event};
#[cfg(feature = "arbitrary")]
pub use generate::plausible_request;
pub use ids::{
    AgentNumber, Cursor, Data, Detail, EffectId, Group, Json, Key, SendId, SessionId, Text,
    Timestamp, TurnId, WaitId,
};
pub use labels::Labels;
pub use records::{
    AgentConfig, Attachment, CarryOnPolicy, Conversation, PromptQuestion, TaskReport,
};
pub use reply::{Answer, Reason, Refusal};
#[doc(hidden)]
pub use rules::briefing::DigestText;
pub use session::Session;
pub use settings::Settings;
pub use snapshot::Snapshot;
pub use state::{State, evolve};
#[doc(hidden)]
pub use urgency::Urgency;
pub use view::View;
pub use words::*;
