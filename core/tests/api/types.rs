//! What a Rust host reads beside views.

use super::*;

#[test]
fn sessions_are_listed_by_id() {
    let mut books = Books::default();
    for id in ["b", "c", "a"] {
        books.run(Open::new(id));
    }
    assert_eq!(Vec::from_iter(books.state.sessions().map(|it| it.id().as_str())), ["a", "b", "c"]);
}

#[test]
fn a_refusal_says_what_is_wrong_and_the_way_out() {
    let refusal = Books::default().unit(&[Resume::new("x").into()]).unwrap_err();
    assert_eq!(refusal.to_string(), "session \"x\" does not exist; open it first");
}

#[test]
fn a_forgotten_session_leaves_no_group_worker_or_deadline_behind() {
    let mut books = Books::default();
    books.run(Open::new("o"));
    books.run(Open::new("w").parent("o").groups(["first".into()]));
    books.run(Open::new("w").groups(["second".into()]));
    books.run(AgentStarted::new("w", 1));
    books.run(TurnStart::new("w", 1, "t1"));
    books.run(TurnEnd::new("w", 1, "t1", End::UsageLimit).resets_at(5_000));
    books.run(Close::new("w"));
    books.run(Evidence::new("w", 1, Found::Exited));
    books.run(Forget::new("w"));

    assert_eq!(books.deadline(), None);
    let state = format!("{:?}", books.state);
    assert!(!state.contains("\"first\"") && !state.contains("\"second\""), "{state}");
    books.run(Close::new("o"));
    books.run(Forget::new("o"));
    assert!(!format!("{:?}", books.state).contains("\"w\""));
}

#[test]
fn ids_of_any_length_read_and_compare_as_their_strings() {
    let texts = [0, 1, 36, 37, 38, 39].map(|n| ["", "\0", "é", "z"].map(|end| "a".repeat(n) + end));
    for a in texts.as_flattened() {
        for b in texts.as_flattened() {
            let (x, y) = (SendId::from(a.as_str()), SendId::from(b.as_str()));
            assert_eq!((x.as_str(), x == y, x.cmp(&y)), (a.as_str(), a == b, a.cmp(b)));
            assert_eq!(x.partial_cmp(&y), a.partial_cmp(b));
        }
    }
    let error = serde_json::from_str::<SendId>("7").unwrap_err().to_string();
    assert!(error.contains("expected a string"), "{error}");
}

#[test]
fn states_differ_by_any_session_and_by_any_window() {
    let after = |turn: &str| {
        let mut books = Books::chat();
        books.run(TurnStart::new("c", 1, turn));
        books.run(TurnEnd::new("c", 1, turn, End::Completed));
        books.state
    };
    assert!(after("t1") == after("t1") && after("t1") != after("t2"));
}
