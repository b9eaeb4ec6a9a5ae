//! What an agent asks of a person.

use lastword_agents::Response;
use lastword_agents::driver::{Activity, EndCause, Input, Output};
use lastword_core::{Command, PromptQuestion};
use serde_json::json;

use crate::rig::Rig;

const PROMPT: &str = "claude:prompt:p";

fn asking() -> Rig {
    let mut rig = Rig::new().working();
    let input = json!({"questions": [{"question": "Which?", "options": [{"label": "Blue"}]}]});
    let request =
        json!({"subtype": "can_use_tool", "tool_name": "AskUserQuestion", "input": input});
    rig.hear(json!({"type": "control_request", "request_id": "p", "request": request}));
    rig
}

fn answer() -> Input {
    Input::Respond { prompt: PROMPT.into(), response: Response::Answers(vec!["Blue".into()]) }
}

#[test]
fn a_response_is_stored_before_it_is_written_and_only_once() {
    let mut rig = asking();
    assert_eq!(rig.view().prompts[0].questions, [PromptQuestion::new("Which?", ["Blue"])]);
    rig.written.clear();
    rig.driver.handle(answer());
    let first = rig.poll().unwrap();
    let Output::Submit(unit) = &first else { panic!("{first:?}") };
    assert!(matches!(&unit[0].command, Command::Respond(stored) if *stored.words[0] == *"Blue"));
    rig.carry_out(first);
    rig.pump();

    rig.submits = 0;
    rig.give(answer());
    assert_eq!((rig.written.len(), rig.submits), (1, 0));
}

#[test]
fn a_prompt_is_withdrawn_once_by_its_agent_or_with_it() {
    let mut cancelled = asking();
    cancelled.hear(json!({"type": "control_cancel_request", "request_id": "p"}));
    for mut rig in [cancelled, asking()] {
        rig.end(EndCause::Exited, "");
        rig.told.retain(|told| *told == Activity::PromptWithdrawn(PROMPT.into()));
        assert_eq!(rig.told.len(), 1);
    }
}
