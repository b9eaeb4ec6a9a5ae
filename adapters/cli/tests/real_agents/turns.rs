//! One message at a time, from a person.

use std::fs;

use serde_json::json;

use crate::agent::Agent;
use crate::model::Reply::*;
use crate::model::{OBJECTION, RESET_S, SPENT_QUOTA};
use crate::rig::Rig;
use crate::support::assert_has;

for_main_agents!(
    the_text_is_shown_once_and_the_conversation_goes_on_in_a_new_process,
    a_conversation_that_the_agent_has_lost_is_not_continued_silently,
    an_api_error_fails_the_turn,
    a_usage_limit_is_no_failure_if_the_agent_marks_it,
    a_missing_login_gives_one_message,
    a_bad_argument_for_the_agent_gives_one_message,
);

mod long {
    use super::*;

    for_other_agents!(
        the_text_is_shown_once_and_the_conversation_goes_on_in_a_new_process,
        an_api_error_fails_the_turn,
        a_usage_limit_is_no_failure_if_the_agent_marks_it
    );
}

fn the_text_is_shown_once_and_the_conversation_goes_on_in_a_new_process(agent: Agent) {
    let rig = Rig::with_defaults(agent, [Say("Good morning."), Say("Good night.")]);
    for (message, reply) in [("Hello there.", "Good morning."), ("Goodbye.", "Good night.")] {
        let ended = rig.run(&[message]).finish().exits(0);
        assert!(ended.out.starts_with(&format!("{reply}\nWorked for ")), "{ended:?}");
        // These two warn of things about the machine and the mock.
        assert!(
            ended.err.is_empty() || matches!(agent, Agent::Codex | Agent::ClaudeAcp),
            "{ended:?}"
        );
        rig.user.assert_no_process_is_left();
    }
    let heard = rig.model.heard();
    assert!(heard.contains("Hello there.") && heard.contains("Good morning."), "{heard}");
    assert!(!rig.model.was_offered_the_report_tool());
}

fn a_conversation_that_the_agent_has_lost_is_not_continued_silently(agent: Agent) {
    let rig = Rig::with_defaults(agent, [Say("Done.")]);
    rig.run(&["Paint the fence."]).finish().exits(0);
    fs::remove_dir_all(rig.user.path(agent.conversations())).unwrap();

    rig.run(&["Make it blue."]).finish().exits(1).warns("no longer has this conversation");
    rig.run(&["Mow the lawn."]).finish().exits(0);
    assert!(!rig.model.conversations().concat().contains("Make it blue."));
}

fn an_api_error_fails_the_turn(agent: Agent) {
    let rig = Rig::with_defaults(agent, [BadRequest]);
    let ended = rig.run(&["Hello."]).finish().exits(3).says("Failed after");
    // claude-agent-acp also gives the error as if the model had said it.
    let times = if agent == Agent::ClaudeAcp { 2 } else { 1 };
    assert_eq!(ended.out.matches(OBJECTION).count(), times, "{ended:?}");
}

fn a_usage_limit_is_no_failure_if_the_agent_marks_it(agent: Agent) {
    // Claude Code has usage limits only with a subscription.
    let mut rig = Rig::with_login(agent, !matches!(agent, Agent::Claude | Agent::ClaudeAcp));
    rig.user.environment.push(("CLAUDE_CODE_OAUTH_TOKEN", "dummy".into()));
    rig.model.will([UsageLimit]);
    if matches!(agent, Agent::OpenCode | Agent::Copilot) {
        rig.run(&["Hello."]).finish().exits(3).says(SPENT_QUOTA);
        return;
    }
    let summary = rig.run(&["--json", "Hello."]).finish().exits(4).json();
    let resets_at = (agent.protocol() != "acp").then_some(RESET_S * 1000);
    assert_has(&summary, json!({"outcome": "limited", "resets_at": resets_at}));
    assert_has(&summary["turns"][0], json!({"outcome": "limited", "error_row": false}));
}

fn a_missing_login_gives_one_message(agent: Agent) {
    let rig = Rig::with_login(agent, false);
    // Claude Code says so only by failing the turn.
    let ended = rig.run(&["Hello."]).finish().exits(if agent == Agent::Claude { 3 } else { 1 });
    let said = format!("{}{}", ended.out, ended.err).to_lowercase();
    assert_eq!(said.matches("not logged in").count(), 1, "{ended:?}");
    assert_has(&rig.user.view("chat")["agent"], json!({"number": 1, "state": "gone"}));
    rig.user.assert_no_process_is_left();
}

fn a_bad_argument_for_the_agent_gives_one_message(agent: Agent) {
    let rig = Rig::with_defaults(agent, [Say("Hello.")]);
    // Gemini ends with its whole help.
    let last_words = if agent == Agent::Gemini { "--help" } else { "no-such-flag" };
    let ended = rig.run(&["Hello.", "--", "--no-such-flag"]).finish().exits(1).warns(last_words);
    assert_eq!((ended.err.matches("lastword: ").count(), &*ended.out), (1, ""), "{ended:?}");
    assert_has(&rig.user.view("chat")["agent"], json!({"number": 1, "state": "gone"}));
}
