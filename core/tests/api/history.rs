//! Explanations when the window or the log holds only part of the story.

use lastword_core::history::{Explainer, Explanation, HistoryEntry};
use lastword_core::limits::TURN_WINDOW;

use super::*;

fn explain(books: &Books, from: usize, turn: &str) -> Result<Explanation, Refusal> {
    let mut explainer = Explainer::new(books.state.session("c").unwrap());
    (1..).zip(&books.log[from..]).for_each(|(at, event)| explainer.take(at, event.clone()));
    explainer.explain(Some(turn), &books.settings.labels)
}

fn stopped_turn(books: &mut Books, turn: &str) {
    books.run(TurnStart::new("c", 1, turn));
    books.now += 3000;
    books.run(Stop::new("c", By::Person));
    books.run(TurnEnd::new("c", 1, turn, End::NoVerdict));
}

#[test]
fn a_turn_that_left_the_window_is_explained_as_before() {
    let mut books = Books::chat();
    stopped_turn(&mut books, "first");
    let before = explain(&books, 0, "first").unwrap();
    (0..=TURN_WINDOW).for_each(|n| stopped_turn(&mut books, &n.to_string()));
    assert!(books.view("c").turns.iter().all(|it| *it.turn != *"first"));

    let after = explain(&books, 0, "first").unwrap();
    assert_eq!(
        (after.label.as_deref(), after.by),
        (Some("Interrupted after 3s"), Some(By::Person))
    );
    assert_eq!(after.end, before.end);
}

#[test]
fn a_turn_whose_history_was_dropped_is_explained_from_its_stored_basis() {
    let mut books = Books::chat();
    stopped_turn(&mut books, "t1");
    let why = explain(&books, books.log.len(), "t1").unwrap();
    assert_eq!((why.by, why.whole_history, why.end.events.len()), (Some(By::Person), false, 0));
    assert!(why.end.statements[1].text.contains("Stop 1 was in force"));
    assert!(explain(&books, 0, "t1").unwrap().whole_history);
}

#[test]
fn a_forgotten_sessions_turn_is_not_its_namesakes() {
    let mut books = Books::chat();
    stopped_turn(&mut books, "t1");
    books.run(Close::new("c"));
    books.run(Evidence::new("c", 1, Found::Exited));
    books.run(Forget::new("c"));
    books.run(Open::new("c"));
    assert_eq!(explain(&books, 0, "t1").unwrap_err().reason, Reason::UnknownTurn);
}

#[test]
fn a_sentence_quotes_only_the_start_of_a_text_and_escapes_it() {
    let mut books = Books::chat();
    books.run(
        SendMessage::new("c", "m\n", By::Person)
            .text(format!("\x1b[2J\u{202e}{}", "é".repeat(999))),
    );
    let sentences = books.log.iter().map(|it| HistoryEntry::new(1, it.clone()).text);
    let sent = sentences.into_iter().find(|it| it.contains("sent message")).unwrap();
    assert!(sent.starts_with(r#"A person sent message "m\n": "\u{1b}[2J\u{202e}é"#), "{sent}");
    assert!(sent.ends_with("é\"…") && sent.len() < 200, "{sent}");
}

#[test]
fn the_history_keeps_the_answer_to_a_prompt() {
    let mut books = Books::chat();
    books.run(Ask::new("c", 1, "p1", "Bash"));
    books.run(Respond::new("c", "p1", PromptAnswer::Deny).words(["Not that one.".into()]));
    let mut sentences = books.log.iter().map(|event| HistoryEntry::new(1, event.clone()).text);
    assert!(sentences.any(|text| text.contains("was denied") && text.contains("Not that one.")));
}
