use lastword_core::{SendId, Timestamp, TurnId};
use serde_json::Value;

use crate::{Launch, Step, Translator};

/// The translator for one process.
#[derive(Debug)]
pub struct Acp(());

impl Acp {
    /// The process is to be started with [`Translator::arguments`].
    pub fn new(_launch: Launch) -> Self {
        Self(())
    }
}

impl Translator for Acp {
    fn begin(&mut self) -> Vec<Step> {
        vec![Step::Unusable("this protocol is not spoken yet".into())]
    }
    fn heard_frame(&mut self, _: &Value, _: Timestamp) -> Vec<Step> {
        Vec::new()
    }
    fn deliver(&mut self, _: SendId, _: &str) -> Vec<Step> {
        Vec::new()
    }
    fn interrupt(&mut self, _: Option<TurnId>) -> Vec<Step> {
        Vec::new()
    }
}
