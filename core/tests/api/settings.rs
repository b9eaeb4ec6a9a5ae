//! Labels are applied when a view is made. Other settings are read only when a rule decides.

use std::time::Duration;

use super::*;

fn changed() -> Settings {
    let mut settings = Settings::default();
    settings.interrupt_grace = Duration::from_millis(1);
    settings.after_last_wait = Duration::from_millis(2);
    settings.wrap_up_start = Duration::from_millis(3);
    settings.long_wait = Duration::from_millis(4);
    settings.stall = Duration::from_millis(5);
    settings.idle_sweep = Duration::from_millis(6);
    settings.silent_notice = "Why so quiet?".into();
    settings.stopped_notice = "Sum up.".into();
    settings
}

/// The texts of a `silent` and a `stopped` wrap-up.
fn notices(settings: Settings) -> [String; 2] {
    [false, true].map(|stopped| {
        let mut books = Books::worker(settings.clone());
        if stopped {
            books.run(Stop::new("w", By::Orchestrator).caller("o"));
        }
        books.run(TurnEnd::new("w", 1, "t1", End::Completed));
        let effect = serde_json::to_value(&books.view("w").effects[0]).unwrap();
        effect["text"].as_str().unwrap().into()
    })
}

#[test]
fn each_duration_is_a_setting() {
    let mut books = Books::worker(changed());
    assert_eq!(books.deadline(), Some(5));
    books.run(Wait::new("w", "build", WaitKind::Shell));
    books.run(TurnEnd::new("w", 1, "t1", End::Completed));
    assert_eq!(books.deadline(), Some(4));
    books.run(WaitEnd::new("w", "build"));
    assert_eq!(books.deadline(), Some(2));
    books.now = 2;
    books.run(Tick::new());
    assert_eq!(books.deadline(), Some(2 + 3));
    books.run(Report::new("w", ReportState::Done, "done"));
    assert_eq!(books.deadline(), Some(2 + 6));
    books.run(TurnStart::new("w", 1, "t2"));
    books.run(Stop::new("w", By::Person));
    assert_eq!(books.deadline(), Some(2 + 1));
}

#[test]
fn the_notices_are_settings() {
    let request = "Begin nothing new. Use the report tool exactly once to say what is finished, \
        what you tried and ruled out, and what is left. Then end your turn.";
    let defaults = [
        format!("You ended your turn and sent no report. {request}"),
        format!("You were stopped by your orchestrator. {request}"),
    ];
    assert_eq!(notices(Settings::default()), defaults);
    assert_eq!(notices(changed()), ["Why so quiet?", "Sum up."]);
}

#[test]
fn replay_under_other_settings_keeps_what_was_decided() {
    let mut books = Books::worker(changed());
    books.run(TurnEnd::new("w", 1, "t1", End::Completed));
    let view = books.view("w");

    let mut later = Books { state: books.replayed(), ..Books::default() };
    assert_eq!(later.view("w"), view);
    assert_eq!(later.deadline(), Some(3));
    later.run(Woke::new());
    assert_eq!(later.deadline(), Some(120_000));
}

#[test]
fn new_wording_applies_to_old_turns() {
    let mut books = Books::chat();
    let ends = [End::Completed, End::Cancelled, End::Failed, End::UsageLimit];
    for (end, took) in ends.into_iter().zip([5_000, 65_000, 3_725_000, 0]) {
        books.run(TurnStart::new("c", 1, end.to_string()));
        books.now += took;
        books.run(TurnEnd::new("c", 1, end.to_string(), end));
    }
    books.run(TurnStart::new("c", 1, "left"));
    books.run(AgentStarted::new("c", 2).replace(true));
    books.run(TurnStart::new("c", 2, "running"));

    let labels = &mut books.settings.labels;
    labels.completed = "{duration} gearbeitet".into();
    labels.interrupted = "Halt nach {duration}".into();
    labels.failed = "Fehler nach {duration}".into();
    labels.limited = "Limit".into();
    labels.unconfirmed = "Unklar".into();
    labels.running = "Läuft".into();
    labels.units = [" Std.", " Min.", " Sek."].map(String::from);
    assert_eq!(
        Vec::from_iter(books.view("c").turns.into_iter().map(|turn| turn.label)),
        [
            "5 Sek. gearbeitet",
            "Halt nach 1 Min. 5 Sek.",
            "Fehler nach 1 Std. 2 Min. 5 Sek.",
            "Limit",
            "Unklar",
            "Läuft"
        ]
    );
}

#[test]
fn news_with_no_wording_reads_as_its_protocol_name() {
    let mut books = Books::worker(Settings::default());
    books.run(Report::new("w", ReportState::Progress, "halfway"));
    books.run(TurnEnd::new("w", 1, "t1", End::Completed));
    books.settings.labels.news = vec![(News::Report, "meldet".into())];
    let digest = books.view("o").digest;
    assert_eq!(Vec::from_iter(digest.into_iter().map(|entry| entry.label)), ["meldet", "idle"]);
}
