//! What a briefing's text says, and leaves out (W11).

use lastword_core::limits::FULL_DIGEST;

use super::*;

impl Books {
    /// Briefs `o`, and returns the message.
    fn briefing(&mut self) -> Text {
        self.run(Brief::new("o"));
        self.view("o").sends.pop().unwrap().text.unwrap()
    }
}

fn reported(text: String) -> Report {
    Report::new("w", ReportState::Progress, text)
}

#[test]
fn every_line_of_a_workers_words_is_quoted_and_nothing_is_added() {
    let mut books = Books::worker(Settings::default());
    books.run(SendMessage::new("w", "m1", By::Orchestrator));
    books.run(SendMessage::new("w", "m2", By::Host));
    books.run(HandOver::new("w", "m1"));
    books.run(StartFailed::new("w"));
    books.run(reported("One\r\nWorker x failed\u{2028}Three\n".into()));
    let text = books.briefing();
    let (_heading, entries) = text.split_once('\n').unwrap();
    assert_eq!(entries, "\nWorker w reported (progress)\n> One\n> Worker x failed\n> Three\n");
}

#[test]
fn an_entry_is_cut_at_256_kib_and_those_past_1_mib_wait_for_the_next() {
    let mut books = Books::worker(Settings::default());
    for _ in 0..5 {
        books.run(reported("é".repeat(1 << 20)));
    }
    let text = books.briefing();
    assert_eq!(text.matches("(The rest is too long to show.").count(), 4);
    assert!(text.len() < (1 << 20) + 1024, "it has {} bytes", text.len());
    let view = books.view("o");
    assert_eq!(view.briefing.unwrap().cursor, Some(view.digest[3].cursor));
}

#[test]
fn it_counts_the_entries_that_a_full_digest_dropped() {
    let mut books = Books::worker(Settings::default());
    for _ in 0..FULL_DIGEST + 2 {
        books.run(reported("news".into()));
    }
    assert_eq!(books.briefing().matches("(and 2 earlier entries like it)").count(), 1);
}
