//! Translators between coding agents' wire protocols and lastword.
//!
//! A translator serves one agent process. It does no I/O and decides no outcome: each call returns
//! [`Step`]s, which the host carries out in order.
//!
//! ```
//! use lastword_agents::{Claude, Launch, Step, Translator};
//! use lastword_core::Command;
//!
//! let mut claude = Claude::new(Launch::new("chat", 1, 0x5eed));
//! let steps = claude.heard(r#"{"type":"system","subtype":"init"}"#, 0.into());
//! assert!(steps.iter().any(|step| matches!(step, Step::Submit(Command::TurnStart(_)))));
//! ```

mod acp;
mod claude;
mod codex;
#[doc(hidden)]
pub mod driver;
mod form;
mod json;
pub mod mcp;
mod out;
mod rpc;
#[cfg(feature = "simulation")]
#[doc(hidden)]
pub mod simulation;
mod step;
mod trace;
mod translator;
pub mod update;

pub use acp::Acp;
pub use claude::Claude;
pub use codex::Codex;
pub use json::parse_line;
pub use step::{Prompt, Question, Response, Step, ToolRequest};
pub use trace::{Trace, TraceError};
pub use translator::{Launch, Message, Translator};

/// The stop reasons and errors that a translator's tables have, by the vendor's name for each list.
type KnownValues = Vec<(&'static str, Vec<String>)>;
